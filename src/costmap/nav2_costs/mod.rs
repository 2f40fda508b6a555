//! Makes a `Costmap` from the costs of Nav2's own global costmap, for the planner plugin.
//!
//! This takes two steps. While Nav2's lock is held, `CostsCopy` copies the cells that have changed,
//! and notes which layer each obstacle comes from. After that, `Nav2Costmap` adds our zones to those
//! cells, and makes sure that the robot's inscribed radius is kept clear.

mod costs_copy;
mod lowest_costs;
mod nav2_costmap;
mod view;

pub(crate) use costs_copy::CostsCopy;
pub(crate) use nav2_costmap::Nav2Costmap;
pub use view::{CostmapView, LayerView};
