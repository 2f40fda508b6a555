//! Everything that costs depend on, except what sensors have seen.

use std::sync::Arc;

use super::costs::{Costmap, StaticCostsId};
use super::inflation::Inflation;
use super::overlay::{Keepout, Overlay};
use super::zones::Zones;
use crate::grid::OccupancyMap;
use crate::params::{Body, Combination, CostSettings};

#[derive(Clone)]
pub(crate) struct StaticLayers {
    pub(super) map: Arc<OccupancyMap>,
    pub(super) keepouts: Vec<Keepout>,
    pub(super) zones: Zones,
    pub(super) body: Body,
    pub(super) settings: CostSettings,
    /// The most that rays have done to the map.
    pub(super) freed_by: Combination,
    pub(super) id: StaticCostsId,
}

impl StaticLayers {
    pub(super) fn overlay(&self) -> Overlay {
        let (geometry, threshold) = (self.map.geometry(), self.settings.lethal_cost_threshold as u8);
        let mut overlay = Overlay::new(geometry, &self.zones);
        for Keepout { mask, is_graded, is_inflated } in &self.keepouts {
            overlay.add_mask(geometry, mask, (*is_graded, *is_inflated), threshold);
        }
        overlay
    }

    pub(super) fn inflation(&self) -> Inflation {
        Inflation::new(&self.body, &self.settings, self.map.geometry())
    }

    /// The costs that no snapshot of these layers falls below. What rays could free counts as free.
    pub fn costs(mut self) -> Costmap {
        self.settings.track_unknown_space &= self.freed_by == Combination::KeepUnknown;
        if self.freed_by == Combination::Overwrite {
            let bounds = self.map.geometry().bounds();
            Arc::make_mut(&mut self.map).overwrite(bounds, &vec![0; bounds.len()]);
        }
        Costmap::inflated(&self.map, &self.overlay(), &self.inflation(), self.id)
    }
}
