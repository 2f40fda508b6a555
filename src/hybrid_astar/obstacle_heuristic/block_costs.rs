//! The storage for the costs of the obstacle heuristic's blocks, which is kept from plan to plan.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use crate::costmap::CachedGrid;
use crate::grid::Rect;
use crate::hybrid_astar::collision_checker::{CheckerSettings, CollisionChecker};

/// The stored value of a block whose cost has not been computed. A computed cost is never 0.
const NOT_COMPUTED: u16 = 0;

/// One value for each block, in row-major order, including a border that is one block wide.
pub(super) struct BlockCosts {
    /// The settings of the collision checker that computes the costs.
    settings: CheckerSettings,
    /// The side of a block, in cells.
    side: usize,
    pub blocks_per_row: usize,
    /// A block's cost depends on the cells up to this many cells away from the block.
    reach_cells: usize,
    map_bounds: Rect,
    /// The array starts as zeros, so it takes memory only where it is written to. The values are
    /// atomic because several threads may plan on one costmap.
    values: Box<[AtomicU16]>,
}

impl BlockCosts {
    /// The costs that earlier plans have stored for this checker's costmap and settings. `side`
    /// must be the same for all checkers with the same settings.
    pub fn shared(checker: &CollisionChecker, side: usize) -> Arc<Self> {
        let map_bounds = checker.costmap.geometry().bounds();
        let blocks_per_row = map_bounds.width().div_ceil(side) + 2;
        let row_count = map_bounds.height().div_ceil(side) + 2;
        checker.costmap.cache().get_or_create(
            |costs: &Self| costs.settings == checker.settings,
            || Self {
                settings: checker.settings.clone(),
                side,
                blocks_per_row,
                reach_cells: checker.distance_field.max_distance,
                map_bounds,
                values: bytemuck::zeroed_slice_box(blocks_per_row * row_count),
            },
        )
    }

    pub fn block_count(&self) -> usize {
        self.values.len()
    }

    /// Returns `None` if the block's cost has not been computed.
    #[inline]
    pub fn get(&self, block: usize) -> Option<u16> {
        let value = self.values[block].load(Ordering::Relaxed);
        (value != NOT_COMPUTED).then_some(value)
    }

    pub fn set(&self, block: usize, cost: u16) {
        self.values[block].store(cost, Ordering::Relaxed);
    }
}

impl CachedGrid for BlockCosts {
    fn invalidate(&mut self, area: Rect) {
        let affected = area.grown(self.reach_cells, self.map_bounds);
        for block in affected.in_blocks_of(self.side).cells() {
            // The border moves every block by one column and one row.
            let index = (block.y as usize + 1) * self.blocks_per_row + block.x as usize + 1;
            *self.values[index].get_mut() = NOT_COMPUTED;
        }
    }
}
