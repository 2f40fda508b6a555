//! The timeout and the cancel flag of a search, and the reasons why a search ends without a path.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Why a search found no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchError {
    /// No cell within the goal's tolerance is passable.
    GoalBlocked,
    /// Everything that the start can reach was searched, and the goal was not found.
    StartEnclosed,
    /// Everything that can reach the goal was searched, and the start was not found.
    GoalEnclosed,
    /// The search gave up early, so a path may exist.
    Stopped(StopReason),
}

/// Which of the [`Limits`] stopped a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    Timeout,
    Cancelled,
}

impl From<StopReason> for SearchError {
    fn from(reason: StopReason) -> Self {
        Self::Stopped(reason)
    }
}

/// A function that returns how long a piece of work has been running.
pub type Stopwatch<'a> = &'a dyn Fn() -> Duration;

/// When a search must give up. All searches for one request share the same limits.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// The time that the request has taken so far.
    pub elapsed: Stopwatch<'a>,
    /// The timeout. 0 means that there is none.
    pub max_seconds: f64,
    /// A flag that cancels the search when it is set. With `None` the search cannot be cancelled.
    pub cancel: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    /// Limits that never stop a search.
    pub const NONE: Self = Self {
        elapsed: &Duration::default,
        max_seconds: 0.0,
        cancel: None,
    };

    /// Fails if the search has been cancelled or has run out of time.
    pub fn check(&self) -> Result<(), StopReason> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            return Err(StopReason::Cancelled);
        }
        // The stopwatch is read even without a timeout: Python's stopwatch also checks for Ctrl-C.
        let elapsed_seconds = (self.elapsed)().as_secs_f64();
        if self.max_seconds > 0.0 && elapsed_seconds >= self.max_seconds {
            return Err(StopReason::Timeout);
        }
        Ok(())
    }
}
