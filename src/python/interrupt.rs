//! Lets Ctrl-C stop work that runs without Python's global interpreter lock (GIL).

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::block_astar::Stopwatch;

/// Checking for signals takes the GIL, so it is done rarely. Most plans end before the first check.
const CHECK_PERIOD: Duration = Duration::from_millis(50);

/// Runs Python's signal handlers, and returns any exception that they raise.
#[expect(
    clippy::redundant_closure_for_method_calls,
    reason = "the method itself is not generic over the lifetime that `attach` needs"
)]
pub(super) fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

/// Runs `work`, and gives it a stopwatch and a cancel flag.
///
/// A search reads its stopwatch regularly, so that is where signals are checked. If a handler
/// raises an exception, the flag is set, and the exception is returned when the work has stopped.
pub(super) fn interruptible<T>(work: impl FnOnce(Stopwatch, &AtomicBool) -> T) -> PyResult<T> {
    let began = Instant::now();
    let next_check = Cell::new(CHECK_PERIOD);
    let exception = Cell::new(None);
    let cancel = AtomicBool::new(false);
    let stopwatch = || {
        let elapsed = began.elapsed();
        if elapsed >= next_check.get() {
            next_check.set(elapsed + CHECK_PERIOD);
            if let Err(error) = check_signals() {
                exception.set(Some(error));
                cancel.store(true, Ordering::Relaxed);
            }
        }
        elapsed
    };
    let result = work(&stopwatch, &cancel);
    match exception.take() {
        Some(error) => Err(error),
        None => Ok(result),
    }
}
