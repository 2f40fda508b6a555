//! Remembers the escapes of the paths that were sent last, for `is_path_valid`.
//!
//! That service gets only poses. A path that starts in a keepout zone may be the robot's way out of
//! it, or an older path that the zone was laid over. Only a path that was planned as a way out may
//! stay in the zone, and only for as long as it was planned to.

use std::collections::VecDeque;

use crate::grid::{Geometry, Pose};
use crate::planner::Plan;

/// Several clients may each have a path.
const MAX_ESCAPES: usize = 8;
/// A pose that a client sends back differs by less than this, even after a change of its frame.
const SAME_POSITION_M: f64 = 1e-3;

#[derive(Default)]
pub(crate) struct SentEscapes {
    /// The newest plan is last. Each is cut off after its escape.
    plans: VecDeque<Plan>,
}

impl SentEscapes {
    pub fn record(&mut self, plan: &Plan) {
        if plan.escape_len == 0 {
            return;
        }
        if self.plans.len() == MAX_ESCAPES {
            self.plans.pop_front();
        }
        let mut escape = plan.clone();
        escape.poses.truncate(plan.escape_len + 1);
        self.plans.push_back(escape);
    }

    /// How far a path from `start` may run through keepout zones. It is 0 unless `start` lies on an
    /// escape that was sent.
    pub fn max_keepout_length_cells(&self, start: Pose, geometry: &Geometry) -> f64 {
        let is_start = |pose: &Pose| pose.position().distance(start.position()) < SAME_POSITION_M;
        self.plans
            .iter()
            .filter(|plan| plan.poses.iter().any(is_start))
            .map(|plan| plan.max_keepout_length_cells(geometry))
            .fold(0.0, f64::max)
    }
}
