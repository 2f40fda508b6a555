//! Cells, world points, and the one conversion between them.

mod geometry;
mod occupancy;
mod walk;

use std::fmt;

pub use geometry::{Geometry, MapError};
pub use occupancy::OccupancyMap;
pub(crate) use walk::{TOUCH, walk};

/// A position in the map's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Metres.
    pub x: f64,
    /// Metres.
    pub y: f64,
}

impl Point {
    /// The point at `x`, `y` metres.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub(crate) fn distance(self, other: Self) -> f64 {
        nalgebra::Vector2::new(self.x - other.x, self.y - other.y).norm()
    }

    /// The index of the first of the nearest points, and its distance.
    pub(crate) fn nearest_of(self, points: impl Iterator<Item = Self>) -> Option<(usize, f64)> {
        points.map(|point| self.distance(point)).enumerate().min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y } = self;
        if x.abs().max(y.abs()) < 1e9 { write!(f, "({x:.3}, {y:.3})") } else { write!(f, "({x:e}, {y:e})") }
    }
}

/// A position and a heading in the map's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Metres.
    pub x: f64,
    /// Metres.
    pub y: f64,
    /// Radians, anticlockwise from the x axis.
    pub yaw: f64,
}

impl Pose {
    /// The pose at `x`, `y` metres that faces `yaw` radians.
    pub const fn new(x: f64, y: f64, yaw: f64) -> Self {
        Self { x, y, yaw }
    }

    /// Where the pose is.
    pub const fn position(self) -> Point {
        Point::new(self.x, self.y)
    }

    pub(crate) fn isometry(self) -> nalgebra::Isometry2<f64> {
        nalgebra::Isometry2::new([self.x, self.y].into(), self.yaw)
    }
}

/// A position along the grid's axes, in cells: cell (0, 0) covers 0 ≤ x, y < 1.
pub(crate) type GridPoint = nalgebra::Point2<f64>;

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
pub(crate) struct Rect {
    pub x0: usize,
    pub y0: usize,
    pub x1: usize,
    pub y1: usize,
}

impl Rect {
    /// One cell of the map.
    pub fn of(cell: Cell) -> Self {
        let (x0, y0) = (cell.x as usize, cell.y as usize);
        Self { x0, y0, x1: x0 + 1, y1: y0 + 1 }
    }

    pub fn width(self) -> usize {
        self.x1 - self.x0
    }

    pub fn height(self) -> usize {
        self.y1 - self.y0
    }

    pub fn len(self) -> usize {
        self.width() * self.height()
    }

    pub fn grown(self, margin: usize, within: Self) -> Self {
        Self {
            x0: self.x0.saturating_sub(margin).max(within.x0),
            y0: self.y0.saturating_sub(margin).max(within.y0),
            x1: (self.x1 + margin).min(within.x1),
            y1: (self.y1 + margin).min(within.y1),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            x0: self.x0.min(other.x0),
            y0: self.y0.min(other.y0),
            x1: self.x1.max(other.x1),
            y1: self.y1.max(other.y1),
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x0 < other.x1 && other.x0 < self.x1 && self.y0 < other.y1 && other.y0 < self.y1
    }

    pub fn cells(self) -> impl Iterator<Item = Cell> {
        (self.y0..self.y1).flat_map(move |y| (self.x0..self.x1).map(move |x| Cell::new(x as i32, y as i32)))
    }
}
