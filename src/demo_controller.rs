//! A small controller for the examples and the simulator. It follows paths with cusps and turns on
//! the spot, and does not look for obstacles. Its units are metres, radians and seconds.
//!
//! A *step* is the motion between two consecutive poses of the path. A *leg* is a run of steps that
//! needs no stop: all forwards, all in reverse, or all on the spot. The controller drives one leg
//! after another, and steers by rear-wheel position feedback.

use std::time::Duration;

use nalgebra::Vector2;

use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::is_cusp;

/// A controller must stop if it has received no path for this long on the wall clock. The planner
/// publishes the path once a second, so it has probably died, and nothing checks the path any more.
pub const MAX_PATH_AGE: Duration = Duration::from_millis(2500);
/// The highest speed, in m/s.
const MAX_SPEED: f64 = 0.6;
/// The speed to which the robot slows down at the end of a leg, in m/s.
const MIN_SPEED: f64 = 0.12;
/// The speed for each metre that is left of the leg, in 1/s.
const SPEED_GAIN: f64 = 1.5;
/// The highest rate of turn, in rad/s.
const MAX_TURN_RATE: f64 = 1.2;
/// The rate to which the robot slows down at the end of a turn on the spot, in rad/s.
const MIN_TURN_RATE: f64 = 0.2;
/// The rate of turn for each radian that is left of a turn on the spot, in 1/s.
const TURN_RATE_GAIN: f64 = 3.0;
/// A leg is finished when this many metres are left, or this many radians of a turn on the spot.
const LEG_END_TOLERANCE: f64 = 0.015;
/// The correction of curvature for each metre that the robot is beside the path, in 1/m².
const LATERAL_GAIN: f64 = 12.0;
/// The correction of curvature for each radian of heading error, in 1/m.
const YAW_GAIN: f64 = 7.0;
/// A larger lateral error, in metres, causes no stronger correction.
const MAX_LATERAL_ERROR: f64 = 0.4;
/// With a larger heading error, in radians, a robot that can turn on the spot stops to do so.
const MAX_YAW_ERROR_WHILE_DRIVING: f64 = 0.8;
/// No robot drives a curve with a smaller radius, in metres.
const MIN_CURVE_RADIUS: f64 = 0.1;

/// Follows one path at a time, and remembers how far along the path the robot is.
#[derive(Default)]
pub struct Follower {
    path: Vec<Pose>,
    /// The robot is on the step from `path[step]` to `path[step + 1]`.
    step: usize,
}

impl Follower {
    /// Starts to follow `path` from its first pose. An empty path stops the robot.
    pub fn follow(&mut self, path: Vec<Pose>) {
        *self = Self { path, step: 0 };
    }

    /// The index of the step that the robot is on.
    pub fn step(&self) -> usize {
        self.step
    }

    /// Returns the speed in m/s and the rate of turn in rad/s. Both are 0 at the end of the path.
    ///
    /// `min_turning_radius` is in metres. It is 0 for a robot that can turn on the spot.
    pub fn command(&mut self, robot: Pose, min_turning_radius: f64) -> [f64; 2] {
        while let Some(&[from, to, ..]) = self.path.get(self.step..) {
            let step = FollowedStep::new(from, to);
            let leg_end = self.leg_end();
            let is_last_step_of_leg = leg_end == self.step + 1;
            let tolerance = if is_last_step_of_leg {
                LEG_END_TOLERANCE
            } else {
                0.0
            };
            let left_of_step = step.remaining(robot);
            if left_of_step <= tolerance {
                self.step += 1;
                continue;
            }

            let later_steps = self.step + 1..leg_end;
            let left_after_step: f64 = later_steps.map(|index| self.step_size(index)).sum();
            let left_of_leg = left_of_step + left_after_step;
            let velocity = if step.is_on_the_spot() {
                step.turning_velocity(left_of_leg)
            } else {
                step.driving_velocity(robot, left_of_step, left_of_leg, min_turning_radius)
            };
            return [velocity.speed, velocity.turn_rate];
        }
        [0.0; 2]
    }

    /// The index of the pose at which the robot must stop next: a cusp, the start or the end of a
    /// turn on the spot, or the end of the path.
    fn leg_end(&self) -> usize {
        let is_on_the_spot = |step: usize| self.step_length(step) == 0.0;
        let last = self.path.len() - 1;
        (self.step + 1..last)
            .find(|&index| {
                is_cusp(&self.path, index) || is_on_the_spot(index) != is_on_the_spot(self.step)
            })
            .unwrap_or(last)
    }

