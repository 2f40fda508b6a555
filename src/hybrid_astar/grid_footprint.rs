//! The padded footprint in the units of the grid. It is split into convex parts, and has the radii
//! that collision checking needs.

use std::cmp::Ordering;
use std::f64::consts::TAU;
use std::sync::Arc;

use nalgebra::Vector2;

use crate::costmap::{CachedGrid, Costmap};
use crate::grid::Rect;
use crate::params::{Footprint, MAX_CHECKED_CORNERS, RobotShape};

/// The four diagonal directions, anticlockwise. They are also the corners of a square of side 2.
const DIAGONALS: [Vector2<f64>; 4] = [
    Vector2::new(1.0, 1.0),
    Vector2::new(-1.0, 1.0),
    Vector2::new(-1.0, -1.0),
    Vector2::new(1.0, -1.0),
];

/// The padded footprint in the robot's frame, measured in cells.
pub(super) struct GridFootprint {
    /// Convex polygons whose union is the padded footprint.
    pub parts: Vec<ConvexPart>,
    /// The centre of the largest circle inside the footprint, as found by sampling. Clearance is
    /// measured from here, because a car's origin is near its rear end and says little about the
    /// gaps that the car fits through.
    pub incentre: Vector2<f64>,
    /// The radius of a circle around the incentre that lies inside the footprint.
    pub inscribed_radius: f64,
    /// The radius of a circle around the incentre that contains the footprint.
    pub circumscribed_radius: f64,
    /// The distance from the robot's origin to the farthest corner.
    pub radius_from_origin: f64,
    /// The farthest corner in each of the four diagonal directions.
    pub outermost_corners: [Vector2<f64>; 4],
    unpadded: Footprint,
    padding: f64,
}

/// The footprint does not depend on the costs. It is cached because one plan needs it many times.
impl CachedGrid for GridFootprint {
    fn invalidate(&mut self, _: Rect) {}
}

impl GridFootprint {
    /// The footprint of the costmap's robot, with `extra_padding_m` added to its padding.
    pub fn shared(costmap: &Costmap, extra_padding_m: f64) -> Arc<Self> {
        let resolution = costmap.geometry().resolution();
        let footprint_padding = costmap.robot_shape().footprint_padding + extra_padding_m;
        let padding = footprint_padding / resolution;
        costmap.cache().get_or_create(
            |footprint: &Self| footprint.padding.to_bits() == padding.to_bits(),
            || {
                let mut robot_shape = costmap.robot_shape().clone();
                robot_shape.footprint_padding = footprint_padding;
                Self::new(&robot_shape, resolution)
            },
        )
    }

    /// `resolution` is the side of a cell in metres.
    pub fn new(robot_shape: &RobotShape, resolution: f64) -> Self {
        let mut corners_m = robot_shape.corners();
        if corners_m.len() > MAX_CHECKED_CORNERS {
            corners_m = enclosing_polygon(&corners_m);
        }
        let unpadded = Footprint {
            corners: corners_m
                .into_iter()
                .map(|corner| corner.map(|metres| metres / resolution))
                .collect(),
        };
        let padding = robot_shape.footprint_padding / resolution;
        let parts: Vec<ConvexPart> = convex_decomposition(&unpadded)
            .iter()
            .map(|points| ConvexPart::padded_hull(points, padding))
            .collect();

        let corners = || parts.iter().flat_map(|part| &part.corners).copied();
        let farthest_corner = |direction: Vector2<f64>| {
            corners()
                .max_by(|a, b| a.dot(&direction).total_cmp(&b.dot(&direction)))
                .unwrap_or_default()
        };
        let incircle = approximate_incircle(&unpadded);
        Self {
            incentre: incircle.centre,
            inscribed_radius: incircle.radius + padding,
            circumscribed_radius: corners()
                .map(|corner| (corner - incircle.centre).norm())
                .fold(0.0, f64::max),
            radius_from_origin: corners().map(|corner| corner.norm()).fold(0.0, f64::max),
            outermost_corners: DIAGONALS.map(farthest_corner),
            parts,
            unpadded,
            padding,
        }
    }

    /// How far a point in the robot's frame lies inside the footprint. The depth is negative
    /// outside. The padding is round here, although the convex parts are padded with a square.
    pub fn depth_of(&self, point: Vector2<f64>) -> f64 {
        self.unpadded.depth_of(point.into()) + self.padding
    }

