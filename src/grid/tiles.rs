//! Divides the grid into overlapping tiles of 8 × 8 cells, which are the blocks of Block A*.
//!
//! Two adjacent tiles share the row or column of cells between them. Every step between two
//! neighbouring cells therefore lies within one tile, and a path can pass from one tile to another
//! only through a cell on their sides. North is +y and east is +x.

use super::{Cell, Geometry, Rect};

/// The width and height of a tile, in cells.
pub(crate) const SIZE: usize = 8;
/// The distance from one tile to the next, in cells. It is less than `SIZE` because tiles overlap.
pub(crate) const PITCH: usize = SIZE - 1;

/// A cost for each cell in one row or column of a tile, in order of increasing x or y.
pub(crate) type Line = [u32; SIZE];
/// The costs on the four sides of a tile, indexed by `SOUTH`, `NORTH`, `WEST` and `EAST`.
pub(crate) type Sides = [Line; 4];

// The sides are numbered so that arithmetic can replace branches:
// - `side ^ 1` is the opposite side.
// - `side % 2` is 0 for the side with the lower coordinate, and 1 for the side with the higher.
// - `side / 2` is 0 for a side that is a row, and 1 for a side that is a column.
pub(crate) const SOUTH: usize = 0;
pub(crate) const NORTH: usize = 1;
pub(crate) const WEST: usize = 2;
pub(crate) const EAST: usize = 3;

/// The position `[column, row]` of a cell within a tile, counted from the south-west corner.
pub(crate) type LocalCell = [usize; 2];

/// Whether `side` is a row of cells (south or north) and not a column (west or east).
#[inline]
fn is_row(side: usize) -> bool {
    side < WEST
}

/// The position within a tile of the cell at `index` along `side`.
pub(crate) fn side_cell(side: usize, index: usize) -> LocalCell {
    let side_coordinate = side % 2 * PITCH;
    if is_row(side) {
        [index, side_coordinate]
    } else {
        [side_coordinate, index]
    }
}

/// The column `x` and the row `y` of a tile, counted in tiles.
///
/// Tile (0, 0) starts at cell (-1, -1), in the lethal border around the costmap. The outermost
/// tiles all contain that border, so no search ever leaves them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tile {
    x: u32,
    y: u32,
}

impl Tile {
    /// The tile that contains `cell`. For a cell that several tiles share, this is the tile
    /// farthest to the north and east.
    #[inline]
    pub fn of(cell: Cell) -> Self {
        Self {
            x: (cell.x + 1) as u32 / PITCH as u32,
            y: (cell.y + 1) as u32 / PITCH as u32,
        }
    }

    /// The one, two or four tiles that contain `cell`, which must be on the map.
    pub fn holding(cell: Cell) -> impl Iterator<Item = Self> {
        Self::over(Rect::of(cell))
    }

    /// The tiles that contain at least one cell of `area`, row by row. `area` must not be empty.
    pub fn over(area: Rect) -> impl Iterator<Item = Self> {
        // Starting one cell before the area includes the tiles that share only a side with it.
        let first = Self::of(Cell::new(area.x0 as i32 - 1, area.y0 as i32 - 1));
        let last = Self::of(Cell::new(area.x1 as i32 - 1, area.y1 as i32 - 1));
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| Self { x, y }))
    }

    /// Converts a position within this tile to a cell of the grid.
    #[inline]
    pub fn cell(self, [x, y]: LocalCell) -> Cell {
        Cell::new(
            (self.x as usize * PITCH + x) as i32 - 1,
            (self.y as usize * PITCH + y) as i32 - 1,
        )
    }

    /// Converts a cell of the grid to its position within this tile, which must contain the cell.
    pub fn local_cell(self, cell: Cell) -> LocalCell {
        let corner = self.cell([0, 0]);
        [(cell.x - corner.x) as usize, (cell.y - corner.y) as usize]
    }

    /// The adjacent tile that shares `side` with this tile.
    #[inline]
    pub fn beyond(self, side: usize) -> Self {
        // The step is -1 to the south or west, and +1 to the north or east.
        let step = (side % 2 * 2) as i32 - 1;
        let (dx, dy) = if is_row(side) { (0, step) } else { (step, 0) };
        Self {
            x: self.x.wrapping_add_signed(dx),
            y: self.y.wrapping_add_signed(dy),
        }
    }
}

/// Assigns an array index to each tile of a costmap, and to each side of a tile.
///
/// Each tile owns the indices of its south and west sides. An extra column and an extra row of
/// tiles own the east and north sides of the last real tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tiling {
    /// The number of columns of tiles, including the extra column.
    columns: usize,
    /// The number of rows of tiles, including the extra row.
    rows: usize,
}

impl Tiling {
    pub fn of(geometry: &Geometry) -> Self {
        let real_tiles = |cells: usize| cells / PITCH + 1;
        Self {
            columns: real_tiles(geometry.width()) + 1,
            rows: real_tiles(geometry.height()) + 1,
        }
    }

    /// The number of tile indices in one row.
    pub fn across(self) -> usize {
        self.columns
    }

    /// The length of an array that is indexed by `index`.
    pub fn tiles(self) -> usize {
        self.columns * self.rows
    }

    /// The length of an array that is indexed by `seam`.
    pub fn seams(self) -> usize {
        2 * self.tiles()
    }

    /// All tiles except the extra column and row, row by row.
    pub fn all(self) -> impl Iterator<Item = Tile> {
        (0..self.rows as u32 - 1)
            .flat_map(move |y| (0..self.columns as u32 - 1).map(move |x| Tile { x, y }))
    }

    /// The row-major index of `tile`.
    #[inline]
    pub fn index(self, tile: Tile) -> usize {
        tile.y as usize * self.columns + tile.x as usize
    }

    /// The index of one side of `tile`. The two tiles that share the side get the same index.
    #[inline]
    pub fn seam(self, tile: Tile, side: usize) -> usize {
        // A north or east side is owned by the next tile in that direction.
        let offset_to_next_tile = if is_row(side) { self.columns } else { 1 };
        let owner = self.index(tile) + side % 2 * offset_to_next_tile;
        2 * owner + side / 2
    }
}
