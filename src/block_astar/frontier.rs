//! The core of Block A* (Yap et al.): expands open tiles in the order of their keys.
//!
//! An expansion computes the cheapest paths across a tile, and passes each side that became cheaper
//! to the neighbour that shares it. The neighbour is queued under the least cost plus heuristic of
//! its lowered cells. Only the costs on the sides are stored. Those inside a tile are computed
//! again when they are needed.
//!
//! Why it is exact: a tile is queued again whenever one of its sides becomes cheaper. Take a
//! cheapest path to the goal, and the last side cell on it that already has its true cost. That
//! cell belongs to an open tile, whose key is at most the cost of the path. So the goal's cost is
//! final once no key is below it.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};
use rustc_hash::FxHashMap;

use super::bucket_queue::BucketQueue;
use super::heuristic::TileHeuristic;
use super::tile_records::{NOT_QUEUED, TileRecord, TileRecords, WINDOW_SIZE};
use super::tile_sweep::{self, CellCosts, NO_SOURCES, UNREACHED};
use super::uniform_tile::{self, LocalDistanceTables};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::grid::tiles::{Line, NORTH, PITCH, SIZE, SOUTH, Tile, Tiling};

/// The cost limit with which [`Frontier::expand`] expands every open tile.
pub(super) const NO_COST_LIMIT: u64 = u64::MAX;
/// The most expansions of one search whose cell costs are cached.
const CELL_COST_CACHE_SIZE: usize = 1024;

/// The state of one search: the side costs of the tiles that it has reached, and its open tiles.
/// Its memory grows with the area reached, and is reused by the next search.
#[derive(Default)]
pub(super) struct Frontier {
    records: TileRecords,
    /// For each tile that contains sources, their bits (see [`tile_sweep::cell_bit`]).
    sources: FxHashMap<Tile, u64>,
    /// The cell costs from the first expansions that swept a tile. With them, a short search can
    /// backtrack without sweeping most of its tiles again.
    cell_cost_cache: Vec<CellCosts>,
    /// The indices of the open records. A record may be in the queue several times.
    open: BucketQueue,
    /// `None` until the first expansion with the current cost model.
    distance_tables: Option<LocalDistanceTables>,
    /// The number of expansions since the last call of [`Self::take_expansion_count`].
    expansions: u64,
}

/// Why [`Frontier::expand`] returned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExpansionOutcome {
    /// No open tile has a key below the cost limit.
    Finished,
    /// The tile of the heuristic's goal was just expanded, so the goal's cost may have fallen.
    GoalTileExpanded,
    /// The allowed number of tiles was expanded.
    BatchEnded,
}

impl Frontier {
    /// Forgets all costs and sources, and prepares for a search on `graph`.
    pub fn reset(&mut self, graph: &Graph) {
        self.records.reset(Tiling::of(graph.costmap.geometry()));
        self.sources.clear();
        self.cell_cost_cache.clear();
        self.distance_tables
            .take_if(|tables| tables.model != graph.model);
    }

    /// Gives the cost 0 to `cells`, which must be passable, and expands their tiles.
    ///
    /// The costs found since the last reset are kept. No tile may still be open from earlier
    /// sources.
    pub fn add_sources(&mut self, graph: &Graph, cells: &[Cell], heuristic: &TileHeuristic) {
        debug_assert!(
            self.records
                .all()
                .iter()
                .all(|record| record.lowered_sides == 0)
        );
        self.open.clear();
        let mut tiles = Vec::new();
        for &cell in cells {
            let tile = Tile::of(cell);
            *self.sources.entry(tile).or_default() |= tile_sweep::cell_bit(tile.local_cell(cell));
            tiles.push(tile);
        }
        let tiling = self.records.tiling();
        tiles.sort_by_key(|&tile| tiling.index(tile));
        tiles.dedup();
        for tile in tiles {
            let index = self.records.find_or_add(tile, 0);
            self.records[index].has_source = true;
            let sides = tile_sweep::sides_of(&self.cell_costs(graph, &self.records[index]));
            dispatch!(Level::new(), simd => {
                self.relax_neighbours(index, sides.map(|side| side.simd_into(simd)), heuristic);
            });
            self.expansions += 1;
        }
    }

