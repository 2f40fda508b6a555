//! The bodies of the three simulated robots, and their distances to the world.

use astar_planner::Value;
use nalgebra::Rotation2;

use super::floor::Floor;
use super::geometry::{Area, CELL, SimPose, Xy, centre, direction, distance_to_circle, xy};
use super::mission::{PADDING, RADIUS};
use crate::reference::driving::{Robot, rectangle};

/// The cart and the car are 0.7 m long and as wide as the disc.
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

    /// The car is planned with wider curves than it can drive, which leaves its controller room to
    /// correct errors.
    pub fn planned_turning_radius(self) -> f64 {
        1.25 * self.turning_radius()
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

    /// The value of the parameter `footprint`.
    pub fn footprint(self) -> String {
        format!("{:?}", self.reference_robot().corners)
    }

    /// The planner's parameters for this robot's footprint and steering, if it may reverse.
    pub fn params(self) -> Vec<(&'static str, Value)> {
        if !self.has_footprint() {
            return Vec::new();
        }
        let turning_radius = self.planned_turning_radius();
        vec![
            ("footprint", self.footprint().as_str().into()),
            ("minimum_turning_radius", turning_radius.into()),
            ("allow_reverse", true.into()),
            ("motion_model", self.reference_robot().model.into()),
        ]
    }

    /// Circles with the radius `RADIUS` around these points on the robot's x axis cover its body,
    /// to within 3 cm.
    pub fn points_on_axis(self) -> [f64; 4] {
        [-0.3, -0.1, 0.1, 0.3].map(|along| self.centre_offset() + along)
    }

    /// How far the middle of the body is in front of the robot's origin.
    pub fn centre_offset(self) -> f64 {
        self.rectangle().low.x.midpoint(self.rectangle().high.x)
    }

    /// The radius of the largest circle around the robot's origin that the body covers.
    pub fn inscribed_radius(self) -> f64 {
        -self.distance(SimPose::default(), Xy::zeros())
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

    /// Returns a function that gives the distance from the robot's body to a point. Inside the body
    /// that distance is negative.
    pub fn distance_from(self, robot: SimPose) -> impl Fn(Xy) -> f64 {
        let body = self.rectangle();
        let forwards = self.has_footprint().then(|| direction(robot.yaw));
        move |point| {
            let offset = point - robot.position;
            match forwards {
                Some(forwards) => {
                    body.signed_distance(xy(forwards.dot(&offset), forwards.perp(&offset)))
                }
                None => offset.norm() - RADIUS,
            }
        }
    }

    /// The distance from the robot's body to a point. It is negative inside the body.
    pub fn distance(self, robot: SimPose, point: Xy) -> f64 {
        self.distance_from(robot)(point)
    }

    /// The distance between the bodies of two such robots. It is negative if they have just met.
    pub fn distance_between(self, first: SimPose, second: SimPose) -> f64 {
        if !self.has_footprint() {
            return self.distance(first, second.position) - RADIUS;
        }
        let from_first = self.corners(second).map(self.distance_from(first));
        let from_second = self.corners(first).map(self.distance_from(second));
        let distances = from_first.into_iter().chain(from_second);
        distances.fold(f64::INFINITY, f64::min)
    }

    /// The corners of the cart or the car in the world.
    fn corners(self, robot: SimPose) -> [Xy; 4] {
        let rotation = Rotation2::new(robot.yaw);
        let corners = self.rectangle().corners();
        corners.map(|corner| robot.position + rotation * corner)
    }

    /// The smallest area that contains the body.
    pub fn bounds(self, robot: SimPose) -> Area {
        if !self.has_footprint() {
            return Area::square_around(robot.position, 2.0 * RADIUS);
        }
        let [first, others @ ..] = self.corners(robot);
        Area {
            low: others.iter().fold(first, |low, corner| low.inf(corner)),
            high: others.iter().fold(first, |high, corner| high.sup(corner)),
        }
    }

    /// The distance at which a ray enters the body. `None` if it misses, or starts inside the body.
    pub fn cast_ray(self, robot: SimPose, from: Xy, direction: Xy) -> Option<f64> {
        if !self.has_footprint() {
            return distance_to_circle(from, direction, robot.position, RADIUS);
        }
        let to_robot_frame = Rotation2::new(-robot.yaw);
        let from = to_robot_frame * (from - robot.position);
        let [entry, _] = self
            .rectangle()
            .intersect_ray(from, to_robot_frame * direction)?;
        (entry > 0.0).then_some(entry)
    }

    /// The centre of a solid cell that is within `margin` metres of the body.
    pub fn contact(self, floor: &Floor, robot: SimPose, margin: f64) -> Option<Xy> {
        if !self.has_footprint() {
            let cell = floor.touched_by_disc(robot.position, RADIUS + margin);
            return cell.map(centre);
        }
        // A cell is so much smaller than the body that the two are nearest at a corner of one.
        let body_corners = self.corners(robot);
        let distance_from_body = self.distance_from(robot);
        let is_touched = |square: &Area| {
            let from_square = body_corners.map(|corner| square.distance(corner));
            let from_body = square.corners().map(&distance_from_body);
            let mut distances = from_square.into_iter().chain(from_body);
            distances.any(|distance| distance <= margin)
        };
        let reach = self.circumscribed_radius() + margin + CELL;
        Area::square_around(robot.position, 2.0 * reach)
            .cells()
            .filter(|&cell| floor.is_solid(cell))
            .find(|&cell| is_touched(&Area::of_cell(cell)))
            .map(centre)
    }
}
