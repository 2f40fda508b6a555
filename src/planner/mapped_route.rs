//! Keeps a path in mapped space if that leads to the goal.
//!
//! On a finished map, unknown space is mostly the inside of walls and furniture, or the outside of
//! the building. A short cut through it is seldom real. A little of it is accepted, because most
//! maps have unknown specks on their floors.

use super::failure::Cause;
use super::plan::Plan;
use super::problem::Problem;
use super::workspace::Workspace;
use crate::params::PlannerConfig;

/// A path that crosses more unknown space than this is replaced by a mapped one, if one exists.
const MAX_UNKNOWN_LENGTH_M: f64 = 1.0;

impl PlannerConfig {
    /// Whether a path with this many metres in unknown cells should be replaced by a mapped route.
    pub(crate) fn prefers_mapped_route_to(&self, unknown_length_m: f64) -> bool {
        self.search.prefer_mapped_routes
            && self.travel.allow_unknown
            && unknown_length_m > MAX_UNKNOWN_LENGTH_M
    }

    /// The same settings, with unknown cells forbidden.
    pub(super) fn without_unknown_space(&self) -> Self {
        let mut config = self.clone();
        config.travel.allow_unknown = false;
        config
    }
}

/// Returns the cheapest mapped path in place of the `cheapest` path of all, if that crosses too
/// much unknown space and a mapped path ends as near to the goal. Fails only if it is cancelled.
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
    let mut config = problem.config.without_unknown_space();
    if cheapest.goal_offset == 0.0 {
        config.search.tolerance = 0.0;
    }
    let mapped_problem = Problem {
        config: &config,
        ..*problem
    };
    let mut mapped = match problem
        .backend()
        .plan(workspace, &mapped_problem, f64::INFINITY)
    {
        Ok(plan) => plan,
        Err(cause) if cause.is_cancelled() => return Err(cause),
        Err(_) => return Ok(cheapest),
    };
    let resolution = problem.costmap.geometry().resolution();
    if mapped.goal_offset > cheapest.goal_offset + resolution {
        return Ok(cheapest);
    }
    // With unknown cells forbidden, a start on them gets an escape. An escape may pass too near to
    // a real obstacle, so the path is checked again with the original settings.
    if mapped.escape_len > 0 && cheapest.escape_len == 0 {
        let checker = problem.backend().path_checker();
        let blocked = checker.blocked_poses(problem.costmap, problem.config, &mapped.poses, 0.0);
        if !blocked.is_empty() {
            return Ok(cheapest);
        }
        mapped.escape_len = 0;
    }
    Ok(mapped)
}
