//! The cheapest ways across one tile, from the costs on its sides. A vector holds a line of cells.
//!
//! A pass sweeps the lines up and down, taking every step from one line to the next. Passes over the
//! rows and over the columns take turns, until one changes nothing.
//!
//! Why it is exact: that last pass has tried every step but the straight ones that the pass before
//! it tried. One of those could only have come to pay by starting at the end of a diagonal step, and
//! the straight step that cuts that corner, which the last pass tried, is no dearer. A one-way zone
//! may forbid the cut, so there it takes two passes that change nothing.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask32x8, u8x16, u32x8};

use crate::costmap::cost::{BLOCKED, Direction, Graph};
use crate::grid::Cell;
use crate::grid::tiles::{EAST, Line, NORTH, PITCH, SIZE, SOUTH, Sides, Tile, WEST, spot_on};

/// The cost of a cell that has not been reached. Three of them add up within 32 bits.
pub(super) const NEVER: u32 = BLOCKED;
pub(super) const UNREACHED: Sides = [[NEVER; SIZE]; 4];

/// The cost of each cell of a tile, by rows.
pub(super) type Field = [Line; SIZE];
type Lines<S> = [u32x8<S>; SIZE];

/// The costs from a cell to the sides of its tile, by ways inside that.
pub(super) fn to_own_sides(graph: &Graph, cell: Cell) -> Sides {
    let [x, y] = Tile::of(cell).spot(cell);
    sides_of(&field(
        graph,
        Tile::of(cell),
        &UNREACHED,
        1 << (y * SIZE + x),
    ))
}

/// The cheapest way to each cell from the sides, or from a cell whose bit is in `seeds`.
pub(super) fn field(graph: &Graph, tile: Tile, sides: &Sides, seeds: u64) -> Field {
    dispatch!(Level::new(), simd => Block::of(graph, tile).settle(simd, sides, seeds, false)[0].map(Line::from))
}

pub(super) fn sides_of(field: &Field) -> Sides {
    std::array::from_fn(|side| {
        std::array::from_fn(|worker| spot_on(side, worker)).map(|[x, y]| field[y][x])
    })
}

/// The cheapest way to each cell of a tile from its sides, by rows and by columns. It is quickest if
/// the sweeps start across the sides that have changed.
#[inline(always)]
pub(super) fn cross<S: Simd>(
    simd: S,
    graph: &Graph,
    tile: Tile,
    sides: &Sides,
    changed: u8,
) -> [Lines<S>; 2] {
    Block::of(graph, tile).settle(simd, sides, 0, changed & (1 << SOUTH | 1 << NORTH) == 0)
}

/// A tile's cells, by rows.
struct Block<'a> {
    graph: &'a Graph<'a>,
    costs: [[u8; SIZE]; SIZE],
    bans: Option<[[u8; SIZE]; SIZE]>,
}

impl<'a> Block<'a> {
    #[inline(always)]
    fn of(graph: &'a Graph<'a>, tile: Tile) -> Self {
        Self {
            graph,
            costs: graph.costs_in(tile),
            bans: graph.bans_in(tile),
        }
    }

    /// The field by rows and by columns.
    #[inline(always)]
    fn settle<S: Simd>(
        &self,
        simd: S,
        sides: &Sides,
        seeds: u64,
        columns_first: bool,
    ) -> [Lines<S>; 2] {
        let (costs, never) = (widened(simd, &self.costs), u32x8::splat(simd, NEVER));
        let steps = [
            Steps::new(simd, self.graph, &costs),
            Steps::new(simd, self.graph, &transposed(costs)),
        ];
        let mut lines = [
            framed(simd, sides, [SOUTH, NORTH, WEST, EAST]),
            [never; SIZE],
        ];
        if seeds != 0 {
            for (row, bits) in lines[0].iter_mut().zip(seeds.to_le_bytes()) {
                *row =
                    mask32x8::from_bitmask(simd, bits.into()).select(u32x8::splat(simd, 0), *row);
            }
        }
        let mut axis = usize::from(columns_first);
        if columns_first {
            lines[1] = framed(simd, sides, [WEST, EAST, SOUTH, NORTH]);
        }

        if let Some(bans) = &self.bans {
            let bans = [widened(simd, bans), transposed(widened(simd, bans))];
            let mut calm = 0;
            while calm < 2 {
                let changed =
                    steps[axis].pass(simd, &mut lines[axis], Some((&bans[axis], HEADINGS[axis])));
                calm = if changed { 0 } else { calm + 1 };
                (lines[1 - axis], axis) = (transposed(lines[axis]), 1 - axis);
            }
            return lines;
        }
        let mut is_first = true;
        while steps[axis].pass(simd, &mut lines[axis], None) | std::mem::take(&mut is_first) {
            (lines[1 - axis], axis) = (transposed(lines[axis]), 1 - axis);
        }
        lines
    }
}

/// The directions of the steps to the next line: straight, to the next lane and to the lane before.
type Headings = [Direction; 3];
/// Over rows and over columns, up and down.
const HEADINGS: [[Headings; 2]; 2] = [[[2, 1, 3], [6, 7, 5]], [[0, 1, 7], [4, 3, 5]]];

/// A bit for each direction that a cell forbids, and the directions of the sweeps.
type Bans<'a, S> = (&'a Lines<S>, [Headings; 2]);

