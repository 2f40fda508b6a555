//! Notices when the robot changes between driving forwards and in reverse.
//!
//! Some controllers, such as Nav2's MPPI, turn round before they have reached a cusp. The robot's
//! pose alone cannot show that, because the parts of a path before and after a cusp lie side by
//! side.

use crate::engine::time::{Moment, Now};
use crate::grid::Pose;
use crate::planner::GearChange;

/// The robot has changed gear when it has come back by this distance. The noise of localisation is
/// smaller.
const MIN_RETURN_DISTANCE_M: f64 = 0.07;

#[derive(Default)]
pub(crate) struct GearChanges {
    is_reversing: bool,
    /// The farthest pose that the robot has reached in its present gear, and when it got there.
    farthest: Option<(Pose, Moment)>,
    /// The last change of gear, and when the robot got to its place.
    last: Option<(GearChange, Moment)>,
}

impl GearChanges {
    /// Takes the robot's newest pose.
    pub fn update(&mut self, robot: Pose, now: Now) {
        let (farthest, reached_at) = *self.farthest.get_or_insert((robot, now.moment()));
        let (sin, cos) = robot.yaw.sin_cos();
        let ahead_m = (robot.x - farthest.x) * cos + (robot.y - farthest.y) * sin;
        let progress_m = if self.is_reversing { -ahead_m } else { ahead_m };
        let has_changed_gear = progress_m < -MIN_RETURN_DISTANCE_M;
        if has_changed_gear {
            self.is_reversing = !self.is_reversing;
            let change = GearChange {
                place: farthest.position(),
                is_into_reverse: self.is_reversing,
            };
            self.last = Some((change, reached_at));
        }
        if has_changed_gear || progress_m > 0.0 {
            self.farthest = Some((robot, now.moment()));
        }
    }

    /// The last change of gear, and when the robot got to its place.
    pub fn last(&self) -> Option<(GearChange, Moment)> {
        self.last
    }
}
