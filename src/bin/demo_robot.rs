//! The robot of `scripts/demo`.

fn main() -> std::process::ExitCode {
    astar_planner::internal::demo_robot()
}
