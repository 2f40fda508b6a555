//! The size, resolution and origin of a grid, and the conversion between metres and cells.

use std::ops::RangeInclusive;

use nalgebra::{Isometry2, Point2};

use super::{Cell, GridPoint, Point, Pose, Rect};

/// The most cells that a map may have.
const MAX_CELLS: usize = 1 << 28;
/// The greatest width or height of a map. A very thin map needs this limit as well as `MAX_CELLS`,
/// because the costmap's border and tiles take about 35 bytes for each cell along a side.
const MAX_SIDE_CELLS: usize = 1 << 20;
/// The allowed resolutions, in metres per cell.
const RESOLUTION_RANGE_M: RangeInclusive<f32> = 0.001..=1000.0;
/// The greatest magnitude of the origin's x and y in metres, and of its yaw in radians.
const MAX_ORIGIN_MAGNITUDE: f64 = 1e9;

/// Why a map was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MapError {
    /// The width and height give no cells, or too many.
    #[error("width and height are {0} x {1}, but a map needs between 1 and 2^28 cells")]
    Size(usize, usize),
    /// The resolution is out of range.
    #[error("resolution is {0}, but must be between 0.001 and 1000 metres a cell")]
    Resolution(f32),
    /// The origin is not finite, or is too far from zero.
    #[error("origin must be finite and within 1e9 metres of zero")]
    Origin,
    /// The data has the wrong length. The fields are the actual length and the expected length.
    #[error("data has {0} values, but width x height is {1}")]
    DataLength(usize, usize),
    /// A patch does not fit in the map. The fields are the map's width and height.
    #[error("x, y, width and height reach outside the {0} x {1} map")]
    PatchOutside(usize, usize),
    /// The width or the height is too great.
    #[error("width and height are {0} x {1}, but a side may have at most 2^20 cells")]
    Side(usize, usize),
}

/// A grid's size, resolution and origin, as in `nav_msgs/MapMetaData`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    width: usize,
    height: usize,
    resolution: f64,
    origin: Pose,
    /// `origin` as a transform from the grid's axes to the map's frame. Both are in metres.
    map_from_grid: Isometry2<f64>,
}

impl Geometry {
    /// `origin` is the outer corner of cell (0, 0). `resolution` is an `f32`, as in ROS messages,
    /// so that a map gives the same paths from a file and from a topic.
    ///
    /// # Errors
    /// If there are no cells or more than 2^28, a side has more than 2^20, or the resolution or the
    /// origin is out of range.
    pub fn new(
        width: usize,
        height: usize,
        resolution: f32,
        origin: Pose,
    ) -> Result<Self, MapError> {
        if !(1..=MAX_CELLS).contains(&width.saturating_mul(height)) {
            return Err(MapError::Size(width, height));
        }
        if width.max(height) > MAX_SIDE_CELLS {
            return Err(MapError::Side(width, height));
        }
        if !RESOLUTION_RANGE_M.contains(&resolution) {
            return Err(MapError::Resolution(resolution));
        }
        let is_origin_in_range = [origin.x, origin.y, origin.yaw]
            .iter()
            .all(|value| value.abs() <= MAX_ORIGIN_MAGNITUDE);
        if !is_origin_in_range {
            return Err(MapError::Origin);
        }
        let map_from_grid = origin.isometry();
        Ok(Self {
            width,
            height,
            resolution: resolution.into(),
            origin,
            map_from_grid,
        })
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The length of a cell's side, in metres.
    pub fn resolution(&self) -> f64 {
        self.resolution
    }

    /// The outer corner of cell (0, 0), and the direction of the rows.
    pub fn origin(&self) -> Pose {
        self.origin
    }

    /// The column and the row of the cell that contains `point`, or `None` outside the map.
    pub fn cell_of(&self, point: Point) -> Option<[usize; 2]> {
        self.cell_at(point)
            .map(|cell| [cell.x as usize, cell.y as usize])
    }

    /// The centre of the cell in a column and a row.
    pub fn centre_of(&self, [column, row]: [usize; 2]) -> Point {
        self.world_point(GridPoint::new(column as f64 + 0.5, row as f64 + 0.5))
    }

    /// The rectangle of all cells.
    pub(crate) fn bounds(&self) -> Rect {
        Rect {
            x0: 0,
            y0: 0,
            x1: self.width,
            y1: self.height,
        }
    }

    /// Whether `cell` is on the map.
    pub(crate) fn contains(&self, cell: Cell) -> bool {
        // The cast turns a negative index into a very large one, which fails the comparison.
        (cell.x as usize) < self.width && (cell.y as usize) < self.height
    }

    /// Whether `point` is on the map. A point with a NaN coordinate is not.
    #[inline]
    pub(crate) fn covers(&self, point: GridPoint) -> bool {
        let width = f64::from(self.width as u32);
        let height = f64::from(self.height as u32);
        (0.0..width).contains(&point.x) && (0.0..height).contains(&point.y)
    }

    /// The index of a cell of the map in row-major data.
    pub(crate) fn offset(&self, cell: Cell) -> usize {
        cell.y as usize * self.width + cell.x as usize
    }

    /// Converts from metres in the map's frame to grid coordinates, which are in cells.
    pub(crate) fn grid_point(&self, point: Point) -> GridPoint {
        self.map_from_grid
            .inverse_transform_point(&Point2::new(point.x, point.y))
            / self.resolution
    }

    /// Converts from grid coordinates, which are in cells, to metres in the map's frame.
    pub(crate) fn world_point(&self, point: GridPoint) -> Point {
        let point = self.map_from_grid * (point * self.resolution);
        Point::new(point.x, point.y)
    }

    /// The cell that contains `point`, or `None` outside the map.
    pub(crate) fn cell_at(&self, point: Point) -> Option<Cell> {
        let point = self.grid_point(point);
        if self.covers(point) {
            Some(Cell::containing(point))
        } else {
            None
        }
    }

    /// This grid, expressed in another frame. `frame` is the pose of the grid's current frame in
    /// that other frame. Fails if the new origin is out of range.
    pub(crate) fn placed(&self, frame: Pose) -> Result<Self, MapError> {
        if frame == Pose::default() {
            return Ok(*self);
        }
        Self::new(
            self.width,
            self.height,
            self.resolution as f32,
            frame.compose(self.origin),
        )
    }

    /// A rectangle of this grid that contains every cell which overlaps `area` of the grid `other`.
    /// The rectangle has a margin of one cell, and is clipped to this grid.
    pub(crate) fn bounding_rect(&self, other: &Self, area: Rect) -> Rect {
        let Rect { x0, y0, x1, y1 } = area;
        let corner_cells = [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|(x, y)| {
            let corner = other.world_point(GridPoint::new(x as f64, y as f64));
            Cell::containing(self.grid_point(corner))
        });
        let mut rect = Rect::around(corner_cells[0], 0, self.bounds());
        for cell in corner_cells {
            rect = rect.union(Rect::around(cell, 1, self.bounds()));
        }
        rect
    }

    /// The grid that has only the cells in `area`. Fails if the area is empty.
    pub(crate) fn part(&self, area: Rect) -> Result<Self, MapError> {
        let corner = self.world_point(GridPoint::new(area.x0 as f64, area.y0 as f64));
        let origin = Pose::new(corner.x, corner.y, self.origin().yaw);
        Self::new(
            area.width(),
            area.height(),
            self.resolution() as f32,
            origin,
        )
    }

    /// The corner of the map that is diagonally opposite the origin.
    pub(crate) fn far_corner(&self) -> Point {
        self.world_point(GridPoint::new(self.width as f64, self.height as f64))
    }
}
