//! The robot's shape with its padding.
//!
//! The padded robot is every point within `footprint_padding` of the footprint, or of the circle of
//! `robot_radius` if there is no footprint. Where a polygon is needed, `Footprint::padded` gives
//! one that contains all of those points.

use std::f64::consts::TAU;

use nalgebra::Point2;

use super::footprint::Footprint;
use super::table::RobotShape;
use crate::grid::{Point, Pose};

/// Where a round robot needs a polygon, it gets one with this many sides, as in Nav2.
const CIRCLE_SIDES: u32 = 16;

impl RobotShape {
    /// An obstacle that is nearer than this to the robot's origin touches it at any heading.
    pub fn inscribed_radius(&self) -> f64 {
        let unpadded = self.footprint.inscribed_radius();
        unpadded.unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// An obstacle that is farther than this from the robot's origin touches it at no heading.
    pub fn circumscribed_radius(&self) -> f64 {
        let distances = self.footprint.corners.iter().map(|[x, y]| x.hypot(*y));
        distances.reduce(f64::max).unwrap_or(self.robot_radius) + self.footprint_padding
    }

    /// The greatest distance between two points of the padded robot.
    pub fn diameter(&self) -> f64 {
        let corners = &self.footprint.corners;
        let distances = corners
            .iter()
            .flat_map(|a| corners.iter().map(|b| (a[0] - b[0]).hypot(a[1] - b[1])));
        let unpadded = distances.reduce(f64::max);
        unpadded.unwrap_or(2.0 * self.robot_radius) + 2.0 * self.footprint_padding
    }

    /// The distance from the padded robot to a point in the robot's frame. It is negative inside
    /// the padding, and at most minus the padding under the robot itself.
    pub fn distance_to(&self, point: Point2<f64>) -> f64 {
        let unpadded = self.footprint.distance_outside(point);
        unpadded.unwrap_or(point.coords.norm() - self.robot_radius) - self.footprint_padding
    }

    /// Whether the robot is given by its corners, and not by `robot_radius`.
    pub fn has_footprint(&self) -> bool {
        !self.footprint.corners.is_empty()
    }

    /// The corners without padding. A round robot gets a regular polygon that contains its circle.
    pub fn corners(&self) -> Vec<[f64; 2]> {
        if self.has_footprint() {
            return self.footprint.corners.clone();
        }
        let side_angle = TAU / f64::from(CIRCLE_SIDES);
        let scale = |unit: f64| unit * self.robot_radius / (side_angle / 2.0).cos();
        (0..CIRCLE_SIDES)
            .map(|corner| (side_angle * (f64::from(corner) + 0.5)).sin_cos())
            .map(|(sin, cos)| [scale(cos), scale(sin)])
            .collect()
    }

    /// The corners for a robot at `pose`, as a closed line: the first corner is repeated at the end.
    pub(crate) fn outline_at(&self, pose: Pose) -> Vec<Point> {
        let corners = self.corners();
        let closed = corners.iter().chain(corners.first());
        closed
            .map(|&[x, y]| pose.compose(Pose::new(x, y, 0.0)).position())
            .collect()
    }

    /// The polygon that is published, that `get_cost` checks, and that Hybrid A* keeps clear.
    pub fn padded_footprint(&self) -> Vec<Point2<f64>> {
        let corners = self.corners();
        Footprint { corners }.padded(self.footprint_padding)
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::Vector2;

    use super::*;

    const PADDING_M: f64 = 0.1;

    fn padded(footprint: &str) -> (RobotShape, Footprint) {
        let shape = RobotShape {
            robot_radius: 0.3,
            footprint: Footprint::parse(footprint).unwrap(),
            footprint_padding: PADDING_M,
        };
        let corners = shape
            .padded_footprint()
            .into_iter()
            .map(Into::into)
            .collect();
        (shape, Footprint { corners })
    }

    #[test]
    fn a_rectangle_is_padded_as_in_nav2() {
        let (_, polygon) = padded("[[0.5, 0.25], [0.5, -0.25], [-0.5, -0.25], [-0.5, 0.25]]");
        let expected = [[0.6, 0.35], [0.6, -0.35], [-0.6, -0.35], [-0.6, 0.35]];
        assert_eq!(polygon.corners, expected);
    }

    #[test]
    fn the_padded_footprint_contains_the_padding_and_little_more() {
        let footprints = [
            "[]",
            "[[0.6, 0], [-0.2, 0.3], [-0.2, -0.3]]",
            // The origin is outside this one.
            "[[0.2, 0.2], [0.9, 0.2], [0.9, 0.6], [0.2, 0.6]]",
            // This one is concave, like a forklift, and its corners go clockwise.
            "[[-0.4, 0.5], [0.8, 0.5], [0.8, 0.3], [0, 0.25], [0, -0.3], [0.8, -0.3], [0.8, -0.5], \
             [-0.4, -0.5]]",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for footprint in footprints {
            let (shape, polygon) = padded(footprint);
            for _ in 0..20_000 {
                let point = Point2::from(Vector2::from_fn(|_, _| 2.4 * rng.f64() - 1.2));
                let is_inside = polygon.depth_of(point) >= 0.0;
                let distance_m = shape.distance_to(point);
                assert!(is_inside || distance_m > 0.0, "{footprint}: {point}");
                assert!(
                    !is_inside || distance_m < 0.5 * PADDING_M,
                    "{footprint}: {point}"
                );
            }
        }
    }
}
