//! Searches that serve many goals at once: the cheapest of several goals, and a row of a matrix.

use std::time::Duration;

use super::poses::{CellPath, Polyline};
use super::{escapes_from_start, exit_of, graph, length_in_cells, line_costs};
use crate::block_astar::{Dijkstra, GoalArea, Limits, PathMeasures, SearchError, StopReason};
use crate::costmap::cost::Graph;
use crate::grid::Cell;
use crate::params::SearchSettings;
use crate::planner::failure::{Cause, Failure};
use crate::planner::mapped_route::{UnknownRadius, unknown_cells_at_end};
use crate::planner::matrix::{MatrixProblem, MatrixRow, RowSolver, Trip};
use crate::planner::multi_goal::{Choice, NumberedGoal};
use crate::planner::problem::Problem;
use crate::planner::request::Goal;
use crate::planner::workspace::Workspace;

/// The cells at which a path to a goal may end, in order of preference. There is more than one only
/// if the goal's tolerance reaches across a wall, and there is none if the goal is blocked.
fn end_cells(graph: &Graph, goal: Goal, settings: &SearchSettings) -> Vec<Cell> {
    GoalArea::new(graph.costmap.geometry(), goal.point, settings)
        .map(|area| area.ends(graph))
        .unwrap_or_default()
}

/// Finds the cheapest of the goals that have one end cell, in a single search. Only the goals with
/// several end cells are left in `goals`, unless the start has no escape or several. Then all are.
pub(super) fn plan_to_cheapest(
    workspace: &mut Workspace,
    problem: &Problem,
    goals: &mut Vec<NumberedGoal>,
) -> Result<Option<Choice>, Failure> {
    let escapes = escapes_from_start(problem).unwrap_or_default();
    let Ok([escape]) = <[_; 1]>::try_from(escapes) else {
        return Ok(None);
    };
    let graph = graph(problem.costmap, problem.config);
    let settings = &problem.config.search;

    let mut searched_goals = Vec::new();
    let mut targets = Vec::new();
    goals.retain(|&numbered| {
        let ends = end_cells(&graph, numbered.goal, settings);
        if let [end] = ends[..] {
            searched_goals.push(numbered);
            targets.push(end);
        }
        ends.len() > 1
    });

    let result = workspace.time_search(problem, |workspace| {
        let ends = (exit_of(&escape), &targets[..]);
        let block_astar = &mut workspace.block_astar;
        block_astar.cheapest_path(&graph, ends, settings.heuristic, problem.limits())
    });
    let cells = match result {
        Ok(cells) => cells,
        Err(SearchError::Stopped(reason)) => {
            return Err(Failure::new(problem, Cause::Stopped(reason)));
        }
        Err(_) => return Ok(None),
    };
    let Some(reached) = targets.iter().position(|end| cells.last() == Some(end)) else {
        return Ok(None);
    };
    let NumberedGoal { index, goal } = searched_goals[reached];
    let problem = problem.between(problem.request.start, goal);
    let polyline = Polyline::with_exact_ends(&problem, &CellPath { escape, cells });
    let points = polyline.smooth(&problem);
    Ok(Some((index, polyline.orient(&problem, &points))))
}

pub(super) fn matrix_row_solver(problem: MatrixProblem<'_>) -> RowSolver<'_> {
    let graph = graph(problem.costmap, problem.config);
    let ends_by_station: Vec<Vec<Cell>> = problem
        .stations
        .iter()
        .map(|&station| end_cells(&graph, station, &problem.config.search))
        .collect();
    let surroundings = problem
        .stations
        .iter()
        .map(|&station| Surroundings::of(problem, &graph, station))
        .collect();
    let mut search = RowSearch {
        problem,
        graph,
        mapped_graph: self::graph(problem.costmap, &problem.config.without_unknown_space()),
        all_ends: ends_by_station.concat(),
        ends_by_station,
        surroundings,
        dijkstra: Dijkstra::default(),
        workspace: Workspace::default(),
    };
    Box::new(move |from| MatrixRow {
        trips: search.trips_from(from),
        timeouts: 0,
    })
}

/// What lies at a station. It decides whether the mapped routes from and to that station are the
/// paths that Dijkstra's algorithm finds with unknown cells forbidden. For a trip, the greater
/// value of its two stations holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Surroundings {
    /// All cells around the station are known, so those paths are the mapped routes.
    Mapped,
    /// Where there is no such path, a mapped route may cross the unknown cells around the station.
    PartlyUnknown,
    /// The escape from the station, or the end that is moved off it, may differ.
    Blocked,
}

impl Surroundings {
    fn of(problem: MatrixProblem, graph: &Graph, station: Goal) -> Self {
        let cell = problem.costmap.geometry().cell_at(station.point);
        if cell.is_some_and(|cell| !graph.is_passable(cell)) {
            return Self::Blocked;
        }
        let trip = problem.trip(station, station, &Duration::default);
        match unknown_cells_at_end(&trip, station.point, UnknownRadius::Maximum) {
            Some(cells) if !cells.is_empty() => Self::PartlyUnknown,
            _ => Self::Mapped,
        }
    }
}

