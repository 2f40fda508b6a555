//! Lower bounds from exact distances to a few far-flung cells (Goldberg and Harrelson's ALT).
//!
//! Why it is exact: steps cost the same both ways, so for any landmark L the cost from a to b is at
//! least |d(L, a) − d(L, b)|. Higher costs only lengthen paths, so that holds on any costmap above
//! the same static costs.
//!
//! The tables take 32 bits a distance. Rounding to 16 makes the bound inconsistent, and on dense
//! costs A* then expands more nodes than it does with no tables. Only where paths cost more than
//! about 40,000 free steps are distances rounded down, and the bound gives that rounding back.

use multiversion::multiversion;
use prefetch_index::prefetch_index;

use super::nodes::Nodes;
use super::open_list::OpenList;
use super::{Limits, pruning};
use crate::costmap::model::{CostModel, Graph, TwoWay};
use crate::costmap::{Costmap, StaticCostsId};
use crate::params::TableSettings;

/// A search of a smaller region is over in microseconds anyway.
const MIN_REGION: usize = 32;
const LANES_IN_CACHE_LINE: usize = 16;

pub(crate) struct Landmarks {
    /// A row for each node and a lane for each landmark, so that a bound reads one place.
    distances: Vec<i32>,
    /// Where the first row starts, which aligns the rows with cache lines.
    first: usize,
    lanes: usize,
    quantum: u64,
    static_id: StaticCostsId,
    model: CostModel,
}

impl Landmarks {
    /// How many landmarks the settings and their memory budget allow on this costmap.
    pub fn count(costmap: &Costmap, settings: &TableSettings) -> usize {
        let affordable = (settings.landmark_memory_mb << 20) / (costmap.padded().len() * size_of::<i32>());
        affordable.checked_ilog2().map_or(0, |bits| settings.landmarks.min(1 << bits))
    }

    /// `graph` must hold the static costs, with no sensor marks.
    /// Returns nothing if `count` is 0, or the limits stop the work.
    pub fn build(graph: TwoWay<Graph>, count: usize, limits: Limits) -> Option<Self> {
        if count == 0 {
            return None;
        }
        let mut dijkstra =
            Dijkstra { graph: &graph, limits, nodes: Nodes::default(), open: OpenList::default() };
        let regions = dijkstra.regions()?;
        let diameter = regions.iter().map(|region| 2 * region.radius).max()?;

        let lanes = count.next_power_of_two();
        let distances = vec![0; graph.costs.len() * lanes + LANES_IN_CACHE_LINE];
        let first = distances.as_ptr().align_offset(64).min(LANES_IN_CACHE_LINE);
        let quantum = diameter / i32::MAX as u64 + 1;
        let mut tables = Self {
            distances,
            first,
            lanes,
            quantum,
            static_id: graph.costmap.static_id(),
            model: graph.model,
        };

        // No path joins two regions, so each can have its own landmark in every lane.
        for Region { nodes, mut landmark, .. } in regions {
            let mut remoteness = vec![Remoteness::UNBOUNDED; nodes.len()];
            for lane in 0..count {
                dijkstra.nodes.reset(graph.costs.len());
                dijkstra.run(landmark, |_, _| {})?;
                let mut best = 0.0;
                for (&node, remoteness) in nodes.iter().zip(&mut remoteness) {
                    let node = node as usize;
                    let distance = (dijkstra.nodes.get(node)?.0 / quantum) as i32;
                    tables.distances[first + node * lanes + lane] = distance;
                    let score = remoteness.add(distance as f32);
                    if score > best {
                        (best, landmark) = (score, node);
                    }
                }
            }
        }
        Some(tables)
    }

    /// Whether the bounds hold on this graph.
    pub fn fit(&self, graph: &Graph) -> bool {
        self.static_id == graph.costmap.static_id() && self.model == graph.model
    }

    /// Whether the landmark with the highest bound between two nodes is nearer to `start`.
    pub(super) fn best_is_behind(&self, start: usize, goal: usize) -> bool {
        let gaps = self.row(goal).iter().zip(self.row(start)).map(|(goal, start)| goal - start);
        gaps.max_by_key(|gap| gap.abs()).is_some_and(|gap| gap > 0)
    }

