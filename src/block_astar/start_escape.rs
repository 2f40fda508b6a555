//! Finds *escapes* for a round robot: short paths from a blocked start cell to a passable cell.
//!
//! A start inside an obstacle first leaves it in a straight line. From there, Dijkstra's algorithm
//! searches the blocked cells by length, and [`EscapeRule`] decides which steps are allowed. The
//! passable cell at which an escape ends is its *exit*. From inside a keepout zone, which may be
//! large, the search is A* with [`ExitDistances`] as its heuristic.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use rustc_hash::FxHashMap;

use super::exit_distances::ExitDistances;
use super::{Limits, StopReason};
use crate::costmap::cost::{DIAGONAL, EscapeRule, Graph, LineCost, STRAIGHT};
use crate::grid::{Cell, Rect, STEPS, walk};

/// How many entries the search takes from its queue between two checks of the limits.
const ENTRIES_PER_LIMIT_CHECK: u64 = 256;

/// Why there is no escape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EscapeError {
    /// No allowed path reaches a passable cell within the greatest escape distance.
    TooDeep,
    /// The start is in the middle of an obstacle, equally far from opposite sides. A guess could
    /// put the robot in the wrong room.
    NoNearerSide,
    /// The search gave up early, so an escape may exist.
    Stopped(StopReason),
}

/// The shortest escape from `start` to each connected group of exits, shortest first.
///
/// Only the last cell of an escape is passable. If `start` is passable, the one escape is `start`
/// alone. `max_distance_m` limits the part of an escape that is outside keepout zones.
pub(crate) fn escapes(
    graph: &Graph,
    start: Cell,
    max_distance_m: f64,
    limits: Limits,
) -> Result<Vec<Vec<Cell>>, EscapeError> {
    if graph.is_passable(start) {
        return Ok(vec![vec![start]]);
    }
    let line_costs = LineCost::new(graph.costmap, graph.model);
    let rule = EscapeRule::new(&line_costs, start, max_distance_m);
    let mut inside_obstacle = leave_obstacle(&rule, start, graph.costmap.geometry().bounds())?;
    let root = inside_obstacle.pop().unwrap_or(start);
    let root_distance_cells = (root.centre() - start.centre()).norm();

    let tree = EscapeTree::grow(graph, &rule, root, root_distance_cells, limits)
        .map_err(EscapeError::Stopped)?;
    if tree.exits.is_empty() {
        return Err(EscapeError::TooDeep);
    }
    let escapes = first_exit_of_each_group(graph, &tree.exits)
        .into_iter()
        .map(|exit| [inside_obstacle.as_slice(), &tree.path_to(exit)].concat())
        .collect();
    Ok(escapes)
}

/// The cells on the straight line from `start` towards the nearest cell outside obstacles, up to
/// the first cell that is outside. A keepout zone does not count as an obstacle here.
fn leave_obstacle(rule: &EscapeRule, start: Cell, bounds: Rect) -> Result<Vec<Cell>, EscapeError> {
    if !rule.is_occupied(start) {
        return Ok(vec![start]);
    }
    let window = Rect::of(start).grown(rule.max_length as usize, bounds);
    let unoccupied_cells = || window.cells().filter(|&cell| !rule.is_occupied(cell));
    let nearest = unoccupied_cells()
        .min_by_key(|cell| cell.squared_distance(start))
        .ok_or(EscapeError::TooDeep)?;

    // Two equally near cells are on opposite sides if their directions differ by over 90°.
    let nearest_offsets: Vec<_> = unoccupied_cells()
        .filter(|cell| cell.squared_distance(start) == nearest.squared_distance(start))
        .map(|cell| cell.centre() - start.centre())
        .collect();
    let has_opposite_sides = nearest_offsets
        .iter()
        .any(|a| nearest_offsets.iter().any(|b| a.dot(b) < 0.0));
    if has_opposite_sides {
        return Err(EscapeError::NoNearerSide);
    }

    let mut path = Vec::new();
    walk(start.centre(), nearest.centre(), |cell, length_in_cell| {
        if length_in_cell > 0.0 {
            path.push(cell);
        }
        // The walk goes on past cells that the line only touches, and past occupied cells.
        length_in_cell == 0.0 || rule.is_occupied(cell)
    });
    Ok(path)
}

/// The shortest paths from one cell, through blocked cells only, to the exits around it.
struct EscapeTree {
    root: Cell,
    /// The previous cell on the shortest path to each cell. The root is its own parent.
    parents: FxHashMap<Cell, Cell>,
    /// The passable cells that were reached, nearest first.
    exits: Vec<Cell>,
}

/// A cell in the queue of [`EscapeTree::grow`]. Entries are ordered by their fields, from the first
/// to the last. Lengths are in fixed point (see [`fixed_point_length`]).
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EscapeQueueEntry {
    /// `length` plus a lower bound on the length from the cell to an exit.
    estimate: u64,
    /// The length of the path from the robot's start.
    length: u64,
    /// The part of `length` that is outside keepout zones.
    length_outside_keepout: u64,
    cell: Cell,
    parent: Cell,
}

