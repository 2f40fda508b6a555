//! The room that the robot takes.

use nalgebra::Point2;

use super::table::Body;

impl Body {
    /// How near an obstacle the robot's centre may not come, in metres.
    pub fn inscribed_radius(&self) -> f64 {
        self.footprint.inscribed_radius().unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// How far the padded robot reaches from its centre, in metres.
    pub fn circumscribed_radius(&self) -> f64 {
        let corners = self.footprint.corners.iter().map(|[x, y]| x.hypot(*y));
        corners.reduce(f64::max).unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// Whether a point in the robot's frame lies under the padded robot.
    pub fn covers(&self, point: Point2<f64>) -> bool {
        let outside_by = self.footprint.distance_outside(point);
        outside_by.unwrap_or(point.coords.norm() - self.robot_radius) <= self.footprint_padding
    }

    pub fn is_off_centre(&self) -> bool {
        self.footprint.distance_outside(Point2::origin()).is_some_and(|gap| gap > 0.0)
    }

    /// As Nav2 draws it: a circle has 16 corners, and padding moves each coordinate away from zero.
    pub fn padded_outline(&self) -> Vec<Point2<f64>> {
        let circle = (0..16)
            .map(|i| (std::f64::consts::TAU * f64::from(i) / 16.0).sin_cos())
            .map(|(sin, cos)| [cos, sin].map(|v| v * self.robot_radius));
        let corners = &self.footprint.corners;
        let corners = if corners.is_empty() { circle.collect() } else { corners.clone() };
        let pad = |v: f64| if v.abs() < 1e-9 { v } else { v + self.footprint_padding.copysign(v) };
        corners.into_iter().map(|corner| corner.map(pad).into()).collect()
    }
}
