//! Computes the cost of every cell of one tile from the costs on its sides, by Bellman-Ford sweeps
//! on SIMD vectors.
//!
//! One vector holds a *line*: a row or a column of the tile. A *sweep* goes through the lines in
//! order, and relaxes the straight step and both diagonal steps from each cell to the next line.
//! A *pass* is one ascending and one descending sweep. Passes over the rows and over the columns
//! alternate, until a pass other than the first changes nothing.
//!
//! Why it is exact: suppose that the last pass was over the rows. It changed nothing, so no
//! vertical or diagonal step can lower a cost. The pass before it relaxed every horizontal step. A
//! horizontal step from B to C can only have become useful since then if a diagonal step from a
//! cell A in C's column lowered B. But the vertical step from A to C costs no more than the detour
//! through B, and the last pass relaxed it. A one-way zone may forbid that vertical step, so in a
//! tile with forbidden steps the passes go on until two in a row change nothing.
#![expect(
    clippy::inline_always,
    reason = "vector code is compiled into its caller, for each processor"
)]

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask32x8, u8x16, u32x8};

use crate::costmap::cost::{BLOCKED, Direction, Graph};
use crate::grid::Cell;
use crate::grid::tiles::{
    EAST, Line, LocalCell, NORTH, PITCH, SIZE, SOUTH, Sides, Tile, WEST, side_cell,
};

/// The cost of a cell that has not been reached. The sum of three such costs fits in 32 bits, so a
/// cost plus two blocked half steps cannot overflow.
pub(super) const UNREACHED: u32 = BLOCKED;
/// The sides of a tile that has not been reached.
pub(super) const UNREACHED_SIDES: Sides = [[UNREACHED; SIZE]; 4];
/// The source bits of a tile that contains no source.
pub(super) const NO_SOURCES: u64 = 0;

/// The cost of each cell of a tile, indexed as `[y][x]`.
pub(super) type CellCosts = [Line; SIZE];
/// A value for each cell of a tile, as one vector for each row or one for each column.
type LineVectors<S> = [u32x8<S>; SIZE];

/// The bit that stands for a cell in a set of a tile's cells. Each byte of the set is one row.
pub(super) fn cell_bit([x, y]: LocalCell) -> u64 {
    1 << (y * SIZE + x)
}

/// The costs from `cell` to the sides of its tile, by paths that stay inside the tile.
pub(super) fn costs_to_sides(graph: &Graph, cell: Cell) -> Sides {
    let tile = Tile::of(cell);
    let source = cell_bit(tile.local_cell(cell));
    sides_of(&cell_costs(graph, tile, &UNREACHED_SIDES, source))
}

/// The cost of the cheapest path to each cell of a tile. A path starts on a side, at the cost given
/// in `sides`, or at a cell whose bit is in `sources`, at cost 0.
pub(super) fn cell_costs(graph: &Graph, tile: Tile, sides: &Sides, sources: u64) -> CellCosts {
    dispatch!(Level::new(), simd => {
        let [rows, _columns] = TileGraph::new(graph, tile).sweep(simd, sides, sources, SweepAxis::Rows);
        rows.map(Line::from)
    })
}

/// Picks the costs of the four sides out of the costs of all cells.
pub(super) fn sides_of(costs: &CellCosts) -> Sides {
    std::array::from_fn(|side| {
        std::array::from_fn(|lane| {
            let [x, y] = side_cell(side, lane);
            costs[y][x]
        })
    })
}

/// The cost of the cheapest path from `sides` to each cell of a tile, as `[rows, columns]`.
///
/// `lowered_sides` has a bit for each side that became cheaper. It affects only the speed: fewer
/// passes are needed if the first one moves away from a lowered side.
#[inline(always)]
pub(super) fn sweep_from_sides<S: Simd>(
    simd: S,
    graph: &Graph,
    tile: Tile,
    sides: &Sides,
    lowered_sides: u8,
) -> [LineVectors<S>; 2] {
    let first_axis = if lowered_sides & (1 << SOUTH | 1 << NORTH) == 0 {
        SweepAxis::Columns
    } else {
        SweepAxis::Rows
    };
    TileGraph::new(graph, tile).sweep(simd, sides, NO_SOURCES, first_axis)
}

/// Whether the lines of a pass are rows or columns. The value is an index into `[rows, columns]`.
#[derive(Clone, Copy, PartialEq)]
enum SweepAxis {
    Rows = 0,
    Columns = 1,
}

