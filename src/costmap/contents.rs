//! Takes a costmap apart into the map, the masks, the zones and the marks that it was made from, and
//! puts it together again. An incident is saved in this form, so that it can be replayed with
//! another robot size too.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cost_values::{LETHAL, UNKNOWN_OCCUPANCY, is_occupied};
use super::costmap::{CostInputs, Costmap, UnderZone};
use super::costs_version::CostsVersion;
use super::keepout_mask::KeepoutMask;
use super::layers::zones::{Zone, Zones};
use super::overlay::LETHAL_MARK;
use super::static_costs::StaticCosts;
use crate::grid::{Cell, OccupancyMap, Rect};
use crate::params::{Combination, Params};

/// A costmap can tell this many sensors apart.
pub(crate) const MAX_MARK_SOURCES: usize = u8::MAX as usize;

#[derive(Clone)]
pub(crate) struct CostmapContents {
    /// The static layers merged into one map, without the cells that sensors have cleared.
    pub map: Arc<OccupancyMap>,
    pub keepout_masks: Vec<KeepoutMask>,
    pub zones: Zones,
    /// For the topic of each sensor, the cells of the map that its marks make obstacles. There are
    /// at most `MAX_MARK_SOURCES` topics.
    pub marks: BTreeMap<String, Vec<Cell>>,
}

impl CostmapContents {
    /// `static_costs` must be those that `costmap` was made from.
    pub fn of(costmap: &Costmap, static_costs: &StaticCosts) -> Self {
        let mut map = static_costs.map.clone();
        let mut marks: BTreeMap<String, Vec<Cell>> = BTreeMap::new();
        let may_be_cleared = static_costs.strongest_clearing != Combination::KeepUnknown;
        for cell in costmap.geometry().bounds().cells() {
            if let Some(topic) = costmap.mark_topic(cell) {
                marks.entry(topic.into()).or_default().push(cell);
            }
            if may_be_cleared && is_cleared(cell, costmap, static_costs) {
                Arc::make_mut(&mut map).overwrite(Rect::of(cell), &[0]);
            }
        }
        Self {
            map,
            keepout_masks: static_costs.keepout_masks.clone(),
            zones: static_costs.zones.clone(),
            marks,
        }
    }

    /// The costs for the robot and the inflation in `params`.
    pub fn to_costmap(&self, params: &Params) -> Costmap {
        let static_costs = StaticCosts {
            keepout_masks: self.keepout_masks.clone(),
            zones: self.zones.clone(),
            ..StaticCosts::of_map(self.map.clone(), params)
        };
        let mut overlay = static_costs.overlay();
        overlay.source_topics = self.marks.keys().cloned().collect();
        for (source_number, cells) in (1..=u8::MAX).zip(self.marks.values()) {
            for &cell in cells {
                overlay.set(cell, LETHAL_MARK, true);
                overlay.mark_sources.set(cell, source_number);
            }
        }
        let inputs = CostInputs {
            map: &self.map,
            overlay: &overlay,
            inflation: &static_costs.inflation(),
        };
        let mut costmap = Costmap::from_scratch(inputs, static_costs.version);
        if !self.marks.is_empty() {
            costmap.version = CostsVersion::new_epoch();
        }
        costmap
    }
}

/// Whether the costs show that a ray has cleared an unknown cell or a wall of the map.
fn is_cleared(cell: Cell, costmap: &Costmap, static_costs: &StaticCosts) -> bool {
    let map = &static_costs.map;
    let settings = &static_costs.settings;
    let occupancy = map.data()[map.geometry().offset(cell)];
    let is_still_obstacle =
        || costmap.cost(cell) == LETHAL && !costmap.is_mark(cell) && !costmap.is_only_zone(cell);
    if occupancy != UNKNOWN_OCCUPANCY {
        is_occupied(occupancy, settings.lethal_cost_threshold as u8) && !is_still_obstacle()
    } else if settings.track_unknown_space {
        let is_still_unknown = costmap.is_unknown(cell)
            || costmap.under_zone(cell) == Some(UnderZone::Unknown)
            || (settings.inflate_around_unknown && is_still_obstacle());
        !is_still_unknown
    } else {
        false
    }
}

impl Costmap {
    /// A costmap on which to build landmark tables for this one. It has the given cost for each cell,
    /// row by row, and the one-way rules of `zones`. Returns `None` unless there is one cost for each
    /// cell.
    pub(crate) fn with_other_costs(
        &self,
        costs: &[u8],
        zones: &[Zone],
        params: &Params,
    ) -> Option<Self> {
        let geometry = *self.geometry();
        let one_way_only = |zone: &Zone| Zone {
            cost: None,
            keepout: false,
            ..zone.clone()
        };
        let contents = CostmapContents {
            map: Arc::new(OccupancyMap::new(geometry, vec![0; costs.len()]).ok()?),
            keepout_masks: Vec::new(),
            zones: zones.iter().map(one_way_only).collect(),
            marks: BTreeMap::new(),
        };
        let mut other = contents.to_costmap(params);
        other.overwrite_costs(geometry.bounds().cells().zip(costs.iter().copied()));
        other.static_version = self.static_version;
        other.version = self.static_version;
        Some(other)
    }
}
