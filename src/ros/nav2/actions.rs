//! `compute_path_to_pose` and `compute_path_through_poses`. They leave the active goal alone.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use r2r::geometry_msgs::msg::PoseStamped;
use r2r::nav_msgs::msg::Path;
use r2r::nav2_msgs::action::{ComputePathThroughPoses, ComputePathToPose};
use tokio::time::{Instant, timeout};

use super::action_server::{self, Cancel, Executor};
use super::distro::PathAction;
use super::lifecycle::Lifecycle;
use crate::costmap::LETHAL;
use crate::formats::Level;
use crate::planner::{Route, plan_through};
use crate::ros::diagnostics::Report;
use crate::ros::frames::{FrameError, Frames, Target};
use crate::ros::node::{Node, Worker};
use crate::ros::wiring::Wiring;
use crate::ros::{Fatal, lock};
use crate::{Costmap, Params, Plan, PlanError, Planner, Point, Pose, Request};

/// Nav2's `costmap_update_timeout`.
const MAP_PATIENCE: Duration = Duration::from_secs(1);
/// Routes are kept for this many goals, so that several clients do not unsettle each other's.
const KEPT_ROUTES: usize = 8;

/// A goal of either action.
pub struct Query {
    pub start: Option<PoseStamped>,
    pub goals: Vec<PoseStamped>,
    pub planner_id: String,
}

/// Nav2's error codes, less the 200 or 300 that tells the action.
#[derive(Clone, Copy)]
pub enum Code {
    Unknown = 0,
    InvalidPlanner = 1,
    TfError = 2,
    StartOutsideMap = 3,
    GoalOutsideMap = 4,
    StartOccupied = 5,
    GoalOccupied = 6,
    Timeout = 7,
    NoValidPath = 8,
    NoViapointsGiven = 9,
}

pub type Failure = (Code, String);

struct Actions {
    node: Arc<Node>,
    lifecycle: Arc<Lifecycle>,
    worker: Worker,
    routes: Arc<Mutex<Routes>>,
}

pub fn serve(wiring: &mut Wiring, node: &Arc<Node>, lifecycle: &Arc<Lifecycle>) -> Result<(), Fatal> {
    let actions = Arc::new(Actions {
        node: node.clone(),
        lifecycle: lifecycle.clone(),
        worker: Worker::default(),
        routes: Arc::default(),
    });
    action_server::serve::<ComputePathToPose::Action>(wiring, node, "compute_path_to_pose", actions.clone())?;
    action_server::serve::<ComputePathThroughPoses::Action>(
        wiring,
        node,
        "compute_path_through_poses",
        actions,
    )
}

impl<A: PathAction> Executor<A> for Actions {
    fn accepts_goals(&self) -> bool {
        self.lifecycle.is_active()
    }

    async fn execute(&self, goal: A::Goal, cancel: Arc<Cancel>) -> Result<A::Result, A::Result> {
        let began = self.node.clock.now();
        let outcome = tokio::select! {
            outcome = self.answer(A::query(goal), cancel.clone()) => outcome,
            () = self.lifecycle.deactivated() => {
                cancel.set();
                Err(self.refuse(Code::Unknown, "deactivated", "the planner was deactivated"))
            }
        };
        let time = self.node.clock.now().saturating_sub(began);
        match outcome {
            Ok(path) => Ok(A::result(path, time, None)),
            Err(failure) => Err(A::result(
                Path { header: self.node.frames.header(), poses: Vec::new() },
                time,
                Some(failure),
            )),
        }
    }
}

