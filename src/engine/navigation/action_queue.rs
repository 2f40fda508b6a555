//! Requests for a path, as Nav2's actions make them. They leave the active goal alone.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::action_error::{ActionError, ActionResult, ErrorCode};
use super::replanner::{Decision, ReplanContext, Replanner};
use crate::config::Level;
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::inputs::tf_buffer::{FrameError, StampedPose, Target};
use crate::engine::plan_job::{PlanJob, PlanResult};
use crate::engine::snapshot::Revision;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::readiness::NotReady;
use crate::engine::time::{Moment, Now};
use crate::grid::{Point, Pose};
use crate::planner::{Goal, Plan, Workspace, path_checker_for};

/// Courses are kept for this many goals, so that several clients do not unsettle each other's.
const KEPT_COURSES: usize = 8;
/// No client says when it has arrived or given up. Nav2's trees ask again sooner than this.
const PURSUIT_LAPSES: Duration = Duration::from_secs(20);

/// A goal of either action.
#[derive(Clone, Debug, Default)]
pub struct ActionGoal {
    /// Without one, the path is from the robot, and the request is part of a pursuit.
    pub start: Option<StampedPose>,
    pub goals: Vec<StampedPose>,
    pub planner_id: String,
}

/// Tells which request an answer is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(u64);

struct Waiting {
    request_id: RequestId,
    query: ActionGoal,
    arrived: Moment,
    /// Since when it has had a map, and so has waited only for TF.
    had_map: Option<Moment>,
    needs: Revision,
    located: Option<(Pose, Vec<Target>)>,
}

struct Running {
    request_id: RequestId,
    is_pursuit: bool,
    cancel: Arc<AtomicBool>,
}

pub(crate) struct ActionQueue {
    last_ticket: RequestId,
    waiting: VecDeque<Waiting>,
    running: Option<Running>,
    /// Away while it searches.
    workspace: Option<Box<Workspace>>,
    /// By goal, with the time of their last use. The newest is last.
    replanners: Vec<(Point, Moment, Box<Replanner>)>,
    last_pursued: Option<Moment>,
    /// Not yet handed out.
    pub answers: Vec<(RequestId, ActionResult)>,
}

impl ActionQueue {
    pub fn new() -> Self {
        Self {
            last_ticket: RequestId::default(),
            waiting: VecDeque::new(),
            running: None,
            workspace: Some(Box::default()),
            replanners: Vec::new(),
            last_pursued: None,
            answers: Vec::new(),
        }
    }

    pub fn any_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_pursuing(&self, now: Now) -> bool {
        self.last_pursued
            .is_some_and(|at| now.since(at) < PURSUIT_LAPSES)
    }

    /// A client that checks its path is still on its way.
    pub fn prolong_pursuit(&mut self, now: Now) {
        if self.is_pursuing(now) {
            self.last_pursued = Some(now.moment());
        }
    }

    pub fn add(&mut self, query: ActionGoal, context: &Context) -> RequestId {
        self.last_ticket.0 += 1;
        let (request_id, arrived, needs) = (
            self.last_ticket,
            context.now.moment(),
            context.updates.needed(context.now),
        );
        self.waiting.push_back(Waiting {
            request_id,
            query,
            arrived,
            had_map: None,
            needs,
            located: None,
        });
        request_id
    }

    /// The request gets no answer.
    pub fn withdraw(&mut self, request_id: RequestId) {
        self.waiting
            .retain(|request| request.request_id != request_id);
        if let Some(running) = self
            .running
            .as_ref()
            .filter(|running| running.request_id == request_id)
        {
            running.cancel.store(true, Ordering::Relaxed);
        }
    }

    pub fn deactivate(&mut self, context: &mut Context) {
        let running = self
            .running
            .iter()
            .filter(|running| !running.cancel.load(Ordering::Relaxed));
        let waiting = self.waiting.iter().map(|request| request.request_id);
        for request_id in running
            .map(|running| running.request_id)
            .chain(waiting)
            .collect::<Vec<_>>()
        {
            self.withdraw(request_id);
            self.refuse(
                request_id,
                ActionError::new(
                    ErrorCode::Unknown,
                    "deactivated",
                    "the planner was deactivated",
                ),
                context,
            );
        }
        self.last_pursued = None;
    }

