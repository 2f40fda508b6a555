//! The steps of a plan: out of blocked cells, to the goal's area, and the cause of a failure.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::blocker::{self, Blocker};
use super::cause::Cause;
use super::drive::drive;
use super::error::{Explain, PlanError};
use super::finish::{CellPath, finish};
use super::plan::Plan;
use super::problem::Problem;
use super::request::{Goal, Request};
use crate::block_astar::{BlockAStar, Landmarks, Limits, SearchError};
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, Graph};
use crate::grid::{Cell, Pose};
use crate::params::Params;

/// What a plan took, whether it succeeded or not.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Effort {
    /// The tiles of 8 × 8 cells that A* visited, or for a robot with a shape the poses.
    pub expansions: u64,
    /// The search, with its reset and trace-back.
    pub search_time: Duration,
    /// From the request to the finished poses.
    pub total_time: Duration,
}

/// Plans paths. Keep one for each thread: it holds the search's memory from plan to plan.
#[derive(Default)]
pub struct Planner {
    pub(super) search: BlockAStar,
    pub(super) effort: Effort,
    /// The ends and the cause of the last search that failed.
    pub(super) failed: Option<(Pose, Goal, Cause)>,
    blocker: Option<Blocker>,
}

/// Nothing if the settings allow none, or the limits stop the work.
pub(crate) fn build_landmarks(
    costmap: &Costmap,
    params: &Params,
    limits: Limits,
) -> Option<Arc<Landmarks>> {
    let graph = Graph::new(costmap, CostModel::new(&params.planner().travel));
    let count = if params.planner().steering.has_shape() {
        0
    } else {
        Landmarks::count(costmap, params.landmarks())
    };
    Landmarks::build(&graph, count, limits).map(Arc::new)
}

impl Planner {
    /// Builds landmark tables, which take as long as a hundred plans or more and make later ones two
    /// to four times faster. They serve this costmap and, if it has no marks, a [`Site`](crate::Site)'s
    /// later ones while costs only rise. Any other plan ignores them.
    pub fn prepare(&mut self, costmap: &Costmap, params: &Params) {
        self.use_landmarks(build_landmarks(costmap, params, Limits::NONE));
    }

    /// Finds the cheapest path on the grid, and smooths it. With a `motion_model` other than
    /// `round`, it finds one that the whole outline can be driven along. The path is for the robot
    /// that `costmap` was made for: the size and the inflation in `params` are not read again.
    ///
    /// # Errors
    /// The cause, when there is no path or the search was stopped.
    pub fn plan(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
    ) -> Result<Plan, PlanError> {
        self.answer(costmap, params, request, Self::solve)
    }

    /// What the last plan took.
    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// What was in the way, if the last plan failed for an obstacle or a rule, and
    /// `max_planning_time` left time to find out.
    pub fn blocker(&self) -> Option<&Blocker> {
        self.blocker.as_ref()
    }

    /// Does the work of one request on the wall's clock, and explains its failure.
    pub(super) fn answer<T>(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        work: impl FnOnce(&mut Self, &Problem) -> Result<T, PlanError>,
    ) -> Result<T, PlanError> {
        let began = Instant::now();
        let problem = Problem {
            costmap,
            config: params.planner(),
            request: *request,
            elapsed: &|| began.elapsed(),
        };
        self.start_afresh();
        work(self, &problem).map_err(|error| self.explain(&problem, error))
    }

    pub(crate) fn start_afresh(&mut self) {
        (self.effort, self.search.expansions) = (Effort::default(), 0);
        (self.failed, self.blocker) = (None, None);
    }

    /// Looks for what was in the way of the search that has just failed, and adds that to its error.
    pub(crate) fn explain(&mut self, problem: &Problem, error: PlanError) -> PlanError {
        let Some((start, goal, cause)) = self.failed.take() else {
            return error;
        };
        let problem = problem.between(start, goal);
        self.blocker = blocker::find(&problem, &cause);
        self.effort.total_time = (problem.elapsed)();
        Explain(&problem, self.blocker.as_ref()).cause(&cause)
    }

    /// Adds to the effort, since a request may take several of these.
    pub(crate) fn solve(&mut self, problem: &Problem) -> Result<Plan, PlanError> {
        self.solve_under(problem, f64::INFINITY)
    }

    /// For a robot with a shape, this soon gives up on a path that would cost over `cost_limit_m`.
    pub(crate) fn solve_under(
        &mut self,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, PlanError> {
        let began = (problem.elapsed)();
        let searched = || (problem.elapsed)().saturating_sub(began);
        let (plan, search_time) = if problem.config.steering.has_shape() {
            (
                drive(problem, cost_limit_m, &mut self.search.expansions),
                searched(),
            )
        } else {
            let (found, search_time) = (self.find_cells(problem), searched());
            (found.map(|found| finish(problem, &found)), search_time)
        };
        self.effort.search_time += search_time;
        self.note_effort(problem);
        plan.map_err(|cause| self.fail(problem, cause))
    }

    pub(super) fn note_effort(&mut self, problem: &Problem) {
        (self.effort.expansions, self.effort.total_time) =
            (self.search.expansions, (problem.elapsed)());
    }

    pub(super) fn fail(&mut self, problem: &Problem, cause: Cause) -> PlanError {
        let (.., cause) = self
            .failed
            .insert((problem.request.start, problem.request.end(), cause));
        Explain(problem, None).cause(cause)
    }

    pub(crate) fn use_landmarks(&mut self, landmarks: Option<Arc<Landmarks>>) {
        self.search.landmarks = landmarks;
    }

    pub(crate) fn searched_cells(&self, costmap: &Costmap, params: &Params) -> Vec<Cell> {
        self.search
            .searched_cells(&Graph::new(
                costmap,
                CostModel::new(&params.planner().travel),
            ))
            .collect()
    }

    fn find_cells(&mut self, problem: &Problem) -> Result<CellPath, Cause> {
        let (graph, heuristic) = (problem.graph(), problem.config.search.heuristic);
        let (escapes, goal) = problem.ends(&graph)?;
        let mut failure = SearchError::StartEnclosed;
        for escape in escapes {
            match self.search.nearest_path(
                &graph,
                (escape[escape.len() - 1], goal),
                heuristic,
                problem.limits(),
            ) {
                Ok(cells) => return Ok(CellPath { escape, cells }),
                Err(why) => failure = why,
            }
        }
        Err(Cause::NoPath(failure))
    }
}
