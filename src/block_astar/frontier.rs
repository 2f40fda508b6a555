//! Costs that spread from some cells, a tile at a time, cheapest first (after Yap et al.'s Block A*).
//!
//! A visit crosses a tile, and hands each side that it has lowered to the neighbour there. That is
//! queued under the least cost plus estimate of the lowered cells. Only the sides are stored.
//!
//! Why it is exact: a tile is queued again whenever a side gets cheaper. So on a cheapest path, the
//! last side cell to have its true cost is waiting in a tile whose key is at most the path's cost.
//!
//! Vectors hold 32 bits a cell, and a long path costs more. So a tile has a record for each *window*
//! of costs that reaches it, counted from the window's start. Most searches stay in the first.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u32x8};
use prefetch_index::prefetch_index;
use rustc_hash::FxHashMap;

use super::bucket_queue::OpenList;
use super::heuristic::Estimate;
use super::tile_sweep::{Field, NEVER, UNREACHED, cross, field, sides_of};
use super::uniform_tile::{self, OpenTiles};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::grid::tiles::{Line, NORTH, PITCH, SIZE, SOUTH, Sides, Tile, Tiling};

/// The dearest way across a tile adds under half of this, which stays below `NEVER`.
const WINDOW: u32 = 1 << 29;
const KEPT_FIELDS: usize = 1024;

#[repr(align(32))]
pub(super) struct Record {
    pub sides: Sides,
    pub tile: Tile,
    window: u32,
    /// The number of the tile's record before this one, or 0.
    earlier: u32,
    /// The least under which it has been queued since its last visit.
    key: u64,
    /// A bit for each side that has been lowered since then.
    changed: u8,
    pub is_seeded: bool,
    /// The number of the field that its last visit has left, or 0.
    field: u16,
}

impl Record {
    /// What its costs are counted from.
    pub fn base(&self) -> u64 {
        u64::from(self.window) * u64::from(WINDOW)
    }
}

/// Its memory follows the area that it covers, and is used again.
#[derive(Default)]
pub(crate) struct Wave {
    tiling: Tiling,
    /// For each tile the number of its latest record, counted from 1.
    latest: Vec<u32>,
    records: Vec<Record>,
    /// A bit for each cell of a tile at which the wave starts.
    seeds: FxHashMap<Tile, u64>,
    /// Those of the first visits to tiles of mixed costs, which spare a short search most of its trace.
    fields: Vec<Field>,
    open: OpenList,
    open_tiles: Option<OpenTiles>,
    pub(super) visits: u64,
}

/// Why a wave has stopped spreading.
#[derive(PartialEq, Eq)]
pub(super) enum Pause {
    /// No tile is left that could give a cost below the ceiling.
    Settled,
    /// It has just crossed the tile of the estimate's goal.
    AtGoal,
    OutOfVisits,
}

impl Wave {
    pub(super) fn reset(&mut self, graph: &Graph) {
        for record in self.records.drain(..) {
            self.latest[self.tiling.index(record.tile)] = 0;
        }
        self.seeds.clear();
        self.fields.clear();
        self.tiling = Tiling::of(graph.costmap.geometry());
        if self.latest.len() != self.tiling.tiles() {
            self.latest = vec![0; self.tiling.tiles()];
        }
        self.open_tiles.take_if(|tiles| tiles.model != graph.model);
    }

    /// Starts from these passable cells, on top of what has been covered since the last reset. That
    /// must have settled.
    pub(super) fn start(&mut self, graph: &Graph, cells: &[Cell], estimate: &Estimate) {
        debug_assert!(self.records.iter().all(|record| record.changed == 0));
        self.open.reset();
        let mut tiles = Vec::new();
        for &cell in cells {
            let (tile, [x, y]) = (Tile::of(cell), Tile::of(cell).spot(cell));
            *self.seeds.entry(tile).or_default() |= 1 << (y * SIZE + x);
            tiles.push(tile);
        }
        tiles.sort_by_key(|&tile| self.tiling.index(tile));
        tiles.dedup();
        for tile in tiles {
            let slot = self.slot(tile, 0);
            self.records[slot].is_seeded = true;
            let sides = sides_of(&self.field(graph, &self.records[slot]));
            dispatch!(Level::new(), simd => self.hand_on(slot, sides.map(|side| side.simd_into(simd)), estimate));
            self.visits += 1;
        }
    }

