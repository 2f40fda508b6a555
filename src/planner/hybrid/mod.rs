//! The planner for a robot with a footprint: Hybrid A* over poses, followed by shortcuts.

mod already_met;
mod alternatives;
mod clearance;
mod early_cusp;
mod goal_poses;
mod grid_first;
mod moved_goal;
mod path_checker;
mod poses;
mod pure_pursuit;
mod repair;
mod replanning;
mod settling;
mod single_arc;
mod three_point_turn;
mod tracking;
mod trial_drive;

use std::time::{Duration, Instant};

use self::clearance::FootprintClearance;
use self::goal_poses::{allowed_headings, goal_poses_nearest_first};
use self::path_checker::FootprintPathChecker;
use super::backend::{ClearanceModel, PathChecker, PlannerBackend};
use super::failure::{Cause, Failure};
use super::matrix::{MatrixProblem, MatrixRow, RowSolver, Trip};
use super::multi_goal::{Choice, NumberedGoal};
use super::plan::Plan;
use super::problem::Problem;
use super::replanning::{Candidates, FailedSearch, Replan};
use super::waypoints::concatenate;
use super::workspace::Workspace;
use crate::block_astar::{EscapeError, GoalArea, SearchError};
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{
    self, CollisionChecker, Endpoint, Escape, GridPose, HybridAStar, HybridError, Vehicle,
};
use crate::params::{NavigationSettings, PlannerConfig};

/// The most poses within the goal's tolerance that one search may end at.
const MAX_GOAL_POSES: usize = 20_000;
/// Hybrid A* is not exact. Two searches for the same path may differ in cost by this much.
const SEARCH_NOISE_M: f64 = 1.0;
/// The pause after a failed search, which is a few times as long as the search took.
const COOLDOWN_PER_EXPANSION: Duration = Duration::from_micros(10);
/// A robot that has moved or turned by no more than this many metres or radians has stood still.
const STANDSTILL_TOLERANCE: f64 = 0.02;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum HybridPlanner {
    /// Every path comes from Hybrid A*.
    PosesOnly,
    /// The grid planner's path is tried first. This serves `motion_model: round` with a footprint.
    GridFirst,
}

