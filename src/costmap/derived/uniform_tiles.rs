//! Records which tiles have the same cost in every cell. Searches and line integrals can cross such
//! a tile without reading its cells.

use crate::costmap::cost_values::LETHAL;
use crate::grid::tiles::{PITCH, SIZE, Tile, Tiling};
use crate::grid::{Geometry, Rect};

/// The entry for a tile whose costs differ. A tile that is lethal throughout gets it too.
pub(in crate::costmap) const MIXED: u8 = LETHAL;

#[derive(Clone, Debug)]
pub(crate) struct UniformTiles {
    tiling: Tiling,
    /// The cost of each tile, or `MIXED`.
    costs: Vec<u8>,
}

impl UniformTiles {
    pub(in crate::costmap) fn new(geometry: &Geometry) -> Self {
        let tiling = Tiling::of(geometry);
        Self {
            tiling,
            costs: vec![MIXED; tiling.tiles()],
        }
    }

    /// `None` if the tile is not uniform.
    #[inline]
    pub fn cost(&self, tile: Tile) -> Option<u8> {
        Some(self.costs[self.tiling.index(tile)]).filter(|&cost| cost != MIXED)
    }

    /// The entries of all the tiles row by row, and the number of tiles in a row.
    pub(in crate::costmap) fn by_rows(&self) -> (&[u8], usize) {
        (&self.costs, self.tiling.across())
    }

    /// Updates the tiles that contain a cell of `area`. `bordered` is the cost array with its
    /// border, and `stride` is the length of its rows.
    pub(in crate::costmap) fn refresh(&mut self, bordered: &[u8], stride: usize, area: Rect) {
        let mut tiles = Tile::over(area);
        let first_column = area.x0 / PITCH * PITCH;
        let width = (area.x1 / PITCH + 1) * PITCH + 1 - first_column;
        let row = |y: usize| bordered.get(y * stride + first_column..)?.get(..width);
        // For each column, this is zero if its cells are all equal within one row of tiles.
        let mut column_differences = vec![0; width];

        for bottom_y in (area.y0 / PITCH..=area.y1 / PITCH).map(|tile_row| tile_row * PITCH) {
            // Tiles that reach past the end of the array contain the border, and so stay mixed.
            let (Some(bottom_row), Some(_top_row)) = (row(bottom_y), row(bottom_y + PITCH)) else {
                return;
            };
            column_differences.fill(0);
            for costs in (bottom_y + 1..bottom_y + SIZE).filter_map(row) {
                let columns = column_differences.iter_mut().zip(costs).zip(bottom_row);
                for ((difference, cost), bottom_cost) in columns {
                    *difference |= cost ^ bottom_cost;
                }
            }
            for (x, tile) in (0..width - 1).step_by(PITCH).zip(&mut tiles) {
                let cost = bottom_row[x];
                let is_uniform = column_differences[x..x + SIZE] == [0; SIZE]
                    && bottom_row[x..x + SIZE] == [cost; SIZE];
                self.costs[self.tiling.index(tile)] = if is_uniform { cost } else { MIXED };
            }
        }
    }
}
