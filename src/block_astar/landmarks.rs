//! Landmark tables, and the lower bounds that they give (Goldberg and Harrelson's ALT).
//!
//! The *distance* d(a, b) is the cost of the cheapest path from a to b. A table holds the distances
//! between one landmark and the side cells of all tiles. `landmark_selection` fills the tables.
//!
//! Why it is exact: for any landmark L, the triangle inequality gives
//!
//! - d(a, b) ≥ d(a, L) − d(b, L), which is useful if the path leads towards the landmark, and
//! - d(a, b) ≥ d(L, b) − d(L, a), which is useful if the path leads away from the landmark.
//!
//! Higher costs only make paths more expensive, so the bounds also hold on any costmap whose costs
//! are at least those that the tables were built on. Without one-way zones, distances are symmetric
//! and one table gives both bounds. With one-way zones, the tables hold d(·, L) and d(L, ·)
//! alternately, and not always for the same L.
//!
//! The search needs estimates only on the sides of tiles, so the tables hold only side cells. The
//! goal may lie inside a tile. Every path to it ends with a part inside that tile, which starts at
//! a side cell. The bound is therefore the least, over those side cells, of the bound to the side
//! cell plus the cost of the last part.
//!
//! A table stores each distance as a *proximity*: [`MAX_PROXIMITY`] minus the distance, but at
//! least zero. Cells that no landmark reaches stay zero, so their memory is never written and the
//! operating system does not have to provide it. A table stops helping about 38,000 free cells away
//! from its landmark, where the proximity falls to zero.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8, u32x8};
use prefetch_index::prefetch_index;

use super::tile_records::TileRecord;
use super::tile_sweep::{self, UNREACHED};
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{CostFloor, Costmap, CostsVersion};
use crate::grid::Cell;
use crate::grid::tiles::{SIZE, SOUTH, Sides, Tile, Tiling, WEST};
use crate::params::LandmarkSettings;

/// The proximity of the landmark itself. An unreached cell then has proximity zero.
const MAX_PROXIMITY: i32 = UNREACHED as i32;
const CACHE_LINE_BYTES: usize = 64;
const SIDES_PER_CACHE_LINE: usize = CACHE_LINE_BYTES / size_of::<SideProximities>();

/// The proximities of the cells of one side to one landmark.
type SideProximities = [i32; SIZE];

/// The landmark tables for one costmap and cost model.
pub(crate) struct Landmarks {
    /// The proximities, ordered by side (see [`Tiling::seam`]), then by table, then by lane. So the
    /// bounds for one side read one block of memory.
    proximities: Vec<i32>,
    /// The number of unused elements at the start of `proximities`, which aligns the rest with
    /// cache lines.
    padding: usize,
    table_count: usize,
    tiling: Tiling,
    /// Whether the graph had one-way zones.
    is_directed: bool,
    /// The version of the costs that the tables were built on.
    built_on: CostsVersion,
    /// The costs of sensor marks that the tables were built on in addition.
    floor: CostFloor,
    model: CostModel,
}

/// Which distances a table holds. Without one-way zones the two are equal, and every table counts
/// as `FromLandmark`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TableDirection {
    ToLandmark,
    FromLandmark,
}

/// The goal's proximity in one table. It has one value for each of the two bounds, because it is
/// derived from the side cells of the goal's tile.
#[derive(Clone, Copy)]
struct GoalProximity {
    /// From a cell of proximity p, the goal costs at least `towards_landmark` − p.
    towards_landmark: i32,
    /// From a cell of proximity p, the goal costs at least p − `away_from_landmark`.
    away_from_landmark: i32,
}

/// The lower bounds on the cost to one goal.
pub(super) struct LandmarkBounds<'a> {
    landmarks: &'a Landmarks,
    /// One element for each table.
    goal_proximities: Vec<GoalProximity>,
}

impl LandmarkBounds<'_> {
    /// Raises the estimate for each cell of a side to the highest lower bound of any table.
    #[inline(always)]
    pub fn raise<S: Simd>(&self, estimates: i32x8<S>, tile: Tile, side: usize) -> i32x8<S> {
        let simd = estimates.simd;
        let tables = self.landmarks.on_side(tile, side);
        let mut best_towards = estimates;
        let mut best_away = estimates;
        for (goal, &proximities) in self.goal_proximities.iter().zip(tables) {
            let proximities = i32x8::simd_from(simd, proximities);
            best_towards =
                best_towards.max(i32x8::splat(simd, goal.towards_landmark) - proximities);
            best_away = best_away.max(proximities - goal.away_from_landmark);
        }
        best_towards.max(best_away)
    }

    /// Asks the processor to load what [`Self::raise`] will read for a side. Without this, the
    /// search would spend most of its time waiting for memory.
    #[inline(always)]
    pub fn prefetch(&self, tile: Tile, side: usize) {
        let tables = self.landmarks.on_side(tile, side);
        for table in (0..tables.len()).step_by(SIDES_PER_CACHE_LINE) {
            prefetch_index(tables, table);
        }
    }
}

impl Landmarks {
    /// How many landmarks the settings and their memory budget allow on this costmap.
    pub fn count(costmap: &Costmap, settings: &LandmarkSettings) -> usize {
        let affordable_count = Self::affordable_count(costmap, settings);
        settings.landmarks.min(affordable_count)
    }

    /// How many tables for this costmap fit in the memory budget.
    pub fn affordable_count(costmap: &Costmap, settings: &LandmarkSettings) -> usize {
        let bytes_per_table = Tiling::of(costmap.geometry()).seams() * size_of::<SideProximities>();
        let budget_bytes = settings.landmark_memory_mb << 20;
        budget_bytes / bytes_per_table
    }

