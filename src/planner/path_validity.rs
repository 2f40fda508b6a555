//! Checks a path that comes without its `Plan`, for a program with no ROS.
//!
//! Such a path does not say which of its poses were planned as an escape. A path that starts in a
//! keepout zone may instead be one that the zone was laid over later. So it may stay in the zone
//! only about as long as an escape that was planned now would.

use std::time::Instant;

use super::backend::backend_for;
use super::problem::Problem;
use super::request::Request;
use crate::costmap::Costmap;
use crate::grid::Pose;
use crate::params::{Params, PlannerConfig};

impl Costmap {
    /// The indices of the poses of a path that are blocked or off the map, or that are reached by a
    /// step which touches an obstacle or runs against a one-way zone. An escape from blocked cells
    /// at the start is exempt, unless it stays in a keepout zone for longer than it has to. The
    /// path can be driven if the list is empty.
    pub fn blocked_poses(&self, params: &Params, path: &[Pose]) -> Vec<usize> {
        let config = params.planner();
        let checker = backend_for(config, self.robot_shape()).path_checker();
        let blocked_with_allowance = |cells: f64| checker.blocked_poses(self, config, path, cells);
        let blocked = blocked_with_allowance(0.0);
        let starts_in_zone =
            blocked.first() == Some(&0) && blocked_with_allowance(f64::INFINITY) != blocked;
        if !starts_in_zone {
            return blocked;
        }
        let allowance_m =
            self.longest_escape_m(config, path[0]) + config.search.max_escape_distance;
        blocked_with_allowance(allowance_m / self.geometry().resolution())
    }

    fn longest_escape_m(&self, config: &PlannerConfig, start: Pose) -> f64 {
        let began = Instant::now();
        let problem = Problem {
            costmap: self,
            config,
            request: Request::new(start, start.position()),
            elapsed: &|| began.elapsed(),
        };
        problem.backend().longest_escape_m(&problem)
    }
}
