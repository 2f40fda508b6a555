//! Finds the openings that an obstacle leaves between itself and whatever is near it.

use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, CELL, Cell, centre};
use crate::sim::mission::RADIUS;
use crate::sim::setup::SIDE_ROOM;

/// An opening that is narrower than this, in metres, is shut to every robot despite any noise.
const MAX_SHUT_WIDTH: f64 = 2.0 * RADIUS - 0.15;
/// An opening that is this wide, in metres, leaves `SIDE_ROOM` on each side of every robot.
pub const MIN_OPEN_WIDTH: f64 = 2.0 * (RADIUS + SIDE_ROOM);

/// Whether the obstacle leaves an opening to a solid cell that is neither shut nor wide enough.
///
/// An opening is narrowest at a solid cell that is nearer to the obstacle than its solid neighbours.
pub fn leaves_tight_opening(obstacle: Area, floor: &Floor) -> bool {
    // Rounding the obstacle to cells moves each of its sides by up to half a cell.
    let width_at = |cell: Cell| obstacle.distance(centre(cell)) - CELL;
    let is_narrowest = |(x, y): Cell| {
        let mut neighbours = (-1..=1).flat_map(|dx| (-1..=1).map(move |dy| (x + dx, y + dy)));
        neighbours.all(|other| !floor.is_solid(other) || width_at(other) >= width_at((x, y)))
    };
    let middle = (obstacle.low + obstacle.high) / 2.0;
    let surroundings = obstacle
        .size()
        .add_scalar(2.0 * (MIN_OPEN_WIDTH + 2.0 * CELL));
    Area::around(middle, surroundings).cells().any(|cell| {
        floor.is_solid(cell)
            && (MAX_SHUT_WIDTH..MIN_OPEN_WIDTH).contains(&width_at(cell))
            && is_narrowest(cell)
    })
}
