//! The length of a path, and the sharpness of its turns.

use crate::grid::GridPoint;

/// The length of `path` in cells.
pub(crate) fn length(path: &[GridPoint]) -> f64 {
    segment_lengths(path).sum()
}

/// The length of each segment of `path`, in cells.
pub(super) fn segment_lengths(path: &[GridPoint]) -> impl Iterator<Item = f64> {
    path.windows(2)
        .map(|segment| (segment[1] - segment[0]).norm())
}

/// How sharply a path turns at `corner`: 0 if it goes straight on, 1 at a right angle, and 2 if it
/// turns straight back.
///
/// For a change of heading θ, the value is `1 - cos θ · |cos θ|`. This rises with θ, and needs neither
/// a square root nor a trigonometric function.
#[inline]
pub(super) fn sharpness(previous: GridPoint, corner: GridPoint, next: GridPoint) -> f64 {
    let incoming = corner - previous;
    let outgoing = next - corner;
    let dot = incoming.dot(&outgoing);
    // `MIN_POSITIVE` avoids a division by zero if a segment has no length.
    1.0 - dot * dot.abs() / (incoming.norm_squared() * outgoing.norm_squared() + f64::MIN_POSITIVE)
}

/// The greatest `sharpness` at any point of `path`. It is 0 for a path with fewer than three
/// points.
pub(super) fn max_sharpness(path: &[GridPoint]) -> f64 {
    let mut max = 0.0;
    for points in path.windows(3) {
        let value = sharpness(points[0], points[1], points[2]);
        if value > max {
            max = value;
        }
    }
    max
}
