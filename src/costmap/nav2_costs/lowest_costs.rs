//! The lowest cost that each cell of Nav2's costmap has had. Landmark tables are built on these.
//!
//! Tables are admissible only while no cost is below the one that they were built on. Nav2's costs
//! have the sensors' marks mixed in, and those come and go. But a mark that comes later than the
//! first plan never gets into the lowest costs, so the tables outlive it. For the marks that are
//! there from the beginning, the lowest costs around them start at zero.

use rustc_hash::FxHashSet;

use super::costs_copy::rows_of;
use crate::costmap::cost_values::{FREE, INSCRIBED};
use crate::costmap::overlay::Overlay;
use crate::costmap::sparse_rows::SparseRows;
use crate::grid::{Cell, Geometry, Rect, sparse};

/// A mark is assumed to raise costs up to this far beyond the robot's circumscribed radius. If
/// Nav2's inflation reaches farther, the tables are built again when the mark has gone.
const MARK_REACH_M: f64 = 1.0;
/// The surroundings of marks are handled in square blocks with this many cells on a side.
const BLOCK_SIDE: usize = 16;

/// The lowest costs to begin with: those of `overlay`, but zero around its marks.
pub(super) fn without_marks(
    overlay: &Overlay,
    geometry: &Geometry,
    circumscribed_radius_m: f64,
) -> SparseRows {
    let bounds = geometry.bounds();
    let mut lowest = overlay.min_costs.clone();
    let mut marked_blocks = FxHashSet::default();
    for row in rows_of(bounds) {
        let sources = overlay.mark_sources.row(row.y0, row);
        for (x, _) in sparse(sources, |source| source != 0) {
            marked_blocks.insert((x / BLOCK_SIDE, row.y0 / BLOCK_SIDE));
        }
        // A change from `LETHAL` to `INSCRIBED` must not make the tables invalid.
        for cost in lowest.row_mut(row.y0) {
            *cost = INSCRIBED.min(*cost);
        }
    }

    let reach_cells = ((circumscribed_radius_m + MARK_REACH_M) / geometry.resolution()) as usize;
    for (column, row) in marked_blocks {
        let middle = |block: usize| (block * BLOCK_SIDE + BLOCK_SIDE / 2) as i32;
        let centre = Cell::new(middle(column), middle(row));
        let area = Rect::around(centre, reach_cells + BLOCK_SIDE / 2, bounds);
        for y in area.y0..area.y1 {
            lowest.row_mut(y)[area.x0..area.x1].fill(FREE);
        }
    }
    lowest
}

/// Whether any of `costs`, which are those of a part of one row, is below its lowest cost.
pub(super) fn has_fallen(lowest: &SparseRows, part: Rect, costs: &[u8]) -> bool {
    let mut pairs = lowest.row(part.y0, part).iter().zip(costs);
    pairs.any(|(lowest, cost)| cost < lowest)
}

/// Lowers the lowest costs in a part of one row to `costs`, where those are lower.
pub(super) fn lower_to(lowest: &mut SparseRows, part: Rect, costs: &[u8]) {
    let lowest = &mut lowest.row_mut(part.y0)[part.x0..part.x1];
    for (lowest, &cost) in lowest.iter_mut().zip(costs) {
        *lowest = cost.min(*lowest);
    }
}
