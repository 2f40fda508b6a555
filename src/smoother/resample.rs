//! Spaces the points of a path about a cell apart.

use super::path_measures::{bend, length};
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// Radians. Rounding bends a line by less.
const STRAIGHT_ON: f64 = 1e-11;

/// Cuts each segment into equal pieces, and keeps every corner.
pub(super) fn subdivide(path: &[GridPoint]) -> Vec<GridPoint> {
    let mut points = Vec::with_capacity(length(path) as usize + path.len());
    points.push(path[0]);
    for segment in path.windows(2) {
        let pieces = pieces((segment[1] - segment[0]).norm()) as u32;
        let step = (segment[1] - segment[0]) / f64::from(pieces);
        points.extend((1..pieces).map(|i| segment[0] + step * f64::from(i)));
        points.push(segment[1]);
    }
    points
}

/// Without the points that lie on a line with their neighbours.
pub(super) fn corners_of(path: &[GridPoint]) -> Vec<GridPoint> {
    let is_corner = |w: &&[GridPoint]| {
        let (into, out) = (w[1] - w[0], w[2] - w[1]);
        into.perp(&out).abs() >= STRAIGHT_ON * into.dot(&out)
    };
    let mut corners = Vec::with_capacity(path.len());
    corners.push(path[0]);
    corners.extend(path.windows(3).filter(is_corner).map(|w| w[1]));
    corners.push(path[path.len() - 1]);
    corners
}

/// Spaces points evenly along the whole path. Where that would cut a corner into a blocked cell,
/// the corner is kept and each side is spaced by itself. Returns the points and their path's cost.
pub(super) fn evenly(line_costs: &LineCost, path: &[GridPoint]) -> (Vec<GridPoint>, f64) {
    let (mut points, mut total) = (vec![path[0]], 0.0);
    let mut pending = vec![path];
    while let Some(stretch) = pending.pop() {
        let samples = samples(stretch);
        let bend_at = |&i: &usize| bend([stretch[i - 1], stretch[i], stretch[i + 1]]);
        let (mut kept, mut cost) = (vec![0], 0.0);
        // The samples on one segment are priced as one line.
        let mut last = samples[0];
        for run in samples.chunk_by(|a, b| a.0 == b.0) {
            let (first, end) = (run[0], run[run.len() - 1]);
            let chord = if first.0 == last.0 {
                0.0
            } else {
                line_costs.line_cost(last.1, first.1)
            };
            if chord == f64::INFINITY {
                kept.extend(
                    (last.0 + 1..=first.0).max_by(|a, b| bend_at(a).total_cmp(&bend_at(b))),
                );
            }
            cost += chord
                + if run.len() > 1 {
                    line_costs.line_cost(first.1, end.1)
                } else {
                    0.0
                };
            last = end;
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
    let lengths: Vec<f64> = path.windows(2).map(|w| (w[1] - w[0]).norm()).collect();
    let total: f64 = lengths.iter().sum();
    let pieces = pieces(total);
    let spacing = total / pieces as f64;
    let mut samples = Vec::with_capacity(pieces + 1);
    // How far into the segment the next sample lies.
    let mut along = 0.0;
    for (index, (segment, length)) in path.windows(2).zip(lengths).enumerate() {
        let heading = (segment[1] - segment[0]) * (1.0 / length);
        while along < length && samples.len() < pieces {
            samples.push((index, segment[0] + heading * along));
            along += spacing;
        }
        along -= length;
    }
    samples.push((path.len().saturating_sub(2), path[path.len() - 1]));
    samples
}

fn pieces(length: f64) -> usize {
    ((length + 0.5) as usize).max(1)
}
