//! The planner node, with one more thread that panics when standard input ends.

fn main() -> std::process::ExitCode {
    std::thread::spawn(|| {
        std::io::stdin().lines().for_each(drop);
        panic!("standard input has ended");
    });
    astar_planner::internal::planner_node()
}
