//! The cheapest cell path on a costmap.
//!
//! `astar` has the loop. Each technique that it calls on to be quick has a module of its own,
//! which says why the result stays exact.

mod astar;
mod backwards;
mod dijkstra;
mod enclosure;
mod escape;
mod flood;
mod heuristic;
mod jumps;
mod landmarks;
mod limits;
mod nearest;
mod nodes;
mod open_list;
mod pruning;
mod tolerance;
mod widest;

pub(crate) use astar::Search;
pub(crate) use dijkstra::{Dijkstra, Targets};
pub(crate) use enclosure::Enclosure;
pub(crate) use escape::{Trapped, escapes};
pub(crate) use landmarks::Landmarks;
pub use limits::Stopwatch;
pub(crate) use limits::{Failure, Limits, Stop};
pub(crate) use tolerance::GoalArea;
pub(crate) use widest::{Neck, Widest, Width};
