//! Plans for the goals of Nav2's actions, one at a time. They do not affect the active goal.
//!
//! An action moves from `waiting` to `running` to `checking`, and then gets its result. If its path
//! is outdated by the time the search ends, it goes back to `waiting`.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::action::{Action, ActionGoal, RequestId};
use super::action_result::{ActionError, ActionResult, ErrorCode};
use super::early_stop::{EarlyStop, MIN_PLANNING_TIME};
use super::found_path::{FoundPath, PathCheck};
use super::kept_replanners::{KeptReplanners, NAVIGATION_TIMEOUT};
use super::placed_goals::PlacedGoals;
use super::replanner::{Decision, ReplanContext};
use crate::config::Level;
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::effects::Effects;
use crate::engine::plan_job::{PlanJob, PlanResult};
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::time::{Moment, Now};
use crate::engine::update_queue::UpdateQueue;
use crate::planner::Workspace;

/// An action whose path is outdated after this many searches ends with a timeout.
const MAX_SEARCHES: u32 = 3;

pub(crate) struct ActionQueue {
    last_id: RequestId,
    waiting: VecDeque<Action>,
    running: Option<RunningAction>,
    checking: Vec<CheckedAction>,
    /// `None` while a search job owns the workspace.
    workspace: Option<Box<Workspace>>,
    replanners: KeptReplanners,
    placed_goals: PlacedGoals,
    /// `None` until a path has been sent for an action that started at the robot.
    early_stop: Option<EarlyStop>,
    /// When a client last showed that the robot is navigating.
    last_navigation: Option<Moment>,
    /// The results that the next poll returns.
    pub results_to_send: Vec<(RequestId, ActionResult)>,
}

struct RunningAction {
    action: Action,
    cancel: Arc<AtomicBool>,
}

/// An action whose path has been found and is being checked.
struct CheckedAction {
    action: Action,
    path: FoundPath,
    found_at: Moment,
}

impl ActionQueue {
    pub fn new() -> Self {
        Self {
            last_id: RequestId::default(),
            waiting: VecDeque::new(),
            running: None,
            checking: Vec::new(),
            workspace: Some(Box::default()),
            replanners: KeptReplanners::default(),
            placed_goals: PlacedGoals::default(),
            early_stop: None,
            last_navigation: None,
            results_to_send: Vec::new(),
        }
    }

    /// Whether any action is waiting, or being searched for or checked.
    pub fn is_busy(&self) -> bool {
        !self.waiting.is_empty() || self.running.is_some() || !self.checking.is_empty()
    }

    /// Whether the robot is on its way to a goal of an action.
    pub fn is_navigating(&self, now: Now) -> bool {
        self.last_navigation
            .is_some_and(|at| now.since(at) < NAVIGATION_TIMEOUT)
    }

    /// A client that asks whether its path is valid is still navigating.
    pub fn handle_path_check(&mut self, now: Now) {
        if self.is_navigating(now) {
            self.last_navigation = Some(now.moment());
        }
    }

    pub fn add(&mut self, goal: ActionGoal, context: &Context, updates: &UpdateQueue) -> RequestId {
        self.last_id.0 += 1;
        let required_revision = updates.required_revision(context.now);
        let action = Action::new(self.last_id, goal, context.now.moment(), required_revision);
        self.waiting.push_back(action);
        self.last_id
    }

    /// A cancelled action gets no result.
    pub fn cancel(&mut self, id: RequestId) {
        self.waiting.retain(|action| action.id != id);
        self.checking.retain(|checked| checked.action.id != id);
        if let Some(running) = &self.running
            && running.action.id == id
        {
            running.cancel.store(true, Ordering::Relaxed);
        }
    }

    /// Aborts every action that has no result yet.
    pub fn deactivate(&mut self, effects: &mut Effects) {
        let ids: Vec<RequestId> = self.unanswered().map(|action| action.id).collect();
        for id in ids {
            self.cancel(id);
            let message = "the planner was deactivated";
            let error = ActionError::new(ErrorCode::Unknown, "deactivated", message);
            self.abort(id, error, effects);
        }
        self.last_navigation = None;
        self.early_stop = None;
    }

