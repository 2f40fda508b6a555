//! Joins the legs of a path through several waypoints. A leg is the part between two waypoints.
//!
//! The corner at each waypoint is replaced with two cubic Hermite curves that meet at the waypoint
//! with a common heading. The path therefore still passes exactly through the waypoint.

use std::ops::RangeInclusive;

use nalgebra::Vector2;

use super::hermite::{CurveEnd, hermite_curve};
use super::path_measures::max_sharpness;
use super::resample::even_samples;
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// The spans to try. A span is the number of points on each side of the waypoint that a curve
/// replaces.
const SPANS: [usize; 6] = [16, 12, 8, 5, 3, 2];
/// A curve may cost at most this multiple of the section that it replaces. The limit keeps the
/// curve away from obstacles.
const MAX_COST_RATIO: f64 = 1.25;
/// A curve is first evaluated at this many points for each point of its span, and then resampled.
const OVERSAMPLING: usize = 4;
/// Two unit headings count as opposite if their sum is no longer than this.
const OPPOSITE_HEADINGS_TOLERANCE: f64 = 1e-3;

/// Concatenates `legs`, and rounds the corner at each waypoint between them. Each leg must start
/// where the previous leg ends. A corner at which no curve fits is kept.
pub(crate) fn join(line_costs: &LineCost, legs: &[Vec<GridPoint>]) -> Vec<GridPoint> {
    let mut path = vec![legs[0][0]];
    let mut previous_waypoint = 0;
    for leg in legs.iter().filter(|leg| leg.len() > 1) {
        let waypoint = path.len() - 1;
        path.extend(&leg[1..]);
        if waypoint > previous_waypoint {
            // The curve must not move an earlier waypoint, and may use only half of the new leg.
            let replaceable = previous_waypoint..=waypoint + leg.len() / 2;
            previous_waypoint = round_waypoint(line_costs, &mut path, waypoint, replaceable);
        }
    }
    path
}

/// Replaces the corner at `path[waypoint]` with the least sharp curve that is within the cost
/// limit. Only points in `replaceable` are replaced. Returns the new index of the waypoint.
fn round_waypoint(
    line_costs: &LineCost,
    path: &mut Vec<GridPoint>,
    waypoint: usize,
    replaceable: RangeInclusive<usize>,
) -> usize {
    let headings = candidate_headings(path, waypoint);
    let mut least_sharpness = max_sharpness(&path[waypoint - 1..=waypoint + 1]);
    let mut best_curve = None;
    for span in SPANS {
        let first = waypoint.saturating_sub(span).max(*replaceable.start());
        let last = (waypoint + span).min(*replaceable.end());
        for heading in headings {
            let middle = CurveEnd {
                point: path[waypoint],
                heading,
            };
            let curve = WaypointCurve::new(path, first, last, middle, span);
            let sharpness = curve.max_sharpness_in(path);
            if sharpness < least_sharpness && curve.cost_ratio(line_costs, path) <= MAX_COST_RATIO {
                least_sharpness = sharpness;
                best_curve = Some(curve);
            }
        }
    }
    let Some(curve) = best_curve else {
        return waypoint;
    };
    path.splice(curve.first..=curve.last, curve.points);
    curve.new_waypoint_index
}

/// The headings with which to try passing the waypoint: midway between the incoming and the
/// outgoing heading, to the left, and to the right. A path that turns back at the waypoint can pass
/// it smoothly only to the left or to the right.
fn candidate_headings(path: &[GridPoint], waypoint: usize) -> [Vector2<f64>; 3] {
    let incoming = CurveEnd::with_incoming_heading(path, waypoint).heading;
    let outgoing = CurveEnd::with_outgoing_heading(path, waypoint).heading;
    let left = Vector2::new(-incoming.y, incoming.x);
    let midway = (incoming + outgoing)
        .try_normalize(OPPOSITE_HEADINGS_TOLERANCE)
        .unwrap_or(left);
    [midway, left, -left]
}

/// A curve through a waypoint, which could replace a section of the path.
struct WaypointCurve {
    /// The points of the curve, about one cell apart.
    points: Vec<GridPoint>,
    /// The index of the first point of the path that the curve replaces.
    first: usize,
    /// The index of the last point of the path that the curve replaces.
    last: usize,
    /// The index that the waypoint has in the path after the replacement.
    new_waypoint_index: usize,
}

impl WaypointCurve {
    /// The curve from `path[first]` through `waypoint` to `path[last]`.
    fn new(path: &[GridPoint], first: usize, last: usize, waypoint: CurveEnd, span: usize) -> Self {
        let start = CurveEnd::with_incoming_heading(path, first);
        let end = CurveEnd::with_outgoing_heading(path, last);
        let mut points = evenly_spaced_curve(start, waypoint, span);
        let new_waypoint_index = first + points.len() - 1;
        points.extend(&evenly_spaced_curve(waypoint, end, span)[1..]);
        Self {
            points,
            first,
            last,
            new_waypoint_index,
        }
    }

    /// The greatest sharpness along the curve, including the two points where it joins `path`.
    fn max_sharpness_in(&self, path: &[GridPoint]) -> f64 {
        let point_before = &path[self.first.saturating_sub(1)..self.first];
        let point_after = &path[self.last + 1..path.len().min(self.last + 2)];
        max_sharpness(&[point_before, &self.points, point_after].concat())
    }

    /// The cost of the curve, divided by the cost of the section of `path` that it replaces.
    fn cost_ratio(&self, line_costs: &LineCost, path: &[GridPoint]) -> f64 {
        line_costs.path_cost(&self.points) / line_costs.path_cost(&path[self.first..=self.last])
    }
}

/// Points that are about one cell apart on the Hermite curve from `start` to `end`.
fn evenly_spaced_curve(start: CurveEnd, end: CurveEnd, span: usize) -> Vec<GridPoint> {
    let dense_points: Vec<_> = hermite_curve(start, end, OVERSAMPLING * span).collect();
    even_samples(&dense_points)
        .into_iter()
        .map(|sample| sample.point)
        .collect()
}
