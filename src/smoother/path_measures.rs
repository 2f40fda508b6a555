//! Measures of a path.

use crate::grid::GridPoint;

/// Rises with the change of heading at `b`: 0 straight on, 2 straight back. It takes no root.
#[inline]
pub(super) fn bend([a, b, c]: [GridPoint; 3]) -> f64 {
    let (into, out) = (b - a, c - b);
    1.0 - into.dot(&out) * into.dot(&out).abs()
        / (into.norm_squared() * out.norm_squared() + f64::MIN_POSITIVE)
}

pub(super) fn bends(path: &[GridPoint]) -> impl Iterator<Item = f64> {
    path.windows(3).map(|w| bend([w[0], w[1], w[2]]))
}

pub(crate) fn length(path: &[GridPoint]) -> f64 {
    path.windows(2).map(|w| (w[1] - w[0]).norm()).sum()
}
