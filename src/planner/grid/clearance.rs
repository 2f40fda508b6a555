//! How much room a round robot has, for the search for a blocker.

use super::{escapes_from_start, exit_of};
use crate::costmap::INSCRIBED;
use crate::grid::{Cell, Point, Pose};
use crate::planner::backend::ClearanceModel;
use crate::planner::problem::Problem;

pub(super) struct CircleClearance<'a> {
    pub problem: Problem<'a>,
}

impl ClearanceModel for CircleClearance<'_> {
    fn inscribed_radius_m(&self) -> f64 {
        self.problem.costmap.robot_radius()
    }

    fn circle_centre(&self, pose: Pose) -> Point {
        pose.position()
    }

    fn circumscribed_radius_m(&self) -> f64 {
        self.problem.costmap.robot_radius()
    }

    /// It scans ever larger square rings, until no cell of the next ring could be nearer.
    fn squared_clearance_if_too_narrow(&self, cell: Cell) -> Option<i64> {
        let costmap = self.problem.costmap;
        if costmap.cost(cell) != INSCRIBED {
            return None;
        }
        let radius_cells = costmap.robot_radius() / costmap.geometry().resolution();
        let mut nearest: Option<i64> = None;
        for ring in 1..=radius_cells as i32 + 1 {
            if nearest.is_some_and(|squared| squared <= i64::from(ring).pow(2)) {
                break;
            }
            nearest = (-ring..ring)
                .flat_map(|along| {
                    [
                        (along, -ring),
                        (ring, along),
                        (-along, ring),
                        (-ring, -along),
                    ]
                })
                .map(|(dx, dy)| cell.shifted(dx, dy))
                .filter(|&other| self.keeps_whole_robot_clear(other))
                .map(|other| other.squared_distance(cell))
                .chain(nearest)
                .min();
        }
        nearest
    }

    /// Only inflated obstacles do. The map's edge is not inflated, and some keepout masks are not.
    fn keeps_whole_robot_clear(&self, obstacle: Cell) -> bool {
        let costmap = self.problem.costmap;
        costmap.geometry().contains(obstacle) && costmap.is_inflated(obstacle)
    }

    fn distance_outside_robot(&self, _: Pose, _: Point) -> f64 {
        0.0
    }

    fn escape_exits(&self) -> Vec<Cell> {
        let escapes = escapes_from_start(&self.problem).unwrap_or_default();
        escapes.iter().map(|escape| exit_of(escape)).collect()
    }
}
