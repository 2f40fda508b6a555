//! The conditions under which the robot has arrived.

use crate::costmap::LETHAL;
use crate::engine::context::Context;
use crate::grid::{Pose, normalize_angle};
use crate::params::{Params, PlannerConfig};
use crate::planner::{Goal, path_checker_for};

/// For the robot to have arrived, the rest of its path must lie within this many times
/// `xy_goal_tolerance` of it.
const REMAINING_PATH_TOLERANCE_FACTOR: f64 = 1.5;

/// Whether the robot is at a goal, within the tolerances of position and heading.
pub(super) fn is_at(robot: Pose, goal: Goal, config: &PlannerConfig, params: &Params) -> bool {
    let settings = params.navigation();
    let needs_heading =
        path_checker_for(config, params.robot_shape()).requires_goal_heading(config);
    goal.point.distance(robot.position()) <= settings.xy_goal_tolerance
        && (has_heading(robot, goal, params) || !needs_heading)
}

/// Whether the robot has the goal's heading within `yaw_goal_tolerance`, or the goal has none.
fn has_heading(robot: Pose, goal: Goal, params: &Params) -> bool {
    let tolerance = params.navigation().yaw_goal_tolerance;
    goal.heading
        .is_none_or(|yaw| normalize_angle(yaw - robot.yaw).abs() <= tolerance)
}

/// Whether all of these poses are so near to the robot that it need not drive them.
pub(super) fn stays_near(poses: &[Pose], robot: Pose, params: &Params) -> bool {
    let max_distance_m = REMAINING_PATH_TOLERANCE_FACTOR * params.navigation().xy_goal_tolerance;
    poses
        .iter()
        .all(|pose| pose.position().distance(robot.position()) <= max_distance_m)
}

/// Whether a path to the active goal stays near to the robot, and has no cusp.
pub(super) fn is_short_and_direct(poses: &[Pose], robot: Pose, params: &Params) -> bool {
    let checker = path_checker_for(params.planner(), params.robot_shape());
    stays_near(poses, robot, params) && !checker.has_cusp_after(poses, 0)
}

/// Whether the robot is at the active goal, with no obstacle between the two.
pub(super) fn is_within_tolerances(robot: Pose, goal: Goal, context: &Context) -> bool {
    let params = &context.params;
    // A path to a final approach may first cross the goal in another direction.
    let may_be_crossing =
        params.planner().has_final_approach() && !has_heading(robot, goal, params);
    is_at(robot, goal, params.planner(), params)
        && !may_be_crossing
        && context.snapshot.as_ref().is_some_and(|snapshot| {
            let line = [robot.position(), goal.point];
            snapshot.costmap.cost_along_edges(&line) != LETHAL
        })
}
