//! The active goal: planned, watched and planned again until it is reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::path_monitor::PathMonitor;
use super::replanner::{Decision, ReplanContext, Replanner};
use crate::config::Level;
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::inputs::tf_buffer::{FrameError, StampedPose, Target};
use crate::engine::plan_job::{PlanJob, PlanResult};
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::readiness::NotReady;
use crate::engine::time::Moment;
use crate::grid::Pose;
use crate::params::Params;
use crate::planner::{PlanError, Workspace};

const REPLAN_PERIOD: Duration = Duration::from_secs(1);
/// While the robot stands, how soon changed costs are tried.
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// A robot that keeps straying gets new paths no faster than this.
const MIN_PERIOD: Duration = Duration::from_millis(50);

pub(crate) struct ActiveGoal {
    goal: Option<Goal>,
    /// The path that the robot is following. It may be for an earlier goal.
    driving: Option<PathMonitor>,
    /// Away while it searches.
    workspace: Option<Box<Workspace>>,
    /// Since when planning has not been possible. New goals do not restart this.
    held_since: Option<Moment>,
    /// For the robot, and not yet handed out. An empty path means stop.
    pub paths: Vec<Vec<Pose>>,
}

#[derive(Default)]
struct Goal {
    stated: StampedPose,
    /// The goal is transformed once, so that it stays put when its frame drifts.
    target: Option<Target>,
    /// Away while it is searched with.
    replanner: Option<Box<Replanner>>,
    /// Also tells this pursuit's searches from those of earlier ones.
    cancel: Arc<AtomicBool>,
    /// Nothing since the last goal message, or since a hold.
    attempt: Option<Attempt>,
    /// Once a search is due, the revision that it waits for.
    needs: Option<Revision>,
    found: Option<Candidate>,
    told: LastPublished,
    has_reported: bool,
}

/// What the robot was told since the last goal message.
#[derive(Clone, Copy, Default, PartialEq)]
enum LastPublished {
    #[default]
    Nothing,
    PathTo(Target),
    Stop,
}

/// The last search that was started.
struct Attempt {
    at: Moment,
    params: Arc<Params>,
    costs: Revision,
}

/// A path that is sent once it has been checked against all that was promised during its search.
struct Candidate {
    path: PathMonitor,
    target: Target,
    report: DiagnosticStatus,
    needs: Revision,
}

impl Default for ActiveGoal {
    fn default() -> Self {
        Self {
            goal: None,
            driving: None,
            workspace: Some(Box::default()),
            held_since: None,
            paths: Vec::new(),
        }
    }
}

impl ActiveGoal {
    pub fn has_goal(&self) -> bool {
        self.goal.is_some()
    }

    /// A goal near the last one continues its pursuit. Any other, even a bad one, replaces it.
    pub fn set_goal(&mut self, stated: StampedPose, context: &Context) {
        let (target, tolerance) = (
            context.frames.locate(&stated).ok(),
            context.params.navigation().xy_goal_tolerance,
        );
        let is_near = |goal: &Goal| {
            goal.target
                .zip(target)
                .is_some_and(|(a, b)| a.point.distance(b.point) <= tolerance)
        };
        if let Some(goal) = self.goal.as_mut().filter(|goal| is_near(goal)) {
            (goal.target, goal.attempt) = (target, None);
            if goal.told == LastPublished::Stop {
                goal.told = LastPublished::Nothing;
            }
        } else {
            self.drop_goal();
            self.goal = Some(Goal {
                stated,
                target,
                replanner: Some(Box::default()),
                ..Goal::default()
            });
        }
    }

    /// True if there was a goal. Even after arrival the robot is stopped, since the controller
    /// may still be on its final approach.
    pub fn cancel(&mut self, context: &mut Context) -> bool {
        let had_goal = self.drop_goal();
        self.stop();
        (self.held_since, context.blocker) = (None, None);
        context.journal.announce(
            "goal",
            DiagnosticStatus::new(Level::Info, "cancelled", "cancelled"),
        );
        had_goal
    }

    fn drop_goal(&mut self) -> bool {
        self.goal
            .take()
            .inspect(|goal| goal.cancel.store(true, Ordering::Relaxed))
            .is_some()
    }

