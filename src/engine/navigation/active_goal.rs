//! Navigates to the goal from `goal_pose`: plans a path, monitors it, and plans again until the
//! robot arrives.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::arrival;
use super::found_path::{FoundPath, PathCheck};
use super::goal_state::{GoalPose, GoalState, LastPublished, Phase};
use super::path_monitor::PathMonitor;
use super::replanner::{Decision, ReplanContext};
use crate::config::Level;
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::effects::Effects;
use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::plan_job::{PlanJob, PlanResult};
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::readiness::NotReady;
use crate::engine::time::Moment;
use crate::engine::view::ShownRequest;
use crate::grid::Pose;
use crate::planner::{Goal, PlanError, Workspace};

pub(crate) struct ActiveGoal {
    state: Option<GoalState>,
    /// The path that the robot is driving. It may lead to an earlier goal.
    driven_path: Option<PathMonitor>,
    /// `None` while a search job owns the workspace.
    workspace: Option<Box<Workspace>>,
    /// Since when planning has not been possible. A new goal does not reset this.
    not_ready_since: Option<Moment>,
    /// The paths that wait for the engine to publish them. An empty path stops the robot.
    pub paths_to_publish: Vec<Vec<Pose>>,
}

impl ActiveGoal {
    pub fn new() -> Self {
        Self {
            state: None,
            driven_path: None,
            workspace: Some(Box::default()),
            not_ready_since: None,
            paths_to_publish: Vec::new(),
        }
    }

    pub fn has_goal(&self) -> bool {
        self.state.is_some()
    }

    /// Whether there is a goal for which nothing has been reported yet.
    pub fn awaits_first_result(&self) -> bool {
        self.state.as_ref().is_some_and(|state| !state.has_reported)
    }

    /// The goal in the global frame. `None` if there is none, or if TF has not placed it yet.
    pub fn goal(&self) -> Option<Goal> {
        match self.state.as_ref()?.pose {
            GoalPose::Global(goal) => Some(goal),
            GoalPose::AsReceived(_) => None,
        }
    }

    /// A goal within `xy_goal_tolerance` of the current one only moves it, so that the robot keeps
    /// its path. Any other goal replaces the current one, even if it is not valid.
    pub fn set_goal(&mut self, pose: StampedPose, context: &Context) {
        let new_pose = match context.tf_buffer.to_global(&pose) {
            Ok(goal) => GoalPose::Global(goal),
            Err(_) => GoalPose::AsReceived(pose),
        };
        let tolerance_m = context.params.navigation().xy_goal_tolerance;
        if let Some(state) = &mut self.state
            && let GoalPose::Global(old) = state.pose
            && let GoalPose::Global(new) = new_pose
            && old.point.distance(new.point) <= tolerance_m
        {
            state.pose = new_pose;
            state.last_search = None;
            // A path is published for every goal message, even if it is another empty one.
            if state.last_published == LastPublished::Stop {
                state.last_published = LastPublished::Nothing;
            }
        } else {
            self.drop_goal();
            self.state = Some(GoalState::new(new_pose));
        }
    }

    /// Returns true if there was a goal. The robot is stopped in any case, because after arrival
    /// its controller may still be driving the last few centimetres.
    pub fn cancel(&mut self, effects: &mut Effects) -> bool {
        let had_goal = self.has_goal();
        self.drop_goal();
        self.stop_robot();
        self.not_ready_since = None;
        effects.shown = ShownRequest::default();
        effects.is_showing_action = false;
        let status = DiagnosticStatus::new(Level::Info, "cancelled", "cancelled");
        effects.diagnostics.set_and_log("goal", status);
        had_goal
    }

