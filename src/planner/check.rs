//! Whether a path can still be driven, by a robot of any motion model.

use super::validity::blocked_under;
use crate::costmap::Costmap;
use crate::grid::{Point, Pose};
use crate::hybrid_astar::check_path;
use crate::params::{Params, PlannerConfig};

impl Costmap {
    /// The indices of the poses of a path that are blocked or off the map, or that are reached by a
    /// step which touches an obstacle or runs against a one-way zone. A way out of blocked cells at
    /// the start is exempt. The path can be driven if there are none.
    pub fn blocked_poses(&self, params: &Params, path: &[Pose]) -> Vec<usize> {
        self.blocked_for(params.planner(), path, f64::INFINITY)
    }

    /// The same, where an escape may run at most `max_keepout_cells` cells through a keepout zone.
    pub(crate) fn blocked_for(
        &self,
        config: &PlannerConfig,
        path: &[Pose],
        max_keepout_cells: f64,
    ) -> Vec<usize> {
        if config.steering.has_shape() {
            return check_path(self, config, path, max_keepout_cells).blocked;
        }
        let points: Vec<Point> = path.iter().map(|pose| pose.position()).collect();
        blocked_under(self, config, &points, max_keepout_cells)
    }
}
