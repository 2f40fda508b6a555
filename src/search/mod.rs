//! The cheapest cell path on a costmap.
//!
//! `astar` drives a `wave` over `tiles`. Each technique that makes it quick has a module of its own,
//! which says why the result stays exact.

mod astar;
mod backwards;
mod crossing;
mod dijkstra;
mod enclosure;
mod escape;
mod heuristic;
mod landmarks;
mod limits;
mod nearest;
mod open_list;
mod placement;
mod tolerance;
mod trace;
mod uniform;
mod wave;
mod widest;

pub(crate) use astar::Search;
pub(crate) use dijkstra::Dijkstra;
pub(crate) use enclosure::Enclosure;
pub(crate) use escape::{Trapped, escapes};
pub(crate) use landmarks::Landmarks;
pub use limits::Stopwatch;
pub(crate) use limits::{Failure, Limits, Stop};
pub(crate) use tolerance::GoalArea;
pub(crate) use widest::{Neck, Widest, Width};
