//! One goal: planned, watched and planned again until it is reached.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use r2r::geometry_msgs::msg::PoseStamped;
use tokio::time::timeout;

use super::{Goals, Order};
use crate::formats::Level;
use crate::planner::Route;
use crate::ros::diagnostics::Report;
use crate::ros::frames::{FrameError, Target};
use crate::ros::lock;
use crate::{Costmap, Params, Plan, PlanError, Pose, Request};

/// How often the robot's pose is looked at.
const TICK: Duration = Duration::from_millis(50);
const REPLAN_PERIOD: Duration = Duration::from_secs(1);
/// After a failure, how soon a changed costmap is tried.
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// A robot drives on along a blocked path for this long at most while a new one is sought.
const SLOW_SEARCH: Duration = Duration::from_millis(100);

/// What the controller was last told about this goal.
#[derive(PartialEq)]
enum Sent {
    Nothing,
    Path,
    Stop,
}

/// The last search for this goal.
struct Attempt {
    at: Instant,
    params: Arc<Params>,
}

pub(super) struct Pursuit<'a> {
    goals: &'a mut Goals,
    order: &'a Arc<Order>,
    goal: &'a PoseStamped,
    began: Instant,
    /// The goal is transformed once, so that it stays put when its frame drifts.
    target: Option<Target>,
    route: Arc<Mutex<Route>>,
    sent: Sent,
    attempt: Option<Attempt>,
    reported: bool,
}

impl<'a> Pursuit<'a> {
    pub fn new(goals: &'a mut Goals, order: &'a Arc<Order>, goal: &'a PoseStamped) -> Self {
        let (began, route) = (Instant::now(), Arc::default());
        Self {
            goals,
            order,
            goal,
            began,
            target: None,
            route,
            sent: Sent::Nothing,
            attempt: None,
            reported: false,
        }
    }

    pub async fn run(mut self) {
        let node = self.goals.node.clone();
        let mut costmaps = node.costmap.subscribe();
        let mut costs_changed = false;
        loop {
            let params = node.params();
            if self.target.is_none() {
                match node.frames.locate(&self.goal.header, &self.goal.pose) {
                    Ok(target) => self.target = Some(target),
                    Err(malformed @ FrameError::Malformed(_)) => {
                        return self.fail(Report::new(
                            Level::Error,
                            "bad_goal",
                            format!("goal_pose: {malformed}"),
                        ));
                    }
                    Err(missing) => self.wait("waiting_for_transform", &missing, &params),
                }
            }
            match (self.target, node.costmap(), node.frames.robot(&params)) {
                (None, ..) => {}
                (_, None, _) => self.wait("waiting_for_map", &node.waiting_for_map(), &params),
                (.., Err(stale @ FrameError::Stale { .. })) => {
                    self.fail(Report::new(Level::Error, "stale_pose", stale))
                }
                (.., Err(missing)) => self.wait("waiting_for_transform", &missing, &params),
                (.., Ok(robot)) if self.has_arrived(robot, &params) => return self.arrive(),
                (Some(target), Some(costmap), Ok(robot)) => {
                    if self.is_due(robot, costs_changed.then_some(&costmap), &params) {
                        drop(costmap);
                        costmaps.mark_unchanged();
                        self.replan(robot, target, params).await;
                        costs_changed = false;
                    }
                    // A failure is tried again a little later, so it must remember the change.
                    costs_changed &= self.sent == Sent::Stop;
                }
            }
            costs_changed |= timeout(TICK, costmaps.changed()).await.is_ok();
        }
    }

    fn own_path(&self) -> Option<&Plan> {
        self.goals.driving.as_ref().filter(|_| self.sent == Sent::Path)
    }

