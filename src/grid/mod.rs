//! Cells, world points, and the one conversion between them.

mod cell;
mod geometry;
mod occupancy;
mod point;
mod polygon;
pub(crate) mod tiles;
mod walk;

pub use cell::Rect;
pub(crate) use cell::{Cell, GridPoint, STEPS};
pub use geometry::{Geometry, MapError};
pub(crate) use occupancy::sparse;
pub use occupancy::{OccupancyMap, Patch};
pub(crate) use point::wrapped;
pub use point::{Point, Pose};
pub(crate) use polygon::{fault_of_polygon, runs_inside};
pub(crate) use walk::walk;
