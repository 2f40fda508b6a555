//! Axis-aligned rectangles of cells.

use super::Cell;

/// The cells with `x0 ≤ x < x1` and `y0 ≤ y < y1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub(crate) x0: usize,
    pub(crate) y0: usize,
    pub(crate) x1: usize,
    pub(crate) y1: usize,
}

impl Rect {
    /// The rectangle that contains only `cell`, which must be on the map.
    pub(crate) fn of(cell: Cell) -> Self {
        let x0 = cell.x as usize;
        let y0 = cell.y as usize;
        Self {
            x0,
            y0,
            x1: x0 + 1,
            y1: y0 + 1,
        }
    }

    /// The square that extends `margin` cells to each side of `cell`, clipped to `map_bounds`.
    /// The cell may lie outside the map. `map_bounds` must start at cell (0, 0).
    pub(crate) fn around(cell: Cell, margin: usize, map_bounds: Self) -> Self {
        let clipped = |index: i32, offset: i64, limit: usize| {
            (i64::from(index) + offset).clamp(0, limit as i64) as usize
        };
        let start_offset = -(margin as i64);
        let end_offset = margin as i64 + 1;
        Self {
            x0: clipped(cell.x, start_offset, map_bounds.x1),
            y0: clipped(cell.y, start_offset, map_bounds.y1),
            x1: clipped(cell.x, end_offset, map_bounds.x1),
            y1: clipped(cell.y, end_offset, map_bounds.y1),
        }
    }

    /// The number of columns.
    pub(crate) fn width(self) -> usize {
        self.x1 - self.x0
    }

    /// The number of rows.
    pub(crate) fn height(self) -> usize {
        self.y1 - self.y0
    }

    /// The number of cells.
    pub(crate) fn len(self) -> usize {
        self.width() * self.height()
    }

    /// This rectangle with `margin` more cells on every side, clipped to `bounds`.
    pub(crate) fn grown(self, margin: usize, bounds: Self) -> Self {
        Self {
            x0: self.x0.saturating_sub(margin).max(bounds.x0),
            y0: self.y0.saturating_sub(margin).max(bounds.y0),
            x1: (self.x1 + margin).min(bounds.x1),
            y1: (self.y1 + margin).min(bounds.y1),
        }
    }

    /// This rectangle moved by `offset` and clipped to `map_bounds`, which must start at cell
    /// (0, 0). The result may be empty.
    pub(crate) fn shifted(self, offset: Cell, map_bounds: Self) -> Self {
        let clipped = |index: usize, shift: i32, limit: usize| {
            index.saturating_add_signed(shift as isize).min(limit)
        };
        Self {
            x0: clipped(self.x0, offset.x, map_bounds.x1),
            y0: clipped(self.y0, offset.y, map_bounds.y1),
            x1: clipped(self.x1, offset.x, map_bounds.x1),
            y1: clipped(self.y1, offset.y, map_bounds.y1),
        }
    }

    /// The cells of `whole` that are outside this rectangle, as at most four non-empty strips.
    /// `whole` must contain this rectangle.
    pub(crate) fn rest_of(self, whole: Self) -> impl Iterator<Item = Self> {
        let below = Self {
            y1: self.y0,
            ..whole
        };
        let above = Self {
            y0: self.y1,
            ..whole
        };
        let left = Self {
            x0: whole.x0,
            x1: self.x0,
            ..self
        };
        let right = Self {
            x0: self.x1,
            x1: whole.x1,
            ..self
        };
        [below, above, left, right]
            .into_iter()
            .filter(|strip| strip.len() > 0)
    }

    /// The smallest rectangle that contains both rectangles.
    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            x0: self.x0.min(other.x0),
            y0: self.y0.min(other.y0),
            x1: self.x1.max(other.x1),
            y1: self.y1.max(other.y1),
        }
    }

    /// The columns and rows of the square blocks, each `side` cells wide, that this area overlaps.
    pub(crate) fn in_blocks_of(self, side: usize) -> Self {
        Self {
            x0: self.x0 / side,
            y0: self.y0 / side,
            x1: self.x1.div_ceil(side),
            y1: self.y1.div_ceil(side),
        }
    }

    /// Whether two non-empty rectangles have a cell in common.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.x0 < other.x1 && other.x0 < self.x1 && self.y0 < other.y1 && other.y0 < self.y1
    }

    /// All cells of the rectangle, row by row.
    pub(crate) fn cells(self) -> impl Iterator<Item = Cell> {
        (self.y0..self.y1)
            .flat_map(move |y| (self.x0..self.x1).map(move |x| Cell::new(x as i32, y as i32)))
    }
}
