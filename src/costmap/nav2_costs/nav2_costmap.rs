//! Turns the copy of Nav2's costs into the `Costmap` that a search reads.
//!
//! Nav2's obstacles are sorted into a map of walls and the marks of sensors, as the node has them.
//! No cell costs less than it does in Nav2. Our own inflation then only blocks the robot's
//! inscribed radius, so the robot stays clear even if Nav2 inflates too little or not at all.

use std::sync::Arc;

use super::costs_copy::{BlockedBy, CostsCopy, Layout, cell_in, rows_of};
use super::lowest_costs;
use crate::costmap::buffer_pool::BufferPool;
use crate::costmap::cost_values::{FREE, MAX_NON_OBSTACLE, OCCUPIED, UNKNOWN, UNKNOWN_OCCUPANCY};
use crate::costmap::costmap::Costmap;
use crate::costmap::keepout_mask::KeepoutMask;
use crate::costmap::layers::zones::Zones;
use crate::costmap::overlay::LETHAL_MARK;
use crate::costmap::static_costs::StaticCosts;
use crate::costmap::static_maps::StaticMaps;
use crate::grid::{Cell, OccupancyMap, Rect, sparse};
use crate::params::{Combination, Params};

/// What a failure calls an obstacle whose cause is `BlockedBy::Unidentified`.
const UNIDENTIFIED_SOURCE: &str = "Nav2's costmap";

pub(crate) struct Nav2Costmap {
    layout: Layout,
    /// The walls, the unknown cells and our zones, and the lowest costs that Nav2 has had.
    static_costs: StaticCosts,
    /// The costs of our zones alone, with their inflation. `None` if there are no zones.
    zone_costs: Option<Costmap>,
    pool: BufferPool,
    static_maps: StaticMaps,
}

/// What kinds of change an update has made.
#[derive(Default)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each kind of change happens independently"
)]
struct Changes {
    has_new_wall: bool,
    has_lost_wall: bool,
    has_cleared_unknown_cell: bool,
    has_new_lowest_cost: bool,
}

impl Nav2Costmap {
    /// `keepout` and `zones` are our own, from `keepout_file` and `zones_file`. `earlier` is the
    /// costmap that this one replaces.
    pub fn new(
        copy: &mut CostsCopy,
        params: &Params,
        keepout: Option<&Arc<OccupancyMap>>,
        zones: &Zones,
        earlier: Option<Self>,
    ) -> Self {
        let layout = copy.layout.clone();
        let bounds = layout.geometry.bounds();
        let static_maps = static_maps_for_new_layout(earlier, &layout);
        let mut static_costs = empty_map_with_zones(&layout, params, keepout, zones);
        let has_zones = keepout.is_some() || !zones.is_empty();
        let zone_costs = has_zones.then(|| static_costs.inflated());
        // Nav2 supplies the graded costs. A radius of 0 still blocks the inscribed radius.
        static_costs.settings.inflation_radius = 0.0;

        let mut overlay = static_costs.overlay();
        let source_names = layout.sensor_layer_names.iter().cloned();
        overlay.source_topics = source_names.chain([UNIDENTIFIED_SOURCE.into()]).collect();
        let mut costmap = Self {
            pool: BufferPool::new(overlay, static_costs.inflation(), bounds, None),
            layout,
            static_costs,
            zone_costs,
            static_maps,
        };
        copy.take_changes();
        for row in rows_of(bounds) {
            costmap.update_row_part(row, copy, &mut Changes::default());
        }
        costmap.restart_lowest_costs();
        costmap
    }

    /// Whether `update` can take the changes of this copy. If not, a new costmap is needed.
    pub fn fits(&self, copy: &CostsCopy) -> bool {
        self.layout == copy.layout
    }

    /// Takes the changes of the copy. Returns true if there were any.
    pub fn update(&mut self, copy: &mut CostsCopy) -> bool {
        let changed_parts = copy.take_changes();
        let mut changes = Changes::default();
        for &part in &changed_parts {
            self.update_row_part(part, copy, &mut changes);
            self.pool.mark_dirty(part);
        }
        self.update_version(&changes);
        !changed_parts.is_empty()
    }

