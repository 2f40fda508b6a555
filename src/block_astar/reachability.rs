//! Tells, without a search, that a goal which could not be reached still cannot.
//!
//! Why it is exact: `inside` holds every passable cell of the goal's area, and every passable
//! neighbour of its own cells. So it holds all that can reach the goal. It only ever grows, which
//! errs towards searching, and each look costs its rim and not its area.

use super::{GoalArea, Limits, StopReason};
use crate::costmap::cost::{Graph, UndirectedGraph};
use crate::grid::{Cell, Geometry};

pub(crate) struct GoalRegion {
    geometry: Geometry,
    /// A bit for each node that is inside or on the rim.
    met: Vec<u64>,
    /// The nodes beside the inside that were blocked at the last look.
    rim: Vec<u32>,
}

impl GoalRegion {
    pub fn new(graph: &Graph) -> Self {
        let met = vec![0; graph.costs.len().div_ceil(64)];
        Self {
            geometry: *graph.costmap.geometry(),
            met,
            rim: Vec::new(),
        }
    }

    /// False only if none of `starts`, which are passable, has a way to the goal's area, and that
    /// has passable cells.
    pub fn may_be_open(
        &mut self,
        graph: &UndirectedGraph,
        starts: impl IntoIterator<Item = Cell>,
        goal: GoalArea,
        limits: Limits,
    ) -> Result<bool, StopReason> {
        if self.geometry != *graph.costmap.geometry() {
            *self = Self::new(graph);
        }
        let ends: Vec<usize> = goal
            .rings(graph)
            .flatten()
            .map(|cell| graph.costmap.index(cell))
            .collect();
        let mut front = std::collections::VecDeque::from(std::mem::take(&mut self.rim));
        front.extend(
            ends.iter()
                .filter(|&&node| self.meet(node))
                .map(|&node| node as u32),
        );
        let mut steps = 0u32;
        while let Some(node) = front.pop_front() {
            if graph.passable(node as usize) {
                // Four neighbours are enough, since a diagonal step never cuts a corner.
                let around =
                    [0, 2, 4, 6].map(|direction| graph.towards(node as usize, direction, 1));
                front.extend(
                    around
                        .into_iter()
                        .filter(|&next| self.meet(next))
                        .map(|next| next as u32),
                );
            } else {
                self.rim.push(node);
            }
            steps += 1;
            if steps.is_multiple_of(4096) {
                // What is left joins the rim, from where the next look goes on.
                limits.check().inspect_err(|_| self.rim.extend(&front))?;
            }
        }
        Ok(ends.is_empty()
            || starts
                .into_iter()
                .any(|cell| self.has_met(graph.costmap.index(cell))))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::block_astar::BlockAStar;
    use crate::costmap::Costmap;
    use crate::costmap::cost::CostModel;
    use crate::grid::{OccupancyMap, Point, Pose};
    use crate::params::Params;

    #[test]
    fn it_never_calls_an_open_way_closed_and_at_first_is_exact() {
        let (mut rng, mut params) = (fastrand::Rng::with_seed(1), Params::default());
        ["robot_radius", "footprint_padding"]
            .iter()
            .for_each(|name| params.set(name, 0).unwrap());
        let geometry = Geometry::new(12, 12, 1.0, Pose::default()).unwrap();
        let goal =
            GoalArea::new(&geometry, Point::new(11.5, 11.5), &params.planner().search).unwrap();
        let (start, mut closed) = (Cell::new(0, 0), 0);
        for _ in 0..300 {
            let mut data: Vec<i8> = (0..144).map(|_| 100 * i8::from(rng.f32() < 0.35)).collect();
            let mut kept = None;
            for look in 0..20 {
                (data[rng.usize(..144)], data[0], data[143]) =
                    (100 * i8::from(rng.f32() < 0.2), 0, 0);
                let costmap =
                    Costmap::new(&OccupancyMap::new(geometry, data.clone()).unwrap(), &params);
                let graph = Graph::new(&costmap, CostModel::new(&params.planner().travel));
                let heuristic = params.planner().search.heuristic;
                let is_open = BlockAStar::default()
                    .nearest_path(&graph, (start, goal), heuristic, Limits::NONE)
                    .is_ok();
                let enclosure = kept.get_or_insert_with(|| GoalRegion::new(&graph));
                let may_be = enclosure
                    .may_be_open(&graph.undirected(), [start], goal, Limits::NONE)
                    .unwrap();
                assert!(if look == 0 {
                    may_be == is_open
                } else {
                    may_be || !is_open
                });
                closed += usize::from(!may_be);
            }
        }
        assert!(closed > 2000, "{closed}");
    }
}
