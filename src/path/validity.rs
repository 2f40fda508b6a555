//! Whether a path can still be driven.

use super::Terrain;
use crate::costmap::{Costmap, LETHAL};
use crate::grid::{Cell, GridPoint, Point, walk};
use crate::params::Params;
use crate::search::{Metric, escape_clearance};

/// The indices of the poses that are blocked or off the map, or that are reached from a free pose by
/// a segment which touches a blocked cell. An escape at the start is exempt.
pub fn blocked_poses(costmap: &Costmap, params: &Params, path: &[Point]) -> Vec<usize> {
    let terrain = Terrain::new(costmap, Metric::new(params));
    let path: Vec<GridPoint> = path.iter().map(|&point| costmap.geometry().grid_point(point)).collect();
    let is_free = |i: usize| terrain.is_free(path[i], path[i]);
    let first = escape_len(&terrain, &path, params);
    (first..path.len())
        .filter(|&i| !is_free(i) || i > first && is_free(i - 1) && !terrain.is_free(path[i - 1], path[i]))
        .collect()
}

/// The number of blocked poses at the start, if they are an escape: short, never into a wall, and
/// never closer to one.
fn escape_len(terrain: &Terrain, path: &[GridPoint], params: &Params) -> usize {
    let costmap = terrain.costmap;
    let max_cells = params.max_escape_distance / costmap.geometry().resolution();
    let Some(exit) = path.iter().position(|&point| terrain.is_free(point, point)) else { return 0 };
    let escape = &path[..=exit];
    // The limit runs between cell centres, and the robot may stand off its own.
    if exit == 0
        || !escape.iter().all(|&point| costmap.geometry().covers(point))
        || super::length(escape) > max_cells + 1.0
    {
        return 0;
    }
    let mut in_wall = costmap.cost(Cell::containing(path[0])) == LETHAL;
    let stays_out = escape.windows(2).all(|w| {
        walk(w[0], w[1], |cell, length| {
            let lethal = costmap.cost(cell) == LETHAL;
            in_wall &= lethal || length == 0.0;
            in_wall || !lethal
        })
    });
    let clearance = escape_clearance(costmap, Cell::containing(path[0]), params);
    let cells = escape.iter().map(|&point| Cell::containing(point));
    let moves_away = cells.filter(|&cell| costmap.cost(cell) != LETHAL).map(clearance).is_sorted();
    if stays_out && moves_away { exit } else { 0 }
}
