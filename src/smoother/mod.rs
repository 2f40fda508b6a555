//! The path smoother for round robots. It turns the cell path of the grid search into a path with
//! straight lines at any angle, rounded corners and evenly spaced points.
//!
//! All positions are grid coordinates, and all lengths and costs are in cells.

mod corners;
mod hermite;
mod join;
mod path_measures;
mod resample;
mod shortcut;

pub(crate) use join::join;
pub(crate) use path_measures::length;
pub(crate) use shortcut::CostedPoint;

use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// Rounding the corners may raise a path's cost to this multiple of its cost before smoothing.
const MAX_COST_RATIO_AFTER_ROUNDING: f64 = 1.002;
/// Spacing the points evenly moves the path a little more. It may raise the cost to this multiple
/// of the cost before smoothing.
const MAX_COST_RATIO_AFTER_RESAMPLING: f64 = 1.004;

/// Smooths a collision-free path. The result has the same start and end, its points are about one
/// cell apart, and none of its segments touches a blocked cell.
pub(crate) fn smooth(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<GridPoint> {
    let original_cost = total_cost(path);
    let rounding_cost_limit = original_cost * MAX_COST_RATIO_AFTER_ROUNDING;
    let resampling_cost_limit = original_cost * MAX_COST_RATIO_AFTER_RESAMPLING;

    let straightened = shortcut::straighten(line_costs, path);
    let subdivided = resample::subdivide(&positions(&straightened));
    let rounding_budget = rounding_cost_limit - total_cost(&straightened);
    let rounded = corners::round(line_costs, subdivided, rounding_budget);
    resample::space_evenly(line_costs, rounded, resampling_cost_limit)
}

/// Like `smooth`, but without the straightening step. This is for a path that is already smooth,
/// except where a new section was added at its start.
pub(crate) fn round_and_resample(line_costs: &LineCost, path: &[GridPoint]) -> Vec<GridPoint> {
    let original_cost = line_costs.path_cost(path);
    let rounding_cost_limit = original_cost * MAX_COST_RATIO_AFTER_ROUNDING;
    let resampling_cost_limit = original_cost * MAX_COST_RATIO_AFTER_RESAMPLING;

    let subdivided = resample::subdivide(path);
    let rounding_budget = rounding_cost_limit - original_cost;
    let rounded = corners::round(line_costs, subdivided, rounding_budget);
    resample::space_evenly(line_costs, rounded, resampling_cost_limit)
}

/// The cost from the first point of `path` to the last.
fn total_cost(path: &[CostedPoint]) -> f64 {
    path[path.len() - 1].cost - path[0].cost
}

/// The points of `path` without their costs.
fn positions(path: &[CostedPoint]) -> Vec<GridPoint> {
    path.iter().map(|point| point.at).collect()
}
