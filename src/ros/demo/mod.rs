//! A controller and a robot to try the planner with. Neither is meant for real hardware.

mod follower;
mod robot;
mod whereabouts;

pub use follower::path_follower;
pub use robot::demo_robot;
