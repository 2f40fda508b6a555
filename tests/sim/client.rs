//! The planner's client. It either publishes `goal_pose`, or acts like Nav2's behaviour tree.

use astar_planner::Pose;
use astar_planner::internal::engine::{ActionResult, ClearRequest, ErrorCode, StampedPose};
use fastrand::Rng;

use super::geometry::xy;
use super::mission::{Mission, Mode, STEP, Trouble};
use super::robot::Robot;
use super::virtual_node::VirtualNode;

/// A path that is passed on to the robot. After a failure it is empty.
pub struct Delivery {
    pub path: Vec<Pose>,
    /// When the behaviour tree asked for the path. `None` for a path on the topic `plan`.
    pub requested_at: Option<f64>,
    pub failure: Option<ActionFailure>,
}

/// A failure of the behaviour tree's request.
#[derive(Clone, Copy)]
pub struct ActionFailure {
    pub status: &'static str,
    /// Whether the tree cleared the costmap because of it.
    pub has_cleared_costmap: bool,
}

pub struct Client<'a> {
    mission: &'a Mission,
    rng: Rng,
    last_sent_at: f64,
    /// Whether the goal must be sent at the next opportunity.
    must_send: bool,
    /// Whether the goal was in a frame that does not exist at the last step.
    was_goal_bad: bool,
    /// When the request that has no result yet was sent.
    pending_since: Option<f64>,
    has_last_request_failed: bool,
    /// When the robot was last at the end of its path.
    last_at_path_end: f64,
}

impl<'a> Client<'a> {
    pub fn new(mission: &'a Mission, rng: Rng) -> Self {
        Self {
            mission,
            rng,
            last_sent_at: 0.0,
            must_send: true,
            was_goal_bad: false,
            pending_since: None,
            has_last_request_failed: false,
            last_at_path_end: f64::NEG_INFINITY,
        }
    }

    pub fn send_again_soon(&mut self) {
        self.must_send = true;
    }

    /// Sends the goal if that is due.
    pub fn send(&mut self, step: u32, node: &mut VirtualNode, robot: &Robot) {
        let mission = self.mission;
        let time = node.time;
        let is_goal_bad = mission.bad_goals.iter().any(|span| span.contains(&time));
        let is_streaming = mission.has(Trouble::GoalStream) && !robot.has_path_left_within(0.5);
        let is_periodic_send_due = match mission.mode {
            Mode::ActiveGoal => is_streaming && step.is_multiple_of(mission.steps_per_goal),
            Mode::Tree => {
                let period = if is_streaming { 0.25 } else { 1.0 };
                time - self.last_sent_at >= period - 1e-6
            }
        };
        if is_periodic_send_due || is_goal_bad != self.was_goal_bad {
            self.must_send = true;
        }
        self.was_goal_bad = is_goal_bad;
        if !self.must_send || self.pending_since.is_some() {
            return;
        }

        self.must_send = false;
        self.last_sent_at = time;
        let goal = self.goal_message(is_streaming, is_goal_bad);
        match mission.mode {
            Mode::ActiveGoal => node.engine.handle_goal(goal),
            Mode::Tree => {
                self.pending_since = Some(time);
                node.request(goal);
            }
        }
    }

    /// A streamed goal is like one from a tracker: it is never exactly the same twice.
    fn goal_message(&mut self, is_streaming: bool, is_bad: bool) -> StampedPose {
        let wobble = if is_streaming { 0.06 } else { 0.0 };
        let goal = self.mission.goal + xy(self.rng.f64() - 0.5, self.rng.f64() - 0.5) * wobble;
        let frame = if is_bad { "nowhere" } else { "map" };
        StampedPose::flat(frame, Pose::new(goal.x, goal.y, self.mission.goal_yaw))
    }

    /// Takes the paths and the results that the node has produced.
    pub fn receive(&mut self, node: &mut VirtualNode) -> Vec<Delivery> {
        node.paths.clear();
        let mut deliveries = Vec::new();
        for path in node.paths_with_headings.drain(..) {
            deliveries.push(Delivery {
                path,
                requested_at: None,
                failure: None,
            });
        }
        if let Some(result) = node.action_results.pop() {
            deliveries.push(self.handle_action_result(result, node));
        }
        deliveries
    }

    fn handle_action_result(&mut self, result: ActionResult, node: &mut VirtualNode) -> Delivery {
        let mut delivery = Delivery {
            path: Vec::new(),
            requested_at: self.pending_since.take(),
            failure: None,
        };
        match result {
            Ok(plan) => delivery.path = plan.poses,
            Err(error) => {
                let tries_recovery = matches!(
                    error.code,
                    ErrorCode::Unknown | ErrorCode::Timeout | ErrorCode::NoValidPath
                );
                delivery.failure = Some(ActionFailure {
                    status: error.status,
                    has_cleared_costmap: tries_recovery
                        && node.engine.clear(&ClearRequest::Everything),
                });
                // After the first failure, the tree tries once more without waiting.
                self.must_send |= !self.has_last_request_failed;
            }
        }
        self.has_last_request_failed = delivery.failure.is_some();
        delivery
    }

    /// Whether the robot has arrived, as the engine reports it or as Nav2's controller would. The
    /// engine gets each pose a little late, so the robot need only have been at the end just now.
    pub fn has_arrived(&mut self, node: &VirtualNode, robot: &Robot) -> bool {
        if robot.is_at_path_end() {
            self.last_at_path_end = node.time;
        }
        let tf_delay = (self.mission.tf_lag_steps as f64 + 1.5) * STEP;
        let is_reported = self.mission.mode == Mode::Tree || node.status("goal") == "reached";
        node.time - self.last_at_path_end < tf_delay && is_reported
    }
}
