//! The costs across a uniform tile, which need no sweeps.
//!
//! All cells of a uniform tile are passable and have the same costmap value. So the cost between two
//! of its cells is exactly their octile distance, weighted by the costs of a straight and a diagonal
//! step.
//!
//! All its cells also have the same one-way rules. A one-way zone allows a half-plane of directions, so a cell
//! that the octile path may not reach cannot be reached by any other path within the tile either.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use std::array::from_fn;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{i32x8, u32x8};

use super::tile_sweep::UNREACHED;
use crate::costmap::cost::{CostModel, Graph, UniformCells};
use crate::costmap::{FREE, UNKNOWN};
use crate::grid::STEPS;
use crate::grid::tiles::{LocalCell, PITCH, SIZE, Sides, WEST, side_cell};

/// The costmap values that have a table. Most tiles are all free or all unknown.
const TABULATED_VALUES: [u8; 2] = [FREE, UNKNOWN];

/// The cost between any two side cells of a uniform tile, indexed as
/// `[from_side][from_lane][to_side][to_lane]`.
type SideToSideCosts = [[Sides; SIZE]; 4];

/// Precomputed costs across uniform tiles: the "local distance database" of Block A*.
pub(super) struct LocalDistanceTables {
    /// The cost model for which the tables hold.
    pub model: CostModel,
    /// One table for each of [`TABULATED_VALUES`].
    tables: Box<[SideToSideCosts; 2]>,
    /// For each mask of forbidden steps, the same tables. Each is made on first use.
    one_way_tables: Vec<[OnceLock<Box<SideToSideCosts>>; 2]>,
}

impl LocalDistanceTables {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, graph: &Graph) -> Self {
        let tables = TABULATED_VALUES.map(|value| {
            let costs_from = |local_cell: LocalCell| {
                from_fn(|side| costs_to_side(simd, graph.steps_on(value), local_cell, side).into())
            };
            from_fn(|side| from_fn(|lane| costs_from(side_cell(side, lane))))
        });
        Self {
            model: graph.model,
            tables: Box::new(tables),
            one_way_tables: (0..=u8::MAX).map(|_| Default::default()).collect(),
        }
    }

    /// The table for a tile of these cells, or `None` if there is no table.
    #[inline(always)]
    pub fn for_cells(&self, graph: &Graph, cells: UniformCells) -> Option<&SideToSideCosts> {
        let index = TABULATED_VALUES
            .into_iter()
            .position(|tabulated| tabulated == cells.cost_byte)?;
        let table = &self.tables[index];
        if cells.forbidden_steps == 0 {
            return Some(table);
        }
        let one_way_table = &self.one_way_tables[usize::from(cells.forbidden_steps)][index];
        Some(one_way_table.get_or_init(|| without_forbidden_paths(table, graph, cells)))
    }
}

/// A copy of `table` in which the paths that one-way zones forbid cost [`UNREACHED`].
fn without_forbidden_paths(
    table: &SideToSideCosts,
    graph: &Graph,
    cells: UniformCells,
) -> Box<SideToSideCosts> {
    let mut table = Box::new(*table);
    for (from_side, from_lane) in side_cells() {
        for (to_side, to_lane) in side_cells() {
            let from = side_cell(from_side, from_lane);
            if !is_allowed(graph, cells, from, side_cell(to_side, to_lane)) {
                table[from_side][from_lane][to_side][to_lane] = UNREACHED;
            }
        }
    }
    table
}

/// The side and the lane of every side cell.
fn side_cells() -> impl Iterator<Item = (usize, usize)> {
    (0..4).flat_map(|side| (0..SIZE).map(move |lane| (side, lane)))
}

/// Whether one-way zones allow the cheapest path between two cells of a uniform tile.
fn is_allowed(graph: &Graph, cells: UniformCells, from: LocalCell, to: LocalCell) -> bool {
    let is_forbidden = |run: &StepRun| {
        let direction = STEPS.iter().position(|&offset| offset == run.offset);
        run.count > 0 && direction.is_some_and(|bit| cells.forbidden_steps >> bit & 1 == 1)
    };
    !runs_between(graph, from, to).iter().any(is_forbidden)
}

/// A number of equal steps.
#[derive(Clone, Copy)]
pub(super) struct StepRun {
    pub offset: (i32, i32),
    pub count: i32,
}

/// The diagonal, horizontal and vertical steps of a cheapest path between two cells of a uniform
/// tile. Some runs may be empty.
#[inline]
pub(super) fn runs_between(
    graph: &Graph,
    [from_x, from_y]: LocalCell,
    [to_x, to_y]: LocalCell,
) -> [StepRun; 3] {
    let dx = to_x as i32 - from_x as i32;
    let dy = to_y as i32 - from_y as i32;
    let diagonal_steps = if graph.model.diagonals {
        dx.abs().min(dy.abs())
    } else {
        0
    };
    let diagonal = StepRun {
        offset: (dx.signum(), dy.signum()),
        count: diagonal_steps,
    };
    let horizontal = StepRun {
        offset: (dx.signum(), 0),
        count: dx.abs() - diagonal_steps,
    };
    let vertical = StepRun {
        offset: (0, dy.signum()),
        count: dy.abs() - diagonal_steps,
    };
    [diagonal, horizontal, vertical]
}

