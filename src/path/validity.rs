//! Whether a path can still be driven.

use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, EscapeRule, Terrain};
use crate::grid::{Cell, GridPoint, Point};
use crate::params::Params;

/// The indices of the poses that are blocked or off the map, or that are reached from a free pose by
/// a segment which touches a blocked cell. An escape at the start is exempt.
pub fn blocked_poses(costmap: &Costmap, params: &Params, path: &[Point]) -> Vec<usize> {
    let terrain = Terrain::new(costmap, CostModel::new(&params.profile.travel));
    let path: Vec<GridPoint> = path.iter().map(|&point| costmap.geometry().grid_point(point)).collect();
    let is_free = |i: usize| terrain.is_free(path[i], path[i]);
    let first = escape_len(&terrain, &path, params.profile.search.max_escape_distance);
    (first..path.len())
        .filter(|&i| !is_free(i) || i > first && is_free(i - 1) && !terrain.is_free(path[i - 1], path[i]))
        .collect()
}

/// The number of blocked poses at the start, if they are an escape.
fn escape_len(terrain: &Terrain, path: &[GridPoint], max_metres: f64) -> usize {
    let exit = path.iter().position(|&point| terrain.is_free(point, point)).unwrap_or(0);
    let is_escape = exit > 0
        && path[..exit].iter().all(|&point| terrain.costmap.geometry().covers(point))
        && EscapeRule::new(terrain, Cell::containing(path[0]), max_metres).allows(&path[..=exit]);
    if is_escape { exit } else { 0 }
}
