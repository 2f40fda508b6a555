//! The padded outline, in the forms that the checks need.

use nalgebra::{Point2, Vector2};

use crate::params::{Footprint, RobotShape};

/// It is given in the robot's frame.
pub(super) struct Outline {
    pub parts: Vec<Part>,
    /// The centre of the widest circle inside. A car's origin is near its tail, and says little
    /// about the gaps that it fits through.
    pub heart: Vector2<f64>,
    /// The radii round the heart of a circle inside the outline, and of one that holds it.
    pub inner: f64,
    pub outer: f64,
    /// How far it reaches from the origin.
    pub reach: f64,
    /// Its farthest points along the four diagonals.
    pub extremes: [Vector2<f64>; 4],
    bare: Footprint,
    padding: f64,
}

/// A convex piece.
pub(super) struct Part {
    corners: Vec<Vector2<f64>>,
    /// The outward unit normals of its edges.
    pub normals: Vec<Vector2<f64>>,
}

impl Outline {
    pub fn new(robot_shape: &RobotShape, resolution: f64) -> Self {
        let corners = robot_shape
            .corners()
            .into_iter()
            .map(|corner| corner.map(|v| v / resolution))
            .collect();
        let (bare, padding) = (
            Footprint { corners },
            robot_shape.footprint_padding / resolution,
        );
        let parts: Vec<Part> = convex_pieces(&bare)
            .iter()
            .map(|piece| Part::around(piece, padding))
            .collect();
        let corners = || parts.iter().flat_map(|part| &part.corners).copied();
        let farthest =
            |way: Vector2<f64>| corners().max_by(|a, b| a.dot(&way).total_cmp(&b.dot(&way)));
        let (heart, depth) = deepest_point(&bare);
        Self {
            heart,
            inner: depth + padding,
            outer: corners()
                .map(|corner| (corner - heart).norm())
                .fold(0.0, f64::max),
            reach: corners().map(|corner| corner.norm()).fold(0.0, f64::max),
            extremes: [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
                .map(|way| farthest(way.into()).unwrap_or_default()),
            parts,
            bare,
            padding,
        }
    }

    /// How far inside a point is, as if the padding were round. It is negative outside.
    pub fn depth_of(&self, point: Vector2<f64>) -> f64 {
        self.bare.depth_of(point.into()) + self.padding
    }
}

impl Part {
    /// Padding moves each side out by that much along each axis, as Nav2 does with a rectangle.
    fn around(points: &[Vector2<f64>], padding: f64) -> Self {
        let shifts = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]].map(Vector2::from);
        let corners = hull(
            points
                .iter()
                .flat_map(|point| shifts.map(|shift| point + shift * padding))
                .collect(),
        );
        let edges = corners
            .iter()
            .zip(corners.iter().cycle().skip(1))
            .map(|(a, b)| b - a);
        Self {
            normals: edges
                .filter_map(|edge| Vector2::new(edge.y, -edge.x).try_normalize(0.0))
                .collect(),
            corners,
        }
    }

    /// How far it reaches along a direction.
    pub fn extent(&self, way: Vector2<f64>) -> f64 {
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        self.corners
            .iter()
            .map(|corner| corner.dot(&way))
            .fold(f64::NEG_INFINITY, greater)
    }
}

/// Anticlockwise, by Andrew's monotone chain.
fn hull(mut points: Vec<Vector2<f64>>) -> Vec<Vector2<f64>> {
    points.sort_by(|a, b| {
        a.x.partial_cmp(&b.x)
            .unwrap_or(std::cmp::Ordering::Equal)
            .then(a.y.total_cmp(&b.y))
    });
    let chain = |points: &mut dyn Iterator<Item = &Vector2<f64>>| {
        let mut chain: Vec<Vector2<f64>> = Vec::new();
        for &point in points {
            while matches!(chain[..], [.., a, b] if (b - a).perp(&(point - a)) <= 0.0) {
                chain.pop();
            }
            chain.push(point);
        }
        chain.pop();
        chain
    };
    let corners = [chain(&mut points.iter()), chain(&mut points.iter().rev())].concat();
    if corners.is_empty() { points } else { corners }
}

/// A concave polygon is cut into trapezoids, by an upright line through each corner.
fn convex_pieces(polygon: &Footprint) -> Vec<Vec<Vector2<f64>>> {
    let corners: Vec<Vector2<f64>> = polygon
        .corners
        .iter()
        .map(|&corner| corner.into())
        .collect();
    if polygon.is_convex() {
        return vec![corners];
    }
    let mut cuts: Vec<f64> = corners.iter().map(|corner| corner.x).collect();
    cuts.sort_by(f64::total_cmp);
    cuts.dedup();
    let mut pieces = Vec::new();
    for slab in cuts.windows(2) {
        let spans = polygon
            .edges()
            .filter(|(a, b)| a.x.min(b.x) <= slab[0] && a.x.max(b.x) >= slab[1]);
        let clip = |(a, b): (Point2<f64>, Point2<f64>)| {
            [slab[0], slab[1]].map(|x| Vector2::new(x, a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x)))
        };
        let mut sides: Vec<_> = spans.map(clip).collect();
        sides.sort_by(|a, b| (a[0].y + a[1].y).total_cmp(&(b[0].y + b[1].y)));
        pieces.extend(sides.chunks(2).map(<[_]>::concat));
    }
    pieces
}

/// The best of a few samples, and its depth. Of equals it takes the one nearest the middle.
fn deepest_point(polygon: &Footprint) -> (Vector2<f64>, f64) {
    let corners = || polygon.corners.iter().map(|&corner| Vector2::from(corner));
    let low = corners().reduce(|a, b| a.inf(&b)).unwrap_or_default();
    let high = corners().reduce(|a, b| a.sup(&b)).unwrap_or_default();
    let middle = (low + high) / 2.0;
    let grid = (-3..=3).flat_map(|x| (-3..=3).map(move |y| Vector2::new(x, y).cast::<f64>() / 8.0));
    let samples = grid.map(|share| middle + (high - low).component_mul(&share));
    // A corner is there for an outline so thin that every other sample misses it.
    let rated = samples
        .chain(corners().take(1))
        .map(|point| (point, polygon.depth_of(point.into())));
    let merit = |(point, depth): &(Vector2<f64>, f64)| depth - 1e-6 * (point - middle).norm();
    rated
        .max_by(|a, b| merit(a).total_cmp(&merit(b)))
        .unwrap_or_default()
}
