//! The judge decides whether a mission passes. Each `check_*` function is one of its rules.
//!
//! It knows the true world and everything that the engine was sent.

mod knowledge;

use std::f64::consts::SQRT_2;

use astar_planner::Pose;
use knowledge::{Knowledge, Sighting};

use super::client::Delivery;
use super::geometry::{Area, CELL, Cell, SimPose, Xy};
use super::mission::{CLEARLY_SHUT_RADIUS, Mission, Mode, PADDING, RADIUS, STEP, Trouble};
use super::robot::Robot;
use crate::reference::driving::angle_between;

/// The engine promises to replace or empty a blocked path within this many seconds.
const REACTION_TIME: f64 = 0.2 - 1e-6;
/// These are the defaults of the parameters with the same names.
const TRANSFORM_TOLERANCE: f64 = 0.3;
const MAX_POSE_AGE: f64 = 2.0;
const XY_GOAL_TOLERANCE: f64 = 0.25;
const YAW_GOAL_TOLERANCE: f64 = 0.25;
/// After a pose jump, the robot needs this many seconds to get back onto its path.
const JUMP_RECOVERY_TIME: f64 = 3.0;
/// Only this many poses ahead can be within the range of a sensor.
const POSES_IN_SENSOR_RANGE: usize = 90;
/// Nav2's default behaviour tree gives up after this many failures.
const MAX_TREE_FAILURES: usize = 7;

/// The statuses which say that there is no path to the goal.
const NO_PATH_STATUSES: [&str; 2] = ["no_valid_path", "goal_occupied"];
/// Every status with which an action may fail in a mission.
const ALLOWED_FAILURES: [&str; 6] = [
    "no_valid_path",
    "goal_occupied",
    "start_occupied",
    "start_outside_map",
    "tf_error",
    "timeout",
];

/// An error says which rule was broken.
pub type Verdict = Result<(), String>;

pub struct Judge<'a> {
    mission: &'a Mission,
    pub knowledge: Knowledge<'a>,
    pub contacts_after_a_jump: usize,
    pub contacts_with_the_unseen: usize,
    /// A path must keep hits this far from the footprint, or from the disc's centre. It is the
    /// padded radius, less what is lost by rounding the hit and the pose to cells.
    min_clearance: f64,
    /// This many poses at the start of a path may be an escape from blocked cells.
    escape_poses: usize,
    /// The keepout zones, each with the time at which the engine accepted it.
    zones: Vec<(f64, Area)>,
    /// When the last pose that the engine has received was measured.
    last_pose_time: f64,
    last_jump_time: f64,
    /// When the path that the robot has was requested or, without a behaviour tree, published.
    path_requested_at: f64,
    /// Since when the robot has been standing because there is no path.
    standing_since: Option<f64>,
    /// How often the behaviour tree has been told that there is no path, since the world settled.
    tree_failures: usize,
}

/// What the simulation tells the judge.
impl<'a> Judge<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let (radius, escape_poses) = if mission.chassis.has_footprint() {
            (0.0, 24)
        } else {
            (mission.number("robot_radius", RADIUS), 12)
        };
        let min_clearance = radius + mission.number("footprint_padding", PADDING) - 1.5 * CELL;
        Self {
            mission,
            knowledge: Knowledge::new(mission, min_clearance),
            contacts_after_a_jump: 0,
            contacts_with_the_unseen: 0,
            min_clearance,
            escape_poses,
            zones: Vec::new(),
            last_pose_time: 0.0,
            last_jump_time: f64::NEG_INFINITY,
            path_requested_at: 0.0,
            standing_since: None,
            tree_failures: 0,
        }
    }

    /// The engine has received the pose that was measured at this time.
    pub fn note_pose(&mut self, measured_at: f64) {
        // After a gap in TF, the engine places the gap's last readings with interpolated poses.
        // Those may clear marks that were right.
        if measured_at - self.last_pose_time > 1.5 * STEP {
            self.knowledge.forget_sightings();
        }
        self.last_pose_time = measured_at;
    }

    pub fn note_jump(&mut self, time: f64) {
        self.last_jump_time = time;
    }

    pub fn note_zone(&mut self, time: f64, zone: Area) {
        self.zones.push((time, zone));
    }
}