    /// Answers the requests that cannot be planned, and returns a search for the first that can.
    pub fn advance(&mut self, context: &mut Context) -> Option<PlanJob> {
        for mut request in std::mem::take(&mut self.waiting) {
            match request.prepare(context) {
                Ok(()) => self.waiting.push_back(request),
                Err(failure) => self.refuse(request.request_id, failure, context),
            }
        }
        let snapshot = context.ready().ok().filter(|_| self.workspace.is_some())?;
        let is_ready =
            |request: &Waiting| request.located.is_some() && request.needs <= snapshot.revision;
        let Waiting {
            request_id,
            query,
            located,
            ..
        } = self
            .waiting
            .remove(self.waiting.iter().position(is_ready)?)?;
        let (mut start, mut goals) = located?;
        let (goal, is_pursuit) = (goals.pop()?, query.start.is_none());
        let mut replanner = Box::default();
        if is_pursuit {
            // The robot has moved on while the request waited its turn.
            start = context.frames.robot().unwrap_or(start);
            replanner = self.take_course(goal.point, context);
            self.last_pursued = Some(context.now.moment());
        }
        let cancel = self
            .running
            .insert(Running {
                request_id,
                is_pursuit,
                cancel: Arc::default(),
            })
            .cancel
            .clone();
        let (snapshot, via) = (
            snapshot.clone(),
            goals
                .iter()
                .map(|via| Goal {
                    point: via.point,
                    heading: via.yaw,
                })
                .collect(),
        );
        // A failure makes Nav2's tree clear the costmap, and its controller does its own waiting.
        let replan_context = ReplanContext {
            snapshot,
            now: context.now,
            via,
            may_wait: false,
            is_urgent: false,
            planner_id: Some(query.planner_id),
        };
        Some(PlanJob {
            workspace: self.workspace.take()?,
            replanner,
            context: replan_context,
            start,
            goal,
            cancel,
        })
    }

    fn take_course(&mut self, goal: Point, context: &Context) -> Box<Replanner> {
        let nearest = goal.nearest_of(self.replanners.iter().map(|(known, ..)| *known));
        let Some((index, _)) =
            nearest.filter(|&(_, gap)| gap <= context.params.navigation().xy_goal_tolerance)
        else {
            return Box::default();
        };
        let (_, used, mut replanner) = self.replanners.remove(index);
        if context.now.since(used) >= PURSUIT_LAPSES {
            replanner.reset_recovery();
        }
        replanner
    }