/// The path to a station, as far as the searches for a whole row can tell.
enum RowPath {
    None,
    Found(PathMeasures),
    /// The trip needs a plan of its own, for its mapped route or its final approach.
    NeedsOwnSearch,
}

/// Computes a row of the matrix with Dijkstra's algorithm.
struct RowSearch<'a> {
    problem: MatrixProblem<'a>,
    graph: Graph<'a>,
    /// The same graph with unknown cells forbidden.
    mapped_graph: Graph<'a>,
    ends_by_station: Vec<Vec<Cell>>,
    all_ends: Vec<Cell>,
    /// The surroundings of each station.
    surroundings: Vec<Surroundings>,
    dijkstra: Dijkstra,
    workspace: Workspace,
}

impl RowSearch<'_> {
    /// It makes one search for each escape from the station, so usually just one. A trip uses the
    /// first escape that leads to its goal, as a single plan would.
    fn trips_from(&mut self, from: Goal) -> Vec<Trip> {
        // The clock stands still, because `max_planning_time` is meant for a single path.
        let problem = self.problem.trip(from, from, &Duration::default);
        let resolution = problem.costmap.geometry().resolution();
        let mut trips = vec![Trip::NO_PATH; self.ends_by_station.len()];
        let at_source = Surroundings::of(self.problem, &self.graph, from);
        for escape in escapes_from_start(&problem).unwrap_or_default() {
            let Ok(paths) = self.paths_from(exit_of(&escape), at_source, problem.limits()) else {
                break;
            };
            let escape_cost = line_costs(&problem).steps_cost(&escape);
            let escape_length = length_in_cells(&escape);
            for ((trip, path), &to) in trips.iter_mut().zip(paths).zip(self.problem.stations) {
                if trip.cost.is_finite() {
                    continue;
                }
                match path {
                    RowPath::None => {}
                    RowPath::Found(path) => {
                        trip.cost = (escape_cost + path.cost) * resolution;
                        trip.length = (escape_length + path.length) * resolution;
                    }
                    RowPath::NeedsOwnSearch => *trip = self.plan_trip(from, to),
                }
            }
        }
        trips
    }

    /// Plans one trip as `Planner::plan` does.
    fn plan_trip(&mut self, from: Goal, to: Goal) -> Trip {
        if self.problem.is_cancelled() {
            return Trip::NO_PATH;
        }
        let mut config = self.problem.config.clone();
        config.path.smooth = false;
        let problem = Problem {
            config: &config,
            ..self.problem.trip(from, to, &Duration::default)
        };
        let Ok(plan) = self.workspace.plan(&problem) else {
            return Trip::NO_PATH;
        };
        let geometry = problem.costmap.geometry();
        let points = plan.grid_points(geometry).into_iter();
        let cells: Vec<Cell> = points.map(Cell::containing).collect();
        Trip {
            cost: plan.grid_cost,
            length: length_in_cells(&cells) * geometry.resolution(),
        }
    }

    /// The path from a passable cell to each station. A second search finds the mapped routes, if
    /// any of the cheapest paths should be replaced by one.
    fn paths_from(
        &mut self,
        source: Cell,
        at_source: Surroundings,
        limits: Limits,
    ) -> Result<Vec<RowPath>, StopReason> {
        let resolution = self.graph.costmap.geometry().resolution();
        let config = self.problem.config;
        self.dijkstra
            .reach(&self.graph, source, &self.all_ends, limits)?;
        let mut paths = Vec::new();
        let mut stations_to_reroute = Vec::new();
        let mut ends_to_reroute = Vec::new();
        for (station, ends) in self.ends_by_station.iter().enumerate() {
            let reached = ends
                .iter()
                .find_map(|&end| Some((end, self.dijkstra.measure(&self.graph, end)?)));
            if config.has_final_approach() && self.problem.stations[station].heading.is_some() {
                paths.push(RowPath::NeedsOwnSearch);
                continue;
            }
            let Some((end, path)) = reached else {
                paths.push(RowPath::None);
                continue;
            };
            let mut needs_own_search = false;
            if config.prefers_mapped_route_to(path.unknown_length * resolution) {
                let surroundings = at_source.max(self.surroundings[station]);
                needs_own_search = surroundings != Surroundings::Mapped;
                if surroundings != Surroundings::Blocked && self.mapped_graph.is_passable(end) {
                    stations_to_reroute.push(station);
                    ends_to_reroute.push(end);
                }
            }
            // If the second search finds a path, that replaces either of these.
            paths.push(if needs_own_search {
                RowPath::NeedsOwnSearch
            } else {
                RowPath::Found(path)
            });
        }

        if !ends_to_reroute.is_empty() && self.mapped_graph.is_passable(source) {
            self.dijkstra
                .reach(&self.mapped_graph, source, &ends_to_reroute, limits)?;
            for (station, end) in stations_to_reroute.into_iter().zip(ends_to_reroute) {
                if let Some(mapped_path) = self.dijkstra.measure(&self.mapped_graph, end) {
                    paths[station] = RowPath::Found(mapped_path);
                }
            }
        }
        Ok(paths)
    }
}
