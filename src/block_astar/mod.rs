//! The cheapest cell path on a costmap.
//!
//! `astar` drives a `wave` over `tiles`. Each technique that makes it quick has a module of its own,
//! which says why the result stays exact.

mod astar;
mod backtrack;
mod backward_search;
mod bottleneck;
mod bucket_queue;
mod dijkstra;
mod frontier;
mod goal_area;
mod goal_search;
mod heuristic;
mod landmark_selection;
mod landmarks;
mod limits;
mod reachability;
mod start_escape;
mod tile_sweep;
mod uniform_tile;

pub(crate) use astar::BlockAStar;
pub(crate) use bottleneck::{Bottleneck, BottleneckSearch, Clearance};
pub(crate) use dijkstra::Dijkstra;
pub(crate) use goal_area::GoalArea;
pub(crate) use landmarks::Landmarks;
pub use limits::Stopwatch;
pub(crate) use limits::{Limits, SearchError, StopReason};
pub(crate) use reachability::GoalRegion;
pub(crate) use start_escape::{EscapeError, escapes};
