//! Replaces stretches of a path by straight lines at any angle, where that is cheaper.

use super::resample;
use crate::costmap::model::Terrain;
use crate::grid::GridPoint;

/// Savings that differ by less than this are equal.
const ROUNDING: f64 = 1e-6;

/// Returns the corners of a path that costs no more. `running` is the cost up to each point.
pub(super) fn straighten(terrain: &Terrain, path: &[GridPoint], running: &[f64]) -> Vec<GridPoint> {
    // One pass overshoots each corner that it goes round; a pass from the other end takes that back.
    let mut back = resample::subdivide(&pull(terrain, path, running));
    back.reverse();
    let reversed = terrain.reversed();
    let mut corners = pull(&reversed, &back, &reversed.running_cost(&back));
    corners.reverse();
    corners
}

/// From each corner, draws the line that saves most. The longest line that saves anything would
/// spend what it gained in the open on grazing the next obstacle.
fn pull(terrain: &Terrain, path: &[GridPoint], running: &[f64]) -> Vec<GridPoint> {
    let last = path.len() - 1;
    let mut corners = vec![path[0]];
    let mut from = 0;
    while from < last {
        // Doubles the stride while the saving grows, and then halves it.
        let (mut to, mut best, mut stride, mut growing) = (from + 1, 0.0, 2, true);
        while stride > 0 && to < last {
            let trial = last.min(to + stride);
            let saving = running[trial] - running[from] - terrain.line_cost(path[from], path[trial]);
            if saving >= best - ROUNDING {
                (to, best) = (trial, saving);
            } else {
                growing = false;
            }
            stride = if growing { stride * 2 } else { stride / 2 };
        }
        corners.push(path[to]);
        from = to;
    }
    corners
}