impl Actions {
    /// Checks come in Nav2's order, so that a request with two faults gets the same code.
    async fn answer(&self, query: Query, cancel: Arc<Cancel>) -> Result<Path, Failure> {
        let (node, params) = (&self.node, self.node.params());
        let no_map = || self.refuse(Code::Timeout, "waiting_for_map", &node.waiting_for_map());
        let mut costmaps = node.costmap.subscribe();
        timeout(MAP_PATIENCE, costmaps.wait_for(Option::is_some)).await.map(drop).map_err(|_| no_map())?;
        if query.goals.is_empty() {
            return Err(self.refuse(
                Code::NoViapointsGiven,
                "no_viapoints_given",
                "the list of goals is empty",
            ));
        }

        let deadline = Instant::now() + Duration::from_secs_f64(params.transform_tolerance);
        let located = node.frames.wait_for(deadline, |frames| locate(frames, &query, &params)).await;
        let (start, goals) = located.map_err(|error| match error {
            FrameError::Malformed(_) => self.refuse(Code::Unknown, "bad_goal", &error.to_string()),
            _ => self.refuse(Code::TfError, "tf_error", &error.to_string()),
        })?;
        if !(["", "GridBased"].contains(&query.planner_id.as_str())
            || params.planner_plugins.contains(&query.planner_id))
        {
            let message = format!(
                "planner_id {:?} is not in planner_plugins {:?}",
                query.planner_id, params.planner_plugins
            );
            return Err(self.refuse(Code::InvalidPlanner, "invalid_planner", &message));
        }

        let routes = query.start.is_none().then(|| self.routes.clone());
        let search = self.worker.run(node, move |planner, costmap, params| {
            let (goal, via) = (goals[goals.len() - 1], &goals[..goals.len() - 1]);
            let request = Request::new(start, goal.point).heading(goal.yaw).cancel_on(&cancel.flag);
            let outcome = match routes {
                Some(routes) if via.is_empty() => {
                    lock(&routes).replan(planner, costmap, params, &request).map_err(|error| (0, error))
                }
                _ => plan_through(
                    planner,
                    costmap,
                    params,
                    &request,
                    &via.iter().map(|via| via.point).collect::<Vec<_>>(),
                ),
            };
            let report = Report::of_plan(outcome.as_ref().map_err(|(_, error)| error), planner.effort());
            let explain = |(leg, error): (usize, PlanError)| {
                let which = if via.is_empty() {
                    String::new()
                } else {
                    format!("goal {} of {}: ", leg + 1, goals.len())
                };
                (
                    code(&error, goals[leg].point, costmap, params),
                    format!("{}: {which}{error}", error.status()),
                )
            };
            (outcome.map_err(explain), report)
        });
        let (outcome, report) = search.await.ok_or_else(no_map)?;
        node.diagnostics.report("actions", report);
        let (plan, node) = (outcome?, node.clone());
        tokio::task::spawn_blocking(move || announce(&node, &plan))
            .await
            .map_err(|_| (Code::Unknown, "shutting down".into()))
    }

    fn refuse(&self, code: Code, status: &'static str, message: &str) -> Failure {
        self.node.diagnostics.announce("actions", Report::new(Level::Error, status, message));
        (code, format!("{status}: {message}"))
    }
}

/// A long path takes a while to pack, so this runs off the thread that sends heartbeats.
fn announce(node: &Node, plan: &Plan) -> Path {
    let path = node.path_message(&plan.poses);
    if node.params().managed && node.plan.listeners() > 0 {
        node.plan.send(&path);
    }
    path
}

fn locate(frames: &Frames, query: &Query, params: &Params) -> Result<(Pose, Vec<Target>), FrameError> {
    let start = match &query.start {
        Some(start) => frames.locate(&start.header, &start.pose)?.pose(),
        None => frames.robot(params)?,
    };
    let goals = query.goals.iter().map(|goal| frames.locate(&goal.header, &goal.pose));
    Ok((start, goals.collect::<Result<_, _>>()?))
}

/// Nav2's trees recover only from `Unknown`, `Timeout` and `NoValidPath`. Under them, a cause gets
/// its own code only where `NavFn` would give that too.
fn code(error: &PlanError, goal: Point, costmap: &Costmap, params: &Params) -> Code {
    let goal_is_lethal = costmap.geometry().cell_at(goal).is_some_and(|cell| costmap.cost(cell) == LETHAL);
    match error {
        PlanError::StartOutsideMap(_) => Code::StartOutsideMap,
        PlanError::GoalOutsideMap(_) => Code::GoalOutsideMap,
        PlanError::StartOccupied(_) if !params.managed => Code::StartOccupied,
        PlanError::GoalOccupied(_) if !params.managed || goal_is_lethal && params.tolerance == 0.0 => {
            Code::GoalOccupied
        }
        PlanError::StartOccupied(_) | PlanError::GoalOccupied(_) | PlanError::NoValidPath(_) => {
            Code::NoValidPath
        }
        PlanError::Timeout(_) => Code::Timeout,
        PlanError::Cancelled => Code::Unknown,
    }
}

/// The routes to the latest goals, under one set of parameters. The newest is last.
#[derive(Default)]
struct Routes {
    params: Params,
    kept: Vec<(Point, Route)>,
}

impl Routes {
    fn replan(
        &mut self,
        planner: &mut Planner,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
    ) -> Result<Plan, PlanError> {
        if self.params != *params {
            *self = Self { params: params.clone(), kept: Vec::new() };
        }
        let known = self.kept.extract_if(.., |(goal, _)| *goal == request.goal()).next();
        let mut route = known.map(|(_, route)| route).unwrap_or_default();
        let outcome = route.replan(planner, costmap, params, request);
        self.kept.push((request.goal(), route));
        self.kept.drain(..self.kept.len().saturating_sub(KEPT_ROUTES));
        outcome
    }
}
