//! Prepares observations for the layers: it finds the floor, removes the ground from point clouds,
//! and leaves out the robot's own parts.

mod floor;
mod ground_profile;
mod ground_surface;
pub(super) mod hit_heights;
mod line;
mod observation;
mod own_parts;
mod polar_grid;
mod preprocessor;

pub use observation::Observation;
pub(super) use own_parts::Trail;
pub(crate) use preprocessor::Preprocessor;
