//! The simulated robot. It follows its path according to where it believes that it is.
//!
//! It has no bumper and does not look for obstacles, so only the planner keeps it from contact.

mod regulated_pure_pursuit;

use std::f64::consts::TAU;

use astar_planner::Pose;
use astar_planner::internal::Follower;
use fastrand::Rng;

use self::regulated_pure_pursuit::RegulatedPurePursuit;
use crate::reference::driving::angle_between;
use crate::sim::chassis::Chassis;
use crate::sim::geometry::{SimPose, noise, xy};
use crate::sim::mission::{Mission, SPEED, STEP, Trouble};
use crate::sim::people::RobotInScene;
use crate::sim::scene::{Scene, Touched};

/// The lookahead distance of the disc's pure pursuit controller.
const LOOKAHEAD: f64 = 0.25;
/// The disc turns on the spot while its target is at a greater bearing than this.
const MAX_DRIVING_BEARING: f64 = 0.6;
/// People can tell where the robot is going for this many metres.
const EVIDENT_PATH_LENGTH: f64 = 1.0;

/// How the cart or the car follows its path. The disc always has a pure pursuit controller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Controller {
    /// The controller of `path_follower`, which keeps to the path's positions and headings
    #[default]
    PathFollower,
    /// Like Nav2's Regulated Pure Pursuit, which cuts corners
    PurePursuit,
    /// The same, but it changes gear 0.2 m before a cusp, as MPPI does
    EarlyReversal,
    /// Like pure-pursuit, with a goal checker of 0.08 m and 0.1 rad under a behaviour tree
    TightGoalChecker,
}

impl Controller {
    /// The seed's remainders by 2 and 3 choose the client and the settings. So six seeds in a row
    /// have the same controller, which then meets every combination of those.
    pub fn for_seed(seed: u64) -> Self {
        let all = [
            Self::PathFollower,
            Self::PurePursuit,
            Self::EarlyReversal,
            Self::TightGoalChecker,
        ];
        all[(seed / 6) as usize % all.len()]
    }
}

/// The tolerances of Nav2's goal checker, in metres and radians.
#[derive(Clone, Copy)]
struct GoalChecker {
    xy_tolerance: f64,
    yaw_tolerance: f64,
}

impl GoalChecker {
    fn of(controller: Controller) -> Self {
        let is_tight = controller == Controller::TightGoalChecker;
        Self {
            xy_tolerance: if is_tight { 0.08 } else { 0.25 },
            yaw_tolerance: if is_tight { 0.1 } else { 0.25 },
        }
    }
}

/// A speed in m/s, which is negative in reverse, and a rate of turn in rad/s.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Velocity {
    pub speed: f64,
    pub turn_rate: f64,
}

pub struct Robot {
    pub true_pose: SimPose,
    /// The error of localisation after a pose jump.
    pub pose_error: SimPose,
    /// The path that the robot was last given.
    pub path: Vec<SimPose>,
    pub distance_driven: f64,
    /// The command of a recovery behaviour. With `None`, the robot follows its path.
    pub recovery: Option<Velocity>,
    /// Whether the robot did not move in the last step.
    pub is_standing: bool,
    /// The small, ever-changing error of localisation. `None` if the mission has no jitter.
    jitter: Option<SimPose>,
    chassis: Chassis,
    /// Whether the robot has to arrive with the heading at the end of its path.
    needs_heading: bool,
    /// The controller of the cart and the car.
    follower: Follower,
    /// If this is set, it is used in place of `follower`.
    nav2_controller: Option<RegulatedPurePursuit>,
    goal_checker: GoalChecker,
    rng: Rng,
}

