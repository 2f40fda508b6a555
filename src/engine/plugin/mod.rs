//! Everything that the Nav2 planner plugin decides.
//!
//! Nav2's planner server owns the costmap, TF and the actions, so little of the `Engine` is needed
//! here. The plugin shares its searches, its choice between the old path and a new one, and its
//! landmark tables. The crate in `nav2_plugin/binding` adds the clock and a thread, and offers all
//! this to C++.

mod footprint;
mod plugin_planner;
mod robot_tracker;

pub use footprint::Nav2Footprint;
pub use plugin_planner::{PluginPlanner, PluginRequest};
pub use robot_tracker::RobotTracker;