impl EscapeTree {
    /// Searches from `root`, which is `root_distance_cells` from the robot's start.
    fn grow(
        graph: &Graph,
        rule: &EscapeRule,
        root: Cell,
        root_distance_cells: f64,
        limits: Limits,
    ) -> Result<Self, StopReason> {
        let root_length = fixed_point_length(root_distance_cells);
        let max_length_outside_keepout = fixed_point_length(rule.max_length);
        let exit_distances = rule
            .is_in_zone(root)
            .then(|| ExitDistances::around(graph, root, rule.max_length as usize));
        let heuristic = |cell| {
            exit_distances
                .as_ref()
                .map_or(0, |distances| distances.at(cell))
        };
        let mut max_length = u64::MAX;
        let mut parents = FxHashMap::default();
        let mut exits = Vec::new();
        let mut open = BinaryHeap::from([Reverse(EscapeQueueEntry {
            estimate: root_length,
            length: root_length,
            length_outside_keepout: root_length,
            cell: root,
            parent: root,
        })]);

        let mut taken_count = 0u64;
        while let Some(Reverse(entry)) = open.pop() {
            if entry.estimate > max_length {
                break;
            }
            if taken_count.is_multiple_of(ENTRIES_PER_LIMIT_CHECK) {
                limits.check()?;
            }
            taken_count += 1;
            let cell = entry.cell;
            if entry.length_outside_keepout > max_length_outside_keepout
                || parents.contains_key(&cell)
            {
                continue;
            }
            parents.insert(cell, entry.parent);
            if graph.is_passable(cell) {
                // An escape much longer than the first would be a short cut through a keepout zone.
                max_length = max_length.min(entry.length + max_length_outside_keepout);
                exits.push(cell);
                continue;
            }
            let may_enter = rule.moves_from(cell);
            for (dx, dy) in STEPS {
                let next = cell.shifted(dx, dy);
                let touches_obstacle =
                    rule.is_occupied(cell.shifted(dx, 0)) || rule.is_occupied(cell.shifted(0, dy));
                if touches_obstacle || parents.contains_key(&next) || !may_enter(next) {
                    continue;
                }
                let step = u64::from(if dx * dy == 0 { STRAIGHT } else { DIAGONAL });
                let step_outside_keepout = if rule.is_in_zone(cell) { 0 } else { step };
                let length = entry.length + step;
                open.push(Reverse(EscapeQueueEntry {
                    estimate: length + heuristic(next),
                    length,
                    length_outside_keepout: entry.length_outside_keepout + step_outside_keepout,
                    cell: next,
                    parent: cell,
                }));
            }
        }
        Ok(Self {
            root,
            parents,
            exits,
        })
    }

    /// The cells from the root to `exit`, including both.
    fn path_to(&self, exit: Cell) -> Vec<Cell> {
        let mut path = vec![exit];
        let mut cell = exit;
        while cell != self.root {
            cell = self.parents[&cell];
            path.push(cell);
        }
        path.reverse();
        path
    }
}

/// Converts a length in cells to the scale on which a straight step is [`STRAIGHT`] long.
fn fixed_point_length(length_cells: f64) -> u64 {
    (length_cells * f64::from(STRAIGHT)) as u64
}

/// Drops each exit that can be reached from an earlier exit by legal steps over exits. The earlier
/// exit leads to every place that the dropped one leads to.
fn first_exit_of_each_group(graph: &Graph, exits: &[Cell]) -> Vec<Cell> {
    let mut ungrouped: HashSet<Cell> = exits.iter().copied().collect();
    let mut first_exits = Vec::new();
    for &exit in exits {
        if !ungrouped.remove(&exit) {
            continue;
        }
        first_exits.push(exit);
        // A flood fill removes the rest of this exit's group.
        let mut stack = vec![exit];
        while let Some(cell) = stack.pop() {
            for direction in graph.legal_moves(graph.costmap.index(cell)) {
                let (dx, dy) = STEPS[direction];
                let neighbour = cell.shifted(dx, dy);
                if ungrouped.remove(&neighbour) {
                    stack.push(neighbour);
                }
            }
        }
    }
    first_exits
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::costmap::cost::CostModel;
    use crate::costmap::{LayeredCostmap, Zone};
    use crate::{Geometry, OccupancyMap, Params, Point, Pose};

    #[test]
    fn the_search_for_the_way_out_of_a_large_zone_visits_a_small_part_of_it() {
        let geometry = Geometry::new(800, 800, 0.05, Pose::default()).unwrap();
        let map = OccupancyMap::new(geometry, vec![0; 800 * 800]).unwrap();
        let params = Params::default();
        let corners = [(2.0, 2.0), (30.0, 2.0), (30.0, 38.0), (2.0, 38.0)];
        let zone = Zone {
            polygon: corners.map(|(x, y)| Point::new(x, y)).into(),
            keepout: true,
            ..Zone::default()
        };
        let mut layered = LayeredCostmap::with_single_map(map.into(), &params);
        layered.set_zones(&[zone].into());
        let costmap = layered.into_costmap();
        let graph = Graph::new(&costmap, CostModel::new(&params.planner().travel));

        // The search reads the clock at regular intervals, which shows how much work it does.
        let reads = std::cell::Cell::new(0);
        let elapsed = || {
            reads.set(reads.get() + 1);
            Duration::ZERO
        };
        let limits = Limits {
            elapsed: &elapsed,
            ..Limits::NONE
        };
        let escapes = escapes(&graph, Cell::new(400, 400), 0.5, limits).unwrap();
        assert!((204..=207).contains(&escapes[0].len()));
        // Over 100,000 cells are nearer than the edge, and each would be queued several times.
        let taken_count = reads.get() * ENTRIES_PER_LIMIT_CHECK;
        assert!(taken_count < 100_000, "{taken_count}");
    }
}
