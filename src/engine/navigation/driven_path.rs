//! Stops a robot that Nav2 drives along an old path which is no longer safe.
//!
//! While an action is being planned, Nav2's controller drives on along the path of the previous
//! one. The planner cannot tell it to stop, but a behaviour tree stops it after two failed actions.
//! So an action fails early if the robot is about to reach a blocked pose, or is driving without a
//! sensor. The next action after the stop has all of its time again.

use std::time::Duration;

use super::action_result::{ActionError, ErrorCode};
use super::path_monitor::PathMonitor;
use crate::engine::context::Context;
use crate::engine::inputs::tf_buffer::TfBuffer;
use crate::engine::update_queue::UpdateQueue;
use crate::grid::Pose;

/// An action fails early if the robot would reach a blocked pose within this many seconds. That is
/// enough for two actions to fail, and for the robot to brake.
const MIN_TIME_TO_BLOCKED_POSE_S: f64 = 1.5;
/// Nav2's behaviour trees stop the robot after this many failed actions in a row.
const FAILURES_UNTIL_STOP: u32 = 2;
/// The robot's speed is averaged over this time.
const SPEED_WINDOW: Duration = Duration::from_millis(400);
/// A robot that is slower than this, in m/s, stands still.
const MIN_SPEED: f64 = 0.05;

/// The path that was last sent for an action that started at the robot.
pub(super) struct DrivenPath {
    monitor: PathMonitor,
    /// The index of the first blocked pose ahead of the robot. `None` if the path is clear.
    blocked_index: Option<usize>,
    /// How many actions that started at the robot have failed since the path was sent.
    failure_count: u32,
}

impl DrivenPath {
    pub fn new(monitor: PathMonitor) -> Self {
        Self {
            monitor,
            blocked_index: None,
            failure_count: 0,
        }
    }

    /// Records that an action which started at the robot has failed.
    pub fn count_failure(&mut self) {
        self.failure_count = self.failure_count.saturating_add(1);
    }

    /// The error with which an unanswered action must fail now, so that the robot is stopped. It is
    /// `None` if the robot may drive on, or is not driving.
    pub fn reason_to_fail(
        &mut self,
        context: &Context,
        updates: &UpdateQueue,
    ) -> Option<ActionError> {
        if self.failure_count >= FAILURES_UNTIL_STOP {
            return None;
        }
        let speed = robot_speed(&context.tf_buffer).filter(|&speed| speed >= MIN_SPEED)?;
        if let Err(missing_input) = context.readiness.check_inputs() {
            return Some(missing_input.into());
        }

        self.monitor
            .update(context.tf_buffer.robot().ok(), context, updates);
        // After a failure Nav2 clears the costmap, which does not show that the obstacle has gone.
        if self.failure_count == 0 || self.monitor.is_blocked() {
            self.blocked_index = self.monitor.first_blocked_index();
        }
        let distance_m = self.monitor.distance_to_m(self.blocked_index?);
        if distance_m > speed * MIN_TIME_TO_BLOCKED_POSE_S {
            return None;
        }
        let message = "the robot is about to reach an obstacle on its old path, and there is no \
                       new path yet";
        Some(ActionError::new(ErrorCode::Timeout, "timeout", message))
    }
}

/// The robot's speed in m/s at its latest pose. `None` if TF's history is too short to tell.
/// Odometry is preferred, because the corrections of localisation are not motion.
fn robot_speed(tf_buffer: &TfBuffer) -> Option<f64> {
    let position_at = |stamp: Duration| {
        let in_map = || {
            let transform = tf_buffer.global_from(&tf_buffer.settings.robot_base_frame, stamp);
            transform.ok().map(|transform| Pose::flattened(&transform))
        };
        let pose = tf_buffer.robot_in_odom(stamp).or_else(in_map)?;
        Some(pose.position())
    };
    let latest = tf_buffer.robot_stamp()?;
    let earlier = latest.checked_sub(SPEED_WINDOW)?;
    let distance_m = position_at(latest)?.distance(position_at(earlier)?);
    Some(distance_m / SPEED_WINDOW.as_secs_f64())
}
