//! The job of one search.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::course::{Course, Occasion, Verdict};
use super::frames::Target;
use crate::grid::Pose;
use crate::planner::{Planner, Request, Task};
use crate::search::Stopwatch;

/// It takes a planner and a course with it, and brings them back.
pub(super) struct Search {
    pub planner: Box<Planner>,
    pub course: Box<Course>,
    pub occasion: Occasion,
    pub start: Pose,
    pub goal: Target,
    pub cancel: Arc<AtomicBool>,
}

pub(super) struct Searched {
    pub search: Search,
    pub verdict: Verdict,
    /// Marks that have been unseen for this many seconds should go.
    pub forget: Option<f64>,
}

impl Search {
    pub fn run(mut self, elapsed: Stopwatch) -> Searched {
        self.planner.start_afresh();
        self.planner.use_landmarks(self.occasion.snapshot.landmarks.take());
        let (costmap, profile) = (&self.occasion.snapshot.costmap, self.occasion.profile());
        let request =
            Request::new(self.start, self.goal.point).heading(self.goal.yaw).cancel_on(&self.cancel);
        let task = Task { costmap, profile, request, elapsed };
        let (verdict, forget) = self.course.decide(&mut self.planner, &task, &self.occasion);
        self.planner.use_landmarks(None);
        Searched { search: self, verdict, forget }
    }
}
