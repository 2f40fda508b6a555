//! The simulated robot. It follows its path according to where it believes that it is.

use std::f64::consts::TAU;

use astar_planner::Pose;
use astar_planner::internal::Follower;
use fastrand::Rng;
use nalgebra::Vector3;

use super::chassis::Chassis;
use super::geometry::{Cell, SimPose, Xy, direction, noise, xy};
use super::lidar::Beam;
use super::mission::{RADIUS, SPEED, STEP};
use super::scene::{PERSON_RADIUS, Scene};
use super::{camera, lidar};
use crate::reference::driving::angle_between;

/// The lookahead distance of the disc's pure pursuit controller.
const LOOKAHEAD: f64 = 0.25;
/// The disc turns on the spot while its target is at a greater bearing than this.
const MAX_DRIVING_BEARING: f64 = 0.6;
/// The robot stops by itself rather than come nearer than this to a person.
const PERSON_CLEARANCE: f64 = 0.05;
/// After a contact, the disc backs off for some steps, and then makes a full turn to look around.
const DISC_BACK_OFF_STEPS: u32 = 30;
const DISC_BACK_OFF_PER_STEP: f64 = 0.015;
const DISC_FULL_TURN_STEPS: u32 = 70;
/// After a contact, the cart and the car reverse their last motion for this many steps.
const FOOTPRINT_BACK_OFF_STEPS: u32 = 20;
/// The tolerances of Nav2's default goal checker.
const XY_GOAL_TOLERANCE: f64 = 0.25;
const YAW_GOAL_TOLERANCE: f64 = 0.25;

pub struct Robot {
    pub true_pose: SimPose,
    /// The error of localisation after a pose jump.
    pub pose_error: SimPose,
    /// The path that the robot was last given.
    pub path: Vec<SimPose>,
    pub distance_driven: f64,
    /// The small, ever-changing error of localisation. `None` if the mission has no jitter.
    jitter: Option<SimPose>,
    chassis: Chassis,
    /// The controller of the cart and the car.
    follower: Follower,
    /// The steps that are left of the recovery from a contact.
    recovery_steps: u32,
    /// The speed and the turn rate with which the cart or the car backs off.
    recovery_command: [f64; 2],
    rng: Rng,
}

impl Robot {
    /// The robot starts with a random heading.
    pub fn new(position: Xy, chassis: Chassis, has_jitter: bool, mut rng: Rng) -> Self {
        let yaw = rng.f64() * TAU;
        Self {
            true_pose: SimPose { position, yaw },
            pose_error: SimPose::default(),
            path: Vec::new(),
            distance_driven: 0.0,
            jitter: has_jitter.then(SimPose::default),
            chassis,
            follower: Follower::default(),
            recovery_steps: 0,
            recovery_command: [0.0; 2],
            rng,
        }
    }

    pub fn follow(&mut self, path: &[Pose]) {
        self.path = path.iter().map(|&pose| pose.into()).collect();
        self.follower.follow(path.to_vec());
    }

    /// The pose that localisation reports.
    pub fn believed_pose(&self) -> SimPose {
        let jitter = self.jitter.unwrap_or_default();
        SimPose {
            position: self.true_pose.position + self.pose_error.position + jitter.position,
            yaw: self.true_pose.yaw + self.pose_error.yaw + jitter.yaw,
        }
    }

