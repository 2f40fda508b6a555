//! Cells, world points, and the one conversion between them.

mod cell;
mod geometry;
mod occupancy;
mod point;
mod walk;

pub use cell::Rect;
pub(crate) use cell::{Cell, GridPoint};
pub use geometry::{Geometry, MapError};
pub use occupancy::{OccupancyMap, Patch};
pub(crate) use point::wrapped;
pub use point::{Point, Pose};
pub(crate) use walk::{TOUCH, walk};