    #[inline]
    pub(super) fn row(&self, node: usize) -> &[i32] {
        &self.distances[self.first + node * self.lanes..][..self.lanes]
    }

    #[inline]
    pub(super) fn prefetch(&self, node: usize) {
        prefetch_index(&self.distances, self.first + node * self.lanes);
        prefetch_index(&self.distances, self.first + (node + 1) * self.lanes - 1);
    }

    /// No path from `node` to the node of the row `goal` costs less.
    #[inline]
    pub(super) fn bound(&self, node: usize, goal: &[i32]) -> u64 {
        (widest_gap(self.row(node), goal) as u64 * self.quantum).saturating_sub(self.quantum - 1)
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn widest_gap(a: &[i32], b: &[i32]) -> i32 {
    let gap = |a: &[i32], b: &[i32]| a.iter().zip(b).fold(0, |widest, (a, b)| widest.max((a - b).abs()));
    // A fixed length lets the compiler use vectors with no loop.
    match a.len() {
        32 => gap(&a[..32], &b[..32]),
        16 => gap(&a[..16], &b[..16]),
        8 => gap(&a[..8], &b[..8]),
        _ => gap(a, b),
    }
}

/// How far a node is from the landmarks so far.
#[derive(Clone, Copy)]
struct Remoteness {
    nearest: f32,
    sum: f32,
}

impl Remoteness {
    const UNBOUNDED: Self = Self { nearest: f32::INFINITY, sum: 0.0 };

    /// Scores the node as the next landmark. A bound is tight only where the landmark lies beyond
    /// the goal or the start, so the sum, which is largest at the rim, weighs most.
    fn add(&mut self, distance: f32) -> f64 {
        *self = Self { nearest: self.nearest.min(distance), sum: self.sum + distance };
        f64::from(self.nearest) * f64::from(self.sum).powi(4)
    }
}

/// A connected part of the graph.
struct Region {
    nodes: Vec<u32>,
    /// The node farthest from the one where the region was found, and how far that is.
    landmark: usize,
    radius: u64,
}

struct Dijkstra<'a> {
    graph: &'a Graph<'a>,
    limits: Limits<'a>,
    nodes: Nodes,
    open: OpenList,
}

impl Dijkstra<'_> {
    fn regions(&mut self) -> Option<Vec<Region>> {
        let mut regions = Vec::new();
        self.nodes.reset(self.graph.costs.len());
        for seed in 0..self.graph.costs.len() {
            if self.graph.passable(seed) && self.nodes.get(seed).is_none() {
                let mut region = Region { nodes: Vec::new(), landmark: seed, radius: 0 };
                self.run(seed, |node, cost| {
                    region.nodes.push(node as u32);
                    (region.radius, region.landmark) = (region.radius, region.landmark).max((cost, node));
                })?;
                region.nodes.sort_unstable();
                region.nodes.dedup();
                regions.extend((region.nodes.len() >= MIN_REGION).then_some(region));
            }
        }
        Some(regions)
    }

    /// Gives every node that `source` reaches its cost. `settle` may hear of a node more than once.
    fn run(&mut self, source: usize, mut settle: impl FnMut(usize, u64)) -> Option<()> {
        let graph = self.graph;
        self.nodes.improve(source, 0, 0);
        self.open.reset(0);
        self.open.push(0, source);
        let mut expansions = 0u32;
        while let Some(node) = self.open.pop() {
            let Some((cost, arrival)) = self.nodes.close(node) else { continue };
            if expansions.is_multiple_of(4096) {
                self.limits.check().ok()?;
            }
            expansions += 1;
            settle(node, cost);
            let pruned = graph.model.diagonals && node != source;
            for direction in
                if pruned { pruning::useful_moves(graph, node, arrival) } else { graph.legal_moves(node) }
            {
                let next = graph.towards(node, direction, 1);
                let next_cost = cost + u64::from(graph.step_cost(node, direction));
                if self.nodes.improve(next, next_cost, direction) {
                    self.open.push(next_cost, next);
                }
            }
        }
        Some(())
    }
}
