//! Plans one path through several waypoints, a leg at a time.

use super::failure::Failure;
use super::plan::Plan;
use super::problem::Problem;
use super::request::Goal;
use super::workspace::Workspace;

impl Workspace {
    /// Plans to the problem's goal through the waypoints in `via`. Each leg starts where the one
    /// before it ended. The error holds the number of the leg that failed, counted from 0.
    pub fn plan_through(
        &mut self,
        problem: &Problem,
        via: &[Goal],
    ) -> Result<Plan, (usize, Failure)> {
        if via.is_empty() {
            return self.plan(problem).map_err(|failure| (0, failure));
        }
        let checker = problem.backend().path_checker();
        let uses_headings = checker.requires_goal_heading(problem.config);
        let waypoints = via.iter().map(|&waypoint| {
            if uses_headings {
                waypoint
            } else {
                Goal::from(waypoint.point)
            }
        });
        let goals = waypoints.chain([problem.request.goal()]);
        let mut legs: Vec<Plan> = Vec::new();
        for (number, goal) in goals.enumerate() {
            let start = legs.last().map_or(problem.request.start, Plan::last_pose);
            match self.plan(&problem.between(start, goal)) {
                Ok(leg) => legs.push(leg),
                Err(failure) => return Err((number, failure)),
            }
        }
        Ok(Plan {
            grid_cost: legs.iter().map(|leg| leg.grid_cost).sum(),
            escape_len: legs[0].escape_len,
            ..problem.backend().join_legs(problem, &legs)
        })
    }
}

/// Puts legs end to end. The point at which two legs meet appears once.
pub(super) fn concatenate<'a, T: Copy + 'a>(legs: impl Iterator<Item = &'a Vec<T>>) -> Vec<T> {
    let mut path = Vec::new();
    for leg in legs {
        let first_new = usize::from(!path.is_empty());
        path.extend(&leg[first_new..]);
    }
    path
}
