//! Searches from the goal to the start, where the landmarks favour that.
//!
//! A landmark beyond a search's target draws it along one narrow line. One behind its source gives
//! as high a bound there, but rates alike every way that leads away from it, so the search fans out.
//!
//! Why it is exact: a cheapest path on the reversed graph is a cheapest path, read from its end.

use super::{BlockAStar, Limits, SearchError, StopReason};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::params::Heuristic;

impl BlockAStar {
    /// The path from `start` to `goal`, if the best landmark lies behind `start` and there is one.
    /// The flood must have been reset. With no path it is left so, for a forward search to find the cause.
    pub(super) fn backwards(
        &mut self,
        graph: &Graph,
        (start, goal): (Cell, Cell),
        kind: Heuristic,
        limits: Limits,
    ) -> Result<Option<Vec<Cell>>, StopReason> {
        let landmarks = self.landmarks.as_deref().filter(|tables| tables.fit(graph));
        if !landmarks.is_some_and(|tables| tables.best_is_behind(graph, start, goal)) {
            return Ok(None);
        }
        match self.astar(&graph.reversed(), (&[goal], start), kind, limits) {
            Ok(mut path) => {
                path.reverse();
                Ok(Some(path))
            }
            Err(SearchError::Stopped(stop)) => Err(stop),
            Err(_enclosed) => {
                self.flood.reset(graph);
                Ok(None)
            }
        }
    }
}
