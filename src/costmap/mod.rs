//! From occupancy and observations to the cost array, and what moving over it costs.

mod bytes;
mod clear_space;
mod costs;
mod inflation;
mod live;
mod marks;
pub(crate) mod model;
mod observation;
mod overlay;
mod shadows;

pub(crate) use bytes::{FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
pub use costs::Costmap;
pub(crate) use costs::StaticCostsId;
pub use live::LiveCostmap;
pub(crate) use live::StaticLayers;
pub(crate) use marks::SENSOR_SILENCE;
pub(crate) use observation::Marking;
pub use observation::Observation;
pub(crate) use overlay::is_wall;
