//! Whoever wants the robot at the goal: a sender of goals, or Nav2's default tree.

use astar_planner::Pose;
use astar_planner::internal::engine::{ClearRequest, ErrorCode, StampedPose};
use fastrand::Rng;

use super::floor::xy;
use super::mission::{Mission, Mode, STEP, Trouble};
use super::rig::Rig;
use super::robot::Robot;

/// A path for the robot, which is empty after a failure.
pub struct Delivery {
    pub path: Vec<Pose>,
    /// When a tree asked for it.
    pub asked_at: Option<f64>,
    /// The status of a tree's failure, and whether it cleared the costmap for that.
    pub failure: Option<(&'static str, bool)>,
}

pub struct Client<'a> {
    mission: &'a Mission,
    rng: Rng,
    last_sent: f64,
    is_due: bool,
    was_bad: bool,
    /// When the request that has no answer yet was made.
    pending: Option<f64>,
    has_just_failed: bool,
    last_at_the_end: f64,
}

impl<'a> Client<'a> {
    pub fn new(mission: &'a Mission, rng: Rng) -> Self {
        Self {
            mission,
            rng,
            last_sent: 0.0,
            is_due: true,
            was_bad: false,
            pending: None,
            has_just_failed: false,
            last_at_the_end: f64::NEG_INFINITY,
        }
    }

    pub fn ask_again(&mut self) {
        self.is_due = true;
    }

    pub fn send(&mut self, step: u32, rig: &mut Rig, robot: &Robot) {
        let (mission, time) = (self.mission, rig.time);
        let is_bad = mission.bad_goals.iter().any(|span| span.contains(&time));
        let streams = mission.has(Trouble::GoalStream) && !robot.is_within(0.5);
        let period = if streams { 0.25 } else { 1.0 };
        self.is_due |= std::mem::replace(&mut self.was_bad, is_bad) != is_bad
            || match mission.mode {
                Mode::ActiveGoal => streams && step.is_multiple_of(mission.steps_per_goal),
                Mode::Tree => time - self.last_sent >= period - 1e-6,
            };
        if self.is_due && self.pending.is_none() {
            (self.is_due, self.last_sent) = (false, time);
            let goal = self.goal(streams, is_bad);
            if mission.mode == Mode::Tree {
                self.pending = Some(time);
                rig.request(goal);
            } else {
                rig.engine.handle_goal(goal);
            }
        }
    }

    /// A streamed goal comes from a tracker, and is never quite the same.
    fn goal(&mut self, streams: bool, is_bad: bool) -> StampedPose {
        let wobble =
            xy(self.rng.f64() - 0.5, self.rng.f64() - 0.5) * if streams { 0.06 } else { 0.0 };
        let goal = self.mission.goal + wobble;
        StampedPose::flat(
            if is_bad { "nowhere" } else { "map" },
            Pose::new(goal.x, goal.y, self.mission.goal_yaw),
        )
    }

    pub fn receive(&mut self, rig: &mut Rig) -> Vec<Delivery> {
        rig.paths.clear();
        let mut deliveries: Vec<_> = rig
            .posed_paths
            .drain(..)
            .map(|path| Delivery {
                path,
                asked_at: None,
                failure: None,
            })
            .collect();
        if let Some(answer) = rig.answers.pop() {
            let failure = answer.as_ref().err().map(|failure| {
                let recovers = matches!(
                    failure.code,
                    ErrorCode::Unknown | ErrorCode::Timeout | ErrorCode::NoValidPath
                );
                (
                    failure.status,
                    recovers && rig.engine.clear(&ClearRequest::Everything),
                )
            });
            // The tree tries once more straight after the first clearing.
            self.is_due |= failure.is_some() && !self.has_just_failed;
            self.has_just_failed = failure.is_some();
            let path = answer.map(|plan| plan.poses).unwrap_or_default();
            deliveries.push(Delivery {
                path,
                asked_at: self.pending.take(),
                failure,
            });
        }
        deliveries
    }

    /// As the engine reports it, or as Nav2's controller would. The engine hears of a pose a little
    /// late, and by then localisation may have jumped.
    pub fn has_arrived(&mut self, rig: &Rig, robot: &Robot) -> bool {
        if robot.is_at_the_end() {
            self.last_at_the_end = rig.time;
        }
        rig.time - self.last_at_the_end < (self.mission.tf_lag as f64 + 1.5) * STEP
            && (self.mission.mode == Mode::Tree || rig.status("goal") == "reached")
    }
}
