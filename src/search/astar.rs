//! A* itself.

use std::sync::Arc;

use super::flood::Flood;
use super::heuristic::Estimate;
use super::nodes::Nodes;
use super::open_list::OpenList;
use super::{Failure, Landmarks, Limits, jumps, pruning};
use crate::costmap::model::{Direction, Graph, STEPS, STRAIGHT};
use crate::grid::Cell;
use crate::params::Heuristic;

/// Expansions between looks at the clock, the cancel flag and the flood.
const POLL_EVERY: u64 = 256;
/// Cells flooded at each look. A sealed goal is found after 32 expansions for each of its cells.
const FLOOD_BUDGET: usize = 8;

/// The memory that searches share.
#[derive(Default)]
pub(crate) struct Search {
    pub(super) nodes: Nodes,
    pub(super) flood: Flood,
    open: OpenList,
    /// Used only on the costs that they fit.
    pub landmarks: Option<Arc<Landmarks>>,
    /// Turns pruning and jumps off, for comparison.
    pub textbook: bool,
    pub expansions: u64,
}

impl Search {
    /// The cheapest path between two passable cells, with every cell on it.
    pub(super) fn astar(
        &mut self,
        graph: &Graph,
        (start, goal): (Cell, Cell),
        kind: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, Failure> {
        let costmap = graph.costmap;
        let (start_node, goal_node) = (costmap.index(start), costmap.index(goal));
        let landmarks = self.landmarks.as_deref().filter(|tables| tables.fit(graph));
        let estimate =
            Estimate { kind, goal, landmarks: landmarks.map(|tables| (tables, tables.row(goal_node))) };
        let jumping = graph.model.diagonals && !self.textbook;

        self.nodes.reset(graph.costs.len());
        self.nodes.improve(start_node, 0, 0);
        self.open.reset(estimate.from(start_node, start));
        self.open.push(0, start_node);
        self.flood.start(goal_node);

        let mut best = u64::MAX;
        while let Some(node) = self.open.pop() {
            let Some((cost, arrival)) = self.nodes.close(node) else { continue };
            let cell = costmap.cell(node);
            if node == goal_node {
                best = cost;
            }
            // The goal's own bucket may still hold a slightly better way.
            if self.open.floor() >= best {
                break;
            } else if best < u64::MAX && cost + estimate.from(node, cell) >= best {
                continue;
            }

            self.expansions += 1;
            if self.expansions.is_multiple_of(POLL_EVERY) {
                limits.check()?;
                if self.flood.proves_sealed(graph.two_way(), &self.nodes, FLOOD_BUDGET) {
                    return Err(Failure::GoalEnclosed);
                }
            }

            let pruned = jumping && node != start_node;
            let moves =
                if pruned { pruning::useful_moves(graph, node, arrival) } else { graph.legal_moves(node) };
            for direction in moves {
                let (dx, dy) = STEPS[direction];
                let extra = if jumping {
                    jumps::extra_steps(costmap, cell.shifted(dx, dy), direction, goal)
                } else {
                    0
                };
                let next = graph.towards(node, direction, 1 + extra);
                let next_cost = cost + u64::from(graph.step_cost(node, direction) + extra * STRAIGHT);
                if self.nodes.improve(next, next_cost, direction) {
                    self.prefetch_beyond(graph, landmarks, next, direction);
                    let next_cell = cell.shifted(dx * (1 + extra as i32), dy * (1 + extra as i32));
                    self.open.push(next_cost + estimate.from(next, next_cell), next);
                }
            }
        }
        self.trace_back(graph, start_node, goal_node).ok_or(Failure::StartEnclosed)
    }

    /// The search often waits for memory, so this asks early for what expanding `node` will read.
    #[inline]
    fn prefetch_beyond(&self, graph: &Graph, landmarks: Option<&Landmarks>, node: usize, arrival: Direction) {
        for turn in [0, 1, 7] {
            let ahead = graph.towards(node, arrival + turn, 1);
            self.nodes.prefetch(ahead);
            if let Some(tables) = landmarks {
                tables.prefetch(ahead);
            }
        }
    }

    /// Walks back along each arrival, over any jumped cells, to a node that accounts for the cost.
    fn trace_back(&self, graph: &Graph, start: usize, goal: usize) -> Option<Vec<Cell>> {
        let (mut node, mut cell) = (goal, graph.costmap.cell(goal));
        let (mut cost, mut arrival) = self.nodes.get(goal)?;
        let mut path = vec![cell];
        while node != start {
            let back = (arrival + 4) % 8;
            cost -= u64::from(graph.step_cost(node, back));
            node = graph.towards(node, back, 1);
            cell = cell.shifted(STEPS[back].0, STEPS[back].1);
            path.push(cell);
            if let Some(stored) = self.nodes.get(node).filter(|&(stored, _)| stored <= cost) {
                (cost, arrival) = stored;
            }
        }
        path.reverse();
        Some(path)
    }

    /// The cells that the last search stored or jumped over, for pictures.
    pub fn searched_cells<'a>(&'a self, graph: &'a Graph) -> impl Iterator<Item = Cell> + 'a {
        let stored = (0..graph.costs.len()).filter_map(|node| Some((node, self.nodes.get(node)?)));
        stored.flat_map(move |(node, (cost, arrival))| {
            let back = (1..).map(move |cells| graph.towards(node, arrival + 4, cells));
            let jumped = back.take_while(move |&node| cost > 0 && self.nodes.get(node).is_none());
            jumped.chain([node]).map(|node| graph.costmap.cell(node))
        })
    }
}
