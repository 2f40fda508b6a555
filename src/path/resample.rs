//! Spaces the points of a path about a cell apart.

use super::shape::{bend, length};
use crate::costmap::model::Terrain;
use crate::grid::GridPoint;

/// Cuts each segment into equal pieces, and keeps every corner.
pub(super) fn subdivide(path: &[GridPoint]) -> Vec<GridPoint> {
    let mut points = vec![path[0]];
    for segment in path.windows(2) {
        let pieces = pieces((segment[1] - segment[0]).norm());
        points.extend((1..pieces).map(|i| segment[0].lerp(&segment[1], i as f64 / pieces as f64)));
        points.push(segment[1]);
    }
    points
}

/// Spaces points evenly along the whole path. Where that would cut a corner into a blocked cell,
/// the corner is kept and each side is spaced by itself. Returns the points and their path's cost.
pub(super) fn evenly(terrain: &Terrain, path: &[GridPoint]) -> (Vec<GridPoint>, f64) {
    let (mut points, mut total) = (vec![path[0]], 0.0);
    let mut pending = vec![path];
    while let Some(stretch) = pending.pop() {
        let samples = samples(stretch);
        let bend_at = |&i: &usize| bend([stretch[i - 1], stretch[i], stretch[i + 1]]);
        let (mut kept, mut cost) = (vec![0], 0.0);
        for w in samples.windows(2) {
            let piece = terrain.line_cost(w[0].1, w[1].1);
            cost += piece;
            if piece == f64::INFINITY {
                kept.extend((w[0].0 + 1..=w[1].0).max_by(|a, b| bend_at(a).total_cmp(&bend_at(b))));
            }
        }
        if kept.len() == 1 {
            points.extend(samples[1..].iter().map(|&(_, point)| point));
            total += cost;
        } else {
            kept.push(stretch.len() - 1);
            pending.extend(kept.windows(2).rev().map(|w| &stretch[w[0]..=w[1]]));
        }
    }
    (points, total)
}

/// Evenly spaced points from end to end, each with the index of the segment that it lies on.
pub(super) fn samples(path: &[GridPoint]) -> Vec<(usize, GridPoint)> {
    let total = length(path);
    let pieces = pieces(total);
    let spacing = total / pieces as f64;
    let mut samples = Vec::with_capacity(pieces + 1);
    let mut walked = 0.0;
    for (index, segment) in path.windows(2).enumerate() {
        let length = (segment[1] - segment[0]).norm();
        while samples.len() < pieces && samples.len() as f64 * spacing < walked + length {
            let along = (samples.len() as f64 * spacing - walked) / length;
            samples.push((index, segment[0] + (segment[1] - segment[0]) * along));
        }
        walked += length;
    }
    samples.push((path.len().saturating_sub(2), path[path.len() - 1]));
    samples
}

fn pieces(length: f64) -> usize {
    ((length + 0.5) as usize).max(1)
}
