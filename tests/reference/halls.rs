//! Square halls that a wall divides in two. The wall has a tight opening, and may have a wide gate.

use astar_planner::{OccupancyMap, Point, Pose};

use super::driving::{Robot, rectangle};
use super::map_of;

/// The side of a cell of `map_of`, in metres.
const RESOLUTION: f64 = 0.05;
/// The width of the gate, in metres.
const GATE_WIDTH: f64 = 3.0;
/// The distance between the middles of the two parallel legs of a dog-leg, in metres.
const DOG_LEG_OFFSET: f64 = 2.0;

/// The widths are in metres.
#[derive(Clone, Copy, Debug)]
pub enum Opening {
    /// A door in a wall that is 0.3 m thick.
    Door { width: f64 },
    /// A passage with two right-angled bends, in a wall that is 3 m thick.
    DogLeg { width: f64 },
}

/// The wall runs along y, through the middle of the hall. All lengths are in metres.
#[derive(Clone, Copy, Debug)]
pub struct Hall {
    pub side: f64,
    pub opening: Opening,
    pub opening_y: f64,
    pub gate_y: Option<f64>,
}

/// A differential robot that is 0.6 m long and 1.1 m wide.
pub fn wide_robot() -> Robot {
    Robot {
        corners: rectangle([-0.3, 0.3], 0.55),
        ..Robot::cart()
    }
}

impl Hall {
    /// A hall of 50 × 50 m whose gate is 40 m from the opening.
    pub fn with_gate(opening: Opening) -> Self {
        Self {
            side: 50.0,
            opening,
            opening_y: 5.0,
            gate_y: Some(45.0),
        }
    }

    /// The same hall with no opening but the gate.
    #[must_use]
    pub fn bricked_up(self) -> Self {
        let opening = match self.opening {
            Opening::Door { .. } => Opening::Door { width: 0.0 },
            Opening::DogLeg { .. } => Opening::DogLeg { width: 0.0 },
        };
        Self { opening, ..self }
    }

    /// A start and a goal on the two sides of the opening, each 5 m from the middle of the wall.
    pub fn ends(&self) -> [Pose; 2] {
        [-5.0, 5.0].map(|offset| Pose::new(self.side / 2.0 + offset, self.opening_y + 1.0, 0.0))
    }

    pub fn opening_centre(&self) -> Point {
        Point::new(self.side / 2.0, self.opening_y)
    }

    pub fn is_in_gate(&self, pose: &Pose) -> bool {
        let is_level = |gate_y: f64| (pose.y - gate_y).abs() < GATE_WIDTH / 2.0;
        (pose.x - self.side / 2.0).abs() < 0.15 && self.gate_y.is_some_and(is_level)
    }

    pub fn map(&self) -> OccupancyMap {
        let cells = (self.side / RESOLUTION).round() as i32;
        let centre_of = |index: i32| (f64::from(index) + 0.5) * RESOLUTION;
        map_of(cells, cells, |column, row| {
            self.is_wall(centre_of(column), centre_of(row))
        })
    }

    fn is_wall(&self, x: f64, y: f64) -> bool {
        // The small shift keeps the centres of cells off the edges of the opening.
        let spans = |offset: f64, width: f64| (offset + 1e-6).abs() < width / 2.0;
        if self
            .gate_y
            .is_some_and(|gate_y| spans(y - gate_y, GATE_WIDTH))
        {
            return false;
        }
        let across = x - self.side / 2.0;
        let along = y - self.opening_y;
        match self.opening {
            Opening::Door { width } => spans(across, 0.3) && !spans(along, width),
            Opening::DogLeg { width } => {
                let leg_y = across.signum() * DOG_LEG_OFFSET / 2.0;
                let is_in_outer_leg = spans(along - leg_y, width);
                let is_in_middle_leg = spans(across, width) && spans(along, DOG_LEG_OFFSET + width);
                spans(across, 3.0) && !is_in_outer_leg && !is_in_middle_leg
            }
        }
    }
}
