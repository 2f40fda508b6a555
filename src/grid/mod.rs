//! Basic types for a 2D grid: cells, poses, occupancy maps, and the cells under a line or a
//! polygon.
//!
//! There are two kinds of coordinates. A `Point` or a `Pose` is in metres, in the map's frame.
//! A `GridPoint` or a `Cell` is in cells, along the grid's own axes. Only `Geometry` converts
//! between the two.

mod cell;
mod geometry;
mod occupancy;
mod polygon;
mod pose;
mod raytrace;
mod rect;
pub(crate) mod tiles;

pub(crate) use cell::{Cell, GridPoint, STEPS};
pub use geometry::{Geometry, MapError};
pub use occupancy::{OccupancyMap, Patch};
pub(crate) use occupancy::{offset_if_aligned, sparse};
pub(crate) use polygon::{polygon_error, runs_inside, runs_overlapped};
pub(crate) use pose::normalize_angle;
pub use pose::{Point, Pose};
pub(crate) use raytrace::walk;
pub use rect::Rect;
