//! The active goal: planned, watched and planned again until it is reached.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::course::{Course, Occasion, Verdict};
use super::frames::{FrameError, StampedPose, Target};
use super::guard::Guard;
use super::health::Hold;
use super::report::{Level, Report};
use super::search::{Search, Searched};
use super::situation::Situation;
use super::time::Moment;
use super::world::{Change, Revision, Snapshot};
use crate::grid::Pose;
use crate::params::Params;
use crate::planner::{PlanError, Planner};

const REPLAN_PERIOD: Duration = Duration::from_secs(1);
/// While the robot stands, how soon changed costs are tried.
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// A robot that keeps straying gets new paths no faster than this.
const MIN_PERIOD: Duration = Duration::from_millis(50);

pub(super) struct Pursuit {
    goal: Option<Goal>,
    /// The path that the robot is following. It may be for an earlier goal.
    driving: Option<Guard>,
    /// Away while it searches.
    planner: Option<Box<Planner>>,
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
    course: Option<Box<Course>>,
    /// Also tells this pursuit's searches from those of earlier ones.
    cancel: Arc<AtomicBool>,
    /// Nothing since the last goal message, or since a hold.
    attempt: Option<Attempt>,
    /// Once a search is due, the revision that it waits for.
    needs: Option<Revision>,
    found: Option<Found>,
    told: Told,
    has_reported: bool,
}

/// What the robot was told since the last goal message.
#[derive(Clone, Copy, Default, PartialEq)]
enum Told {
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
struct Found {
    path: Guard,
    target: Target,
    report: Report,
    needs: Revision,
}

impl Default for Pursuit {
    fn default() -> Self {
        Self { goal: None, driving: None, planner: Some(Box::default()), held_since: None, paths: Vec::new() }
    }
}

impl Pursuit {
    pub fn has_goal(&self) -> bool {
        self.goal.is_some()
    }

    /// A goal near the last one continues its pursuit. Any other, even a bad one, replaces it.
    pub fn set_goal(&mut self, stated: StampedPose, situation: &Situation) {
        let (target, tolerance) =
            (situation.frames.locate(&stated).ok(), situation.params.flat.pursuit.xy_goal_tolerance);
        let is_near = |goal: &Goal| {
            goal.target.zip(target).is_some_and(|(a, b)| a.point.distance(b.point) <= tolerance)
        };
        if let Some(goal) = self.goal.as_mut().filter(|goal| is_near(goal)) {
            (goal.target, goal.attempt) = (target, None);
            if goal.told == Told::Stop {
                goal.told = Told::Nothing;
            }
        } else {
            self.drop_goal();
            self.goal = Some(Goal { stated, target, course: Some(Box::default()), ..Goal::default() });
        }
    }

    /// True if there was a goal. Even after arrival the robot is stopped, since the controller
    /// may still be on its final approach.
    pub fn cancel(&mut self, situation: &mut Situation) -> bool {
        let had_goal = self.drop_goal();
        self.stop();
        (self.held_since, situation.blocker) = (None, None);
        situation.journal.announce("goal", Report::new(Level::Info, "cancelled", "cancelled"));
        had_goal
    }

    fn drop_goal(&mut self) -> bool {
        self.goal.take().inspect(|goal| goal.cancel.store(true, Ordering::Relaxed)).is_some()
    }

    /// Does what is due now, and returns a search if one is.
    pub fn advance(&mut self, situation: &mut Situation) -> Option<Search> {
        let goal = self.goal.as_mut()?;
        let robot = situation.frames.robot();
        if let Some(path) = &mut self.driving {
            path.look(situation, robot.as_ref().ok().copied());
        }
        let search = match goal.inputs(situation, robot) {
            Ok((target, robot)) => self.pursue(target, robot, situation),
            Err(hold) => {
                self.hold(&hold, situation);
                None
            }
        };
        if let Some(why) = self.driving.as_ref().and_then(|path| path.alarm(situation.now)) {
            let message = format!("the robot is stopped until it has a new path, because {why}");
            self.fail(Report::new(Level::Warning, "replanning", message), situation);
        }
        search
    }

