//! Plans for a robot that has a footprint, and whose `motion_model` is `round`.
//!
//! The grid search is much quicker than a search over poses, and its path is the cheapest on the
//! grid. So that path is used if the whole footprint is clear along it. Otherwise Hybrid A* plans
//! as it does for a differential robot.

use super::goal_poses::allowed_headings;
use super::poses::{plan_from_poses, turn_on_the_spot};
use super::{Budget, check_request, plan_over_poses, vehicle};
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{CollisionChecker, GridPose, MAX_TURN_PER_STEP};
use crate::planner::backend::PlannerBackend;
use crate::planner::failure::Cause;
use crate::planner::grid::GridPlanner;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;
use crate::planner::workspace::Workspace;

/// The grid search does not know where the footprint's corners are, so its path may clear an
/// obstacle by less than a controller's error. Where the gap is smaller than this, the path of
/// Hybrid A* is preferred, because that search keeps the corners away from obstacles.
const CONTROLLER_MARGIN_M: f64 = 0.05;
/// The limit on the expansions of the search that only decides whether the error says that
/// reversing would help. If such a search finds no path, it would otherwise take several times as
/// long as the search without reversing.
const MAX_EXPANSIONS_FOR_ADVICE: u64 = 20_000;
/// With `reverse_as_last_resort`, the search without reversing may use this fraction of the time
/// that is left. The rest is kept for the search with reversing.
const FORWARD_TIME_FRACTION: f64 = 0.5;

pub(super) fn plan(
    workspace: &mut Workspace,
    problem: &Problem,
    cost_limit_m: f64,
) -> Result<Plan, Cause> {
    check_request(problem)?;
    if problem.config.keeps_extra_clearance {
        return plan_before_last_resort(workspace, problem, cost_limit_m);
    }
    let mut grid_plan = plan_on_grid(workspace, problem);
    if let Some(plan) = grid_plan.take_if(|plan| is_clear(plan, problem, CONTROLLER_MARGIN_M)) {
        return Ok(plan);
    }
    let cause = match plan_before_last_resort(workspace, problem, cost_limit_m) {
        Ok(plan) => return Ok(plan),
        Err(cause) => cause,
    };
    // Under a cost limit, a failure only means that there is no cheaper path.
    if cost_limit_m.is_finite() || cause.is_cancelled() {
        return Err(cause);
    }
    match grid_plan {
        Some(plan) if is_clear(&plan, problem, 0.0) => Ok(plan),
        _ => try_reversing(workspace, problem, cause),
    }
}

/// Searches over poses with the motions that the settings always allow. If a search with reversing
/// may follow, this one ends early enough to leave time for it.
fn plan_before_last_resort(
    workspace: &mut Workspace,
    problem: &Problem,
    cost_limit_m: f64,
) -> Result<Plan, Cause> {
    let budget = Budget::with_cost_limit(cost_limit_m);
    let steering = &problem.config.steering;
    let may_search_again =
        steering.reverse_as_last_resort && !steering.allow_reverse && cost_limit_m.is_infinite();
    let time_left = problem.config.search.max_planning_time - (problem.elapsed)().as_secs_f64();
    // A `max_planning_time` of 0, which means no limit, takes this branch too.
    if !may_search_again || time_left <= 0.0 {
        return plan_over_poses(workspace, problem, budget);
    }
    let mut config = problem.config.clone();
    config.search.max_planning_time -= (1.0 - FORWARD_TIME_FRACTION) * time_left;
    let hurried_problem = Problem {
        config: &config,
        ..*problem
    };
    plan_over_poses(workspace, &hurried_problem, budget)
}

/// The grid planner's path with the turns on the spot that it needs. `None` unless that path runs
/// from the start to the goal itself: where the grid planner needs an escape or the tolerance, the
/// footprint may need neither.
fn plan_on_grid(workspace: &mut Workspace, problem: &Problem) -> Option<Plan> {
    let grid_plan = GridPlanner.plan(workspace, problem, f64::INFINITY).ok()?;
    if grid_plan.escape_len > 0 || grid_plan.goal_offset > 0.0 || grid_plan.poses.len() < 2 {
        return None;
    }
    let plan = plan_from_poses(problem, with_turns_on_the_spot(&grid_plan.poses, problem));
    // The cost is measured as for Hybrid A*, so that paths of the two searches can be compared.
    let cost_cells = vehicle(problem).cost(&grid_poses(&plan, problem));
    Some(Plan {
        grid_cost: cost_cells * problem.costmap.geometry().resolution(),
        ..plan
    })
}

/// Whether the padded footprint stays more than `margin_m` from every obstacle along a plan.
fn is_clear(plan: &Plan, problem: &Problem, margin_m: f64) -> bool {
    let checker = CollisionChecker::with_margin(problem.costmap, &problem.config.travel, margin_m);
    checker.is_clear(&grid_poses(plan, problem))
}

