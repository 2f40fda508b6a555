//! The ROS clock of a node, in a form that threads can share.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::builtin_interfaces::msg::Time;

use super::lock;

/// Reads ROS time, which is simulated time if `use_sim_time` is set.
#[derive(Clone)]
pub struct Clock(Arc<Mutex<r2r::Clock>>);

impl Clock {
    pub fn new(node: &mut r2r::Node, use_sim_time: bool) -> r2r::Result<Self> {
        if use_sim_time {
            node.get_time_source().enable_sim_time(node)?;
        }
        Ok(Self(node.get_ros_clock()))
    }

    pub fn now(&self) -> Duration {
        lock(&self.0).get_now().unwrap_or_default()
    }

    /// The current time, as the stamp of a message.
    pub fn stamp(&self) -> Time {
        r2r::Clock::to_builtin_time(&self.now())
    }
}