/// The part of the graph that lies in one tile.
struct TileGraph<'a> {
    graph: &'a Graph<'a>,
    /// The costmap value of each cell, indexed as `[y][x]`.
    costmap_values: [[u8; SIZE]; SIZE],
    /// For each cell, a bit for each direction in which a one-way zone forbids a step to start or
    /// end there. `None` if no step in the tile is forbidden.
    forbidden_steps: Option<[[u8; SIZE]; SIZE]>,
}

impl<'a> TileGraph<'a> {
    #[inline(always)]
    fn new(graph: &'a Graph<'a>, tile: Tile) -> Self {
        Self {
            graph,
            costmap_values: graph.costs_in(tile),
            forbidden_steps: graph.forbidden_steps_in(tile),
        }
    }

    /// Runs passes until the costs are final, and returns them as `[rows, columns]`. If there are
    /// `sources`, the first axis must be the rows.
    #[inline(always)]
    fn sweep<S: Simd>(
        &self,
        simd: S,
        sides: &Sides,
        sources: u64,
        first_axis: SweepAxis,
    ) -> [LineVectors<S>; 2] {
        let values = widened(simd, &self.costmap_values);
        let steps = [
            LineStepCosts::new(simd, self.graph, &values),
            LineStepCosts::new(simd, self.graph, &transposed(values)),
        ];
        let mut costs = initial_costs(simd, sides, sources, first_axis);
        // `axis` indexes the `[rows, columns]` pairs, so `1 - axis` is the other axis.
        let mut axis = first_axis as usize;

        if let Some(forbidden_steps) = &self.forbidden_steps {
            let forbidden_steps = [
                widened(simd, forbidden_steps),
                transposed(widened(simd, forbidden_steps)),
            ];
            let mut passes_without_change = 0;
            while passes_without_change < 2 {
                let forbidden_in_pass = ForbiddenInPass {
                    forbidden_steps: &forbidden_steps[axis],
                    directions: PASS_DIRECTIONS[axis],
                };
                if steps[axis].pass(simd, &mut costs[axis], Some(forbidden_in_pass)) {
                    passes_without_change = 0;
                } else {
                    passes_without_change += 1;
                }
                costs[1 - axis] = transposed(costs[axis]);
                axis = 1 - axis;
            }
            return costs;
        }

        let mut is_first_pass = true;
        loop {
            let has_changed = steps[axis].pass(simd, &mut costs[axis], None);
            if !has_changed && !is_first_pass {
                return costs;
            }
            is_first_pass = false;
            costs[1 - axis] = transposed(costs[axis]);
            axis = 1 - axis;
        }
    }
}

/// The costs before the first pass, as `[rows, columns]`. Only those of `first_axis` are meant to
/// be read, and `sources` are entered only in the rows.
#[inline(always)]
fn initial_costs<S: Simd>(
    simd: S,
    sides: &Sides,
    sources: u64,
    first_axis: SweepAxis,
) -> [LineVectors<S>; 2] {
    let mut costs = [
        lines_from_sides(simd, sides, [SOUTH, NORTH, WEST, EAST]),
        [u32x8::splat(simd, UNREACHED); SIZE],
    ];
    if sources != NO_SOURCES {
        let rows = &mut costs[SweepAxis::Rows as usize];
        for (row, row_bits) in rows.iter_mut().zip(sources.to_le_bytes()) {
            let is_source = mask32x8::from_bitmask(simd, row_bits.into());
            *row = is_source.select(u32x8::splat(simd, 0), *row);
        }
    }
    if first_axis == SweepAxis::Columns {
        costs[SweepAxis::Columns as usize] =
            lines_from_sides(simd, sides, [WEST, EAST, SOUTH, NORTH]);
    }
    costs
}

/// The directions on the grid of the three steps that a sweep takes from a cell.
#[derive(Clone, Copy)]
struct SweepDirections {
    straight: Direction,
    to_higher_lane: Direction,
    to_lower_lane: Direction,
}

/// The directions of the two sweeps of a pass.
#[derive(Clone, Copy)]
struct PassDirections {
    ascending: SweepDirections,
    descending: SweepDirections,
}