    /// The costs as they are now.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        let StaticCosts { map, version, .. } = &self.static_costs;
        // Nav2's costs may be above the static ones even where there are no marks.
        let may_differ_without_marks = true;
        self.pool
            .snapshot(map, *version, may_differ_without_marks, &self.static_maps)
    }

    /// The costs on which landmark tables are built.
    pub fn static_costs(&self) -> StaticCosts {
        self.static_costs.clone()
    }

    fn update_row_part(&mut self, part: Rect, copy: &CostsCopy, changes: &mut Changes) {
        self.update_map(part, copy, changes);
        self.update_marks(part, copy);
        self.update_min_costs(part, copy, changes);
    }

    /// The map has the walls and the unknown cells. Every other cell is free in it.
    fn update_map(&mut self, part: Rect, copy: &CostsCopy, changes: &mut Changes) {
        let occupancy_of = |&cost: &u8| {
            if cost == UNKNOWN {
                UNKNOWN_OCCUPANCY
            } else {
                0
            }
        };
        let mut occupancies: Vec<i8> = copy.row_part(part).iter().map(occupancy_of).collect();
        for (cell, cause) in copy.causes_in(part) {
            let occupancy = &mut occupancies[cell.x as usize - part.x0];
            match cause {
                BlockedBy::Wall => *occupancy = OCCUPIED,
                BlockedBy::InflatedUnknown => *occupancy = UNKNOWN_OCCUPANCY,
                BlockedBy::Unidentified | BlockedBy::SensorLayer(_) => {}
            }
        }
        let old_occupancies = self.static_costs.map.row(part.y0, part);
        if old_occupancies == occupancies {
            return;
        }
        for (&old, &new) in old_occupancies.iter().zip(&occupancies) {
            changes.has_new_wall |= old != OCCUPIED && new == OCCUPIED;
            changes.has_lost_wall |= old == OCCUPIED && new != OCCUPIED;
            changes.has_cleared_unknown_cell |= old == UNKNOWN_OCCUPANCY && new == 0;
        }
        Arc::make_mut(&mut self.static_costs.map).overwrite(part, &occupancies);
    }

    fn update_marks(&mut self, part: Rect, copy: &CostsCopy) {
        let overlay = &mut self.pool.overlay;
        let old_sources = overlay.mark_sources.row(part.y0, part);
        let old_marks: Vec<Cell> = sparse(old_sources, |source| source != 0)
            .map(|(index, _)| cell_in(part, index))
            .collect();
        for cell in old_marks {
            overlay.mark_sources.set(cell, 0);
            overlay.set(cell, LETHAL_MARK, false);
        }
        for (cell, cause) in copy.causes_in(part) {
            let (source_index, is_inflated) = match cause {
                BlockedBy::Wall | BlockedBy::InflatedUnknown => continue,
                BlockedBy::SensorLayer(index) => (index, true),
                // In Nav2, only the robot's centre has to stay out of a filter's keepout zones.
                BlockedBy::Unidentified => (
                    self.layout.sensor_layer_names.len() as u8,
                    !self.layout.has_keepout_filter,
                ),
            };
            overlay.mark_sources.set(cell, source_index + 1);
            overlay.set(cell, LETHAL_MARK, is_inflated);
        }
    }

    /// No cell may cost less than it does in Nav2, or than our zones make it cost.
    fn update_min_costs(&mut self, part: Rect, copy: &CostsCopy, changes: &mut Changes) {
        let min_costs = &mut self.pool.overlay.min_costs.row_mut(part.y0)[part.x0..part.x1];
        for (min_cost, &cost) in min_costs.iter_mut().zip(copy.row_part(part)) {
            // The map says which cells are unknown.
            *min_cost = if cost == UNKNOWN { FREE } else { cost };
        }
        for zone_costs in self.zone_costs.iter().flat_map(|zones| zones.rows_in(part)) {
            for (min_cost, &zone_cost) in min_costs.iter_mut().zip(zone_costs) {
                // The overlay's flags say which cells the zones block.
                *min_cost = zone_cost.min(MAX_NON_OBSTACLE).max(*min_cost);
            }
        }
        if let Some(lowest) = &mut self.static_costs.lowest_nav2_costs
            && lowest_costs::has_fallen(lowest, part, min_costs)
        {
            lowest_costs::lower_to(Arc::make_mut(lowest), part, min_costs);
            changes.has_new_lowest_cost = true;
        }
    }

    /// Records whether the landmark tables are still admissible, and whether the map has changed.
    fn update_version(&mut self, changes: &Changes) {
        let mut has_cost_fallen = changes.has_new_lowest_cost;
        let clearing = &mut self.static_costs.strongest_clearing;
        if changes.has_cleared_unknown_cell && *clearing == Combination::KeepUnknown {
            // From now on, the tables take every unknown cell to be free.
            *clearing = Combination::Maximum;
            has_cost_fallen = true;
        }
        if changes.has_lost_wall {
            // This may be another map, and then the lowest costs of the old one are of no use.
            self.restart_lowest_costs();
            has_cost_fallen = true;
        }
        if changes.has_new_wall || changes.has_lost_wall {
            self.static_maps.change_count += 1;
        }
        if has_cost_fallen || changes.has_new_wall {
            let costs_only_rise = !has_cost_fallen;
            self.static_costs.version = self.static_costs.version.next(costs_only_rise);
        }
    }

    fn restart_lowest_costs(&mut self) {
        let radius_m = self.static_costs.robot_shape.circumscribed_radius();
        let lowest =
            lowest_costs::without_marks(&self.pool.overlay, &self.layout.geometry, radius_m);
        self.static_costs.lowest_nav2_costs = Some(Arc::new(lowest));
    }
}

fn empty_map_with_zones(
    layout: &Layout,
    params: &Params,
    keepout: Option<&Arc<OccupancyMap>>,
    zones: &Zones,
) -> StaticCosts {
    let free_cells = vec![0; layout.geometry.bounds().len()];
    let map = OccupancyMap::new(layout.geometry, free_cells)
        .expect("the data has one value for each cell");
    let as_walls = |mask: &Arc<OccupancyMap>| KeepoutMask {
        mask: mask.clone(),
        is_graded: false,
        is_inflated: true,
    };
    StaticCosts {
        keepout_masks: keepout.into_iter().map(as_walls).collect(),
        zones: zones.clone(),
        ..StaticCosts::of_map(Arc::new(map), params)
    }
}

/// A static layer that gets another size counts as a change of the map, as when SLAM grows it.
fn static_maps_for_new_layout(earlier: Option<Nav2Costmap>, layout: &Layout) -> StaticMaps {
    let change_count = earlier.map_or(0, |earlier| {
        let is_resized = layout.has_static_layer && earlier.layout.geometry != layout.geometry;
        earlier.static_maps.change_count + u64::from(is_resized)
    });
    StaticMaps {
        change_count,
        marks_may_be_walls: !layout.has_static_layer,
        ..StaticMaps::default()
    }
}