/// The costs between the cell `[x, y]` and each cell of a side, given the costs of a straight and
/// a diagonal step.
#[inline(always)]
fn costs_to_side<S: Simd>(
    simd: S,
    [straight, diagonal]: [u32; 2],
    [x, y]: LocalCell,
    side: usize,
) -> u32x8<S> {
    let is_row = side < WEST;
    let position_along = if is_row { x } else { y };
    let position_across = if is_row { y } else { x };
    // The south and west sides are line 0. The north and east sides are line `PITCH`.
    let side_across = side % 2 * PITCH;

    let lanes = i32x8::from_fn(simd, |lane| lane as i32);
    let cells_along = (lanes - position_along as i32).unsigned_abs();
    let cells_across = position_across.abs_diff(side_across) as u32;
    cells_along.max(cells_across) * straight + cells_along.min(cells_across) * (diagonal - straight)
}

/// Returns `sides`, lowered by the paths across the tile from every side whose bit is in
/// `lowered_sides`.
#[inline(always)]
pub(super) fn relax_sides<S: Simd>(
    simd: S,
    table: &SideToSideCosts,
    sides: &Sides,
    mut lowered_sides: u8,
) -> [u32x8<S>; 4] {
    let mut new_sides = [u32x8::splat(simd, 0); 4];
    for side in 0..4 {
        new_sides[side] = sides[side].simd_into(simd);
    }
    while lowered_sides != 0 {
        // Take the lowest bit. The `% 4` lets the compiler drop the bounds checks.
        let from_side = lowered_sides.trailing_zeros() as usize % 4;
        lowered_sides &= lowered_sides - 1;
        for (&entry_cost, costs_across) in sides[from_side].iter().zip(&table[from_side]) {
            for to_side in 0..4 {
                let costs = u32x8::simd_from(simd, costs_across[to_side]) + entry_cost;
                new_sides[to_side] = new_sides[to_side].min(costs);
            }
        }
    }
    new_sides
}

/// A cell of a tile, with its cost counted from the base cost of the tile's record.
#[derive(Clone, Copy)]
pub(super) struct CellWithCost {
    pub local_cell: LocalCell,
    pub cost: u32,
}

/// Finds where the path to `target` entered a uniform tile, for backtracking.
///
/// Returns the cheapest side cell, other than `target`, through which `target` costs at most
/// `max_cost`, or `None` if there is no such cell.
#[inline(always)]
pub(super) fn cheapest_entry<S: Simd>(
    simd: S,
    graph: &Graph,
    cells: UniformCells,
    sides: &Sides,
    target: LocalCell,
    max_cost: u32,
) -> Option<CellWithCost> {
    let step_costs = graph.steps_on(cells.cost_byte);
    // The costs of the side cells that qualify, and `u32::MAX` for the others.
    let mut candidates = [u32x8::splat(simd, u32::MAX); 4];
    for side in 0..4 {
        let side_costs = u32x8::simd_from(simd, sides[side]);
        let costs_across = costs_to_side(simd, step_costs, target, side);
        let qualifies = (side_costs + costs_across).simd_le(max_cost) & costs_across.simd_ne(0);
        candidates[side] = qualifies.select(side_costs, candidates[side]);
        if cells.forbidden_steps != 0 && qualifies.any_true() {
            let mut costs: [u32; SIZE] = candidates[side].into();
            for (lane, cost) in costs.iter_mut().enumerate() {
                if *cost != u32::MAX && !is_allowed(graph, cells, side_cell(side, lane), target) {
                    *cost = u32::MAX;
                }
            }
            candidates[side] = costs.simd_into(simd);
        }
    }
    let least_cost = candidates[0]
        .min(candidates[1])
        .min(candidates[2].min(candidates[3]))
        .reduce_min();
    if least_cost == u32::MAX {
        return None;
    }

    // Bit `SIZE * side + lane` is set for each cheapest candidate, and the lowest bit is chosen.
    let mut cheapest_bits = 0;
    for (side, costs) in candidates.iter().enumerate() {
        cheapest_bits |= costs.simd_eq(least_cost).to_bitmask() << (SIZE * side);
    }
    let bit = cheapest_bits.trailing_zeros() as usize;
    Some(CellWithCost {
        local_cell: side_cell(bit / SIZE, bit % SIZE),
        cost: least_cost,
    })
}
