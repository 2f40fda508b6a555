//! Answers a request with no motion if the robot is already at the goal.
//!
//! A search would join the two poses exactly. For a difference of a few millimetres, a car would
//! then drive a full circle, and a differential robot would turn sideways and back.

use super::goal_poses::{goal_with_nearest_heading, nearest_fitting_goal};
use super::poses::plan_from_poses;
use super::vehicle;
use crate::hybrid_astar::GridPose;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;

/// A plan of one pose, if the start is in the cell and has the heading of the pose at which a path
/// would end. The request must have passed `check_request`.
pub(super) fn plan(problem: &Problem) -> Option<Plan> {
    let geometry = problem.costmap.geometry();
    let start = problem.request.start;
    let goal = goal_with_nearest_heading(problem, start);
    // The factor covers the diagonals of a square tolerance and of the cells.
    let reach_m = 1.5 * (problem.config.search.tolerance + 2.0 * geometry.resolution());
    if start.position().distance(goal.position()) > reach_m
        || !problem.is_same_heading(start.yaw, goal.yaw)
    {
        return None;
    }

    let vehicle = vehicle(problem);
    let fits = |pose| vehicle.checker.fits(&GridPose::of(pose, geometry));
    if !fits(start) {
        return None;
    }
    let end = if !problem.is_same_pose(start, goal) {
        nearest_fitting_goal(problem, &vehicle, start)?
    } else if fits(goal) {
        goal
    } else {
        start
    };
    problem
        .is_same_pose(start, end)
        .then(|| plan_from_poses(problem, vec![end]))
}
