//! The memory that searches reuse from one request to the next, and the count of their work.

use std::sync::Arc;
use std::time::Duration;

use super::failure::Failure;
use super::final_approach::FinalApproach;
use super::mapped_route::prefer_mapped_route;
use super::plan::Plan;
use super::problem::Problem;
use crate::block_astar::{BlockAStar, Landmarks, Stopwatch};

/// How much work a plan took, whether it succeeded or not.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Effort {
    /// The number of tiles of 8 × 8 cells that A* visited. For a robot with a footprint, it is the
    /// number of poses that were expanded.
    pub expansions: u64,
    /// The time spent searching, which includes resetting the search and tracing the path back.
    pub search_time: Duration,
    /// The time from the request to the finished poses.
    pub total_time: Duration,
}

/// Each thread that plans needs one of these.
#[derive(Default)]
pub(crate) struct Workspace {
    /// The grid search, which keeps its arrays and counts its own expansions.
    pub(super) block_astar: BlockAStar,
    /// The expansions of Hybrid A* during the current request.
    pub(super) hybrid_expansions: u64,
    /// The time that all searches for the current request have taken.
    pub(super) search_time: Duration,
}

impl Workspace {
    /// Runs `work`, which may make several searches for one request, and measures its effort. The
    /// searches use `landmarks` if those tables fit their costmap.
    pub fn run_request<T>(
        &mut self,
        landmarks: Option<Arc<Landmarks>>,
        elapsed: Stopwatch,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Effort) {
        self.block_astar.landmarks = landmarks;
        self.block_astar.expansions = 0;
        self.hybrid_expansions = 0;
        self.search_time = Duration::ZERO;
        let result = work(self);
        // The tables are large, so an idle workspace must not keep outdated ones alive.
        self.block_astar.landmarks = None;
        let effort = Effort {
            expansions: self.expansions(),
            search_time: self.search_time,
            total_time: elapsed(),
        };
        (result, effort)
    }

    /// The expansions of all searches for the current request so far.
    pub fn expansions(&self) -> u64 {
        self.block_astar.expansions + self.hybrid_expansions
    }

    /// Plans with the backend for the problem's `motion_model`.
    pub fn plan(&mut self, problem: &Problem) -> Result<Plan, Failure> {
        self.plan_within(problem, f64::INFINITY)
    }

    /// Like `plan`, but the backend may give up early on a path that would cost over
    /// `cost_limit_m`.
    pub(super) fn plan_within(
        &mut self,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, Failure> {
        let approach = FinalApproach::of(problem).map_err(|cause| Failure::new(problem, cause))?;
        if let Some(approach) = approach {
            return approach.plan(self, problem, cost_limit_m);
        }
        problem
            .backend()
            .plan(self, problem, cost_limit_m)
            .and_then(|cheapest| prefer_mapped_route(self, problem, cheapest))
            .map_err(|cause| Failure::new(problem, cause))
    }

    /// Runs `search`, and adds the time that it takes to the request's search time.
    pub(super) fn time_search<T>(
        &mut self,
        problem: &Problem,
        search: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let began = (problem.elapsed)();
        let result = search(self);
        self.search_time += (problem.elapsed)().saturating_sub(began);
        result
    }
}
