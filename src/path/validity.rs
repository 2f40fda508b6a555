//! Whether a path can still be driven.

use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, EscapeRule, Terrain};
use crate::grid::{Cell, GridPoint, Point};
use crate::params::{Params, Profile};

/// The indices of the poses that are blocked or off the map, or that are reached from a free pose by
/// a segment which touches a blocked cell. An escape at the start is exempt.
pub fn blocked_poses(costmap: &Costmap, params: &Params, path: &[Point]) -> Vec<usize> {
    blocked_under(costmap, &params.flat.profile, path, f64::INFINITY)
}

/// The same, where an escape may run at most `max_in_zone` cells through a keepout zone.
pub(crate) fn blocked_under(
    costmap: &Costmap,
    profile: &Profile,
    path: &[Point],
    max_in_zone: f64,
) -> Vec<usize> {
    let terrain = Terrain::new(costmap, CostModel::new(&profile.travel));
    let path: Vec<GridPoint> = path.iter().map(|&point| costmap.geometry().grid_point(point)).collect();
    let is_free = |i: usize| terrain.is_free(path[i], path[i]);
    let exit = (0..path.len()).position(is_free).unwrap_or(0);
    let rule = || EscapeRule::new(&terrain, Cell::containing(path[0]), profile.search.max_escape_distance);
    let is_escape = exit > 0
        && path[..exit].iter().all(|&point| costmap.geometry().covers(point))
        && rule().allows(&path[..=exit], max_in_zone);
    let first = if is_escape { exit } else { 0 };
    (first..path.len())
        .filter(|&i| !is_free(i) || i > first && is_free(i - 1) && !terrain.is_free(path[i - 1], path[i]))
        .collect()
}
