//! The path to the goal or, failing that, to the nearest reachable cell within the tolerance.

use super::{Failure, GoalArea, Limits, Search};
use crate::costmap::model::Graph;
use crate::grid::Cell;
use crate::params::Heuristic;

impl Search {
    /// `start` is passable.
    pub fn nearest_path(
        &mut self,
        graph: &Graph,
        (start, goal): (Cell, GoalArea),
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, Failure> {
        self.flood.reset(graph.costs.len());
        let mut failure = Failure::GoalBlocked;
        for ring in goal.rings(graph) {
            limits.check()?;
            for cell in ring {
                let first_try = failure == Failure::GoalBlocked;
                if first_try && let Some(path) = self.backwards(graph, (start, cell), heuristic, limits)? {
                    return Ok(path);
                }
                // Each failure rules out a whole region, so none is explored twice.
                let ruled_out = match failure {
                    Failure::StartEnclosed => !self.was_reached(graph, cell),
                    _ => self.flood.is_wet(graph.costmap.index(cell)),
                };
                if !ruled_out {
                    match self.astar(graph, (&[start], cell), heuristic, limits) {
                        Err(enclosed @ (Failure::StartEnclosed | Failure::GoalEnclosed)) => {
                            failure = enclosed
                        }
                        outcome => return outcome,
                    }
                }
            }
        }
        Err(failure)
    }

    /// The cheapest path to any of `goals`. It is one search, from all of them back to the start.
    pub fn cheapest_path(
        &mut self,
        graph: &Graph,
        (start, goals): (Cell, &[Cell]),
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, Failure> {
        self.flood.reset(graph.costs.len());
        let mut path = self.astar(&graph.reversed(), (goals, start), heuristic, limits)?;
        path.reverse();
        Ok(path)
    }

    /// After a search that ran out of nodes. It stored every reachable cell that is not clear, and
    /// a clear one is connected to the end of its run.
    fn was_reached(&self, graph: &Graph, mut cell: Cell) -> bool {
        if graph.is_directed() {
            return self.was_stored_or_jumped(graph, cell);
        }
        loop {
            match graph.costmap.clear_space().run(cell, 0, true) {
                0 => return self.nodes.get(graph.costmap.index(cell)).is_some(),
                run => cell.x += run as i32,
            }
        }
    }

    /// Among one-way zones a run may lead one way only, so this looks for where a jump came from.
    fn was_stored_or_jumped(&self, graph: &Graph, cell: Cell) -> bool {
        let (node, clear) = (graph.costmap.index(cell), graph.costmap.clear_space());
        let is_stored = |node| self.nodes.get(node).is_some();
        let leads_here = |direction: usize| {
            let run = clear.run(cell, direction / 2 % 2, direction >= 4);
            graph.banned_moves(node) >> direction & 1 == 0
                && (1..=run).any(|cells| is_stored(graph.towards(node, direction + 4, cells)))
        };
        is_stored(node) || [0, 2, 4, 6].into_iter().any(leads_here)
    }
}
