//! The room that the robot takes.

use nalgebra::Point2;

use super::table::RobotShape;

impl RobotShape {
    /// How near an obstacle the robot's centre may not come, in metres.
    pub fn inscribed_radius(&self) -> f64 {
        self.footprint
            .inscribed_radius()
            .unwrap_or(self.robot_radius)
            + self.footprint_padding
    }

    /// How far the padded robot reaches from its centre, in metres.
    pub fn circumscribed_radius(&self) -> f64 {
        let corners = self.footprint.corners.iter().map(|[x, y]| x.hypot(*y));
        corners.reduce(f64::max).unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// How far outside the padded robot a point in its frame is. Under the bare robot, that is at
    /// most minus the padding.
    pub fn distance_to(&self, point: Point2<f64>) -> f64 {
        let outside_by = self.footprint.distance_outside(point);
        outside_by.unwrap_or(point.coords.norm() - self.robot_radius) - self.footprint_padding
    }

    /// A square is not, and a little padding covers its corners.
    pub fn is_far_from_round(&self) -> bool {
        let (inner, outer) = (self.inscribed_radius(), self.circumscribed_radius());
        outer > 1.45 * inner || outer > inner + 0.15
    }

    pub fn is_off_centre(&self) -> bool {
        self.footprint
            .distance_outside(Point2::origin())
            .is_some_and(|gap| gap > 0.0)
    }

    /// The footprint's, or those of a polygon round the circle.
    pub fn corners(&self) -> Vec<[f64; 2]> {
        const SIDES: u32 = 16;
        let wedge = std::f64::consts::TAU / f64::from(SIDES);
        let corner = |i| (wedge * (f64::from(i) + 0.5)).sin_cos();
        let circle = (0..SIDES)
            .map(corner)
            .map(|(sin, cos)| [cos, sin].map(|v| v * self.robot_radius / (wedge / 2.0).cos()));
        if self.footprint.corners.is_empty() {
            circle.collect()
        } else {
            self.footprint.corners.clone()
        }
    }

    /// As Nav2 draws it: a circle has 16 corners, and padding moves each coordinate away from zero.
    pub fn padded_footprint(&self) -> Vec<Point2<f64>> {
        let circle = (0..16)
            .map(|i| (std::f64::consts::TAU * f64::from(i) / 16.0).sin_cos())
            .map(|(sin, cos)| [cos, sin].map(|v| v * self.robot_radius));
        let corners = &self.footprint.corners;
        let corners = if corners.is_empty() {
            circle.collect()
        } else {
            corners.clone()
        };
        let pad = |v: f64| {
            if v.abs() < 1e-9 {
                v
            } else {
                v + self.footprint_padding.copysign(v)
            }
        };
        corners
            .into_iter()
            .map(|corner| corner.map(pad).into())
            .collect()
    }
}
