//! Simulated SLAM. Its map grows as the robot explores, and its origin shifts by parts of a cell.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::floor::Floor;
use super::geometry::{Area, CELL, Cell, Xy, cell_of, centre, direction, xy};

const RAYS_PER_UPDATE: u32 = 900;
const SIGHT_RANGE: f64 = 6.0;
/// The map grows by this much on each side with every update, even if the robot stands still.
/// Otherwise the only path to the goal might stay beyond the map's edge for ever.
const GROWTH_PER_UPDATE: f64 = 0.3;
/// The map reaches at most this far beyond the building.
const MARGIN: f64 = 0.5;

/// The content of an `OccupancyGrid`.
pub struct MapMessage {
    pub origin: Xy,
    pub width: i32,
    pub height: i32,
    pub data: Vec<i8>,
}

impl MapMessage {
    /// A complete and exact map of a floor.
    pub fn of(floor: &Floor) -> Self {
        Self {
            origin: Xy::zeros(),
            width: floor.width,
            height: floor.height,
            data: floor.cells().map(|cell| occupancy(floor, cell)).collect(),
        }
    }
}

fn occupancy(floor: &Floor, cell: Cell) -> i8 {
    if floor.is_solid(cell) { 100 } else { 0 }
}

pub struct Slam<'a> {
    building: &'a Floor,
    /// The solid cells of this floor are those that have been seen.
    pub explored: Floor,
    /// The area that the map covers.
    bounds: Area,
}

impl<'a> Slam<'a> {
    /// The map includes the goal from the start, although the space around it is unknown.
    pub fn new(building: &'a Floor, goal: Xy) -> Self {
        Self {
            building,
            explored: Floor::filled(building.size(), false),
            bounds: Area::square_around(goal, 3.0),
        }
    }

    /// Adds what can be seen from the robot's position, and returns the new map.
    pub fn update(&mut self, robot: Xy, rng: &mut Rng) -> MapMessage {
        self.explore(robot, rng);
        self.grow(robot);
        let origin = self.bounds.low - xy(rng.f64(), rng.f64()) * CELL;
        let (width, height) = cell_of(self.bounds.high - origin);
        let mut data = Vec::new();
        for y in 0..height {
            for x in 0..width {
                let cell = cell_of(origin + centre((x, y)));
                let is_known = self.explored.index(cell).is_some() && self.explored.is_solid(cell);
                data.push(if is_known {
                    occupancy(self.building, cell)
                } else {
                    -1
                });
            }
        }
        MapMessage {
            origin,
            width,
            height,
            data,
        }
    }

    fn explore(&mut self, robot: Xy, rng: &mut Rng) {
        for ray in 0..RAYS_PER_UPDATE {
            let angle = TAU * (f64::from(ray) + rng.f64()) / f64::from(RAYS_PER_UPDATE);
            let mut see = |cell| self.explored.set(cell, true);
            let hit = self
                .building
                .trace_ray(robot, direction(angle), SIGHT_RANGE, &mut see);
            if let Some(hit) = hit {
                see(hit.cell);
            }
        }
    }

    fn grow(&mut self, robot: Xy) {
        let in_sight = Area::square_around(robot, 2.0 * SIGHT_RANGE);
        let low = self.bounds.low.add_scalar(-GROWTH_PER_UPDATE);
        let high = self.bounds.high.add_scalar(GROWTH_PER_UPDATE);
        let lowest = Xy::repeat(-MARGIN);
        let highest = self.building.size().add_scalar(MARGIN);
        self.bounds = Area {
            low: low.inf(&in_sight.low).sup(&lowest),
            high: high.sup(&in_sight.high).inf(&highest),
        };
    }
}
