//! Recovers a path from the costs in a frontier, by walking from the path's end back to a source.
//!
//! The search stores no parent pointers. A neighbour is a predecessor of a cell if the neighbour's
//! cost plus the cost of the step equals the cell's cost. The walk follows predecessors, one tile
//! at a time.

use fearless_simd::{Level, dispatch};

use super::frontier::Frontier;
use super::tile_records::TileRecord;
use super::tile_sweep::{CellCosts, UNREACHED};
use super::uniform_tile::{self, CellWithCost, StepRun};
use crate::costmap::cost::{Direction, Graph, UniformCells};
use crate::grid::tiles::{LocalCell, SIZE, Tile};
use crate::grid::{Cell, STEPS};

/// The number of cells for which a new path has room, so that most paths need one allocation.
const INITIAL_PATH_CAPACITY: usize = 1024;
/// The eight turns, in eighths of a full turn anticlockwise, from straight on to straight back.
const TURNS_SMALLEST_FIRST: [usize; 8] = [0, 1, 7, 2, 6, 3, 5, 4];

/// Every cell of the path from a source to `end`, or `None` if `end` has not been reached.
pub(super) fn path_to(frontier: &Frontier, graph: &Graph, end: Cell) -> Option<Vec<Cell>> {
    let mut backtracker = Backtracker::new(frontier, graph, end)?;
    let mut path = Vec::with_capacity(INITIAL_PATH_CAPACITY);
    path.push(end);
    while backtracker.cross_tile(|cell, _| path.push(cell)) {}
    path.reverse();
    Some(path)
}

/// A walk from a reached cell back to a source.
pub(super) struct Backtracker<'a> {
    frontier: &'a Frontier,
    graph: &'a Graph<'a>,
    /// The reversed graph, whose moves lead from a cell to its possible predecessors.
    reversed: Graph<'a>,
    /// The cell at which the walk is now.
    pub cell: Cell,
    /// The cost from the source to `cell`.
    pub cost: u64,
    /// The direction of the walk's last step. It is tried first for the next step, which keeps the
    /// path straight where several paths cost the same.
    direction: Direction,
    /// The record that was crossed last. It holds no predecessor of `cell`.
    last_record: Option<&'a TileRecord>,
}

impl<'a> Backtracker<'a> {
    /// Starts a walk at `cell`. Returns `None` if the frontier has not reached `cell`.
    pub fn new(frontier: &'a Frontier, graph: &'a Graph<'a>, cell: Cell) -> Option<Self> {
        let cost = frontier.cost_at(graph, cell)?;
        Some(Self {
            frontier,
            graph,
            reversed: graph.reversed(),
            cell,
            cost,
            direction: 0,
            last_record: None,
        })
    }

    /// Walks back across one tile, and calls `on_step` with the new cell and the direction of each
    /// step. Returns false if no step was taken, because the walk is at a source.
    pub fn cross_tile(&mut self, mut on_step: impl FnMut(Cell, Direction)) -> bool {
        if self.cost == 0 {
            return false;
        }
        // A cell on a side belongs to several tiles, and any of them may hold its predecessor.
        let records = self.frontier.records();
        for record in Tile::holding(self.cell).flat_map(|tile| records.of_tile(tile)) {
            if self
                .last_record
                .is_some_and(|last| std::ptr::eq(last, record))
            {
                continue;
            }
            let start = record.tile.local_cell(self.cell);
            let on_local_step =
                |local_cell, direction| on_step(record.tile.cell(local_cell), direction);
            let end = match self.graph.uniform_cells(record.tile) {
                Some(cells) if !record.has_source => {
                    self.cross_uniform_tile(record, start, cells, on_local_step)
                }
                _ => self.follow_predecessors(record, start, on_local_step),
            };
            if let Some(end) = end {
                self.cell = record.tile.cell(end.local_cell);
                self.cost = record.base_cost() + u64::from(end.cost);
                self.last_record = Some(record);
                return true;
            }
        }
        false
    }

