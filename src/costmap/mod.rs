//! Builds the costmap from maps, zones and observations, and tells what moving over it costs.
//!
//! Start with `layered_costmap`, which is the builder, and `costmap`, which is its result.

mod buffer_pool;
mod contents;
pub(crate) mod cost;
mod cost_floor;
mod cost_values;
mod costmap;
mod costs_version;
mod derived;
mod inflation;
mod keepout_mask;
mod layered_costmap;
mod layers;
mod map_diff;
mod map_replacement;
mod master_grid;
mod nav2_costs;
mod obstacle_source;
mod overlay;
mod perception;
mod sparse_rows;
mod static_costs;
mod static_maps;

pub(crate) use contents::{CostmapContents, MAX_MARK_SOURCES};
pub(crate) use cost_floor::CostFloor;
pub(crate) use cost_values::{
    FREE, INSCRIBED, LETHAL, MAX_NON_OBSTACLE, OCCUPIED, UNKNOWN, UNKNOWN_OCCUPANCY, is_occupied,
};
pub use costmap::Costmap;
pub(crate) use costs_version::CostsVersion;
pub(crate) use derived::cache::CachedGrid;
pub(crate) use keepout_mask::KeepoutMask;
pub(crate) use layered_costmap::{LayeredCostmap, MaskSource};
pub use layers::KeptMarks;
pub use layers::zones::{Zone, Zones};
pub(crate) use layers::{HitFilter, SENSOR_SILENCE};
pub use master_grid::MasterGrid;
pub use nav2_costs::{CostmapView, LayerView};
pub(crate) use nav2_costs::{CostsCopy, Nav2Costmap};
pub(crate) use obstacle_source::Obstacle;
pub use perception::Observation;
pub(crate) use perception::Preprocessor;
pub(crate) use static_costs::StaticCosts;