    /// The actions that have neither a result nor been cancelled.
    fn unanswered(&self) -> impl Iterator<Item = &Action> {
        let checked = self.checking.iter().map(|checked| &checked.action);
        let running = self
            .running
            .iter()
            .filter(|running| !running.cancel.load(Ordering::Relaxed))
            .map(|running| &running.action);
        checked.chain(running).chain(&self.waiting)
    }

    /// Aborts an action that is keeping the robot on an old path which is no longer safe.
    fn abort_if_robot_must_stop(&mut self, context: &Context, effects: &mut Effects) {
        let late_id = self
            .unanswered()
            .find(|action| action.is_from_robot_and_older_than(MIN_PLANNING_TIME, context.now))
            .map(|action| action.id);
        if let Some(id) = late_id
            && let Some(early_stop) = &mut self.early_stop
            && let Some(error) = early_stop.reason_to_fail(context, &effects.updates)
        {
            early_stop.count_failure();
            self.cancel(id);
            self.abort(id, error, effects);
        }
    }

    /// Records that an action is about to get an error.
    fn count_failure(&mut self, action: &Action) {
        if action.starts_at_robot()
            && let Some(early_stop) = &mut self.early_stop
        {
            early_stop.count_failure();
        }
    }

    /// Sends the paths that have passed their check, aborts the actions that cannot be planned, and
    /// returns a search for the first action that can.
    pub fn poll(&mut self, context: &Context, effects: &mut Effects) -> Option<PlanJob> {
        for checked in std::mem::take(&mut self.checking) {
            self.check_found_path(checked, context, effects);
        }
        for mut action in std::mem::take(&mut self.waiting) {
            match action.prepare(&mut self.placed_goals, context, effects) {
                Ok(()) => self.waiting.push_back(action),
                Err(error) => {
                    self.count_failure(&action);
                    self.abort(action.id, error, effects);
                }
            }
        }
        self.abort_if_robot_must_stop(context, effects);
        // An action grows the costmap to its start and goal only once. So the costmap may shrink
        // only while no action is running or waiting.
        if !self.is_busy() {
            effects.shrink_costmap(context);
        }
        self.start_search(context)
    }

    fn start_search(&mut self, context: &Context) -> Option<PlanJob> {
        if self.running.is_some() {
            return None;
        }
        let snapshot = context.ready_snapshot().ok()?;
        let index = self
            .waiting
            .iter()
            .position(|action| action.can_be_planned_on(snapshot))?;
        let mut action = self.waiting.remove(index)?;
        action.search_count += 1;
        let poses = action.poses.as_ref()?;
        let (&goal, via) = poses.goals.split_last()?;

        let mut start = poses.start;
        let mut replanner = Box::default();
        if action.starts_at_robot() {
            // The robot may have moved while the action was waiting.
            start = context.tf_buffer.robot().unwrap_or(start);
            let settings = context.params.navigation();
            replanner = self.replanners.take(goal.point, settings, context.now);
            self.last_navigation = Some(context.now.moment());
        }
        let job = PlanJob {
            workspace: self.workspace.take()?,
            replanner,
            context: ReplanContext {
                snapshot: snapshot.clone(),
                now: context.now,
                via: via.to_vec(),
                is_driving: false,
                may_stop_here: false,
                map_keeps_changing: context.map_keeps_changing(),
                last_gear_change: context.gear_changes.last(),
                planner_id: Some(action.goal.planner_id.clone()),
            },
            start,
            goal,
            cancel: Arc::default(),
        };
        let cancel = job.cancel.clone();
        self.running = Some(RunningAction { action, cancel });
        Some(job)
    }