    /// Follows predecessors from `start` for as long as they lie in the record's tile. Returns the
    /// last of them, or `None` if the path does not come through this record.
    fn follow_predecessors(
        &mut self,
        record: &TileRecord,
        start: LocalCell,
        mut on_step: impl FnMut(LocalCell, Direction),
    ) -> Option<CellWithCost> {
        let costs = self.frontier.cell_costs(self.graph, record);
        let cost_of = |[x, y]: LocalCell| costs[y][x];
        if record.base_cost() + u64::from(cost_of(start)) > self.cost {
            return None;
        }
        let mut local_cell = start;
        let mut node = self.graph.costmap.index(self.cell);
        while let Some((predecessor, direction)) = self.predecessor(&costs, local_cell, node) {
            local_cell = predecessor;
            node = self.graph.towards(node, direction, 1);
            self.direction = direction;
            on_step(local_cell, direction);
        }
        if local_cell == start {
            return None;
        }
        Some(CellWithCost {
            local_cell,
            cost: cost_of(local_cell),
        })
    }

    /// Walks from `start` directly to the side cell at which the path entered a uniform tile,
    /// without computing the costs inside the tile. Returns that cell, or `None` if the path does
    /// not come through this record.
    fn cross_uniform_tile(
        &mut self,
        record: &TileRecord,
        start: LocalCell,
        cells: UniformCells,
        mut on_step: impl FnMut(LocalCell, Direction),
    ) -> Option<CellWithCost> {
        let cost_in_window = self.cost.checked_sub(record.base_cost())?;
        let max_cost = cost_in_window.min(u64::from(UNREACHED - 1)) as u32;
        let entry = dispatch!(Level::new(), simd => {
            uniform_tile::cheapest_entry(simd, self.graph, cells, &record.sides, start, max_cost)
        })?;
        let mut local_cell = start;
        for run in self.runs_between(start, entry.local_cell) {
            if run.count == 0 {
                continue;
            }
            self.direction = STEPS.iter().position(|&offset| offset == run.offset)?;
            for _ in 0..run.count {
                local_cell = shifted(local_cell, run.offset);
                on_step(local_cell, self.direction);
            }
        }
        Some(entry)
    }

    /// The steps of a shortest path between two cells of a uniform tile. Some runs may be empty.
    /// The diagonal run comes first if it continues the walk's direction, and otherwise last.
    #[inline]
    fn runs_between(&self, from: LocalCell, to: LocalCell) -> [StepRun; 3] {
        let [diagonal, horizontal, vertical] = uniform_tile::runs_between(self.graph, from, to);
        if STEPS[self.direction] == diagonal.offset {
            [diagonal, horizontal, vertical]
        } else {
            [horizontal, vertical, diagonal]
        }
    }

    /// A predecessor of the cell `[x, y]` in the same tile and the direction to it, or `None` if
    /// the tile holds no predecessor. `node` is the cell's node in the graph.
    #[inline]
    fn predecessor(
        &self,
        costs: &CellCosts,
        [x, y]: LocalCell,
        node: usize,
    ) -> Option<(LocalCell, Direction)> {
        TURNS_SMALLEST_FIRST.into_iter().find_map(|turn| {
            let direction = (self.direction + turn) % STEPS.len();
            let [next_x, next_y] = shifted([x, y], STEPS[direction]);
            let is_predecessor = next_x < SIZE
                && next_y < SIZE
                && costs[next_y][next_x] + self.graph.step_cost(node, direction) == costs[y][x]
                && self.reversed.is_legal(node, direction);
            is_predecessor.then_some(([next_x, next_y], direction))
        })
    }
}

/// Moves a local cell by an offset. A coordinate below 0 wraps, so one test against `SIZE` tells
/// whether it is still in the tile.
#[inline]
fn shifted([x, y]: LocalCell, (dx, dy): (i32, i32)) -> LocalCell {
    [
        x.wrapping_add_signed(dx as isize),
        y.wrapping_add_signed(dy as isize),
    ]
}