/// The directions of a pass over the rows, and of a pass over the columns.
const PASS_DIRECTIONS: [PassDirections; 2] = [
    PassDirections {
        ascending: SweepDirections {
            straight: 2,       // north
            to_higher_lane: 1, // north-east
            to_lower_lane: 3,  // north-west
        },
        descending: SweepDirections {
            straight: 6,       // south
            to_higher_lane: 7, // south-east
            to_lower_lane: 5,  // south-west
        },
    },
    PassDirections {
        ascending: SweepDirections {
            straight: 0,       // east
            to_higher_lane: 1, // north-east
            to_lower_lane: 7,  // south-east
        },
        descending: SweepDirections {
            straight: 4,       // west
            to_higher_lane: 3, // north-west
            to_lower_lane: 5,  // south-west
        },
    },
];

/// What a pass needs in order to obey one-way zones.
#[derive(Clone, Copy)]
struct ForbiddenInPass<'a, S: Simd> {
    /// For each cell, a bit for each direction in which no step may start or end there.
    forbidden_steps: &'a LineVectors<S>,
    directions: PassDirections,
}

/// The costs of the steps between neighbouring lines. Index `i` is for the lines `i` and `i + 1`.
struct LineStepCosts<S: Simd> {
    /// The cost of the straight step in each lane, or `BLOCKED`.
    straight: [u32x8<S>; PITCH],
    diagonal: [DiagonalHalves<S>; PITCH],
}

/// A diagonal step costs one half step in the cell at each of its ends. A half step is `BLOCKED` if
/// its own cell is blocked, or the cell in the same lane of the other line. So no corner is cut.
#[derive(Clone, Copy)]
struct DiagonalHalves<S: Simd> {
    in_lower_line: u32x8<S>,
    in_upper_line: u32x8<S>,
}

impl<S: Simd> LineStepCosts<S> {
    #[inline(always)]
    fn new(simd: S, graph: &Graph, costmap_values: &LineVectors<S>) -> Self {
        let zero = u32x8::splat(simd, 0);
        let zero_halves = DiagonalHalves {
            in_lower_line: zero,
            in_upper_line: zero,
        };
        let mut steps = Self {
            straight: [zero; PITCH],
            diagonal: [zero_halves; PITCH],
        };
        let mut lower = graph.tariff.halves(costmap_values[0]);
        for line in 0..PITCH {
            let upper = graph.tariff.halves(costmap_values[line + 1]);
            let blocked = lower.blocked | upper.blocked;
            steps.straight[line] = (lower.straight + upper.straight) | blocked;
            steps.diagonal[line] = DiagonalHalves {
                in_lower_line: lower.diagonal | blocked,
                in_upper_line: upper.diagonal | blocked,
            };
            lower = upper;
        }
        steps
    }

    /// Runs one pass over `costs`. Returns whether it lowered any cost.
    ///
    /// Each step of a sweep has to wait for the result of the previous step. The two sweeps are
    /// interleaved, so that the processor can work on one while the other waits.
    #[inline(always)]
    fn pass(
        &self,
        simd: S,
        costs: &mut LineVectors<S>,
        forbidden_steps: Option<ForbiddenInPass<S>>,
    ) -> bool {
        let mut new_costs = *costs;
        // The loop is unrolled by hand, so that the lines stay in registers.
        self.advance_both_sweeps::<0>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<1>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<2>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<3>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<4>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<5>(&mut new_costs, forbidden_steps);
        self.advance_both_sweeps::<6>(&mut new_costs, forbidden_steps);
        let mut changed_bits = u32x8::splat(simd, 0);
        for line in 0..SIZE {
            changed_bits |= new_costs[line] ^ costs[line];
        }
        *costs = new_costs;
        changed_bits.simd_eq(0).any_false()
    }

    /// Takes step number `STEP` of the ascending sweep, and then of the descending sweep.
    #[inline(always)]
    fn advance_both_sweeps<const STEP: usize>(
        &self,
        costs: &mut LineVectors<S>,
        forbidden_steps: Option<ForbiddenInPass<S>>,
    ) {
        self.relax_line(costs, STEP, STEP + 1, forbidden_steps);
        self.relax_line(costs, PITCH - STEP, PITCH - STEP - 1, forbidden_steps);
    }