impl PlannerBackend for HybridPlanner {
    fn plan(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, Cause> {
        check_request(problem)?;
        if let Some(plan) = already_met::plan(problem) {
            return Ok(plan);
        }
        match self {
            Self::PosesOnly => single_arc::plan_or_take_arc(workspace, problem, cost_limit_m),
            Self::GridFirst => grid_first::plan(workspace, problem, cost_limit_m),
        }
    }

    fn join_legs(&self, problem: &Problem, legs: &[Plan]) -> Plan {
        poses::plan_from_poses(problem, concatenate(legs.iter().map(|leg| &leg.poses)))
    }

    fn cost_if_clear(&self, problem: &Problem, path: &[Pose]) -> Option<f64> {
        let vehicle = vehicle(problem);
        poses::is_drivable(problem, &vehicle, path).then(|| poses::cost(problem, &vehicle, path))
    }

    /// Each goal needs a search of its own.
    fn plan_to_goals_at_once(
        &self,
        _: &mut Workspace,
        _: &Problem,
        _: &mut Vec<NumberedGoal>,
    ) -> Result<Option<Choice>, Failure> {
        Ok(None)
    }

    /// The first attempts share half of the time, which leaves half for the second attempts.
    fn time_per_goal(&self, config: &PlannerConfig, goal_count: usize) -> Option<f64> {
        Some(config.search.max_planning_time / (2 * goal_count) as f64)
    }

    /// Each trip is a plan of its own, with its own `max_planning_time`.
    fn matrix_row_solver<'a>(&self, problem: MatrixProblem<'a>) -> RowSolver<'a> {
        let mut workspace = Workspace::default();
        Box::new(move |from| {
            let mut row = MatrixRow {
                trips: vec![Trip::NO_PATH; problem.stations.len()],
                timeouts: 0,
            };
            for (trip, &to) in row.trips.iter_mut().zip(problem.stations) {
                if problem.is_cancelled() {
                    break;
                }
                let began = Instant::now();
                match workspace.plan(&problem.trip(from, to, &|| began.elapsed())) {
                    Ok(plan) => {
                        trip.cost = plan.grid_cost;
                        trip.length = plan.length;
                    }
                    Err(failure) => row.timeouts += usize::from(failure.is_timeout()),
                }
            }
            row
        })
    }

    fn replan(&self, workspace: &mut Workspace, problem: &Problem, replan: Replan) -> Candidates {
        replanning::find_candidates(workspace, problem, replan)
    }

    fn is_cheaper(&self, _: &Problem, new: &Plan, kept: &Plan, margin: f64) -> bool {
        new.grid_cost + SEARCH_NOISE_M < kept.grid_cost * (1.0 - margin)
    }

    /// Any change of the costs or of either pose could open a path for a footprint.
    fn would_fail_again(
        &self,
        problem: &Problem,
        earlier: &mut FailedSearch,
        costs_have_changed: bool,
        _: &NavigationSettings,
    ) -> bool {
        let robot = problem.request.start;
        let distance = earlier.start.position().distance(robot.position());
        let turn = normalize_angle(earlier.start.yaw - robot.yaw).abs();
        let has_moved = distance.max(turn) > STANDSTILL_TOLERANCE;
        !costs_have_changed && !has_moved && earlier.goal == problem.request.goal()
    }

    fn cooldown_after_failure(&self, expansions: u64) -> Duration {
        COOLDOWN_PER_EXPANSION * expansions as u32
    }

    fn longest_escape_m(&self, problem: &Problem) -> f64 {
        let vehicle = vehicle(problem);
        let escapes = find_escapes(problem, &vehicle).unwrap_or_default();
        let lengths = escapes.iter().map(|escape| escape.length(&vehicle.checker));
        lengths.fold(0.0, f64::max) * problem.costmap.geometry().resolution()
    }

    fn uses_landmarks(&self) -> bool {
        *self == Self::GridFirst
    }

    fn path_checker(&self) -> &'static dyn PathChecker {
        match self {
            Self::PosesOnly => &FootprintPathChecker {
                arrives_with_any_heading: false,
            },
            Self::GridFirst => &FootprintPathChecker {
                arrives_with_any_heading: true,
            },
        }
    }

    fn clearance_model<'a>(&self, problem: &Problem<'a>) -> Box<dyn ClearanceModel + 'a> {
        Box::new(FootprintClearance::new(problem))
    }
}

/// The result of the search, in grid coordinates.
struct PosePath {
    /// The poses at which the footprint still overlaps something. They are never smoothed.
    escape: Vec<GridPose>,
    /// The poses from the first clear one to the goal.
    poses: Vec<GridPose>,
}

/// When a search over poses gives up, apart from the request's time limit.
#[derive(Clone, Copy)]
struct Budget {
    cost_limit_m: f64,
    max_expansions: u64,
}

impl Budget {
    const FULL: Self = Self::with_cost_limit(f64::INFINITY);

    const fn with_cost_limit(cost_limit_m: f64) -> Self {
        Self {
            cost_limit_m,
            max_expansions: hybrid_astar::MAX_EXPANSIONS,
        }
    }
}

fn plan_over_poses(
    workspace: &mut Workspace,
    problem: &Problem,
    budget: Budget,
) -> Result<Plan, Cause> {
    workspace.time_search(problem, |workspace| {
        let goal_area = check_request(problem)?;
        let vehicle = vehicle(problem);
        let escapes = find_escapes(problem, &vehicle)?;
        let mut path = search(workspace, problem, &vehicle, escapes, goal_area, budget)?;
        smooth(problem, &vehicle, &mut path);
        Ok(poses::to_plan(problem, &vehicle, path))
    })
}

/// Checks the settings, the start and the goal. Returns the area in which the path may end.
fn check_request(problem: &Problem) -> Result<GoalArea, Cause> {
    problem.check_settings()?;
    problem.start_cell()?;
    let goal_area = problem.goal_area()?;
    if !problem.request.start.yaw.is_finite() {
        return Err(Cause::StartHasNoHeading);
    }
    Ok(goal_area)
}