    fn step_length(&self, step: usize) -> f64 {
        let from = self.path[step].position();
        from.distance(self.path[step + 1].position())
    }

    /// The length of a step in metres or, for a turn on the spot, its angle in radians.
    fn step_size(&self, step: usize) -> f64 {
        let length = self.step_length(step);
        if length > 0.0 {
            length
        } else {
            normalize_angle(self.path[step + 1].yaw - self.path[step].yaw).abs()
        }
    }
}

struct VelocityCommand {
    /// The speed in m/s. It is negative in reverse.
    speed: f64,
    /// The rate of turn in rad/s, anticlockwise.
    turn_rate: f64,
}

/// The step of the path that the robot is on.
struct FollowedStep {
    end: Pose,
    /// The change of position from the start of the step to its end.
    shift: Vector2<f64>,
    /// The change of heading from the start of the step to its end.
    turn: f64,
}

impl FollowedStep {
    fn new(from: Pose, to: Pose) -> Self {
        Self {
            end: to,
            shift: Vector2::new(to.x - from.x, to.y - from.y),
            turn: normalize_angle(to.yaw - from.yaw),
        }
    }

    fn is_on_the_spot(&self) -> bool {
        self.shift == Vector2::zeros()
    }

    fn vector_to_end(&self, robot: Pose) -> Vector2<f64> {
        Vector2::new(self.end.x - robot.x, self.end.y - robot.y)
    }

    /// The metres that are left of the step or, for a turn on the spot, the radians. The value is
    /// negative when the robot has passed the end of the step.
    fn remaining(&self, robot: Pose) -> f64 {
        match self.shift.try_normalize(0.0) {
            Some(direction) => direction.dot(&self.vector_to_end(robot)),
            None => normalize_angle(self.end.yaw - robot.yaw) * self.turn.signum(),
        }
    }

    /// The command for a turn on the spot, of which `left_of_leg` radians are left.
    fn turning_velocity(&self, left_of_leg: f64) -> VelocityCommand {
        let turn_rate = (TURN_RATE_GAIN * left_of_leg).clamp(MIN_TURN_RATE, MAX_TURN_RATE);
        VelocityCommand {
            speed: 0.0,
            turn_rate: turn_rate.copysign(self.turn),
        }
    }

    /// The command for a step that moves the robot. The robot steers with the path's own curvature,
    /// corrected for its lateral error and its heading error. The three lengths are in metres.
    fn driving_velocity(
        &self,
        robot: Pose,
        left_of_step: f64,
        left_of_leg: f64,
        min_turning_radius: f64,
    ) -> VelocityCommand {
        let length = self.shift.norm();
        let end_heading = Vector2::new(self.end.yaw.cos(), self.end.yaw.sin());
        // The sign of the speed: positive forwards, and negative in reverse.
        let speed_sign = self.shift.dot(&end_heading).signum();

        // The heading error is measured against the path's heading at the robot's place on the
        // step.
        let remaining_turn = self.turn * (left_of_step / length).min(1.0);
        let yaw_error = normalize_angle(robot.yaw - self.end.yaw + remaining_turn);
        let can_turn_on_the_spot = min_turning_radius == 0.0;
        if can_turn_on_the_spot && yaw_error.abs() > MAX_YAW_ERROR_WHILE_DRIVING {
            return VelocityCommand {
                speed: 0.0,
                turn_rate: -MAX_TURN_RATE.copysign(yaw_error),
            };
        }
        // The lateral error is positive when the robot is to the left of the path's heading.
        let lateral_error = (speed_sign * self.vector_to_end(robot).perp(&self.shift) / length)
            .clamp(-MAX_LATERAL_ERROR, MAX_LATERAL_ERROR);

        let path_curvature = speed_sign * self.turn / length;
        let corrected_curvature =
            path_curvature - LATERAL_GAIN * lateral_error - YAW_GAIN * speed_sign * yaw_error;
        let max_curvature = 1.0 / min_turning_radius.max(MIN_CURVE_RADIUS);
        let curvature = corrected_curvature.clamp(-max_curvature, max_curvature);

        let unsigned_speed = (SPEED_GAIN * left_of_leg)
            .clamp(MIN_SPEED, MAX_SPEED)
            .min(MAX_TURN_RATE / curvature.abs());
        let speed = speed_sign * unsigned_speed;
        VelocityCommand {
            speed,
            turn_rate: speed * curvature,
        }
    }
}
