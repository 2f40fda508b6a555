//! The job of one search.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::inputs::tf_buffer::Target;
use super::navigation::replanner::{Decision, ReplanContext, Replanner};
use crate::block_astar::Stopwatch;
use crate::grid::Pose;
use crate::planner::{Planner, Problem, Request};

/// It takes a planner and a course with it, and brings them back.
pub(crate) struct PlanJob {
    pub planner: Box<Planner>,
    pub course: Box<Replanner>,
    pub occasion: ReplanContext,
    pub start: Pose,
    pub goal: Target,
    pub cancel: Arc<AtomicBool>,
}

pub(crate) struct PlanResult {
    pub search: PlanJob,
    pub verdict: Decision,
    /// Marks that have been unseen for this many seconds should go.
    pub forget: Option<f64>,
}

impl PlanJob {
    pub fn run(mut self, elapsed: Stopwatch) -> PlanResult {
        self.planner.start_afresh();
        self.planner
            .use_landmarks(self.occasion.snapshot.landmarks.take());
        let (costmap, config) = (&self.occasion.snapshot.costmap, self.occasion.config());
        let request = Request::new(self.start, self.goal.point)
            .heading(self.goal.yaw)
            .cancel_on(&self.cancel);
        let problem = Problem {
            costmap,
            config,
            request,
            elapsed,
        };
        let (verdict, forget) = self
            .course
            .decide(&mut self.planner, &problem, &self.occasion);
        self.planner.use_landmarks(None);
        PlanResult {
            search: self,
            verdict,
            forget,
        }
    }
}