/// The rules.
impl Judge<'_> {
    /// Checks a path, or a failure, at the moment when the robot gets it.
    pub fn check_delivery(&mut self, time: f64, delivery: &Delivery) -> Verdict {
        self.check_steering(&delivery.path)?;
        self.path_requested_at = delivery.requested_at.unwrap_or(time);
        let after_escape = delivery.path.iter().skip(self.escape_poses);
        let after_escape: Vec<SimPose> = after_escape.map(|&pose| pose.into()).collect();
        if let Some(zone) = self.crossed_zone(&after_escape, self.path_requested_at) {
            return Err(format!(
                "a plan made after it was acknowledged crosses the zone {zone:?}"
            ));
        }
        if let Some(failure) = delivery.failure {
            return self.check_failure(time, failure.status);
        }
        // A published path is checked at every step instead, by the stop rule.
        if let Some(requested_at) = delivery.requested_at {
            self.check_not_blocked(&after_escape, requested_at)?;
        }
        Ok(())
    }

    /// A robot with a footprint must be able to steer along every step of its path.
    fn check_steering(&self, path: &[Pose]) -> Verdict {
        if !self.mission.chassis.has_footprint() {
            return Ok(());
        }
        let robot = self.mission.chassis.reference_robot();
        for step in path.windows(2) {
            robot
                .check_steering(step[0], step[1])
                .map_err(|fault| format!("the step {step:?} {fault}"))?;
        }
        Ok(())
    }

    fn check_failure(&mut self, time: f64, status: &str) -> Verdict {
        if !ALLOWED_FAILURES.contains(&status) {
            return Err(format!("the tree was told {status}"));
        }
        if NO_PATH_STATUSES.contains(&status) && time > self.mission.settled_at() {
            self.tree_failures += 1;
        }
        Ok(())
    }

    /// The robot must not keep a published path that it should no longer drive. `status` is the
    /// goal's diagnostic status.
    pub fn check_stop_rule(&mut self, time: f64, robot: &Robot, status: &str) -> Verdict {
        if robot.path.is_empty() && NO_PATH_STATUSES.contains(&status) {
            self.standing_since.get_or_insert(time);
        } else {
            self.standing_since = None;
        }
        let is_on_final_approach = robot.has_path_left_within(0.5);
        if self.mission.mode == Mode::Tree || robot.path.is_empty() || is_on_final_approach {
            return Ok(());
        }
        for span in &self.mission.bad_goals {
            if (span.start + TRANSFORM_TOLERANCE + REACTION_TIME..span.end).contains(&time) {
                return Err("the robot drives on although its goal is unusable".into());
            }
        }
        if time - self.last_pose_time > MAX_POSE_AGE + REACTION_TIME {
            return Err("the robot drives on although its pose is stale".into());
        }
        let first_checked = robot.path_index().max(self.escape_poses);
        let ahead = robot.path.get(first_checked..).unwrap_or_default();
        if let Some(zone) = self.crossed_zone(ahead, time - REACTION_TIME) {
            return Err(format!(
                "the robot drives on along a path through the zone {zone:?}"
            ));
        }
        self.check_not_blocked(ahead, time)
    }

    /// A zone that the path comes too near to, among those that were accepted by `time`.
    fn crossed_zone(&self, path: &[SimPose], time: f64) -> Option<Area> {
        let half_width = if self.mission.chassis.has_footprint() {
            RADIUS - 0.05
        } else {
            0.0
        };
        let min_distance = self.min_clearance + half_width - 2.0 * CELL;
        let is_crossed = |zone: &Area| {
            path.iter()
                .any(|pose| zone.distance(pose.position) < min_distance)
        };
        self.zones
            .iter()
            .filter(|(accepted_at, _)| *accepted_at <= time)
            .map(|(_, zone)| *zone)
            .find(is_crossed)
    }

    /// The path must not be blocked by anything that the engine has had time to react to.
    fn check_not_blocked(&self, path: &[SimPose], time: f64) -> Verdict {
        let known_by = time - REACTION_TIME;
        for pose in path {
            if self.knowledge.was_mapped_by(known_by, pose.position) {
                return Err(format!(
                    "the robot's path crosses a wall of the map at {:.2}, {:.2}",
                    pose.position.x, pose.position.y
                ));
            }
        }
        match self.seen_blocked_since(path, known_by) {
            Some(since) => Err(format!(
                "the robot's path has been blocked since {since:.2} s"
            )),
            None => Ok(()),
        }
    }

    /// If a sensor's last sighting by `time` blocks the path, and so do all its later ones, this
    /// returns the time of that sighting.
    fn seen_blocked_since(&self, path: &[SimPose], time: f64) -> Option<f64> {
        let sensors = self.knowledge.sightings();
        let newest_times = sensors.map(|sightings| sightings.back().map(|last| last.time));
        let newest_of_all = newest_times.into_iter().flatten().fold(0.0, f64::max);
        for (sightings, newest) in sensors.into_iter().zip(newest_times) {
            // In a shared layer, another sensor may rightly have cleared what a silent one saw.
            let is_silent = newest.is_none_or(|newest| newest <= newest_of_all - 1.0);
            if !is_silent
                && let Some(first) = sightings.iter().rposition(|old| old.time <= time)
                && sightings.range(first..).all(|seen| self.blocks(seen, path))
            {
                return Some(sightings[first].time);
            }
        }
        None
    }

    fn blocks(&self, sighting: &Sighting, path: &[SimPose]) -> bool {
        let chassis = self.mission.chassis;
        let squared_reach = (chassis.circumscribed_radius() + self.min_clearance).powi(2);
        path.iter().take(POSES_IN_SENSOR_RANGE).any(|&pose| {
            let squared_distance = chassis.squared_distance_from(pose);
            sighting.hits.iter().any(|&hit| {
                (hit - pose.position).norm_squared() < squared_reach
                    && squared_distance(hit) < self.min_clearance.powi(2)
            })
        })
    }

    /// The robot must not touch a cell that the engine knew of in time. Contact after a pose jump,
    /// and with what was not yet seen, is only counted.
    pub fn check_contact(&mut self, time: f64, cell: Cell, robot: &Robot) -> Verdict {
        let has_pose_error = robot.pose_error.position != Xy::zeros();
        if has_pose_error || time - self.last_jump_time < JUMP_RECOVERY_TIME {
            // A robot that a jump has driven against a wall may rub along it until it is free. So
            // each contact leaves at least one more second.
            self.last_jump_time = self.last_jump_time.max(time - JUMP_RECOVERY_TIME + 1.0);
            self.contacts_after_a_jump += 1;
            return Ok(());
        }
        // Under a behaviour tree, the robot learns of an obstacle only from its next request.
        let last_chance = match self.mission.mode {
            Mode::Tree => self.path_requested_at,
            Mode::ActiveGoal => time,
        };
        let known_since = self.knowledge.known_since(cell);
        if known_since.is_some_and(|since| since > last_chance - REACTION_TIME) {
            self.contacts_with_the_unseen += 1;
            return Ok(());
        }
        Err(format!(
            "the robot touched the cell {cell:?}, which was on the map or had been seen"
        ))
    }

    /// A robot that reports arrival must really be at the goal, apart from its pose error.
    pub fn check_arrival(&self, robot: &Robot) -> Verdict {
        let mission = self.mission;
        let mut tolerance = mission.tolerance();
        // A person can stand on the goal, and marks from a wrong pose can cover it. The planner
        // then uses its default `tolerance`.
        if mission.has(Trouble::People) || mission.has(Trouble::PoseJumps) {
            tolerance = tolerance.max(0.25);
        }
        let distance =
            (robot.true_pose.position - mission.goal).norm() - robot.pose_error.position.norm();
        // A square tolerance reaches √2 times as far at its corners.
        if distance > tolerance * SQRT_2 + XY_GOAL_TOLERANCE + 0.1 {
            return Err(format!("the robot stopped {distance:.2} m from the goal"));
        }
        let angle =
            angle_between(robot.true_pose.yaw, mission.goal_yaw).abs() - robot.pose_error.yaw.abs();
        if mission.chassis.has_footprint() && angle > YAW_GOAL_TOLERANCE + 0.15 {
            return Err(format!(
                "the robot stopped {angle:.2} rad off the goal's heading"
            ));
        }
        Ok(())
    }

    /// Whether the robot has given up on its goal. With an active goal, it drives back less and
    /// less often, and has given up once it has stood for twice `obstacle_lifetime`.
    pub fn has_given_up(&self, time: f64) -> bool {
        let standing_time = self
            .standing_since
            .map_or(0.0, |since| time - since.max(self.mission.settled_at()));
        let lifetime = self.mission.number("obstacle_lifetime", 30.0).max(5.0);
        self.tree_failures >= MAX_TREE_FAILURES || standing_time >= 2.0 * lifetime
    }

    /// Whether the goal is reachable once the world has settled. The robot may by then be on the
    /// wrong side of a door that has shut.
    pub fn is_goal_reachable(&self, robot: &Robot) -> bool {
        let mission = self.mission;
        let position = robot.true_pose.position;
        let world = mission.final_floor();
        let wide_passages = world.inflated(mission.chassis.clearly_open_radius());
        if mission.has_path(&wide_passages, position) {
            return true;
        }
        // The robot may be standing near a wall. Then it is enough that it is not shut in.
        let mut any_passages = world.inflated(CLEARLY_SHUT_RADIUS);
        any_passages.fill(Area::square_around(position, 0.3), false);
        mission.has_path(&wide_passages, mission.start) && mission.has_path(&any_passages, position)
    }
}
