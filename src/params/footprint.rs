//! The robot's outline.

use std::fmt;

use nalgebra::Point2;

/// A polygon in the robot's frame, or no points for a round robot.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footprint {
    pub corners: Vec<[f64; 2]>,
}

impl Footprint {
    /// Reads Nav2's form, `[[x, y], [x, y], ...]`.
    pub fn parse(text: &str) -> Option<Self> {
        let corners = serde_yaml::from_str::<Option<Vec<[f64; 2]>>>(text)
            .ok()?
            .unwrap_or_default();
        let in_range = corners.iter().flatten().all(|v| v.abs() <= 10.0);
        (in_range && !matches!(corners.len(), 1 | 2)).then_some(Self { corners })
    }

    pub fn inscribed_radius(&self) -> Option<f64> {
        self.distance_to_outline(Point2::origin())
    }

    /// Zero inside the polygon.
    pub fn distance_outside(&self, point: Point2<f64>) -> Option<f64> {
        if self.contains(point) {
            Some(0.0)
        } else {
            self.distance_to_outline(point)
        }
    }

    /// How far inside the polygon a point is. It is negative outside.
    pub fn depth_of(&self, point: Point2<f64>) -> f64 {
        let to_outline = self.distance_to_outline(point).unwrap_or_default();
        if self.contains(point) {
            to_outline
        } else {
            -to_outline
        }
    }

    pub fn is_convex(&self) -> bool {
        let sides: Vec<_> = self
            .edges()
            .map(|(a, b)| b - a)
            .filter(|side| side.norm() > 0.0)
            .collect();
        let turns = || {
            sides
                .iter()
                .zip(sides.iter().cycle().skip(1))
                .map(|(a, b)| a.perp(b))
        };
        turns().all(|turn| turn >= 0.0) || turns().all(|turn| turn <= 0.0)
    }

    fn contains(&self, point: Point2<f64>) -> bool {
        let crossed_by_ray = |(a, b): &(Point2<f64>, Point2<f64>)| {
            (a.y > point.y) != (b.y > point.y)
                && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
        };
        self.edges().filter(crossed_by_ray).count() % 2 == 1
    }

    fn distance_to_outline(&self, point: Point2<f64>) -> Option<f64> {
        let to_edge = |(a, b): (Point2<f64>, Point2<f64>)| {
            let along = (point - a).dot(&(b - a)) / (b - a).norm_squared().max(f64::MIN_POSITIVE);
            (point - a.lerp(&b, along.clamp(0.0, 1.0))).norm()
        };
        self.edges().map(to_edge).reduce(f64::min)
    }

    pub fn edges(&self) -> impl Iterator<Item = (Point2<f64>, Point2<f64>)> {
        let corners = self.corners.iter().map(|&corner| Point2::from(corner));
        corners.clone().zip(corners.cycle().skip(1))
    }
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.corners)
    }
}
