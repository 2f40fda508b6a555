//! Reuses the kept path of a robot with a footprint, and repairs it if it is blocked.
//!
//! The reused path starts at the pose that the robot has reached, and not at the robot itself. A
//! car would have to drive a loop to correct a small sideways error, so that is left to the
//! controller.

use super::goal_poses::allowed_headings;
use super::moved_goal::fit_end_to_goal;
use super::poses::{costed_plan, move_all_to};
use super::{Budget, plan_over_poses};
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{self, PathProgress};
use crate::params::NavigationSettings;
use crate::planner::final_approach::entry_index;
use crate::planner::plan::{Plan, path_length};
use crate::planner::problem::Problem;
use crate::planner::replanning::{KeptPath, MAX_REPAIR_EXTRA_LENGTH_M, ReuseError};
use crate::planner::workspace::Workspace;

/// A detour leaves the path this many poses before the blocked stretch, and rejoins it this many
/// poses after.
const REPAIR_MARGIN_POSES: usize = 30;

/// The rest of the kept path, with a short detour around anything that now blocks it. The poses
/// that the robot has passed are removed from `kept`.
pub(super) fn reuse(
    kept: &mut KeptPath,
    workspace: &mut Workspace,
    problem: &Problem,
    settings: &NavigationSettings,
) -> Result<Plan, ReuseError> {
    let max_keepout_length_cells = kept
        .plan
        .max_keepout_length_cells(problem.costmap.geometry());
    let path = &mut kept.plan.poses;
    drop_passed_poses(path, problem, settings)?;
    if kept.goal != problem.request.goal() {
        fit_end_to_goal(path, kept.plan.goal_offset, problem, settings)
            .ok_or(ReuseError::TooFarFromPath)?;
        kept.goal = problem.request.goal();
    }

    let check = |path: &[Pose]| {
        hybrid_astar::check_path(
            problem.costmap,
            problem.config,
            path,
            max_keepout_length_cells,
        )
    };
    let mut validity = check(path);
    if let (Some(&first), Some(&last)) = (validity.blocked.first(), validity.blocked.last()) {
        let blocked = ReuseError::Blocked {
            remaining_length_m: path_length(path),
            at: path[first],
        };
        if !repair(path, first, last, workspace, problem) {
            return Err(blocked);
        }
        validity = check(path);
        if !validity.blocked.is_empty() {
            return Err(blocked);
        }
    }
    Ok(costed_plan(problem, path.clone(), validity.escape_len))
}

/// Fails if the robot can no longer follow the path to its end.
fn drop_passed_poses(
    path: &mut Vec<Pose>,
    problem: &Problem,
    settings: &NavigationSettings,
) -> Result<(), ReuseError> {
    let robot = problem.request.start;
    let mut progress = PathProgress::default();
    let deviation_m = progress.advance(path, robot);
    let has_missed_the_end = progress.is_at_end(path, robot)
        && !is_within_goal_tolerance(robot, path[path.len() - 1], problem, settings);
    if deviation_m > settings.max_path_deviation
        || has_missed_the_end
        || !hybrid_astar::can_rejoin(problem.costmap, problem.config, path, robot)
    {
        return Err(ReuseError::TooFarFromPath);
    }
    path.drain(..passed_pose_count(path, robot));
    Ok(())
}

/// How many poses at the start of a path the robot has left behind. The last two never count,
/// because a controller needs them to tell the direction of travel.
pub(super) fn passed_pose_count(path: &[Pose], robot: Pose) -> usize {
    let mut progress = PathProgress::default();
    progress.advance(path, robot);
    progress.index.min(path.len().saturating_sub(2))
}

/// Replaces the blocked stretch of a path by a short detour. Returns false if there is none.
fn repair(
    path: &mut Vec<Pose>,
    first_blocked: usize,
    last_blocked: usize,
    workspace: &mut Workspace,
    problem: &Problem,
) -> bool {
    let leave = first_blocked.saturating_sub(REPAIR_MARGIN_POSES);
    // No part of a final approach may be replaced.
    let rejoin = (last_blocked + REPAIR_MARGIN_POSES).min(entry_index(problem, path));
    if rejoin < last_blocked {
        return false;
    }
    let start = if leave == 0 {
        problem.request.start
    } else {
        path[leave]
    };

    let config = problem.config.with_exact_goal();
    let detour_problem = Problem {
        config: &config,
        ..problem.between(start, path[rejoin].into())
    };

    let max_length_m = path_length(&path[leave..=rejoin]) + MAX_REPAIR_EXTRA_LENGTH_M;
    // This is a generous cost for a detour of that length, even close to obstacles.
    let cost_limit_m = max_length_m * (1.0 + 2.0 * config.travel.cost_travel_multiplier);
    match plan_over_poses(
        workspace,
        &detour_problem,
        Budget::with_cost_limit(cost_limit_m),
    ) {
        Ok(detour) if detour.length <= max_length_m => {
            path[leave] = start;
            replace_stretch(path, leave, rejoin, detour.poses);
            true
        }
        _ => false,
    }
}

/// Replaces the poses from `first` to `last` by `new`, which starts at the pose `first`.
pub(super) fn replace_stretch(path: &mut Vec<Pose>, first: usize, last: usize, mut new: Vec<Pose>) {
    // The new start may be off by a rounding error. That would put a tiny step into a turn on the
    // spot, so the old position is kept.
    let new_start = new[0].position();
    let count_at_start = new
        .iter()
        .take_while(|pose| pose.position() == new_start)
        .count();
    move_all_to(&mut new[..count_at_start], path[first].position());
    path.splice(first..=last, new);
}

/// Whether two poses agree within the goal's tolerances. The headings are compared only if the
/// goal's heading must be reached.
pub(super) fn is_within_goal_tolerance(
    a: Pose,
    b: Pose,
    problem: &Problem,
    settings: &NavigationSettings,
) -> bool {
    let is_near = a.position().distance(b.position()) <= settings.xy_goal_tolerance;
    let is_aligned = normalize_angle(a.yaw - b.yaw).abs() <= settings.yaw_goal_tolerance;
    is_near && (is_aligned || allowed_headings(problem).is_none())
}
