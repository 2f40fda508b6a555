//! Tells a map of another place, such as another floor, from a new version of the same map.
//!
//! SLAM adds walls where its map was unknown, and moves the others a little. A map of another place
//! lacks many of the old walls, or has many walls where the old map had free space.

use super::cost_values::UNKNOWN_OCCUPANCY;
use crate::grid::{Cell, OccupancyMap, Point, Rect};

/// A cell with at least this occupancy is a wall. It is Nav2's usual `occupied_thresh`.
const WALL_OCCUPANCY: i8 = 65;
/// A wall that has moved by no more than this is the same wall.
const MAX_SHIFT_M: f64 = 0.3;
/// A map is of another place if it lacks over this fraction of the old walls, or if over this
/// fraction of its own walls stand in the old free space.
const MAX_LOST_FRACTION: f64 = 0.1;
const MAX_ADDED_FRACTION: f64 = 0.25;
/// Noise puts the marks of a wall up to this far from it.
const MARK_SPREAD_M: f64 = 0.1;
/// Less wall than this is only furniture or people, however small the map is.
const MIN_CHANGED_WALL_M: f64 = 5.0;
/// Of a larger map, only about this many cells are looked at.
const MAX_SAMPLED_CELLS: usize = 250_000;

pub(super) fn shows_another_place(old: &OccupancyMap, new: &OccupancyMap) -> bool {
    let is_lost = |wall| !has_wall_near(new, wall);
    let is_added = |wall| {
        let was_known = old
            .value_at(wall)
            .is_some_and(|value| value != UNKNOWN_OCCUPANCY);
        was_known && !has_wall_near(old, wall)
    };
    has_many_walls(old, MAX_LOST_FRACTION, is_lost)
        || has_many_walls(new, MAX_ADDED_FRACTION, is_added)
}

/// Whether a mark at this point was made by a wall of the old map that the new map does not have.
/// Two floors may be too alike for `shows_another_place`, and still have their doors elsewhere.
pub(super) fn is_on_lost_wall(old: &OccupancyMap, new: &OccupancyMap, point: Point) -> bool {
    has_wall_within(old, point, MARK_SPREAD_M) && !has_wall_within(new, point, MARK_SPREAD_M)
}

/// Whether `is_changed` holds for over `fraction` of the surface of a map's walls.
fn has_many_walls(map: &OccupancyMap, fraction: f64, is_changed: impl Fn(Point) -> bool) -> bool {
    let geometry = map.geometry();
    let step = (map.data().len() / MAX_SAMPLED_CELLS) | 1;
    let mut all_cells = 0.0;
    let mut changed_cells = 0.0;
    for offset in (0..map.data().len()).step_by(step) {
        let cell = Cell::new(
            (offset % geometry.width()) as i32,
            (offset / geometry.width()) as i32,
        );
        if is_wall_surface(map, cell) {
            all_cells += step as f64;
            if is_changed(geometry.world_point(cell.centre())) {
                changed_cells += step as f64;
            }
        }
    }
    changed_cells > fraction * all_cells
        && changed_cells * geometry.resolution() > MIN_CHANGED_WALL_M
}

fn is_wall(map: &OccupancyMap, cell: Cell) -> bool {
    map.data()[map.geometry().offset(cell)] >= WALL_OCCUPANCY
}

fn is_wall_surface(map: &OccupancyMap, cell: Cell) -> bool {
    let neighbourhood = || Rect::around(cell, 1, map.geometry().bounds()).cells();
    is_wall(map, cell) && neighbourhood().any(|neighbour| !is_wall(map, neighbour))
}

fn has_wall_near(map: &OccupancyMap, point: Point) -> bool {
    has_wall_within(map, point, MAX_SHIFT_M)
}

fn has_wall_within(map: &OccupancyMap, point: Point, distance_m: f64) -> bool {
    let geometry = map.geometry();
    let cell = Cell::containing(geometry.grid_point(point));
    if geometry.contains(cell) && is_wall(map, cell) {
        return true;
    }
    let reach_cells = (distance_m / geometry.resolution()).ceil() as usize;
    let nearby = Rect::around(cell, reach_cells, geometry.bounds());
    nearby.cells().any(|cell| is_wall(map, cell))
}