    /// A quicker measure than `depth_of`, which agrees with it near the footprint's edges: the
    /// greatest depth of a point inside any one of the convex parts.
    #[inline]
    pub fn depth_in_parts(&self, point: Vector2<f64>) -> f64 {
        // A robot that is a mere point has no edges.
        if self.circumscribed_radius == 0.0 {
            return self.depth_of(point);
        }
        let depths = self.parts.iter().map(|part| part.depth_of(point));
        depths.fold(f64::NEG_INFINITY, f64::max)
    }

    /// The unit vector along which `depth_of` falls most quickly at a point in the robot's frame.
    /// It is zero where there is no such direction.
    pub fn outward_direction(&self, point: Vector2<f64>) -> Vector2<f64> {
        const STEP: f64 = 1e-4;
        let depth = self.depth_of(point);
        let fall_along = |axis: Vector2<f64>| depth - self.depth_of(point + axis * STEP);
        let fall = Vector2::new(fall_along(Vector2::x()), fall_along(Vector2::y()));
        fall.try_normalize(0.0).unwrap_or_default()
    }
}

/// A convex polygon that is part of the padded footprint.
pub(super) struct ConvexPart {
    /// The corners in anticlockwise order.
    corners: Vec<Vector2<f64>>,
    /// The outward unit normals of the edges.
    pub normals: Vec<Vector2<f64>>,
    /// For each normal, the `support` in its direction.
    extents: Vec<f64>,
}

impl ConvexPart {
    /// The convex hull of `points`, grown by `padding` in x and y (a Minkowski sum with a square).
    /// Together, the parts cover the polygon that `Footprint::padded` gives.
    fn padded_hull(points: &[Vector2<f64>], padding: f64) -> Self {
        let padded_points = points
            .iter()
            .flat_map(|point| DIAGONALS.map(|diagonal| point + diagonal * padding))
            .collect();
        let corners = convex_hull(padded_points);
        let next_corners = corners.iter().cycle().skip(1);
        let normals = corners
            .iter()
            .zip(next_corners)
            .map(|(corner, next)| next - corner)
            .filter_map(|edge| Vector2::new(edge.y, -edge.x).try_normalize(0.0))
            .collect();
        let mut part = Self {
            corners,
            normals,
            extents: Vec::new(),
        };
        part.extents = part
            .normals
            .iter()
            .map(|&normal| part.support(normal))
            .collect();
        part
    }

    /// The least distance by which a point lies inside the lines of the edges.
    #[inline]
    fn depth_of(&self, point: Vector2<f64>) -> f64 {
        let edges = self.normals.iter().zip(&self.extents);
        edges
            .map(|(normal, extent)| extent - normal.dot(&point))
            .fold(f64::INFINITY, f64::min)
    }

    /// The support function: the greatest dot product of `direction` with any point of this part.
    pub fn support(&self, direction: Vector2<f64>) -> f64 {
        // A plain comparison is faster than `f64::max`, which has to handle NaN.
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        self.corners
            .iter()
            .map(|corner| corner.dot(&direction))
            .fold(f64::NEG_INFINITY, greater)
    }
}

/// A convex polygon around `points` that has at most `MAX_CHECKED_CORNERS` corners. Its edges touch
/// the points from evenly spaced directions.
fn enclosing_polygon(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let angle_step = TAU / MAX_CHECKED_CORNERS as f64;
    let extent_along = |normal: Vector2<f64>| {
        let distances = points.iter().map(|[x, y]| normal.x * x + normal.y * y);
        distances.fold(f64::NEG_INFINITY, f64::max)
    };
    let normal_of = |edge: usize| {
        let (sin, cos) = (angle_step * edge as f64).sin_cos();
        Vector2::new(cos, sin)
    };
    let mut corners: Vec<Vector2<f64>> = Vec::new();
    for edge in 0..MAX_CHECKED_CORNERS {
        // The corner is the point of this edge that also lies on the next edge.
        let normal = normal_of(edge);
        let extent = extent_along(normal);
        let next_extent = extent_along(normal_of(edge + 1));
        let along_edge = (next_extent - extent * angle_step.cos()) / angle_step.sin();
        let corner = normal * extent + Vector2::new(-normal.y, normal.x) * along_edge;
        // Many edges meet at a sharp corner of the footprint.
        if !corners.iter().any(|other| (other - corner).norm() < 1e-9) {
            corners.push(corner);
        }
    }
    convex_hull(corners).into_iter().map(Into::into).collect()
}

