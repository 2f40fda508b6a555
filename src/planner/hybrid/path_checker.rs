//! Checks the path of a robot with a footprint, by sweeping the footprint along it.

use nalgebra::Point2;

use super::goal_poses;
use crate::costmap::Costmap;
use crate::grid::{Point, Pose};
use crate::hybrid_astar::{self, PathProgress};
use crate::params::{PlannerConfig, RobotShape};
use crate::planner::backend::{PathChecker, PathPosition};

pub(super) struct FootprintPathChecker {
    /// True if the robot has arrived as soon as it is at the goal's position. Its path still ends
    /// with the goal's heading, for a controller that makes that last turn.
    pub arrives_with_any_heading: bool,
}

impl PathChecker for FootprintPathChecker {
    fn blocked_poses(
        &self,
        costmap: &Costmap,
        config: &PlannerConfig,
        path: &[Pose],
        max_keepout_length_cells: f64,
    ) -> Vec<usize> {
        hybrid_astar::check_path(costmap, config, path, max_keepout_length_cells).blocked
    }

    fn locate(&self, path: &[Pose], robot: Pose, last_index: usize) -> PathPosition {
        let mut progress = PathProgress { index: last_index };
        let deviation_m = progress.advance(path, robot);
        PathPosition {
            index: progress.index,
            deviation_m,
        }
    }

    fn can_rejoin(
        &self,
        costmap: &Costmap,
        config: &PlannerConfig,
        path: &[Pose],
        robot: Pose,
    ) -> bool {
        hybrid_astar::can_rejoin(costmap, config, path, robot)
    }

    fn has_cusp_after(&self, path: &[Pose], index: usize) -> bool {
        !PathProgress { index }.is_past_last_cusp(path)
    }

    fn uses_heading(&self) -> bool {
        true
    }

    fn requires_goal_heading(&self, config: &PlannerConfig) -> bool {
        !self.arrives_with_any_heading && goal_poses::requires_goal_heading(config)
    }

    /// Two cells are added because the pose and the obstacle may each be anywhere in their cell.
    fn blocking_distance_m(&self, robot_shape: &RobotShape, resolution: f64) -> f64 {
        robot_shape.circumscribed_radius() + 2.0 * resolution
    }

    /// The footprint may touch a cell whose centre is up to a cell outside it.
    fn may_block(
        &self,
        robot_shape: &RobotShape,
        resolution: f64,
        pose: Pose,
        obstacle: Point,
    ) -> bool {
        distance_outside_footprint(robot_shape, pose, obstacle) <= resolution
    }
}

/// How many metres a point in the map's frame is outside the padded footprint at a pose.
pub(super) fn distance_outside_footprint(
    robot_shape: &RobotShape,
    pose: Pose,
    point: Point,
) -> f64 {
    let in_robot_frame = pose
        .isometry()
        .inverse_transform_point(&Point2::new(point.x, point.y));
    robot_shape.distance_to(in_robot_frame)
}
