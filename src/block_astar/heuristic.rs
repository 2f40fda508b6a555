//! The A* heuristic: estimates of the cost to the goal, for the 8 cells of a side at once.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};

use super::landmarks::LandmarkBounds;
use crate::costmap::cost::{DIAGONAL, STRAIGHT};
use crate::grid::Cell;
use crate::grid::tiles::{Tile, WEST, side_cell};
use crate::params::Heuristic;

/// The distance along each axis is capped at this, so that every estimate fits in 31 bits.
const MAX_AXIS_DISTANCE_CELLS: i32 = 38_000;
/// Slightly less than the cost of a straight step, so that rounding in `f32` never makes the
/// Euclidean estimate too high.
const STRAIGHT_ROUNDED_DOWN: f32 = STRAIGHT as f32 * (1.0 - 4.0 * f32::EPSILON);

/// The heuristic of one search. An estimate is the cost of the Euclidean, octile or Manhattan
/// distance on free cells, or the landmark bound if that is higher.
pub(super) struct TileHeuristic<'a> {
    /// The goal and the measure of distance to it. With `None`, every estimate is zero.
    target: Option<(Cell, Heuristic)>,
    landmarks: Option<LandmarkBounds<'a>>,
}

impl<'a> TileHeuristic<'a> {
    /// The heuristic that is zero everywhere, which turns A* into Dijkstra's algorithm.
    pub const ZERO: Self = Self {
        target: None,
        landmarks: None,
    };

    pub fn new(goal: Cell, metric: Heuristic, landmarks: Option<LandmarkBounds<'a>>) -> Self {
        // With landmarks the estimate is the best known lower bound, and the octile distance is
        // never below the Euclidean distance.
        let metric = if landmarks.is_some() && metric == Heuristic::Euclidean {
            Heuristic::Octile
        } else {
            metric
        };
        Self {
            target: Some((goal, metric)),
            landmarks,
        }
    }

    /// The goal, or `None` for [`Self::ZERO`].
    pub fn goal(&self) -> Option<Cell> {
        self.target.map(|(goal, _)| goal)
    }

    /// Asks the processor to load the landmark data for the sides of a tile, except for the sides
    /// whose bits are in `skipped_sides`.
    #[inline(always)]
    pub fn prefetch_except(&self, tile: Tile, skipped_sides: u8) {
        if let Some(landmarks) = &self.landmarks {
            for side in 0..4 {
                if skipped_sides >> side & 1 == 0 {
                    landmarks.prefetch(tile, side);
                }
            }
        }
    }

    /// The estimated cost to the goal from each cell of a side.
    #[inline(always)]
    pub fn on_side<S: Simd>(&self, simd: S, tile: Tile, side: usize) -> u32x8<S> {
        let Some((goal, metric)) = self.target else {
            return u32x8::splat(simd, 0);
        };
        let first_cell = tile.cell(side_cell(side, 0));
        let dx = first_cell.x - goal.x;
        let dy = first_cell.y - goal.y;
        let is_row = side < WEST;
        let offset_along = if is_row { dx } else { dy };
        let offset_across = if is_row { dy } else { dx };

        let lanes = i32x8::from_fn(simd, |lane| lane as i32);
        let cells_along = (lanes + offset_along).abs().min(MAX_AXIS_DISTANCE_CELLS);
        let cells_across = i32x8::splat(simd, offset_across.abs().min(MAX_AXIS_DISTANCE_CELLS));
        let estimates = free_space_cost(metric, cells_along, cells_across);
        match &self.landmarks {
            Some(landmarks) => landmarks.raise(estimates, tile, side).cast_unsigned(),
            None => estimates.cast_unsigned(),
        }
    }
}

/// The cost of travelling on free cells, given the distances in cells along the two axes.
#[inline(always)]
fn free_space_cost<S: Simd>(metric: Heuristic, along: i32x8<S>, across: i32x8<S>) -> i32x8<S> {
    let straight = STRAIGHT as i32;
    let diagonal = DIAGONAL as i32;
    match metric {
        Heuristic::Euclidean => {
            let along: f32x8<S> = along.to_float();
            let across: f32x8<S> = across.to_float();
            ((along * along + across * across).sqrt() * STRAIGHT_ROUNDED_DOWN).to_int()
        }
        Heuristic::Octile => {
            along.max(across) * straight + along.min(across) * (diagonal - straight)
        }
        Heuristic::Manhattan => (along + across) * straight,
    }
}
