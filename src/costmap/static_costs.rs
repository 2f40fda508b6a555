//! Everything that the costs depend on, except for what sensors have seen.
//!
//! Landmark tables are built on these static costs. No snapshot has a lower cost in any cell, so
//! the tables stay admissible while marks come and go.

use std::sync::Arc;

use super::costmap::{CostInputs, Costmap};
use super::costs_version::CostsVersion;
use super::inflation::Inflation;
use super::keepout_mask::KeepoutMask;
use super::layers::zones::Zones;
use super::overlay::Overlay;
use super::sparse_rows::SparseRows;
use crate::grid::{OccupancyMap, Rect};
use crate::params::{Combination, CostSettings, Params, RobotShape};

#[derive(Clone)]
pub(crate) struct StaticCosts {
    pub(super) map: Arc<OccupancyMap>,
    pub(super) keepout_masks: Vec<KeepoutMask>,
    pub(super) zones: Zones,
    pub(super) robot_shape: RobotShape,
    pub(super) settings: CostSettings,
    /// The strongest `combination_method` with which rays have cleared cells of the map so far. It
    /// is `KeepUnknown` if they have cleared none.
    pub(super) strongest_clearing: Combination,
    /// For the Nav2 plugin, the lowest cost that each cell has had in Nav2's costmap. It includes
    /// the costs of the zones.
    pub(super) lowest_nav2_costs: Option<Arc<SparseRows>>,
    pub(super) version: CostsVersion,
}

impl StaticCosts {
    /// The costs of a map with no zones and no masks.
    pub(super) fn of_map(map: Arc<OccupancyMap>, params: &Params) -> Self {
        Self {
            map,
            keepout_masks: Vec::new(),
            zones: Zones::default(),
            robot_shape: params.robot_shape().clone(),
            settings: params.effective_costs(),
            strongest_clearing: Combination::KeepUnknown,
            lowest_nav2_costs: None,
            version: CostsVersion::new_epoch(),
        }
    }

    /// An overlay with the zones and the masks, and with no marks.
    pub(super) fn overlay(&self) -> Overlay {
        let geometry = self.map.geometry();
        let mut overlay = Overlay::new(geometry, &self.zones);
        for mask in &self.keepout_masks {
            overlay.add_mask(geometry, mask, self.settings.lethal_cost_threshold as u8);
        }
        if let Some(lowest_costs) = &self.lowest_nav2_costs {
            overlay.min_costs = SparseRows::clone(lowest_costs);
        }
        overlay
    }

    pub(super) fn inflation(&self) -> Inflation {
        Inflation::new(&self.robot_shape, &self.settings, self.map.geometry())
    }

    /// Sensors can lower the cost of an unknown cell in two ways. Rays can clear it, and with
    /// `inflate_unknown` a mark nearby can give it an inflation cost.
    pub(super) fn sensors_may_lower_costs(&self) -> bool {
        self.strongest_clearing != Combination::KeepUnknown
            || (self.settings.track_unknown_space && self.settings.inflate_unknown)
    }

    /// Whether no static cost falls if `area` of the map is overwritten with `new_values`.
    pub(super) fn costs_only_rise_with(&self, area: Rect, new_values: &[i8]) -> bool {
        // Each occupancy gets a rank, such that a higher rank never has a lower cost.
        let threshold = self.settings.lethal_cost_threshold as u8;
        let unknown_rank = if self.settings.track_unknown_space && !self.sensors_may_lower_costs() {
            u8::MAX - 1
        } else {
            0
        };
        let is_graded = !self.settings.trinary_costmap;
        let rank = |occupancy: i8| match occupancy as u8 {
            u8::MAX => unknown_rank,
            value if value >= threshold => u8::MAX,
            value if is_graded => value,
            _ => 0,
        };
        let old_rows = (area.y0..area.y1).map(|y| self.map.row(y, area));
        let mut rows = old_rows.zip(new_values.chunks(area.width()));
        rows.all(|(old_row, new_row)| {
            // Unlike `all`, `fold` does not stop early, so the compiler can vectorise it.
            let cells = old_row.iter().zip(new_row);
            cells.fold(true, |all, (&old, &new)| all & (rank(old) <= rank(new)))
        })
    }

    /// Computes the static costs. Any cell that sensors could clear counts as free.
    pub fn costs(mut self) -> Costmap {
        if self.sensors_may_lower_costs() {
            self.settings.track_unknown_space = false;
        }
        if self.strongest_clearing == Combination::Overwrite {
            let bounds = self.map.geometry().bounds();
            Arc::make_mut(&mut self.map).overwrite(bounds, &vec![0; bounds.len()]);
        }
        self.inflated()
    }

    /// The costs of the map as it is, with its zones and masks.
    pub(super) fn inflated(&self) -> Costmap {
        let inputs = CostInputs {
            map: &self.map,
            overlay: &self.overlay(),
            inflation: &self.inflation(),
        };
        Costmap::from_scratch(inputs, self.version)
    }
}
