//! One path through several goals.

use super::{Goal, Plan, PlanError, Planner, Problem, Request};
use crate::costmap::Costmap;
use crate::grid::Point;
use crate::params::Params;
use crate::smoother;

/// `Planner::plan_through`, for points.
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
    planner.plan_through(
        costmap,
        params,
        request,
        &via.iter().map(|&point| point.into()).collect::<Vec<_>>(),
    )
}

impl Planner {
    /// Plans to the request's goal by way of those in `via`, all within one `max_planning_time`.
    /// Only a robot with a shape heeds a waypoint's heading.
    ///
    /// # Errors
    /// The number of the first leg that failed, from 0, and the cause.
    pub fn plan_through(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        via: &[Goal],
    ) -> Result<Plan, (usize, PlanError)> {
        let mut failed_leg = 0;
        let outcome = self.answer(costmap, params, request, |planner, problem| {
            planner
                .solve_through(problem, via)
                .inspect_err(|(leg, _)| failed_leg = *leg)
                .map_err(|(_, error)| error)
        });
        outcome.map_err(|error| (failed_leg, error))
    }

    /// Each leg starts where the one before it ended.
    pub(crate) fn solve_through(
        &mut self,
        problem: &Problem,
        via: &[Goal],
    ) -> Result<Plan, (usize, PlanError)> {
        if via.is_empty() {
            return self.solve(problem).map_err(|error| (0, error));
        }
        let mut legs: Vec<Plan> = Vec::new();
        for (number, &goal) in via.iter().chain([&problem.request.end()]).enumerate() {
            let start = legs.last().map_or(problem.request.start, Plan::end);
            legs.push(
                self.solve(&problem.between(start, goal))
                    .map_err(|error| (number, error))?,
            );
        }
        let (grid_cost, escape_len) = (
            legs.iter().map(|leg| leg.grid_cost).sum(),
            legs[0].escape_len,
        );
        Ok(Plan {
            grid_cost,
            escape_len,
            ..joined(problem, &legs)
        })
    }
}

fn joined(problem: &Problem, legs: &[Plan]) -> Plan {
    if problem.config.steering.has_shape() {
        return Plan::through(problem, end_to_end(legs.iter().map(|leg| &leg.poses)));
    }
    let points: Vec<_> = legs
        .iter()
        .map(|leg| leg.grid_points(problem.costmap.geometry()))
        .collect();
    let points = if problem.config.path.smooth {
        smoother::join(&problem.line_costs(), &points)
    } else {
        end_to_end(points.iter())
    };
    Plan::along(problem, &points, legs[legs.len() - 1].end().position())
}

fn end_to_end<'a, T: Copy + 'a>(legs: impl Iterator<Item = &'a Vec<T>>) -> Vec<T> {
    legs.enumerate()
        .flat_map(|(number, leg)| &leg[usize::from(number > 0)..])
        .copied()
        .collect()
}
