//! Dijkstra's algorithm on tiles: the costs from one cell to many. It is the frontier of Block A*
//! with a heuristic of zero.

use std::f64::consts::SQRT_2;

use rustc_hash::FxHashMap;

use super::backtrack::Backtracker;
use super::frontier::{ExpansionOutcome, Frontier, NO_COST_LIMIT};
use super::heuristic::TileHeuristic;
use super::tile_records::TileRecords;
use super::{Limits, StopReason};
use crate::costmap::UNKNOWN;
use crate::costmap::cost::{Direction, Graph, STRAIGHT};
use crate::grid::Cell;

/// How many tiles are expanded between two checks of the limits and the targets.
const EXPANSIONS_PER_BATCH: u64 = 256;

/// The cost and the lengths of a path, in cells. A straight step on free cells costs 1.
pub(crate) struct PathMeasures {
    pub cost: f64,
    pub length: f64,
    /// The length of the steps that start in unknown cells.
    pub unknown_length: f64,
}

/// A one-to-many search. It keeps the costs of its last run, and reuses its memory for the next.
#[derive(Default)]
pub(crate) struct Dijkstra {
    frontier: Frontier,
    /// The steps from the source to each cell at which [`Self::measure`] has started to cross a
    /// tile. Paths to different targets soon merge, so most of a path has usually been counted
    /// before.
    steps_from_source: FxHashMap<Cell, PathSteps>,
}

impl Dijkstra {
    /// Computes the cost of every cell that can be reached from `source`.
    pub(super) fn reach_all(
        &mut self,
        graph: &Graph,
        source: Cell,
        limits: Limits,
    ) -> Result<(), StopReason> {
        self.run(graph, source, limits, |_| false)
    }

    /// Searches from `source` until every target has its final cost or is known to be unreachable.
    pub fn reach(
        &mut self,
        graph: &Graph,
        source: Cell,
        targets: &[Cell],
        limits: Limits,
    ) -> Result<(), StopReason> {
        let mut pending = targets;
        self.run(graph, source, limits, |frontier| {
            while let Some((&target, rest)) = pending.split_first() {
                let is_final = frontier
                    .cost_at(graph, target)
                    .is_some_and(|cost| cost <= frontier.key_lower_bound());
                if !is_final {
                    return false;
                }
                pending = rest;
            }
            true
        })
    }

    /// Measures the path to a target of the last run. Returns `None` if the target was not reached.
    pub fn measure(&mut self, graph: &Graph, target: Cell) -> Option<PathMeasures> {
        let mut backtracker = Backtracker::new(&self.frontier, graph, target)?;
        let cost_cells = backtracker.cost as f64 / f64::from(STRAIGHT);

        // Walk back to the source, or to a cell whose steps from the source are known.
        let mut walked = PathSteps::default();
        let mut passed_cells = Vec::new();
        while !self.steps_from_source.contains_key(&backtracker.cell) {
            passed_cells.push((backtracker.cell, walked));
            let count_step = |cell, direction| {
                walked.count(direction, graph.costmap.cost_on_path(cell) == UNKNOWN);
            };
            if !backtracker.cross_tile(count_step) {
                break;
            }
        }
        let total = match self.steps_from_source.get(&backtracker.cell) {
            Some(&known) => walked.plus(known),
            None => walked,
        };

        let newly_known = passed_cells
            .into_iter()
            .map(|(cell, steps_to_target)| (cell, total.minus(steps_to_target)));
        self.steps_from_source.extend(newly_known);
        Some(PathMeasures {
            cost: cost_cells,
            length: total.all.length_cells(),
            unknown_length: total.unknown.length_cells(),
        })
    }

    /// The side costs that the last run found.
    pub(super) fn records(&self) -> &TileRecords {
        self.frontier.records()
    }

    /// Searches from `source` until no tile is open, or until `is_done` returns true after a batch.
    fn run(
        &mut self,
        graph: &Graph,
        source: Cell,
        limits: Limits,
        mut is_done: impl FnMut(&Frontier) -> bool,
    ) -> Result<(), StopReason> {
        limits.check()?;
        self.steps_from_source.clear();
        let heuristic = &TileHeuristic::ZERO;
        let frontier = &mut self.frontier;
        frontier.reset(graph);
        frontier.add_sources(graph, &[source], heuristic);
        loop {
            let outcome = frontier.expand(graph, heuristic, NO_COST_LIMIT, EXPANSIONS_PER_BATCH);
            if outcome == ExpansionOutcome::Finished || is_done(frontier) {
                return Ok(());
            }
            limits.check()?;
        }
    }
}

/// The steps in a part of a path, and those of them that start in unknown cells.
#[derive(Clone, Copy, Default)]
struct PathSteps {
    all: StepCounts,
    unknown: StepCounts,
}

impl PathSteps {
    fn count(&mut self, direction: Direction, is_unknown: bool) {
        self.all.count(direction);
        if is_unknown {
            self.unknown.count(direction);
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            all: self.all.plus(other.all),
            unknown: self.unknown.plus(other.unknown),
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            all: self.all.minus(other.all),
            unknown: self.unknown.minus(other.unknown),
        }
    }
}

/// The numbers of straight and diagonal steps in a part of a path.
#[derive(Clone, Copy, Default)]
struct StepCounts {
    straight: u32,
    diagonal: u32,
}

impl StepCounts {
    /// Counts one step in `direction`.
    fn count(&mut self, direction: Direction) {
        let is_diagonal = direction % 2 == 1;
        self.straight += u32::from(!is_diagonal);
        self.diagonal += u32::from(is_diagonal);
    }

    fn plus(self, other: Self) -> Self {
        Self {
            straight: self.straight + other.straight,
            diagonal: self.diagonal + other.diagonal,
        }
    }

    fn minus(self, other: Self) -> Self {
        Self {
            straight: self.straight - other.straight,
            diagonal: self.diagonal - other.diagonal,
        }
    }

    fn length_cells(self) -> f64 {
        f64::from(self.straight) + SQRT_2 * f64::from(self.diagonal)
    }
}
