//! A model of Nav2's Regulated Pure Pursuit, to predict where a robot really drives along a path.
//!
//! The controller steers for the pose that lies one *lookahead distance* ahead, and ignores the
//! path's headings. So it cuts corners, and it arrives with whatever heading its last arc gives.

use std::f64::consts::{FRAC_PI_4, PI};

use super::poses::{after_step, turn_on_the_spot};
use super::tracking::CURVATURE_RESERVE;
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::is_in_reverse;

/// Nav2's default. A car with a large turning circle is taken to look farther ahead.
const MIN_LOOKAHEAD_M: f64 = 0.6;
/// See `MIN_LOOKAHEAD_M`.
const LOOKAHEAD_PER_TURNING_RADIUS: f64 = 0.6;
/// A robot that can turn on the spot does so while its target is at a greater bearing than this.
const MAX_DRIVING_BEARING: f64 = FRAC_PI_4;
/// The distance between two poses of a trajectory.
const STEP_M: f64 = 0.04;
/// A robot that has driven this many times the length of a leg is going in circles.
const MAX_DETOUR_RATIO: f64 = 2.0;

pub(super) struct PurePursuit {
    /// `None` for a robot that can turn on the spot.
    pub turning_radius_m: Option<f64>,
    /// The robot changes gear this far before each cusp. With a negative value, it rolls that far
    /// past each cusp.
    pub cusp_shortfall_m: f64,
}

/// A part of a path between two cusps, without its turns on the spot.
struct Leg {
    /// There are at least two.
    poses: Vec<Pose>,
    is_in_reverse: bool,
    length_m: f64,
}

impl PurePursuit {
    /// The poses that the robot passes, from `robot` until it has reached the end of `path` or has
    /// driven `max_distance_m`.
    pub fn simulate(&self, path: &[Pose], robot: Pose, max_distance_m: f64) -> Vec<Pose> {
        let mut trajectory = vec![robot];
        let mut steps_left = (max_distance_m / STEP_M) as usize;
        let legs = legs_of(path);
        for (index, leg) in legs.iter().enumerate() {
            let is_last = index + 1 == legs.len();
            let shortfall_m = if is_last { 0.0 } else { self.cusp_shortfall_m };
            self.drive_leg(leg, shortfall_m, &mut steps_left, &mut trajectory);
            if steps_left == 0 {
                return trajectory;
            }
            if shortfall_m < 0.0 {
                let overshoot_m = -shortfall_m * leg.gear();
                trajectory.push(after_step(
                    trajectory[trajectory.len() - 1],
                    overshoot_m,
                    0.0,
                ));
            }
        }
        if self.turning_radius_m.is_none() {
            let turn =
                normalize_angle(path[path.len() - 1].yaw - trajectory[trajectory.len() - 1].yaw);
            turn_on_the_spot(&mut trajectory, turn);
        }
        trajectory
    }

    /// Extends `trajectory` until the robot is within `shortfall_m` of the leg's end, or level with it.
    /// Each step that the robot drives is taken from `steps_left`, and it stops if none is left.
    fn drive_leg(
        &self,
        leg: &Leg,
        shortfall_m: f64,
        steps_left: &mut usize,
        trajectory: &mut Vec<Pose>,
    ) {
        let radius_m = self.turning_radius_m.unwrap_or(0.0);
        let lookahead_m = MIN_LOOKAHEAD_M.max(LOOKAHEAD_PER_TURNING_RADIUS * radius_m);
        let max_curvature = CURVATURE_RESERVE / radius_m;
        let last = leg.poses.len() - 1;
        let mut nearest = 0;
        let max_step_count = (MAX_DETOUR_RATIO * (leg.length_m + lookahead_m) / STEP_M) as usize;
        for _ in 0..max_step_count {
            let robot = trajectory[trajectory.len() - 1];
            let distance_to = |index: usize| leg.poses[index].position().distance(robot.position());
            while nearest < last && distance_to(nearest + 1) <= distance_to(nearest) {
                nearest += 1;
            }
            let target = (nearest..last)
                .find(|&index| distance_to(index) >= lookahead_m)
                .unwrap_or(last);
            let target_distance_m = distance_to(target);
            let has_arrived = target == last
                && (target_distance_m <= shortfall_m.max(STEP_M / 2.0)
                    || (nearest == last && leg.is_passed_by(robot)));
            if has_arrived || *steps_left == 0 {
                return;
            }
            *steps_left -= 1;

            let mut bearing = leg.bearing(robot, leg.poses[target]);
            if self.turning_radius_m.is_none() && bearing.abs() > MAX_DRIVING_BEARING {
                let turn = bearing - MAX_DRIVING_BEARING.copysign(bearing);
                turn_on_the_spot(trajectory, turn);
                bearing -= turn;
            }
            let curvature =
                (2.0 * bearing.sin() / target_distance_m).clamp(-max_curvature, max_curvature);
            let gear = leg.gear();
            trajectory.push(after_step(
                trajectory[trajectory.len() - 1],
                gear * STEP_M,
                gear * curvature,
            ));
        }
    }
}

impl Leg {
    /// The sign of the speed.
    fn gear(&self) -> f64 {
        if self.is_in_reverse { -1.0 } else { 1.0 }
    }

    /// The angle from the robot's direction of travel on this leg to `target`.
    fn bearing(&self, robot: Pose, target: Pose) -> f64 {
        let travel_direction = robot.yaw + if self.is_in_reverse { PI } else { 0.0 };
        normalize_angle((target.y - robot.y).atan2(target.x - robot.x) - travel_direction)
    }

    /// Whether the robot is level with the leg's end, or beyond it.
    fn is_passed_by(&self, robot: Pose) -> bool {
        let before = self.poses[self.poses.len() - 2];
        let end = self.poses[self.poses.len() - 1];
        (end.x - before.x) * (robot.x - end.x) + (end.y - before.y) * (robot.y - end.y) >= 0.0
    }
}

fn legs_of(path: &[Pose]) -> Vec<Leg> {
    let mut legs: Vec<Leg> = Vec::new();
    for step in path.windows(2) {
        let length_m = step[0].position().distance(step[1].position());
        if length_m == 0.0 {
            continue;
        }
        let is_in_reverse = is_in_reverse(step[0], step[1]);
        match legs.last_mut() {
            Some(leg) if leg.is_in_reverse == is_in_reverse => {
                leg.poses.push(step[1]);
                leg.length_m += length_m;
            }
            _ => legs.push(Leg {
                poses: step.to_vec(),
                is_in_reverse,
                length_m,
            }),
        }
    }
    legs
}

/// The length of the shortest part of a path that ends at a cusp. It is infinite with no cusp.
pub(super) fn shortest_leg_to_cusp_m(path: &[Pose]) -> f64 {
    let legs = legs_of(path);
    let lengths_m = legs.iter().rev().skip(1).map(|leg| leg.length_m);
    lengths_m.fold(f64::INFINITY, f64::min)
}
