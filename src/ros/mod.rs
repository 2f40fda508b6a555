//! The ROS 2 programs. Nothing outside this module names r2r.
//!
//! One thread spins r2r and runs the handlers that answer at once. Tokio tasks on the main thread
//! do whatever waits. Inflation, searches and landmarks each have threads of their own.

mod convert;
mod demo;
mod diagnostics;
mod frames;
mod goal;
mod log;
mod mapping;
#[cfg(nav2)]
mod nav2;
mod node;
mod parameters;
mod process;
mod scans;
mod watchdog;
mod wiring;

pub use demo::{demo_robot, path_follower};
pub use node::planner_node;

/// Why a program could not start.
type Fatal = Box<dyn std::error::Error>;

/// A panic ends the process, so no lock is ever seen poisoned.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
