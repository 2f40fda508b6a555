//! Cells, and rectangles of them.

/// A position along the grid's axes, in cells: cell (0, 0) covers 0 ≤ x, y < 1.
pub(crate) type GridPoint = nalgebra::Point2<f64>;

/// The offsets of a cell's neighbours, anticlockwise from +x.
pub(crate) const STEPS: [(i32, i32); 8] = [
    (1, 0),
    (1, 1),
    (0, 1),
    (-1, 1),
    (-1, 0),
    (-1, -1),
    (0, -1),
    (1, -1),
];

/// A cell's column and row. It may lie off the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub x: i32,
    pub y: i32,
}

impl Cell {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    pub fn containing(point: GridPoint) -> Self {
        // Baseline x86-64 has no floor instruction, and this is in smoothing's inner loop.
        let floor = |v: f64| (v as i32).saturating_sub(i32::from(v < f64::from(v as i32)));
        Self::new(floor(point.x), floor(point.y))
    }

    pub fn centre(self) -> GridPoint {
        GridPoint::new(f64::from(self.x) + 0.5, f64::from(self.y) + 0.5)
    }

    pub const fn shifted(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    pub fn squared_distance(self, other: Self) -> i64 {
        i64::from(self.x - other.x).pow(2) + i64::from(self.y - other.y).pow(2)
    }
}

/// The cells with `x0 ≤ x < x1` and `y0 ≤ y < y1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub(crate) x0: usize,
    pub(crate) y0: usize,
    pub(crate) x1: usize,
    pub(crate) y1: usize,
}

impl Rect {
    /// One cell of the map.
    pub(crate) fn of(cell: Cell) -> Self {
        let (x0, y0) = (cell.x as usize, cell.y as usize);
        Self {
            x0,
            y0,
            x1: x0 + 1,
            y1: y0 + 1,
        }
    }

    /// The cells within `margin` of one that may lie off the map.
    pub(crate) fn around(cell: Cell, margin: usize, within: Self) -> Self {
        let edge = |index: i32, shift: i64, end: usize| {
            (i64::from(index) + shift).clamp(0, end as i64) as usize
        };
        let (back, on) = (-(margin as i64), margin as i64 + 1);
        Self {
            x0: edge(cell.x, back, within.x1),
            y0: edge(cell.y, back, within.y1),
            x1: edge(cell.x, on, within.x1),
            y1: edge(cell.y, on, within.y1),
        }
    }

    pub(crate) fn width(self) -> usize {
        self.x1 - self.x0
    }

    pub(crate) fn height(self) -> usize {
        self.y1 - self.y0
    }

    pub(crate) fn len(self) -> usize {
        self.width() * self.height()
    }

    pub(crate) fn grown(self, margin: usize, within: Self) -> Self {
        Self {
            x0: self.x0.saturating_sub(margin).max(within.x0),
            y0: self.y0.saturating_sub(margin).max(within.y0),
            x1: (self.x1 + margin).min(within.x1),
            y1: (self.y1 + margin).min(within.y1),
        }
    }

    /// What is left inside `within` of it, once it has been moved. That may be empty.
    pub(crate) fn shifted(self, by: Cell, within: Self) -> Self {
        let edge = |index: usize, shift: i32, end: usize| {
            index.saturating_add_signed(shift as isize).min(end)
        };
        let ([x0, x1], [y0, y1]) = (
            [self.x0, self.x1].map(|x| edge(x, by.x, within.x1)),
            [self.y0, self.y1].map(|y| edge(y, by.y, within.y1)),
        );
        Self { x0, y0, x1, y1 }
    }

    /// The strips of `whole` round this part of it.
    pub(crate) fn rest_of(self, whole: Self) -> impl Iterator<Item = Self> {
        let (below, above) = (
            Self {
                y1: self.y0,
                ..whole
            },
            Self {
                y0: self.y1,
                ..whole
            },
        );
        let (left, right) = (
            Self {
                x0: whole.x0,
                x1: self.x0,
                ..self
            },
            Self {
                x0: self.x1,
                x1: whole.x1,
                ..self
            },
        );
        [below, above, left, right]
            .into_iter()
            .filter(|strip| strip.len() > 0)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            x0: self.x0.min(other.x0),
            y0: self.y0.min(other.y0),
            x1: self.x1.max(other.x1),
            y1: self.y1.max(other.y1),
        }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.x0 < other.x1 && other.x0 < self.x1 && self.y0 < other.y1 && other.y0 < self.y1
    }

    pub(crate) fn cells(self) -> impl Iterator<Item = Cell> {
        (self.y0..self.y1)
            .flat_map(move |y| (self.x0..self.x1).map(move |x| Cell::new(x as i32, y as i32)))
    }
}
