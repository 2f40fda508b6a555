//! The job that plans one path, for the active goal or for an action.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::navigation::replanner::{Decision, ReplanContext, Replanner};
use crate::block_astar::Stopwatch;
use crate::grid::{Point, Pose};
use crate::planner::{Effort, Goal, PlanError, Problem, Request, Workspace};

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
    /// If this is set, the marks that no sensor has seen for this many seconds should be forgotten.
    pub forget_marks_after_s: Option<f64>,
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
        let landmarks = self.context.snapshot.landmarks.take();
        let problem = Problem {
            costmap: &self.context.snapshot.costmap,
            config: self.context.config(),
            request: Request::new(self.start, self.goal.point)
                .heading(self.goal.heading)
                .cancel_on(&self.cancel),
            elapsed,
        };
        let (decision, effort) = self.workspace.run_request(landmarks, elapsed, |workspace| {
            self.replanner.decide(workspace, &problem, &self.context)
        });
        let forget_marks_after_s = self.replanner.update_recovery(&decision, &self.context);
        PlanResult {
            job: self,
            decision,
            effort,
            forget_marks_after_s,
        }
    }
}
