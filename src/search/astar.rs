//! A* itself.

use std::sync::Arc;

use super::flood::Flood;
use super::heuristic::Estimate;
use super::nodes::Nodes;
use super::open_list::OpenList;
use super::{Failure, Landmarks, Limits, jumps, pruning};
use crate::costmap::model::{Direction, Graph, STRAIGHT};
use crate::grid::{Cell, STEPS};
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
    /// The cheapest path from any of `starts` to `goal`, with every cell on it. All are passable.
    pub(super) fn astar(
        &mut self,
        graph: &Graph,
        (starts, goal): (&[Cell], Cell),
        kind: Heuristic,
        limits: Limits,
    ) -> Result<Vec<Cell>, Failure> {
        let costmap = graph.costmap;
        let (goal_node, towards_goal) = (costmap.index(goal), graph.reversed());
        let landmarks = self.landmarks.as_deref().filter(|tables| tables.fit(graph));
        let estimate =
            Estimate { kind, goal, landmarks: landmarks.map(|tables| tables.towards(graph, goal_node)) };
        let jumping = graph.model.diagonals && !self.textbook;

        self.nodes.reset(graph.costs.len());
        let key = |&start: &Cell| estimate.from(costmap.index(start), start);
        self.open.reset(starts.iter().map(key).min().unwrap_or(0));
        for start in starts {
            self.nodes.improve(costmap.index(*start), 0, 0);
            self.open.push(key(start), costmap.index(*start));
        }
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
                if self.flood.proves_sealed(&towards_goal, &self.nodes, FLOOD_BUDGET) {
                    return Err(Failure::GoalEnclosed);
                }
            }

            let pruned = jumping && cost > 0;
            let moves =
                if pruned { pruning::useful_moves(graph, node, arrival) } else { graph.legal_moves(node) };
            for direction in moves {
                let (dx, dy) = STEPS[direction];
                let extra = if jumping {
                    jumps::extra_steps(costmap.clear_space(), cell.shifted(dx, dy), direction, goal)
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
        self.nodes.path_to(graph, goal).ok_or(Failure::StartEnclosed)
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
