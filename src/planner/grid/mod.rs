//! The planner for a round robot: Block A* on the 8-connected grid, followed by smoothing.

mod clearance;
mod many_goals;
mod path_checker;
mod poses;
mod repair;

use std::time::Duration;

use self::clearance::CircleClearance;
use self::path_checker::GridPathChecker;
use self::poses::{CellPath, Polyline};
use super::backend::{ClearanceModel, PathChecker, PlannerBackend};
use super::error::PlanError;
use super::failure::{Cause, Failure};
use super::matrix::{MatrixProblem, RowSolver};
use super::multi_goal::{Choice, NumberedGoal};
use super::plan::Plan;
use super::problem::Problem;
use super::replanning::{Candidates, FailedSearch, Replan};
use super::waypoints::concatenate;
use super::workspace::Workspace;
use crate::block_astar::{self, EscapeError, GoalArea, GoalRegion, SearchError};
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, Graph, LineCost};
use crate::grid::{Cell, Pose};
use crate::params::{NavigationSettings, PlannerConfig};
use crate::smoother;

pub(super) struct GridPlanner;

impl PlannerBackend for GridPlanner {
    /// The search is so quick that it has no use for a cost limit.
    fn plan(&self, workspace: &mut Workspace, problem: &Problem, _: f64) -> Result<Plan, Cause> {
        let start = problem.start_cell()?;
        let goal_area = problem.goal_area()?;
        let escapes = find_escapes(problem, start)?;
        let cell_path = search(workspace, problem, escapes, goal_area)?;
        let polyline = Polyline::with_exact_ends(problem, &cell_path);
        let points = polyline.smooth(problem);
        Ok(polyline.orient(problem, &points))
    }

    fn join_legs(&self, problem: &Problem, legs: &[Plan]) -> Plan {
        let geometry = problem.costmap.geometry();
        let leg_points: Vec<_> = legs.iter().map(|leg| leg.grid_points(geometry)).collect();
        let points = if problem.config.path.smooth {
            smoother::join(&line_costs(problem), &leg_points)
        } else {
            concatenate(leg_points.iter())
        };
        let end = legs[legs.len() - 1].last_pose().position();
        poses::plan_from_points(problem, &points, end)
    }

    fn cost_if_clear(&self, problem: &Problem, poses: &[Pose]) -> Option<f64> {
        let geometry = problem.costmap.geometry();
        let line_costs = line_costs(problem);
        let positions = poses.iter().map(|pose| pose.position());
        let points: Vec<_> = positions.map(|point| geometry.grid_point(point)).collect();
        if !points.iter().all(|&point| line_costs.is_free(point, point)) {
            return None;
        }
        let cost_m = line_costs.path_cost(&points) * geometry.resolution();
        cost_m.is_finite().then_some(cost_m)
    }

    fn plan_to_goals_at_once(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        goals: &mut Vec<NumberedGoal>,
    ) -> Result<Option<Choice>, Failure> {
        many_goals::plan_to_cheapest(workspace, problem, goals)
    }

    /// An unreachable goal fails as quickly as a reachable one is found, so no limit is needed.
    fn time_per_goal(&self, _: &PlannerConfig, _: usize) -> Option<f64> {
        None
    }

