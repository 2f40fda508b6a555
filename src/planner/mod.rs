//! A request goes in, and a plan or the cause of its failure comes out.

mod error;
mod plan;
mod route;
mod waypoints;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

pub use error::PlanError;
pub use plan::Plan;
pub use route::Route;
pub use waypoints::plan_through;

use crate::costmap::Costmap;
use crate::grid::{Cell, GridPoint, Point, Pose};
use crate::params::Params;
use crate::path::{self, Terrain};
use crate::search::{self, Failure, Graph, Landmarks, Limits, Metric, Search};

/// Where to plan from and to.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    start: Pose,
    goal: Point,
    heading: Option<f64>,
    cancel: Option<&'a AtomicBool>,
}

impl<'a> Request<'a> {
    /// A request that may arrive with any heading.
    pub fn new(start: Pose, goal: Point) -> Self {
        Self { start, goal, heading: None, cancel: None }
    }

    /// Gives the last pose this yaw.
    #[must_use]
    pub fn heading(self, yaw: impl Into<Option<f64>>) -> Self {
        Self { heading: yaw.into().filter(|yaw| yaw.is_finite()), ..self }
    }

    /// Stops the search soon after `flag` is set.
    #[must_use]
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Self { cancel: Some(flag), ..self }
    }

    #[cfg(nav2)]
    pub(crate) fn goal(&self) -> Point {
        self.goal
    }
}

/// What a plan took, whether it succeeded or not.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Effort {
    /// The nodes that A* expanded.
    pub expansions: u64,
    /// The search, with its reset and trace-back.
    pub search_time: Duration,
    /// From the request to the finished poses.
    pub total_time: Duration,
}

/// Plans paths. Keep one for each thread: it holds the search's memory from plan to plan.
#[derive(Default)]
pub struct Planner {
    search: Search,
    effort: Effort,
}

/// A planner without pruning and jumps, to compare with.
pub fn textbook_planner() -> Planner {
    let mut planner = Planner::default();
    planner.search.textbook = true;
    planner
}

/// A way out of blocked cells, then the search's path from the last cell of that.
struct CellPath {
    escape: Vec<Cell>,
    cells: Vec<Cell>,
}

impl Planner {
    /// Builds landmark tables, which take seconds and make later plans on this costmap several
    /// times faster. Plans on any other costmap or with other step costs ignore them.
    pub fn prepare(&mut self, costmap: &Costmap, params: &Params) {
        let graph = Graph::new(costmap, Metric::new(params));
        self.use_landmarks(
            Landmarks::build(&graph, Landmarks::count(costmap, params), Limits::default()).map(Arc::new),
        );
    }

    /// Finds the cheapest path on the grid, and smooths it.
    ///
    /// # Errors
    /// The cause, when there is no path or the search was stopped.
    pub fn plan(&mut self, costmap: &Costmap, params: &Params, request: &Request) -> Result<Plan, PlanError> {
        let began = Instant::now();
        let limits = Limits {
            deadline: (params.max_planning_time > 0.0)
                .then(|| began + Duration::from_secs_f64(params.max_planning_time)),
            cancel: request.cancel,
        };
        self.search.expansions = 0;
        let found = self.find_cells(costmap, params, request, limits);
        let search_time = began.elapsed();
        let plan = found.map(|found| finish(costmap, params, request, &found));
        self.effort = Effort { expansions: self.search.expansions, search_time, total_time: began.elapsed() };
        plan
    }

    /// What the last plan took.
    pub fn effort(&self) -> Effort {
        self.effort
    }

    pub(crate) fn use_landmarks(&mut self, landmarks: Option<Arc<Landmarks>>) {
        self.search.landmarks = landmarks;
    }

    pub(crate) fn searched_cells(&self, costmap: &Costmap, params: &Params) -> Vec<Cell> {
        self.search.searched_cells(&Graph::new(costmap, Metric::new(params))).collect()
    }

    fn find_cells(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        limits: Limits,
    ) -> Result<CellPath, PlanError> {
        let geometry = costmap.geometry();
        let explain = error::Explain { costmap, params, request };
        let start = geometry.cell_at(request.start.position()).ok_or_else(|| explain.start_outside())?;
        geometry.cell_at(request.goal).ok_or_else(|| explain.goal_outside())?;
        let goal = geometry.grid_point(request.goal);

        let graph = Graph::new(costmap, Metric::new(params));
        let mut failure = Failure::StartEnclosed;
        for escape in search::escapes(&graph, start, params, limits).map_err(|why| explain.trapped(why))? {
            match self.search.nearest_path(&graph, (escape[escape.len() - 1], goal), params, limits) {
                Ok(cells) => return Ok(CellPath { escape, cells }),
                Err(why) => failure = why,
            }
        }
        Err(explain.failure(failure))
    }
}

/// Turns cells into poses that run from the exact start to the exact goal.
fn finish(costmap: &Costmap, params: &Params, request: &Request, found: &CellPath) -> Plan {
    let geometry = costmap.geometry();
    let (start, goal) = (geometry.grid_point(request.start.position()), geometry.grid_point(request.goal));
    let last = found.cells[found.cells.len() - 1];
    let reached = last == Cell::containing(goal);
    let end = if reached { goal } else { last.centre() };

    let escape_len = found.escape.len() - 1;
    let cells: Vec<Cell> = [&found.escape[..escape_len], &found.cells].concat();
    let mut points: Vec<GridPoint> = cells.iter().map(|cell| cell.centre()).collect();
    points[0] = start;
    if found.cells.len() > 1 {
        points.pop();
    }
    if points.last() != Some(&end) {
        points.push(end);
    }

    let metric = Metric::new(params);
    if params.smooth && points.len() > escape_len + 1 {
        let free_part = points.split_off(escape_len);
        points.extend(path::smooth(&Terrain::new(costmap, metric), &free_part));
    }
    let end = if reached { request.goal } else { geometry.world_point(end) };
    let mut plan = Plan::along(geometry, &points, end, params, request);
    plan.grid_cost = plan::grid_cost(costmap, metric, &cells);
    plan.escape_len = escape_len;
    plan
}
