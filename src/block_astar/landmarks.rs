//! Lower bounds from exact distances to a few far-flung cells (Goldberg and Harrelson's ALT).
//!
//! Why it is exact: for any landmark L the cost from a to b is at least d(a, L) − d(b, L), and at
//! least d(L, b) − d(L, a). Higher costs only lengthen paths, so that holds on any costmap above the
//! costs that the tables were built on. With no one-way zones one table gives both bounds. With them
//! the tables hold d(·, L) and d(L, ·) in turn, not always for the same L.
//!
//! A search stops only on the sides of tiles, so only those are in the tables. A path ends with a way
//! from a side of the goal's tile, and the bound takes the best of those.
//!
//! A table holds *heights*: a peak at its landmark, less the distance, and never under zero. So what no
//! landmark reaches takes no memory, and about 38,000 free steps away a table stops helping.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i32x8, u32x8};
use prefetch_index::prefetch_index;

use super::tile_sweep::{NEVER, to_own_sides};
use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{Costmap, CostsVersion};
use crate::grid::Cell;
use crate::grid::tiles::{SIZE, SOUTH, Sides, Tile, Tiling, WEST};
use crate::params::LandmarkSettings;

const PEAK: i32 = NEVER as i32;

pub(crate) struct Landmarks {
    /// By seam and then by landmark, so that a bound reads one place.
    heights: Vec<i32>,
    /// Where they start, which aligns them with cache lines.
    first: usize,
    count: usize,
    tiling: Tiling,
    is_directed: bool,
    built_on: CostsVersion,
    model: CostModel,
}

/// The goal's height in one table, as it counts from below and from above. From a height h, no path to
/// the goal costs less than `climb_to` − h, or than h − `fall_to`.
#[derive(Clone, Copy)]
struct GoalHeight {
    climb_to: i32,
    fall_to: i32,
}

/// The tables, for one search.
pub(super) struct Bounds<'a> {
    tables: &'a Landmarks,
    goal_heights: Vec<GoalHeight>,
}

impl Bounds<'_> {
    /// Raises estimates for the cells of a side to what no path from there to the goal undercuts.
    #[inline(always)]
    pub fn raise<S: Simd>(&self, mut estimates: i32x8<S>, tile: Tile, side: usize) -> i32x8<S> {
        let (simd, heights) = (estimates.simd, self.tables.on_side(tile, side));
        let mut falls = estimates;
        for (&GoalHeight { climb_to, fall_to }, &heights) in self.goal_heights.iter().zip(heights) {
            let heights = i32x8::simd_from(simd, heights);
            (estimates, falls) = (
                estimates.max(i32x8::splat(simd, climb_to) - heights),
                falls.max(heights - fall_to),
            );
        }
        estimates.max(falls)
    }

    /// The search would mostly wait for memory, so this asks early for what `raise` will read.
    #[inline(always)]
    pub fn prefetch(&self, tile: Tile, side: usize) {
        let heights = self.tables.on_side(tile, side);
        (0..heights.len())
            .step_by(2)
            .for_each(|landmark| prefetch_index(heights, landmark));
    }
}

impl Landmarks {
    /// How many landmarks the settings and their memory budget allow on this costmap.
    pub fn count(costmap: &Costmap, settings: &LandmarkSettings) -> usize {
        let bytes_each = Tiling::of(costmap.geometry()).seams() * size_of::<[i32; SIZE]>();
        settings
            .landmarks
            .min((settings.landmark_memory_mb << 20) / bytes_each)
    }

    /// Tables that know nothing yet, and whose bounds are zero.
    pub(super) fn empty(graph: &Graph, count: usize) -> Self {
        let tiling = Tiling::of(graph.costmap.geometry());
        let heights = vec![0; (tiling.seams() * count + 2) * SIZE];
        Self {
            first: heights.as_ptr().align_offset(64).min(2 * SIZE),
            heights,
            count,
            tiling,
            is_directed: graph.is_directed(),
            built_on: graph.costmap.version(),
            model: graph.model,
        }
    }