    /// Tables in which every proximity is zero, so that they give no useful bound yet.
    pub(super) fn empty(graph: &Graph, floor: CostFloor, table_count: usize) -> Self {
        let tiling = Tiling::of(graph.costmap.geometry());
        let max_padding = SIDES_PER_CACHE_LINE * SIZE;
        let proximities = vec![0; tiling.seams() * table_count * SIZE + max_padding];
        let padding = proximities
            .as_ptr()
            .align_offset(CACHE_LINE_BYTES)
            .min(max_padding);
        Self {
            proximities,
            padding,
            table_count,
            tiling,
            is_directed: graph.is_directed(),
            built_on: graph.costmap.version(),
            floor,
            model: graph.model,
        }
    }

    /// Enters the side costs of a record, from a search that started at the table's landmark. Where
    /// the table already holds a shorter distance, that distance is kept.
    pub(super) fn store_distances(&mut self, table: usize, record: &TileRecord) {
        let base_proximity = MAX_PROXIMITY - record.base_cost().min(MAX_PROXIMITY as u64) as i32;
        let (all_sides, _) = self.proximities[self.padding..].as_chunks_mut::<SIZE>();
        // The north and east sides are stored as the south and west sides of the neighbours.
        for side in [SOUTH, WEST] {
            let index = self.tiling.seam(record.tile, side) * self.table_count + table;
            let stored = &mut all_sides[index];
            let costs = &record.sides[side];
            *stored =
                std::array::from_fn(|lane| stored[lane].max(base_proximity - costs[lane] as i32));
        }
    }

    pub(super) fn direction_of(&self, table: usize) -> TableDirection {
        if self.is_directed && table.is_multiple_of(2) {
            TableDirection::ToLandmark
        } else {
            TableDirection::FromLandmark
        }
    }

    /// Whether the bounds hold on `graph`: none of its costs is lower than when the tables were
    /// built.
    pub fn fit(&self, graph: &Graph) -> bool {
        let costmap = graph.costmap;
        let no_cost_has_fallen = costmap.static_version().is_at_least(self.built_on)
            || costmap.version() == self.built_on;
        no_cost_has_fallen && graph.model.is_at_least(self.model) && self.floor.holds_on(costmap)
    }

    /// Whether the landmark that gives the highest bound between `start` and `goal` is nearer to
    /// `start` than to `goal`.
    pub(super) fn best_is_behind_start(&self, graph: &Graph, start: Cell, goal: Cell) -> bool {
        let at_start = self.goal_proximities(&graph.reversed(), start);
        let at_goal = self.goal_proximities(graph, goal);
        let bound = |nearer: GoalProximity, farther: GoalProximity| {
            i64::from(nearer.towards_landmark) - i64::from(farther.away_from_landmark)
        };
        let mut best_behind_start = i64::MIN;
        let mut best_beyond_goal = i64::MIN;
        for (start, goal) in at_start.into_iter().zip(at_goal) {
            best_behind_start = best_behind_start.max(bound(start, goal));
            best_beyond_goal = best_beyond_goal.max(bound(goal, start));
        }
        best_behind_start > best_beyond_goal
    }

    /// Prepares the bounds for a search on `graph` to `goal`.
    pub(super) fn bounds_to(&self, graph: &Graph, goal: Cell) -> LandmarkBounds<'_> {
        LandmarkBounds {
            landmarks: self,
            goal_proximities: self.goal_proximities(graph, goal),
        }
    }

    /// The goal's proximity in each table, for a search on `graph`.
    fn goal_proximities(&self, graph: &Graph, goal: Cell) -> Vec<GoalProximity> {
        let goal_tile = Tile::of(goal);
        let costs_to_goal = tile_sweep::costs_to_sides(&graph.reversed(), goal);
        let proximity_in = |table: usize| {
            let mut proximity = dispatch!(Level::new(), simd => {
                self.goal_proximity(simd, table, goal_tile, &costs_to_goal)
            });
            if self.is_directed {
                // Only one bound holds. The other gets a value with which it is never positive.
                // On the reversed graph, distances to a landmark are distances from it.
                let is_to_landmark = self.direction_of(table) == TableDirection::ToLandmark;
                if is_to_landmark == graph.is_reversed {
                    proximity.towards_landmark = 0;
                } else {
                    proximity.away_from_landmark = MAX_PROXIMITY;
                }
            }
            proximity
        };
        (0..self.table_count).map(proximity_in).collect()
    }

    /// The goal's proximity in one table. For each bound it takes the side cell of the goal's tile
    /// that makes the bound lowest. `costs_to_goal` holds the costs from those cells to the goal.
    #[inline(always)]
    fn goal_proximity<S: Simd>(
        &self,
        simd: S,
        table: usize,
        goal_tile: Tile,
        costs_to_goal: &Sides,
    ) -> GoalProximity {
        let mut towards = i32x8::splat(simd, i32::MAX);
        let mut away = i32x8::splat(simd, -MAX_PROXIMITY);
        for (side, &costs) in costs_to_goal.iter().enumerate() {
            let proximities = i32x8::simd_from(simd, self.on_side(goal_tile, side)[table]);
            let costs = u32x8::simd_from(simd, costs).cast_signed();
            towards = towards.min(proximities + costs);
            away = away.max(proximities - costs);
        }
        GoalProximity {
            towards_landmark: towards.reduce_min(),
            away_from_landmark: away.reduce_max(),
        }
    }

    /// The proximities of one side, with one element for each table.
    #[inline]
    fn on_side(&self, tile: Tile, side: usize) -> &[SideProximities] {
        let (all_sides, _) = self.proximities[self.padding..].as_chunks();
        let first = self.tiling.seam(tile, side) * self.table_count;
        &all_sides[first..][..self.table_count]
    }
}
