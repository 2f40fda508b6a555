//! Keeps an escape from passing through an obstacle.
//!
//! The depth of an obstacle inside the footprint does not show that. No cell is ever deep inside a
//! small robot or a thin tine, however far that has gone into a wall. So three more things are
//! checked, which hold for any footprint and any resolution:
//!
//! - The footprint's incentre never enters an obstacle cell.
//! - The footprint reaches little farther into obstacles than at the start, and no farther beyond
//!   them. A flood fill from the incentre, over the cells under the footprint, measures both.
//! - No obstacle cell passes from one side of the footprint, or of a tine, to the opposite side.

use std::collections::VecDeque;

use crate::grid::{Cell, STEPS, walk};
use crate::hybrid_astar::{CollisionChecker, GridPose};

/// A cell may touch the footprint if its centre has a greater depth than this. It is just over half
/// the diagonal of a cell.
const MAY_TOUCH_DEPTH: f64 = -0.71;
/// How many cells farther than at the start the footprint may reach into an obstacle.
const MAX_EXTRA_REACH: f64 = 1.0;
/// The allowance for rounding errors when reaches are compared, in cells.
const REACH_TOLERANCE: f64 = 1e-6;
/// Two directions are opposite if the cosine of the angle between them is below this.
const OPPOSITE_COSINE: f64 = -0.5;

pub(super) struct WallCrossingRule<'a> {
    checker: &'a CollisionChecker<'a>,
    /// Whether the cells of keepout zones count as free.
    ignores_zones: bool,
    start_reach: Reach,
}

/// How far the footprint extends past the free cells that are connected to its incentre, in cells.
#[derive(Clone, Copy, Default)]
struct Reach {
    /// The reach into obstacle cells. It is 0 if the footprint touches none.
    into_obstacles: f64,
    /// The reach into free cells on the far side of an obstacle. It is 0 if there are none.
    beyond_obstacles: f64,
}

impl<'a> WallCrossingRule<'a> {
    /// Returns `None` if the incentre is in an obstacle, because it is then not clear on which side
    /// of that obstacle the robot is.
    pub fn new(
        checker: &'a CollisionChecker<'a>,
        start: &GridPose,
        ignores_zones: bool,
    ) -> Option<Self> {
        let mut rule = Self {
            checker,
            ignores_zones,
            start_reach: Reach::default(),
        };
        if rule.is_obstacle(Cell::containing(checker.incentre_at(start))) {
            return None;
        }
        rule.start_reach = rule.cells_under(start).reach();
        Some(rule)
    }

    /// Whether the robot may move from `from`, which is an allowed pose, to `to`.
    pub fn allows_step(&self, from: &GridPose, to: &GridPose) -> bool {
        // No point of the footprint may move by more than a cell between two checks.
        let turned_distance = from.turn_to(to).abs() * self.checker.footprint.radius_from_origin;
        if (to.at - from.at).norm() + turned_distance > 1.0 + REACH_TOLERANCE {
            let middle = from.halfway_to(to);
            return self.allows_step(from, &middle) && self.allows_step(&middle, to);
        }
        let incentre_stays_free = walk(
            self.checker.incentre_at(from),
            self.checker.incentre_at(to),
            |cell, length| length == 0.0 || !self.is_obstacle(cell),
        );
        if !incentre_stays_free || self.is_obstacle(Cell::containing(self.checker.incentre_at(to)))
        {
            return false;
        }
        let cells = self.cells_under(to);
        let reach = cells.reach();
        let start = self.start_reach;
        reach.into_obstacles <= start.into_obstacles.max(-MAY_TOUCH_DEPTH) + MAX_EXTRA_REACH
            && reach.beyond_obstacles <= start.beyond_obstacles + REACH_TOLERANCE
            && !cells
                .obstacles
                .iter()
                .any(|&cell| self.changes_sides(cell, from, to))
    }

