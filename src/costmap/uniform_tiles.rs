//! Which tiles have one cost throughout. Searches and lines cross those without reading their cells.

use super::cost_values::LETHAL;
use crate::grid::tiles::{PITCH, SIZE, Tile, Tiling};
use crate::grid::{Geometry, Rect};

/// Stands for a tile whose costs differ, and for one that is all wall.
pub(super) const MIXED: u8 = LETHAL;

#[derive(Clone, Debug)]
pub(crate) struct UniformTiles {
    tiling: Tiling,
    costs: Vec<u8>,
}

impl UniformTiles {
    pub(super) fn new(geometry: &Geometry) -> Self {
        let tiling = Tiling::of(geometry);
        Self {
            tiling,
            costs: vec![MIXED; tiling.tiles()],
        }
    }

    #[inline]
    pub fn cost(&self, tile: Tile) -> Option<u8> {
        Some(self.costs[self.tiling.index(tile)]).filter(|&cost| cost != MIXED)
    }

    /// A byte for each tile, and how many are in a row.
    pub(super) fn by_rows(&self) -> (&[u8], usize) {
        (&self.costs, self.tiling.across())
    }

    /// Reads the tiles that hold a cell of `area` again from the padded costs.
    pub(super) fn refresh(&mut self, padded: &[u8], stride: usize, area: Rect) {
        let mut tiles = Tile::over(area);
        let (first, mut differs) = (area.x0 / PITCH * PITCH, Vec::new());
        let width = (area.x1 / PITCH + 1) * PITCH + 1 - first;
        for bottom in (area.y0 / PITCH..=area.y1 / PITCH).map(|row| row * PITCH) {
            // Tiles that run past the end hold the border, and stay mixed.
            let row = |y: usize| {
                padded
                    .get(y * stride + first..)
                    .and_then(|rest| rest.get(..width))
            };
            let (Some(lowest), Some(_)) = (row(bottom), row(bottom + PITCH)) else {
                return;
            };
            differs.clear();
            differs.resize(width, 0);
            for costs in (bottom + 1..bottom + SIZE).filter_map(row) {
                differs
                    .iter_mut()
                    .zip(costs)
                    .zip(lowest)
                    .for_each(|((differs, cost), lowest)| *differs |= cost ^ lowest);
            }
            for (x, tile) in (0..width - 1).step_by(PITCH).zip(&mut tiles) {
                let is_uniform = (differs[x..x + SIZE] == [0; SIZE])
                    && (lowest[x..x + SIZE] == [lowest[x]; SIZE]);
                self.costs[self.tiling.index(tile)] = if is_uniform { lowest[x] } else { MIXED };
            }
        }
    }
}
