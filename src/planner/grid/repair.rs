//! Reuses a round robot's kept path from where the robot is now, and repairs it if it is blocked.
//!
//! Each result is derived from the path as it was planned or last repaired, and not from the last
//! result. So the path does not drift, however often it is reused.

use std::f64::consts::FRAC_PI_3;

use super::path_checker::nearest_pose;
use super::{line_costs, poses};
use crate::costmap::cost::LineCost;
use crate::grid::{Cell, GridPoint, Point, Pose};
use crate::planner::final_approach::{FinalApproach, append_straight, entry_index};
use crate::planner::plan::{Plan, path_length};
use crate::planner::problem::Problem;
use crate::planner::replanning::{KeptPath, MAX_REPAIR_EXTRA_LENGTH_M, ReuseError};
use crate::planner::request::Goal;
use crate::planner::workspace::Workspace;
use crate::smoother;

/// A detour leaves the path this far before the blocked stretch, and rejoins it this far after.
const REPAIR_MARGIN_M: f64 = 1.0;
/// A robot that is one cell off the path joins it this many cells ahead, at a shallow angle.
const MERGE_SLOPE: f64 = 4.0;
/// A robot is driving its final approach only if it faces within this many radians of the goal's
/// heading. The path to the straight may run along the straight in the other direction.
const MAX_YAW_ERROR_ON_STRAIGHT: f64 = FRAC_PI_3;

/// The plan from the robot onto the kept path and along it. If the robot stands on a blocked cell,
/// it first follows the escape of `new_plan`, which was just planned for the same problem.
pub(super) fn reuse(
    kept: &mut KeptPath,
    workspace: &mut Workspace,
    problem: &Problem,
    new_plan: Option<&Plan>,
    max_deviation_m: f64,
) -> Result<Plan, ReuseError> {
    // If the final approach is blocked, the search has failed too, and says why.
    let Some(approach) = FinalApproach::of(problem).or(Err(ReuseError::TooFarFromPath))? else {
        return reuse_whole_path(kept, workspace, problem, new_plan, max_deviation_m);
    };
    let robot = problem.request.start;
    let to_entry = &kept.plan.poses[..=entry_index(problem, &kept.plan.poses)];
    let cell_m = problem.costmap.geometry().resolution();
    let max_distance_m = max_deviation_m.min(nearest_pose(to_entry, robot).deviation_m + cell_m);
    let distance_m = approach.distance_from_straight(robot, MAX_YAW_ERROR_ON_STRAIGHT);
    if distance_m.is_some_and(|distance_m| distance_m <= max_distance_m) {
        let rest = approach.merge_onto_straight(problem);
        return rest.ok_or(ReuseError::TooFarFromPath);
    }

    // Only the path to the entry is smoothed and repaired, so that the straight stays straight.
    let straight = approach
        .plan_of_straight(problem)
        .or(Err(ReuseError::TooFarFromPath))?;
    let problem = approach.problem_to_entry(problem);
    let plan_to_entry = Plan {
        poses: to_entry.to_vec(),
        length: path_length(to_entry),
        goal_offset: 0.0,
        ..kept.plan
    };
    let mut kept_to_entry = KeptPath::new(plan_to_entry, &problem);
    let reused = reuse_whole_path(
        &mut kept_to_entry,
        workspace,
        &problem,
        new_plan,
        max_deviation_m,
    );
    let reused = reused.map_err(|error| error.with_further_length(straight.length))?;
    kept.plan = append_straight(kept_to_entry.plan, &straight);
    Ok(append_straight(reused, &straight))
}

/// Like `reuse`, for a problem with no final approach.
fn reuse_whole_path(
    kept: &mut KeptPath,
    workspace: &mut Workspace,
    problem: &Problem,
    new_plan: Option<&Plan>,
    max_deviation_m: f64,
) -> Result<Plan, ReuseError> {
    let geometry = problem.costmap.geometry();
    let line_costs = line_costs(problem);
    let (escape, start) = match new_plan {
        Some(plan) => (&plan.poses[..plan.escape_len], plan.poses[plan.escape_len]),
        None => (&[][..], problem.request.start),
    };

    let position = nearest_pose(&kept.plan.poses, start);
    let mut ahead = kept.plan.grid_points(geometry).split_off(position.index);
    let remaining_length_m = kept.plan.length * ahead.len() as f64 / kept.plan.poses.len() as f64;
    let end = fit_end_to_goal(&kept.plan, problem, &mut ahead, max_deviation_m)
        .ok_or(ReuseError::TooFarFromPath)?;
    let start = geometry.grid_point(start.position());
    if position.deviation_m > max_deviation_m || ahead.last() == Some(&start) {
        return Err(ReuseError::TooFarFromPath);
    }

    let deviation_cells = position.deviation_m / geometry.resolution();
    // If no clear line leads onto the path, the blocked one is taken, and repaired below.
    let mut path = merge_onto(&line_costs, start, &ahead, deviation_cells)
        .unwrap_or_else(|| [&[start], &ahead[..]].concat());
    let is_blocked = !line_costs.path_cost(&path).is_finite();
    if is_blocked {
        let first_blocked = path
            .iter()
            .find(|&&point| !line_costs.is_free(point, point));
        let at = first_blocked.map_or(end, |&point| geometry.world_point(point));
        let blocked = ReuseError::Blocked {
            remaining_length_m,
            at: Pose::new(at.x, at.y, 0.0),
        };
        path = repair(workspace, problem, &path).ok_or(blocked)?;
    }
    if problem.config.path.smooth {
        path = smoother::round_and_resample(&line_costs, &path);
    }

    let grid_cost = line_costs.path_cost(&path) * geometry.resolution();
    let escape_points = escape
        .iter()
        .map(|pose| geometry.grid_point(pose.position()));
    let points: Vec<GridPoint> = escape_points.chain(path).collect();
    let plan = Plan {
        grid_cost,
        escape_len: escape.len(),
        ..poses::plan_from_points(problem, &points, end)
    };
    if is_blocked {
        kept.plan = plan.clone();
    }
    Ok(plan)
}