    /// Makes at most `visits`, and leaves out the tiles whose keys reach `ceiling`.
    pub(super) fn spread(
        &mut self,
        graph: &Graph,
        estimate: &Estimate,
        ceiling: u64,
        visits: u64,
    ) -> Pause {
        let open_tiles = self
            .open_tiles
            .take()
            .unwrap_or_else(|| dispatch!(Level::new(), simd => OpenTiles::new(simd, graph)));
        let last = self.visits + visits;
        let pause = dispatch!(Level::new(), simd => self.run(simd, (graph, &open_tiles), estimate, ceiling, last));
        self.open_tiles = Some(open_tiles);
        pause
    }

    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        (graph, open_tiles): (&Graph, &OpenTiles),
        estimate: &Estimate,
        ceiling: u64,
        last_visit: u64,
    ) -> Pause {
        let goal = estimate.goal().map(Tile::of);
        while self.visits < last_visit {
            let Some(slot) = self.open.pop().filter(|_| self.open.floor() < ceiling) else {
                return Pause::Settled;
            };
            let record = &mut self.records[slot];
            if record.key >= ceiling {
                continue;
            }
            if !self.open.is_due(record.key) {
                self.open.push(record.key, slot);
                continue;
            }
            let tile = record.tile;
            self.visit(simd, (graph, open_tiles), slot, estimate);
            if Some(tile) == goal {
                return Pause::AtGoal;
            }
        }
        Pause::OutOfVisits
    }

    #[inline(always)]
    fn visit<S: Simd>(
        &mut self,
        simd: S,
        (graph, open_tiles): (&Graph, &OpenTiles),
        slot: usize,
        estimate: &Estimate,
    ) {
        let record = &mut self.records[slot];
        let (tile, changed) = (record.tile, std::mem::take(&mut record.changed));
        record.key = u64::MAX;
        for side in [SOUTH, NORTH] {
            prefetch_index(&self.latest, self.tiling.index(tile.beyond(side)));
        }
        estimate.prefetch(tile, changed);
        let lowered = if let Some(ways) = graph
            .uniform_cost(tile)
            .and_then(|cost| open_tiles.ways_over(cost))
        {
            uniform_tile::cross(simd, ways, &record.sides, changed)
        } else {
            let [rows, columns] = cross(simd, graph, tile, &record.sides, changed);
            record.field = 0;
            if self.fields.len() < KEPT_FIELDS {
                self.fields.push(rows.map(Line::from));
                record.field = self.fields.len() as u16;
            }
            [rows[0], rows[PITCH], columns[0], columns[PITCH]]
        };
        self.hand_on(slot, lowered, estimate);
        self.visits += 1;
    }

    /// Stores a tile's sides, and offers each neighbour the cells that have become cheaper.
    #[inline(always)]
    fn hand_on<S: Simd>(&mut self, slot: usize, lowered: [u32x8<S>; 4], estimate: &Estimate) {
        let record = &mut self.records[slot];
        let (simd, tile, window, mut changed) = (lowered[0].simd, record.tile, record.window, 0u8);
        for (side, (known, lowered)) in record.sides.iter_mut().zip(lowered).enumerate() {
            changed |= u8::from(lowered.simd_eq(*known).any_false()) << side;
            *known = lowered.into();
        }
        while changed != 0 {
            let side = changed.trailing_zeros() as usize % 4;
            changed &= changed - 1;
            let costs = u32x8::simd_from(simd, self.records[slot].sides[side]);
            let is_beyond = (costs - WINDOW).simd_lt(NEVER - WINDOW);
            if is_beyond.all_false() {
                self.offer((tile.beyond(side), window), side ^ 1, costs, estimate);
                continue;
            }
            let never = u32x8::splat(simd, NEVER);
            self.offer(
                (tile.beyond(side), window),
                side ^ 1,
                is_beyond.select(never, costs),
                estimate,
            );
            self.offer(
                (tile.beyond(side), window + 1),
                side ^ 1,
                is_beyond.select(costs - WINDOW, never),
                estimate,
            );
        }
    }

    #[inline(always)]
    fn offer<S: Simd>(
        &mut self,
        (tile, window): (Tile, u32),
        side: usize,
        costs: u32x8<S>,
        estimate: &Estimate,
    ) {
        let slot = self.slot(tile, window);
        let record = &mut self.records[slot];
        let lowered = costs.min(record.sides[side]);
        let is_same = lowered.simd_eq(record.sides[side]);
        if is_same.all_true() {
            return;
        }
        (record.sides[side], record.changed) = (lowered.into(), record.changed | 1 << side);
        let totals = costs + estimate.on_side(costs.simd, tile, side);
        let key = record.base() + u64::from(is_same.select(totals | u32::MAX, totals).reduce_min());
        if key < record.key {
            record.key = key;
            self.open.push(key, slot);
        }
    }

    #[inline]
    fn slot(&mut self, tile: Tile, window: u32) -> usize {
        let latest = (self.latest[self.tiling.index(tile)] as usize).wrapping_sub(1);
        match self.records.get(latest) {
            Some(record) if record.window == window => latest,
            None => self.add(tile, window, UNREACHED),
            Some(_) => self.slot_in_another_window(tile, window),
        }
    }

    /// A new record takes over what the lower windows have reached, so the wave does not flow back.
    /// Those cells then seem dearer than they are, and the lower window carries their true costs on.
    #[cold]
    fn slot_in_another_window(&mut self, tile: Tile, window: u32) -> usize {
        if let Some(slot) = self
            .slots(tile)
            .find(|&slot| self.records[slot].window == window)
        {
            return slot;
        }
        let (mut sides, base) = (UNREACHED, u64::from(window) * u64::from(WINDOW));
        for lower in self
            .records_of(tile)
            .filter(|record| record.window < window)
        {
            let pairs = sides
                .as_flattened_mut()
                .iter_mut()
                .zip(lower.sides.as_flattened());
            for (cost, &known) in pairs.filter(|(_, known)| **known < NEVER) {
                *cost = ((lower.base() + u64::from(known)).saturating_sub(base) as u32).min(*cost);
            }
        }
        self.add(tile, window, sides)
    }

    #[inline]
    fn add(&mut self, tile: Tile, window: u32, sides: Sides) -> usize {
        let slot = self.records.len();
        let earlier = std::mem::replace(&mut self.latest[self.tiling.index(tile)], slot as u32 + 1);
        self.records.push(Record {
            sides,
            tile,
            window,
            earlier,
            key: u64::MAX,
            changed: 0,
            is_seeded: false,
            field: 0,
        });
        slot
    }

    fn slots(&self, tile: Tile) -> impl Iterator<Item = usize> {
        let slot = |number: u32| (number as usize).checked_sub(1);
        std::iter::successors(slot(self.latest[self.tiling.index(tile)]), move |&last| {
            slot(self.records[last].earlier)
        })
    }

    pub(super) fn records_of(&self, tile: Tile) -> impl Iterator<Item = &Record> {
        self.slots(tile).map(|slot| &self.records[slot])
    }

    pub(super) fn records(&self) -> &[Record] {
        &self.records
    }

    /// No tile that is still queued has a lower key.
    pub(super) fn floor(&self) -> u64 {
        self.open.floor()
    }

    /// The costs inside a record's tile.
    pub(super) fn field(&self, graph: &Graph, record: &Record) -> Field {
        match self.fields.get(usize::from(record.field).wrapping_sub(1)) {
            _ if record.is_seeded => {
                field(graph, record.tile, &record.sides, self.seeds[&record.tile])
            }
            Some(kept) if record.changed == 0 => *kept,
            _ => field(graph, record.tile, &record.sides, 0),
        }
    }

    /// That of the best path so far.
    pub(super) fn cost_at(&self, graph: &Graph, cell: Cell) -> Option<u64> {
        let [x, y] = Tile::of(cell).spot(cell);
        let cost = |record: &Record| {
            Some(self.field(graph, record)[y][x])
                .filter(|&cost| cost < NEVER)
                .map(|cost| record.base() + u64::from(cost))
        };
        self.records_of(Tile::of(cell)).filter_map(cost).min()
    }

    /// The cells of the tiles that have been crossed, as far as they were reached.
    pub(super) fn cells<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Cell> + 'a {
        self.records
            .iter()
            .filter(|record| record.changed == 0)
            .flat_map(move |record| {
                let field = self.field(graph, record);
                let spots = (0..SIZE * SIZE).map(|index| [index % SIZE, index / SIZE]);
                spots
                    .filter(move |&[x, y]| field[y][x] < NEVER)
                    .map(|spot| record.tile.cell(spot))
            })
    }
}