    /// Expands at most `max_expansions` tiles. A tile whose key is `cost_limit` or more is dropped
    /// from the queue without being expanded.
    pub fn expand(
        &mut self,
        graph: &Graph,
        heuristic: &TileHeuristic,
        cost_limit: u64,
        max_expansions: u64,
    ) -> ExpansionOutcome {
        // The tables are moved out of `self`, so that they can be read while `self` changes.
        let tables = match self.distance_tables.take() {
            Some(tables) => tables,
            None => dispatch!(Level::new(), simd => LocalDistanceTables::new(simd, graph)),
        };
        let outcome = dispatch!(Level::new(), simd => {
            self.expand_with_simd(simd, graph, &tables, heuristic, cost_limit, max_expansions)
        });
        self.distance_tables = Some(tables);
        outcome
    }

    /// The loop of [`Self::expand`], which is compiled once for each instruction set.
    #[inline(always)]
    fn expand_with_simd<S: Simd>(
        &mut self,
        simd: S,
        graph: &Graph,
        tables: &LocalDistanceTables,
        heuristic: &TileHeuristic,
        cost_limit: u64,
        max_expansions: u64,
    ) -> ExpansionOutcome {
        let goal_tile = heuristic.goal().map(Tile::of);
        let batch_end = self.expansions + max_expansions;
        while self.expansions < batch_end {
            let Some(index) = self.open.pop() else {
                return ExpansionOutcome::Finished;
            };
            if self.open.key_lower_bound() >= cost_limit {
                return ExpansionOutcome::Finished;
            }
            let record = &self.records[index];
            // This also skips a stale queue entry, whose record has the key `NOT_QUEUED`.
            if record.key >= cost_limit {
                continue;
            }
            if !self.open.is_due(record.key) {
                self.open.push(record.key, index);
                continue;
            }
            let tile = record.tile;
            self.expand_tile(simd, graph, tables, index, heuristic);
            if Some(tile) == goal_tile {
                return ExpansionOutcome::GoalTileExpanded;
            }
        }
        ExpansionOutcome::BatchEnded
    }

    /// Expands the record at `index`.
    #[inline(always)]
    fn expand_tile<S: Simd>(
        &mut self,
        simd: S,
        graph: &Graph,
        tables: &LocalDistanceTables,
        index: usize,
        heuristic: &TileHeuristic,
    ) {
        let tile = self.records[index].tile;
        // The look-ups for the west and east neighbours are next to this tile's in memory.
        self.records.prefetch(tile.beyond(SOUTH));
        self.records.prefetch(tile.beyond(NORTH));

        let record = &mut self.records[index];
        let lowered_sides = std::mem::take(&mut record.lowered_sides);
        record.key = NOT_QUEUED;
        // The heuristic of the lowered sides has been read already, when they were lowered.
        heuristic.prefetch_except(tile, lowered_sides);

        let distances = graph
            .uniform_cells(tile)
            .and_then(|cells| tables.for_cells(graph, cells));
        let new_sides = if let Some(distances) = distances {
            uniform_tile::relax_sides(simd, distances, &record.sides, lowered_sides)
        } else {
            let [rows, columns] =
                tile_sweep::sweep_from_sides(simd, graph, tile, &record.sides, lowered_sides);
            record.cache_index_plus_one = 0;
            if self.cell_cost_cache.len() < CELL_COST_CACHE_SIZE {
                self.cell_cost_cache.push(rows.map(Line::from));
                record.cache_index_plus_one = self.cell_cost_cache.len() as u16;
            }
            [rows[0], rows[PITCH], columns[0], columns[PITCH]]
        };
        self.relax_neighbours(index, new_sides, heuristic);
        self.expansions += 1;
    }

