//! The costs from one cell to many.

use super::nodes::Nodes;
use super::open_list::OpenList;
use super::{Limits, Stop, jumps, pruning};
use crate::costmap::ClearSpace;
use crate::costmap::model::{Graph, STRAIGHT};
use crate::grid::{Cell, STEPS};

/// Expansions between looks at the limits and the targets.
const POLL_EVERY: u32 = 1024;
/// No jump is ever in line with it.
const NO_GOAL: Cell = Cell::new(-1, -1);

#[derive(Default)]
pub(crate) struct Dijkstra {
    pub(super) nodes: Nodes,
    open: OpenList,
}

/// The cells whose costs are wanted. Jumps stop at them, and go on over the rest of clear space.
pub(crate) struct Targets {
    nodes: Vec<usize>,
    clear: ClearSpace,
}

impl Targets {
    pub fn new(graph: &Graph, cells: &[Cell]) -> Self {
        let mut clear = graph.costmap.clear_space().clone();
        clear.remove(cells.iter().copied());
        Self { nodes: cells.iter().map(|&cell| graph.costmap.index(cell)).collect(), clear }
    }
}

impl Dijkstra {
    /// Gives every node that `source` reaches its cost, on top of earlier runs. `settle` may hear of
    /// a node more than once.
    pub(super) fn cover(
        &mut self,
        graph: &Graph,
        source: usize,
        limits: Limits,
        settle: impl FnMut(usize, u64),
    ) -> Result<(), Stop> {
        self.run(graph, source, None, limits, settle)
    }

    /// Goes on until each target has its cost, or cannot be reached.
    pub fn reach(
        &mut self,
        graph: &Graph,
        source: Cell,
        targets: &Targets,
        limits: Limits,
    ) -> Result<(), Stop> {
        self.nodes.reset(graph.costs.len());
        self.run(graph, graph.costmap.index(source), Some(targets), limits, |_, _| {})
    }

    /// The cost and the length of the path to a target, in cells.
    pub fn measure(&self, graph: &Graph, target: Cell) -> Option<(f64, f64)> {
        let node = graph.costmap.index(target);
        let mut counts = [0u32; 2];
        self.nodes.steps_back(graph, node)?.for_each(|direction| counts[direction % 2] += 1);
        let length = f64::from(counts[0]) + std::f64::consts::SQRT_2 * f64::from(counts[1]);
        Some((self.nodes.get(node)?.0 as f64 / f64::from(STRAIGHT), length))
    }

    #[inline]
    fn run(
        &mut self,
        graph: &Graph,
        source: usize,
        targets: Option<&Targets>,
        limits: Limits,
        mut settle: impl FnMut(usize, u64),
    ) -> Result<(), Stop> {
        let clear = targets.filter(|_| graph.model.diagonals).map(|targets| &targets.clear);
        let mut pending = targets.map(|targets| targets.nodes.iter().peekable());
        self.nodes.improve(source, 0, 0);
        self.open.reset(0);
        self.open.push(0, source);
        let mut expansions = 0u32;
        while let Some(node) = self.open.pop() {
            let Some((cost, arrival)) = self.nodes.close(node) else { continue };
            if expansions.is_multiple_of(POLL_EVERY) {
                limits.check()?;
                let is_final =
                    |&&node: &&usize| self.nodes.get(node).is_some_and(|(cost, _)| cost <= self.open.floor());
                if let Some(pending) = &mut pending {
                    while pending.next_if(is_final).is_some() {}
                    if pending.peek().is_none() {
                        break;
                    }
                }
            }
            expansions += 1;
            settle(node, cost);
            let pruned = graph.model.diagonals && node != source;
            for direction in
                if pruned { pruning::useful_moves(graph, node, arrival) } else { graph.legal_moves(node) }
            {
                let extra = clear.map_or(0, |clear| {
                    let (dx, dy) = STEPS[direction];
                    jumps::extra_steps(clear, graph.costmap.cell(node).shifted(dx, dy), direction, NO_GOAL)
                });
                let next = graph.towards(node, direction, 1 + extra);
                let next_cost = cost + u64::from(graph.step_cost(node, direction) + extra * STRAIGHT);
                if self.nodes.improve(next, next_cost, direction) {
                    self.open.push(next_cost, next);
                }
            }
        }
        Ok(())
    }
}
