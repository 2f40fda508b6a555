//! Notices when the robot changes between driving forwards and in reverse.
//!
//! Some controllers, such as Nav2's MPPI, change gear before they have reached a cusp. The robot's
//! pose alone cannot show that, because the parts of a path before and after a cusp lie side by
//! side.

use crate::engine::time::{Moment, Now};
use crate::grid::{Point, Pose};
use crate::planner::GearChange;

/// The robot has changed gear when it has come back by this distance. The noise of localisation is
/// smaller.
const MIN_RETURN_DISTANCE_M: f64 = 0.07;

#[derive(Clone, Default)]
pub(crate) struct GearChanges {
    is_reversing: bool,
    /// The farthest place that the robot has reached in its present gear.
    farthest: Option<Visit>,
    /// The last change of gear, and when the robot got to its place.
    last: Option<(GearChange, Moment)>,
}

#[derive(Clone, Copy)]
struct Visit {
    in_map: Point,
    in_odom: Point,
    at: Moment,
}

impl GearChanges {
    /// Takes the robot's newest pose. Its motion is measured by odometry, if there is any, because
    /// a correction of localisation can move the pose backwards.
    pub fn update(&mut self, in_map: Pose, in_odom: Option<Pose>, now: Now) {
        let robot = in_odom.unwrap_or(in_map);
        let visit = Visit {
            in_map: in_map.position(),
            in_odom: robot.position(),
            at: now.moment(),
        };
        let farthest = *self.farthest.get_or_insert(visit);
        let (sin, cos) = robot.yaw.sin_cos();
        let ahead_m = (robot.x - farthest.in_odom.x) * cos + (robot.y - farthest.in_odom.y) * sin;
        let progress_m = if self.is_reversing { -ahead_m } else { ahead_m };
        let has_changed_gear = progress_m < -MIN_RETURN_DISTANCE_M;
        if has_changed_gear {
            self.is_reversing = !self.is_reversing;
            let change = GearChange {
                place: farthest.in_map,
                is_into_reverse: self.is_reversing,
            };
            self.last = Some((change, farthest.at));
        }
        if has_changed_gear || progress_m > 0.0 {
            self.farthest = Some(visit);
        }
    }

    /// The last change of gear, and when the robot got to its place.
    pub fn last(&self) -> Option<(GearChange, Moment)> {
        self.last
    }
}
