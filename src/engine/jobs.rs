//! The slow work. The engine hands it out, and whoever drives the engine runs it where it likes.

use super::landmark_scheduler::{LandmarkJob, LandmarkResult};
use super::plan_job::{PlanJob, PlanResult};
use super::update_queue::{WorldJob, WorldUpdate};
use crate::block_astar::Stopwatch;

/// Jobs of different lanes may run at the same time. Those of one lane run in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Worker {
    /// Takes changes into the costmap.
    Costmap,
    /// Searches for the active goal.
    Goal,
    /// Searches for a request.
    Action,
    /// Builds landmark tables.
    Landmarks,
}

impl Worker {
    pub const ALL: [Self; 4] = [Self::Costmap, Self::Goal, Self::Action, Self::Landmarks];
}

/// It owns all that it works on, so it needs no lock.
pub struct Job(pub(crate) Work);

pub(crate) enum Work {
    CostmapUpdater(WorldJob),
    Goal(PlanJob),
    Request(PlanJob),
    Landmarks(LandmarkJob),
}

/// To be given back to the engine.
pub struct JobResult(pub(crate) Outcome);

pub(crate) enum Outcome {
    CostmapUpdater(WorldUpdate),
    Goal(PlanResult),
    Request(PlanResult),
    Landmarks(LandmarkResult),
}

impl Job {
    pub fn worker(&self) -> Worker {
        match self.0 {
            Work::CostmapUpdater(_) => Worker::Costmap,
            Work::Goal(_) => Worker::Goal,
            Work::Request(_) => Worker::Action,
            Work::Landmarks(_) => Worker::Landmarks,
        }
    }

    /// `elapsed` tells how long this call has been running.
    pub fn run(self, elapsed: Stopwatch) -> JobResult {
        JobResult(match self.0 {
            Work::CostmapUpdater(job) => Outcome::CostmapUpdater(job.run(elapsed)),
            Work::Goal(search) => Outcome::Goal(search.run(elapsed)),
            Work::Request(search) => Outcome::Request(search.run(elapsed)),
            Work::Landmarks(job) => Outcome::Landmarks(job.run()),
        })
    }
}
