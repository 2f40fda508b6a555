//! What is laid over the map before inflation: keepout zones, cost zones and sensor marks.

use std::sync::Arc;

use super::cost_values::{LETHAL, MAX_NON_OBSTACLE, UNKNOWN_OCCUPANCY, is_occupied};
use super::keepout_mask::KeepoutMask;
use super::layers::one_way::OneWayRules;
use super::layers::zones::Zones;
use super::sparse_rows::SparseRows;
use crate::grid::{Cell, Geometry};

/// A flag: the cell is in a keepout zone that is inflated like a wall.
pub(super) const KEEPOUT: u8 = 1;
/// A flag: a sensor's mark makes the cell an obstacle.
pub(super) const LETHAL_MARK: u8 = 2;
/// A flag: the cell is in a keepout zone that only the robot's centre must stay out of.
pub(super) const UNINFLATED_KEEPOUT: u8 = 4;
/// A flag: some layer has a mark in the cell, whether or not that makes it an obstacle.
pub(super) const ANY_MARK: u8 = 8;

pub(super) struct Overlay {
    /// The flags above, for each cell.
    pub flags: SparseRows,
    /// The lowest cost that each cell may have. It comes from cost zones and graded masks, and for
    /// the Nav2 plugin also from Nav2's costmap.
    pub min_costs: SparseRows,
    pub has_keepout_cells: bool,
    /// The number of cells that have the flag `LETHAL_MARK`.
    pub lethal_mark_count: usize,
    /// For each cell that only a mark makes lethal, the index of its source plus 1. Otherwise 0.
    pub mark_sources: SparseRows,
    /// The topic of each source.
    pub source_topics: Arc<[String]>,
    pub zones: Zones,
    pub one_way: Option<Arc<OneWayRules>>,
}

impl Overlay {
    /// An overlay with these zones, and with no masks or marks.
    pub fn new(geometry: &Geometry, zones: &Zones) -> Self {
        let mut overlay = Self {
            flags: SparseRows::new(geometry),
            min_costs: SparseRows::new(geometry),
            has_keepout_cells: false,
            lethal_mark_count: 0,
            mark_sources: SparseRows::new(geometry),
            source_topics: Arc::default(),
            zones: zones.clone(),
            one_way: OneWayRules::new(zones, geometry).map(Arc::new),
        };
        for zone in zones.iter() {
            if zone.keepout {
                for cell in zone.cells(geometry) {
                    overlay.add_keepout_cell(cell, KEEPOUT);
                }
            }
            if let Some(cost) = zone.cost {
                for cell in zone.cells(geometry) {
                    overlay.raise_min_cost(cell, cost);
                }
            }
        }
        overlay
    }

    #[inline]
    pub fn has(&self, cell: Cell, flag: u8) -> bool {
        self.flags.get(cell) & flag != 0
    }

    /// Sets or clears a flag. Returns true if that changes it.
    pub fn set(&mut self, cell: Cell, flag: u8, is_set: bool) -> bool {
        if self.has(cell, flag) == is_set {
            return false;
        }
        *self.flags.get_mut(cell) ^= flag;
        if flag == LETHAL_MARK && is_set {
            self.lethal_mark_count += 1;
        } else if flag == LETHAL_MARK {
            self.lethal_mark_count -= 1;
        }
        true
    }

    /// `lethal_threshold` is the lowest occupancy that is a zone in a mask that is not graded.
    pub fn add_mask(&mut self, geometry: &Geometry, keepout: &KeepoutMask, lethal_threshold: u8) {
        let flag = if keepout.is_inflated {
            KEEPOUT
        } else {
            UNINFLATED_KEEPOUT
        };
        let zone_threshold = if keepout.is_graded {
            100
        } else {
            lethal_threshold
        };
        let has_effect = |value| value != 0 && value != UNKNOWN_OCCUPANCY;
        let mask = &keepout.mask;
        mask.project(mask.geometry(), geometry, has_effect, |cell, value| {
            if is_occupied(value, zone_threshold) {
                self.add_keepout_cell(cell, flag);
            } else if keepout.is_graded && value > 0 {
                let cost = (f32::from(value) * f32::from(LETHAL) / 100.0).round() as u8;
                self.raise_min_cost(cell, cost.min(MAX_NON_OBSTACLE));
            }
        });
    }

    fn add_keepout_cell(&mut self, cell: Cell, flag: u8) {
        self.set(cell, flag, true);
        self.has_keepout_cells = true;
    }

    fn raise_min_cost(&mut self, cell: Cell, cost: u8) {
        self.min_costs.set(cell, self.min_costs.get(cell).max(cost));
    }
}
