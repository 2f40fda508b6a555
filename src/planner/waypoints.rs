//! One path through several goals.

use super::{Plan, PlanError, Planner, Request};
use crate::costmap::Costmap;
use crate::grid::Point;
use crate::params::Params;
use crate::path::{self, Terrain};
use crate::search::Metric;

/// Plans to the request's goal by way of the points in `via`. Each leg starts where the one before
/// it ended.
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
    let mut legs: Vec<Plan> = Vec::new();
    for (number, &goal) in via.iter().chain([&request.goal]).enumerate() {
        let start = legs.last().map_or(request.start, Plan::end);
        let leg = planner.plan(costmap, params, &Request { start, goal, ..*request });
        legs.push(leg.map_err(|error| (number, error))?);
    }
    let geometry = costmap.geometry();
    let points: Vec<_> = legs.iter().map(|leg| leg.grid_points(geometry)).collect();
    let points = if params.smooth {
        path::join(&Terrain::new(costmap, Metric::new(params)), &points)
    } else {
        points[0].iter().chain(points[1..].iter().flat_map(|leg| &leg[1..])).copied().collect()
    };
    Ok(Plan {
        grid_cost: legs.iter().map(|leg| leg.grid_cost).sum(),
        escape_len: legs[0].escape_len,
        ..Plan::along(geometry, &points, legs[via.len()].end().position(), params, request)
    })
}
