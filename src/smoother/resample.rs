//! Resamples a path so that its points are about one cell apart.

use super::path_measures::{length, segment_lengths, sharpness};
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// A smaller change of heading than this counts as going straight on. Floating-point error alone
/// changes the heading along a straight line by less.
const MIN_TURN_RAD: f64 = 1e-11;

/// A point on a path.
#[derive(Clone, Copy)]
pub(super) struct PathSample {
    /// The index of the segment that the point lies on. Segment `i` starts at `path[i]`.
    segment: usize,
    pub point: GridPoint,
}

/// Divides each segment of `path` into equal parts that are about one cell long. All points of
/// `path` are kept, so its shape does not change.
pub(super) fn subdivide(path: &[GridPoint]) -> Vec<GridPoint> {
    let mut points = Vec::with_capacity(length(path) as usize + path.len());
    points.push(path[0]);
    for segment in path.windows(2) {
        let delta = segment[1] - segment[0];
        let parts = part_count(delta.norm()) as u32;
        let step = delta / f64::from(parts);
        points.extend((1..parts).map(|index| segment[0] + step * f64::from(index)));
        points.push(segment[1]);
    }
    points
}

/// Spaces points evenly along the whole of `path`, which cuts its corners slightly. Where that
/// would touch a blocked cell, the corner is kept and the section on each side is spaced
/// separately.
///
/// Returns `path` unchanged if the result would cost more than `cost_limit`.
pub(super) fn space_evenly(
    line_costs: &LineCost,
    path: Vec<GridPoint>,
    cost_limit: f64,
) -> Vec<GridPoint> {
    let corners = without_collinear_points(&path);
    let mut points = vec![corners[0]];
    let mut total_cost = 0.0;
    // A stack of the sections that remain to be spaced. The section nearest the start is on top.
    let mut sections = vec![corners.as_slice()];
    while let Some(section) = sections.pop() {
        let samples = even_samples(section);
        let check = check_samples(line_costs, section, &samples);
        if check.corners_to_keep.is_empty() {
            points.extend(samples[1..].iter().map(|sample| sample.point));
            total_cost += check.cost;
        } else {
            let mut end = section.len() - 1;
            for &corner in check.corners_to_keep.iter().rev() {
                sections.push(&section[corner..=end]);
                end = corner;
            }
            sections.push(&section[..=end]);
        }
    }
    if total_cost <= cost_limit {
        points
    } else {
        path
    }
}

/// The two ends of `path`, and the points between them at which the path turns.
fn without_collinear_points(path: &[GridPoint]) -> Vec<GridPoint> {
    let mut corners = Vec::with_capacity(path.len());
    corners.push(path[0]);
    for points in path.windows(3) {
        let incoming = points[1] - points[0];
        let outgoing = points[2] - points[1];
        if incoming.perp(&outgoing).abs() >= MIN_TURN_RAD * incoming.dot(&outgoing) {
            corners.push(points[1]);
        }
    }
    corners.push(path[path.len() - 1]);
    corners
}

/// The result of `check_samples`.
struct SampleCheck {
    /// The cost of the path through the samples.
    cost: f64,
    /// The indices of the corners that the samples must not cut, in increasing order.
    corners_to_keep: Vec<usize>,
}

/// Computes the cost of the path through `samples`, which lie on `path`. Wherever the line between
/// two samples cuts corners of `path` and is not allowed, the sharpest of those corners must be
/// kept.
fn check_samples(line_costs: &LineCost, path: &[GridPoint], samples: &[PathSample]) -> SampleCheck {
    let sharpness_at = |index: usize| sharpness(path[index - 1], path[index], path[index + 1]);
    let mut cost = 0.0;
    let mut corners_to_keep = Vec::new();
    let mut previous = samples[0];
    // The samples on one segment are collinear, so their cost is computed as that of one line.
    for on_segment in samples.chunk_by(|a, b| a.segment == b.segment) {
        let first = on_segment[0];
        let last = on_segment[on_segment.len() - 1];
        let cost_across_corners = if first.segment == previous.segment {
            0.0
        } else {
            line_costs.line_cost(previous.point, first.point)
        };
        if cost_across_corners == f64::INFINITY {
            let cut_corners = previous.segment + 1..=first.segment;
            let sharpest = cut_corners.max_by(|&a, &b| sharpness_at(a).total_cmp(&sharpness_at(b)));
            corners_to_keep.extend(sharpest);
        }
        let cost_along_segment = if on_segment.len() > 1 {
            line_costs.line_cost(first.point, last.point)
        } else {
            0.0
        };
        cost += cost_across_corners + cost_along_segment;
        previous = last;
    }
    SampleCheck {
        cost,
        corners_to_keep,
    }
}

/// Samples at equal distances of about one cell along `path`, including both of its ends.
pub(super) fn even_samples(path: &[GridPoint]) -> Vec<PathSample> {
    let lengths: Vec<f64> = segment_lengths(path).collect();
    let total_length: f64 = lengths.iter().sum();
    let parts = part_count(total_length);
    let spacing = total_length / parts as f64;
    let mut samples = Vec::with_capacity(parts + 1);
    // The distance from the start of the current segment to the next sample.
    let mut distance = 0.0;
    for (segment, (ends, length)) in path.windows(2).zip(lengths).enumerate() {
        let heading = (ends[1] - ends[0]) * (1.0 / length);
        while distance < length && samples.len() < parts {
            samples.push(PathSample {
                segment,
                point: ends[0] + heading * distance,
            });
            distance += spacing;
        }
        distance -= length;
    }
    samples.push(PathSample {
        segment: path.len().saturating_sub(2),
        point: path[path.len() - 1],
    });
    samples
}

/// The number of equal parts, each about one cell long, into which to divide a length. It is at
/// least 1.
fn part_count(length_cells: f64) -> usize {
    ((length_cells + 0.5) as usize).max(1)
}
