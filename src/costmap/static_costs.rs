//! Everything that costs depend on, except what sensors have seen.

use std::sync::Arc;

use super::costmap::Costmap;
use super::costs_version::CostsVersion;
use super::inflation::Inflation;
use super::layers::zones::Zones;
use super::overlay::{Keepout, Overlay};
use crate::grid::{OccupancyMap, Rect};
use crate::params::{Combination, CostSettings, RobotShape};

#[derive(Clone)]
pub(crate) struct StaticCosts {
    pub(super) map: Arc<OccupancyMap>,
    pub(super) keepouts: Vec<Keepout>,
    pub(super) zones: Zones,
    pub(super) robot_shape: RobotShape,
    pub(super) settings: CostSettings,
    /// The most that rays have done to the map.
    pub(super) freed_by: Combination,
    pub(super) id: CostsVersion,
}

impl StaticCosts {
    pub(super) fn overlay(&self) -> Overlay {
        let (geometry, threshold) = (
            self.map.geometry(),
            self.settings.lethal_cost_threshold as u8,
        );
        let mut overlay = Overlay::new(geometry, &self.zones);
        for Keepout {
            mask,
            is_graded,
            is_inflated,
        } in &self.keepouts
        {
            overlay.add_mask(geometry, mask, (*is_graded, *is_inflated), threshold);
        }
        overlay
    }

    pub(super) fn inflation(&self) -> Inflation {
        Inflation::new(&self.robot_shape, &self.settings, self.map.geometry())
    }

    /// Whether sensors can make unknown cells cheaper: rays by freeing them, or marks by inflating them.
    pub(super) fn may_fall(&self) -> bool {
        self.freed_by != Combination::KeepUnknown
            || self.settings.track_unknown_space && self.settings.inflate_unknown
    }

    /// Whether no cost falls if an area of the map takes these values.
    pub(super) fn only_rise_with(&self, area: Rect, values: &[i8]) -> bool {
        let (threshold, settings) = (self.settings.lethal_cost_threshold as u8, &self.settings);
        let unknown = if settings.track_unknown_space && !self.may_fall() {
            u8::MAX - 1
        } else {
            0
        };
        let graded = if settings.trinary_costmap { 0 } else { u8::MAX };
        let rank = |value: i8| match value as u8 {
            u8::MAX => unknown,
            value if value >= threshold => u8::MAX,
            value => value & graded,
        };
        let rises = |(old, new): (&[i8], &[i8])| {
            old.iter()
                .zip(new)
                .fold(true, |all, (&old, &new)| all & (rank(old) <= rank(new)))
        };
        (area.y0..area.y1)
            .map(|y| self.map.row(y, area))
            .zip(values.chunks(area.width()))
            .all(rises)
    }

    /// The costs that no snapshot of these layers falls below. What rays could free counts as free.
    pub fn costs(mut self) -> Costmap {
        self.settings.track_unknown_space &= !self.may_fall();
        if self.freed_by == Combination::Overwrite {
            let bounds = self.map.geometry().bounds();
            Arc::make_mut(&mut self.map).overwrite(bounds, &vec![0; bounds.len()]);
        }
        Costmap::inflated(&self.map, &self.overlay(), &self.inflation(), self.id)
    }
}
