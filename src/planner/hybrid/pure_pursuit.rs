//! A model of Nav2's Regulated Pure Pursuit, to predict where a robot really drives along a path.
//!
//! The controller steers for the pose that lies one *lookahead distance* ahead, and ignores the
//! path's headings. So it cuts corners, and it arrives with whatever heading its last arc gives.
//!
//! The model works in the grid's frame, so that the collision checker can take its poses as they
//! are. Lengths are in cells unless their names end in `_m`.

use std::f64::consts::FRAC_PI_4;

use nalgebra::Vector2;

use super::tracking::CURVATURE_RESERVE;
use crate::grid::{GridPoint, normalize_angle};
use crate::hybrid_astar::{GridPose, MAX_TURN_PER_STEP};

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

/// The controller, with the path that it follows.
pub(super) struct PurePursuit {
    legs: Vec<Leg>,
    final_yaw: f64,
    /// `None` for a robot that can turn on the spot.
    turning_radius_m: Option<f64>,
    /// The side of a cell, in metres.
    resolution: f64,
}

/// A part of a path between two cusps, without its turns on the spot.
struct Leg {
    /// There are at least two.
    points: Vec<GridPoint>,
    /// The sign of the speed.
    gear: f64,
    length: f64,
}

impl PurePursuit {
    /// `path` must not be empty.
    pub fn new(path: &[GridPose], turning_radius_m: Option<f64>, resolution: f64) -> Self {
        Self {
            legs: legs_of(path),
            final_yaw: path[path.len() - 1].yaw,
            turning_radius_m,
            resolution,
        }
    }

    /// The length of the shortest part of the path that ends at a cusp. It is infinite with no cusp.
    pub fn shortest_leg_to_cusp_m(&self) -> f64 {
        let lengths = self.legs.iter().rev().skip(1).map(|leg| leg.length);
        lengths.fold(f64::INFINITY, f64::min) * self.resolution
    }

    /// The poses that the robot passes, from `robot` until it has reached the end of the path or has
    /// driven `max_distance_m`.
    ///
    /// The robot changes gear `cusp_shortfall_m` before each cusp. With a negative value, it rolls
    /// that far past each cusp.
    pub fn simulate(
        &self,
        robot: GridPose,
        cusp_shortfall_m: f64,
        max_distance_m: f64,
    ) -> Vec<GridPose> {
        let mut trajectory = vec![robot];
        let mut steps_left = (max_distance_m / STEP_M) as usize;
        for (index, leg) in self.legs.iter().enumerate() {
            let is_last = index + 1 == self.legs.len();
            let shortfall_m = if is_last { 0.0 } else { cusp_shortfall_m };
            let shortfall = shortfall_m / self.resolution;
            self.drive_leg(leg, shortfall, &mut steps_left, &mut trajectory);
            if steps_left == 0 {
                return trajectory;
            }
            if shortfall < 0.0 {
                drive_arc(&mut trajectory, -shortfall * leg.gear, 0.0);
            }
        }
        if self.turning_radius_m.is_none() {
            let turn = normalize_angle(self.final_yaw - trajectory[trajectory.len() - 1].yaw);
            turn_on_the_spot(&mut trajectory, turn);
        }
        trajectory
    }

