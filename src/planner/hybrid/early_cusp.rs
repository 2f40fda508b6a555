//! Leads a robot on after its controller has changed gear short of a cusp, as Nav2's MPPI does.
//!
//! A path that led back to that cusp would make the controller change gear again, for ever.

use super::poses::{after_step, cost, costed_plan, is_drivable, starts_in_reverse};
use super::trial_drive::TrialDriver;
use super::vehicle;
use crate::grid::Pose;
use crate::hybrid_astar::{MAX_TURN_PER_STEP, PathProgress};
use crate::planner::plan::{Plan, pose_spacing_m};
use crate::planner::problem::Problem;
use crate::planner::replanning::{GearChange, KeptPath};
use crate::planner::workspace::Workspace;

/// A new path first goes on in the robot's gear for this distance.
const LEAD_ON_DISTANCE_M: f64 = 0.5;
/// It may cost this much more than the cheapest path.
const MAX_EXTRA_COST_M: f64 = 3.0;

/// Removes the poses before the next cusp, and returns true, if the change of gear counts as it.
pub(super) fn skip_to_cusp(kept: &mut KeptPath, change: GearChange) -> bool {
    let path = &mut kept.plan.poses;
    let Some(cusp) =
        PathProgress::default().cusp_taken_at(path, change.place, change.is_into_reverse)
    else {
        return false;
    };
    path.drain(..cusp);
    true
}

/// The change of gear that a robot which stands still would make at its path's next cusp.
pub(super) fn next_gear_change_here(kept: &KeptPath, robot: Pose) -> GearChange {
    GearChange {
        place: robot.position(),
        is_into_reverse: !starts_in_reverse(&kept.plan.poses),
    }
}

/// The index of the pose up to which a path from `continue_in_new_gear` must stay as it is.
pub(super) fn last_fixed_index(problem: &Problem, plan: &Plan) -> usize {
    let step_count = (LEAD_ON_DISTANCE_M / pose_spacing_m(problem.costmap.geometry())).ceil();
    (step_count as usize).min(plan.poses.len() - 1)
}

/// A plan that starts in the gear that the robot has changed into. It is `cheapest` itself if that
/// does so, or if no other is found.
pub(super) fn continue_in_new_gear(
    workspace: &mut Workspace,
    problem: &Problem,
    driver: &TrialDriver,
    cheapest: Plan,
    change: GearChange,
) -> Plan {
    let steering = &problem.config.steering;
    let Some(radius_m) = steering.tightest_turn_m() else {
        return cheapest;
    };
    let is_gear_allowed = steering.allow_reverse || !change.is_into_reverse;
    if !is_gear_allowed || starts_in_reverse(&cheapest.poses) == change.is_into_reverse {
        return cheapest;
    }
    let distance_m = if change.is_into_reverse {
        -LEAD_ON_DISTANCE_M
    } else {
        LEAD_ON_DISTANCE_M
    };
    let cost_limit_m = cheapest.grid_cost + MAX_EXTRA_COST_M;
    [0.0, 1.0 / radius_m, -1.0 / radius_m]
        .into_iter()
        .map(|curvature| arc_from_start(problem, distance_m, curvature))
        .filter_map(|arc| plan_after(workspace, problem, arc, cost_limit_m))
        .filter(|plan| plan.goal_offset <= cheapest.goal_offset)
        .min_by(|a, b| {
            driver
                .penalised_cost_m(a)
                .total_cmp(&driver.penalised_cost_m(b))
        })
        .unwrap_or(cheapest)
}

/// The poses along an arc. `distance_m` is negative in reverse, and `curvature` is in 1/m.
pub(super) fn arc_from_start(problem: &Problem, distance_m: f64, curvature: f64) -> Vec<Pose> {
    let step_count = (distance_m.abs() / pose_spacing_m(problem.costmap.geometry()))
        .max((distance_m * curvature).abs() / MAX_TURN_PER_STEP)
        .ceil();
    let step_m = distance_m / step_count;
    let mut poses = vec![problem.request.start];
    for _ in 0..step_count as u32 {
        poses.push(after_step(poses[poses.len() - 1], step_m, curvature));
    }
    poses
}

/// The plan that drives `poses`, and then goes on to the goal. `cost_limit_m` is for the whole plan.
pub(super) fn plan_after(
    workspace: &mut Workspace,
    problem: &Problem,
    mut poses: Vec<Pose>,
    cost_limit_m: f64,
) -> Option<Plan> {
    let vehicle = vehicle(problem);
    if !is_drivable(problem, &vehicle, &poses) {
        return None;
    }
    let joint = poses[poses.len() - 1];
    let rest_problem = problem.between(joint, problem.request.goal());
    let rest_limit_m = cost_limit_m - cost(problem, &vehicle, &poses);
    let rest = workspace.plan_within(&rest_problem, rest_limit_m).ok()?;
    // A path along a final approach may start beside the pose that it was asked for.
    if rest.poses[0] != joint {
        return None;
    }
    poses.extend(&rest.poses[1..]);
    Some(costed_plan(problem, poses, 0))
}
