//! Cells, world points, and the one conversion between them.

mod cell;
mod geometry;
mod occupancy;
mod polygon;
mod pose;
mod raytrace;
pub(crate) mod tiles;

pub use cell::Rect;
pub(crate) use cell::{Cell, GridPoint, STEPS};
pub use geometry::{Geometry, MapError};
pub(crate) use occupancy::sparse;
pub use occupancy::{OccupancyMap, Patch};
pub(crate) use polygon::{polygon_error, runs_inside};
pub(crate) use pose::normalize_angle;
pub use pose::{Point, Pose};
pub(crate) use raytrace::walk;