    /// Monitors the robot's path, publishes a new one that is ready, and returns a search if one
    /// is due.
    pub fn poll(&mut self, context: &Context, effects: &mut Effects) -> Option<PlanJob> {
        let state = self.state.as_mut()?;
        let robot = context.tf_buffer.robot();
        if let Some(path) = &mut self.driven_path {
            path.update(robot.as_ref().ok().copied(), context, &effects.updates);
        }
        let job = match planning_inputs(state, robot, context) {
            Ok((goal, robot)) => self.navigate(goal, robot, context, effects),
            Err(reason) => {
                self.handle_not_ready(&reason, context, effects);
                None
            }
        };
        if let Some(path) = &self.driven_path
            && let Some(reason) = path.stop_reason(context.now)
        {
            let message = format!("the robot is stopped until it has a new path, because {reason}");
            let status = DiagnosticStatus::new(Level::Warning, "replanning", message);
            self.report_and_stop(status, effects);
        }
        job
    }

    fn navigate(
        &mut self,
        goal: Goal,
        robot: Pose,
        context: &Context,
        effects: &mut Effects,
    ) -> Option<PlanJob> {
        self.not_ready_since = None;
        self.check_found_path(robot, context, effects);
        if self.has_arrived(goal, robot, context) {
            self.finish_goal(effects);
            return None;
        }
        if let Some(path) = &self.driven_path
            && must_give_way(path, robot, context, effects)
        {
            self.give_way(effects);
        }
        effects.grow_to_include([goal.point, robot.position()], context);
        self.start_search_if_due(goal, robot, context, effects)
    }

    /// Publishes the path that the last search found, if it passes its check.
    fn check_found_path(&mut self, robot: Pose, context: &Context, effects: &mut Effects) {
        let Some(state) = &mut self.state else { return };
        match std::mem::replace(&mut state.phase, Phase::Idle) {
            Phase::Checking(mut found, goal) => {
                match found.check(Some(robot), context, &effects.updates) {
                    PathCheck::Pending => state.phase = Phase::Checking(found, goal),
                    PathCheck::Outdated | PathCheck::CannotRejoin => state.search_again(),
                    PathCheck::Valid if must_give_way(&found.monitor, robot, context, effects) => {
                        self.give_way(effects);
                    }
                    PathCheck::Valid => {
                        self.paths_to_publish.push(found.monitor.plan.poses.clone());
                        effects.sent_escapes.record(&found.monitor.plan);
                        self.driven_path = Some(found.monitor);
                        state.last_published = LastPublished::PathTo(goal);
                        state.report(found.status, &mut effects.diagnostics);
                    }
                }
            }
            other => state.phase = other,
        }
    }

    /// Whether the robot is at the end of a path that was planned for the latest goal message.
    fn has_arrived(&self, goal: Goal, robot: Pose, context: &Context) -> bool {
        let (Some(state), Some(path)) = (&self.state, &self.driven_path) else {
            return false;
        };
        state.last_published == LastPublished::PathTo(goal)
            && state.last_search.is_some()
            && path.has_arrived(robot, goal.heading.is_some(), &context.params)
    }

    /// No stop is published, so that the controller can finish its approach.
    fn finish_goal(&mut self, effects: &mut Effects) {
        let path = self.driven_path.take();
        let goal_offset = path.map_or(0.0, |path| path.plan.goal_offset);
        let status = if goal_offset > 0.0 {
            let message =
                format!("reached the nearest reachable point, {goal_offset:.2} m from the goal");
            DiagnosticStatus::new(Level::Warning, "reached", message)
        } else {
            DiagnosticStatus::new(Level::Info, "reached", "reached")
        };
        effects.diagnostics.set_and_log_change("goal", status);
        self.drop_goal();
    }

