//! The rules for an escape: the first part of a path, which leads a robot that starts on a blocked
//! cell to a passable cell.
//!
//! - An escape is short.
//! - It may leave an occupied cell, but never enters one from outside.
//! - It never enters unknown space, unless unknown space is allowed.
//! - It never moves closer to an obstacle.
//! - Inside a keepout zone it may have any length, and it keeps its distance from the real
//!   obstacles there. After it has left the zone, it never enters the zone again.
//!
//! The search for an escape and the check of a finished path both use these rules.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::line_cost::LineCost;
use crate::costmap::cost_values::{LETHAL, UNKNOWN};
use crate::costmap::costmap::UnderZone;
use crate::grid::{Cell, GridPoint, Rect, walk};

/// This is added to the length limit, so that floating-point error does not reject an escape whose
/// length is exactly the limit.
const LENGTH_TOLERANCE_CELLS: f64 = 1e-6;
/// The length limit is measured between cell centres, but a finished path starts at the robot's
/// exact position. The check of a finished path therefore allows this much more.
const OFF_CENTRE_ALLOWANCE_CELLS: f64 = 1.0;
/// The side of the square blocks of the map whose obstacles are listed together.
const BLOCK_SIDE_CELLS: usize = 16;

/// Which lethal cells count as obstacles for a step of an escape.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum EscapeObstacles {
    /// For a step from inside a keepout zone: the zone's own cells do not count.
    OccupiedCells,
    /// For a step from outside the keepout zones: the zones count too.
    AllLethalCells,
}

/// The rules for an escape from one start cell.
pub(crate) struct EscapeRule<'a> {
    line_costs: &'a LineCost<'a>,
    /// The greatest length that an escape may have outside keepout zones, in cells.
    pub max_length: f64,
    /// The radius by which the costmap's obstacles are inflated.
    robot_radius_cells: f64,
    /// An upper bound on the distance from a blocked cell to the obstacle that blocks it.
    search_radius_cells: usize,
    /// The results of `squared_clearance` so far.
    clearances: RefCell<FxHashMap<(Cell, EscapeObstacles), i64>>,
    /// The obstacle cells of each block that has been needed, by the block's first cell. Most
    /// blocks of a large zone have none, so a clearance there is found at once.
    obstacles_by_block: RefCell<FxHashMap<(Cell, EscapeObstacles), Vec<Cell>>>,
}

impl<'a> EscapeRule<'a> {
    pub fn new(line_costs: &'a LineCost<'a>, start: Cell, max_length_m: f64) -> Self {
        let costmap = line_costs.costmap;
        let resolution = costmap.geometry().resolution();
        let robot_radius_cells = costmap.robot_radius() / resolution;
        let mut rule = Self {
            line_costs,
            max_length: max_length_m / resolution + LENGTH_TOLERANCE_CELLS,
            robot_radius_cells,
            search_radius_cells: robot_radius_cells as usize + 2,
            clearances: RefCell::default(),
            obstacles_by_block: RefCell::default(),
        };
        let is_near_zone = rule.nearby_cells(start).any(|cell| rule.is_in_zone(cell));
        if is_near_zone {
            // Crossing a keepout zone does not count towards the limit, so crossing the inflated
            // band around the zone must not count either.
            rule.max_length += robot_radius_cells + 1.0;
        }
        rule
    }

    /// Whether `cell` is lethal only because of a keepout zone.
    pub fn is_in_zone(&self, cell: Cell) -> bool {
        self.line_costs.costmap.is_only_zone(cell)
    }

    /// Whether `cell` is lethal because of a real obstacle, and not only because of a keepout zone.
    pub fn is_occupied(&self, cell: Cell) -> bool {
        self.line_costs.costmap.cost(cell) == LETHAL && !self.is_in_zone(cell)
    }

    /// Returns a function that says whether an escape may step from `from` to a given cell.
    /// `from` must not be occupied.
    pub fn moves_from(&self, from: Cell) -> impl Fn(Cell) -> bool {
        let obstacles = if self.is_in_zone(from) {
            EscapeObstacles::OccupiedCells
        } else {
            EscapeObstacles::AllLethalCells
        };
        let min_squared_clearance = self.squared_clearance(from, obstacles);
        let starts_in_unknown = self.is_forbidden_unknown(from);
        move |to| {
            !self.is_obstacle(to, obstacles)
                && (starts_in_unknown || !self.is_forbidden_unknown(to))
                && self.squared_clearance(to, obstacles) >= min_squared_clearance
        }
    }

    /// Whether `path` is a valid escape whose length inside keepout zones is at most
    /// `max_keepout_length_cells`. The path must be on the map, and must end at its first free
    /// point.
    pub fn allows(&self, path: &[GridPoint], max_keepout_length_cells: f64) -> bool {
        let length_outside_zones = length_of_segments(path, |start| !self.is_in_zone(start));
        let length_inside_zones = length_of_segments(path, |start| self.is_in_zone(start));
        length_outside_zones <= self.max_length + OFF_CENTRE_ALLOWANCE_CELLS
            && length_inside_zones <= max_keepout_length_cells
            && self.allows_every_segment(path)
    }

