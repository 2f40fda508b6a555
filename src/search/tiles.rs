//! The grid as tiles of 8 × 8 cells. Neighbours share the line of cells between them, so every step
//! lies within one tile, and a path passes from tile to tile through their sides alone.

use crate::costmap::Costmap;
use crate::grid::Cell;

pub(super) const SIZE: usize = 8;
/// From one tile to the next, in cells.
pub(super) const PITCH: usize = SIZE - 1;

/// A cost for each cell of a row or a column, by rising x or y.
pub(super) type Line = [u32; SIZE];
/// South, north, west and east, so that `side ^ 1` is the opposite one.
pub(super) type Sides = [Line; 4];
pub(super) const SOUTH: usize = 0;
pub(super) const NORTH: usize = 1;
pub(super) const WEST: usize = 2;
pub(super) const EAST: usize = 3;

/// A column and a row of a tile.
pub(super) type Spot = [usize; 2];

pub(super) fn spot_on(side: usize, lane: usize) -> Spot {
    let edge = side % 2 * PITCH;
    if side < WEST { [lane, edge] } else { [edge, lane] }
}

/// Tiles start at the costmap's lethal border, so no search ever leaves the outermost ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Tile {
    x: u32,
    y: u32,
}

impl Tile {
    /// A cell on a side counts to the tile north or east of it.
    pub fn of(cell: Cell) -> Self {
        let [x, y] = [cell.x, cell.y].map(|along| (along + 1) as u32 / PITCH as u32);
        Self { x, y }
    }

    /// The one, two or four tiles that hold a cell of the map.
    pub fn holding(cell: Cell) -> impl Iterator<Item = Self> {
        let (first, last) = (Self::of(cell.shifted(-1, -1)), Self::of(cell));
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| Self { x, y }))
    }

    #[inline]
    pub fn cell(self, [x, y]: Spot) -> Cell {
        Cell::new((self.x as usize * PITCH + x) as i32 - 1, (self.y as usize * PITCH + y) as i32 - 1)
    }

    pub fn spot(self, cell: Cell) -> Spot {
        let corner = self.cell([0, 0]);
        [(cell.x - corner.x) as usize, (cell.y - corner.y) as usize]
    }

    #[inline]
    pub fn beyond(self, side: usize) -> Self {
        let (dx, dy) = [(0, -1), (0, 1), (-1, 0), (1, 0)][side];
        Self { x: self.x.wrapping_add_signed(dx), y: self.y.wrapping_add_signed(dy) }
    }
}

/// Numbers the tiles of a costmap, and their sides.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Tiling {
    across: usize,
    up: usize,
}

impl Tiling {
    pub fn of(costmap: &Costmap) -> Self {
        // One more each way gives the last tiles' north and east sides a number.
        let count = |cells: usize| cells / PITCH + 2;
        Self { across: count(costmap.geometry().width()), up: count(costmap.geometry().height()) }
    }

    pub fn tiles(self) -> usize {
        self.across * self.up
    }

    pub fn seams(self) -> usize {
        2 * self.tiles()
    }

    pub fn all(self) -> impl Iterator<Item = Tile> {
        (0..self.up as u32 - 1).flat_map(move |y| (0..self.across as u32 - 1).map(move |x| Tile { x, y }))
    }

    #[inline]
    pub fn index(self, tile: Tile) -> usize {
        tile.y as usize * self.across + tile.x as usize
    }

    /// The number that a side has in both the tiles that share it.
    #[inline]
    pub fn seam(self, tile: Tile, side: usize) -> usize {
        2 * (self.index(tile) + [0, self.across, 0, 1][side]) + side / 2
    }
}
