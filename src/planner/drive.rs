//! The steps of a plan for a robot with a shape: out of an overlap, to the goal's pose, and shortened.

use std::f64::consts::TAU;

use super::cause::Cause;
use super::plan::Plan;
use super::task::Task;
use crate::grid::{Cell, GridPoint, Point, Pose, wrapped};
use crate::search::{Failure, GoalArea};
use crate::steering::{self, NoTrack, Placement, Root, Search};

/// Where any heading will do, this many are tried.
const HEADINGS: u32 = 32;
/// A cell nearer to the goal is worth a way that is this many cells longer.
const NEARER: f64 = 25.0;
/// The most poses within the tolerance that a search may end at.
const MAX_ENDS: usize = 20_000;

/// Adds to `expansions`. Paths that cost over `ceiling` metres are not looked for.
pub(super) fn drive(task: &Task, ceiling: f64, expansions: &mut u64) -> Result<Plan, Cause> {
    let (geometry, request) = (task.costmap.geometry(), &task.request);
    task.profile
        .steering
        .check(task.costmap.body())
        .map_err(|fault| Cause::BadSettings(fault.to_string()))?;
    geometry.cell_at(request.start.position()).ok_or(Cause::StartOutside)?;
    let area = GoalArea::new(geometry, request.goal, &task.profile.search).ok_or(Cause::GoalOutside)?;
    if !request.start.yaw.is_finite() {
        return Err(Cause::NoHeading);
    }

    let (vehicle, start) = (task.vehicle(), Placement::of(request.start, geometry));
    let max_escape = task.profile.search.max_escape_distance / geometry.resolution();
    let mut escapes =
        steering::escapes(&vehicle, &start, max_escape, task.limits()).map_err(Cause::Wedged)?;
    let starts: Vec<Root> =
        escapes.iter().map(|(cost, way)| Root { pose: way[way.len() - 1], cost: *cost }).collect();

    let mut search = Search {
        vehicle: &vehicle,
        limits: task.limits(),
        ceiling: ceiling / geometry.resolution(),
        expansions: 0,
    };
    let found = to_nearest(&mut search, task, area, &starts);
    *expansions += search.expansions;
    let (exit, mut track) = found.map_err(Cause::NoTrack)?;
    if task.profile.path.smooth {
        steering::shorten(&vehicle, &mut track, task.headings().is_none());
    }
    let (cost, mut whole) = (vehicle.cost(&track), escapes.swap_remove(exit).1);
    whole.pop();
    let escape_len = whole.len();
    whole.extend(track);
    Ok(Plan {
        grid_cost: cost * geometry.resolution(),
        escape_len,
        ..Plan::through(task, poses_of(task, &whole))
    })
}

/// To the place nearest the goal at which the outline fits or, failing that, to any within the tolerance.
fn to_nearest(
    search: &mut Search,
    task: &Task,
    area: GoalArea,
    starts: &[Root],
) -> Result<(usize, Vec<Placement>), NoTrack> {
    let (geometry, vehicle, from) = (task.costmap.geometry(), search.vehicle, starts[0].pose);
    // The start and the goal may be the same but for rounding.
    let goal = Some(geometry.grid_point(task.request.goal))
        .filter(|goal| (goal - from.at).norm() > 1e-6)
        .unwrap_or(from.at);
    let headings = task.headings();
    let roots_at = |point: GridPoint| {
        let poses: Vec<Placement> = if let Some(yaws) = &headings {
            yaws.iter().map(|yaw| Placement::new(point, yaw - geometry.origin().yaw)).collect()
        } else {
            let all_round =
                (0..HEADINGS).map(|i| Placement::new(point, TAU * f64::from(i) / f64::from(HEADINGS)));
            vehicle.arrivals(&from, point).into_iter().chain(all_round).collect()
        };
        let cost = NEARER * (point - goal).norm();
        poses
            .into_iter()
            .filter(|pose| vehicle.room.fits(pose))
            .map(|pose| Root { pose, cost })
            .collect::<Vec<_>>()
    };
    let around = area.nearest_first(geometry.bounds(), |_| true).flatten().map(Cell::centre);
    let places = std::iter::once(goal).chain(around).take_while(|_| task.limits().check().is_ok());
    let mut ends = places.map(roots_at).filter(|roots| !roots.is_empty());

    let nearest = ends.next();
    task.limits().check()?;
    match search.run(starts, &nearest.ok_or(NoTrack::Sealed(Failure::GoalBlocked))?) {
        Err(
            why
            @ (NoTrack::TooTight { .. } | NoTrack::Sealed(Failure::StartEnclosed | Failure::GoalEnclosed)),
        ) if search.ceiling.is_infinite() => {
            let others: Vec<Root> = ends.flatten().take(MAX_ENDS).collect();
            if others.is_empty() { Err(why) } else { search.run(starts, &others) }
        }
        outcome => outcome,
    }
}

/// The ends are the request's to the last bit, and so is the position of a turn on the spot there.
fn poses_of(task: &Task, track: &[Placement]) -> Vec<Pose> {
    let (geometry, request) = (task.costmap.geometry(), &task.request);
    let mut poses: Vec<Pose> = track.iter().map(|pose| pose.in_world(geometry)).collect();
    settle_end(task, &mut poses);
    let at_start = poses.iter_mut().zip(track).take_while(|(_, pose)| pose.at == track[0].at);
    at_start.for_each(|(pose, _)| (pose.x, pose.y) = (request.start.x, request.start.y));
    if poses.len() > 1 {
        poses[0].yaw = request.start.yaw;
    }
    poses
}

/// Gives the last poses the goal's own numbers, where only rounding has changed those.
pub(super) fn settle_end(task: &Task, poses: &mut [Pose]) {
    let (goal, Some(last)) = (task.request.goal, poses.last_mut()) else { return };
    let is_rounded = |difference: f64| difference.abs() < 1e-6 * task.costmap.geometry().resolution();
    last.yaw = task.request.heading.filter(|yaw| wrapped(yaw - last.yaw).abs() < 1e-6).unwrap_or(last.yaw);
    let end: Point = last.position();
    if is_rounded(end.distance(goal)) {
        let at_goal = poses.iter_mut().rev().take_while(|pose| pose.position() == end);
        at_goal.for_each(|pose| (pose.x, pose.y) = (goal.x, goal.y));
    }
}
