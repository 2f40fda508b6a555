//! A simple controller and a simulated robot, with which to try the planner. Neither is meant for
//! real hardware.

mod follower;
mod pose_listener;
mod robot;
mod warehouse;

pub use follower::path_follower;
pub use robot::demo_robot;
