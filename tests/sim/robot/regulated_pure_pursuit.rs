//! A controller for the cart and the car that behaves like Nav2's Regulated Pure Pursuit with its
//! default settings. It steers for a point ahead on the path and ignores the path's headings, so it
//! cuts corners. It does not check for collisions.

use std::f64::consts::{FRAC_PI_4, PI};

use super::Velocity;
use crate::reference::driving::angle_between;
use crate::sim::geometry::{SimPose, Xy, direction};
use crate::sim::mission::SPEED;

const LOOKAHEAD: f64 = 0.6;
/// The robot slows down in curves of a smaller radius than this, but not below `MIN_CURVE_SPEED`.
const REGULATED_RADIUS: f64 = 0.9;
const MIN_CURVE_SPEED: f64 = 0.25;
/// The robot slows down on the last `LOOKAHEAD` of the path, but not below this speed in m/s.
const MIN_APPROACH_SPEED: f64 = 0.05;
/// The cart turns on the spot while its target is at a greater bearing than this.
const MAX_DRIVING_BEARING: f64 = FRAC_PI_4;
/// The highest rate of such a turn, in rad/s, and the rate for each radian that is left of it.
const MAX_TURN_RATE: f64 = 1.8;
const TURN_RATE_GAIN: f64 = 4.0;
/// The nearest pose is looked for among this many poses, so that a later loop is not taken for it.
const SEARCHED_POSES: usize = 30;

pub struct RegulatedPurePursuit {
    /// The tightest turn that the robot can drive. It is 0 for the cart.
    pub turning_radius: f64,
    /// The robot changes its direction of travel this many metres before a cusp.
    pub cusp_tolerance: f64,
    /// Within this many metres of the path's end, the cart stops and turns to the last heading.
    pub xy_goal_tolerance: f64,
    /// The index of the pose that the robot has reached.
    pub index: usize,
}

impl RegulatedPurePursuit {
    pub fn command(&mut self, path: &[SimPose], robot: SimPose) -> Velocity {
        let Some(&end) = path.last() else {
            return Velocity::default();
        };
        let stop_index = self.advance(path, robot);
        let is_last_stop = stop_index == path.len() - 1;
        let to_stop = path[stop_index].position - robot.position;
        let is_stop_near = stop_index - self.index < SEARCHED_POSES;
        let can_turn_on_the_spot = self.turning_radius == 0.0;
        if is_last_stop
            && is_stop_near
            && can_turn_on_the_spot
            && to_stop.norm() < self.xy_goal_tolerance
        {
            return turn_by(angle_between(robot.yaw, end.yaw));
        }
        if !can_turn_on_the_spot && self.has_passed(path, stop_index, robot) {
            return Velocity::default();
        }

        let offsets = path[self.index..=stop_index]
            .iter()
            .map(|pose| pose.position - robot.position);
        let mut far_offsets = offsets.filter(|offset| offset.norm() >= LOOKAHEAD);
        let to_target = far_offsets.next().unwrap_or(to_stop);
        let is_reversing = is_reached_in_reverse(path, stop_index);
        let travel_yaw = robot.yaw + if is_reversing { PI } else { 0.0 };
        let bearing = angle_between(travel_yaw, to_target.y.atan2(to_target.x));
        if can_turn_on_the_spot && bearing.abs() > MAX_DRIVING_BEARING {
            return turn_by(bearing);
        }

        let max_curvature = 1.0 / self.turning_radius;
        let curvature =
            (2.0 * bearing.sin() / to_target.norm()).clamp(-max_curvature, max_curvature);
        let mut speed =
            (SPEED / (curvature.abs() * REGULATED_RADIUS)).clamp(MIN_CURVE_SPEED, SPEED);
        if is_last_stop && is_stop_near {
            speed = speed.min((SPEED * to_stop.norm() / LOOKAHEAD).max(MIN_APPROACH_SPEED));
        }
        Velocity {
            speed: if is_reversing { -speed } else { speed },
            turn_rate: speed * curvature,
        }
    }

    /// Moves `index` on to the robot. Returns the index of the next cusp, or else of the path's end.
    fn advance(&mut self, path: &[SimPose], robot: SimPose) -> usize {
        loop {
            let stop_index = next_stop(path, self.index);
            let distance_to = |index: usize| (path[index].position - robot.position).norm();
            self.index = (self.index..=stop_index)
                .take(SEARCHED_POSES)
                .min_by(|&a, &b| distance_to(a).total_cmp(&distance_to(b)))
                .unwrap_or(self.index);
            let is_at_stop = stop_index - self.index < SEARCHED_POSES
                && distance_to(stop_index) <= self.cusp_tolerance;
            if stop_index == path.len() - 1
                || !(is_at_stop || self.has_passed(path, stop_index, robot))
            {
                return stop_index;
            }
            self.index = stop_index;
        }
    }

    /// Whether the robot has come level with the pose at which it must stop.
    fn has_passed(&self, path: &[SimPose], stop_index: usize, robot: SimPose) -> bool {
        let stop = path[stop_index].position;
        path[self.index].position == stop
            && step_into(path, stop_index)
                .is_none_or(|step| step.dot(&(robot.position - stop)) >= 0.0)
    }
}

fn turn_by(angle: f64) -> Velocity {
    Velocity {
        speed: 0.0,
        turn_rate: (TURN_RATE_GAIN * angle).clamp(-MAX_TURN_RATE, MAX_TURN_RATE),
    }
}

/// The index of the first pose after `index` at which the robot changes between forwards and
/// reverse, or else of the last pose.
fn next_stop(path: &[SimPose], index: usize) -> usize {
    let mut moving_steps =
        (index + 1..path.len()).filter(|&next| path[next].position != path[next - 1].position);
    let Some(first) = moving_steps.next() else {
        return path.len() - 1;
    };
    moving_steps
        .find(|&next| is_reached_in_reverse(path, next) != is_reached_in_reverse(path, first))
        .map_or(path.len() - 1, |after_cusp| after_cusp - 1)
}

/// The last change of position before a pose. `None` if the path has only turned on the spot.
fn step_into(path: &[SimPose], index: usize) -> Option<Xy> {
    let arrival = arrival_index(path, index)?;
    Some(path[arrival].position - path[arrival - 1].position)
}

fn is_reached_in_reverse(path: &[SimPose], index: usize) -> bool {
    arrival_index(path, index).is_some_and(|arrival| {
        let step = path[arrival].position - path[arrival - 1].position;
        step.dot(&direction(path[arrival].yaw)) < 0.0
    })
}

/// The index at which the path came to the position of a pose. `None` if it started there.
fn arrival_index(path: &[SimPose], index: usize) -> Option<usize> {
    (1..=index).rfind(|&earlier| path[earlier].position != path[earlier - 1].position)
}
