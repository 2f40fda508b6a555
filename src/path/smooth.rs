//! The steps of smoothing, and the cost that they may add.

use super::{corners, resample, straighten};
use crate::costmap::model::Terrain;
use crate::grid::GridPoint;

/// Rounding corners may raise the cost to this multiple of the cell path's.
const ROUNDING_ALLOWANCE: f64 = 1.002;
/// Spacing the poses evenly moves them a little more, but never past this.
const MAX_COST_RATIO: f64 = 1.004;

/// Straightens a collision-free path, rounds its corners and spaces its points about a cell apart.
/// The ends stay, and no segment touches a blocked cell.
pub(crate) fn smooth(terrain: &Terrain, path: &[GridPoint]) -> Vec<GridPoint> {
    let running = terrain.running_cost(path);
    refine(terrain, &straighten::straighten(terrain, path, &running), running[path.len() - 1])
}

/// Rounds and spaces a path that was smooth until a piece was put in front of it.
pub(crate) fn touch_up(terrain: &Terrain, path: &[GridPoint]) -> Vec<GridPoint> {
    refine(terrain, path, terrain.path_cost(path))
}

fn refine(terrain: &Terrain, path: &[GridPoint], original_cost: f64) -> Vec<GridPoint> {
    let mut rounded = resample::subdivide(path);
    corners::round(terrain, &mut rounded, original_cost * ROUNDING_ALLOWANCE - terrain.path_cost(path));
    let (even, cost) = resample::evenly(terrain, &rounded);
    if cost <= original_cost * MAX_COST_RATIO { even } else { rounded }
}
