//! Checks the path of a round robot. Obstacles are inflated by its radius, so only the line that
//! its centre follows has to be checked.

use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, EscapeRule, LineCost};
use crate::grid::{Cell, GridPoint, Point, Pose};
use crate::params::{PlannerConfig, RobotShape};
use crate::planner::backend::{PathChecker, PathPosition};

pub(super) struct GridPathChecker;

impl PathChecker for GridPathChecker {
    fn blocked_poses(
        &self,
        costmap: &Costmap,
        config: &PlannerConfig,
        path: &[Pose],
        max_keepout_length_cells: f64,
    ) -> Vec<usize> {
        let geometry = costmap.geometry();
        let line_costs = LineCost::new(costmap, CostModel::new(&config.travel));
        let points: Vec<GridPoint> = path
            .iter()
            .map(|pose| geometry.grid_point(pose.position()))
            .collect();
        let is_free = |index: usize| line_costs.is_free(points[index], points[index]);

        let first_free = (0..points.len()).position(is_free).unwrap_or(0);
        let starts_with_escape = first_free > 0
            && points[..first_free]
                .iter()
                .all(|&point| geometry.covers(point))
            && {
                let start = Cell::containing(points[0]);
                let rule = EscapeRule::new(&line_costs, start, config.search.max_escape_distance);
                rule.allows(&points[..=first_free], max_keepout_length_cells)
            };
        let first_checked = if starts_with_escape { first_free } else { 0 };

        // A step that starts at a blocked pose does not count, because that pose is listed already.
        let is_reached_by_blocked_step = |index: usize| {
            index > first_checked
                && is_free(index - 1)
                && !line_costs.is_free(points[index - 1], points[index])
        };
        (first_checked..points.len())
            .filter(|&index| !is_free(index) || is_reached_by_blocked_step(index))
            .collect()
    }

    fn locate(&self, path: &[Pose], robot: Pose, _last_index: usize) -> PathPosition {
        nearest_pose(path, robot)
    }

    /// A round robot can turn on the spot and drive straight back to its path.
    fn can_rejoin(&self, _: &Costmap, _: &PlannerConfig, _: &[Pose], _: Pose) -> bool {
        true
    }

    fn has_cusp_after(&self, _: &[Pose], _: usize) -> bool {
        false
    }

    fn uses_heading(&self) -> bool {
        false
    }

    fn requires_goal_heading(&self, _: &PlannerConfig) -> bool {
        false
    }

    fn blocking_distance_m(&self, robot_shape: &RobotShape, _resolution: f64) -> f64 {
        robot_shape.inscribed_radius()
    }

    /// Every obstacle within the robot's radius blocks it.
    fn may_block(&self, _: &RobotShape, _: f64, _: Pose, _: Point) -> bool {
        true
    }
}

/// The pose of the path that is nearest to the robot, whatever the headings are.
pub(super) fn nearest_pose(path: &[Pose], robot: Pose) -> PathPosition {
    let positions = path.iter().map(|pose| pose.position());
    let (index, deviation_m) = robot.position().nearest_of(positions).unwrap_or_default();
    PathPosition { index, deviation_m }
}
