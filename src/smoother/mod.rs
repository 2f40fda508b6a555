//! From a cell path to one that a robot can drive. Everything here is in grid coordinates.

mod corners;
mod join;
mod path_measures;
mod resample;
mod shortcut;
mod smooth;

pub(crate) use join::join;
pub(crate) use path_measures::length;
pub(crate) use shortcut::CostedPoint;
pub(crate) use smooth::{round_and_resample, smooth};
