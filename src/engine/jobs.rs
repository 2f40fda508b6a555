//! The slow work. The engine hands it out as jobs, and its caller runs them on any thread.

use super::landmark_scheduler::{LandmarkJob, LandmarkResult};
use super::plan_job::{PlanJob, PlanResult};
use super::update_queue::{CostmapJob, CostmapResult};
use crate::block_astar::Stopwatch;

/// Jobs for different workers may run at the same time. The jobs of one worker must run in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worker {
    /// Applies updates to the costmap.
    Costmap,
    /// Plans for the active goal.
    Goal,
    /// Plans for Nav2's actions.
    Action,
    /// Builds landmark tables.
    Landmarks,
}

impl Worker {
    pub const ALL: [Self; 4] = [Self::Costmap, Self::Goal, Self::Action, Self::Landmarks];
}

/// A piece of slow work. It owns all the data that it needs, so it runs without a lock.
pub struct Job(pub(crate) JobKind);

pub(crate) enum JobKind {
    Costmap(CostmapJob),
    Goal(PlanJob),
    Action(PlanJob),
    Landmarks(LandmarkJob),
}

/// What a job has produced. It must be passed to `Engine::handle_job_result`.
pub struct JobResult(pub(crate) ResultKind);

pub(crate) enum ResultKind {
    Costmap(CostmapResult),
    Goal(PlanResult),
    Action(PlanResult),
    Landmarks(LandmarkResult),
}

impl Job {
    pub fn worker(&self) -> Worker {
        match self.0 {
            JobKind::Costmap(_) => Worker::Costmap,
            JobKind::Goal(_) => Worker::Goal,
            JobKind::Action(_) => Worker::Action,
            JobKind::Landmarks(_) => Worker::Landmarks,
        }
    }

    /// `elapsed` must return how long this call has been running.
    pub fn run(self, elapsed: Stopwatch) -> JobResult {
        JobResult(match self.0 {
            JobKind::Costmap(job) => ResultKind::Costmap(job.run(elapsed)),
            JobKind::Goal(job) => ResultKind::Goal(job.run(elapsed)),
            JobKind::Action(job) => ResultKind::Action(job.run(elapsed)),
            JobKind::Landmarks(job) => ResultKind::Landmarks(job.run()),
        })
    }
}
