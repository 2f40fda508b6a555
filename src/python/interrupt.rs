//! Lets Ctrl-C stop work that runs without the GIL.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::block_astar::Stopwatch;

/// Each look takes the GIL, so most plans are over before the first.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// Runs Python's signal handlers, and returns what they raise.
#[expect(
    clippy::redundant_closure_for_method_calls,
    reason = "the method is for one lifetime only"
)]
pub(super) fn check() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

/// `work` gets a stopwatch that looks for signals as it is read, and a flag that one then sets.
pub(super) fn during<T>(work: impl FnOnce(Stopwatch, &AtomicBool) -> T) -> PyResult<T> {
    let (began, due, raised, cancel) = (
        Instant::now(),
        Cell::new(LOOK_EVERY),
        Cell::new(None),
        AtomicBool::new(false),
    );
    let elapsed = || {
        let elapsed = began.elapsed();
        if elapsed >= due.get() {
            due.set(elapsed + LOOK_EVERY);
            if let Err(error) = check() {
                raised.set(Some(error));
                cancel.store(true, Ordering::Relaxed);
            }
        }
        elapsed
    };
    let outcome = work(&elapsed, &cancel);
    raised.take().map_or(Ok(outcome), Err)
}