    /// Stores `new_sides` in the record at `index`, and passes each side that became cheaper to the
    /// neighbour that shares it.
    #[inline(always)]
    fn relax_neighbours<S: Simd>(
        &mut self,
        index: usize,
        new_sides: [u32x8<S>; 4],
        heuristic: &TileHeuristic,
    ) {
        let simd = new_sides[0].simd;
        let record = &mut self.records[index];
        let tile = record.tile;
        let window = record.window;
        let mut cheaper_sides = 0u8;
        for (side, (stored, new)) in record.sides.iter_mut().zip(new_sides).enumerate() {
            cheaper_sides |= u8::from(new.simd_eq(*stored).any_false()) << side;
            *stored = new.into();
        }

        while cheaper_sides != 0 {
            // Take the lowest bit. The `% 4` lets the compiler drop the bounds checks.
            let side = cheaper_sides.trailing_zeros() as usize % 4;
            cheaper_sides &= cheaper_sides - 1;
            let neighbour = tile.beyond(side);
            let opposite_side = side ^ 1;
            let costs = u32x8::simd_from(simd, self.records[index].sides[side]);
            // The subtraction wraps, so this tests `WINDOW_SIZE <= cost && cost < UNREACHED`.
            let is_in_next_window = (costs - WINDOW_SIZE).simd_lt(UNREACHED - WINDOW_SIZE);
            if is_in_next_window.all_false() {
                self.relax_side(neighbour, window, opposite_side, costs, heuristic);
                continue;
            }
            let unreached = u32x8::splat(simd, UNREACHED);
            let in_this_window = is_in_next_window.select(unreached, costs);
            self.relax_side(neighbour, window, opposite_side, in_this_window, heuristic);
            let in_next_window = is_in_next_window.select(costs - WINDOW_SIZE, unreached);
            self.relax_side(
                neighbour,
                window + 1,
                opposite_side,
                in_next_window,
                heuristic,
            );
        }
    }

    /// Lowers the costs on one side of a tile to `costs`, in the lanes where those are cheaper.
    /// Queues the tile if that gives it a lower key.
    #[inline(always)]
    fn relax_side<S: Simd>(
        &mut self,
        tile: Tile,
        window: u32,
        side: usize,
        costs: u32x8<S>,
        heuristic: &TileHeuristic,
    ) {
        let simd = costs.simd;
        let index = self.records.find_or_add(tile, window);
        let record = &mut self.records[index];
        let new_costs = costs.min(record.sides[side]);
        let is_unchanged = new_costs.simd_eq(record.sides[side]);
        if is_unchanged.all_true() {
            return;
        }
        record.sides[side] = new_costs.into();
        record.lowered_sides |= 1 << side;

        let totals = costs + heuristic.on_side(simd, tile, side);
        let lowered_totals = is_unchanged.select(u32x8::splat(simd, u32::MAX), totals);
        let key = record.base_cost() + u64::from(lowered_totals.reduce_min());
        if key < record.key {
            record.key = key;
            self.open.push(key, index);
        }
    }

    /// Returns the number of expansions since the last call.
    pub fn take_expansion_count(&mut self) -> u64 {
        std::mem::take(&mut self.expansions)
    }

    pub fn records(&self) -> &TileRecords {
        &self.records
    }

    /// A lower bound on the keys of the tiles that are still queued.
    pub fn key_lower_bound(&self) -> u64 {
        self.open.key_lower_bound()
    }

    /// The costs of all cells of a record's tile, counted from the record's base cost.
    pub fn cell_costs(&self, graph: &Graph, record: &TileRecord) -> CellCosts {
        if record.has_source {
            let sources = self.sources[&record.tile];
            return tile_sweep::cell_costs(graph, record.tile, &record.sides, sources);
        }
        // If nothing was cached, the subtraction wraps to an index that is out of range.
        let cache_index = usize::from(record.cache_index_plus_one).wrapping_sub(1);
        match self.cell_cost_cache.get(cache_index) {
            Some(cached) if record.lowered_sides == 0 => *cached,
            _ => tile_sweep::cell_costs(graph, record.tile, &record.sides, NO_SOURCES),
        }
    }

    /// The cost of the cheapest path to `cell` found so far, or `None` if it has not been reached.
    pub fn cost_at(&self, graph: &Graph, cell: Cell) -> Option<u64> {
        let tile = Tile::of(cell);
        let [x, y] = tile.local_cell(cell);
        self.records
            .of_tile(tile)
            .filter_map(|record| record.absolute_cost(self.cell_costs(graph, record)[y][x]))
            .min()
    }

    /// The reached cells of all tiles that are not open. A cell on a side may appear more than
    /// once.
    pub fn reached_cells<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Cell> + 'a {
        self.records
            .all()
            .iter()
            .filter(|record| record.lowered_sides == 0)
            .flat_map(move |record| {
                let costs = self.cell_costs(graph, record);
                let local_cells = (0..SIZE * SIZE).map(|index| [index % SIZE, index / SIZE]);
                local_cells
                    .filter(move |&[x, y]| costs[y][x] < UNREACHED)
                    .map(|local_cell| record.tile.cell(local_cell))
            })
    }
}