    fn matrix_row_solver<'a>(&self, problem: MatrixProblem<'a>) -> RowSolver<'a> {
        many_goals::matrix_row_solver(problem)
    }

    /// The search always runs. It is quick, and the kept path needs its escape if the robot stands
    /// on a blocked cell.
    fn replan(&self, workspace: &mut Workspace, problem: &Problem, replan: Replan) -> Candidates {
        let new = (replan.search)(workspace);
        if let Err(explanation) = &new
            && !matches!(
                explanation.error,
                PlanError::Timeout(_) | PlanError::Cancelled
            )
        {
            // The search has proved that there is no path, so the kept one is blocked too.
            *replan.kept_path = None;
        }
        let max_deviation_m = replan.settings.max_path_deviation;
        let kept = replan.kept_path.as_mut().map(|kept| {
            repair::reuse(kept, workspace, problem, new.as_ref().ok(), max_deviation_m)
        });
        Candidates::new(new, kept)
    }

    /// It compares the costs of the smoothed paths, without their escapes.
    fn is_cheaper(&self, problem: &Problem, new: &Plan, kept: &Plan, margin: f64) -> bool {
        let line_costs = line_costs(problem);
        let cost = |plan: &Plan| {
            let points = plan.grid_points(problem.costmap.geometry());
            line_costs.path_cost(&points[plan.escape_len..])
        };
        cost(new) < cost(kept) * (1.0 - margin)
    }

    /// Only the border of the region around the goal is checked, which is much quicker than a
    /// search.
    fn would_fail_again(
        &self,
        problem: &Problem,
        earlier: &mut FailedSearch,
        _costs_have_changed: bool,
        settings: &NavigationSettings,
    ) -> bool {
        // The earlier error message names the start, so it is wrong once the robot has moved far.
        let robot = problem.request.start.position();
        if earlier.start.position().distance(robot) > settings.max_path_deviation {
            return false;
        }
        let (Ok(goal_area), Ok(escapes)) = (problem.goal_area(), escapes_from_start(problem))
        else {
            return false;
        };
        let graph = graph(problem.costmap, problem.config);
        let exits = escapes.iter().map(|escape| exit_of(escape));
        let region = earlier
            .goal_region
            .get_or_insert_with(|| GoalRegion::new(&graph));
        region.may_have_path(&graph, exits, goal_area, problem.limits()) != Ok(true)
    }

    fn cooldown_after_failure(&self, _expansions: u64) -> Duration {
        Duration::ZERO
    }

    fn longest_escape_m(&self, problem: &Problem) -> f64 {
        let escapes = escapes_from_start(problem).unwrap_or_default();
        let lengths = escapes.iter().map(|escape| length_in_cells(escape));
        lengths.fold(0.0, f64::max) * problem.costmap.geometry().resolution()
    }

    fn uses_landmarks(&self) -> bool {
        true
    }

    fn path_checker(&self) -> &'static dyn PathChecker {
        &GridPathChecker
    }

    fn clearance_model<'a>(&self, problem: &Problem<'a>) -> Box<dyn ClearanceModel + 'a> {
        Box::new(CircleClearance { problem: *problem })
    }
}

/// The cells from the start to the first passable cell, both included. If the start is passable,
/// it is the only cell.
type Escape = Vec<Cell>;

/// The passable cell at which an escape ends.
fn exit_of(escape: &[Cell]) -> Cell {
    escape[escape.len() - 1]
}

fn length_in_cells(escape: &[Cell]) -> f64 {
    escape
        .windows(2)
        .map(|step| (step[0].squared_distance(step[1]) as f64).sqrt())
        .sum()
}

/// The escapes from `start`, best first. There is at least one.
fn find_escapes(problem: &Problem, start: Cell) -> Result<Vec<Escape>, Cause> {
    let graph = graph(problem.costmap, problem.config);
    let max_distance_m = problem.config.search.max_escape_distance;
    block_astar::escapes(&graph, start, max_distance_m, problem.limits()).map_err(|error| {
        match error {
            EscapeError::TooDeep => Cause::StartBlocked,
            EscapeError::NoNearerSide => Cause::StartInMiddleOfObstacle,
            EscapeError::Stopped(reason) => Cause::Stopped(reason),
        }
    })
}

fn escapes_from_start(problem: &Problem) -> Result<Vec<Escape>, Cause> {
    find_escapes(problem, problem.start_cell()?)
}

/// Searches from the exit of each escape in turn, until one leads to the goal area.
fn search(
    workspace: &mut Workspace,
    problem: &Problem,
    escapes: Vec<Escape>,
    goal_area: GoalArea,
) -> Result<CellPath, Cause> {
    let graph = graph(problem.costmap, problem.config);
    let heuristic = problem.config.search.heuristic;
    let mut last_error = SearchError::StartEnclosed;
    for escape in escapes {
        let ends = (exit_of(&escape), goal_area);
        let result = workspace.time_search(problem, |workspace| {
            let block_astar = &mut workspace.block_astar;
            block_astar.nearest_path(&graph, ends, heuristic, problem.limits())
        });
        match result {
            Ok(cells) => return Ok(CellPath { escape, cells }),
            Err(error) => last_error = error,
        }
    }
    Err(last_error.into())
}

/// The costmap as the graph that the grid search runs on.
pub(super) fn graph<'a>(costmap: &'a Costmap, config: &PlannerConfig) -> Graph<'a> {
    Graph::new(costmap, CostModel::new(&config.travel))
}

fn line_costs<'a>(problem: &Problem<'a>) -> LineCost<'a> {
    LineCost::new(problem.costmap, CostModel::new(&problem.config.travel))
}
