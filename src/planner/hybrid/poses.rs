//! Turns the result of Hybrid A* into a plan in the map's frame, with the exact start and goal.

use super::{PosePath, vehicle};
use crate::grid::{Point, Pose, normalize_angle};
use crate::hybrid_astar::{GridPose, MAX_TURN_PER_STEP, Vehicle, is_in_reverse};
use crate::planner::plan::{Plan, length_in_unknown_space, path_length};
use crate::planner::problem::Problem;

/// A difference of less than this many cells or radians is a rounding error.
pub(super) const ROUNDING_ERROR: f64 = 1e-6;

pub(super) fn to_plan(problem: &Problem, vehicle: &Vehicle, path: PosePath) -> Plan {
    let geometry = problem.costmap.geometry();
    let grid_cost = vehicle.cost(&path.poses) * geometry.resolution();
    let escape_len = path.escape.len();
    let mut grid_poses = path.escape;
    grid_poses.extend(path.poses);

    let mut poses: Vec<Pose> = grid_poses
        .iter()
        .map(|pose| pose.in_world(geometry))
        .collect();
    snap_end_to_goal(problem, &mut poses);
    // Several poses are at the start if the path begins with a turn on the spot.
    let count_at_start = grid_poses
        .iter()
        .take_while(|pose| pose.at == grid_poses[0].at)
        .count();
    let start = problem.request.start;
    move_all_to(&mut poses[..count_at_start], start.position());
    if poses.len() > 1 {
        poses[0].yaw = start.yaw;
    }
    Plan {
        grid_cost,
        escape_len,
        ..plan_from_poses(problem, poses)
    }
}

/// Where the end of a path differs from the goal only by a rounding error, gives it the goal's
/// exact position and yaw.
pub(super) fn snap_end_to_goal(problem: &Problem, poses: &mut [Pose]) {
    let Some(last) = poses.last_mut() else {
        return;
    };
    if let Some(goal_yaw) = problem.request.heading
        && normalize_angle(goal_yaw - last.yaw).abs() < ROUNDING_ERROR
    {
        last.yaw = goal_yaw;
    }
    let end = last.position();
    let goal = problem.request.goal;
    if end.distance(goal) < ROUNDING_ERROR * problem.costmap.geometry().resolution() {
        // Several poses are at the end if the path finishes with a turn on the spot.
        let count_at_end = poses
            .iter()
            .rev()
            .take_while(|pose| pose.position() == end)
            .count();
        let first_at_end = poses.len() - count_at_end;
        move_all_to(&mut poses[first_at_end..], goal);
    }
}

/// Sets the position of each pose, and keeps its yaw.
pub(super) fn move_all_to(poses: &mut [Pose], position: Point) {
    for pose in poses {
        pose.x = position.x;
        pose.y = position.y;
    }
}

/// A plan with these poses, and its lengths measured. The caller fills in `grid_cost` and
/// `escape_len`.
pub(super) fn plan_from_poses(problem: &Problem, poses: Vec<Pose>) -> Plan {
    let length = path_length(&poses);
    let unknown_length = length_in_unknown_space(problem.costmap, &poses);
    let offset = poses[poses.len() - 1]
        .position()
        .distance(problem.request.goal);
    let is_short_of_goal = offset > ROUNDING_ERROR * problem.costmap.geometry().resolution();
    Plan {
        poses,
        grid_cost: 0.0,
        length,
        goal_offset: if is_short_of_goal { offset } else { 0.0 },
        escape_len: 0,
        unknown_length,
    }
}

/// A plan with these poses, of which the first `escape_len` are an escape, and with its cost.
pub(super) fn costed_plan(problem: &Problem, poses: Vec<Pose>, escape_len: usize) -> Plan {
    Plan {
        grid_cost: cost(problem, &vehicle(problem), &poses[escape_len..]),
        escape_len,
        ..plan_from_poses(problem, poses)
    }
}

pub(super) fn to_grid_poses(problem: &Problem, path: &[Pose]) -> Vec<GridPose> {
    let geometry = problem.costmap.geometry();
    let mut grid_poses = Vec::with_capacity(path.len());
    // Most poses are on straights, and those of one straight share the sine and cosine of the yaw.
    for straight in path.chunk_by(|a, b| a.yaw.to_bits() == b.yaw.to_bits()) {
        let first = GridPose::of(straight[0], geometry);
        grid_poses.extend(straight.iter().map(|pose| GridPose {
            at: geometry.grid_point(pose.position()),
            ..first
        }));
    }
    grid_poses
}

/// The cost of a path, as `Plan::grid_cost`.
pub(super) fn cost(problem: &Problem, vehicle: &Vehicle, path: &[Pose]) -> f64 {
    vehicle.cost(&to_grid_poses(problem, path)) * problem.costmap.geometry().resolution()
}

/// Whether a path stays on the map, obeys the one-way zones and touches nothing.
pub(super) fn is_drivable(problem: &Problem, vehicle: &Vehicle, path: &[Pose]) -> bool {
    let costmap = problem.costmap;
    let poses = to_grid_poses(problem, path);
    let obeys_one_way = |step: &[GridPose]| {
        let rules = costmap.one_way();
        rules.is_none_or(|rules| rules.allows(step[0].at, step[1].at))
    };
    poses.iter().all(|pose| costmap.geometry().covers(pose.at))
        && poses.windows(2).all(obeys_one_way)
        && vehicle.checker.is_clear(&poses)
}

pub(super) fn starts_in_reverse(path: &[Pose]) -> bool {
    matches!(*path, [from, to, ..] if is_in_reverse(from, to))
}

/// The pose after a short step along an arc. `step_m` is negative in reverse, and `curvature` is in
/// 1/m.
pub(super) fn after_step(pose: Pose, step_m: f64, curvature: f64) -> Pose {
    let turn = curvature * step_m;
    let (sin, cos) = (turn / 2.0).sin_cos();
    pose.compose(Pose::new(step_m * cos, step_m * sin, turn))
}

/// Adds the poses of a turn by this many radians from the last of `poses`.
pub(super) fn turn_on_the_spot(poses: &mut Vec<Pose>, turn: f64) {
    let from = poses[poses.len() - 1];
    let step_count = (turn.abs() / MAX_TURN_PER_STEP).ceil() as u32;
    for step in 1..=step_count {
        let yaw = normalize_angle(from.yaw + turn * f64::from(step) / f64::from(step_count));
        poses.push(Pose { yaw, ..from });
    }
}