    fn has_arrived(&self, robot: Pose, params: &Params) -> bool {
        let Some(plan) = self.own_path() else { return false };
        // The end may be near and yet behind a wall.
        let ahead = &plan.poses[plan.nearest_pose(robot.position()).0..];
        let is_near = |pose: &Pose, share: f64| {
            pose.position().distance(robot.position()) <= share * params.xy_goal_tolerance
        };
        is_near(&plan.end(), 1.0) && ahead.iter().all(|pose| is_near(pose, 1.5))
    }

    fn arrive(&mut self) {
        let report = match self.goals.driving.take().map(|plan| plan.goal_offset) {
            Some(offset) if offset > 0.0 => {
                let message = format!("reached the nearest reachable point, {offset:.2} m from the goal");
                Report::new(Level::Warning, "reached", message)
            }
            _ => Report::new(Level::Info, "reached", "reached"),
        };
        self.report(report);
    }

    fn is_due(&self, robot: Pose, new_costs: Option<&Costmap>, params: &Arc<Params>) -> bool {
        let Some(attempt) = &self.attempt else { return true };
        let waited = attempt.at.elapsed();
        if waited >= REPLAN_PERIOD || !Arc::ptr_eq(&attempt.params, params) {
            return true;
        }
        let Some(plan) = self.own_path() else { return new_costs.is_some() && waited >= RETRY_PERIOD };
        plan.nearest_pose(robot.position()).1 > params.max_path_deviation
            || new_costs.is_some_and(|costmap| self.goals.is_blocked_ahead(robot, costmap, params))
    }

    async fn replan(&mut self, robot: Pose, target: Target, params: Arc<Params>) {
        if self.attempt.as_ref().is_some_and(|last| last.params != params) {
            self.route = Arc::default();
        }
        self.attempt = Some(Attempt { at: Instant::now(), params });
        let (order, route) = (self.order.clone(), self.route.clone());
        let (node, worker) = (self.goals.node.clone(), self.goals.worker.clone());
        let mut search = pin!(worker.run(&node, move |planner, costmap, params| {
            let request = Request::new(robot, target.point).heading(target.yaw).cancel_on(&order.over);
            (lock(&route).replan(planner, costmap, params, &request), planner.effort())
        }));
        let outcome = loop {
            match timeout(SLOW_SEARCH, &mut search).await {
                Ok(outcome) => break outcome,
                Err(_) if self.goals.must_stop() => self.stop(),
                Err(_) => {}
            }
        };
        match outcome {
            None | Some((Err(PlanError::Cancelled), _)) => {}
            Some((Err(error), effort)) => self.fail(Report::of_plan(Err(&error), effort)),
            Some((Ok(plan), effort)) => {
                self.goals.node.plan.send(&self.goals.node.path_message(&plan.poses));
                self.report(Report::of_plan(Ok(&plan), effort));
                (self.goals.driving, self.sent) = (Some(plan), Sent::Path);
            }
        }
    }

    /// Gives an input `transform_tolerance` to come. After that the robot must not drive on, and
    /// a goal in a frame that a working TF does not know has failed.
    fn wait(&mut self, status: &'static str, cause: &dyn std::fmt::Display, params: &Params) {
        self.attempt = None;
        if self.began.elapsed().as_secs_f64() >= params.transform_tolerance {
            let report = Report::new(Level::Warning, status, format!("the goal is kept, but {cause}"));
            let unknown_frame = self.target.is_none() && self.goals.node.frames.robot(params).is_ok();
            if self.goals.driving.is_some() || unknown_frame {
                self.fail(report)
            } else {
                self.report(report)
            }
        }
    }

    fn stop(&mut self) {
        if std::mem::replace(&mut self.sent, Sent::Stop) != Sent::Stop {
            self.goals.stop_robot();
        }
    }

    fn fail(&mut self, report: Report) {
        self.stop();
        self.report(report);
    }

    /// Logs the first word on each goal, and after that only changes.
    fn report(&mut self, report: Report) {
        if std::mem::replace(&mut self.reported, true) {
            self.goals.node.diagnostics.report("goal", report);
        } else {
            self.goals.node.diagnostics.announce("goal", report);
        }
    }
}
