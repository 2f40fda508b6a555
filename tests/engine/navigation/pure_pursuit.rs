//! A controller that behaves like Nav2's regulated pure pursuit with reversing, under a behaviour
//! tree that asks for a path once a second.
//!
//! It steers at a point ahead on the path, so it cuts corners and reaches a cusp or the goal with a
//! heading error. It knows nothing of the poses' yaws.

use astar_planner::Pose;

use super::drive::Drive;
use crate::reference::driving::angle_between;
use crate::sim::mission::STEP;

const MAX_SPEED_M_PER_S: f64 = 0.4;
const MIN_SPEED_M_PER_S: f64 = 0.1;
/// The controller is done with a cusp or the path's end when that is less than this far ahead.
const END_TOLERANCE_M: f64 = 0.02;
/// The behaviour tree gives up after this many seconds.
const TIME_LIMIT_S: f64 = 90.0;

#[derive(Clone, Copy, Debug)]
pub struct PurePursuit {
    pub lookahead_m: f64,
    /// The tightest turn that the robot can really drive.
    pub min_radius_m: f64,
    /// It changes gear this far before a cusp. Nav2's MPPI may do so 0.2 m early.
    pub cusp_shortfall_m: f64,
    /// The tolerances of the goal checker.
    pub xy_tolerance_m: f64,
    pub yaw_tolerance: f64,
}

impl PurePursuit {
    /// Drives until the goal checker accepts the robot's pose, and returns the robot's track.
    /// `None` if that never happens.
    pub fn navigate(&self, drive: &mut Drive, goal: Pose) -> Option<Vec<Pose>> {
        let mut track = vec![drive.robot];
        let mut legs = Vec::new();
        for step in 0..(TIME_LIMIT_S / STEP) as u32 {
            if step.is_multiple_of((1.0 / STEP).round() as u32) {
                legs = split_at_cusps(&drive.request(goal));
            }
            if distance(drive.robot, goal) <= self.xy_tolerance_m
                && angle_between(drive.robot.yaw, goal.yaw).abs() <= self.yaw_tolerance
            {
                return Some(track);
            }
            let next_pose = self.next_pose(drive.robot, &mut legs);
            drive.move_to(next_pose);
            track.push(next_pose);
        }
        None
    }

    /// Where the robot is after one step. What it has passed is removed from `legs`.
    fn next_pose(&self, robot: Pose, legs: &mut Vec<Vec<Pose>>) -> Pose {
        while let [leg, later_legs @ ..] = &mut legs[..] {
            while leg.len() > 2 && distance(robot, leg[1]) <= distance(robot, leg[0]) {
                leg.remove(0);
            }
            let [.., before_end, end] = leg[..] else {
                return robot;
            };
            let left_m = ((end.x - robot.x) * (end.x - before_end.x)
                + (end.y - robot.y) * (end.y - before_end.y))
                / distance(before_end, end);
            let turns_round =
                !later_legs.is_empty() && distance(robot, end) < self.cusp_shortfall_m;
            if turns_round || (leg.len() == 2 && left_m < END_TOLERANCE_M) {
                legs.remove(0);
                continue;
            }
            let is_far_enough = |pose: &&Pose| distance(robot, **pose) >= self.lookahead_m;
            let target = *leg.iter().find(is_far_enough).unwrap_or(&end);
            return self.steer_at(robot, target);
        }
        robot
    }

    fn steer_at(&self, robot: Pose, target: Pose) -> Pose {
        let (sin, cos) = robot.yaw.sin_cos();
        let ahead_m = (target.x - robot.x) * cos + (target.y - robot.y) * sin;
        let left_m = (target.y - robot.y) * cos - (target.x - robot.x) * sin;
        let distance_m = distance(robot, target);
        let max_curvature = 1.0 / self.min_radius_m;
        let curvature = (2.0 * left_m / distance_m.powi(2)).clamp(-max_curvature, max_curvature);
        let speed = distance_m.clamp(MIN_SPEED_M_PER_S, MAX_SPEED_M_PER_S);
        let driven_m = speed.copysign(ahead_m) * STEP;
        let turn = curvature * driven_m;
        let (sin, cos) = (robot.yaw + turn / 2.0).sin_cos();
        Pose::new(
            robot.x + driven_m * cos,
            robot.y + driven_m * sin,
            angle_between(0.0, robot.yaw + turn),
        )
    }
}

pub fn distance(a: Pose, b: Pose) -> f64 {
    (a.x - b.x).hypot(a.y - b.y)
}

/// The parts of a path between its cusps. Each cusp is in both of its parts.
pub fn split_at_cusps(path: &[Pose]) -> Vec<Vec<Pose>> {
    let mut legs = vec![Vec::new()];
    for (index, &pose) in path.iter().enumerate() {
        legs.last_mut().unwrap().push(pose);
        let around = path.get(index.saturating_sub(1)..index + 2);
        if around.is_some_and(|poses| crate::reference::driving::cusps(poses) == 1) {
            legs.push(vec![pose]);
        }
    }
    legs
}
