//! Follows the robot between the plugin's plans.
//!
//! A request to a plugin does not say whether its start is the robot's pose. But only a path from
//! the robot may be kept, and a path with cusps has to know when the robot has changed gear.

use crate::engine::inputs::gear_changes::GearChanges;
use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::time::Now;
use crate::grid::Point;

/// A start is the robot's pose if it is this near to the pose that was last reported. The robot
/// drives less than this between two reports.
const MAX_START_OFFSET_M: f64 = 0.5;

/// Where the robot is, and when it last changed gear.
#[derive(Clone, Default)]
pub struct RobotTracker {
    position: Option<Point>,
    pub(super) gear_changes: GearChanges,
}

impl RobotTracker {
    /// Takes the robot's pose in the global frame, and in the odometry frame if there is one. It
    /// should be called about ten times a second.
    pub fn handle_pose(&mut self, global: &StampedPose, in_odom: Option<&StampedPose>, now: Now) {
        let global = global.seen_from_above();
        self.position = Some(global.position());
        self.gear_changes
            .update(global, in_odom.map(StampedPose::seen_from_above), now);
    }

    pub(super) fn is_at(&self, start: Point) -> bool {
        self.position
            .is_some_and(|position| position.distance(start) <= MAX_START_OFFSET_M)
    }
}