fn vehicle<'a>(problem: &Problem<'a>) -> Vehicle<'a> {
    let config = problem.config;
    let checker = if config.keeps_extra_clearance {
        CollisionChecker::with_extra_clearance(problem.costmap, &config.travel)
    } else {
        CollisionChecker::new(problem.costmap, &config.travel)
    };
    Vehicle::new(checker, config)
}

/// The paths from the start to poses at which the footprint is clear. There is at least one. If the
/// start is clear, the only escape is the start itself.
fn find_escapes(problem: &Problem, vehicle: &Vehicle) -> Result<Vec<Escape>, Cause> {
    let geometry = problem.costmap.geometry();
    let start = GridPose::of(problem.request.start, geometry);
    let max_distance_cells = problem.config.search.max_escape_distance / geometry.resolution();
    hybrid_astar::escapes(vehicle, &start, max_distance_cells, problem.limits()).map_err(|error| {
        match error {
            EscapeError::Stopped(reason) => Cause::Stopped(reason),
            EscapeError::TooDeep | EscapeError::NoNearerSide => Cause::FootprintOverlapsAtStart,
        }
    })
}

/// Searches from the ends of all the escapes at once. It first aims at the position nearest to the
/// goal at which the footprint fits. If that is unreachable, it accepts any within the tolerance.
fn search(
    workspace: &mut Workspace,
    problem: &Problem,
    vehicle: &Vehicle,
    mut escapes: Vec<Escape>,
    goal_area: GoalArea,
    budget: Budget,
) -> Result<PosePath, Cause> {
    let starts: Vec<Endpoint> = escapes
        .iter()
        .map(|escape| Endpoint {
            pose: escape.path[escape.path.len() - 1],
            cost: escape.cost,
        })
        .collect();
    let mut goals_by_position =
        goal_poses_nearest_first(problem, vehicle, goal_area, starts[0].pose);
    let nearest_goals = goals_by_position.next();
    problem.limits().check().map_err(Cause::Stopped)?;
    let nearest_goals = nearest_goals.ok_or(Cause::FootprintOverlapsAtGoal)?;

    let max_expansions = problem.config.max_expansions.unwrap_or(u64::MAX);
    let mut hybrid_astar = HybridAStar {
        vehicle,
        limits: problem.limits(),
        cost_limit_cells: budget.cost_limit_m / problem.costmap.geometry().resolution(),
        max_expansions: max_expansions.min(budget.max_expansions),
        expansions: 0,
        start_enclosure: None,
    };
    let mut result = hybrid_astar
        .run(&starts, &nearest_goals)
        .map_err(Cause::from);
    let is_unreachable = matches!(
        result,
        Err(Cause::TooTight { .. } | Cause::StartEnclosed | Cause::GoalEnclosed)
    );
    // Under a cost limit, a failure only means that there is no cheaper path.
    if is_unreachable && budget.cost_limit_m.is_infinite() {
        let other_goals: Vec<Endpoint> = goals_by_position.flatten().take(MAX_GOAL_POSES).collect();
        if !other_goals.is_empty() {
            result = hybrid_astar.run(&starts, &other_goals).map_err(Cause::from);
        }
    }
    workspace.hybrid_expansions += hybrid_astar.expansions;

    let found = result?;
    let mut escape = escapes.swap_remove(found.start_index).path;
    // The last pose of the escape is also the first pose of the path that was found.
    escape.pop();
    Ok(PosePath {
        escape,
        poses: found.path,
    })
}

fn smooth(problem: &Problem, vehicle: &Vehicle, path: &mut PosePath) {
    if problem.config.path.smooth {
        let may_end_with_any_heading = allowed_headings(problem).is_none();
        hybrid_astar::shortcut(vehicle, &mut path.poses, may_end_with_any_heading);
    }
}

impl From<HybridError> for Cause {
    fn from(error: HybridError) -> Self {
        match error {
            HybridError::Search(SearchError::GoalBlocked) => Self::FootprintOverlapsAtGoal,
            HybridError::Search(error) => error.into(),
            HybridError::TooTight { from_start, at } => Self::TooTight { from_start, at },
            HybridError::ExpansionLimit => Self::ExpansionLimit,
        }
    }
}
