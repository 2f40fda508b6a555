//! The ROS 2 programs: the planner node, and the controller and the robot of the demo.
//!
//! This is the only module that uses r2r, the ROS client library. The planner node makes no
//! planning decisions here. It converts ROS messages into calls to the engine, and the engine's
//! outputs into ROS messages. Start reading at `node.rs`, which puts the parts together.

mod clock;
mod convert;
mod costmap_publisher;
mod demo;
mod driver;
mod executor;
mod graph;
mod map_subscriber;
#[cfg(nav2)]
mod nav2;
mod node;
mod parameters;
mod process;
mod publisher;
mod qos;
mod reports;
mod ros_args;
mod sensors;
mod topics;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use demo::{demo_robot, path_follower};
pub use node::planner_node;

/// An error that ends the program, usually while it starts.
type FatalError = Box<dyn std::error::Error>;

/// Locks a mutex and ignores poisoning. A panic aborts the process, so no thread ever sees a
/// poisoned mutex.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
