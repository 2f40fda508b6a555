//! Checks, without a new search, whether an unreachable goal is still unreachable after the costmap
//! has changed. The technique is an incremental flood fill from the goal.
//!
//! The *region* is the set of cells that the fill has found passable, now or in an earlier check.
//! Its *boundary* is the set of cells next to it that were blocked. Each check continues the fill
//! from the boundary, so its time depends on the length of the boundary and not on the region's
//! area.
//!
//! Why it never misses a path: after a check, the region holds every passable cell of the goal
//! area, and every passable cell from which the one-way zones allow a step into the region. So it
//! holds every cell from which the goal can be reached. The region never shrinks. That can cause a
//! needless search, but never hides a path. A region must be dropped when the zones change.

use std::collections::VecDeque;

use super::{GoalArea, Limits, StopReason};
use crate::costmap::cost::Graph;
use crate::grid::{Cell, Geometry, STEPS};

/// How many nodes the fill handles between two checks of the limits.
const NODES_PER_LIMIT_CHECK: u32 = 4096;

/// A set of cells that includes every cell from which one goal can be reached.
pub(crate) struct GoalRegion {
    /// The grid that the nodes refer to.
    geometry: Geometry,
    /// A bit for each node that is in the region or on its boundary, in words of 64 bits.
    seen: Vec<u64>,
    /// The nodes from which the next check continues the fill.
    boundary: Vec<u32>,
}

impl GoalRegion {
    /// An empty region on the grid of `graph`.
    pub fn new(graph: &Graph) -> Self {
        Self {
            geometry: *graph.costmap.geometry(),
            seen: vec![0; graph.costs.len().div_ceil(64)],
            boundary: Vec::new(),
        }
    }

    /// Whether a path may lead from one of `starts`, which must be passable, to the goal area.
    ///
    /// False means that there is certainly no path. If the goal area has no passable cell, the
    /// answer is true.
    pub fn may_have_path(
        &mut self,
        graph: &Graph,
        starts: impl IntoIterator<Item = Cell>,
        goal: GoalArea,
        limits: Limits,
    ) -> Result<bool, StopReason> {
        if self.geometry != *graph.costmap.geometry() {
            *self = Self::new(graph);
        }
        let mut queue = VecDeque::from(std::mem::take(&mut self.boundary));
        let mut has_passable_goal_cell = false;
        for cell in goal.passable_rings(graph).flatten() {
            has_passable_goal_cell = true;
            let node = graph.costmap.index(cell);
            if self.mark_seen(node) {
                queue.push_back(node as u32);
            }
        }
        self.fill(graph, queue, limits)?;
        if !has_passable_goal_cell {
            return Ok(true);
        }
        Ok(starts
            .into_iter()
            .any(|start| self.is_seen(graph.costmap.index(start))))
    }

    /// Grows the region breadth first from the nodes in `queue`. Blocked nodes join the boundary.
    fn fill(
        &mut self,
        graph: &Graph,
        mut queue: VecDeque<u32>,
        limits: Limits,
    ) -> Result<(), StopReason> {
        let reversed = graph.reversed();
        let mut handled_nodes = 0u32;
        while let Some(node) = queue.pop_front() {
            if graph.passable(node as usize) {
                let forbidden_moves = reversed.forbidden_moves(node as usize);
                // Away from one-way zones, two straight steps can replace any diagonal step.
                let needs_diagonals = graph.model.diagonals
                    && (forbidden_moves != 0 || graph.is_at_rule_change(node as usize));
                let direction_stride = if needs_diagonals { 1 } else { 2 };
                for direction in (0..STEPS.len()).step_by(direction_stride) {
                    let neighbour = graph.towards(node as usize, direction, 1);
                    if forbidden_moves >> direction & 1 == 0 && self.mark_seen(neighbour) {
                        queue.push_back(neighbour as u32);
                    }
                }
            } else {
                self.boundary.push(node);
            }
            handled_nodes += 1;
            if handled_nodes.is_multiple_of(NODES_PER_LIMIT_CHECK)
                && let Err(reason) = limits.check()
            {
                // The nodes that are still queued join the boundary, so the next check handles
                // them.
                self.boundary.extend(&queue);
                return Err(reason);
            }
        }
        Ok(())
    }

    fn is_seen(&self, node: usize) -> bool {
        self.seen[node / 64] >> (node % 64) & 1 == 1
    }

    /// Sets the node's bit. Returns true if the node had not been seen before.
    fn mark_seen(&mut self, node: usize) -> bool {
        let is_new = !self.is_seen(node);
        self.seen[node / 64] |= 1 << (node % 64);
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

    /// The width and the height of the test maps, in cells.
    const MAP_SIZE: usize = 12;
    const CELL_COUNT: usize = MAP_SIZE * MAP_SIZE;

    /// The occupancy of a cell that is an obstacle with the given probability, and otherwise free.
    fn random_occupancy(rng: &mut fastrand::Rng, probability: f32) -> i8 {
        if rng.f32() < probability { 100 } else { 0 }
    }

    #[test]
    fn the_first_check_is_exact_and_later_checks_never_hide_a_path() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut params = Params::default();
        params.set("robot_radius", 0).unwrap();
        params.set("footprint_padding", 0).unwrap();
        let config = params.planner();
        let geometry = Geometry::new(MAP_SIZE, MAP_SIZE, 1.0, Pose::default()).unwrap();
        // The start and the goal are in opposite corners: the first cell and the last.
        let start = Cell::new(0, 0);
        let goal = GoalArea::new(&geometry, Point::new(11.5, 11.5), &config.search).unwrap();

        let mut proven_unreachable = 0;
        for _ in 0..300 {
            let mut occupancy: Vec<i8> = (0..CELL_COUNT)
                .map(|_| random_occupancy(&mut rng, 0.35))
                .collect();
            let mut region = None;
            for check in 0..20 {
                // Change one cell, and keep the start and the goal free.
                let new_value = random_occupancy(&mut rng, 0.2);
                occupancy[rng.usize(..CELL_COUNT)] = new_value;
                occupancy[0] = 0;
                occupancy[CELL_COUNT - 1] = 0;
                let map = OccupancyMap::new(geometry, occupancy.clone()).unwrap();
                let costmap = Costmap::new(&map, &params);
                let graph = Graph::new(&costmap, CostModel::new(&config.travel));

                let has_path = BlockAStar::default()
                    .nearest_path(&graph, (start, goal), config.search.heuristic, Limits::NONE)
                    .is_ok();
                let may_have_path = region
                    .get_or_insert_with(|| GoalRegion::new(&graph))
                    .may_have_path(&graph, [start], goal, Limits::NONE)
                    .unwrap();
                if check == 0 {
                    assert_eq!(may_have_path, has_path);
                } else {
                    assert!(may_have_path || !has_path);
                }
                proven_unreachable += usize::from(!may_have_path);
            }
        }
        // Later checks must be useful too: always answering true would pass the assertion above.
        assert!(proven_unreachable > 2000, "{proven_unreachable}");
    }
}
