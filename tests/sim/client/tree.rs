//! A client that acts like Nav2's `navigate_to_pose_w_replanning_and_recovery.xml`.
//!
//! It requests a path once a second. After a failure it clears the costmap and requests again at
//! once, while the robot drives on. If that fails too, it stops the robot, runs the next recovery
//! behaviour, and tries again. It aborts after six recoveries, or after an error that no recovery
//! can help with.

use astar_planner::Pose;
use astar_planner::internal::engine::{ActionError, ClearRequest, ErrorCode};

use super::ClientEvent;
use super::goal::GoalSource;
use super::recovery::Recovery;
use crate::sim::geometry::Xy;
use crate::sim::mission::Mode;
use crate::sim::robot::Robot;
use crate::sim::scene::Scene;
use crate::sim::virtual_node::VirtualNode;

/// The seconds between an answer and the next request.
const REPLANNING_PERIOD: f64 = 1.0;
/// The same, for a tree that follows a stream of goals.
const STREAMING_PERIOD: f64 = 0.25;
const MAX_RECOVERIES: usize = 6;
/// The controller fails if the robot has not moved `PROGRESS_DISTANCE` metres in this many seconds.
/// Nav2's progress checker allows 10 s, and the tree tries the controller twice.
const PROGRESS_TIME: f64 = 20.0;
const PROGRESS_DISTANCE: f64 = 0.5;
/// The goal is sent again this many seconds after an abort.
const PAUSE_AFTER_ABORT: f64 = 5.0;

pub struct BehaviourTree<'a> {
    pub goal: GoalSource<'a>,
    state: State,
    /// How many recoveries have been run for the goal.
    recoveries: usize,
    next_recovery: Recovery,
    /// Where and when the robot last made progress.
    progress: Progress,
    events: Vec<ClientEvent>,
}

#[derive(Clone, Copy)]
enum State {
    /// The tree is not running. It starts at this time.
    Idle {
        until: f64,
    },
    /// The robot follows its path. The last answer came at this time.
    Following {
        since: f64,
    },
    /// A request has been sent, and has no result yet.
    Requesting {
        sent_at: f64,
        /// When the try's first request was sent. It is `None` if this is that request.
        first_sent_at: Option<f64>,
    },
    Recovering {
        recovery: Recovery,
        began_at: f64,
    },
}

#[derive(Clone, Copy, Default)]
struct Progress {
    position: Xy,
    time: f64,
}

impl<'a> BehaviourTree<'a> {
    pub fn new(goal: GoalSource<'a>) -> Self {
        Self {
            state: State::Idle {
                until: goal.mission.starts_at(),
            },
            goal,
            recoveries: 0,
            next_recovery: Recovery::ClearCostmap,
            progress: Progress::default(),
            events: Vec::new(),
        }
    }

    pub fn tick(
        &mut self,
        node: &mut VirtualNode,
        robot: &mut Robot,
        scene: &Scene,
    ) -> Vec<ClientEvent> {
        self.goal.advance(node.time, robot);
        self.track_progress(node.time, robot);
        // `is_path_valid` is answered only after the engine has seen this step's messages.
        node.settle();
        match self.state {
            State::Idle { until } if node.time >= until => self.request(node, None),
            State::Following { since } => self.follow(since, node, robot),
            State::Recovering { recovery, began_at } => {
                self.recover(recovery, began_at, node, robot, scene);
            }
            State::Idle { .. } | State::Requesting { .. } => {}
        }
        self.receive_result(node, robot);
        std::mem::take(&mut self.events)
    }

    fn track_progress(&mut self, time: f64, robot: &Robot) {
        let position = robot.true_pose.position;
        let has_moved = (position - self.progress.position).norm() > PROGRESS_DISTANCE;
        if has_moved || robot.path.is_empty() {
            self.progress = Progress { position, time };
        }
    }

