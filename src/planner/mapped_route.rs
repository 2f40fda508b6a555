//! Keeps a path in mapped space if that leads to the goal.
//!
//! On a finished map, unknown space is mostly the inside of walls and furniture, or the outside of
//! the building. A short cut through it is seldom real. A little of it is accepted, because most
//! maps have unknown specks on their floors. Such a speck may lie at the start or the goal. A
//! mapped route may then cross the unknown cells there, and no others.

use super::failure::Cause;
use super::plan::{Plan, length_in_unknown_space};
use super::problem::Problem;
use super::workspace::Workspace;
use crate::costmap::{Costmap, MAX_NON_OBSTACLE};
use crate::grid::{Cell, Point, Rect};
use crate::params::PlannerConfig;

/// A path that crosses more unknown space than this is replaced by a mapped one, if one exists.
const MAX_UNKNOWN_LENGTH_M: f64 = 1.0;
/// Unknown cells are allowed within the distance to the nearest free cell, plus this margin.
const MARGIN_AROUND_ENDS_M: f64 = 0.25;

/// How far from the start and the goal a mapped route may cross unknown cells.
#[derive(Clone, Copy)]
pub(super) enum UnknownRadius {
    /// As far as the nearest free cell.
    NearestFreeCell,
    /// As far as `MAX_UNKNOWN_LENGTH_M`. The nearest free cell may be isolated, or behind a wall.
    Maximum,
}

impl PlannerConfig {
    /// Whether a path with this many metres in unknown cells should be replaced by a mapped route.
    pub(crate) fn prefers_mapped_route_to(&self, unknown_length_m: f64) -> bool {
        self.search.prefer_mapped_routes
            && self.travel.allow_unknown
            && unknown_length_m > MAX_UNKNOWN_LENGTH_M
    }

    /// Whether `old` crosses over 1 m of unknown space, and `new` crosses either at most 1 m or
    /// over 1 m less than `old`. It is false if the settings do not prefer mapped routes.
    pub(crate) fn crosses_much_less_unknown_space(&self, new: &Plan, old: &Plan) -> bool {
        let is_acceptable = new.unknown_length <= MAX_UNKNOWN_LENGTH_M;
        let is_much_better = new.unknown_length + MAX_UNKNOWN_LENGTH_M < old.unknown_length;
        self.prefers_mapped_route_to(old.unknown_length) && (is_acceptable || is_much_better)
    }

    /// The same settings, with unknown cells forbidden.
    pub(super) fn without_unknown_space(&self) -> Self {
        let mut config = self.clone();
        config.travel.allow_unknown = false;
        config
    }
}

/// Returns the cheapest mapped path in place of the `cheapest` path of all, if that crosses too
/// much unknown space and a mapped path ends as near to the goal. It fails if a search is stopped
/// before it can tell whether there is such a path.
pub(super) fn prefer_mapped_route(
    workspace: &mut Workspace,
    problem: &Problem,
    cheapest: Plan,
) -> Result<Plan, Cause> {
    if !problem
        .config
        .prefers_mapped_route_to(cheapest.unknown_length)
    {
        return Ok(cheapest);
    }
    if let Some(mapped) = find_mapped_route(workspace, problem, &cheapest)? {
        return Ok(mapped);
    }

    let ends = [problem.request.start, cheapest.last_pose()];
    let mut allowed_cell_count = 0;
    for reach in [UnknownRadius::NearestFreeCell, UnknownRadius::Maximum] {
        let [Some(at_start), Some(at_goal)] =
            ends.map(|end| unknown_cells_at_end(problem, end.position(), reach))
        else {
            break;
        };
        let cells = [at_start, at_goal].concat();
        if cells.len() == allowed_cell_count {
            continue;
        }
        allowed_cell_count = cells.len();
        let relaxed_problem = Problem {
            costmap: &problem.costmap.with_unknown_cells_allowed(&cells),
            ..*problem
        };
        if let Some(mut mapped) = find_mapped_route(workspace, &relaxed_problem, &cheapest)? {
            mapped.unknown_length = length_in_unknown_space(problem.costmap, &mapped.poses);
            if mapped.unknown_length < cheapest.unknown_length {
                return Ok(mapped);
            }
            break;
        }
    }
    Ok(cheapest)
}

/// Searches with unknown cells forbidden. `None` if no such path ends as near to the goal as
/// `cheapest` does.
fn find_mapped_route(
    workspace: &mut Workspace,
    problem: &Problem,
    cheapest: &Plan,
) -> Result<Option<Plan>, Cause> {
    let mut config = problem.config.without_unknown_space();
    if cheapest.goal_offset == 0.0 {
        config.search.tolerance = 0.0;
    }
    // An escape may pass close to real obstacles, so it must not be used to leave unknown cells.
    if cheapest.escape_len == 0 {
        config.search.max_escape_distance = 0.0;
    }
    let mapped_problem = Problem {
        config: &config,
        ..*problem
    };
    let max_goal_offset_m = cheapest.goal_offset + problem.costmap.geometry().resolution();
    match problem
        .backend()
        .plan(workspace, &mapped_problem, f64::INFINITY)
    {
        Ok(plan) if plan.goal_offset <= max_goal_offset_m => Ok(Some(plan)),
        Err(cause) if cause.is_cancelled() => Err(cause),
        Err(cause) if cause.is_timeout() => Err(Cause::MappedRouteUndecided {
            unknown_length_m: cheapest.unknown_length,
        }),
        Ok(_) | Err(_) => Ok(None),
    }
}

/// The unknown cells that the robot may have to touch between mapped space and one end of its path.
/// `None` if that end is so deep in unknown space that no route to it counts as mapped.
pub(super) fn unknown_cells_at_end(
    problem: &Problem,
    end: Point,
    reach: UnknownRadius,
) -> Option<Vec<Cell>> {
    let costmap = problem.costmap;
    let geometry = costmap.geometry();
    let centre = geometry.cell_at(end)?;
    let depth_m = cells_within(costmap, centre, MAX_UNKNOWN_LENGTH_M)
        .filter(|&cell| costmap.cost(cell) <= MAX_NON_OBSTACLE)
        .map(|cell| (cell.centre() - centre.centre()).norm() * geometry.resolution())
        .reduce(f64::min)?;
    let mut radius_m = match reach {
        UnknownRadius::NearestFreeCell => depth_m + MARGIN_AROUND_ENDS_M,
        UnknownRadius::Maximum => MAX_UNKNOWN_LENGTH_M + MARGIN_AROUND_ENDS_M,
    };
    // The grid planner keeps only the robot's centre out of unknown space.
    if problem.backend().path_checker().uses_heading() {
        radius_m += costmap.robot_shape().circumscribed_radius();
    }
    let cells = cells_within(costmap, centre, radius_m);
    Some(cells.filter(|&cell| costmap.is_unknown(cell)).collect())
}

fn cells_within(costmap: &Costmap, centre: Cell, radius_m: f64) -> impl Iterator<Item = Cell> {
    let geometry = costmap.geometry();
    let radius_cells = radius_m / geometry.resolution();
    Rect::around(centre, radius_cells.ceil() as usize, geometry.bounds())
        .cells()
        .filter(move |cell| cell.squared_distance(centre) as f64 <= radius_cells * radius_cells)
}
