//! The log line for a new path that replaces the kept one.

use crate::grid::Pose;
use crate::planner::{Plan, Problem, name_of_obstacle_at};

/// A cheaper path is logged only if its length differs by at least this much.
const MIN_LOGGED_DIFFERENCE_M: f64 = 1.0;

/// `at` is the first blocked pose of the kept path, of which `old_length_m` were left.
pub(super) fn for_blocked_path(
    problem: &Problem,
    at: Pose,
    old_length_m: f64,
    new: &Plan,
) -> String {
    let obstacle = name_of_obstacle_at(problem, at)
        .unwrap_or_else(|| "a one-way zone or an obstacle between two of its poses".into());
    format!(
        "the path is blocked at {} by {obstacle}; the new one is {}",
        at.position(),
        comparison(old_length_m, new)
    )
}

pub(super) fn for_better_path(kept: &Plan, new: &Plan) -> Option<String> {
    if (new.length - kept.length).abs() < MIN_LOGGED_DIFFERENCE_M {
        return None;
    }
    let comparison = comparison(kept.length, new);
    Some(format!(
        "a better way has opened; the new path is {comparison}"
    ))
}

fn comparison(old_length_m: f64, new: &Plan) -> String {
    let extra_m = new.length - old_length_m;
    let word = if extra_m >= 0.0 { "longer" } else { "shorter" };
    format!("{:.2} m {word}, at {:.2} m", extra_m.abs(), new.length)
}
