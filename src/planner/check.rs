//! Whether a path can still be driven, by a robot of any motion model.

use crate::costmap::Costmap;
use crate::grid::{Point, Pose};
use crate::params::{Params, Profile};
use crate::path::blocked_under;
use crate::steering::inspect;

impl Costmap {
    /// The indices of the poses of a path that are blocked or off the map, or that are reached by a
    /// step which touches an obstacle or runs against a one-way zone. A way out of blocked cells at
    /// the start is exempt. The path can be driven if there are none.
    pub fn blocked_poses(&self, params: &Params, path: &[Pose]) -> Vec<usize> {
        self.blocked_for(&params.flat.profile, path, f64::INFINITY)
    }

    /// The same, where an escape may run at most `max_in_zone` cells through a keepout zone.
    pub(crate) fn blocked_for(&self, profile: &Profile, path: &[Pose], max_in_zone: f64) -> Vec<usize> {
        if profile.steering.has_shape() {
            return inspect(self, profile, path, max_in_zone).blocked;
        }
        let points: Vec<Point> = path.iter().map(|pose| pose.position()).collect();
        blocked_under(self, profile, &points, max_in_zone)
    }
}
