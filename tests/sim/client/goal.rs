//! The goal that the client has been given. It may be a stream, and its frame may be wrong.

use astar_planner::Pose;
use astar_planner::internal::engine::StampedPose;
use fastrand::Rng;

use crate::sim::geometry::xy;
use crate::sim::mission::{Mission, Trouble};
use crate::sim::robot::Robot;

/// A stream of goals ends when all that is left of the path is within this many metres.
const STREAM_END_DISTANCE: f64 = 0.5;
/// A streamed goal lies anywhere in a square with a side of this many metres.
const STREAM_SPREAD: f64 = 0.06;

pub struct GoalSource<'a> {
    pub mission: &'a Mission,
    /// Whether the goal must be sent at the next opportunity.
    pub is_updated: bool,
    /// Whether the goal is being sent again and again, as a tracker sends it.
    pub is_streaming: bool,
    /// Whether the goal is in a frame that does not exist.
    is_bad: bool,
    rng: Rng,
}

impl<'a> GoalSource<'a> {
    pub fn new(mission: &'a Mission, rng: Rng) -> Self {
        Self {
            mission,
            is_updated: true,
            is_streaming: false,
            is_bad: false,
            rng,
        }
    }

    pub fn advance(&mut self, time: f64, robot: &Robot) {
        let mission = self.mission;
        let is_bad = mission.bad_goals.iter().any(|span| span.contains(&time));
        self.is_updated |= is_bad != self.is_bad;
        self.is_bad = is_bad;
        self.is_streaming =
            mission.has(Trouble::GoalStream) && !robot.has_path_left_within(STREAM_END_DISTANCE);
    }

    /// The message to send now. A streamed goal is never exactly the same twice.
    pub fn take_message(&mut self) -> StampedPose {
        self.is_updated = false;
        let mut goal = self.mission.goal;
        if self.is_streaming {
            goal += xy(self.rng.f64() - 0.5, self.rng.f64() - 0.5) * STREAM_SPREAD;
        }
        let frame = if self.is_bad { "nowhere" } else { "map" };
        StampedPose::flat(frame, Pose::new(goal.x, goal.y, self.mission.goal_yaw))
    }
}
