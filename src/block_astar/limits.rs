//! Why a search ends without a path, and when it must give up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Why a search found no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SearchError {
    /// No cell within the tolerance is passable.
    GoalBlocked,
    /// All that the start can reach was searched.
    StartEnclosed,
    /// All that can reach the goal was flooded.
    GoalEnclosed,
    Stopped(StopReason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StopReason {
    Timeout,
    Cancelled,
}

impl From<StopReason> for SearchError {
    fn from(stop: StopReason) -> Self {
        Self::Stopped(stop)
    }
}

/// Tells how long a piece of work has been running.
pub type Stopwatch<'a> = &'a dyn Fn() -> Duration;

/// When to give up. One request has one of these, however many searches it takes.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub elapsed: Stopwatch<'a>,
    /// 0 is no limit.
    pub max_seconds: f64,
    pub cancel: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    pub const NONE: Self = Self {
        elapsed: &Duration::default,
        max_seconds: 0.0,
        cancel: None,
    };

    pub fn check(&self) -> Result<(), StopReason> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(StopReason::Cancelled)
        } else if (self.elapsed)().as_secs_f64() >= self.max_seconds && self.max_seconds > 0.0 {
            Err(StopReason::Timeout)
        } else {
            Ok(())
        }
    }
}
