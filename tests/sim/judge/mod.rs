//! The judge decides whether a robot's mission passes. Each `check_*` function is one of its rules.
//!
//! It knows the true world and everything that the engine was sent. This file holds what the
//! simulation tells it. The rules are in `paths`, `contact`, `aborts` and `ending`.

mod aborts;
mod contact;
mod ending;
mod knowledge;
mod paths;
mod silence;
mod violation;

use aborts::TreeHistory;
pub use contact::ContactCause;
use knowledge::Knowledge;
use silence::SilenceWatch;
pub use violation::{Fault, Verdict, Violation};

use super::geometry::{Area, Xy};
use super::mission::{Mission, STEP, Sensor};
use super::reference_robot;

/// The engine promises to replace or empty a blocked path within this many seconds.
const REACTION_TIME: f64 = 0.2 - 1e-6;
/// After a step of localisation of over this many metres, the engine may move or drop its marks.
/// The limit is 0.5 m, and jitter may add to a step.
const LARGE_JUMP: f64 = 0.45;
/// The statuses which say that there is no path to the goal.
const NO_PATH_STATUSES: [&str; 2] = ["no_valid_path", "goal_occupied"];

pub struct Judge<'a> {
    mission: &'a Mission,
    pub knowledge: Knowledge<'a>,
    /// The cause of each contact that does not fail the mission.
    pub excused_contacts: Vec<ContactCause>,
    /// How often the behaviour tree has aborted with good reason.
    pub aborts: usize,
    /// The seconds that the reference robot needs for this mission.
    reference_time: f64,
    /// The keepout zones, each with the time at which the engine accepted it.
    zones: Vec<(f64, Area)>,
    lidar: SilenceWatch,
    camera: SilenceWatch,
    /// When the last pose that the engine has received was measured.
    last_pose_time: f64,
    /// The injected error of that pose, without the jitter.
    last_pose_error: Xy,
    /// When the engine got the first right pose after the last injected jump. It is infinite while
    /// that jump is uncorrected.
    jump_corrected_at: f64,
    /// When the behaviour tree last requested the path that the robot has, or asked if it is valid.
    path_confirmed_at: f64,
    /// When the costmap was last cleared, by the tree or by a reset of the clock. `None` if never.
    cleared_at: Option<f64>,
    /// Since when the robot has been standing because there is no path. `None` if it is not.
    standing_since: Option<f64>,
    /// How often the client has been told that there is no path, since the world's last change.
    no_path_answers: usize,
    tree: TreeHistory,
}

impl<'a> Judge<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        Self {
            mission,
            knowledge: Knowledge::new(mission),
            excused_contacts: Vec::new(),
            aborts: 0,
            reference_time: reference_robot::time_needed(mission),
            zones: Vec::new(),
            lidar: SilenceWatch::default(),
            camera: SilenceWatch::default(),
            last_pose_time: 0.0,
            last_pose_error: Xy::zeros(),
            jump_corrected_at: f64::NEG_INFINITY,
            path_confirmed_at: 0.0,
            cleared_at: None,
            standing_since: None,
            no_path_answers: 0,
            tree: TreeHistory::default(),
        }
    }

    /// The engine has received a pose that was measured at `measured_at`, with this injected error.
    pub fn note_pose(&mut self, time: f64, measured_at: f64, error: Xy) {
        // After a gap in TF, the engine places the gap's last readings with interpolated poses.
        // Those may clear marks that were right.
        let follows_gap = measured_at - self.last_pose_time > 1.5 * STEP;
        if follows_gap || (error - self.last_pose_error).norm() > LARGE_JUMP {
            self.knowledge.forget_sightings();
        }
        self.last_pose_time = measured_at;
        self.last_pose_error = error;
        if error == Xy::zeros() {
            self.jump_corrected_at = self.jump_corrected_at.min(time);
        } else {
            self.note_jump();
        }
    }

    /// The engine no longer knows where the robot really is.
    pub fn note_jump(&mut self) {
        self.jump_corrected_at = f64::INFINITY;
    }

    pub fn note_sensor_message(&mut self, time: f64, sensor: Sensor) {
        match sensor {
            Sensor::Lidar => self.lidar.note_message(time),
            Sensor::Camera => self.camera.note_message(time),
        }
    }

    pub fn note_zone(&mut self, time: f64, zone: Area) {
        self.zones.push((time, zone));
    }

    /// The engine has been told to forget its marks.
    pub fn note_cleared_costmap(&mut self, time: f64, robot: Xy) {
        self.cleared_at = Some(time);
        self.knowledge.forget_distant_obstacles(robot);
        self.knowledge.forget_sightings();
    }

    fn note_no_path(&mut self, time: f64) {
        if time > self.mission.settled_at() {
            self.no_path_answers += 1;
        }
    }
}
