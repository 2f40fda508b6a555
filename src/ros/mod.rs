//! The ROS 2 programs. Nothing outside this module names r2r, and nothing in it decides.

mod convert;
mod costmap_publisher;
mod demo;
mod driver;
mod executor;
mod log;
mod map_subscriber;
mod markers;
#[cfg(nav2)]
mod nav2;
mod node;
mod parameters;
mod process;
mod sensors;
mod topics;

pub use demo::{demo_robot, path_follower};
pub use node::planner_node;
