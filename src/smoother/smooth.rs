//! The steps of smoothing, and the cost that they may add.

use super::shortcut::{CostedPoint, straighten};
use super::{corners, resample};
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// Rounding corners may raise the cost to this multiple of the cell path's.
const ROUNDING_ALLOWANCE: f64 = 1.002;
/// Spacing the poses evenly moves them a little more, but never past this.
const MAX_COST_RATIO: f64 = 1.004;

/// Straightens a collision-free path, rounds its corners and spaces its points about a cell apart.
/// The ends stay, and no segment touches a blocked cell.
pub(crate) fn smooth(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<GridPoint> {
    let corners = straighten(line_costs, path);
    let [before, after] = [path, &corners].map(|path| path[path.len() - 1].cost - path[0].cost);
    refine(
        line_costs,
        &corners.iter().map(|corner| corner.at).collect::<Vec<_>>(),
        after,
        before,
    )
}

/// Rounds and spaces a path that was smooth until a piece was put in front of it.
pub(crate) fn round_and_resample(line_costs: &LineCost, path: &[GridPoint]) -> Vec<GridPoint> {
    let cost = line_costs.path_cost(path);
    refine(line_costs, path, cost, cost)
}

fn refine(
    line_costs: &LineCost,
    path: &[GridPoint],
    cost: f64,
    original_cost: f64,
) -> Vec<GridPoint> {
    let mut rounded = resample::subdivide(path);
    corners::round(
        line_costs,
        &mut rounded,
        original_cost * ROUNDING_ALLOWANCE - cost,
    );
    let (even, cost) = resample::evenly(line_costs, &resample::corners_of(&rounded));
    if cost <= original_cost * MAX_COST_RATIO {
        even
    } else {
        rounded
    }
}
