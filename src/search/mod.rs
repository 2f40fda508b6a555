//! The cheapest cell path on a costmap.
//!
//! `astar` is the textbook loop. Each technique that makes it quick has a module of its own,
//! which says why the result stays exact.

mod astar;
mod backwards;
mod escape;
mod flood;
mod graph;
mod heuristic;
mod jumps;
mod landmarks;
mod nearest;
mod nodes;
mod open_list;
mod pruning;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub(crate) use astar::Search;
pub(crate) use escape::{Trapped, escape_clearance, escapes};
pub(crate) use graph::{Graph, Metric};
pub(crate) use landmarks::Landmarks;

/// Why a search found no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// No cell within the tolerance is passable.
    GoalBlocked,
    /// All that the start can reach was searched.
    StartEnclosed,
    /// All that can reach the goal was flooded.
    GoalEnclosed,
    Stopped(Stop),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Timeout,
    Cancelled,
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// When to give up.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits<'a> {
    pub deadline: Option<Instant>,
    pub cancel: Option<&'a AtomicBool>,
}

impl Limits<'_> {
    pub fn check(&self) -> Result<(), Stop> {
        if self.cancel.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
            Err(Stop::Cancelled)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stop::Timeout)
        } else {
            Ok(())
        }
    }
}
