//! The path to the goal or, failing that, to the nearest reachable cell within the tolerance.

use super::{BlockAStar, GoalArea, Limits, SearchError};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::params::Heuristic;

impl BlockAStar {
    /// `start` is passable.
    pub fn nearest_path(
        &mut self,
        graph: &Graph,
        (start, goal): (Cell, GoalArea),
        heuristic: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, SearchError> {
        self.flood.reset(graph);
        let mut failure = SearchError::GoalBlocked;
        for ring in goal.rings(graph) {
            limits.check()?;
            for cell in ring {
                let first_try = failure == SearchError::GoalBlocked;
                if first_try
                    && let Some(path) = self.backwards(graph, (start, cell), heuristic, limits)?
                {
                    return Ok(path);
                }
                // Each failure rules out a whole region, so none is explored twice.
                let ruled_out = match failure {
                    SearchError::StartEnclosed => self.wave.cost_at(graph, cell).is_none(),
                    _ => self.flood.cost_at(&graph.reversed(), cell).is_some(),
                };
                if !ruled_out {
                    match self.astar(graph, (&[start], cell), heuristic, limits) {
                        Err(SearchError::GoalEnclosed) => failure = SearchError::GoalEnclosed,
                        Err(SearchError::StartEnclosed) => {
                            // A flood that was left unfinished cannot be built on.
                            self.flood.reset(graph);
                            failure = SearchError::StartEnclosed;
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
    ) -> Result<Vec<Cell>, SearchError> {
        self.flood.reset(graph);
        let mut path = self.astar(&graph.reversed(), (goals, start), heuristic, limits)?;
        path.reverse();
        Ok(path)
    }
}
