//! Cubic Hermite curves, which connect two points with a given heading at each.

use nalgebra::Vector2;

use crate::grid::GridPoint;

/// The start or the end of a curve.
#[derive(Clone, Copy)]
pub(super) struct CurveEnd {
    pub point: GridPoint,
    /// The direction of travel as a unit vector. It is zero if it was taken from a segment that has
    /// no length.
    pub heading: Vector2<f64>,
}

impl CurveEnd {
    /// The point `path[index]`, with the heading of the segment before it. The first point of the
    /// path gets the heading of the first segment.
    pub fn with_incoming_heading(path: &[GridPoint], index: usize) -> Self {
        Self {
            point: path[index],
            heading: segment_heading(path, index.saturating_sub(1)),
        }
    }

    /// The point `path[index]`, with the heading of the segment after it. The last point of the
    /// path gets the heading of the last segment.
    pub fn with_outgoing_heading(path: &[GridPoint], index: usize) -> Self {
        Self {
            point: path[index],
            heading: segment_heading(path, index.min(path.len() - 2)),
        }
    }
}

/// The unit vector from `path[segment]` to the next point, or zero if the two points are equal.
fn segment_heading(path: &[GridPoint], segment: usize) -> Vector2<f64> {
    (path[segment + 1] - path[segment])
        .try_normalize(0.0)
        .unwrap_or_default()
}

/// `segments + 1` points on the cubic Hermite curve from `start` to `end`, including both ends. If
/// a circular arc fits the two ends, the curve is close to that arc.
pub(super) fn hermite_curve(
    start: CurveEnd,
    end: CurveEnd,
    segments: usize,
) -> impl Iterator<Item = GridPoint> {
    // A cubic approximates an arc that turns by θ if its tangents have the length
    // `chord / cos²(θ / 4)`. The half-angle formula `cos²(x / 2) = (1 + cos x) / 2` is used twice.
    let cos_turn = start.heading.dot(&end.heading);
    let cos_half_turn = f64::midpoint(1.0, cos_turn).max(0.0).sqrt();
    let chord = end.point - start.point;
    let tangent_length = chord.norm() / f64::midpoint(1.0, cos_half_turn);

    let t_step = 1.0 / segments as f64;
    let points_before_end = (0..segments as u32).map(move |index| {
        let t = f64::from(index) * t_step;
        let remaining = 1.0 - t;
        let chord_term = chord * (t * t * (3.0 - 2.0 * t));
        let tangent_term =
            (start.heading * remaining - end.heading * t) * (tangent_length * t * remaining);
        start.point + chord_term + tangent_term
    });
    points_before_end.chain([end.point])
}
