//! Lower bounds from exact distances to a few far-flung cells (Goldberg and Harrelson's ALT).
//!
//! Why it is exact: for any landmark L the cost from a to b is at least d(a, L) − d(b, L), and at
//! least d(L, b) − d(L, a). Higher costs only lengthen paths, so that holds on any costmap above the
//! same static costs. With no one-way zones one lane gives both bounds. With them it takes two, which
//! hold d(·, L) and −d(L, ·) in turn, not always for the same L.
//!
//! The tables take 32 bits a distance. Rounding to 16 makes the bound inconsistent, and on dense
//! costs A* then expands more nodes than it does with no tables. Only where paths cost more than
//! about 40,000 free steps are distances rounded down, and the bound gives that rounding back.

use multiversion::multiversion;
use prefetch_index::prefetch_index;
use rustc_hash::FxHashSet;

use super::Limits;
use super::dijkstra::Dijkstra;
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
    is_directed: bool,
    static_id: StaticCostsId,
    model: CostModel,
}

/// The tables, for one search.
pub(super) struct Bounds<'a> {
    tables: &'a Landmarks,
    goal: &'a [i32],
    is_reversed: bool,
}

impl Bounds<'_> {
    /// No path from `node` to the goal costs less.
    #[inline]
    pub fn from(&self, node: usize) -> u64 {
        let Landmarks { quantum, is_directed, .. } = *self.tables;
        let gap = match (self.tables.row(node), is_directed, self.is_reversed) {
            (row, false, _) => widest_gap(row, self.goal),
            (row, true, false) => steepest_fall(row, self.goal),
            (row, true, true) => steepest_fall(self.goal, row),
        };
        (gap as u64 * quantum).saturating_sub(quantum - 1)
    }
}

impl Landmarks {
    /// How many landmarks the settings and their memory budget allow on this costmap.
    pub fn count(costmap: &Costmap, settings: &TableSettings) -> usize {
        let affordable = (settings.landmark_memory_mb << 20) / (costmap.padded().len() * size_of::<i32>());
        affordable.checked_ilog2().map_or(0, |bits| settings.landmarks.min(1 << bits))
    }

    /// `graph` must hold the static costs, with no sensor marks.
    /// Returns nothing if `count` is 0, or the limits stop the work.
    pub fn build(graph: &Graph, count: usize, limits: Limits) -> Option<Self> {
        if count == 0 {
            return None;
        }
        let (mut dijkstra, reversed) = (Dijkstra::default(), graph.reversed());
        let regions = regions(&mut dijkstra, &graph.two_way(), limits)?;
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
            is_directed: graph.is_directed(),
            static_id: graph.costmap.static_id(),
            model: graph.model,
        };

