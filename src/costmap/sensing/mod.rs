//! From observations to marks. Each kind of layer has a module.

mod decaying;
mod flat;
mod layers;
mod marking;
mod marks;
mod observation;
mod ranges;
mod shadows;
mod view;
mod voxels;

pub(super) use layers::Layers;
pub(crate) use marking::Marking;
pub(crate) use marks::SENSOR_SILENCE;
pub use observation::Observation;
pub(super) use view::View;