    /// Extends `trajectory` until the robot is within `shortfall` of the leg's end, or level with it.
    /// Each step that the robot drives is taken from `steps_left`, and it stops if none is left.
    fn drive_leg(
        &self,
        leg: &Leg,
        shortfall: f64,
        steps_left: &mut usize,
        trajectory: &mut Vec<GridPose>,
    ) {
        let radius_m = self.turning_radius_m.unwrap_or(0.0);
        let lookahead_m = MIN_LOOKAHEAD_M.max(LOOKAHEAD_PER_TURNING_RADIUS * radius_m);
        let lookahead = lookahead_m / self.resolution;
        let step = STEP_M / self.resolution;
        let max_curvature = CURVATURE_RESERVE * self.resolution / radius_m;
        let last = leg.points.len() - 1;
        let mut nearest = 0;
        let max_step_count = (MAX_DETOUR_RATIO * (leg.length + lookahead) / step) as usize;
        for _ in 0..max_step_count {
            let robot = trajectory[trajectory.len() - 1];
            let squared_distance = |index: usize| (leg.points[index] - robot.at).norm_squared();
            while nearest < last && squared_distance(nearest + 1) <= squared_distance(nearest) {
                nearest += 1;
            }
            let target = (nearest..last)
                .find(|&index| squared_distance(index) >= lookahead * lookahead)
                .unwrap_or(last);
            let has_arrived = target == last
                && (squared_distance(last).sqrt() <= shortfall.max(step / 2.0)
                    || (nearest == last && leg.is_passed_by(robot.at)));
            if has_arrived || *steps_left == 0 {
                return;
            }
            *steps_left -= 1;

            let mut to_target = leg.offset_from(&robot, target);
            if self.turning_radius_m.is_none() {
                let bearing = to_target.y.atan2(to_target.x);
                if bearing.abs() > MAX_DRIVING_BEARING {
                    turn_on_the_spot(trajectory, bearing - MAX_DRIVING_BEARING.copysign(bearing));
                    to_target = leg.offset_from(&trajectory[trajectory.len() - 1], target);
                }
            }
            let curvature =
                (2.0 * to_target.y / to_target.norm_squared()).clamp(-max_curvature, max_curvature);
            drive_arc(trajectory, leg.gear * step, curvature * step);
        }
    }
}

impl Leg {
    /// Where the point with this index lies, with x along the robot's direction of travel.
    fn offset_from(&self, robot: &GridPose, index: usize) -> Vector2<f64> {
        self.gear * robot.rotate_to_robot(self.points[index] - robot.at)
    }

    /// Whether the robot is level with the leg's end, or beyond it.
    fn is_passed_by(&self, robot: GridPoint) -> bool {
        let before = self.points[self.points.len() - 2];
        let end = self.points[self.points.len() - 1];
        (end - before).dot(&(robot - end)) >= 0.0
    }
}

fn legs_of(path: &[GridPose]) -> Vec<Leg> {
    let mut legs: Vec<Leg> = Vec::new();
    for step in path.windows(2) {
        let shift = step[1].at - step[0].at;
        let length = shift.norm();
        if length == 0.0 {
            continue;
        }
        let is_in_reverse = shift.dot(&step[1].heading_vector) < 0.0;
        match legs.last_mut() {
            Some(leg) if (leg.gear < 0.0) == is_in_reverse => {
                leg.points.push(step[1].at);
                leg.length += length;
            }
            _ => legs.push(Leg {
                points: vec![step[0].at, step[1].at],
                gear: if is_in_reverse { -1.0 } else { 1.0 },
                length,
            }),
        }
    }
    legs
}

/// Adds the pose after a short arc that turns by `turn` radians. `distance` is negative in reverse.
fn drive_arc(trajectory: &mut Vec<GridPose>, distance: f64, turn: f64) {
    // The chord of an arc points at half of the arc's turn.
    let (sin, cos) = (turn / 2.0).sin_cos();
    let motion = GridPose {
        at: GridPoint::new(distance * cos, distance * sin),
        yaw: turn,
        heading_vector: Vector2::new(cos * cos - sin * sin, 2.0 * sin * cos),
    };
    trajectory.push(trajectory[trajectory.len() - 1].compose(&motion));
}

fn turn_on_the_spot(trajectory: &mut Vec<GridPose>, turn: f64) {
    let step_count = (turn.abs() / MAX_TURN_PER_STEP).ceil();
    for _ in 0..step_count as u32 {
        drive_arc(trajectory, 0.0, turn / step_count);
    }
}
