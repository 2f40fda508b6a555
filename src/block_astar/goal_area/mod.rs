//! The goal area: the cells within the goal's tolerance, at which a path may end.
//!
//! If the goal lies in a place that has room for the robot, a path may not end on the other side of
//! a wall of the map, however near that is.

mod goal_side;

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use self::goal_side::GoalSide;
use crate::costmap::Costmap;
use crate::costmap::cost::Graph;
use crate::grid::{Cell, Geometry, GridPoint, Point, Rect, STEPS};
use crate::params::SearchSettings;

/// The distance from a cell's centre to its edges, in cells.
const HALF_CELL: f64 = 0.5;
/// A circle of this many half widths contains a square, because the factor is above √2.
const CIRCLE_AROUND_SQUARE: f64 = 1.5;
/// The outer radius of the first ring of cells around the goal.
const FIRST_RING_RADIUS_CELLS: f64 = 16.0;
/// The factor by which the outer radius grows from one ring to the next.
const RING_GROWTH: f64 = 1.5;

/// A goal on the map, with the disc or square of its tolerance.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct GoalArea {
    goal: GridPoint,
    /// The radius of the disc, or half the width of the square.
    tolerance_cells: f64,
    is_square: bool,
}

/// The distances d from the goal with `inner_cells` < d ≤ `outer_cells`.
#[derive(Clone, Copy)]
struct DistanceRing {
    inner_cells: f64,
    outer_cells: f64,
}

impl GoalArea {
    /// Returns `None` if the goal is off the map.
    pub fn new(geometry: &Geometry, goal: Point, search: &SearchSettings) -> Option<Self> {
        let goal = geometry.grid_point(goal);
        if !geometry.covers(goal) {
            return None;
        }
        let tolerance_cells = search.tolerance / geometry.resolution();
        Some(Self {
            goal,
            tolerance_cells,
            is_square: search.square_tolerance && tolerance_cells > 0.0,
        })
    }

    /// Whether `cell` is within the tolerance. The cell that contains the goal always is.
    pub fn contains(self, cell: Cell) -> bool {
        let offset = cell.centre() - self.goal;
        let is_within_tolerance = if self.is_square {
            // As in NavFn, every cell that the square touches counts.
            offset.amax() <= self.tolerance_cells + HALF_CELL
        } else {
            offset.norm() <= self.tolerance_cells
        };
        is_within_tolerance || cell == Cell::containing(self.goal)
    }

    /// The passable cells of the area, in groups, in order of preference. The first group holds
    /// only the goal's own cell, if that is passable. The others are the rings of
    /// [`Self::nearest_first`], in which the goal's cell may appear again.
    pub(super) fn passable_rings<'a>(
        self,
        graph: &'a Graph,
    ) -> impl Iterator<Item = Vec<Cell>> + 'a {
        let goal_cell = Cell::containing(self.goal);
        let first_group = if graph.is_passable(goal_cell) {
            vec![goal_cell]
        } else {
            Vec::new()
        };
        let rings = self.nearest_first(graph.costmap, |cell| graph.is_passable(cell));
        std::iter::once(first_group).chain(rings)
    }

    /// The cells at which a path may end, in order of preference.
    ///
    /// A cell is left out if the most preferred cell can be reached from it within the area. A path
    /// would never end at such a cell, because it could go on to the preferred one.
    pub fn ends(self, graph: &Graph) -> Vec<Cell> {
        let mut cells: Vec<Cell> = self.passable_rings(graph).flatten().collect();
        let Some(&preferred) = cells.first() else {
            return cells;
        };

        // A flood fill backwards from the preferred cell removes every cell that can reach it.
        let mut disconnected: FxHashSet<Cell> = cells
            .iter()
            .copied()
            .filter(|&cell| cell != preferred)
            .collect();
        let reversed = graph.reversed();
        let mut stack = vec![preferred];
        while let Some(cell) = stack.pop() {
            for direction in reversed.legal_moves(graph.costmap.index(cell)) {
                let (dx, dy) = STEPS[direction];
                let predecessor = cell.shifted(dx, dy);
                if disconnected.remove(&predecessor) {
                    stack.push(predecessor);
                }
            }
        }

        cells.retain(|cell| disconnected.remove(cell));
        cells.insert(0, preferred);
        cells
    }

    /// The cells at which a path may end and that pass `is_wanted`, nearest to the goal first.
    ///
    /// They come in rings of growing radius. Each ring is computed only when it is asked for, so a
    /// large tolerance takes no time unless it is needed.
    pub fn nearest_first(
        self,
        costmap: &Costmap,
        is_wanted: impl Fn(Cell) -> bool,
    ) -> impl Iterator<Item = Vec<Cell>> {
        let bounds = costmap.geometry().bounds();
        let goal_cell = Cell::containing(self.goal);
        let has_room_at_goal = LazyCell::new(move || self.has_room_for_robot(costmap));
        let distance = move |cell: Cell| (cell.centre() - self.goal).norm();
        self.rings(bounds).map(move |ring| {
            let square = Rect::of(goal_cell).grown(ring.outer_cells.ceil() as usize, bounds);
            let mut cells: Vec<Cell> = square
                .cells()
                .filter(|&cell| {
                    is_wanted(cell) && ring.contains(distance(cell)) && self.contains(cell)
                })
                .collect();
            let goal_side = GoalSide::within(costmap, goal_cell, square);
            cells.retain(|&cell| goal_side.contains(cell) || !*has_room_at_goal);
            cells.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            cells
        })
    }

    /// Whether the robot fits on the goal's side of the walls. The place may be beyond the
    /// tolerance by the robot's width, as it is for a goal in the corner of a room.
    fn has_room_for_robot(self, costmap: &Costmap) -> bool {
        let geometry = costmap.geometry();
        let robot_width_cells = 2.0 * costmap.robot_radius() / geometry.resolution();
        let margin_cells = (self.tolerance_cells + robot_width_cells).ceil() as usize;
        let goal_cell = Cell::containing(self.goal);
        let window = Rect::around(goal_cell, margin_cells, geometry.bounds());
        GoalSide::within(costmap, goal_cell, window).has_room_for_robot()
    }

    /// Rings that together cover the part of the area within `bounds`, innermost first.
    fn rings(self, bounds: Rect) -> impl Iterator<Item = DistanceRing> {
        let area_radius = if self.is_square {
            CIRCLE_AROUND_SQUARE * (self.tolerance_cells + HALF_CELL)
        } else {
            self.tolerance_cells
        };
        // No two cells of the map are farther apart than its width plus its height.
        let max_radius = area_radius.min((bounds.x1 + bounds.y1) as f64);
        let first = DistanceRing {
            // The inner radius is negative, so that the first ring includes the distance 0.
            inner_cells: -1.0,
            outer_cells: FIRST_RING_RADIUS_CELLS,
        };
        let next = |ring: &DistanceRing| {
            Some(DistanceRing {
                inner_cells: ring.outer_cells,
                outer_cells: RING_GROWTH * ring.outer_cells,
            })
        };
        std::iter::successors(Some(first), next)
            .take_while(move |ring| ring.inner_cells < max_radius)
            .map(move |ring| DistanceRing {
                inner_cells: ring.inner_cells,
                outer_cells: ring.outer_cells.min(max_radius),
            })
    }
}

impl DistanceRing {
    fn contains(self, distance_cells: f64) -> bool {
        self.inner_cells < distance_cells && distance_cells <= self.outer_cells
    }
}
