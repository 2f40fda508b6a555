//! The grid as tiles of 8 × 8 cells. Neighbours share the line of cells between them, so every step
//! lies within one tile, and a path passes from tile to tile through their sides alone.

use super::{Cell, Geometry, Rect};

pub(crate) const SIZE: usize = 8;
/// From one tile to the next, in cells.
pub(crate) const PITCH: usize = SIZE - 1;

/// A cost for each cell of a row or a column, by rising x or y.
pub(crate) type Line = [u32; SIZE];
/// South, north, west and east, so that `side ^ 1` is the opposite one.
pub(crate) type Sides = [Line; 4];
pub(crate) const SOUTH: usize = 0;
pub(crate) const NORTH: usize = 1;
pub(crate) const WEST: usize = 2;
pub(crate) const EAST: usize = 3;

/// A column and a row of a tile.
pub(crate) type Spot = [usize; 2];

pub(crate) fn spot_on(side: usize, worker: usize) -> Spot {
    let edge = side % 2 * PITCH;
    if side < WEST {
        [worker, edge]
    } else {
        [edge, worker]
    }
}

/// Tiles start at the costmap's lethal border, so no search ever leaves the outermost ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    x: u32,
    y: u32,
}

impl Tile {
    /// A cell on a side counts to the tile north or east of it.
    #[inline]
    pub fn of(cell: Cell) -> Self {
        let [x, y] = [cell.x, cell.y].map(|along| (along + 1) as u32 / PITCH as u32);
        Self { x, y }
    }

    /// The one, two or four tiles that hold a cell of the map.
    pub fn holding(cell: Cell) -> impl Iterator<Item = Self> {
        Self::over(Rect::of(cell))
    }

    /// Those that hold a cell of an area, which is not empty.
    pub fn over(area: Rect) -> impl Iterator<Item = Self> {
        let [first, last] = [[area.x0, area.y0], [area.x1, area.y1]]
            .map(|[x, y]| Self::of(Cell::new(x as i32 - 1, y as i32 - 1)));
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| Self { x, y }))
    }

    #[inline]
    pub fn cell(self, [x, y]: Spot) -> Cell {
        Cell::new(
            (self.x as usize * PITCH + x) as i32 - 1,
            (self.y as usize * PITCH + y) as i32 - 1,
        )
    }

    pub fn spot(self, cell: Cell) -> Spot {
        let corner = self.cell([0, 0]);
        [(cell.x - corner.x) as usize, (cell.y - corner.y) as usize]
    }

    #[inline]
    pub fn beyond(self, side: usize) -> Self {
        let step = (side % 2 * 2) as i32 - 1;
        let (dx, dy) = if side < WEST { (0, step) } else { (step, 0) };
        Self {
            x: self.x.wrapping_add_signed(dx),
            y: self.y.wrapping_add_signed(dy),
        }
    }
}

/// Numbers the tiles of a costmap, and their sides.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tiling {
    across: usize,
    up: usize,
}

impl Tiling {
    pub fn of(geometry: &Geometry) -> Self {
        // One more each way gives the last tiles' north and east sides a number.
        let count = |cells: usize| cells / PITCH + 2;
        Self {
            across: count(geometry.width()),
            up: count(geometry.height()),
        }
    }

    pub fn across(self) -> usize {
        self.across
    }

    pub fn tiles(self) -> usize {
        self.across * self.up
    }

    pub fn seams(self) -> usize {
        2 * self.tiles()
    }

    pub fn all(self) -> impl Iterator<Item = Tile> {
        (0..self.up as u32 - 1)
            .flat_map(move |y| (0..self.across as u32 - 1).map(move |x| Tile { x, y }))
    }

    #[inline]
    pub fn index(self, tile: Tile) -> usize {
        tile.y as usize * self.across + tile.x as usize
    }

    /// The number that a side has in both the tiles that share it.
    #[inline]
    pub fn seam(self, tile: Tile, side: usize) -> usize {
        2 * (self.index(tile) + side % 2 * if side < WEST { self.across } else { 1 }) + side / 2
    }
}
