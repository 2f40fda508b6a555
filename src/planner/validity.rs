//! Whether a path can still be driven.

use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, EscapeRule, LineCost};
use crate::grid::{Cell, GridPoint, Point};
use crate::params::{Params, PlannerConfig};

/// The indices of the poses that are blocked or off the map, or that are reached from a free pose by
/// a segment which touches a blocked cell. An escape at the start is exempt.
pub fn blocked_poses(costmap: &Costmap, params: &Params, path: &[Point]) -> Vec<usize> {
    blocked_under(costmap, params.planner(), path, f64::INFINITY)
}

/// The same, where an escape may run at most `max_keepout_cells` cells through a keepout zone.
pub(crate) fn blocked_under(
    costmap: &Costmap,
    config: &PlannerConfig,
    path: &[Point],
    max_keepout_cells: f64,
) -> Vec<usize> {
    let line_costs = LineCost::new(costmap, CostModel::new(&config.travel));
    let path: Vec<GridPoint> = path
        .iter()
        .map(|&point| costmap.geometry().grid_point(point))
        .collect();
    let is_free = |i: usize| line_costs.is_free(path[i], path[i]);
    let exit = (0..path.len()).position(is_free).unwrap_or(0);
    let rule = || {
        EscapeRule::new(
            &line_costs,
            Cell::containing(path[0]),
            config.search.max_escape_distance,
        )
    };
    let is_escape = exit > 0
        && path[..exit]
            .iter()
            .all(|&point| costmap.geometry().covers(point))
        && rule().allows(&path[..=exit], max_keepout_cells);
    let first = if is_escape { exit } else { 0 };
    (first..path.len())
        .filter(|&i| {
            !is_free(i) || i > first && is_free(i - 1) && !line_costs.is_free(path[i - 1], path[i])
        })
        .collect()
}
