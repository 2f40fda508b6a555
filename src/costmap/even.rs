//! Which tiles have one cost throughout. Searches and lines cross those without reading their cells.

use super::bytes::LETHAL;
use crate::grid::tiles::{SIZE, Tile, Tiling};
use crate::grid::{Cell, Geometry, Rect};

/// Stands for a tile whose costs differ, and for one that is all wall.
pub(super) const UNEVEN: u8 = LETHAL;

#[derive(Clone, Debug)]
pub(crate) struct EvenTiles {
    tiling: Tiling,
    costs: Vec<u8>,
}

impl EvenTiles {
    pub(super) fn new(geometry: &Geometry) -> Self {
        let tiling = Tiling::of(geometry);
        Self { tiling, costs: vec![UNEVEN; tiling.tiles()] }
    }

    #[inline]
    pub fn cost(&self, tile: Tile) -> Option<u8> {
        Some(self.costs[self.tiling.index(tile)]).filter(|&cost| cost != UNEVEN)
    }

    /// A byte for each tile, and how many are in a row.
    pub(super) fn by_rows(&self) -> (&[u8], usize) {
        (&self.costs, self.tiling.across())
    }

    /// Reads the tiles that hold a cell of `area` again from the padded costs.
    pub(super) fn refresh(&mut self, padded: &[u8], stride: usize, area: Rect) {
        for tile in Tile::over(area) {
            let Cell { x, y } = tile.cell([1, 1]);
            let corner = y as usize * stride + x as usize;
            let even = [padded[corner]; SIZE];
            let is_even = (0..SIZE)
                .all(|row| padded.get(corner + row * stride..).and_then(<[u8]>::first_chunk) == Some(&even));
            self.costs[self.tiling.index(tile)] = if is_even { even[0] } else { UNEVEN };
        }
    }
}
