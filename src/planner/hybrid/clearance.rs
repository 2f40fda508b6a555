//! How much room a robot with a footprint has, for the search for a blocker.

use super::path_checker::distance_outside_footprint;
use crate::costmap::Costmap;
use crate::grid::{Cell, Point, Pose};
use crate::hybrid_astar::{CollisionChecker, GridPose};
use crate::planner::backend::ClearanceModel;
use crate::planner::problem::Problem;

pub(super) struct FootprintClearance<'a> {
    costmap: &'a Costmap,
    checker: CollisionChecker<'a>,
}

impl<'a> FootprintClearance<'a> {
    pub fn new(problem: &Problem<'a>) -> Self {
        Self {
            costmap: problem.costmap,
            checker: CollisionChecker::new(problem.costmap, &problem.config.travel),
        }
    }
}

impl ClearanceModel for FootprintClearance<'_> {
    fn inscribed_radius_m(&self) -> f64 {
        self.checker.inscribed_radius()
    }

    fn circle_centre(&self, pose: Pose) -> Point {
        let geometry = self.costmap.geometry();
        geometry.world_point(self.checker.incentre_at(&GridPose::of(pose, geometry)))
    }

    fn circumscribed_radius_m(&self) -> f64 {
        self.costmap.robot_shape().circumscribed_radius()
    }

    fn squared_clearance_if_too_narrow(&self, cell: Cell) -> Option<i64> {
        let clearance_cells = self.checker.clearance(cell);
        let clearance_m = clearance_cells * self.costmap.geometry().resolution();
        let is_too_narrow = clearance_m <= self.inscribed_radius_m();
        is_too_narrow.then(|| (clearance_cells * clearance_cells).round() as i64)
    }

    /// No part of a footprint may touch any obstacle, whether that is inflated or not.
    fn keeps_whole_robot_clear(&self, _obstacle: Cell) -> bool {
        true
    }

    fn distance_outside_robot(&self, pose: Pose, point: Point) -> f64 {
        distance_outside_footprint(self.costmap.robot_shape(), pose, point)
    }

    /// A footprint escapes by steering, which the circle cannot stand in for.
    fn escape_exits(&self) -> Vec<Cell> {
        Vec::new()
    }
}
