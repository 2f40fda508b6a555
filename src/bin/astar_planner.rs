//! The command line, which needs no ROS.

fn main() -> std::process::ExitCode {
    astar_planner::internal::command_line()
}