/// What the steps between each line and the next cost.
struct Steps<S: Simd> {
    straight: [u32x8<S>; PITCH],
    /// The halves of a diagonal step in the lower line and in the upper. Each is blocked with the cell
    /// beside it in the other line, so that no corner is cut.
    diagonal: [[u32x8<S>; 2]; PITCH],
}

impl<S: Simd> Steps<S> {
    #[inline(always)]
    fn new(simd: S, graph: &Graph, costs: &Lines<S>) -> Self {
        let zero = u32x8::splat(simd, 0);
        let mut steps = Self {
            straight: [zero; PITCH],
            diagonal: [[zero; 2]; PITCH],
        };
        let mut lower = graph.tariff.halves(costs[0]);
        for line in 0..PITCH {
            let upper = graph.tariff.halves(costs[line + 1]);
            let blocked = lower.blocked | upper.blocked;
            steps.straight[line] = (lower.straight + upper.straight) | blocked;
            steps.diagonal[line] = [lower.diagonal | blocked, upper.diagonal | blocked];
            lower = upper;
        }
        steps
    }

    /// True if it changes anything. The two sweeps are interleaved, since each step waits for the last.
    #[inline(always)]
    fn pass(&self, simd: S, lines: &mut Lines<S>, bans: Option<Bans<S>>) -> bool {
        let (mut field, mut changes) = (*lines, u32x8::splat(simd, 0));
        // Written out, so that the field stays in registers.
        self.step_both_ways::<0>(&mut field, bans);
        self.step_both_ways::<1>(&mut field, bans);
        self.step_both_ways::<2>(&mut field, bans);
        self.step_both_ways::<3>(&mut field, bans);
        self.step_both_ways::<4>(&mut field, bans);
        self.step_both_ways::<5>(&mut field, bans);
        self.step_both_ways::<6>(&mut field, bans);
        for line in 0..SIZE {
            changes |= field[line] ^ lines[line];
        }
        *lines = field;
        changes.simd_eq(0).any_false()
    }

    #[inline(always)]
    fn step_both_ways<const UP: usize>(&self, field: &mut Lines<S>, bans: Option<Bans<S>>) {
        self.step(field, [UP, UP + 1], bans);
        self.step(field, [PITCH - UP, PITCH - UP - 1], bans);
    }

    #[inline(always)]
    fn step(&self, field: &mut Lines<S>, [from, to]: [usize; 2], bans: Option<Bans<S>>) {
        let (gap, is_down) = (from.min(to), usize::from(to < from));
        let mut ahead = field[from] + self.straight[gap];
        let [mut right, mut left] = [field[from] + self.diagonal[gap][is_down]; 2];
        if let Some((bans, headings)) = bans {
            let [straight, to_right, to_left] = headings[is_down];
            ahead = unless_banned(ahead, bans[from] | bans[to], straight);
            right = unless_banned(
                right,
                bans[from] | bans[to].shift_elements_left::<1>(0),
                to_right,
            );
            left = unless_banned(
                left,
                bans[from] | bans[to].shift_elements_right::<1>(0),
                to_left,
            );
        }
        let slanted = right
            .shift_elements_right::<1>(NEVER)
            .min(left.shift_elements_left::<1>(NEVER));
        field[to] = field[to]
            .min(ahead)
            .min(slanted + self.diagonal[gap][1 - is_down]);
    }
}

#[inline(always)]
fn unless_banned<S: Simd>(costs: u32x8<S>, bans: u32x8<S>, direction: Direction) -> u32x8<S> {
    (bans & 1 << direction)
        .simd_eq(0)
        .select(costs, u32x8::splat(costs.simd, NEVER))
}

/// Lines that hold these sides as the first and the last, and in their first and last lanes.
#[inline(always)]
fn framed<S: Simd>(simd: S, sides: &Sides, [first, last, left, right]: [usize; 4]) -> Lines<S> {
    let mut lines = [u32x8::splat(simd, NEVER); SIZE];
    let places = u32x8::from_fn(simd, |worker| worker as u32);
    for (index, line) in lines.iter_mut().enumerate() {
        *line = places
            .simd_eq(0)
            .select(u32x8::splat(simd, sides[left][index]), *line);
        *line = places
            .simd_eq(PITCH as u32)
            .select(u32x8::splat(simd, sides[right][index]), *line);
    }
    lines[0] = lines[0].min(sides[first]);
    lines[PITCH] = lines[PITCH].min(sides[last]);
    lines
}

#[inline(always)]
fn widened<S: Simd>(simd: S, bytes: &[[u8; SIZE]; SIZE]) -> Lines<S> {
    let mut lines = [u32x8::splat(simd, 0); SIZE];
    for pair in 0..SIZE / 2 {
        let (first, second) =
            u8x16::from_slice(simd, &bytes.as_flattened()[16 * pair..][..16]).widen();
        (lines[2 * pair], lines[2 * pair + 1]) = first.combine(second).widen();
    }
    lines
}

/// Three perfect shuffles turn rows into columns.
#[inline(always)]
fn transposed<S: Simd>(mut lines: Lines<S>) -> Lines<S> {
    for _ in 0..SIZE.ilog2() {
        let before = lines;
        for line in 0..SIZE / 2 {
            (lines[2 * line], lines[2 * line + 1]) =
                before[line].interleave(before[line + SIZE / 2]);
        }
    }
    lines
}
