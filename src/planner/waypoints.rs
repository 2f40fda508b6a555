//! One path through several goals.

use std::time::Instant;

use super::{Plan, PlanError, Planner, Request, Task};
use crate::costmap::Costmap;
use crate::grid::Point;
use crate::params::Params;
use crate::path;

/// Plans to the request's goal by way of the points in `via`, all within one `max_planning_time`.
///
/// # Errors
/// The number of the first leg that failed, from 0, and the cause.
pub fn plan_through(
    planner: &mut Planner,
    costmap: &Costmap,
    params: &Params,
    request: &Request,
    via: &[Point],
) -> Result<Plan, (usize, PlanError)> {
    let began = Instant::now();
    planner.forget_effort();
    let elapsed = &|| began.elapsed();
    planner.solve_through(&Task { costmap, profile: &params.flat.profile, request: *request, elapsed }, via)
}

impl Planner {
    /// Each leg starts where the one before it ended.
    pub(crate) fn solve_through(&mut self, task: &Task, via: &[Point]) -> Result<Plan, (usize, PlanError)> {
        if via.is_empty() {
            return self.solve(task).map_err(|error| (0, error));
        }
        let mut legs: Vec<Plan> = Vec::new();
        for (number, &goal) in via.iter().chain([&task.request.goal]).enumerate() {
            let start = legs.last().map_or(task.request.start, Plan::end);
            let leg = self.solve(&Task { request: Request { start, goal, ..task.request }, ..*task });
            legs.push(leg.map_err(|error| (number, error))?);
        }
        let points: Vec<_> = legs.iter().map(|leg| leg.grid_points(task.costmap.geometry())).collect();
        let points = if task.profile.path.smooth {
            path::join(&task.terrain(), &points)
        } else {
            points[0].iter().chain(points[1..].iter().flat_map(|leg| &leg[1..])).copied().collect()
        };
        Ok(Plan {
            grid_cost: legs.iter().map(|leg| leg.grid_cost).sum(),
            escape_len: legs[0].escape_len,
            ..Plan::along(task, &points, legs[via.len()].end().position())
        })
    }
}
