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
                if first_try
                    && let Some(path) = self.backwards(graph.two_way(), (start, cell), heuristic, limits)?
                {
                    return Ok(path);
                }
                // Each failure rules out a whole region, so none is explored twice.
                let ruled_out = match failure {
                    Failure::StartEnclosed => !self.was_reached(graph, cell),
                    _ => self.flood.is_wet(graph.costmap.index(cell)),
                };
                if !ruled_out {
                    match self.astar(graph, (start, cell), heuristic, limits) {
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

    /// After a search that ran out of nodes. It stored every reachable cell that is not clear, and
    /// a clear one is connected to the end of its run.
    fn was_reached(&self, graph: &Graph, mut cell: Cell) -> bool {
        loop {
            match graph.costmap.clear_space().run(cell, 0, true) {
                0 => return self.nodes.get(graph.costmap.index(cell)).is_some(),
                run => cell.x += run as i32,
            }
        }
    }
}
