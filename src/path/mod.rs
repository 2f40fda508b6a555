//! From a cell path to one that a robot can drive. Everything here is in grid coordinates.

mod corners;
mod join;
mod resample;
mod straighten;
mod terrain;
mod validity;

pub(crate) use join::join;
pub(crate) use terrain::Terrain;
pub use validity::blocked_poses;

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

/// The change of heading at `b`, as one minus its cosine: 0 straight on, 2 straight back.
fn bend([a, b, c]: [GridPoint; 3]) -> f64 {
    let (into, out) = (b - a, c - b);
    1.0 - into.dot(&out) / (into.norm_squared() * out.norm_squared()).sqrt().max(f64::MIN_POSITIVE)
}

fn bends(path: &[GridPoint]) -> impl Iterator<Item = f64> {
    path.windows(3).map(|w| bend([w[0], w[1], w[2]]))
}

fn length(path: &[GridPoint]) -> f64 {
    path.windows(2).map(|w| (w[1] - w[0]).norm()).sum()
}