    fn start_search_if_due(
        &mut self,
        goal: Goal,
        robot: Pose,
        context: &Context,
        effects: &Effects,
    ) -> Option<PlanJob> {
        let state = self.state.as_mut()?;
        let snapshot = context.snapshot.as_ref()?;
        let required_revision = match state.phase {
            Phase::Idle => effects.updates.committed,
            Phase::WaitingForCostmap(revision) => revision,
            Phase::Searching | Phase::Checking(..) => return None,
        };
        // The cancelled search of an earlier goal may still own the workspace.
        if self.workspace.is_none()
            || !state.is_search_due(self.driven_path.as_ref(), snapshot, context.now)
        {
            return None;
        }
        if snapshot.revision < required_revision {
            state.phase = Phase::WaitingForCostmap(required_revision);
            return None;
        }
        state.begin_search(snapshot, context.now);
        Some(PlanJob {
            workspace: self.workspace.take()?,
            replanner: std::mem::take(&mut state.replanner),
            context: ReplanContext {
                snapshot: snapshot.clone(),
                now: context.now,
                via: Vec::new(),
                is_driving: self.driven_path.is_some(),
                may_stop_here: may_stop_at(robot, goal, self.driven_path.as_ref(), context),
                map_keeps_changing: context.map_keeps_changing(),
                last_gear_change: context.gear_changes.last(),
                planner_id: None,
            },
            start: robot,
            goal,
            cancel: state.cancel.clone(),
        })
    }

    pub fn handle_result(&mut self, result: PlanResult, context: &Context, effects: &mut Effects) {
        let job = result.job;
        self.workspace = Some(job.workspace);
        let Some(state) = &mut self.state else { return };
        let is_for_earlier_goal = !Arc::ptr_eq(&state.cancel, &job.cancel);
        if is_for_earlier_goal {
            return;
        }
        state.phase = Phase::Idle;
        state.replanner = job.replanner;
        effects.shown.blocker = result.decision.blocker();
        if let Some(age_s) = result.forget_marks_after_s {
            effects.post(CostmapUpdate::ForgetMarks { age_s }, context);
        }
        if self.not_ready_since.is_some() {
            return;
        }
        if self.can_stop_where_it_is(&result.decision, job.goal, context) {
            self.stop_robot();
            effects.shown.blocker = None;
            self.finish_goal(effects);
            return;
        }
        let Some(state) = &mut self.state else { return };
        match result.decision {
            Decision::Drive(plan) => {
                let found = FoundPath::new(
                    plan,
                    result.effort,
                    result.planning_time,
                    &job.context,
                    &effects.updates,
                );
                state.phase = Phase::Checking(Box::new(found), job.goal);
            }
            Decision::Wait => {
                let message = Decision::WAIT_MESSAGE;
                let status = DiagnosticStatus::new(Level::Info, "waiting_for_way", message);
                self.report_and_stop(status, effects);
            }
            Decision::Fail { explanation, .. } if explanation.error == PlanError::Cancelled => {}
            Decision::Fail { explanation, .. } => {
                let status =
                    DiagnosticStatus::of_failure(&explanation, job.start, job.goal, result.effort);
                self.report_and_stop(status, effects);
                // While the robot drives, a failed search does not work out which obstacle is in
                // the way. Now that the robot has stopped, another search can identify that
                // obstacle, and its result is logged.
                if job.context.is_driving
                    && let Some(state) = &mut self.state
                {
                    state.search_again();
                    // The message for a place outside the map gains nothing from that search.
                    state.must_log_next_status = !matches!(
                        explanation.error,
                        PlanError::StartOutsideMap(_) | PlanError::GoalOutsideMap(_)
                    );
                }
            }
        }
    }

    /// Whether the robot is within the goal's tolerances, but could get onto the goal only by
    /// leaving them, by going back and forth, or not at all. For example, the robot may have
    /// stopped just past its goal in a one-way aisle.
    fn can_stop_where_it_is(&self, decision: &Decision, goal: Goal, context: &Context) -> bool {
        let (Ok(robot), Some(state)) = (context.tf_buffer.robot(), &self.state) else {
            return false;
        };
        // The goal may have been sent again, and moved a little, during the search.
        let GoalPose::Global(latest_goal) = state.pose else {
            return false;
        };
        let has_short_path = match decision {
            Decision::Drive(plan) => {
                arrival::is_short_and_direct(&plan.poses, robot, &context.params)
            }
            Decision::Wait | Decision::Fail { .. } => false,
        };
        let path = self.driven_path.as_ref();
        !has_short_path
            && may_stop_at(robot, goal, path, context)
            && may_stop_at(robot, latest_goal, path, context)
    }