    /// Whether no segment of `path` enters an occupied cell from outside or breaks the rules of
    /// `moves_from`.
    fn allows_every_segment(&self, path: &[GridPoint]) -> bool {
        // This stays true until the path has left the obstacle in which it starts. Touching a
        // corner or an edge of an unoccupied cell does not count as leaving.
        let mut is_in_start_obstacle = self.is_occupied(Cell::containing(path[0]));
        for segment in path.windows(2) {
            let avoids_obstacles = walk(segment[0], segment[1], |cell, length| {
                is_in_start_obstacle &= self.is_occupied(cell) || length == 0.0;
                is_in_start_obstacle || !self.is_occupied(cell)
            });
            if !avoids_obstacles {
                return false;
            }
            let from = Cell::containing(segment[0]);
            let to = Cell::containing(segment[1]);
            if !self.is_occupied(from) {
                let may_step_to = self.moves_from(from);
                if !may_step_to(to) {
                    return false;
                }
            }
        }
        true
    }

    /// The cells of the map in the square that extends `search_radius_cells` around `centre`.
    fn nearby_cells(&self, centre: Cell) -> impl Iterator<Item = Cell> + use<> {
        let map_bounds = self.line_costs.costmap.geometry().bounds();
        Rect::around(centre, self.search_radius_cells, map_bounds).cells()
    }

    fn is_obstacle(&self, cell: Cell, obstacles: EscapeObstacles) -> bool {
        match obstacles {
            EscapeObstacles::OccupiedCells => self.is_occupied(cell),
            EscapeObstacles::AllLethalCells => self.line_costs.costmap.cost(cell) == LETHAL,
        }
    }

    /// The square of the distance in cells from `from` to the nearest obstacle. The result is
    /// capped at a value beyond which more clearance makes no difference.
    fn squared_clearance(&self, from: Cell, obstacles: EscapeObstacles) -> i64 {
        *self
            .clearances
            .borrow_mut()
            .entry((from, obstacles))
            .or_insert_with(|| self.measure_squared_clearance(from, obstacles))
    }

    fn measure_squared_clearance(&self, from: Cell, obstacles: EscapeObstacles) -> i64 {
        let mut least = match obstacles {
            // Inside a zone, the robot may approach an obstacle as long as it does not touch it.
            EscapeObstacles::OccupiedCells => self.robot_radius_cells.powi(2) as i64 + 1,
            EscapeObstacles::AllLethalCells => (self.search_radius_cells as i64).pow(2),
        };
        let map_bounds = self.line_costs.costmap.geometry().bounds();
        let nearby = Rect::around(from, self.search_radius_cells, map_bounds);
        let block_starts = |first: usize, end: usize| {
            (first - first % BLOCK_SIDE_CELLS..end).step_by(BLOCK_SIDE_CELLS)
        };
        let mut obstacles_by_block = self.obstacles_by_block.borrow_mut();
        for y0 in block_starts(nearby.y0, nearby.y1) {
            for x0 in block_starts(nearby.x0, nearby.x1) {
                let first_cell = Cell::new(x0 as i32, y0 as i32);
                let cells = obstacles_by_block
                    .entry((first_cell, obstacles))
                    .or_insert_with(|| {
                        let x1 = map_bounds.x1.min(x0 + BLOCK_SIDE_CELLS);
                        let y1 = map_bounds.y1.min(y0 + BLOCK_SIDE_CELLS);
                        let block = Rect { x0, y0, x1, y1 };
                        block
                            .cells()
                            .filter(|&cell| self.is_obstacle(cell, obstacles))
                            .collect()
                    });
                least = cells
                    .iter()
                    .map(|cell| cell.squared_distance(from))
                    .fold(least, i64::min);
            }
        }
        least
    }

    /// Whether `cell` is unknown while unknown space is not allowed. An unknown cell that a keepout
    /// zone covers is still unknown.
    fn is_forbidden_unknown(&self, cell: Cell) -> bool {
        let costmap = self.line_costs.costmap;
        !self.line_costs.allows_unknown()
            && (costmap.cost(cell) == UNKNOWN
                || costmap.under_zone(cell) == Some(UnderZone::Unknown))
    }
}

/// The total length, in cells, of the segments of `path` that start in a cell for which
/// `is_counted` is true.
fn length_of_segments(path: &[GridPoint], is_counted: impl Fn(Cell) -> bool) -> f64 {
    path.windows(2)
        .filter(|segment| is_counted(Cell::containing(segment[0])))
        .map(|segment| (segment[1] - segment[0]).norm())
        .sum()
}