    /// Whether the shortest way out of the footprint for `cell` is reversed between two poses.
    fn changes_sides(&self, cell: Cell, from: &GridPose, to: &GridPose) -> bool {
        let outward_at = |pose: &GridPose| {
            let in_robot_frame = pose.rotate_to_robot(cell.centre() - pose.at);
            self.checker.footprint.outward_direction(in_robot_frame)
        };
        outward_at(from).dot(&outward_at(to)) < OPPOSITE_COSINE
    }

    fn is_obstacle(&self, cell: Cell) -> bool {
        self.checker.distance_field.is_obstacle(cell)
            && !(self.ignores_zones && self.checker.costmap.is_only_zone(cell))
    }

    fn cells_under(&self, pose: &GridPose) -> CoveredCells {
        let footprint = &self.checker.footprint;
        let centre = Cell::containing(self.checker.incentre_at(pose));
        // The square has a border of cells that the footprint does not touch.
        let radius = footprint.circumscribed_radius as i32 + 3;
        let side = 2 * radius as usize + 1;
        let mut covered = CoveredCells {
            side,
            cells: vec![None; side * side],
            obstacles: Vec::new(),
        };
        for dy in 1 - radius..radius {
            for dx in 1 - radius..radius {
                let cell = centre.shifted(dx, dy);
                let depth = footprint.depth_in_parts(pose.rotate_to_robot(cell.centre() - pose.at));
                if depth > MAY_TOUCH_DEPTH {
                    let is_obstacle = self.is_obstacle(cell);
                    covered.cells[(dy + radius) as usize * side + (dx + radius) as usize] =
                        Some(CoveredCell {
                            is_obstacle,
                            coverage: (depth - MAY_TOUCH_DEPTH).min(1.0),
                        });
                    covered.obstacles.extend(is_obstacle.then_some(cell));
                }
            }
        }
        covered
    }
}

/// A square of cells, whose middle cell holds the footprint's incentre.
struct CoveredCells {
    side: usize,
    /// The cells row by row. A cell is `None` if the footprint does not touch it.
    cells: Vec<Option<CoveredCell>>,
    /// The obstacle cells that the footprint touches.
    obstacles: Vec<Cell>,
}

#[derive(Clone, Copy)]
struct CoveredCell {
    is_obstacle: bool,
    /// How far the footprint extends into the cell, from 0 to 1.
    coverage: f64,
}

impl CoveredCells {
    fn reach(&self) -> Reach {
        let mut reach = Reach::default();
        if self.obstacles.is_empty() {
            return reach;
        }
        // A breadth-first search counts the steps from the robot's side of the obstacles.
        let mut is_seen = vec![false; self.cells.len()];
        let own_side = self.fill_from_incentre(&mut is_seen);
        let mut queue: VecDeque<_> = own_side.into_iter().map(|index| (index, 0.0)).collect();
        while let Some((index, steps)) = queue.pop_front() {
            for step in STEPS {
                let next = self.neighbour(index, step);
                if let Some(cell) = self.cells[next]
                    && !is_seen[next]
                {
                    is_seen[next] = true;
                    queue.push_back((next, steps + 1.0));
                    let greatest = if cell.is_obstacle {
                        &mut reach.into_obstacles
                    } else {
                        &mut reach.beyond_obstacles
                    };
                    *greatest = greatest.max(steps + cell.coverage);
                }
            }
        }
        reach
    }

    /// The indices of the free cells that are joined to the incentre's cell by their sides.
    fn fill_from_incentre(&self, is_seen: &mut [bool]) -> Vec<usize> {
        let middle = self.cells.len() / 2;
        is_seen[middle] = true;
        let mut filled = vec![middle];
        let mut expanded_count = 0;
        while let Some(&index) = filled.get(expanded_count) {
            expanded_count += 1;
            for step in [(1, 0), (0, 1), (-1, 0), (0, -1)] {
                let next = self.neighbour(index, step);
                if !is_seen[next] && self.cells[next].is_some_and(|cell| !cell.is_obstacle) {
                    is_seen[next] = true;
                    filled.push(next);
                }
            }
        }
        filled
    }

    fn neighbour(&self, index: usize, (dx, dy): (i32, i32)) -> usize {
        index.wrapping_add_signed(dy as isize * self.side as isize + dx as isize)
    }
}
