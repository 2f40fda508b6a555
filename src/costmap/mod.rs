//! From occupancy and observations to the cost array, and what moving over it costs.

mod buffer_pool;
pub(crate) mod cost;
mod cost_values;
mod costmap;
mod costs_version;
mod inflation;
mod layered_costmap;
mod layers;
mod map_diff;
mod master_grid;
mod obstacle_source;
mod overlay;
mod static_costs;
mod uniform_tiles;
mod unknown_mask;

pub(crate) use cost_values::{FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
pub use costmap::Costmap;
pub(crate) use costs_version::CostsVersion;
pub(crate) use layered_costmap::{LayeredCostmap, MaskSource};
pub use layers::Observation;
pub use layers::zones::{Zone, Zones};
pub(crate) use layers::{HitFilter, SENSOR_SILENCE};
pub use master_grid::MasterGrid;
pub(crate) use obstacle_source::Obstacle;
pub(crate) use overlay::is_occupied;
pub(crate) use static_costs::StaticCosts;
