//! A slow flood from the goal, which finds a sealed goal without a search of all the rest.

use super::nodes::Nodes;
use crate::costmap::model::Graph;

#[derive(Default)]
pub(super) struct Flood {
    wet: Vec<u64>,
    /// Every wet node. Those from `front` on have yet to spread.
    queue: Vec<u32>,
    front: usize,
    met_search: bool,
}

impl Flood {
    /// Dries the flood, in time that depends on its size and not on the map's.
    pub fn reset(&mut self, nodes: usize) {
        self.queue.drain(..).for_each(|node| self.wet[node as usize / 64] = 0);
        if self.wet.len() != nodes.div_ceil(64) {
            self.wet = vec![0; nodes.div_ceil(64)];
        }
    }

    /// Starts at a new goal. What was flooded from earlier goals stays wet.
    pub fn start(&mut self, goal: usize) {
        (self.front, self.met_search) = (self.queue.len(), false);
        self.soak(goal);
    }

    pub fn is_wet(&self, node: usize) -> bool {
        self.wet[node / 64] >> (node % 64) & 1 == 1
    }

    /// Spreads from up to `budget` nodes. True if the goal's region is full and holds no node of
    /// the search. `reversed` is the search's graph, turned round.
    pub fn proves_sealed(&mut self, reversed: &Graph, search: &Nodes, budget: usize) -> bool {
        for _ in 0..budget {
            if self.met_search {
                break;
            }
            let Some(&node) = self.queue.get(self.front) else { return true };
            self.front += 1;
            self.met_search = search.get(node as usize).is_some();
            for next in reversed
                .legal_moves(node as usize)
                .map(|direction| reversed.towards(node as usize, direction, 1))
            {
                if !self.is_wet(next) {
                    self.soak(next);
                }
            }
        }
        false
    }

    fn soak(&mut self, node: usize) {
        self.wet[node / 64] |= 1 << (node % 64);
        self.queue.push(node as u32);
    }
}
