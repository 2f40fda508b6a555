//! The rule for contact. Contact fails a mission, unless it has one of three causes.

use super::{Fault, Judge, REACTION_TIME, Verdict};
use crate::sim::geometry::{SimPose, Xy};
use crate::sim::mission::{Mode, Trouble};
use crate::sim::robot::Robot;
use crate::sim::scene::Touched;

/// A behaviour tree asks once a second, and asks again after a failure. An obstacle that was in
/// view this many seconds before a contact counts as seen in time, however slowly the planner
/// answered.
const MAX_TREE_DELAY: f64 = 3.0;
/// The same with `Trouble::SlowSearches`, where both requests may have to wait 2.1 s for the
/// processor. The planner has no part in that delay.
const MAX_TREE_DELAY_IF_SLOW: f64 = 5.5;
/// A person was already in the robot's way if a ray hit them within this many metres of the place
/// where the robot's body is at the contact.
const IN_THE_WAY_DISTANCE: f64 = 0.05;
/// A ray that hit something moving within this many metres of where the other robot is at the
/// contact is taken to have hit that robot.
const OTHER_ROBOT_TOLERANCE: f64 = 1.5;

/// The causes that excuse a contact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ContactCause {
    /// No sensor could have had the obstacle in view in time.
    NotInView,
    /// An injected pose jump was still uncorrected.
    PoseJump,
    /// Something moved into the robot while it stood still.
    HitWhileStanding,
}

impl Judge<'_> {
    /// The robot has run into something.
    pub fn check_contact(&mut self, time: f64, touched: Touched, robot: &Robot) -> Verdict {
        let deadline = self.last_chance(time) - REACTION_TIME;
        if robot.pose_error.position != Xy::zeros() || self.jump_corrected_at > deadline {
            self.excused_contacts.push(ContactCause::PoseJump);
            return Ok(());
        }
        let Some(obstacle) = self.describe_if_known(touched, robot.true_pose, deadline) else {
            self.excused_contacts.push(ContactCause::NotInView);
            return Ok(());
        };
        let clearing = self.cleared_at.map_or(String::new(), |cleared_at| {
            format!("; the costmap was last cleared at {cleared_at:.2} s")
        });
        Fault::Contact.because(format!("the robot touched {obstacle}{clearing}"))
    }

    /// A person has walked into the robot. People do that only to a robot that stands still.
    pub fn note_hit_while_standing(&mut self) {
        self.excused_contacts.push(ContactCause::HitWhileStanding);
    }

    /// The last time at which the planner could have prevented a contact at `time`. Under a
    /// behaviour tree, it can act only when it is asked.
    fn last_chance(&self, time: f64) -> f64 {
        let max_delay = if self.mission.has(Trouble::SlowSearches) {
            MAX_TREE_DELAY_IF_SLOW
        } else {
            MAX_TREE_DELAY
        };
        match self.mission.mode {
            Mode::ActiveGoal => time,
            Mode::Tree | Mode::ValidatingTree => self.path_confirmed_at.max(time - max_delay),
        }
    }

    /// Describes what the robot has touched. It is `None` if, by the deadline, that was neither on
    /// the map nor in a sensor's view.
    fn describe_if_known(&self, touched: Touched, robot: SimPose, deadline: f64) -> Option<String> {
        let at = |point: Xy| format!("({:.2}, {:.2})", point.x, point.y);
        let mut moving_hits = self.knowledge.moving_hits_by(deadline).iter();
        let distance_from_body = self.mission.chassis.distance_from(robot);
        let is_in_the_way = |hit: &Xy| distance_from_body(*hit) < IN_THE_WAY_DISTANCE;
        match touched {
            Touched::Fixed(point) => {
                let since = self.knowledge.known_since(point);
                let name = if self.knowledge.was_mapped_by(deadline, point) {
                    "a wall of the map"
                } else {
                    "an obstacle"
                };
                (since <= deadline)
                    .then(|| format!("{name} at {}, known since {since:.2} s", at(point)))
            }
            Touched::Person(person) => moving_hits
                .any(is_in_the_way)
                .then(|| format!("a person at {}, who was seen there in time", at(person))),
            Touched::Robot(other) => {
                // During a dropout, the other robot can come from anywhere without being seen.
                let is_watched = self.knowledge.has_fresh_scan_at(deadline);
                moving_hits
                    .any(|hit| {
                        is_in_the_way(hit)
                            || (is_watched && (hit - other).norm() < OTHER_ROBOT_TOLERANCE)
                    })
                    .then(|| format!("the other robot at {}, which was seen in time", at(other)))
            }
        }
    }
}
