//! Where a grid lies in the world.

use nalgebra::{Isometry2, Point2};

use super::{Cell, GridPoint, Point, Pose, Rect};

const MAX_CELLS: usize = 1 << 28;
/// Borders and tiles take some 35 bytes for each cell of a side, however thin the map is.
const MAX_SIDE: usize = 1 << 20;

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
    /// The origin is not a place.
    #[error("origin must be finite and within 1e9 metres of zero")]
    Origin,
    /// The data's length, and the length that the size calls for.
    #[error("data has {0} values, but width x height is {1}")]
    DataLength(usize, usize),
    /// A patch does not fit in the map of this width and height.
    #[error("x, y, width and height reach outside the {0} x {1} map")]
    PatchOutside(usize, usize),
    /// The width or the height is too great.
    #[error("width and height are {0} x {1}, but a side may have at most 2^20 cells")]
    Side(usize, usize),
}

/// A grid's size, resolution and place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Geometry {
    width: usize,
    height: usize,
    resolution: f64,
    origin: Pose,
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
        if width.max(height) > MAX_SIDE {
            return Err(MapError::Side(width, height));
        }
        if !(0.001..=1000.0).contains(&resolution) {
            return Err(MapError::Resolution(resolution));
        }
        if ![origin.x, origin.y, origin.yaw]
            .iter()
            .all(|v| v.abs() <= 1e9)
        {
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

    /// A cell's side in metres.
    pub fn resolution(&self) -> f64 {
        self.resolution
    }

    /// The outer corner of cell (0, 0), and the direction of the rows.
    pub fn origin(&self) -> Pose {
        self.origin
    }

    /// The column and the row of the cell that holds a point, if that is on the map.
    pub fn cell_of(&self, point: Point) -> Option<[usize; 2]> {
        self.cell_at(point)
            .map(|cell| [cell.x as usize, cell.y as usize])
    }

    /// The centre of the cell in a column and a row.
    pub fn centre_of(&self, [column, row]: [usize; 2]) -> Point {
        self.world_point(GridPoint::new(column as f64 + 0.5, row as f64 + 0.5))
    }

    pub(crate) fn bounds(&self) -> Rect {
        Rect {
            x0: 0,
            y0: 0,
            x1: self.width,
            y1: self.height,
        }
    }

    pub(crate) fn contains(&self, cell: Cell) -> bool {
        (cell.x as usize) < self.width && (cell.y as usize) < self.height
    }

    /// False for NaN too.
    #[inline]
    pub(crate) fn covers(&self, point: GridPoint) -> bool {
        let [width, height] = [self.width, self.height].map(|cells| f64::from(cells as u32));
        (0.0..width).contains(&point.x) && (0.0..height).contains(&point.y)
    }

    /// The place of a cell in row-major data.
    pub(crate) fn offset(&self, cell: Cell) -> usize {
        cell.y as usize * self.width + cell.x as usize
    }

    pub(crate) fn grid_point(&self, point: Point) -> GridPoint {
        self.map_from_grid
            .inverse_transform_point(&Point2::new(point.x, point.y))
            / self.resolution
    }

    pub(crate) fn world_point(&self, point: GridPoint) -> Point {
        let point = self.map_from_grid * (point * self.resolution);
        Point::new(point.x, point.y)
    }

    pub(crate) fn cell_at(&self, point: Point) -> Option<Cell> {
        let point = self.grid_point(point);
        self.covers(point).then(|| Cell::containing(point))
    }

    /// The same grid, whose frame has this pose in another.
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

    /// The cells that another grid may cover.
    pub(crate) fn under(&self, other: &Self) -> Rect {
        self.under_area(other, other.bounds())
    }

    /// The same for an area of it.
    pub(crate) fn under_area(&self, other: &Self, Rect { x0, y0, x1, y1 }: Rect) -> Rect {
        let corners =
            [[x0, y0], [x1, y0], [x0, y1], [x1, y1]].map(|corner| corner.map(|v| v as f64));
        let cells = corners
            .map(|corner| Cell::containing(self.grid_point(other.world_point(corner.into()))));
        cells
            .map(|cell| Rect::around(cell, 1, self.bounds()))
            .into_iter()
            .fold(Rect::around(cells[0], 0, self.bounds()), Rect::union)
    }

    /// The corner opposite the origin.
    pub(crate) fn far_corner(&self) -> Point {
        self.world_point(GridPoint::new(self.width as f64, self.height as f64))
    }
}