    /// `is_alone` is false while the marks, and the blocker that is shown, are the active goal's.
    pub fn finish(
        &mut self,
        PlanResult {
            job,
            decision,
            forget_marks_after_s,
            effort,
        }: PlanResult,
        is_alone: bool,
        context: &mut Context,
    ) {
        self.workspace = Some(job.workspace);
        let Some(running) = self.running.take() else {
            return;
        };
        let blocker = decision.blocker();
        if running.is_pursuit {
            self.replanners
                .push((job.goal.point, context.now.moment(), job.replanner));
            self.replanners
                .drain(..self.replanners.len().saturating_sub(KEPT_COURSES));
        }
        if running.cancel.load(Ordering::Relaxed) {
            return;
        }
        if let Some(unseen_for) = forget_marks_after_s.filter(|_| running.is_pursuit && is_alone) {
            context.promise(CostmapUpdate::ForgetMarks { age_s: unseen_for });
        }
        let is_overtaken = |plan: &Plan| {
            let ReplanContext {
                snapshot,
                planner_id,
                ..
            } = &job.context;
            let robot = context.frames.robot().ok().filter(|_| running.is_pursuit);
            robot.is_some_and(|robot| {
                let config = snapshot.config(planner_id.as_deref());
                !path_checker_for(config).can_rejoin(&snapshot.costmap, config, &plan.poses, robot)
            })
        };
        let (report, answer) = match decision {
            // Nav2's trees stop the robot for a timeout, and ask again.
            Decision::Drive(plan) if is_overtaken(&plan) => {
                let why = "the robot drove on during the search, and can no longer get onto the path that was found";
                (
                    DiagnosticStatus::new(Level::Warning, "timeout", why),
                    Err(ActionError::new(ErrorCode::Timeout, "timeout", why)),
                )
            }
            Decision::Drive(plan) => (DiagnosticStatus::of_plan(&plan, effort), Ok(plan)),
            Decision::Fail { leg, explanation } => {
                let error = explanation.error;
                let goals: Vec<_> = job
                    .context
                    .via
                    .iter()
                    .map(|via| via.point)
                    .chain([job.goal.point])
                    .collect();
                (
                    DiagnosticStatus::of_failure(&error, blocker.as_ref(), effort),
                    Err(ActionError::of_leg(&error, leg, &goals, &job.context)),
                )
            }
            Decision::Wait => unreachable!("a request's search may not wait"),
        };
        context.journal.report("actions", report);
        if is_alone {
            context.blocker = blocker;
        }
        self.answers.push((running.request_id, answer));
    }

    fn refuse(&mut self, request_id: RequestId, failure: ActionError, context: &mut Context) {
        context.journal.announce(
            "actions",
            DiagnosticStatus::new(Level::Error, failure.status, &failure.message),
        );
        self.answers.push((request_id, Err(failure)));
    }
}

impl Waiting {
    /// Locates the poses if it can. Checks come in Nav2's order, so that a request with two faults
    /// gets the same code.
    fn prepare(&mut self, context: &mut Context) -> Result<(), ActionError> {
        let (now, params) = (context.now, context.params.clone());
        let is_early = now.seconds_since(self.arrived) < params.node().costmap_update_timeout;
        match context.ready() {
            Err(NotReady::NoMap(_) | NotReady::SensorTimeout(_) | NotReady::Frame(_))
                if is_early =>
            {
                return Ok(());
            }
            Err(hold) => return Err(hold.into()),
            Ok(_) if self.located.is_some() => return Ok(()),
            Ok(_) if self.query.goals.is_empty() => {
                return Err(ActionError::new(
                    ErrorCode::NoViapointsGiven,
                    "no_viapoints_given",
                    "the list of goals is empty",
                ));
            }
            Ok(_) => {}
        }
        let is_patient = now.seconds_since(*self.had_map.get_or_insert(now.moment()))
            < params.frames().transform_tolerance;
        match self.locate(context) {
            Ok((start, goals)) => {
                context.cover(
                    goals
                        .iter()
                        .map(|goal| goal.point)
                        .chain([start.position()]),
                );
                (self.located, self.needs) = (
                    Some((start, goals)),
                    self.needs.max(context.updates.committed),
                );
            }
            Err(FrameError::Missing(_) | FrameError::Stale { .. }) if is_patient => return Ok(()),
            Err(error) => return Err(NotReady::from(error).into()),
        }
        let (id, known) = (&self.query.planner_id, &params.node().planner_plugins);
        if params.layer_config().config(id).is_some() {
            return Ok(());
        }
        let message = format!("planner_id {id:?} is not in planner_plugins {known:?}");
        Err(ActionError::new(
            ErrorCode::InvalidPlanner,
            "invalid_planner",
            message,
        ))
    }

    fn locate(&self, Context { frames, .. }: &Context) -> Result<(Pose, Vec<Target>), FrameError> {
        let start = match &self.query.start {
            Some(start) => frames.locate(start)?.pose(),
            None => frames.robot()?,
        };
        Ok((
            start,
            self.query
                .goals
                .iter()
                .map(|goal| frames.locate(goal))
                .collect::<Result<_, _>>()?,
        ))
    }
}
