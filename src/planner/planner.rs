//! The public `Planner`, which programs with no ROS use.

use std::sync::Arc;
use std::time::Instant;

use super::backend::backend_for;
use super::blocker::Blocker;
use super::error::PlanError;
use super::failure::Failure;
use super::grid;
use super::plan::Plan;
use super::problem::Problem;
use super::request::{Goal, Request};
use super::workspace::{Effort, Workspace};
use crate::block_astar::{Landmarks, Limits};
use crate::costmap::{CostFloor, Costmap};
use crate::grid::Cell;
use crate::params::Params;

/// Plans paths. Keep one for each thread, because it reuses the search's memory from plan to plan.
#[derive(Default)]
pub struct Planner {
    workspace: Workspace,
    landmarks: Option<Arc<Landmarks>>,
    /// The effort of the last plan.
    effort: Effort,
    /// What blocked the last plan.
    blocker: Option<Blocker>,
}

/// Builds landmark tables. Returns `None` if the settings allow none, or `limits` stops the work.
/// `floor` tells which costs of `costmap` have been raised for sensor marks.
pub(crate) fn build_landmarks(
    costmap: &Costmap,
    floor: CostFloor,
    params: &Params,
    limits: Limits,
) -> Option<Arc<Landmarks>> {
    if !backend_for(params.planner(), costmap.robot_shape()).uses_landmarks() {
        return None;
    }
    let graph = grid::graph(costmap, params.planner());
    let count = Landmarks::count(costmap, params.landmarks());
    Landmarks::build(&graph, floor, count, limits).map(Arc::new)
}

impl Planner {
    /// Builds landmark tables, which make later plans two to four times faster. Building them takes
    /// as long as a hundred plans or more.
    ///
    /// The tables serve this costmap. If it has no sensor marks, they also serve the later costmaps
    /// of the same [`Site`](crate::Site), as long as costs only rise. Other plans ignore them.
    pub fn prepare(&mut self, costmap: &Costmap, params: &Params) {
        self.use_landmarks(build_landmarks(
            costmap,
            CostFloor::default(),
            params,
            Limits::NONE,
        ));
    }

    /// Finds the cheapest path on the grid, and smooths it. With a `footprint`, or a `motion_model`
    /// other than `round`, it finds a path along which the whole robot can be driven.
    ///
    /// The path is for the robot that `costmap` was made for. The robot's size and the inflation in
    /// `params` are not read again.
    ///
    /// # Errors
    /// The cause, when there is no path or the search was stopped.
    pub fn plan(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
    ) -> Result<Plan, PlanError> {
        on_wall_clock(costmap, params, request, |problem| {
            self.solve(problem, Workspace::plan)
        })
    }

    /// Plans to the request's goal through the waypoints in `via`, all within one
    /// `max_planning_time`. Under `motion_model: round`, a waypoint's heading is ignored. A
    /// waypoint with no heading is passed at one from which the rest of the path can be driven.
    ///
    /// # Errors
    /// The number of the first leg that failed, counted from 0, and the cause.
    pub fn plan_through(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        via: &[Goal],
    ) -> Result<Plan, (usize, PlanError)> {
        on_wall_clock(costmap, params, request, |problem| {
            self.solve_through(problem, via)
        })
    }

    /// Plans to the cheapest of several goals, and returns its index with the plan. The request's
    /// goal has the index 0, and `others` count from 1. For a round robot this takes one search,
    /// unless the best path crosses over 1 m of unknown space.
    ///
    /// ```
    /// use astar_planner::{Costmap, MapFile, Params, Planner, Point, Pose, Request};
    ///
    /// let params = Params::default();
    /// let costmap = Costmap::new(&MapFile::load("config/sim/warehouse.yaml")?.map, &params);
    /// let request = Request::new(Pose::new(1.0, 0.8, 0.0), Point::new(11.2, 0.8));
    /// let chargers = [Point::new(4.0, 7.2).into(), Pose::new(4.0, 0.8, 1.5).into()];
    /// let (index, plan) = Planner::default().plan_to_cheapest(&costmap, &params, &request, &chargers)?;
    /// assert_eq!((index, plan.poses.last()), (2, Some(&Pose::new(4.0, 0.8, 1.5))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If no goal can be reached, the cause for the request's goal. It is also an error if the
    /// search runs out of time or is cancelled.
    pub fn plan_to_cheapest(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        others: &[Goal],
    ) -> Result<(usize, Plan), PlanError> {
        on_wall_clock(costmap, params, request, |problem| {
            self.solve(problem, |workspace, problem| {
                workspace.plan_to_cheapest(problem, others)
            })
        })
    }

    /// How much work the last plan took.
    pub fn effort(&self) -> Effort {
        self.effort
    }

    /// What was in the way of the last plan. It is `None` unless that plan failed because of an
    /// obstacle or a zone, and `max_planning_time` left enough time to find it.
    pub fn blocker(&self) -> Option<&Blocker> {
        self.blocker.as_ref()
    }

    /// Makes later plans use tables that `build_landmarks` has made.
    pub(crate) fn use_landmarks(&mut self, landmarks: Option<Arc<Landmarks>>) {
        self.landmarks = landmarks;
    }

    /// The cells that the last grid search reached, for a picture.
    pub(crate) fn searched_cells(&self, costmap: &Costmap, params: &Params) -> Vec<Cell> {
        let graph = grid::graph(costmap, params.planner());
        self.workspace.block_astar.searched_cells(&graph).collect()
    }

    /// Runs the searches of one request, explains a failure, and records the effort and the
    /// blocker.
    pub(crate) fn solve<T>(
        &mut self,
        problem: &Problem,
        search: impl FnOnce(&mut Workspace, &Problem) -> Result<T, Failure>,
    ) -> Result<T, PlanError> {
        if let Some(cause) = &problem.costmap.settings_error {
            self.effort = Effort::default();
            self.blocker = None;
            return Err(PlanError::BadSettings(cause.clone()));
        }
        let landmarks = self.landmarks.clone();
        let (result, effort) =
            self.workspace
                .run_request(landmarks, problem.elapsed, |workspace| {
                    search(workspace, problem).map_err(|failure| failure.explain(problem))
                });
        self.effort = effort;
        self.blocker = None;
        result.map_err(|explanation| {
            self.blocker = explanation.blocker;
            explanation.error
        })
    }

    /// Like `solve`, for a path through waypoints. The error has the number of the leg that failed.
    pub(crate) fn solve_through(
        &mut self,
        problem: &Problem,
        via: &[Goal],
    ) -> Result<Plan, (usize, PlanError)> {
        let mut failed_leg = 0;
        let result = self.solve(problem, |workspace, problem| {
            workspace
                .plan_through(problem, via)
                .map_err(|(leg, failure)| {
                    failed_leg = leg;
                    failure
                })
        });
        result.map_err(|error| (failed_leg, error))
    }
}

/// Calls `solve` with a problem whose `max_planning_time` counts from now on the wall clock.
fn on_wall_clock<T>(
    costmap: &Costmap,
    params: &Params,
    request: &Request,
    solve: impl FnOnce(&Problem) -> T,
) -> T {
    let began = Instant::now();
    solve(&Problem {
        costmap,
        config: params.planner(),
        request: *request,
        elapsed: &|| began.elapsed(),
    })
}
