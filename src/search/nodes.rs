//! What a search knows about each cell, in one word, reused without clearing.
//!
//! From the top a word holds the search's number, the cost from the start inverted, a closed flag
//! and the direction of arrival. A greater word is a better one: cheaper, or from a later search.

use crate::costmap::model::{Direction, Graph};
use crate::grid::{Cell, STEPS};

/// The longest path on the largest map at the highest price costs under 2^49.
const COST_BITS: u32 = 50;
const LOW_BITS: u32 = 4;
const MAX_COST: u64 = (1 << COST_BITS) - 1;
const NEXT_SEARCH: u64 = 1 << (COST_BITS + LOW_BITS);
const CLOSED: u64 = 8;
const ARRIVAL: u64 = 7;

#[derive(Default)]
pub(super) struct Nodes {
    words: Vec<u64>,
    stamp: u64,
}

impl Nodes {
    pub fn reset(&mut self, nodes: usize) {
        self.stamp = self.stamp.wrapping_add(NEXT_SEARCH);
        if self.stamp == 0 || self.words.len() != nodes {
            // Zeroed memory costs nothing until a search touches it.
            self.words = vec![0; nodes];
            self.stamp = NEXT_SEARCH;
        }
    }

    #[inline]
    pub fn prefetch(&self, node: usize) {
        prefetch_index::prefetch_index(&self.words, node);
    }

    /// Records the arrival, and opens the node again, if `cost` is the best so far.
    #[inline]
    pub fn improve(&mut self, node: usize, cost: u64, arrival: Direction) -> bool {
        let word = self.stamp | (MAX_COST - cost) << LOW_BITS;
        let better = word > self.words[node];
        if better {
            self.words[node] = word | arrival as u64;
        }
        better
    }

    /// Closes a node, and returns its cost and arrival unless it was closed already.
    #[inline]
    pub fn close(&mut self, node: usize) -> Option<(u64, Direction)> {
        let word = self.words[node];
        self.words[node] = word | CLOSED;
        (word & CLOSED == 0).then(|| unpack(word))
    }

    /// The cost and arrival, if this search has reached the node.
    pub fn get(&self, node: usize) -> Option<(u64, Direction)> {
        self.words.get(node).filter(|&&word| word >= self.stamp).map(|&word| unpack(word))
    }

    /// The steps that led to a node, from the last to the first. It walks back along each arrival,
    /// over any jumped cells, to a node that accounts for the cost.
    pub fn steps_back(&self, graph: &Graph, mut node: usize) -> Option<impl Iterator<Item = Direction>> {
        let (mut cost, mut arrival) = self.get(node)?;
        Some(std::iter::from_fn(move || {
            let back = (cost > 0).then_some((arrival + 4) % 8)?;
            cost -= u64::from(graph.step_cost(node, back));
            node = graph.towards(node, back, 1);
            if let Some(stored) = self.get(node).filter(|&(stored, _)| stored <= cost) {
                (cost, arrival) = stored;
            }
            Some(back)
        }))
    }

    pub fn path_to(&self, graph: &Graph, mut cell: Cell) -> Option<Vec<Cell>> {
        let mut path = vec![cell];
        for back in self.steps_back(graph, graph.costmap.index(cell))? {
            cell = cell.shifted(STEPS[back].0, STEPS[back].1);
            path.push(cell);
        }
        path.reverse();
        Some(path)
    }
}

fn unpack(word: u64) -> (u64, Direction) {
    (!word >> LOW_BITS & MAX_COST, (word & ARRIVAL) as usize)
}
