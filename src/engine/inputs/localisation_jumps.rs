//! Detects jumps of localisation, which are large steps in the transform from `map` to `odom`.
//!
//! The robot has not really moved in a jump, so the marks around it must move with its pose.
//! Localisation often dates its transforms ahead, and TF interpolates between them. So a jump is
//! known before the robot's pose shows it, and the poses during it are neither the old nor the new.

use std::collections::VecDeque;
use std::time::Duration;

use super::stamped_pose::TransformStamped;
use super::tf_buffer::TfBuffer;
use crate::grid::{Pose, normalize_angle};

/// A step that moves or turns the robot by more than this is a jump.
const MAX_STEP_M: f64 = 0.5;
const MAX_STEP_RAD: f64 = 0.3;
/// While the robot's pose does not advance, further jumps are merged into the last of this many.
const MAX_PENDING_JUMPS: usize = 16;

/// The pose of the robot just before a jump and just after it.
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub old_pose: Pose,
    pub new_pose: Pose,
    /// The stamps of the transforms before and after the jump. They are zero for a static one.
    old_stamp: Duration,
    new_stamp: Duration,
}

#[derive(Default)]
pub(crate) struct LocalisationJumps {
    /// The jumps that the robot's pose does not show yet, with the oldest first.
    pending: VecDeque<Jump>,
    /// The stamp at which the last jump that has been passed on was complete.
    last_jump_ended: Duration,
}

impl LocalisationJumps {
    /// Adds a transform to the buffer, and notes whether it is a jump.
    pub fn add_transform(
        &mut self,
        transform: &TransformStamped,
        tf_buffer: &mut TfBuffer,
    ) -> Result<(), String> {
        let old_odom = tf_buffer.odom_pose(&transform.child);
        tf_buffer.add(transform)?;
        let (Some((old_odom, old_stamp)), Some((new_odom, new_stamp))) =
            (old_odom, tf_buffer.odom_pose(&transform.child))
        else {
            return Ok(());
        };
        let Some(robot_in_odom) = tf_buffer.robot_in(&transform.child) else {
            return Ok(());
        };
        let mut jump = Jump {
            old_pose: old_odom.compose(robot_in_odom),
            new_pose: new_odom.compose(robot_in_odom),
            old_stamp,
            new_stamp,
        };
        let step_m = jump.old_pose.position().distance(jump.new_pose.position());
        let step_rad = normalize_angle(new_odom.yaw - old_odom.yaw).abs();
        if step_m > MAX_STEP_M || step_rad > MAX_STEP_RAD {
            if self.pending.len() == MAX_PENDING_JUMPS
                && let Some(last) = self.pending.pop_back()
            {
                jump.old_pose = last.old_pose;
                jump.old_stamp = last.old_stamp;
            }
            self.pending.push_back(jump);
        }
        Ok(())
    }

    /// The next jump that the robot's pose now shows in full.
    pub fn poll(&mut self, tf_buffer: &TfBuffer) -> Option<Jump> {
        let jump = *self.pending.front()?;
        if tf_buffer.robot_stamp()? < jump.new_stamp {
            return None;
        }
        self.last_jump_ended = jump.new_stamp;
        self.pending.pop_front()
    }

    /// Whether a message with this stamp would be placed with a pose that does not fit the marks,
    /// because it is from during a jump, or from before the marks were moved.
    pub fn would_misplace(&self, stamp: Duration) -> bool {
        let is_during = |jump: &Jump| jump.old_stamp < stamp && stamp < jump.new_stamp;
        !stamp.is_zero() && (stamp < self.last_jump_ended || self.pending.iter().any(is_during))
    }
}