/// Adjusts the end of `points`, which are the rest of the `kept` plan, to the problem's goal.
/// Returns the new end, or `None` if the path no longer leads to the goal.
fn fit_end_to_goal(
    kept: &Plan,
    problem: &Problem,
    points: &mut Vec<GridPoint>,
    max_shift_m: f64,
) -> Option<Point> {
    let geometry = problem.costmap.geometry();
    let line_costs = line_costs(problem);
    let goal = problem.request.goal;

    // A path that ended short of the goal drops its blocked last points, while it is within the
    // tolerance.
    if kept.goal_offset > 0.0 {
        while let Some(&last) = points.last()
            && !line_costs.is_free(last, last)
        {
            points.pop();
        }
        let last = *points.last()?;
        let is_near_goal = problem.goal_area().ok()?.contains(Cell::containing(last));
        return is_near_goal.then(|| geometry.world_point(last));
    }

    // A path that ended at the goal follows the goal, if that has moved only a little.
    let shift_m = kept.last_pose().position().distance(goal);
    if shift_m > max_shift_m {
        return None;
    }
    if shift_m > 0.0 {
        let shift_cells = shift_m / geometry.resolution();
        points.reverse();
        *points = merge_onto(&line_costs, geometry.grid_point(goal), points, shift_cells)?;
        points.reverse();
    }
    Some(goal)
}

/// Replaces the blocked stretch of a path by a short detour. `None` if there is no such detour.
///
/// Paths run close to obstacles. Without repairs, the slightest sensor noise would make the planner
/// choose a whole new path.
fn repair(
    workspace: &mut Workspace,
    problem: &Problem,
    path: &[GridPoint],
) -> Option<Vec<GridPoint>> {
    let geometry = problem.costmap.geometry();
    let line_costs = line_costs(problem);
    let is_blocked = |step: &[GridPoint]| !line_costs.is_free(step[0], step[1]);
    let first_blocked_step = path.windows(2).position(is_blocked)?;
    let last_blocked_step = path.windows(2).rposition(is_blocked)?;
    let margin = (REPAIR_MARGIN_M / geometry.resolution()).ceil() as usize;
    let leave = first_blocked_step.saturating_sub(margin);
    let rejoin = (last_blocked_step + 1 + margin).min(path.len() - 1);

    let from = geometry.world_point(path[leave]);
    let to = Goal::from(geometry.world_point(path[rejoin]));
    let detour_problem = problem.between(Pose::new(from.x, from.y, 0.0), to);
    let detour = workspace.plan(&detour_problem).ok()?;

    let detour_points = detour.grid_points(geometry);
    let repaired = [&path[..leave], &detour_points, &path[rejoin + 1..]].concat();
    let is_clear = detour.goal_offset == 0.0
        && repaired.len() > 1
        && line_costs.path_cost(&repaired).is_finite();
    let replaced_length_m = smoother::length(&path[leave..=rejoin]) * geometry.resolution();
    let is_short = detour.length <= replaced_length_m + MAX_REPAIR_EXTRA_LENGTH_M;
    (is_clear && is_short).then_some(repaired)
}

/// The path that runs from `from` straight onto `path`, and then along it. `from` is `gap_cells`
/// away from the start of `path`. `None` if every such straight line is blocked.
fn merge_onto(
    line_costs: &LineCost,
    from: GridPoint,
    path: &[GridPoint],
    gap_cells: f64,
) -> Option<Vec<GridPoint>> {
    let farthest = (1 + (MERGE_SLOPE * gap_cells) as usize).min(path.len() - 1);
    let junction = (0..=farthest)
        .rev()
        .find(|&index| line_costs.is_free(from, path[index]))?;
    let mut merged = [&[from], &path[junction..]].concat();
    merged.dedup();
    Some(merged)
}
