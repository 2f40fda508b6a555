//! The example controller.

fn main() -> std::process::ExitCode {
    astar_planner::internal::path_follower()
}
