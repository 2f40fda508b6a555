//! Tells, without a search, that a goal which could not be reached still cannot.
//!
//! Why it is exact: `inside` holds every passable cell of the goal's area, and every passable
//! neighbour of its own cells. So it holds all that can reach the goal. It only ever grows, which
//! errs towards searching, and each look costs its rim and not its area.

use super::{GoalArea, Limits, Stop};
use crate::costmap::model::{Graph, TwoWay};
use crate::grid::{Cell, Geometry};

pub(crate) struct Enclosure {
    geometry: Geometry,
    /// A bit for each node that is inside or on the rim.
    met: Vec<u64>,
    /// The nodes beside the inside that were blocked at the last look.
    rim: Vec<u32>,
}

impl Enclosure {
    pub fn new(graph: &Graph) -> Self {
        let met = vec![0; graph.costs.len().div_ceil(64)];
        Self { geometry: *graph.costmap.geometry(), met, rim: Vec::new() }
    }

    /// False only if none of `starts`, which are passable, has a way to the goal's area, and that
    /// has passable cells.
    pub fn may_be_open(
        &mut self,
        graph: TwoWay<Graph>,
        starts: impl IntoIterator<Item = Cell>,
        goal: GoalArea,
        limits: Limits,
    ) -> Result<bool, Stop> {
        if self.geometry != *graph.costmap.geometry() {
            *self = Self::new(&graph);
        }
        let ends: Vec<usize> = goal.rings(&graph).flatten().map(|cell| graph.costmap.index(cell)).collect();
        let mut front = std::collections::VecDeque::from(std::mem::take(&mut self.rim));
        front.extend(ends.iter().filter(|&&node| self.meet(node)).map(|&node| node as u32));
        let mut steps = 0u32;
        while let Some(node) = front.pop_front() {
            if graph.passable(node as usize) {
                // Four neighbours are enough, since a diagonal step never cuts a corner.
                let around = [0, 2, 4, 6].map(|direction| graph.towards(node as usize, direction, 1));
                front.extend(around.into_iter().filter(|&next| self.meet(next)).map(|next| next as u32));
            } else {
                self.rim.push(node);
            }
            steps += 1;
            if steps.is_multiple_of(4096) {
                // What is left joins the rim, from where the next look goes on.
                limits.check().inspect_err(|_| self.rim.extend(&front))?;
            }
        }
        Ok(ends.is_empty() || starts.into_iter().any(|cell| self.has_met(graph.costmap.index(cell))))
    }

    fn has_met(&self, node: usize) -> bool {
        self.met[node / 64] >> (node % 64) & 1 == 1
    }

    /// True the first time.
    fn meet(&mut self, node: usize) -> bool {
        let is_new = !self.has_met(node);
        self.met[node / 64] |= 1 << (node % 64);
        is_new
    }
}
