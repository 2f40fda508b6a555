//! Grid coordinates: whole cells, and continuous positions measured in cells.

/// A position in the grid's own frame, in cells. Cell (0, 0) covers 0 ≤ x < 1 and 0 ≤ y < 1.
pub(crate) type GridPoint = nalgebra::Point2<f64>;

/// The offsets `(dx, dy)` from a cell to its eight neighbours, anticlockwise from +x.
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

/// The column `x` and the row `y` of a cell. The cell may lie outside the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Cell {
    pub x: i32,
    pub y: i32,
}

impl Cell {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// The cell that contains `point`.
    pub fn containing(point: GridPoint) -> Self {
        Self::new(floor_to_i32(point.x), floor_to_i32(point.y))
    }

    pub fn centre(self) -> GridPoint {
        GridPoint::new(f64::from(self.x) + 0.5, f64::from(self.y) + 0.5)
    }

    /// The cell that is `dx` columns and `dy` rows away from this cell.
    pub const fn shifted(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    /// The square of the distance between the centres of two cells. The distance is in cells.
    pub fn squared_distance(self, other: Self) -> i64 {
        i64::from(self.x - other.x).pow(2) + i64::from(self.y - other.y).pow(2)
    }
}

/// A faster form of `value.floor() as i32`, for the smoother's inner loop. Baseline x86-64 has no
/// floor instruction, so `f64::floor` would be a function call.
#[inline]
fn floor_to_i32(value: f64) -> i32 {
    let truncated = value as i32;
    let was_rounded_up = value < f64::from(truncated);
    truncated.saturating_sub(i32::from(was_rounded_up))
}