    /// Does what is due now, and returns a search if one is.
    pub fn advance(&mut self, context: &mut Context) -> Option<PlanJob> {
        let goal = self.goal.as_mut()?;
        let robot = context.frames.robot();
        if let Some(path) = &mut self.driving {
            path.update(context, robot.as_ref().ok().copied());
        }
        let job = match goal.inputs(context, robot) {
            Ok((target, robot)) => self.pursue(target, robot, context),
            Err(hold) => {
                self.hold(&hold, context);
                None
            }
        };
        if let Some(why) = self
            .driving
            .as_ref()
            .and_then(|path| path.stop_reason(context.now))
        {
            let message = format!("the robot is stopped until it has a new path, because {why}");
            self.fail(
                DiagnosticStatus::new(Level::Warning, "replanning", message),
                context,
            );
        }
        job
    }

    fn pursue(&mut self, target: Target, robot: Pose, context: &mut Context) -> Option<PlanJob> {
        self.held_since = None;
        self.send_found(robot, context);
        let goal = self.goal.as_mut()?;
        if let Some(path) = &self.driving
            && goal.told == LastPublished::PathTo(target)
            && goal.attempt.is_some()
            && path.has_arrived(robot, target.yaw.is_some(), &context.params)
        {
            self.arrive(path.plan.goal_offset, context);
            return None;
        }

        context.cover([target.point, robot.position()]);
        let snapshot = context.snapshot.as_ref()?;
        let is_free = self.workspace.is_some() && goal.found.is_none();
        if !(is_free && goal.is_due(self.driving.as_ref(), snapshot, context))
            || snapshot.revision < *goal.needs.get_or_insert(context.updates.committed)
        {
            return None;
        }
        let (at, params, costs) = (
            context.now.moment(),
            snapshot.params.clone(),
            snapshot.costs_revision,
        );
        (goal.attempt, goal.needs) = (Some(Attempt { at, params, costs }), None);
        Some(PlanJob {
            workspace: self.workspace.take()?,
            replanner: goal.replanner.take().unwrap_or_default(),
            context: ReplanContext {
                snapshot: snapshot.clone(),
                now: context.now,
                via: Vec::new(),
                may_wait: true,
                is_urgent: self.driving.is_some(),
                planner_id: None,
            },
            start: robot,
            goal: target,
            cancel: goal.cancel.clone(),
        })
    }

    pub fn finish(
        &mut self,
        PlanResult {
            job,
            decision,
            forget_marks_after_s,
            effort,
        }: PlanResult,
        context: &mut Context,
    ) {
        self.workspace = Some(job.workspace);
        let Some(goal) = self
            .goal
            .as_mut()
            .filter(|goal| Arc::ptr_eq(&goal.cancel, &job.cancel))
        else {
            return;
        };
        goal.replanner = Some(job.replanner);
        context.blocker = decision.blocker();
        if let Some(unseen_for) = forget_marks_after_s {
            context.post(CostmapUpdate::ForgetMarks { age_s: unseen_for });
        }
        match decision {
            _ if self.held_since.is_some() => {}
            Decision::Drive(plan) => {
                let report = DiagnosticStatus::of_plan(&plan, effort);
                let path = PathMonitor::new(plan, None, job.context.snapshot.revision);
                goal.found = Some(Candidate {
                    path,
                    target: job.goal,
                    report,
                    needs: context.updates.committed,
                });
            }
            Decision::Wait => {
                let message =
                    "the route is blocked and the way round is long, so the robot waits a moment";
                self.fail(
                    DiagnosticStatus::new(Level::Info, "waiting_for_way", message),
                    context,
                );
            }
            Decision::Fail { explanation, .. } if explanation.error == PlanError::Cancelled => {}
            Decision::Fail { explanation, .. } => {
                let error = explanation.error;
                self.fail(
                    DiagnosticStatus::of_failure(&error, context.blocker.as_ref(), effort),
                    context,
                );
                // Now that the robot stands, there is time to find what is in its way, and say so.
                if let Some(goal) = self.goal.as_mut().filter(|_| job.context.is_urgent) {
                    (goal.attempt, goal.has_reported) = (None, false);
                }
            }
        }
    }

