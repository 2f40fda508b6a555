//! The poses at which the path of a robot with a footprint may end.

use std::f64::consts::{PI, TAU};

use super::poses::snap_end_to_goal;
use crate::block_astar::GoalArea;
use crate::grid::{Cell, GridPoint, Pose, normalize_angle};
use crate::hybrid_astar::{Endpoint, GridPose, Vehicle};
use crate::params::{HeadingMode, PlannerConfig};
use crate::planner::problem::Problem;

/// If the robot may arrive with any heading, this many evenly spaced headings are tried.
const HEADING_COUNT: u32 = 32;
/// Ending one cell farther from the goal costs as much as driving this many cells.
const COST_PER_CELL_FROM_GOAL: f64 = 25.0;
/// A goal within this many cells of the start differs from it only by a rounding error.
const SAME_POSITION_CELLS: f64 = 1e-6;
/// Timeout and cancellation are checked once for this many positions around the goal.
const POSITIONS_PER_LIMIT_CHECK: usize = 256;

/// Whether the settings ask for a path that ends with the goal's heading, if the goal has one.
pub(super) fn requires_goal_heading(config: &PlannerConfig) -> bool {
    config.steering.goal_heading_mode != HeadingMode::AllDirection
        && !config.path.use_final_approach_orientation
}

/// The yaws with which the robot may arrive, in the map's frame. `None` if any heading is allowed.
pub(super) fn allowed_headings(problem: &Problem) -> Option<Vec<f64>> {
    if !requires_goal_heading(problem.config) {
        return None;
    }
    let yaw = problem.request.heading?;
    if problem.config.steering.goal_heading_mode == HeadingMode::Bidirectional {
        Some(vec![yaw, normalize_angle(yaw + PI)])
    } else {
        Some(vec![yaw])
    }
}

/// The goal's position, with the allowed heading that is nearest to that of `pose`.
pub(super) fn goal_with_nearest_heading(problem: &Problem, pose: Pose) -> Pose {
    let turn_to = |yaw: f64| normalize_angle(yaw - pose.yaw).abs();
    let yaws = allowed_headings(problem).into_iter().flatten();
    let yaw = yaws.min_by(|&a, &b| turn_to(a).total_cmp(&turn_to(b)));
    let goal = problem.request.goal;
    Pose::new(goal.x, goal.y, yaw.unwrap_or(pose.yaw))
}

/// The pose that a search would aim at first: the goal, or the nearest position within its
/// tolerance at which the footprint fits. Of several headings there, it has the one nearest to that
/// of `pose`.
pub(super) fn nearest_fitting_goal(
    problem: &Problem,
    vehicle: &Vehicle,
    pose: Pose,
) -> Option<Pose> {
    let geometry = problem.costmap.geometry();
    let from = GridPose::of(pose, geometry);
    let goal_area = problem.goal_area().ok()?;
    let endpoints = goal_poses_nearest_first(problem, vehicle, goal_area, from).next()?;
    let turn_to = |endpoint: &Endpoint| from.turn_to(&endpoint.pose).abs();
    let nearest = endpoints
        .iter()
        .min_by(|a, b| turn_to(a).total_cmp(&turn_to(b)))?;
    let mut end = [nearest.pose.in_world(geometry)];
    snap_end_to_goal(problem, &mut end);
    Some(end[0])
}

/// For the goal's position and then for each cell within its tolerance, the poses there at which
/// the footprint fits. Positions with no such pose are left out. It ends early if time runs out.
pub(super) fn goal_poses_nearest_first(
    problem: &Problem,
    vehicle: &Vehicle,
    goal_area: GoalArea,
    start: GridPose,
) -> impl Iterator<Item = Vec<Endpoint>> {
    let geometry = problem.costmap.geometry();
    let goal = geometry.grid_point(problem.request.goal);
    let goal = if (goal - start.at).norm() > SAME_POSITION_CELLS {
        goal
    } else {
        start.at
    };
    let headings = allowed_headings(problem);
    let endpoints_at = move |position: GridPoint| -> Vec<Endpoint> {
        let poses = match &headings {
            Some(yaws) => yaws
                .iter()
                .map(|yaw| GridPose::new(position, yaw - geometry.origin().yaw))
                .collect(),
            None => poses_with_any_heading(vehicle, &start, position),
        };
        let cost = COST_PER_CELL_FROM_GOAL * (position - goal).norm();
        poses
            .into_iter()
            .filter(|pose| vehicle.checker.fits(pose))
            .map(|pose| Endpoint { pose, cost })
            .collect()
    };
    let cell_centres = goal_area
        .nearest_first(problem.costmap, |_| true)
        .flatten()
        .map(Cell::centre);
    std::iter::once(goal)
        .chain(cell_centres)
        .enumerate()
        .take_while(|(index, _)| {
            !index.is_multiple_of(POSITIONS_PER_LIMIT_CHECK) || problem.limits().check().is_ok()
        })
        .map(move |(_, position)| endpoints_at(position))
        .filter(|endpoints| !endpoints.is_empty())
}

/// The poses with which a direct curve from `start` would arrive, and then evenly spaced headings.
fn poses_with_any_heading(
    vehicle: &Vehicle,
    start: &GridPose,
    position: GridPoint,
) -> Vec<GridPose> {
    let mut poses = vehicle.arrivals(start, position);
    for i in 0..HEADING_COUNT {
        let yaw = TAU * f64::from(i) / f64::from(HEADING_COUNT);
        poses.push(GridPose::new(position, yaw));
    }
    poses
}
