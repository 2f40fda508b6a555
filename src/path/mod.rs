//! From a cell path to one that a robot can drive. Everything here is in grid coordinates.

mod corners;
mod join;
mod resample;
mod shape;
mod smooth;
mod straighten;
mod validity;

pub(crate) use join::join;
pub(crate) use shape::length;
pub(crate) use smooth::{smooth, touch_up};
pub(crate) use straighten::Milestone;
pub use validity::blocked_poses;
pub(crate) use validity::blocked_under;
