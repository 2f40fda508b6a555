//! Fits the end of a kept path to a goal that has moved or turned a little.

use super::goal_poses::nearest_fitting_goal;
use super::poses::{ROUNDING_ERROR, cost, is_drivable, snap_end_to_goal};
use super::repair::replace_stretch;
use super::settling::leave_room_to_settle;
use super::single_arc::connect_by_arc;
use super::vehicle;
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{self, GridPose, Vehicle};
use crate::params::NavigationSettings;
use crate::planner::problem::Problem;

/// This many poses at the end of the path are moved with the goal, or are replaced by a curve.
const END_SECTION_POSES: usize = 40;
/// A short path moves with its goal as a whole, if that moves and turns its start by at most this
/// many metres and radians.
const MAX_SHIFT_AT_ROBOT_M: f64 = 0.08;
const MAX_TURN_AT_ROBOT: f64 = 0.08;

/// Makes the path end at the problem's goal. Returns `None` unless a small change of the path can
/// do that. `goal_offset_m` is how far from its goal the path ended when it was planned.
pub(super) fn fit_end_to_goal(
    path: &mut Vec<Pose>,
    goal_offset_m: f64,
    problem: &Problem,
    settings: &NavigationSettings,
) -> Option<()> {
    // A final approach moves with its goal, and must not be bent.
    if problem.config.has_final_approach() {
        return None;
    }
    let vehicle = vehicle(problem);
    let last = path.len() - 1;
    let goal = nearest_fitting_goal(problem, &vehicle, path[last])?;
    let turn = normalize_angle(goal.yaw - path[last].yaw).abs();
    // The nearest place beside a blocked goal can jump to the obstacle's other side when the goal
    // moves by a centimetre. So an end that is still about as near as it was stays.
    let is_goal_blocked = goal.position() != problem.request.goal;
    let is_still_near = goal_offset_m > 0.0
        && path[last].position().distance(problem.request.goal)
            <= goal_offset_m + settings.xy_goal_tolerance / 2.0;
    let keeps_position =
        goal.position() == path[last].position() || (is_goal_blocked && is_still_near);
    if keeps_position && turn < ROUNDING_ERROR {
        return Some(());
    }

    let max_extra_cost_m = settings.xy_goal_tolerance;
    let is_car = problem.config.steering.tightest_turn_m().is_some();
    if is_car && let Some(moved) = with_moved_end(path, goal, max_extra_cost_m, problem, &vehicle) {
        *path = moved;
        snap_end_to_goal(problem, path);
        return Some(());
    }
    let first = path.len().saturating_sub(END_SECTION_POSES);
    let new_end = curve_to(&path[first..], goal, max_extra_cost_m, problem, &vehicle)?;
    replace_stretch(path, first, last, new_end);
    snap_end_to_goal(problem, path);
    leave_room_to_settle(problem, path, first);
    Some(())
}

/// A copy of `path` whose last part has moved with the goal, and has kept its shape. That shape was
/// chosen so that a car's controller arrives with the right heading.
fn with_moved_end(
    path: &[Pose],
    goal: Pose,
    max_extra_cost_m: f64,
    problem: &Problem,
    vehicle: &Vehicle,
) -> Option<Vec<Pose>> {
    let goal_motion = goal.isometry() * path[path.len() - 1].isometry().inverse();
    let moved = |poses: &[Pose]| -> Vec<Pose> {
        let isometries = poses.iter().map(|pose| goal_motion * pose.isometry());
        isometries
            .map(|isometry| Pose::from_isometry(&isometry))
            .collect()
    };

    // With too little path left for a curve to the moved part, the controller makes up the shift.
    let Some(curve_start) = path.len().checked_sub(2 * END_SECTION_POSES) else {
        let whole = moved(path);
        let shift_m = whole[0].position().distance(path[0].position());
        let turn = normalize_angle(whole[0].yaw - path[0].yaw).abs();
        let is_slight = shift_m <= MAX_SHIFT_AT_ROBOT_M && turn <= MAX_TURN_AT_ROBOT;
        let robot = problem.request.start;
        let is_usable = is_slight
            && is_drivable(problem, vehicle, &whole)
            && hybrid_astar::can_rejoin(problem.costmap, problem.config, &whole, robot);
        return is_usable.then_some(whole);
    };
    let joint = path.len() - END_SECTION_POSES;
    let end = moved(&path[joint..]);
    if !is_drivable(problem, vehicle, &end) {
        return None;
    }
    let replaced = &path[curve_start..=joint];
    let curve = curve_to(replaced, end[0], max_extra_cost_m, problem, vehicle)?;
    Some([&path[..=curve_start], &curve[1..], &end[1..]].concat())
}

/// A clear curve from the first pose of `replaced` to `to`. It costs little more than `replaced`,
/// or else is a single arc.
fn curve_to(
    replaced: &[Pose],
    to: Pose,
    max_extra_cost_m: f64,
    problem: &Problem,
    vehicle: &Vehicle,
) -> Option<Vec<Pose>> {
    let geometry = problem.costmap.geometry();
    let cost_limit_m = cost(problem, vehicle, replaced) + max_extra_cost_m;
    let cost_limit_cells = cost_limit_m / geometry.resolution();
    let ends = [
        &GridPose::of(replaced[0], geometry),
        &GridPose::of(to, geometry),
    ];
    match hybrid_astar::connect(vehicle, ends, [None; 2], cost_limit_cells) {
        Some(curve) => Some(
            curve
                .path
                .iter()
                .map(|pose| pose.in_world(geometry))
                .collect(),
        ),
        None => connect_by_arc(problem, vehicle, replaced[0], to),
    }
}
