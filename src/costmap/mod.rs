//! From occupancy and observations to the cost array, and what moving over it costs.

mod buffers;
mod bytes;
mod costs;
mod denoise;
mod ground;
mod hidden;
mod inflation;
mod lineage;
mod live;
pub(crate) mod model;
mod obstacle;
mod one_way;
mod overlay;
mod sensing;
mod sight;
mod statics;
mod succession;
mod uniform;
mod zones;

pub(crate) use bytes::{FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
pub use costs::Costmap;
pub(crate) use ground::Ground;
pub(crate) use lineage::StaticCostsId;
pub use live::LiveCostmap;
pub(crate) use obstacle::Obstacle;
pub(crate) use overlay::{Keepout, is_wall};
pub use sensing::Observation;
pub(crate) use sensing::{Marking, SENSOR_SILENCE};
pub(crate) use statics::StaticLayers;
pub use zones::{Zone, Zones};