    /// A map or a transform that is missing gets `transform_tolerance` to arrive. Anything else
    /// that prevents planning stops the robot at once. Only a malformed goal is dropped.
    fn handle_not_ready(&mut self, reason: &NotReady, context: &Context, effects: &mut Effects) {
        let Some(state) = &mut self.state else { return };
        state.search_again();
        let since = *self.not_ready_since.get_or_insert(context.now.moment());
        if let NotReady::Frame(FrameError::Malformed(_)) = reason {
            let message = format!("goal_pose: {reason}");
            let status = DiagnosticStatus::new(Level::Error, reason.status(), message);
            self.report_and_stop(status, effects);
            self.drop_goal();
            self.not_ready_since = None;
        } else if !reason.may_arrive_soon() {
            self.report_and_stop(reason.to_status(Level::Error), effects);
        } else if context.now.seconds_since(since) >= context.params.frames().transform_tolerance {
            let message = format!("the goal is kept, but {reason}");
            let status = DiagnosticStatus::new(Level::Warning, reason.status(), message);
            // If the robot's pose is known but the goal cannot be transformed, the goal's frame is
            // probably wrong.
            let has_unknown_frame =
                matches!(state.pose, GoalPose::AsReceived(_)) && context.tf_buffer.robot().is_ok();
            if self.driven_path.is_some() || has_unknown_frame {
                self.report_and_stop(status, effects);
            } else {
                state.report(status, &mut effects.diagnostics);
            }
        }
    }

    fn give_way(&mut self, effects: &mut Effects) {
        let message = "something is moving just ahead, so the robot waits a moment";
        let status = DiagnosticStatus::new(Level::Info, "waiting_for_way", message);
        self.report_and_stop(status, effects);
    }

    /// Reports why the robot has no path, and publishes a stop unless that was the last message.
    fn report_and_stop(&mut self, status: DiagnosticStatus, effects: &mut Effects) {
        let Some(state) = &mut self.state else { return };
        state.report(status, &mut effects.diagnostics);
        if state.last_published != LastPublished::Stop {
            state.last_published = LastPublished::Stop;
            self.stop_robot();
        }
    }

    fn stop_robot(&mut self) {
        self.paths_to_publish.push(Vec::new());
        self.driven_path = None;
    }

    /// Forgets the goal and cancels its search. The robot keeps the path that it has.
    fn drop_goal(&mut self) {
        if let Some(state) = self.state.take() {
            state.cancel.store(true, Ordering::Relaxed);
        }
    }
}

/// Whether the robot is within the goal's tolerances, and not in the middle of a manoeuvre.
fn may_stop_at(robot: Pose, goal: Goal, path: Option<&PathMonitor>, context: &Context) -> bool {
    let is_manoeuvring = path.is_some_and(|path| path.has_cusp_ahead(&context.params));
    !is_manoeuvring && arrival::is_within_tolerances(robot, goal, context)
}

fn must_give_way(
    path: &PathMonitor,
    robot: Pose,
    context: &Context,
    effects: &mut Effects,
) -> bool {
    let shape = context.params.robot_shape();
    effects
        .give_way
        .must_wait(robot, path.poses_ahead(), shape, context.now)
}

/// The goal and the robot's pose in the global frame, or the first reason why there can be no plan.
fn planning_inputs(
    state: &mut GoalState,
    robot: Result<Pose, FrameError>,
    context: &Context,
) -> Result<(Goal, Pose), NotReady> {
    context.readiness.check_settings()?;
    let goal = state.global_pose(context);
    // A missing transform is given time to arrive. That must not delay the stop for a dead sensor.
    if matches!(goal, Err(FrameError::Missing(_))) {
        context.readiness.check_inputs()?;
    }
    let goal = goal?;
    context.ready_snapshot()?;
    Ok((goal, robot?))
}
