//! The steps of a plan for a robot with a shape: out of an overlap, to the goal's pose, and shortened.

use std::f64::consts::TAU;

use super::cause::Cause;
use super::plan::Plan;
use super::problem::Problem;
use crate::block_astar::{GoalArea, SearchError};
use crate::grid::{Cell, GridPoint, Point, Pose, normalize_angle};
use crate::hybrid_astar::{
    self, Endpoint, Escape, GridPose, HybridAStar, HybridError, HybridSolution,
};

/// Where any heading will do, this many are tried.
const HEADINGS: u32 = 32;
/// A cell nearer to the goal is worth a way that is this many cells longer.
const NEARER: f64 = 25.0;
/// The most poses within the tolerance that a search may end at.
const MAX_ENDS: usize = 20_000;

/// Adds to `expansions`. Paths that cost over `cost_limit_m` metres are not looked for.
pub(super) fn drive(
    problem: &Problem,
    cost_limit_m: f64,
    expansions: &mut u64,
) -> Result<Plan, Cause> {
    let (geometry, request) = (problem.costmap.geometry(), &problem.request);
    problem
        .config
        .steering
        .check(problem.costmap.robot_shape())
        .map_err(|fault| Cause::BadSettings(fault.to_string()))?;
    geometry
        .cell_at(request.start.position())
        .ok_or(Cause::StartOutside)?;
    let area =
        GoalArea::new(geometry, request.goal, &problem.config.search).ok_or(Cause::GoalOutside)?;
    if !request.start.yaw.is_finite() {
        return Err(Cause::NoHeading);
    }

    let (vehicle, start) = (problem.vehicle(), GridPose::of(request.start, geometry));
    let max_escape = problem.config.search.max_escape_distance / geometry.resolution();
    let mut escapes = hybrid_astar::escapes(&vehicle, &start, max_escape, problem.limits())
        .map_err(Cause::Wedged)?;
    let starts: Vec<Endpoint> = escapes
        .iter()
        .map(|Escape { cost, path }| Endpoint {
            pose: path[path.len() - 1],
            cost: *cost,
        })
        .collect();

    let mut search = HybridAStar {
        vehicle: &vehicle,
        limits: problem.limits(),
        cost_limit_cells: cost_limit_m / geometry.resolution(),
        expansions: 0,
    };
    let found = to_nearest(&mut search, problem, area, &starts);
    *expansions += search.expansions;
    let HybridSolution {
        start_index,
        path: mut track,
    } = found.map_err(Cause::HybridError)?;
    if problem.config.path.smooth {
        hybrid_astar::shortcut(&vehicle, &mut track, problem.headings().is_none());
    }
    let (cost, mut whole) = (vehicle.cost(&track), escapes.swap_remove(start_index).path);
    whole.pop();
    let escape_len = whole.len();
    whole.extend(track);
    Ok(Plan {
        grid_cost: cost * geometry.resolution(),
        escape_len,
        ..Plan::through(problem, poses_of(problem, &whole))
    })
}

/// To the place nearest the goal at which the outline fits or, failing that, to any within the tolerance.
fn to_nearest(
    search: &mut HybridAStar,
    problem: &Problem,
    area: GoalArea,
    starts: &[Endpoint],
) -> Result<HybridSolution, HybridError> {
    let (geometry, vehicle, from) = (problem.costmap.geometry(), search.vehicle, starts[0].pose);
    // The start and the goal may be the same but for rounding.
    let goal = Some(geometry.grid_point(problem.request.goal))
        .filter(|goal| (goal - from.at).norm() > 1e-6)
        .unwrap_or(from.at);
    let headings = problem.headings();
    let roots_at = |point: GridPoint| {
        let poses: Vec<GridPose> = if let Some(yaws) = &headings {
            yaws.iter()
                .map(|yaw| GridPose::new(point, yaw - geometry.origin().yaw))
                .collect()
        } else {
            let all_round = (0..HEADINGS)
                .map(|i| GridPose::new(point, TAU * f64::from(i) / f64::from(HEADINGS)));
            vehicle
                .arrivals(&from, point)
                .into_iter()
                .chain(all_round)
                .collect()
        };
        let cost = NEARER * (point - goal).norm();
        poses
            .into_iter()
            .filter(|pose| vehicle.checker.fits(pose))
            .map(|pose| Endpoint { pose, cost })
            .collect::<Vec<_>>()
    };
    let around = area
        .nearest_first(geometry.bounds(), |_| true)
        .flatten()
        .map(Cell::centre);
    let places = std::iter::once(goal)
        .chain(around)
        .take_while(|_| problem.limits().check().is_ok());
    let mut ends = places.map(roots_at).filter(|roots| !roots.is_empty());

    let nearest = ends.next();
    problem.limits().check()?;
    match search.run(
        starts,
        &nearest.ok_or(HybridError::Search(SearchError::GoalBlocked))?,
    ) {
        Err(
            why @ (HybridError::TooTight { .. }
            | HybridError::Search(SearchError::StartEnclosed | SearchError::GoalEnclosed)),
        ) if search.cost_limit_cells.is_infinite() => {
            let others: Vec<Endpoint> = ends.flatten().take(MAX_ENDS).collect();
            if others.is_empty() {
                Err(why)
            } else {
                search.run(starts, &others)
            }
        }
        outcome => outcome,
    }
}

/// The ends are the request's to the last bit, and so is the position of a turn on the spot there.
fn poses_of(problem: &Problem, track: &[GridPose]) -> Vec<Pose> {
    let (geometry, request) = (problem.costmap.geometry(), &problem.request);
    let mut poses: Vec<Pose> = track.iter().map(|pose| pose.in_world(geometry)).collect();
    settle_end(problem, &mut poses);
    let at_start = poses
        .iter_mut()
        .zip(track)
        .take_while(|(_, pose)| pose.at == track[0].at);
    at_start.for_each(|(pose, _)| (pose.x, pose.y) = (request.start.x, request.start.y));
    if poses.len() > 1 {
        poses[0].yaw = request.start.yaw;
    }
    poses
}

/// Gives the last poses the goal's own numbers, where only rounding has changed those.
pub(super) fn settle_end(problem: &Problem, poses: &mut [Pose]) {
    let (goal, Some(last)) = (problem.request.goal, poses.last_mut()) else {
        return;
    };
    let is_rounded =
        |difference: f64| difference.abs() < 1e-6 * problem.costmap.geometry().resolution();
    last.yaw = problem
        .request
        .heading
        .filter(|yaw| normalize_angle(yaw - last.yaw).abs() < 1e-6)
        .unwrap_or(last.yaw);
    let end: Point = last.position();
    if is_rounded(end.distance(goal)) {
        let at_goal = poses
            .iter_mut()
            .rev()
            .take_while(|pose| pose.position() == end);
        at_goal.for_each(|pose| (pose.x, pose.y) = (goal.x, goal.y));
    }
}
