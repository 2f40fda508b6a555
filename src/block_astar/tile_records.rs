//! Stores the costs on the sides of the tiles that a search has reached.
//!
//! A SIMD lane has 32 bits, and the cost of a long path needs more. So the range of costs is
//! divided into *windows* of [`WINDOW_SIZE`]. A tile has one record for each window in which the
//! search reaches it, and the record counts its costs from the start of that window. Most searches
//! stay in window 0, and have one record for each tile that they reach.

use std::ops::{Index, IndexMut};

use prefetch_index::prefetch_index;

use super::tile_sweep::{UNREACHED, UNREACHED_SIDES};
use crate::grid::tiles::{Sides, Tile, Tiling};

/// The range of costs in one window. The most expensive path across a tile adds less than half of
/// this, so a cost that leaves its window during an expansion still stays below [`UNREACHED`].
pub(super) const WINDOW_SIZE: u32 = 1 << 29;
/// The key of a record that is not open.
pub(super) const NOT_QUEUED: u64 = u64::MAX;

/// The search's state for one tile in one cost window. It is aligned so that each side can be
/// loaded as one vector.
#[repr(align(32))]
pub(super) struct TileRecord {
    /// The cost of each side cell, counted from [`Self::base_cost`], or [`UNREACHED`].
    pub sides: Sides,
    pub tile: Tile,
    /// The number of the cost window, from 0.
    pub window: u32,
    /// One plus the index of this tile's previous record, or 0 if this record is its first.
    previous: u32,
    /// The least key under which the record has been queued since its last expansion, or
    /// [`NOT_QUEUED`].
    pub key: u64,
    /// A bit for each side that a neighbour has lowered since the record's last expansion.
    pub lowered_sides: u8,
    /// Whether the search starts at a cell of this tile.
    pub has_source: bool,
    /// One plus the index, in the frontier's cache, of the cell costs from the record's last
    /// expansion. It is 0 if they were not cached.
    pub cache_index_plus_one: u16,
}

impl TileRecord {
    /// The cost at which the record's window starts.
    #[inline]
    pub fn base_cost(&self) -> u64 {
        window_start(self.window)
    }

    /// Turns a cost within the record's window into the cost from the source. Returns `None` for a
    /// cell that has not been reached.
    #[inline]
    pub fn absolute_cost(&self, cost_in_window: u32) -> Option<u64> {
        (cost_in_window < UNREACHED).then(|| self.base_cost() + u64::from(cost_in_window))
    }
}

#[inline]
fn window_start(window: u32) -> u64 {
    u64::from(window) * u64::from(WINDOW_SIZE)
}

/// The records of one search, which can be looked up by index or by tile.
#[derive(Default)]
pub(super) struct TileRecords {
    tiling: Tiling,
    /// For each tile of the map, one plus the index of its newest record, or 0 if it has none.
    newest: Vec<u32>,
    records: Vec<TileRecord>,
}

impl TileRecords {
    /// Removes all records, and prepares for a map with this tiling. While the number of tiles
    /// stays the same, the time taken depends only on the number of records.
    pub fn reset(&mut self, tiling: Tiling) {
        for record in self.records.drain(..) {
            self.newest[self.tiling.index(record.tile)] = 0;
        }
        self.tiling = tiling;
        if self.newest.len() != tiling.tiles() {
            // The records of a search on a much larger grid would otherwise keep their memory.
            self.records.shrink_to(tiling.tiles());
            self.newest = vec![0; tiling.tiles()];
        }
    }

    pub fn tiling(&self) -> Tiling {
        self.tiling
    }

    /// All records, oldest first.
    pub fn all(&self) -> &[TileRecord] {
        &self.records
    }

    /// The records of one tile, newest first.
    #[inline]
    pub fn of_tile(&self, tile: Tile) -> impl Iterator<Item = &TileRecord> {
        self.indices_of(tile).map(|index| &self.records[index])
    }

    /// Asks the processor to load the memory that a look-up of `tile` reads first.
    #[inline]
    pub fn prefetch(&self, tile: Tile) {
        prefetch_index(&self.newest, self.tiling.index(tile));
    }

    /// The index of the tile's record in a window. The record is added if it does not exist.
    #[inline]
    pub fn find_or_add(&mut self, tile: Tile, window: u32) -> usize {
        // For a tile with no record, the subtraction wraps to an index that is out of range.
        let newest = (self.newest[self.tiling.index(tile)] as usize).wrapping_sub(1);
        match self.records.get(newest) {
            Some(record) if record.window == window => newest,
            None => self.add(tile, window, UNREACHED_SIDES),
            Some(_) => self.find_or_add_in_other_window(tile, window),
        }
    }

    /// The rare case of [`Self::find_or_add`], in which the tile's newest record is in another
    /// window.
    #[cold]
    fn find_or_add_in_other_window(&mut self, tile: Tile, window: u32) -> usize {
        let existing = self
            .indices_of(tile)
            .find(|&index| self.records[index].window == window);
        if let Some(index) = existing {
            return index;
        }
        let sides = self.sides_from_lower_windows(tile, window);
        self.add(tile, window, sides)
    }

    /// The side costs with which a new record starts.
    ///
    /// Cells that lower windows have reached count as reached, so that the search does not spread
    /// back over them. A cost below the start of `window` is raised to that start, which is
    /// stored as 0. The overestimate is harmless, because the lower window's record still passes on
    /// the true cost.
    fn sides_from_lower_windows(&self, tile: Tile, window: u32) -> Sides {
        let mut sides = UNREACHED_SIDES;
        for lower in self.of_tile(tile).filter(|record| record.window < window) {
            let lower_costs = lower.sides.as_flattened();
            for (cost, &lower_cost) in sides.as_flattened_mut().iter_mut().zip(lower_costs) {
                if let Some(absolute) = lower.absolute_cost(lower_cost) {
                    let in_window = absolute.saturating_sub(window_start(window)) as u32;
                    *cost = in_window.min(*cost);
                }
            }
        }
        sides
    }

    /// Adds a record as the tile's newest, and returns its index.
    #[inline]
    fn add(&mut self, tile: Tile, window: u32, sides: Sides) -> usize {
        let index = self.records.len();
        let newest = &mut self.newest[self.tiling.index(tile)];
        let previous = std::mem::replace(newest, index as u32 + 1);
        self.records.push(TileRecord {
            sides,
            tile,
            window,
            previous,
            key: NOT_QUEUED,
            lowered_sides: 0,
            has_source: false,
            cache_index_plus_one: 0,
        });
        index
    }

    /// The indices of a tile's records, newest first.
    #[inline]
    fn indices_of(&self, tile: Tile) -> impl Iterator<Item = usize> {
        let to_index = |number: u32| (number as usize).checked_sub(1);
        let newest = to_index(self.newest[self.tiling.index(tile)]);
        std::iter::successors(newest, move |&index| to_index(self.records[index].previous))
    }
}

impl Index<usize> for TileRecords {
    type Output = TileRecord;

    #[inline]
    fn index(&self, index: usize) -> &TileRecord {
        &self.records[index]
    }
}

impl IndexMut<usize> for TileRecords {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut TileRecord {
        &mut self.records[index]
    }
}
