//! Replanning to one goal, without flipping between routes of nearly equal cost.

use super::{Plan, PlanError, Planner, Request};
use crate::costmap::Costmap;
use crate::grid::{GridPoint, Pose};
use crate::params::Params;
use crate::path::{self, Terrain};
use crate::search::Metric;

/// The way to one goal that the robot has been given.
#[derive(Default)]
pub struct Route {
    /// As it was planned. Each answer is derived from it anew, so that it does not drift.
    kept: Option<Plan>,
}

impl Route {
    /// The kept route from where the robot now is, unless it is blocked, the robot has strayed, or
    /// a fresh search is cheaper by `replan_margin` or gets nearer the goal.
    ///
    /// # Errors
    /// As for `Planner::plan`.
    pub fn replan(
        &mut self,
        planner: &mut Planner,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
    ) -> Result<Plan, PlanError> {
        let fresh = planner.plan(costmap, params, request);
        let geometry = costmap.geometry();
        let terrain = Terrain::new(costmap, Metric::new(params));
        if let Some(kept) = &self.kept
            && let Some(rest) = rejoin(&terrain, kept, request.start, params)
        {
            let still_good = match &fresh {
                Ok(fresh) => {
                    let cost = terrain.path_cost(&fresh.grid_points(geometry));
                    cost >= terrain.path_cost(&rest) * (1.0 - params.replan_margin)
                        && fresh.goal_offset >= kept.goal_offset - geometry.resolution() / 2.0
                        && (fresh.goal_offset > 0.0 || kept.goal_offset == 0.0)
                }
                Err(error) => matches!(error, PlanError::Timeout(_)),
            };
            if still_good {
                let rest = if params.smooth { path::touch_up(&terrain, &rest) } else { rest };
                let plan = Plan::along(geometry, &rest, kept.end().position(), params, request);
                return Ok(Plan { grid_cost: terrain.path_cost(&rest) * geometry.resolution(), ..plan });
            }
        }
        if fresh != Err(PlanError::Cancelled) {
            self.kept = fresh.clone().ok();
        }
        fresh
    }
}

/// The free path from the robot onto `plan` and along it, if the robot is near enough to have one.
fn rejoin(terrain: &Terrain, plan: &Plan, robot: Pose, params: &Params) -> Option<Vec<GridPoint>> {
    let geometry = terrain.costmap.geometry();
    let (nearest, deviation) = plan.nearest_pose(robot.position());
    let (robot, points) = (geometry.grid_point(robot.position()), plan.grid_points(geometry));
    if deviation > params.max_path_deviation || points.last() == Some(&robot) {
        return None;
    }
    // Merging well ahead keeps the angle shallow.
    let ahead = (nearest + 1 + (4.0 * deviation / geometry.resolution()) as usize).min(points.len() - 1);
    let merge = (nearest..=ahead).rev().find(|&i| terrain.is_free(robot, points[i]))?;
    let mut rest = [&[robot], &points[merge..]].concat();
    rest.dedup();
    terrain.path_cost(&rest).is_finite().then_some(rest)
}
