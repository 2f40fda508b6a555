//! Stops a robot that Nav2 drives along an old path which is no longer safe.
//!
//! While an action is being planned, Nav2's controller drives on along the path of the previous
//! one. The planner cannot tell it to stop, but a behaviour tree stops it after two failed actions.
//! So an action fails early if the robot is about to touch an obstacle, or is driving without a
//! sensor. After the stop, the next action may use the whole `max_planning_time`.

use std::f64::consts::FRAC_1_SQRT_2;
use std::time::Duration;

use nalgebra::Point2;

use super::action_result::{ActionError, ErrorCode};
use super::path_monitor::PathMonitor;
use crate::costmap::{Costmap, LETHAL};
use crate::engine::context::Context;
use crate::engine::inputs::tf_buffer::TfBuffer;
use crate::engine::update_queue::UpdateQueue;
use crate::grid::{Pose, Rect};

/// An action may always take this long.
pub(super) const MIN_PLANNING_TIME: Duration = Duration::from_millis(100);
/// An action fails early if the robot would touch an obstacle within this many seconds. That is
/// enough for two actions to fail, and for the robot to brake. A longer time would stop the robot
/// more often, and each stop uses up one of the behaviour tree's few recoveries.
const MIN_TIME_TO_CONTACT_S: f64 = 0.6;
/// Nav2's behaviour trees stop the robot after this many failed actions in a row.
const FAILURES_UNTIL_STOP: u32 = 2;
/// The robot's speed is averaged over this time.
const SPEED_WINDOW: Duration = Duration::from_millis(400);
/// A robot that is slower than this, in m/s, stands still.
const MIN_SPEED: f64 = 0.05;

/// Watches the path that was last sent for an action that started at the robot.
pub(super) struct EarlyStop {
    monitor: PathMonitor,
    /// Whether the robot was about to touch an obstacle. Once an action has failed, it stays true.
    is_stop_needed: bool,
    /// How many actions that started at the robot have failed since the path was sent.
    failure_count: u32,
}

impl EarlyStop {
    pub fn new(monitor: PathMonitor) -> Self {
        Self {
            monitor,
            is_stop_needed: false,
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
        if self.failure_count == 0 || !self.is_stop_needed {
            self.is_stop_needed = self.is_contact_near(speed, context);
        }
        if !self.is_stop_needed {
            return None;
        }
        let message = "the robot is about to reach an obstacle on its old path, and there is no \
                       new path yet";
        Some(ActionError::new(ErrorCode::Timeout, "timeout", message))
    }

    /// Whether the robot would soon touch an obstacle at this speed, in m/s. A pose at which only
    /// the padding overlaps an obstacle is blocked, but is not worth a stop.
    fn is_contact_near(&self, speed: f64, context: &Context) -> bool {
        let Some(snapshot) = &context.snapshot else {
            return false;
        };
        let lookahead_m = speed * MIN_TIME_TO_CONTACT_S;
        self.monitor
            .blocked_poses_within(lookahead_m)
            .any(|pose| body_touches_obstacle(&snapshot.costmap, pose))
    }
}

/// Whether the robot without its padding reaches a lethal cell at this pose.
fn body_touches_obstacle(costmap: &Costmap, pose: Pose) -> bool {
    let geometry = costmap.geometry();
    let Some(robot_cell) = geometry.cell_at(pose.position()) else {
        return false;
    };
    let shape = costmap.robot_shape();
    let radius_cells = (shape.circumscribed_radius() / geometry.resolution()).ceil() as usize;
    let half_cell_diagonal_m = FRAC_1_SQRT_2 * geometry.resolution();
    let robot_from_map = pose.isometry().inverse();
    Rect::around(robot_cell, radius_cells + 1, geometry.bounds())
        .cells()
        .filter(|&cell| costmap.cost(cell) == LETHAL)
        .any(|cell| {
            let centre = geometry.world_point(cell.centre());
            let in_robot_frame = robot_from_map * Point2::new(centre.x, centre.y);
            let distance_from_body_m = shape.distance_to(in_robot_frame) + shape.footprint_padding;
            distance_from_body_m <= half_cell_diagonal_m
        })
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