    fn follow(&mut self, since: f64, node: &mut VirtualNode, robot: &mut Robot) {
        let time = node.time;
        if time - self.progress.time > PROGRESS_TIME {
            self.fail_try("no progress", time, robot);
            self.start_recovery_or_abort(time);
            return;
        }
        let period = if self.goal.is_streaming {
            STREAMING_PERIOD
        } else {
            REPLANNING_PERIOD
        };
        if time - since < period - 1e-6 && !self.goal.is_updated {
            return;
        }
        let may_keep_path = self.goal.mission.mode == Mode::ValidatingTree
            && !self.goal.is_updated
            && !self.goal.is_streaming;
        if may_keep_path && is_path_valid(node, robot) {
            self.events.push(ClientEvent::Validated);
            self.state = State::Following { since: time };
        } else {
            self.request(node, None);
        }
    }

    fn request(&mut self, node: &mut VirtualNode, first_sent_at: Option<f64>) {
        node.request(self.goal.take_message());
        node.settle();
        self.state = State::Requesting {
            sent_at: node.time,
            first_sent_at,
        };
    }

    fn receive_result(&mut self, node: &mut VirtualNode, robot: &mut Robot) {
        while let State::Requesting {
            sent_at,
            first_sent_at,
        } = self.state
            && let Some(result) = node.action_results.pop()
        {
            let time = node.time;
            let error = match result {
                Ok(plan) => {
                    self.events.push(ClientEvent::Answered {
                        path: plan.poses,
                        requested_at: sent_at,
                    });
                    self.state = State::Following { since: time };
                    return;
                }
                Err(error) => error,
            };
            self.events.push(ClientEvent::Refused(error.status));
            if !would_recovery_help(&error) {
                self.events.push(ClientEvent::CannotRecover);
                self.fail_try(error.status, sent_at, robot);
                self.abort(time);
            } else if let Some(began_at) = first_sent_at {
                self.fail_try(error.status, began_at, robot);
                self.start_recovery_or_abort(time);
            } else {
                self.clear_costmap(node);
                self.request(node, Some(sent_at));
            }
        }
    }

    fn fail_try(&mut self, cause: &'static str, began_at: f64, robot: &mut Robot) {
        robot.follow(&[]);
        self.events.push(ClientEvent::TryFailed { cause, began_at });
    }

    fn start_recovery_or_abort(&mut self, time: f64) {
        if self.recoveries == MAX_RECOVERIES {
            self.abort(time);
        } else {
            self.recoveries += 1;
            self.start_next_behaviour(time);
        }
    }

    fn start_next_behaviour(&mut self, time: f64) {
        self.state = State::Recovering {
            recovery: self.next_recovery,
            began_at: time,
        };
        self.next_recovery = self.next_recovery.next();
    }

    /// A behaviour that fails is followed by the next one, as part of the same recovery.
    fn recover(
        &mut self,
        recovery: Recovery,
        began_at: f64,
        node: &mut VirtualNode,
        robot: &mut Robot,
        scene: &Scene,
    ) {
        if recovery == Recovery::ClearCostmap {
            self.clear_costmap(node);
        }
        if node.time - began_at > recovery.duration() {
            robot.recovery = None;
            self.request(node, None);
            return;
        }
        robot.recovery = recovery.command(robot, scene);
        if robot.recovery.is_none() {
            self.start_next_behaviour(node.time);
        }
    }

    fn clear_costmap(&mut self, node: &mut VirtualNode) {
        node.engine.clear(&ClearRequest::Everything);
        self.events.push(ClientEvent::ClearedCostmap);
    }

    fn abort(&mut self, time: f64) {
        self.events.push(ClientEvent::Aborted);
        self.recoveries = 0;
        self.next_recovery = Recovery::ClearCostmap;
        self.state = State::Idle {
            until: time + PAUSE_AFTER_ABORT,
        };
    }
}

fn is_path_valid(node: &mut VirtualNode, robot: &Robot) -> bool {
    let path: Vec<Pose> = robot.path.iter().map(|&pose| pose.into()).collect();
    let blocked = node.engine.blocked_ahead("map", &path, f64::INFINITY);
    blocked.is_some_and(|indices| indices.is_empty())
}

/// These are the codes of Nav2's `WouldAPlannerRecoveryHelp`.
fn would_recovery_help(error: &ActionError) -> bool {
    matches!(
        error.code,
        ErrorCode::Unknown | ErrorCode::Timeout | ErrorCode::NoValidPath
    )
}