fn grid_poses(plan: &Plan, problem: &Problem) -> Vec<GridPose> {
    let geometry = problem.costmap.geometry();
    let poses = plan.poses.iter();
    poses.map(|&pose| GridPose::of(pose, geometry)).collect()
}

/// Searches again with reversing, after a search without it has failed for `cause`. The path is
/// returned only with `reverse_as_last_resort`. Otherwise the failure says that there is one.
fn try_reversing(
    workspace: &mut Workspace,
    problem: &Problem,
    cause: Cause,
) -> Result<Plan, Cause> {
    let steering = &problem.config.steering;
    let depends_on_steering = matches!(
        cause,
        Cause::TooTight { .. } | Cause::FootprintOverlapsAtStart
    );
    let may_help = depends_on_steering || (cause.is_timeout() && steering.reverse_as_last_resort);
    if steering.allow_reverse || !may_help {
        return Err(cause);
    }
    let mut config = problem.config.clone();
    config.steering.allow_reverse = true;
    let reversing_problem = Problem {
        config: &config,
        ..*problem
    };
    let mut budget = Budget::FULL;
    if !steering.reverse_as_last_resort {
        budget.max_expansions = MAX_EXPANSIONS_FOR_ADVICE;
    }
    match plan_over_poses(workspace, &reversing_problem, budget) {
        Ok(plan) if steering.reverse_as_last_resort => Ok(plan),
        Ok(_) => Err(Cause::NeedsReversing(Box::new(cause))),
        Err(second_cause) if second_cause.is_cancelled() => Err(second_cause),
        // Where the robot cannot get through with reversing, it cannot without it either.
        Err(second_cause) if cause.is_timeout() => Err(second_cause),
        Err(_) => Err(cause),
    }
}

/// The path of a robot that turns on the spot at the start, at each sharp corner, and at the goal.
/// `path` has at least two poses, and each but the last faces the next.
fn with_turns_on_the_spot(path: &[Pose], problem: &Problem) -> Vec<Pose> {
    let mut poses = vec![problem.request.start];
    let mut heading = problem.request.start.yaw;
    for step in path.windows(2) {
        let is_sharp = normalize_angle(step[0].yaw - heading).abs() > MAX_TURN_PER_STEP;
        heading = step[0].yaw;
        if is_sharp {
            turn_to_yaw(&mut poses, heading);
        }
        poses.push(Pose::new(step[1].x, step[1].y, heading));
    }

    let turn_to = |yaw: f64| normalize_angle(yaw - heading).abs();
    let goal_yaws = allowed_headings(problem).into_iter().flatten();
    if let Some(goal_yaw) = goal_yaws.min_by(|&a, &b| turn_to(a).total_cmp(&turn_to(b))) {
        // A slight turn is made during the last step, so that the robot need not stop for it.
        if turn_to(goal_yaw) <= MAX_TURN_PER_STEP / 4.0 {
            let last = poses.len() - 1;
            poses[last].yaw = goal_yaw;
        } else {
            turn_to_yaw(&mut poses, goal_yaw);
        }
    }
    poses
}

/// Adds the poses that turn the robot from the last of `poses` to `yaw`, the shorter way around.
fn turn_to_yaw(poses: &mut Vec<Pose>, yaw: f64) {
    turn_on_the_spot(poses, normalize_angle(yaw - poses[poses.len() - 1].yaw));
    let last = poses.len() - 1;
    poses[last].yaw = yaw;
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use super::*;
    use crate::{Costmap, Geometry, OccupancyMap, Params, Point, Request};

    #[test]
    fn the_robot_reverses_as_a_last_resort_when_the_forward_search_runs_out_of_time() {
        // The goal is behind the cart, in a corridor of 60 × 1 m in which it cannot turn around.
        let geometry = Geometry::new(1200, 20, 0.05, Pose::default()).unwrap();
        let map = OccupancyMap::new(geometry, vec![0; 1200 * 20]).unwrap();
        let mut params = Params::default();
        let footprint = "[[-0.5, -0.3], [0.5, -0.3], [0.5, 0.3], [-0.5, 0.3]]";
        params.set("footprint", footprint).unwrap();
        let costmap = Costmap::new(&map, &params);
        let plan_with = |params: &Params| {
            // The clock advances each time that it is read, so the machine's speed does not matter.
            let reads = Cell::new(0);
            let elapsed = || Duration::from_millis(100) * reads.replace(reads.get() + 1);
            let problem = Problem {
                costmap: &costmap,
                config: params.planner(),
                request: Request::new(Pose::new(30.0, 0.5, 0.0), Point::new(27.0, 0.5))
                    .heading(0.0),
                elapsed: &elapsed,
            };
            Workspace::default().plan(&problem)
        };
        assert!(plan_with(&params).unwrap_err().is_timeout());

        params.set("reverse_as_last_resort", true).unwrap();
        let plan = plan_with(&params).unwrap();
        assert!((plan.length - 3.0).abs() < 0.05, "{}", plan.length);
    }
}
