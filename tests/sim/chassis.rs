//! The robots' bodies.

use astar_planner::Value;

use super::floor::{Area, CELL, Cell, Floor, Xy, cell_of, centre, heading, xy};
use super::mission::{PADDING, RADIUS};
use super::robot::Placement;
use crate::reference::driving::{Robot, rectangle};

/// The cart and the car are 0.7 m long, as wide as the disc, and may reverse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Chassis {
    #[default]
    Disc,
    Cart,
    Car,
}

impl Chassis {
    pub fn has_shape(self) -> bool {
        self != Self::Disc
    }

    /// In the robot's frame. The disc is its centre, grown by `RADIUS`.
    fn core(self) -> Area {
        match self {
            Self::Disc => Area::new([0.0; 2], [0.0; 2]),
            Self::Cart => Area::new([-0.35, 0.35], [-RADIUS, RADIUS]),
            Self::Car => Area::new([-0.15, 0.55], [-RADIUS, RADIUS]),
        }
    }

    pub fn turning_radius(self) -> f64 {
        if self == Self::Car { 0.6 } else { 0.0 }
    }

    /// For the checker of steering.
    pub fn steering(self) -> Robot {
        let model = if self == Self::Car {
            "ackermann"
        } else {
            "differential"
        };
        let corners = rectangle([self.core().low.x, self.core().high.x], RADIUS);
        Robot {
            corners,
            model,
            radius: self.turning_radius(),
            may_reverse: true,
        }
    }

    /// It plans wider curves than it can drive, which leaves the follower room to mend its errors.
    pub fn params(self) -> Vec<(&'static str, Value)> {
        let robot = self.steering();
        let shaped = [
            ("footprint", format!("{:?}", robot.corners).as_str().into()),
            ("minimum_turning_radius", (1.25 * robot.radius).into()),
            ("allow_reverse", true.into()),
            ("motion_model", robot.model.into()),
        ];
        shaped.into_iter().filter(|_| self.has_shape()).collect()
    }

    /// How far the middle of the body is ahead of the robot's origin.
    pub fn offset(self) -> f64 {
        self.core().low.x.midpoint(self.core().high.x)
    }

    /// How far the body reaches from the origin.
    pub fn reach(self) -> f64 {
        self.core().high.norm().max(RADIUS)
    }

    /// With this much room on each side a way is open, whatever the noise. A robot that may reverse
    /// can turn round in it.
    pub fn surely_open(self) -> f64 {
        let padded = (self.core().high - xy(self.offset(), 0.0))
            .add_scalar(PADDING)
            .norm();
        (padded + 0.12).max(RADIUS + PADDING + 0.15)
    }

    /// How far a point is from the core, squared.
    pub fn squared_gap(self, robot: Placement) -> impl Fn(Xy) -> f64 {
        let (core, facing) = (
            self.core(),
            if self.has_shape() {
                heading(robot.yaw)
            } else {
                Xy::x()
            },
        );
        move |point| {
            let own = xy(
                facing.dot(&(point - robot.at)),
                facing.perp(&(point - robot.at)),
            );
            (own - own.sup(&core.low).inf(&core.high)).norm_squared()
        }
    }

    /// How far a point is from the body.
    pub fn gap(self, robot: Placement, point: Xy) -> f64 {
        self.squared_gap(robot)(point).sqrt() - if self.has_shape() { 0.0 } else { RADIUS }
    }

    /// A solid cell that the body touches.
    pub fn contact(self, floor: &Floor, robot: Placement) -> Option<Cell> {
        if !self.has_shape() {
            return floor.contact(robot.at, RADIUS).map(|(cell, _)| cell);
        }
        // Two such rectangles meet only where a corner of one is inside the other.
        let (gap, turn) = (self.squared_gap(robot), nalgebra::Rotation2::new(robot.yaw));
        let corners = self
            .core()
            .corners()
            .map(|corner| cell_of(robot.at + turn * corner));
        let is_under = |cell: Cell| {
            Area::around(centre(cell), Xy::repeat(CELL))
                .corners()
                .into_iter()
                .any(|corner| gap(corner) == 0.0)
        };
        let near = Area::around(robot.at, Xy::repeat(2.0 * (self.reach() + CELL))).cells();
        near.filter(|&cell| floor.is_solid(cell))
            .find(|cell| corners.contains(cell) || is_under(*cell))
    }
}