    /// The world may have moved on during the search.
    fn send_found(&mut self, robot: Pose, context: &mut Context) {
        let Some(goal) = &mut self.goal else { return };
        let Some(found) = &mut goal.found else { return };
        found.path.update(context, Some(robot));
        if found.path.is_blocked() || !found.path.can_rejoin() {
            (goal.found, goal.attempt) = (None, None);
        }
        let is_ready = |found: &mut Candidate| {
            context.updates.applied >= found.needs && !found.path.may_be_blocked()
        };
        let Some(found) = goal.found.take_if(is_ready) else {
            return;
        };
        self.paths.push(found.path.plan.poses.clone());
        (self.driving, goal.told) = (Some(found.path), LastPublished::PathTo(found.target));
        goal.report(found.report, context);
    }

    /// It sends no stop, so that the controller can finish its approach.
    fn arrive(&mut self, goal_offset: f64, context: &mut Context) {
        let report = if goal_offset > 0.0 {
            let message =
                format!("reached the nearest reachable point, {goal_offset:.2} m from the goal");
            DiagnosticStatus::new(Level::Warning, "reached", message)
        } else {
            DiagnosticStatus::new(Level::Info, "reached", "reached")
        };
        context.journal.report("goal", report);
        self.driving = None;
        self.drop_goal();
    }

    /// Gives a missing input `transform_tolerance` to come. After that the robot must not drive
    /// on, and a goal in a frame that a working TF does not know has failed.
    fn hold(&mut self, hold: &NotReady, context: &mut Context) {
        let Some(goal) = &mut self.goal else { return };
        (goal.attempt, goal.found) = (None, None);
        let held_for = context
            .now
            .seconds_since(*self.held_since.get_or_insert(context.now.moment()));
        if let NotReady::Frame(FrameError::Malformed(_)) = hold {
            self.fail(
                DiagnosticStatus::new(Level::Error, hold.status(), format!("goal_pose: {hold}")),
                context,
            );
            (self.goal, self.held_since) = (None, None);
        } else if !hold.may_pass() {
            self.fail(
                DiagnosticStatus::new(Level::Error, hold.status(), hold),
                context,
            );
        } else if held_for >= context.params.frames().transform_tolerance {
            let report = DiagnosticStatus::new(
                Level::Warning,
                hold.status(),
                format!("the goal is kept, but {hold}"),
            );
            if self.driving.is_some() || goal.target.is_none() && context.frames.robot().is_ok() {
                self.fail(report, context);
            } else {
                goal.report(report, context);
            }
        }
    }

    /// The robot is stopped once for each goal message.
    fn fail(&mut self, report: DiagnosticStatus, context: &mut Context) {
        let Some(goal) = &mut self.goal else { return };
        goal.report(report, context);
        if std::mem::replace(&mut goal.told, LastPublished::Stop) != LastPublished::Stop {
            self.stop();
        }
    }

    fn stop(&mut self) {
        self.paths.push(Vec::new());
        self.driving = None;
    }
}

impl Goal {
    fn inputs(
        &mut self,
        context: &Context,
        robot: Result<Pose, FrameError>,
    ) -> Result<(Target, Pose), NotReady> {
        context.health.settings_allow_planning()?;
        let target = self
            .target
            .map_or_else(|| context.frames.locate(&self.stated), Ok)?;
        self.target = Some(target);
        context.ready()?;
        Ok((target, robot?))
    }

    fn is_due(
        &self,
        driving: Option<&PathMonitor>,
        snapshot: &Snapshot,
        context: &Context,
    ) -> bool {
        let Some(attempt) = &self.attempt else {
            return true;
        };
        let waited = context.now.since(attempt.at);
        waited >= REPLAN_PERIOD
            || !Arc::ptr_eq(&attempt.params, &snapshot.params)
            || match driving {
                Some(path) => path.needs_replacing() && (path.is_blocked() || waited >= MIN_PERIOD),
                None => snapshot.costs_revision > attempt.costs && waited >= RETRY_PERIOD,
            }
    }

    /// Logs the first word on each goal, and after that only changes.
    fn report(&mut self, report: DiagnosticStatus, context: &mut Context) {
        if std::mem::replace(&mut self.has_reported, true) {
            context.journal.report("goal", report);
        } else {
            context.journal.announce("goal", report);
        }
    }
}