        // No path joins two regions, so each can have its own landmark in every lane.
        for Region { nodes, mut landmark, .. } in regions {
            let mut remoteness = vec![Remoteness::UNBOUNDED; nodes.len()];
            let mut mouths = Mouths::default();
            for lane in 0..count {
                let is_inwards = graph.is_directed() && lane % 2 == 0;
                dijkstra.nodes.reset(graph.costs.len());
                dijkstra
                    .cover(if is_inwards { &reversed } else { graph }, landmark, limits, |_, _| {})
                    .ok()?;
                let mut best = 0.0;
                for (&node, remoteness) in nodes.iter().zip(&mut remoteness) {
                    let node = node as usize;
                    // Capping a distance leaves its bounds valid, and no way at all is the cap too.
                    let distance = dijkstra
                        .nodes
                        .get(node)
                        .map(|(cost, _)| (cost / quantum).min(i32::MAX as u64) as i32);
                    let sign = if graph.is_directed() && !is_inwards { -1 } else { 1 };
                    tables.distances[first + node * lanes + lane] = sign * distance.unwrap_or(i32::MAX);
                    let score =
                        if is_inwards { 0.0 } else { distance.map_or(0.0, |d| remoteness.add(d as f32)) };
                    if score > best {
                        (best, landmark) = (score, node);
                    }
                }
                // The last quarter stays at the rim, for paths that meet no aisle.
                if lane < count * 3 / 4 {
                    landmark = mouths.next(graph, &nodes, &dijkstra, is_inwards).unwrap_or(landmark);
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
        if self.is_directed {
            gaps.enumerate().min_by_key(|&(_, gap)| gap).is_some_and(|(lane, _)| lane % 2 == 1)
        } else {
            gaps.max_by_key(|gap| gap.abs()).is_some_and(|gap| gap > 0)
        }
    }

    pub(super) fn towards(&self, graph: &Graph, goal: usize) -> Bounds<'_> {
        Bounds { tables: self, goal: self.row(goal), is_reversed: graph.is_reversed }
    }

    #[inline]
    fn row(&self, node: usize) -> &[i32] {
        &self.distances[self.first + node * self.lanes..][..self.lanes]
    }

    #[inline]
    pub(super) fn prefetch(&self, node: usize) {
        prefetch_index(&self.distances, self.first + node * self.lanes);
        prefetch_index(&self.distances, self.first + (node + 1) * self.lanes - 1);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn widest_gap(a: &[i32], b: &[i32]) -> i32 {
    greatest(a, b, |a, b| (a - b).abs())
}

#[multiversion(targets("x86_64+avx2"))]
fn steepest_fall(from: &[i32], to: &[i32]) -> i32 {
    greatest(from, to, |from, to| from - to)
}

#[expect(clippy::inline_always, reason = "it must be compiled for each caller's processor")]
#[inline(always)]
fn greatest(a: &[i32], b: &[i32], gap: impl Fn(i32, i32) -> i32) -> i32 {
    let over = |a: &[i32], b: &[i32]| a.iter().zip(b).fold(0, |most, (&a, &b)| most.max(gap(a, b)));
    let ((a_eights, _), (b_eights, _)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    // Fixed lengths let the compiler use vectors with no loop.
    let gaps = |at: usize| std::array::from_fn(|lane| gap(a_eights[at][lane], b_eights[at][lane]));
    let max = |a: [i32; 8], b: [i32; 8]| std::array::from_fn(|lane| a[lane].max(b[lane]));
    let lanes = match (a.len(), b.len()) {
        (32, 32) => max(max(gaps(0), gaps(1)), max(gaps(2), gaps(3))),
        (16, 16) => max(gaps(0), gaps(1)),
        _ => return over(a, b),
    };
    lanes.into_iter().fold(0, i32::max)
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

/// The one-way aisles that have a landmark at their exit, and those with one at their entrance.
/// Only such a landmark knows of the way round the block.
#[derive(Default)]
struct Mouths([FxHashSet<u32>; 2]);

impl Mouths {
    /// An aisle's exit is its hardest place to reach, and its entrance the hardest to leave.
    fn next(&mut self, graph: &Graph, nodes: &[u32], last: &Dijkstra, is_inwards: bool) -> Option<usize> {
        let (one_way, served) = (graph.costmap.one_way()?, &mut self.0[usize::from(is_inwards)]);
        let (_, node, aisle) = (nodes.iter().map(|&node| node as usize))
            .filter_map(|node| {
                let aisle = one_way.aisle(node).filter(|aisle| !served.contains(aisle))?;
                Some((last.nodes.get(node)?.0, node, aisle))
            })
            .max()?;
        served.insert(aisle);
        Some(node)
    }
}

/// A connected part of the graph.
struct Region {
    nodes: Vec<u32>,
    /// The node farthest from the one where the region was found, and how far that is.
    landmark: usize,
    radius: u64,
}

fn regions(dijkstra: &mut Dijkstra, graph: &TwoWay, limits: Limits) -> Option<Vec<Region>> {
    let mut regions = Vec::new();
    dijkstra.nodes.reset(graph.costs.len());
    for seed in 0..graph.costs.len() {
        if graph.passable(seed) && dijkstra.nodes.get(seed).is_none() {
            let mut region = Region { nodes: Vec::new(), landmark: seed, radius: 0 };
            let settle = |node, cost| {
                region.nodes.push(node as u32);
                (region.radius, region.landmark) = (region.radius, region.landmark).max((cost, node));
            };
            dijkstra.cover(graph, seed, limits, settle).ok()?;
            region.nodes.sort_unstable();
            region.nodes.dedup();
            regions.extend((region.nodes.len() >= MIN_REGION).then_some(region));
        }
    }
    Some(regions)
}
