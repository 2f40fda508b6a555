//! A map that grows as the robot looks round, and whose origin shifts by parts of a cell.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::floor::{Area, CELL, Cell, Floor, Xy, cell_of, centre, heading, xy};

/// Occupancy, row by row.
pub struct Grid {
    pub origin: Xy,
    pub size: Cell,
    pub data: Vec<i8>,
}

impl Grid {
    pub fn of(floor: &Floor) -> Self {
        let data = floor
            .cells()
            .map(|cell| 100 * i8::from(floor.is_solid(cell)))
            .collect();
        Self {
            origin: Xy::zeros(),
            size: (floor.width, floor.height),
            data,
        }
    }
}

pub struct Slam<'a> {
    building: &'a Floor,
    /// Solid here means seen.
    pub known: Floor,
    bounds: Area,
}

impl<'a> Slam<'a> {
    /// The map always reaches to the goal, through space that is unknown.
    pub fn new(building: &'a Floor, goal: Xy) -> Self {
        Self {
            building,
            known: Floor::filled(building.size(), false),
            bounds: Area::around(goal, Xy::repeat(3.0)),
        }
    }

    pub fn update(&mut self, robot: Xy, rng: &mut Rng) -> Grid {
        for ray in 0..900 {
            let way = heading(TAU * (f64::from(ray) + rng.f64()) / 900.0);
            if let Some((cell, _)) = self
                .building
                .cast(robot, way, 6.0, |cell| self.known.set(cell, true))
            {
                self.known.set(cell, true);
            }
        }
        let sight = Area::around(robot, Xy::repeat(12.0));
        // It grows even round a robot that stands, or a way might stay beyond its edge for ever.
        self.bounds = Area {
            low: self.bounds.low.add_scalar(-0.3),
            high: self.bounds.high.add_scalar(0.3),
        };
        self.bounds = Area {
            low: self.bounds.low.inf(&sight.low).sup(&Xy::repeat(-0.5)),
            high: self
                .bounds
                .high
                .sup(&sight.high)
                .inf(&self.building.size().add_scalar(0.5)),
        };
        let origin = self.bounds.low - xy(rng.f64(), rng.f64()) * CELL;
        let size = cell_of(self.bounds.high - origin);
        let occupancy = |cell| {
            let cell = cell_of(origin + centre(cell));
            let is_known = self.known.index(cell).is_some() && self.known.is_solid(cell);
            if is_known {
                100 * i8::from(self.building.is_solid(cell))
            } else {
                -1
            }
        };
        Grid {
            origin,
            size,
            data: (0..size.1)
                .flat_map(|y| (0..size.0).map(move |x| (x, y)))
                .map(occupancy)
                .collect(),
        }
    }
}