    fn pursue(&mut self, target: Target, robot: Pose, situation: &mut Situation) -> Option<Search> {
        self.held_since = None;
        self.send_found(robot, situation);
        let goal = self.goal.as_mut()?;
        if let Some(path) = &self.driving
            && goal.told == Told::PathTo(target)
            && goal.attempt.is_some()
            && path.is_finished(robot, target.yaw.is_some(), &situation.params)
        {
            self.arrive(path.plan.goal_offset, situation);
            return None;
        }

        situation.cover([target.point, robot.position()]);
        let snapshot = situation.snapshot.as_ref()?;
        let is_free = self.planner.is_some() && goal.found.is_none();
        if !(is_free && goal.is_due(self.driving.as_ref(), snapshot, situation))
            || snapshot.revision < *goal.needs.get_or_insert(situation.backlog.promised)
        {
            return None;
        }
        let (at, params, costs) = (situation.now.moment(), snapshot.params.clone(), snapshot.costs_revision);
        (goal.attempt, goal.needs) = (Some(Attempt { at, params, costs }), None);
        Some(Search {
            planner: self.planner.take()?,
            course: goal.course.take().unwrap_or_default(),
            occasion: Occasion {
                snapshot: snapshot.clone(),
                now: situation.now,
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

    pub fn finish(&mut self, Searched { search, verdict, forget }: Searched, situation: &mut Situation) {
        let effort = self.planner.insert(search.planner).effort();
        let Some(goal) = self.goal.as_mut().filter(|goal| Arc::ptr_eq(&goal.cancel, &search.cancel)) else {
            return;
        };
        situation.blocker = goal.course.insert(search.course).blocker(&verdict);
        if let Some(unseen_for) = forget {
            situation.post(Change::Forget(unseen_for));
        }
        match verdict {
            _ if self.held_since.is_some() => {}
            Verdict::Drive(plan) => {
                let report = Report::of_plan(&plan, effort);
                let path = Guard::new(plan, search.occasion.snapshot.revision);
                goal.found =
                    Some(Found { path, target: search.goal, report, needs: situation.backlog.promised });
            }
            Verdict::Wait => {
                let message = "the route is blocked and the way round is long, so the robot waits a moment";
                self.fail(Report::new(Level::Info, "waiting_for_way", message), situation);
            }
            Verdict::Fail(_, PlanError::Cancelled) => {}
            Verdict::Fail(_, error) => {
                self.fail(Report::of_failure(&error, situation.blocker.as_ref(), effort), situation);
                // Now that the robot stands, there is time to find what is in its way, and say so.
                if let Some(goal) = self.goal.as_mut().filter(|_| search.occasion.is_urgent) {
                    (goal.attempt, goal.has_reported) = (None, false);
                }
            }
        }
    }

    /// The world may have moved on during the search.
    fn send_found(&mut self, robot: Pose, situation: &mut Situation) {
        let Some(goal) = &mut self.goal else { return };
        let Some(found) = &mut goal.found else { return };
        found.path.look(situation, Some(robot));
        if found.path.is_blocked() || found.path.cannot_rejoin {
            (goal.found, goal.attempt) = (None, None);
        }
        let is_ready =
            |found: &mut Found| situation.backlog.applied >= found.needs && !found.path.is_in_doubt();
        let Some(found) = goal.found.take_if(is_ready) else { return };
        self.paths.push(found.path.plan.poses.clone());
        (self.driving, goal.told) = (Some(found.path), Told::PathTo(found.target));
        goal.report(found.report, situation);
    }

    /// It sends no stop, so that the controller can finish its approach.
    fn arrive(&mut self, goal_offset: f64, situation: &mut Situation) {
        let report = if goal_offset > 0.0 {
            let message = format!("reached the nearest reachable point, {goal_offset:.2} m from the goal");
            Report::new(Level::Warning, "reached", message)
        } else {
            Report::new(Level::Info, "reached", "reached")
        };
        situation.journal.report("goal", report);
        self.driving = None;
        self.drop_goal();
    }

    /// Gives a missing input `transform_tolerance` to come. After that the robot must not drive
    /// on, and a goal in a frame that a working TF does not know has failed.
    fn hold(&mut self, hold: &Hold, situation: &mut Situation) {
        let Some(goal) = &mut self.goal else { return };
        (goal.attempt, goal.found) = (None, None);
        let held_for = situation.now.seconds_since(*self.held_since.get_or_insert(situation.now.moment()));
        if let Hold::Frame(FrameError::Malformed(_)) = hold {
            self.fail(Report::new(Level::Error, hold.status(), format!("goal_pose: {hold}")), situation);
            (self.goal, self.held_since) = (None, None);
        } else if !hold.may_pass() {
            self.fail(Report::new(Level::Error, hold.status(), hold), situation);
        } else if held_for >= situation.params.flat.frames.transform_tolerance {
            let report = Report::new(Level::Warning, hold.status(), format!("the goal is kept, but {hold}"));
            if self.driving.is_some() || goal.target.is_none() && situation.frames.robot().is_ok() {
                self.fail(report, situation);
            } else {
                goal.report(report, situation);
            }
        }
    }

    /// The robot is stopped once for each goal message.
    fn fail(&mut self, report: Report, situation: &mut Situation) {
        let Some(goal) = &mut self.goal else { return };
        goal.report(report, situation);
        if std::mem::replace(&mut goal.told, Told::Stop) != Told::Stop {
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
        situation: &Situation,
        robot: Result<Pose, FrameError>,
    ) -> Result<(Target, Pose), Hold> {
        situation.health.settings_allow_planning()?;
        let target = self.target.map_or_else(|| situation.frames.locate(&self.stated), Ok)?;
        self.target = Some(target);
        situation.ready()?;
        Ok((target, robot?))
    }

    fn is_due(&self, driving: Option<&Guard>, snapshot: &Snapshot, situation: &Situation) -> bool {
        let Some(attempt) = &self.attempt else { return true };
        let waited = situation.now.since(attempt.at);
        waited >= REPLAN_PERIOD
            || !Arc::ptr_eq(&attempt.params, &snapshot.params)
            || match driving {
                Some(path) => path.needs_replacing() && (path.is_blocked() || waited >= MIN_PERIOD),
                None => snapshot.costs_revision > attempt.costs && waited >= RETRY_PERIOD,
            }
    }

    /// Logs the first word on each goal, and after that only changes.
    fn report(&mut self, report: Report, situation: &mut Situation) {
        if std::mem::replace(&mut self.has_reported, true) {
            situation.journal.report("goal", report);
        } else {
            situation.journal.announce("goal", report);
        }
    }
}