    /// Relaxes every step from the line `from` to the neighbouring line `to`. Both are constants
    /// after inlining, so the tests of the sweep's direction cost nothing.
    #[inline(always)]
    fn relax_line(
        &self,
        costs: &mut LineVectors<S>,
        from: usize,
        to: usize,
        forbidden_steps: Option<ForbiddenInPass<S>>,
    ) {
        let is_ascending = from < to;
        let lower_line = from.min(to);
        let halves = &self.diagonal[lower_line];
        let (first_half, second_half) = if is_ascending {
            (halves.in_lower_line, halves.in_upper_line)
        } else {
            (halves.in_upper_line, halves.in_lower_line)
        };

        // The costs after a straight step and after half a diagonal step, by the lane of departure.
        let mut straight = costs[from] + self.straight[lower_line];
        let mut to_higher_lane = costs[from] + first_half;
        let mut to_lower_lane = to_higher_lane;
        if let Some(ForbiddenInPass {
            forbidden_steps,
            directions,
        }) = forbidden_steps
        {
            let directions = if is_ascending {
                directions.ascending
            } else {
                directions.descending
            };
            // The shifts bring the forbidden steps of a step's last cell into the lane of its first
            // cell.
            straight = unless_forbidden(
                straight,
                forbidden_steps[from] | forbidden_steps[to],
                directions.straight,
            );
            to_higher_lane = unless_forbidden(
                to_higher_lane,
                forbidden_steps[from] | forbidden_steps[to].shift_elements_left::<1>(0),
                directions.to_higher_lane,
            );
            to_lower_lane = unless_forbidden(
                to_lower_lane,
                forbidden_steps[from] | forbidden_steps[to].shift_elements_right::<1>(0),
                directions.to_lower_lane,
            );
        }

        // The shifts bring each diagonal step into its lane of arrival.
        let half_diagonal = to_higher_lane
            .shift_elements_right::<1>(UNREACHED)
            .min(to_lower_lane.shift_elements_left::<1>(UNREACHED));
        costs[to] = costs[to].min(straight).min(half_diagonal + second_half);
    }
}

/// Returns `costs`, with [`UNREACHED`] in each lane whose `forbidden_steps` have the bit of
/// `direction`.
#[inline(always)]
fn unless_forbidden<S: Simd>(
    costs: u32x8<S>,
    forbidden_steps: u32x8<S>,
    direction: Direction,
) -> u32x8<S> {
    let is_allowed = (forbidden_steps & 1 << direction).simd_eq(0);
    is_allowed.select(costs, u32x8::splat(costs.simd, UNREACHED))
}

/// The lines of a tile that has the costs `sides` on its border and is unreached inside. The last
/// argument says which side goes where, and so whether the lines are rows or columns. A corner
/// belongs to two sides, and takes the lower of their costs.
#[inline(always)]
fn lines_from_sides<S: Simd>(
    simd: S,
    sides: &Sides,
    [first_line, last_line, line_starts, line_ends]: [usize; 4],
) -> LineVectors<S> {
    let mut lines = [u32x8::splat(simd, UNREACHED); SIZE];
    let lane_numbers = u32x8::from_fn(simd, |lane| lane as u32);
    for (index, line) in lines.iter_mut().enumerate() {
        *line = lane_numbers
            .simd_eq(0)
            .select(u32x8::splat(simd, sides[line_starts][index]), *line);
        *line = lane_numbers
            .simd_eq(PITCH as u32)
            .select(u32x8::splat(simd, sides[line_ends][index]), *line);
    }
    lines[0] = lines[0].min(sides[first_line]);
    lines[PITCH] = lines[PITCH].min(sides[last_line]);
    lines
}

/// Widens a byte for each cell to 32 bits, two lines at a time.
#[inline(always)]
fn widened<S: Simd>(simd: S, bytes: &[[u8; SIZE]; SIZE]) -> LineVectors<S> {
    let mut lines = [u32x8::splat(simd, 0); SIZE];
    for pair in 0..SIZE / 2 {
        let two_lines = &bytes.as_flattened()[2 * SIZE * pair..][..2 * SIZE];
        let (first_u16, second_u16) = u8x16::from_slice(simd, two_lines).widen();
        let (first, second) = first_u16.combine(second_u16).widen();
        lines[2 * pair] = first;
        lines[2 * pair + 1] = second;
    }
    lines
}

/// Turns rows into columns, or columns into rows. Three perfect shuffles transpose 8 × 8 values.
#[inline(always)]
fn transposed<S: Simd>(mut lines: LineVectors<S>) -> LineVectors<S> {
    for _ in 0..SIZE.ilog2() {
        let before = lines;
        for line in 0..SIZE / 2 {
            let (first, second) = before[line].interleave(before[line + SIZE / 2]);
            lines[2 * line] = first;
            lines[2 * line + 1] = second;
        }
    }
    lines
}