    /// While there is an active goal, an action neither makes the costmap forget marks nor replaces
    /// what RViz shows.
    pub fn handle_result(
        &mut self,
        result: PlanResult,
        has_active_goal: bool,
        context: &Context,
        effects: &mut Effects,
    ) {
        let job = result.job;
        self.workspace = Some(job.workspace);
        let Some(RunningAction { action, cancel }) = self.running.take() else {
            return;
        };
        if action.starts_at_robot() {
            self.replanners
                .keep(job.goal.point, job.replanner, context.now);
        }
        if cancel.load(Ordering::Relaxed) {
            return;
        }
        if !has_active_goal {
            effects.is_showing_action = true;
            effects.shown.start = (!action.starts_at_robot()).then_some(job.start);
            effects.shown.goal = Some(job.goal);
            effects.shown.blocker = result.decision.blocker();
            if let Some(age_s) = result.forget_marks_after_s
                && action.starts_at_robot()
            {
                effects.post_and_commit(CostmapUpdate::ForgetMarks { age_s }, context);
            }
        }
        match result.decision {
            Decision::Drive(plan) => {
                let checked = CheckedAction {
                    action,
                    path: FoundPath::new(
                        plan,
                        result.effort,
                        result.planning_time,
                        &job.context,
                        &effects.updates,
                    ),
                    found_at: context.now.moment(),
                };
                self.check_found_path(checked, context, effects);
            }
            Decision::Fail { leg, explanation } => {
                let status =
                    DiagnosticStatus::of_failure(&explanation, job.start, job.goal, result.effort);
                let error =
                    ActionError::from_plan_error(&explanation.error, leg, job.goal, &job.context);
                self.count_failure(&action);
                self.send_result(action.id, Err(error), status, effects);
            }
            Decision::Wait => unreachable!("the search of an action is not allowed to wait"),
        }
    }

    fn check_found_path(
        &mut self,
        mut checked: CheckedAction,
        context: &Context,
        effects: &mut Effects,
    ) {
        let id = checked.action.id;
        let mut robot = None;
        if checked.action.starts_at_robot() {
            robot = context.tf_buffer.robot().ok();
        }
        // If planning has become impossible, `Action::prepare` waits or gives the right error.
        if context.ready_snapshot().is_err() {
            self.waiting.push_front(checked.action);
            return;
        }
        let waited_s = context.now.seconds_since(checked.found_at);
        match checked.path.check(robot, context, &effects.updates) {
            PathCheck::Valid => {
                let path = checked.path;
                effects.sent_escapes.record(&path.monitor.plan);
                self.send_result(id, Ok(path.monitor.plan.clone()), path.status, effects);
                if checked.action.starts_at_robot() {
                    self.early_stop = Some(EarlyStop::new(path.monitor));
                }
            }
            PathCheck::Pending if waited_s < context.params.node().costmap_update_timeout => {
                self.checking.push(checked);
            }
            PathCheck::Pending => {
                let message = "the costmap is behind with a change that may block the path";
                self.send_timeout(&checked.action, message, effects);
            }
            PathCheck::Outdated if checked.action.search_count < MAX_SEARCHES => {
                checked.action.require_revision(effects.updates.committed);
                self.waiting.push_front(checked.action);
            }
            PathCheck::Outdated => {
                let message = "each path that was found was outdated before its search had ended";
                self.send_timeout(&checked.action, message, effects);
            }
            PathCheck::CannotRejoin => {
                let message = "the robot drove on during the search, and can no longer get onto \
                               the path that was found";
                self.send_timeout(&checked.action, message, effects);
            }
        }
    }

    /// After a timeout, Nav2's behaviour trees stop the robot and ask again.
    fn send_timeout(&mut self, action: &Action, message: &str, effects: &mut Effects) {
        let status = DiagnosticStatus::new(Level::Warning, "timeout", message);
        let error = ActionError::new(ErrorCode::Timeout, "timeout", message);
        self.count_failure(action);
        self.send_result(action.id, Err(error), status, effects);
    }

    /// Sends the result of a search. A client repeats its action every second, so only a change of
    /// the status is logged.
    fn send_result(
        &mut self,
        id: RequestId,
        result: ActionResult,
        status: DiagnosticStatus,
        effects: &mut Effects,
    ) {
        effects.diagnostics.set_and_log_change("actions", status);
        self.results_to_send.push((id, result));
    }

    /// Ends an action that could not be planned at all. That is always logged.
    fn abort(&mut self, id: RequestId, error: ActionError, effects: &mut Effects) {
        let status = DiagnosticStatus::new(Level::Error, error.status, &error.message);
        effects.diagnostics.set_and_log("actions", status);
        self.results_to_send.push((id, Err(error)));
    }
}