    /// Takes the distances of a tile's sides, which are counted from `base`.
    pub(super) fn enter(&mut self, landmark: usize, tile: Tile, sides: &Sides, base: u64) {
        let top = PEAK - base.min(PEAK as u64) as i32;
        // The other two are the neighbours'.
        for side in [SOUTH, WEST] {
            let index = self.tiling.seam(tile, side) * self.count + landmark;
            let heights = &mut self.heights[self.first..].as_chunks_mut::<SIZE>().0[index];
            *heights =
                std::array::from_fn(|worker| heights[worker].max(top - sides[side][worker] as i32));
        }
    }

    /// Whether a table holds only the distances to its landmark.
    pub(super) fn is_inwards(&self, landmark: usize) -> bool {
        self.is_directed && landmark.is_multiple_of(2)
    }

    /// Whether the bounds hold on this graph.
    pub fn fit(&self, graph: &Graph) -> bool {
        let (costmap, built_on) = (graph.costmap, self.built_on);
        (costmap.static_version().is_at_least(built_on) || costmap.version() == built_on)
            && self.model == graph.model
    }

    /// Whether the landmark with the highest bound between two cells is nearer to `start`.
    pub(super) fn best_is_behind(&self, graph: &Graph, start: Cell, goal: Cell) -> bool {
        let ends = self
            .goal_heights(&graph.reversed(), start)
            .into_iter()
            .zip(self.goal_heights(graph, goal));
        let gap =
            |high: GoalHeight, low: GoalHeight| i64::from(high.climb_to) - i64::from(low.fall_to);
        let gaps = ends.map(|(start, goal)| [gap(start, goal), gap(goal, start)]);
        let [behind, ahead] = gaps.fold([i64::MIN; 2], |most, gaps| {
            [most[0].max(gaps[0]), most[1].max(gaps[1])]
        });
        behind > ahead
    }

    pub(super) fn towards(&self, graph: &Graph, goal: Cell) -> Bounds<'_> {
        Bounds {
            tables: self,
            goal_heights: self.goal_heights(graph, goal),
        }
    }

    fn goal_heights(&self, graph: &Graph, goal: Cell) -> Vec<GoalHeight> {
        let (tile, last_legs) = (Tile::of(goal), to_own_sides(&graph.reversed(), goal));
        let goal_height = |landmark: usize| {
            let GoalHeight { climb_to, fall_to } =
                dispatch!(Level::new(), simd => self.goal_height(simd, landmark, tile, &last_legs));
            match (
                self.is_directed,
                self.is_inwards(landmark) == graph.is_reversed,
            ) {
                (false, _) => GoalHeight { climb_to, fall_to },
                (true, false) => GoalHeight {
                    climb_to,
                    fall_to: PEAK,
                },
                (true, true) => GoalHeight {
                    climb_to: 0,
                    fall_to,
                },
            }
        };
        (0..self.count).map(goal_height).collect()
    }

    #[inline(always)]
    fn goal_height<S: Simd>(
        &self,
        simd: S,
        landmark: usize,
        tile: Tile,
        last_legs: &Sides,
    ) -> GoalHeight {
        let (mut climbs, mut falls) = (i32x8::splat(simd, i32::MAX), i32x8::splat(simd, -PEAK));
        for (side, &legs) in last_legs.iter().enumerate() {
            let heights = i32x8::simd_from(simd, self.on_side(tile, side)[landmark]);
            let legs = u32x8::simd_from(simd, legs).cast_signed();
            (climbs, falls) = (climbs.min(heights + legs), falls.max(heights - legs));
        }
        GoalHeight {
            climb_to: climbs.reduce_min(),
            fall_to: falls.reduce_max(),
        }
    }

    #[inline]
    fn on_side(&self, tile: Tile, side: usize) -> &[[i32; SIZE]] {
        &self.heights[self.first..].as_chunks().0[self.tiling.seam(tile, side) * self.count..]
            [..self.count]
    }
}
