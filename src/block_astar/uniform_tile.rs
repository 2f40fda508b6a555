//! The ways across a tile that has one cost throughout, which need no sweeps.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use std::array::from_fn;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

use crate::costmap::cost::{CostModel, Graph};
use crate::costmap::{FREE, UNKNOWN};
use crate::grid::tiles::{PITCH, SIZE, Sides, Spot, WEST, spot_on};

/// By side and lane, the costs from that cell to each side.
type Ways = [[Sides; SIZE]; 4];

/// Most tiles are all free or all unknown. The ways across those are worked out once.
pub(super) struct OpenTiles {
    pub model: CostModel,
    ways: Box<[Ways; 2]>,
}

impl OpenTiles {
    const COSTS: [u8; 2] = [FREE, UNKNOWN];

    #[inline(always)]
    pub fn new<S: Simd>(simd: S, graph: &Graph) -> Self {
        let ways = Self::COSTS.map(|cost| {
            let from = |spot: Spot| {
                from_fn(|side| distances(simd, graph.steps_on(cost), spot, side).into())
            };
            from_fn(|side| from_fn(|worker| from(spot_on(side, worker))))
        });
        Self {
            model: graph.model,
            ways: Box::new(ways),
        }
    }

    #[inline(always)]
    pub fn ways_over(&self, cost: u8) -> Option<&Ways> {
        Some(&self.ways[Self::COSTS.into_iter().position(|open| open == cost)?])
    }
}

/// From a cell to those of a side, where the ways to a straight and a diagonal neighbour cost `steps`.
#[inline(always)]
fn distances<S: Simd>(
    simd: S,
    [straight, diagonal]: [u32; 2],
    [x, y]: Spot,
    side: usize,
) -> u32x8<S> {
    let (along, across) = if side < WEST { (x, y) } else { (y, x) };
    let along = (i32x8::from_fn(simd, |worker| worker as i32) - along as i32).unsigned_abs();
    let across = across.abs_diff(side % 2 * PITCH) as u32;
    along.max(across) * straight + along.min(across) * (diagonal - straight)
}

#[inline(always)]
pub(super) fn cross<S: Simd>(
    simd: S,
    ways: &Ways,
    sides: &Sides,
    mut changed: u8,
) -> [u32x8<S>; 4] {
    let mut lowered = [u32x8::splat(simd, 0); 4];
    for side in 0..4 {
        lowered[side] = sides[side].simd_into(simd);
    }
    while changed != 0 {
        let from = changed.trailing_zeros() as usize % 4;
        changed &= changed - 1;
        for (&cost, ways) in sides[from].iter().zip(&ways[from]) {
            for side in 0..4 {
                lowered[side] = lowered[side].min(u32x8::simd_from(simd, ways[side]) + cost);
            }
        }
    }
    lowered
}

/// The cheapest cell of the sides from which `spot` is reached for at most `most`, and its cost.
#[inline(always)]
pub(super) fn source<S: Simd>(
    simd: S,
    steps: [u32; 2],
    sides: &Sides,
    spot: Spot,
    most: u32,
) -> Option<(Spot, u32)> {
    let mut offers = [u32x8::splat(simd, u32::MAX); 4];
    for side in 0..4 {
        let (costs, distances) = (
            u32x8::simd_from(simd, sides[side]),
            distances(simd, steps, spot, side),
        );
        offers[side] =
            ((costs + distances).simd_le(most) & distances.simd_ne(0)).select(costs, offers[side]);
    }
    let least = offers[0]
        .min(offers[1])
        .min(offers[2].min(offers[3]))
        .reduce_min();
    let mut cells = 0;
    for (side, offers) in offers.iter().enumerate() {
        cells |= offers.simd_eq(least).to_bitmask() << (SIZE * side);
    }
    let index = cells.trailing_zeros() as usize;
    (least < u32::MAX).then(|| (spot_on(index / SIZE, index % SIZE), least))
}