    /// The index of the pose on its path that the robot has reached.
    pub fn path_index(&self) -> usize {
        if self.chassis.has_footprint() {
            return self.follower.step();
        }
        let here = self.believed_pose().position;
        let squared_distances = self
            .path
            .iter()
            .map(|pose| (pose.position - here).norm_squared());
        squared_distances
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(index, _)| index)
    }

    /// Whether the robot has a path, and all that is left of it lies within this distance.
    pub fn has_path_left_within(&self, distance: f64) -> bool {
        let here = self.believed_pose().position;
        let is_near = |pose: &SimPose| (pose.position - here).norm() <= distance;
        !self.path.is_empty() && self.path[self.path_index()..].iter().all(is_near)
    }

    /// Whether Nav2's goal checker would accept the robot's pose.
    pub fn is_at_path_end(&self) -> bool {
        let has_heading = self.path.last().is_some_and(|end| {
            angle_between(end.yaw, self.believed_pose().yaw).abs() <= YAW_GOAL_TOLERANCE
        });
        self.has_path_left_within(XY_GOAL_TOLERANCE)
            && (has_heading || !self.chassis.has_footprint())
    }

    pub fn scan(&mut self, scene: &Scene) -> Vec<Beam> {
        lidar::scan(scene, self.true_pose, &mut self.rng)
    }

    pub fn depth_image(&mut self, scene: &Scene) -> Vec<Vector3<f64>> {
        camera::depth_image(scene, self.true_pose, &mut self.rng)
    }

    /// Drives for one step. Returns the solid cell that the robot has run into, if any.
    pub fn drive(&mut self, scene: &Scene) -> Option<Cell> {
        let believed_pose = self.believed_pose();
        self.update_jitter();
        match (self.chassis.has_footprint(), self.recovery_steps > 0) {
            (true, _) => self.drive_with_footprint(scene, believed_pose),
            (false, false) => self.drive_disc(scene, believed_pose),
            (false, true) => {
                self.recover_disc(scene);
                None
            }
        }
    }

    /// The jitter is a random walk that stays within 3 cm and 0.01 rad.
    fn update_jitter(&mut self) {
        let rng = &mut self.rng;
        if let Some(jitter) = &mut self.jitter {
            let step = xy(noise(rng, 0.007), noise(rng, 0.007));
            jitter.position = (jitter.position * 0.9 + step).cap_magnitude(0.03);
            jitter.yaw = (jitter.yaw * 0.9 + noise(rng, 0.002)).clamp(-0.01, 0.01);
        }
    }

    /// After a contact the robot backs off a little. Otherwise it could never see what it has hit.
    fn drive_with_footprint(&mut self, scene: &Scene, believed_pose: SimPose) -> Option<Cell> {
        let [speed, turn_rate] = if self.recovery_steps > 0 {
            self.recovery_command
        } else {
            self.follower
                .command(believed_pose.into(), self.chassis.turning_radius())
        };
        let distance = speed * STEP * (1.0 + noise(&mut self.rng, 0.05));
        let angle = turn_rate * STEP * (1.0 + noise(&mut self.rng, 0.05));
        if speed == 0.0 && turn_rate == 0.0 {
            return None;
        }
        let here = self.true_pose;
        let next = SimPose {
            position: here.position + direction(here.yaw + angle / 2.0) * distance,
            yaw: here.yaw + angle,
        };
        let contact = self.chassis.contact(&scene.floor, next);
        let comes_too_near = |person: Xy| {
            let distance_now = self.chassis.distance(here, person);
            self.chassis.distance(next, person) < distance_now.min(PERSON_RADIUS + PERSON_CLEARANCE)
        };
        if contact.is_none() && !scene.people().any(comes_too_near) {
            self.true_pose = next;
            self.distance_driven += distance.abs();
        }

        if self.recovery_steps > 0 {
            self.recovery_steps -= 1;
            return None;
        }
        if contact.is_some() {
            // The same curve is driven backwards, at no more than 0.3 m/s and 0.6 rad/s.
            let scale = -0.3 / speed.abs().max(0.5 * turn_rate.abs());
            self.recovery_steps = FOOTPRINT_BACK_OFF_STEPS;
            self.recovery_command = [speed * scale, turn_rate * scale];
        }
        contact
    }

    /// One step of pure pursuit.
    fn drive_disc(&mut self, scene: &Scene, believed_pose: SimPose) -> Option<Cell> {
        let ahead = &self.path[self.path_index()..];
        let offset_of = |pose: &SimPose| pose.position - believed_pose.position;
        let target = ahead
            .iter()
            .find(|pose| offset_of(pose).norm() >= LOOKAHEAD);
        let to_target = offset_of(target.or(ahead.last())?);
        if to_target.norm() < 0.05 {
            return None;
        }
        let bearing = angle_between(believed_pose.yaw, to_target.y.atan2(to_target.x));
        let approach_factor = (to_target.norm() / LOOKAHEAD).min(1.0);
        let bearing_factor = (1.0 - bearing.abs() / MAX_DRIVING_BEARING).max(0.0);
        let speed = SPEED * approach_factor * bearing_factor;
        let distance = speed * STEP * (1.0 + noise(&mut self.rng, 0.05));
        let turn_rate = (5.0 * bearing).clamp(-2.0, 2.0) + noise(&mut self.rng, 0.1);
        self.true_pose.yaw += turn_rate * STEP;

        let here = self.true_pose.position;
        let next = here + direction(self.true_pose.yaw) * distance;
        if let Some(cell) = scene.floor.touched_by_disc(next, RADIUS) {
            self.recovery_steps = DISC_BACK_OFF_STEPS + DISC_FULL_TURN_STEPS;
            return Some(cell);
        }
        let min_distance = RADIUS + PERSON_RADIUS + PERSON_CLEARANCE;
        let comes_too_near =
            |person: Xy| (next - person).norm() < (here - person).norm().min(min_distance);
        if !scene.people().any(comes_too_near) {
            self.true_pose.position = next;
            self.distance_driven += distance;
        }
        None
    }

    /// The disc backs off and looks around, as a robot with a bumper does.
    fn recover_disc(&mut self, scene: &Scene) {
        self.recovery_steps -= 1;
        let behind =
            self.true_pose.position - direction(self.true_pose.yaw) * DISC_BACK_OFF_PER_STEP;
        if self.recovery_steps < DISC_FULL_TURN_STEPS {
            self.true_pose.yaw += TAU / f64::from(DISC_FULL_TURN_STEPS);
        } else if scene.floor.touched_by_disc(behind, RADIUS).is_none() {
            self.true_pose.position = behind;
            self.distance_driven += DISC_BACK_OFF_PER_STEP;
        }
    }
}
