//! The robot's footprint: a polygon, with its distances and its padding.

use std::fmt;

use nalgebra::{Matrix2, Point2, Vector2};

use super::yaml_text::parse_yaml;

const MAX_COORDINATE_M: f64 = 10.0;
/// The collision checker visits every corner for each pose, so more corners would make it slow.
pub(crate) const MAX_CHECKED_CORNERS: usize = 64;

/// A polygon in the robot's frame. A round robot has no corners, and its distances are `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Footprint {
    pub corners: Vec<[f64; 2]>,
}

impl Footprint {
    /// Reads Nav2's form, `[[x, y], [x, y], ...]`.
    pub fn parse(text: &str) -> Option<Self> {
        let corners = parse_yaml::<Option<Vec<[f64; 2]>>>(text)
            .ok()?
            .unwrap_or_default();
        let mut coordinates = corners.iter().flatten();
        let is_in_range = coordinates.all(|coordinate| coordinate.abs() <= MAX_COORDINATE_M);
        let has_enough_corners = corners.is_empty() || corners.len() >= 3;
        (is_in_range && has_enough_corners).then_some(Self { corners })
    }

    /// The distance from the origin to the nearest edge.
    pub fn inscribed_radius(&self) -> Option<f64> {
        self.distance_to_edges(Point2::origin())
    }

    /// The distance from a point to the polygon. It is zero inside.
    pub fn distance_outside(&self, point: Point2<f64>) -> Option<f64> {
        if self.contains(point) {
            Some(0.0)
        } else {
            self.distance_to_edges(point)
        }
    }

    /// How far inside the polygon a point is. It is negative outside.
    pub fn depth_of(&self, point: Point2<f64>) -> f64 {
        let to_edges = self.distance_to_edges(point).unwrap_or_default();
        if self.contains(point) {
            to_edges
        } else {
            -to_edges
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

    /// The polygon grown by `padding` along each axis, which is its Minkowski sum with a square.
    /// That contains every point within `padding` of the polygon. For a rectangle around the
    /// origin, the result is the same as Nav2's.
    pub fn padded(&self, padding: f64) -> Vec<Point2<f64>> {
        let twice_area: f64 = self.edges().map(|(a, b)| a.coords.perp(&b.coords)).sum();
        // This is 1 if the corners go anticlockwise, and -1 if they go clockwise.
        let winding = twice_area.signum();
        let outward_normal = |(a, b): (Point2<f64>, Point2<f64>)| {
            Vector2::new(b.y - a.y, a.x - b.x).normalize() * winding
        };
        let edges: Vec<_> = self.edges().filter(|(a, b)| a != b).collect();
        let mut padded = Vec::new();
        for (index, &edge) in edges.iter().enumerate() {
            let previous_edge = edges[(index + edges.len() - 1) % edges.len()];
            let before = outward_normal(previous_edge);
            let after = outward_normal(edge);
            let offsets = if before.perp(&after) * winding < -1e-9 {
                vec![concave_corner_offset(before, after)]
            } else {
                convex_corner_offsets(before, after)
            };
            padded.extend(offsets.iter().map(|offset| edge.0 + offset * padding));
        }
        padded.dedup();
        // A robot whose radius is 0 has no edges.
        if padded.is_empty() {
            padded.extend(self.corners.first().map(|&corner| Point2::from(corner)));
        }
        padded
    }

    /// Uses the even-odd rule, with a ray along the x axis.
    fn contains(&self, point: Point2<f64>) -> bool {
        let crossed_by_ray = |(a, b): &(Point2<f64>, Point2<f64>)| {
            (a.y > point.y) != (b.y > point.y)
                && point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y)
        };
        self.edges().filter(crossed_by_ray).count() % 2 == 1
    }

    fn distance_to_edges(&self, point: Point2<f64>) -> Option<f64> {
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

/// The corners of the unit square that replace a convex corner. `before` and `after` are the
/// outward normals of its two edges.
fn convex_corner_offsets(before: Vector2<f64>, after: Vector2<f64>) -> Vec<Vector2<f64>> {
    // A normal that lies along an axis is tilted slightly towards the other one, so that it picks
    // the square's corner on the correct side.
    const TILT: f64 = 1e-6;
    let directions = [before + after * TILT, before + after, after + before * TILT];
    let mut offsets: Vec<_> = directions
        .iter()
        .map(|direction| direction.map(f64::signum))
        .collect();
    offsets.dedup();
    offsets
}

/// Where the two edges of a concave corner meet after each has been moved out by a unit square.
fn concave_corner_offset(before: Vector2<f64>, after: Vector2<f64>) -> Vector2<f64> {
    let normals = Matrix2::from_rows(&[before.transpose(), after.transpose()]);
    let shifts = Vector2::new(before.abs().sum(), after.abs().sum());
    normals.try_inverse().unwrap_or_default() * shifts
}

impl fmt::Display for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.corners)
    }
}