impl Robot {
    pub fn new(mission: &Mission, mut rng: Rng) -> Self {
        let random_yaw = rng.f64() * TAU;
        let controller = mission.controller;
        let goal_checker = GoalChecker::of(controller);
        let reverses_early = controller == Controller::EarlyReversal;
        let nav2_controller =
            (controller != Controller::PathFollower).then(|| RegulatedPurePursuit {
                turning_radius: mission.chassis.turning_radius(),
                cusp_tolerance: if reverses_early { 0.2 } else { 0.03 },
                // The cart stops well inside the tolerance, so that jitter does not put it outside.
                xy_goal_tolerance: goal_checker.xy_tolerance / 2.0,
                index: 0,
            });
        Self {
            true_pose: SimPose {
                position: mission.start,
                yaw: mission.start_yaw.unwrap_or(random_yaw),
            },
            pose_error: SimPose::default(),
            path: Vec::new(),
            distance_driven: 0.0,
            recovery: None,
            is_standing: true,
            jitter: mission.has(Trouble::PoseJitter).then(SimPose::default),
            chassis: mission.chassis,
            needs_heading: mission.needs_goal_heading(),
            follower: Follower::default(),
            nav2_controller,
            goal_checker,
            rng,
        }
    }

    pub fn follow(&mut self, path: &[Pose]) {
        self.path = path.iter().map(|&pose| pose.into()).collect();
        self.follower.follow(path.to_vec());
        if let Some(controller) = &mut self.nav2_controller {
            controller.index = 0;
        }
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
            let nav2_controller = self.nav2_controller.as_ref();
            return nav2_controller.map_or(self.follower.step(), |controller| controller.index);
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

    /// The index of the first pose that the robot has not left behind.
    pub fn next_pose_index(&self) -> usize {
        // The follower of the cart and the car is on the step after the pose that it has reached.
        self.path_index() + usize::from(self.chassis.has_footprint())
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
            angle_between(end.yaw, self.believed_pose().yaw).abs()
                <= self.goal_checker.yaw_tolerance
        });
        self.has_path_left_within(self.goal_checker.xy_tolerance)
            && (has_heading || !self.needs_heading)
    }

    /// The robot as people and other robots see it.
    pub fn in_scene(&self) -> RobotInScene {
        let here = self.believed_pose().position;
        let ahead = self.path[self.path_index()..].iter().step_by(4);
        let evident = ahead.take_while(|pose| (pose.position - here).norm() < EVIDENT_PATH_LENGTH);
        let really_at = |pose: &SimPose| SimPose {
            position: pose.position - here + self.true_pose.position,
            yaw: pose.yaw,
        };
        RobotInScene {
            chassis: self.chassis,
            pose: self.true_pose,
            poses_ahead: evident.map(really_at).collect(),
            is_standing: self.is_standing && self.path.is_empty(),
        }
    }

    /// Drives for one step. If the robot runs into something, it stays where it was, and this
    /// returns what it has touched.
    pub fn drive(&mut self, scene: &Scene) -> Option<Touched> {
        let velocity = self.command();
        self.update_jitter();
        self.is_standing = velocity == Velocity::default();
        if self.is_standing {
            return None;
        }
        let distance = velocity.speed * STEP * (1.0 + noise(&mut self.rng, 0.05));
        let angle = velocity.turn_rate * STEP * (1.0 + noise(&mut self.rng, 0.05));
        let next = self.true_pose.moved(distance, angle);
        let touched = scene.touched_at(self.true_pose.position, next, 0.0);
        if touched.is_none() {
            self.true_pose = next;
            self.distance_driven += distance.abs();
        }
        touched
    }

    fn command(&mut self) -> Velocity {
        let believed_pose = self.believed_pose();
        if let Some(velocity) = self.recovery {
            velocity
        } else if !self.chassis.has_footprint() {
            self.pure_pursuit(believed_pose).unwrap_or_default()
        } else if let Some(controller) = &mut self.nav2_controller {
            controller.command(&self.path, believed_pose)
        } else {
            let turning_radius = self.chassis.turning_radius();
            let [speed, turn_rate] = self.follower.command(believed_pose.into(), turning_radius);
            Velocity { speed, turn_rate }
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

    /// The disc's command. It is `None` if there is no path, or the robot is at its end.
    fn pure_pursuit(&mut self, believed_pose: SimPose) -> Option<Velocity> {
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
        Some(Velocity {
            speed: SPEED * approach_factor * bearing_factor,
            turn_rate: (5.0 * bearing).clamp(-2.0, 2.0) + noise(&mut self.rng, 0.1),
        })
    }
}
