//! The steps of a plan: out of blocked cells, to the goal's area, and from cells to poses.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::drive::drive;
use super::error::{Explain, PlanError};
use super::plan::Plan;
use super::request::Request;
use super::task::Task;
use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, Graph};
use crate::grid::{Cell, GridPoint};
use crate::params::Params;
use crate::path;
use crate::search::{self, Failure, GoalArea, Landmarks, Limits, Search};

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
        let graph = Graph::new(costmap, CostModel::new(&params.flat.profile.travel));
        let count = if params.flat.profile.steering.has_shape() {
            0
        } else {
            Landmarks::count(costmap, &params.flat.tables)
        };
        self.use_landmarks(Landmarks::build(graph.two_way(), count, Limits::NONE).map(Arc::new));
    }

    /// Finds the cheapest path on the grid, and smooths it. With a `motion_model` other than
    /// `round`, it finds one that the whole outline can be driven along. The path is for the robot
    /// that `costmap` was made for: the size and the inflation in `params` are not read again.
    ///
    /// # Errors
    /// The cause, when there is no path or the search was stopped.
    pub fn plan(&mut self, costmap: &Costmap, params: &Params, request: &Request) -> Result<Plan, PlanError> {
        let began = Instant::now();
        self.forget_effort();
        self.solve(&Task {
            costmap,
            profile: &params.flat.profile,
            request: *request,
            elapsed: &|| began.elapsed(),
        })
    }

    /// What the last plan took.
    pub fn effort(&self) -> Effort {
        self.effort
    }

    pub(crate) fn forget_effort(&mut self) {
        (self.effort, self.search.expansions) = (Effort::default(), 0);
    }

    /// Adds to the effort, since a request may take several of these.
    pub(crate) fn solve(&mut self, task: &Task) -> Result<Plan, PlanError> {
        self.solve_under(task, f64::INFINITY)
    }

    /// For a robot with a shape, this soon gives up on a path that would cost over `ceiling`.
    pub(crate) fn solve_under(&mut self, task: &Task, ceiling: f64) -> Result<Plan, PlanError> {
        let began = (task.elapsed)();
        let searched = || (task.elapsed)().saturating_sub(began);
        let (plan, search_time) = if task.profile.steering.has_shape() {
            (drive(task, ceiling, &mut self.search.expansions), searched())
        } else {
            let (found, search_time) = (self.find_cells(task), searched());
            (found.map(|found| finish(task, &found)), search_time)
        };
        self.effort.search_time += search_time;
        (self.effort.expansions, self.effort.total_time) = (self.search.expansions, (task.elapsed)());
        plan
    }

    pub(crate) fn use_landmarks(&mut self, landmarks: Option<Arc<Landmarks>>) {
        self.search.landmarks = landmarks;
    }

    pub(crate) fn searched_cells(&self, costmap: &Costmap, params: &Params) -> Vec<Cell> {
        self.search
            .searched_cells(&Graph::new(costmap, CostModel::new(&params.flat.profile.travel)))
            .collect()
    }

    fn find_cells(&mut self, task: &Task) -> Result<CellPath, PlanError> {
        let (graph, heuristic) = (task.graph(), task.profile.search.heuristic);
        let (escapes, goal) = task.ends(&graph)?;
        let mut failure = Failure::StartEnclosed;
        for escape in escapes {
            match self.search.nearest_path(&graph, (escape[escape.len() - 1], goal), heuristic, task.limits())
            {
                Ok(cells) => return Ok(CellPath { escape, cells }),
                Err(why) => failure = why,
            }
        }
        Err(Explain(task).failure(failure))
    }
}

impl Task<'_> {
    /// The ways from the start to passable cells, and where a path may end.
    pub fn ends(&self, graph: &Graph) -> Result<(Vec<Vec<Cell>>, GoalArea), PlanError> {
        let (geometry, settings, explain) = (self.costmap.geometry(), &self.profile.search, Explain(self));
        let start = geometry.cell_at(self.request.start.position()).ok_or_else(|| explain.start_outside())?;
        let goal =
            GoalArea::new(geometry, self.request.goal, settings).ok_or_else(|| explain.goal_outside())?;
        let escapes = search::escapes(graph, start, settings.max_escape_distance, self.limits());
        Ok((escapes.map_err(|why| explain.trapped(why))?, goal))
    }
}

/// Turns cells into poses that run from the exact start to the exact goal.
fn finish(task: &Task, found: &CellPath) -> Plan {
    let (geometry, request, terrain) = (task.costmap.geometry(), &task.request, task.terrain());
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

    if task.profile.path.smooth && points.len() > escape_len + 1 {
        let free_part = points.split_off(escape_len);
        points.extend(path::smooth(&terrain, &free_part));
    }
    let end = if reached { request.goal } else { geometry.world_point(end) };
    let grid_cost = terrain.steps_cost(&cells) * geometry.resolution();
    Plan { grid_cost, escape_len, ..Plan::along(task, &points, end) }
}
