//! The bodies of the three simulated robots, and their distances to the world.

use astar_planner::Value;
use nalgebra::Rotation2;

use super::floor::Floor;
use super::geometry::{Area, CELL, Cell, SimPose, Xy, cell_of, direction, xy};
use super::mission::{PADDING, RADIUS};
use crate::reference::driving::{Robot, rectangle};

/// The cart and the car are 0.7 m long and as wide as the disc. They may reverse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Chassis {
    #[default]
    Disc,
    Cart,
    Car,
}

impl Chassis {
    pub fn has_footprint(self) -> bool {
        self != Self::Disc
    }

    /// The footprint in the robot's frame. For the disc, this is only its centre point.
    fn rectangle(self) -> Area {
        match self {
            Self::Disc => Area::new([0.0; 2], [0.0; 2]),
            Self::Cart => Area::new([-0.35, 0.35], [-RADIUS, RADIUS]),
            Self::Car => Area::new([-0.15, 0.55], [-RADIUS, RADIUS]),
        }
    }

    /// The tightest turn that the robot can really drive.
    pub fn turning_radius(self) -> f64 {
        if self == Self::Car { 0.6 } else { 0.0 }
    }

    /// The robot as the reference checker of paths needs it.
    pub fn reference_robot(self) -> Robot {
        let model = if self == Self::Car {
            "ackermann"
        } else {
            "differential"
        };
        let body = self.rectangle();
        Robot {
            corners: rectangle([body.low.x, body.high.x], RADIUS),
            model,
            radius: self.turning_radius(),
            may_reverse: true,
        }
    }

    /// The planner's parameters for this robot. The car is planned with wider curves than it can
    /// drive, which leaves its controller room to correct errors.
    pub fn params(self) -> Vec<(&'static str, Value)> {
        if !self.has_footprint() {
            return Vec::new();
        }
        let robot = self.reference_robot();
        vec![
            ("footprint", format!("{:?}", robot.corners).as_str().into()),
            ("minimum_turning_radius", (1.25 * robot.radius).into()),
            ("allow_reverse", true.into()),
            ("motion_model", robot.model.into()),
        ]
    }

    /// How far the middle of the body is in front of the robot's origin.
    pub fn centre_offset(self) -> f64 {
        self.rectangle().low.x.midpoint(self.rectangle().high.x)
    }

    /// How far the body reaches from the robot's origin.
    pub fn circumscribed_radius(self) -> f64 {
        self.rectangle().high.norm().max(RADIUS)
    }

    /// A passage with this much room on each side of its middle is open despite any noise. There is
    /// also room to turn around in it.
    pub fn clearly_open_radius(self) -> f64 {
        let half_size = self.rectangle().high - xy(self.centre_offset(), 0.0);
        let padded_radius = half_size.add_scalar(PADDING).norm();
        (padded_radius + 0.12).max(RADIUS + PADDING + 0.15)
    }

    /// Returns a function that gives the squared distance from a point to the robot's footprint.
    /// For the disc, it is the squared distance to its centre.
    pub fn squared_distance_from(self, robot: SimPose) -> impl Fn(Xy) -> f64 {
        let body = self.rectangle();
        let forwards = if self.has_footprint() {
            direction(robot.yaw)
        } else {
            Xy::x()
        };
        move |point| {
            let offset = point - robot.position;
            let in_robot_frame = xy(forwards.dot(&offset), forwards.perp(&offset));
            (in_robot_frame - body.nearest_point(in_robot_frame)).norm_squared()
        }
    }

    /// The distance from the robot's body to a point.
    pub fn distance(self, robot: SimPose, point: Xy) -> f64 {
        let distance = self.squared_distance_from(robot)(point).sqrt();
        if self.has_footprint() {
            distance
        } else {
            distance - RADIUS
        }
    }

    /// A solid cell that the body touches.
    pub fn contact(self, floor: &Floor, robot: SimPose) -> Option<Cell> {
        if !self.has_footprint() {
            return floor.touched_by_disc(robot.position, RADIUS);
        }
        // A cell is so much smaller than the body that they can overlap only if a corner of one is
        // inside the other.
        let rotation = Rotation2::new(robot.yaw);
        let body_corners = self.rectangle().corners();
        let cells_at_corners =
            body_corners.map(|corner| cell_of(robot.position + rotation * corner));
        let squared_distance = self.squared_distance_from(robot);
        let has_corner_under_body = |cell: Cell| {
            let mut corners = Area::of_cell(cell).corners().into_iter();
            corners.any(|corner| squared_distance(corner) == 0.0)
        };
        Area::square_around(robot.position, 2.0 * (self.circumscribed_radius() + CELL))
            .cells()
            .filter(|&cell| floor.is_solid(cell))
            .find(|&cell| cells_at_corners.contains(&cell) || has_corner_under_body(cell))
    }
}
