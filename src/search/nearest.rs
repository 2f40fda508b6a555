//! The path to the goal or, failing that, to the nearest reachable cell within the tolerance.

use super::{Failure, Graph, Limits, Search};
use crate::grid::{Cell, GridPoint, Rect};
use crate::params::Params;

impl Search {
    /// `start` is passable, and `goal` is on the map.
    pub fn nearest_path(
        &mut self,
        graph: &Graph,
        (start, goal): (Cell, GridPoint),
        params: &Params,
        limits: Limits,
    ) -> Result<Vec<Cell>, Failure> {
        self.flood.reset(graph.costs.len());
        let mut failure = Failure::GoalBlocked;
        for ring in rings(graph, goal, params.tolerance / graph.costmap.geometry().resolution()) {
            limits.check()?;
            for cell in ring {
                let first_try = failure == Failure::GoalBlocked;
                if first_try
                    && let Some(path) = self.backwards(graph, (start, cell), params.heuristic, limits)?
                {
                    return Ok(path);
                }
                // Each failure rules out a whole region, so none is explored twice.
                let ruled_out = match failure {
                    Failure::StartEnclosed => !self.was_reached(graph, cell),
                    _ => self.flood.is_wet(graph.costmap.index(cell)),
                };
                if !ruled_out {
                    match self.astar(graph, (start, cell), params.heuristic, limits) {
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

/// The goal's own cell, then the cells within `radius` of it, nearest first. They are passable,
/// and come in rings so that a large tolerance costs nothing until it is needed.
fn rings<'a>(graph: &'a Graph, goal: GridPoint, radius: f64) -> impl Iterator<Item = Vec<Cell>> + 'a {
    const RING_WIDTH: f64 = 16.0;
    let own = Cell::containing(goal);
    let bounds = graph.costmap.geometry().bounds();
    let distance = move |cell: &Cell| (cell.centre() - goal).norm();
    let radius = radius.min((bounds.x1 + bounds.y1) as f64);
    let edges = std::iter::successors(Some((-1.0, RING_WIDTH)), |&(_, outer)| Some((outer, 1.5 * outer)));
    let others = edges.take_while(move |&(inner, _)| inner < radius).map(move |(inner, outer)| {
        let outer = outer.min(radius);
        let mut ring: Vec<Cell> = (Rect::of(own).grown(outer.ceil() as usize, bounds).cells())
            .filter(|cell| graph.is_passable(*cell) && inner < distance(cell) && distance(cell) <= outer)
            .collect();
        ring.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        ring
    });
    std::iter::once(Vec::from_iter(graph.is_passable(own).then_some(own))).chain(others)
}
