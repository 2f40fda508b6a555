//! Rounds corners with cubic curves.

use std::ops::Range;

use nalgebra::Vector2;

use super::path_measures::bends;
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// What to round, and how. The first pass takes wide curves that cost next to nothing. The later
/// ones pay more for the corners that are still too sharp to drive.
struct Pass {
    above_degrees: f64,
    /// How many points to each side a curve may replace, in order of preference.
    spans: &'static [usize],
    /// The most that a curve may add to the cost, in cells.
    max_extra: f64,
}

const WIDEST_SPAN: usize = 10;
const PASSES: [Pass; 3] = [
    Pass {
        above_degrees: 8.0,
        spans: &[WIDEST_SPAN, 6, 4],
        max_extra: 0.1,
    },
    Pass {
        above_degrees: 16.0,
        spans: &[5, 7, 4, 3, 2],
        max_extra: 0.5,
    },
    Pass {
        above_degrees: 17.0,
        spans: &[6, 4, 8, 3, 2, 1],
        max_extra: 2.0,
    },
];

/// Moves points of a path, whose points are about a cell apart, and adds at most `budget` to its cost.
/// A corner where no curve fits stays as it is.
pub(super) fn round(line_costs: &LineCost, path: &mut [GridPoint], mut budget: f64) {
    // What each segment costs, once that has been asked for.
    let mut known = vec![f64::NAN; path.len()];
    let (mut curve, mut costs) = (Vec::new(), Vec::new());
    // A later pass looks only where an earlier one has found a corner, or may have left a kink.
    let mut suspects: Vec<Range<usize>> =
        std::iter::once(1..path.len().saturating_sub(1)).collect();
    for pass in &PASSES {
        let limit = pass.above_degrees.to_radians().tan();
        for corner in std::mem::take(&mut suspects).into_iter().flatten() {
            let (into, out) = (
                path[corner] - path[corner - 1],
                path[corner + 1] - path[corner],
            );
            if into.perp(&out).abs() < limit * into.dot(&out) {
                continue;
            }
            let near = corner.saturating_sub(WIDEST_SPAN).max(1)
                ..(corner + WIDEST_SPAN + 1).min(path.len() - 1);
            let joined = suspects
                .pop_if(|last| last.end >= near.start)
                .map_or(near.start, |last| last.start);
            suspects.push(joined..near.end);
            for &span in pass.spans {
                // One fixed point on each side gives the tangent, and is where the curve may kink.
                let (first, last) = (
                    corner.saturating_sub(span),
                    (corner + span).min(path.len() - 1),
                );
                let around = first.saturating_sub(1)..=(last + 1).min(path.len() - 1);
                curve.clear();
                curve.extend(&path[*around.start()..first]);
                curve.extend(hermite(
                    end_at(path, first, false),
                    end_at(path, last, true),
                    last - first,
                ));
                curve.extend(&path[last + 1..=*around.end()]);
                if sharpest(&curve) >= sharpest(&path[around.clone()]) {
                    continue;
                }
                let mut extra = 0.0;
                for (w, cost) in path[first..=last].windows(2).zip(&mut known[first..last]) {
                    *cost = if cost.is_nan() {
                        line_costs.line_cost(w[0], w[1])
                    } else {
                        *cost
                    };
                    extra -= *cost;
                }
                let new = &curve[first - around.start()..][..=last - first];
                costs.clear();
                costs.extend(new.windows(2).map(|w| line_costs.line_cost(w[0], w[1])));
                extra += costs.iter().sum::<f64>();
                if extra <= pass.max_extra.min(budget) {
                    budget -= extra;
                    path[first..=last].copy_from_slice(new);
                    known[first..last].copy_from_slice(&costs);
                    break;
                }
            }
        }
    }
}

pub(super) fn sharpest(path: &[GridPoint]) -> f64 {
    bends(path).fold(0.0, |most, bend| if bend > most { bend } else { most })
}

/// A point and the unit heading there.
pub(super) type End = (GridPoint, Vector2<f64>);

/// Takes the heading from the segment after the point or the one before it, where there is one.
pub(super) fn end_at(path: &[GridPoint], index: usize, after: bool) -> End {
    let from = if after {
        index.min(path.len() - 2)
    } else {
        index.saturating_sub(1)
    };
    (
        path[index],
        (path[from + 1] - path[from])
            .try_normalize(0.0)
            .unwrap_or_default(),
    )
}

/// `segments + 1` points on the cubic between two ends. It is close to a circular arc where one fits.
pub(super) fn hermite(
    (from, leaving): End,
    (to, arriving): End,
    segments: usize,
) -> impl Iterator<Item = GridPoint> {
    let half_turn_cosine = f64::midpoint(1.0, leaving.dot(&arriving)).max(0.0).sqrt();
    let speed = (to - from).norm() / f64::midpoint(1.0, half_turn_cosine);
    let step = 1.0 / segments as f64;
    let curve = (0..segments as u32).map(move |i| {
        let t = f64::from(i) * step;
        let u = 1.0 - t;
        from + (to - from) * (t * t * (3.0 - 2.0 * t))
            + (leaving * u - arriving * t) * (speed * t * u)
    });
    curve.chain([to])
}
