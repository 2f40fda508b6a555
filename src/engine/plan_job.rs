//! The job that plans one path, for the active goal or for an action.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::incidents::{Outcome, RecordedSearch, SearchRequest};
use super::navigation::replanner::{Decision, History, ReplanContext, Replanner};
use crate::block_astar::Stopwatch;
use crate::grid::{Point, Pose};
use crate::planner::{Effort, Goal, PlanError, Problem, Request, Workspace};

/// A search reads its stopwatch a few thousand times a second. Later readings are not recorded.
const MAX_RECORDED_READINGS: usize = 100_000;

/// The job owns the workspace and the replanner while it runs. Its result returns them.
pub(crate) struct PlanJob {
    pub workspace: Box<Workspace>,
    pub replanner: Box<Replanner>,
    pub context: ReplanContext,
    pub start: Pose,
    pub goal: Goal,
    /// Setting this flag stops the search.
    pub cancel: Arc<AtomicBool>,
}

pub(crate) struct PlanResult {
    pub job: PlanJob,
    pub decision: Decision,
    pub effort: Effort,
    /// How long the search took that found the path. For a kept path, that was an earlier one.
    pub planning_time: Duration,
    /// If this is set, the marks that no sensor has seen for this many seconds should be forgotten.
    pub forget_marks_after_s: Option<f64>,
    /// The line for the log, if a new path has replaced the kept one.
    pub route_change: Option<String>,
    /// What an incident needs of this search. `None` if it cannot become one.
    pub record: Option<RecordedSearch>,
}

impl PlanResult {
    /// Where the obstacle is that blocks the start. `None` unless the search failed for that cause.
    pub fn blocker_of_start(&self) -> Option<Point> {
        match &self.decision {
            Decision::Fail {
                leg: 0,
                explanation,
            } if matches!(explanation.error, PlanError::StartOccupied(_)) => {
                Some(explanation.blocker.as_ref()?.place)
            }
            _ => None,
        }
    }
}

impl PlanJob {
    pub fn run(mut self, elapsed: Stopwatch) -> PlanResult {
        let history = self.replanner.begin_search(&self.context);
        let kept_path = self.replanner.kept_path().cloned();
        let readings = RefCell::new(Vec::new());
        let recording_stopwatch = || {
            let reading = elapsed();
            let mut readings = readings.borrow_mut();
            if readings.len() < MAX_RECORDED_READINGS {
                readings.push(reading);
            }
            reading
        };
        let (decision, effort) = self.decide(history, &recording_stopwatch);
        // A path through waypoints is never kept, so it is always new.
        if !self.context.via.is_empty() {
            self.replanner.planning_time = None;
        }
        let planning_time = *self
            .replanner
            .planning_time
            .get_or_insert(effort.total_time);
        let request = SearchRequest {
            start: self.start,
            goal: self.goal,
            via: self.context.via.clone(),
            planner_id: self.context.planner_id.clone(),
            is_driving: self.context.is_driving,
            may_stop_here: self.context.may_stop_here,
            map_keeps_changing: self.context.map_keeps_changing,
            kept_path,
            history,
            stopwatch_readings: readings.into_inner(),
        };
        PlanResult {
            record: self.record(request, &decision),
            route_change: self.replanner.route_change.take(),
            forget_marks_after_s: self.replanner.update_recovery(&decision, &self.context),
            job: self,
            decision,
            effort,
            planning_time,
        }
    }

    /// The search itself. The replay of an incident calls this too.
    pub fn decide(&mut self, history: History, elapsed: Stopwatch) -> (Decision, Effort) {
        let landmarks = self.context.snapshot.landmarks.take();
        let problem = Problem {
            costmap: &self.context.snapshot.costmap,
            config: self.context.config(),
            request: Request::new(self.start, self.goal.point)
                .heading(self.goal.heading)
                .cancel_on(&self.cancel),
            elapsed,
        };
        self.workspace.run_request(landmarks, elapsed, |workspace| {
            self.replanner
                .decide(workspace, &problem, &self.context, history)
        })
    }

    /// Returns `None` if incidents are turned off, or if this search could not be repeated: it was
    /// cancelled, it took an earlier failure from the cache, or its request is not a number.
    fn record(&self, request: SearchRequest, decision: &Decision) -> Option<RecordedSearch> {
        let snapshot = &self.context.snapshot;
        let goals = request.via.iter().chain([&request.goal]);
        let is_finite = goals
            .map(|goal| goal.pose())
            .chain([request.start])
            .all(|pose| (pose.x + pose.y + pose.yaw).is_finite());
        let can_be_repeated = !self.cancel.load(Ordering::Relaxed)
            && !self.replanner.has_reused_failure()
            && is_finite;
        if !can_be_repeated {
            return None;
        }
        Some(RecordedSearch {
            static_costs: snapshot.static_costs.clone()?,
            costmap: snapshot.costmap.clone(),
            params: snapshot.params.clone(),
            landmark_source: snapshot.landmark_source.clone(),
            request,
            outcome: Outcome::of(decision),
            began_at: self.context.now.ros,
        })
    }
}
