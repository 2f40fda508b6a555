//! The way that the robot has been given, taken up again from where it now is.

use super::{Plan, Planner, Problem, Request};
use crate::block_astar::GoalArea;
use crate::costmap::cost::LineCost;
use crate::grid::{Cell, GridPoint, Point, Pose};
use crate::smoother;

/// How far before and after a blocked stretch the way round it leaves and meets the route, in metres.
const MENDING_ROOM: f64 = 1.0;
/// A way round that adds more metres than this is another route.
pub(super) const MAX_MENDING: f64 = 1.0;

/// As it was planned or last mended. Each answer is derived from it anew, so that it does not drift.
pub(crate) struct Route(pub Plan);

/// Why a route cannot be taken up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lost {
    /// The robot or the goal is too far from it.
    Strayed,
    /// What is left of it, which has this length in metres, touches a blocked cell.
    Blocked(f64),
}

impl Route {
    /// The path from the robot onto the route and along it, with a short way round what has come
    /// to block it. A robot on a blocked cell first takes the way out that `fresh` has.
    pub fn resume(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        fresh: Option<&Plan>,
        max_deviation: f64,
    ) -> Result<Plan, Lost> {
        let (geometry, line_costs) = (problem.costmap.geometry(), problem.line_costs());
        let escape = fresh.map_or(&[][..], |fresh| &fresh.poses[..fresh.escape_len]);
        let robot = fresh
            .map_or(problem.request.start, |fresh| fresh.poses[fresh.escape_len])
            .position();
        let (nearest, deviation) = self.0.nearest_pose(robot);
        let mut ahead = self.0.grid_points(geometry).split_off(nearest);
        let remaining = self.0.length * ahead.len() as f64 / self.0.poses.len() as f64;
        let end = self
            .fit_end(problem, &line_costs, &mut ahead, max_deviation)
            .ok_or(Lost::Strayed)?;
        let robot = geometry.grid_point(robot);
        if deviation > max_deviation || ahead.last() == Some(&robot) {
            return Err(Lost::Strayed);
        }

        let rest = merge(
            &line_costs,
            robot,
            &ahead,
            deviation / geometry.resolution(),
        );
        let rest = rest.unwrap_or_else(|| [&[robot], &ahead[..]].concat());
        let needs_mending = !line_costs.path_cost(&rest).is_finite();
        let rest = if needs_mending {
            mend(planner, problem, &rest).ok_or(Lost::Blocked(remaining))?
        } else {
            rest
        };
        let rest = if problem.config.path.smooth {
            smoother::round_and_resample(&line_costs, &rest)
        } else {
            rest
        };
        let grid_cost = line_costs.path_cost(&rest) * geometry.resolution();
        let points: Vec<_> = escape
            .iter()
            .map(|pose| geometry.grid_point(pose.position()))
            .chain(rest)
            .collect();
        let plan = Plan {
            grid_cost,
            escape_len: escape.len(),
            ..Plan::along(problem, &points, end)
        };
        if needs_mending {
            self.0 = plan.clone();
        }
        Ok(plan)
    }

    /// Makes `points` end where the task allows, and returns that place. A route that ran to the
    /// goal follows it if it has moved a little. One that ended short of it gives up blocked points.
    fn fit_end(
        &self,
        problem: &Problem,
        line_costs: &LineCost,
        points: &mut Vec<GridPoint>,
        max_shift: f64,
    ) -> Option<Point> {
        let (geometry, goal) = (problem.costmap.geometry(), problem.request.goal);
        if self.0.goal_offset > 0.0 {
            while points
                .pop_if(|&mut last| !line_costs.is_free(last, last))
                .is_some()
            {}
            let (last, area) = (
                *points.last()?,
                GoalArea::new(geometry, goal, &problem.config.search)?,
            );
            return area
                .contains(Cell::containing(last))
                .then(|| geometry.world_point(last));
        }
        let shift = self.0.end().position().distance(goal);
        if shift > max_shift {
            return None;
        } else if shift > 0.0 {
            points.reverse();
            *points = merge(
                line_costs,
                geometry.grid_point(goal),
                points,
                shift / geometry.resolution(),
            )?;
            points.reverse();
        }
        Some(goal)
    }
}

/// Replaces the blocked stretch of a path, if there is a short way round it. Paths run close to
/// what blocks them, so without this the least noise would have the route chosen anew.
fn mend(planner: &mut Planner, problem: &Problem, path: &[GridPoint]) -> Option<Vec<GridPoint>> {
    let (geometry, line_costs) = (problem.costmap.geometry(), problem.line_costs());
    let is_blocked = |step: &[GridPoint]| !line_costs.is_free(step[0], step[1]);
    let room = (MENDING_ROOM / geometry.resolution()).ceil() as usize;
    let leaves = path.windows(2).position(is_blocked)?.saturating_sub(room);
    let meets = (path.windows(2).rposition(is_blocked)? + 1 + room).min(path.len() - 1);
    let [from, to] = [leaves, meets].map(|index| geometry.world_point(path[index]));
    let request = Request {
        start: Pose::new(from.x, from.y, 0.0),
        goal: to,
        ..problem.request
    };
    let round = planner
        .solve(&Problem {
            request,
            ..*problem
        })
        .ok()?;
    let replaced = smoother::length(&path[leaves..=meets]) * geometry.resolution();
    let mended = [
        &path[..leaves],
        &round.grid_points(geometry),
        &path[meets + 1..],
    ]
    .concat();
    let is_whole =
        round.goal_offset == 0.0 && mended.len() > 1 && line_costs.path_cost(&mended).is_finite();
    (is_whole && round.length <= replaced + MAX_MENDING).then_some(mended)
}

/// The path from a point that is `gap` cells off the start of `path`, onto it and along it.
fn merge(
    line_costs: &LineCost,
    from: GridPoint,
    path: &[GridPoint],
    gap: f64,
) -> Option<Vec<GridPoint>> {
    // Merging well ahead keeps the angle shallow.
    let farthest = (1 + (4.0 * gap) as usize).min(path.len() - 1);
    let junction = (0..=farthest)
        .rev()
        .find(|&i| line_costs.is_free(from, path[i]))?;
    let mut merged = [&[from], &path[junction..]].concat();
    merged.dedup();
    Some(merged)
}