/// The corners of the convex hull in anticlockwise order, by Andrew's monotone chain algorithm.
fn convex_hull(mut points: Vec<Vector2<f64>>) -> Vec<Vector2<f64>> {
    points.sort_by(|a, b| {
        let by_x = a.x.partial_cmp(&b.x).unwrap_or(Ordering::Equal);
        by_x.then(a.y.total_cmp(&b.y))
    });
    let lower_half = half_hull(points.iter().copied());
    let upper_half = half_hull(points.iter().rev().copied());
    let corners = [lower_half, upper_half].concat();
    if corners.is_empty() { points } else { corners }
}

/// The chain through `sorted_points` that turns only to the left. The last point is left out,
/// because the other half of the hull starts there.
fn half_hull(sorted_points: impl Iterator<Item = Vector2<f64>>) -> Vec<Vector2<f64>> {
    let mut chain: Vec<Vector2<f64>> = Vec::new();
    for point in sorted_points {
        while let [.., a, b] = chain[..]
            && (b - a).perp(&(point - a)) <= 0.0
        {
            chain.pop();
        }
        chain.push(point);
    }
    chain.pop();
    chain
}

/// Splits a polygon into convex parts, and returns the corners of each part in no particular order.
///
/// A concave polygon is cut into trapezoids by a line through each corner, parallel to the y axis.
fn convex_decomposition(polygon: &Footprint) -> Vec<Vec<Vector2<f64>>> {
    let corners: Vec<Vector2<f64>> = polygon
        .corners
        .iter()
        .map(|&corner| corner.into())
        .collect();
    if polygon.is_convex() {
        return vec![corners];
    }
    let mut cut_xs: Vec<f64> = corners.iter().map(|corner| corner.x).collect();
    cut_xs.sort_by(f64::total_cmp);
    cut_xs.dedup();

    let mut trapezoids = Vec::new();
    for cuts in cut_xs.windows(2) {
        let left_x = cuts[0];
        let right_x = cuts[1];
        let mut clipped_edges = Vec::new();
        for (a, b) in polygon.edges() {
            if a.x.min(b.x) <= left_x && a.x.max(b.x) >= right_x {
                let point_at = |x| Vector2::new(x, a.y + (b.y - a.y) * (x - a.x) / (b.x - a.x));
                clipped_edges.push([point_at(left_x), point_at(right_x)]);
            }
        }
        // From the bottom to the top, each pair of edges encloses one trapezoid.
        clipped_edges.sort_by(|a, b| (a[0].y + a[1].y).total_cmp(&(b[0].y + b[1].y)));
        for edge_pair in clipped_edges.chunks(2) {
            trapezoids.push(edge_pair.concat());
        }
    }
    trapezoids
}

/// A circle that touches the nearest edge of a polygon.
#[derive(Default)]
struct Incircle {
    centre: Vector2<f64>,
    /// The radius is negative if the centre is outside the polygon.
    radius: f64,
}

/// The largest circle inside `polygon`, among those centred on a few sample points. Of equally
/// large circles, the one nearest to the middle of the bounding box is chosen.
fn approximate_incircle(polygon: &Footprint) -> Incircle {
    /// The samples are the 7 × 7 inner points of a grid that divides the bounding box 8 × 8.
    const DIVISIONS: i32 = 8;
    /// The weight of the distance from the middle. It is small enough only to break ties.
    const TIE_BREAK_WEIGHT: f64 = 1e-6;

    let corners = || polygon.corners.iter().map(|&corner| Vector2::from(corner));
    let box_min = corners().reduce(|a, b| a.inf(&b)).unwrap_or_default();
    let box_max = corners().reduce(|a, b| a.sup(&b)).unwrap_or_default();
    let middle = (box_min + box_max) / 2.0;

    let indices = || 1 - DIVISIONS / 2..DIVISIONS / 2;
    let grid_samples = indices()
        .flat_map(|x| indices().map(move |y| Vector2::new(x, y)))
        .map(|index| index.cast::<f64>() / f64::from(DIVISIONS))
        .map(|fraction| middle + (box_max - box_min).component_mul(&fraction));
    // One corner is sampled too, for a footprint so thin that every other sample lies outside it.
    let samples = grid_samples.chain(corners().take(1));

    let score =
        |circle: &Incircle| circle.radius - TIE_BREAK_WEIGHT * (circle.centre - middle).norm();
    samples
        .map(|centre| Incircle {
            centre,
            radius: polygon.depth_of(centre.into()),
        })
        .max_by(|a, b| score(a).total_cmp(&score(b)))
        .unwrap_or_default()
}
