//! Estimates of the cost to the goal.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8, u32x8};

use super::landmarks::Bounds;
use crate::costmap::cost::{DIAGONAL, STRAIGHT};
use crate::grid::Cell;
use crate::grid::tiles::{Tile, WEST, spot_on};
use crate::params::Heuristic;

/// No more cells than this count along an axis, so that an estimate fits in 31 bits.
const FARTHEST: i32 = 38_000;
/// A little short, since rounding must never raise an estimate.
const STRAIGHT_OR_LESS: f32 = STRAIGHT as f32 * (1.0 - 4.0 * f32::EPSILON);

/// The chosen distance on free cells, raised to the landmark bound wherever that is larger.
pub(super) struct Estimate<'a> {
    target: Option<(Cell, Heuristic)>,
    landmarks: Option<Bounds<'a>>,
}

impl<'a> Estimate<'a> {
    /// Zero everywhere, for a wave that spreads evenly.
    pub const NONE: Self = Self {
        target: None,
        landmarks: None,
    };

    pub fn new(goal: Cell, kind: Heuristic, landmarks: Option<Bounds<'a>>) -> Self {
        // Tables raise the estimate to the best bound that is known, and octile is never below Euclid.
        let kind = if landmarks.is_some() && kind == Heuristic::Euclidean {
            Heuristic::Octile
        } else {
            kind
        };
        Self {
            target: Some((goal, kind)),
            landmarks,
        }
    }

    pub fn goal(&self) -> Option<Cell> {
        self.target.map(|(goal, _)| goal)
    }

    /// Gets ready for the sides of a tile, but those whose bits are in `skipped`.
    #[inline(always)]
    pub fn prefetch(&self, tile: Tile, skipped: u8) {
        if let Some(bounds) = &self.landmarks {
            (0..4)
                .filter(|side| skipped >> side & 1 == 0)
                .for_each(|side| bounds.prefetch(tile, side));
        }
    }

    #[inline(always)]
    pub fn on_side<S: Simd>(&self, simd: S, tile: Tile, side: usize) -> u32x8<S> {
        let Some((goal, kind)) = self.target else {
            return u32x8::splat(simd, 0);
        };
        let first = tile.cell(spot_on(side, 0));
        let (dx, dy) = (first.x - goal.x, first.y - goal.y);
        let (along, across) = if side < WEST { (dx, dy) } else { (dy, dx) };
        let along = (i32x8::from_fn(simd, |worker| worker as i32) + along)
            .abs()
            .min(FARTHEST);
        let across = i32x8::splat(simd, across.abs().min(FARTHEST));
        let (straight, diagonal) = (STRAIGHT as i32, DIAGONAL as i32);
        let distance = match kind {
            Heuristic::Euclidean => {
                let (along, across): (f32x8<S>, f32x8<S>) = (along.to_float(), across.to_float());
                ((along * along + across * across).sqrt() * STRAIGHT_OR_LESS).to_int()
            }
            Heuristic::Octile => {
                along.max(across) * straight + along.min(across) * (diagonal - straight)
            }
            Heuristic::Manhattan => (along + across) * straight,
        };
        match &self.landmarks {
            Some(bounds) => bounds.raise(distance, tile, side).cast_unsigned(),
            None => distance.cast_unsigned(),
        }
    }
}
