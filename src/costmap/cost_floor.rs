//! Lower limits on the costs around sensor marks that have stayed in place.
//!
//! Landmark tables are admissible only on costs that are nowhere lower than those that they were
//! built on. The edge of an obstacle that a sensor is looking at flickers with the sensor's noise, so
//! tables that were built on one snapshot could be useless after the next scan. They are built on a
//! *floor* instead. It is the least cost that each cell has in several snapshots. Near a difference
//! between the snapshots, it is the least cost in each cell's 3 × 3 neighbourhood.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::cost_values::{FREE, INSCRIBED, UNKNOWN};
use super::costmap::Costmap;
use super::costs_version::CostsVersion;
use crate::grid::{Cell, STEPS};

/// Differences between snapshots are recorded for square blocks with this side, in cells.
const BLOCK_SIDE: i32 = 16;

/// The cells whose floor is above their static cost. The default has none.
#[derive(Default)]
pub(crate) struct CostFloor {
    /// Each of those cells with its floor.
    raised_cells: Vec<(Cell, u8)>,
    /// The last costs that were compared with the floor, and whether they were at least as high.
    last_comparison: Mutex<Option<(CostsVersion, bool)>>,
}

impl CostFloor {
    /// Raises `static_costs` to the floor of the marks that all the `snapshots` have in common. It
    /// changes nothing if there are none, or if one was made from other static costs.
    pub fn build_and_apply(static_costs: &mut Costmap, mut snapshots: Vec<Arc<Costmap>>) -> Self {
        snapshots.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let is_comparable =
            |snapshot: &Arc<Costmap>| snapshot.static_version() == static_costs.static_version();
        if snapshots.is_empty() || !snapshots.iter().all(is_comparable) {
            return Self::default();
        }
        let least_cost = |cell: Cell| {
            let costs = snapshots
                .iter()
                .map(|snapshot| lower_bound_cost(snapshot.cost(cell)));
            costs.min().unwrap_or(FREE)
        };
        let flickering = blocks_near_differences(&snapshots);
        let mut raised_cells = Vec::new();
        for cell in static_costs.geometry().bounds().cells() {
            let static_cost = lower_bound_cost(static_costs.cost(cell));
            let own_cost = least_cost(cell);
            if own_cost <= static_cost || static_costs.cost(cell) == UNKNOWN {
                continue;
            }
            let floor = if flickering.contains(&block_of(cell)) {
                let neighbours = STEPS.iter().map(|&(dx, dy)| cell.shifted(dx, dy));
                neighbours.map(least_cost).fold(own_cost, u8::min)
            } else {
                own_cost
            };
            if floor > static_cost {
                raised_cells.push((cell, floor));
            }
        }
        static_costs.overwrite_costs(raised_cells.iter().copied());
        Self {
            raised_cells,
            last_comparison: Mutex::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.raised_cells.is_empty()
    }

    /// Whether no cell of `costmap` is below its floor. The costmap must have the floor's grid.
    pub fn holds_on(&self, costmap: &Costmap) -> bool {
        if self.is_empty() {
            return true;
        }
        let mut last_comparison = self
            .last_comparison
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some((version, holds)) = *last_comparison
            && version == costmap.version()
        {
            return holds;
        }
        let holds = self
            .raised_cells
            .iter()
            .all(|&(cell, floor)| lower_bound_cost(costmap.cost(cell)) >= floor);
        *last_comparison = Some((costmap.version(), holds));
        holds
    }
}

fn block_of(cell: Cell) -> Cell {
    Cell::new(cell.x / BLOCK_SIDE, cell.y / BLOCK_SIDE)
}

/// The blocks in which two of the snapshots differ, and the neighbours of those blocks.
fn blocks_near_differences(snapshots: &[Arc<Costmap>]) -> FxHashSet<Cell> {
    let mut blocks = FxHashSet::default();
    for pair in snapshots.windows(2) {
        let cells = pair[0].geometry().bounds().cells();
        for cell in cells.filter(|&cell| pair[0].cost(cell) != pair[1].cost(cell)) {
            let block = block_of(cell);
            blocks.insert(block);
            blocks.extend(STEPS.map(|(dx, dy)| block.shifted(dx, dy)));
        }
    }
    blocks
}

/// A cost byte that can be compared with others. An unknown cell may turn out to be free, and all
/// blocked cells are equal.
fn lower_bound_cost(cost: u8) -> u8 {
    if cost == UNKNOWN {
        FREE
    } else {
        cost.min(INSCRIBED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Geometry, OccupancyMap, Params, Pose, Sighting, Site};

    #[test]
    fn the_floor_holds_while_a_mark_flickers_but_not_after_it_has_gone() {
        let geometry = Geometry::new(100, 100, 0.05, Pose::default()).unwrap();
        let map = OccupancyMap::new(geometry, vec![0; 100 * 100]).unwrap();
        let mut site = Site::new(map, &Params::default()).unwrap();
        let unmarked = site.costmap();
        let mut marked_at = |x: f64, y: f64| {
            site.clear_marks();
            let sighting = Sighting::new(0.0, Pose::new(1.0, 2.5, 0.0), [1.0, 2.5, 0.2]);
            site.observe("scan", &sighting.hits(&[[x, y, 0.2]]))
                .unwrap();
            site.costmap()
        };
        let snapshots = vec![marked_at(2.525, 2.525), marked_at(2.575, 2.525)];
        let floor = CostFloor::build_and_apply(&mut Costmap::clone(&unmarked), snapshots);

        assert!(floor.holds_on(&marked_at(2.475, 2.525)));
        assert!(floor.holds_on(&marked_at(2.525, 2.575)));
        assert!(!floor.holds_on(&marked_at(2.825, 2.525)));
        assert!(!floor.holds_on(&unmarked));
    }
}
