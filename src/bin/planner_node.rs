//! The planner as a ROS 2 node.

fn main() -> std::process::ExitCode {
    astar_planner::internal::planner_node()
}
