//! Rounds the corners of a path by moving the points around each corner onto a cubic Hermite curve.
//!
//! A curve is accepted only if it turns less sharply than the section that it replaces, and adds
//! little cost. A curve that touches a blocked cell has an infinite cost, so it is never accepted.

use std::ops::Range;

use super::hermite::{CurveEnd, hermite_curve};
use super::path_measures::max_sharpness;
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// The settings for one pass over the path.
struct RoundingPass {
    /// The pass rounds the corners at which the heading changes by at least this angle.
    min_turn_degrees: f64,
    /// The spans to try, in order of preference. A span is the number of points on each side of the
    /// corner that the curve replaces.
    spans: &'static [usize],
    /// The most that one curve may add to the path's cost.
    max_extra_cost_cells: f64,
}

/// The greatest span of any pass.
const MAX_SPAN: usize = 10;

/// The first pass accepts only wide curves that add almost no cost. The later passes accept more
/// cost, for the corners that are still too sharp to drive.
const PASSES: [RoundingPass; 3] = [
    RoundingPass {
        min_turn_degrees: 8.0,
        spans: &[MAX_SPAN, 6, 4],
        max_extra_cost_cells: 0.1,
    },
    RoundingPass {
        min_turn_degrees: 16.0,
        spans: &[5, 7, 4, 3, 2],
        max_extra_cost_cells: 0.5,
    },
    RoundingPass {
        min_turn_degrees: 17.0,
        spans: &[6, 4, 8, 3, 2, 1],
        max_extra_cost_cells: 2.0,
    },
];

/// Rounds the corners of `path`, whose points must be about one cell apart. The number of points
/// does not change, and the cost rises by at most `cost_budget`. A corner at which no curve fits is
/// kept.
pub(super) fn round(
    line_costs: &LineCost,
    path: Vec<GridPoint>,
    cost_budget: f64,
) -> Vec<GridPoint> {
    let point_count = path.len();
    let mut rounder = CornerRounder::new(line_costs, path, cost_budget);
    // The first pass checks every point except the two ends. Each later pass checks only the points
    // near the corners of the pass before, where a corner may remain or a curve may have made one.
    let inner_points = 1..point_count.saturating_sub(1);
    let mut ranges_to_check = vec![inner_points];
    for pass in &PASSES {
        let tan_min_turn = pass.min_turn_degrees.to_radians().tan();
        let ranges = std::mem::take(&mut ranges_to_check);
        for corner in ranges.into_iter().flatten() {
            if turns_less_than(&rounder.path, corner, tan_min_turn) {
                continue;
            }
            add_points_near(&mut ranges_to_check, corner, point_count);
            rounder.round_corner(corner, pass);
        }
    }
    rounder.path
}

/// Whether the heading changes at `path[index]` by less than the acute angle with tangent
/// `tan_angle`.
#[inline]
fn turns_less_than(path: &[GridPoint], index: usize, tan_angle: f64) -> bool {
    let incoming = path[index] - path[index - 1];
    let outgoing = path[index + 1] - path[index];
    incoming.perp(&outgoing).abs() < tan_angle * incoming.dot(&outgoing)
}

/// Appends the indices within `MAX_SPAN` of `corner` to `ranges`, without the two ends of the path.
/// The new range is merged with the last range if the two touch.
fn add_points_near(ranges: &mut Vec<Range<usize>>, corner: usize, point_count: usize) {
    let start = corner.saturating_sub(MAX_SPAN).max(1);
    let end = (corner + MAX_SPAN + 1).min(point_count - 1);
    match ranges.last_mut() {
        Some(last) if last.end >= start => last.end = end,
        _ => ranges.push(start..end),
    }
}

/// A path whose corners are being rounded.
struct CornerRounder<'a> {
    line_costs: &'a LineCost<'a>,
    path: Vec<GridPoint>,
    /// The cost that curves may still add to the path.
    cost_budget: f64,
    /// The cost of the segment that starts at each point, or NaN if it has not been computed yet.
    segment_costs: Vec<f64>,
    /// A reused buffer for the curve that is being tried, with the path's point before and after
    /// it.
    candidate: Vec<GridPoint>,
    /// A reused buffer for the costs of the segments of the curve that is being tried.
    curve_costs: Vec<f64>,
}

impl<'a> CornerRounder<'a> {
    fn new(line_costs: &'a LineCost<'a>, path: Vec<GridPoint>, cost_budget: f64) -> Self {
        Self {
            line_costs,
            segment_costs: vec![f64::NAN; path.len()],
            path,
            cost_budget,
            candidate: Vec::new(),
            curve_costs: Vec::new(),
        }
    }

    /// Replaces the points around `corner` with the first acceptable curve among the spans of
    /// `pass`.
    fn round_corner(&mut self, corner: usize, pass: &RoundingPass) {
        for &span in pass.spans {
            let first = corner.saturating_sub(span);
            let last = (corner + span).min(self.path.len() - 1);
            if self.try_curve(first, last, pass.max_extra_cost_cells) {
                return;
            }
        }
    }

    /// Replaces the points from `first` to `last` with a curve, if the curve turns less sharply and
    /// adds no more cost than `max_extra_cost` and the budget allow. Returns whether it did so.
    fn try_curve(&mut self, first: usize, last: usize, max_extra_cost: f64) -> bool {
        // The comparison includes one unchanged point on each side, because the path may turn where
        // the curve joins it.
        let before = first.saturating_sub(1);
        let after = (last + 1).min(self.path.len() - 1);
        let start = CurveEnd::with_incoming_heading(&self.path, first);
        let end = CurveEnd::with_outgoing_heading(&self.path, last);
        self.candidate.clear();
        self.candidate.extend(&self.path[before..first]);
        self.candidate
            .extend(hermite_curve(start, end, last - first));
        self.candidate.extend(&self.path[last + 1..=after]);
        if max_sharpness(&self.candidate) >= max_sharpness(&self.path[before..=after]) {
            return false;
        }

        let mut extra_cost = 0.0;
        for segment in first..last {
            extra_cost -= self.segment_cost(segment);
        }
        let curve = &self.candidate[first - before..=last - before];
        self.curve_costs.clear();
        self.curve_costs.extend(
            curve
                .windows(2)
                .map(|segment| self.line_costs.line_cost(segment[0], segment[1])),
        );
        extra_cost += self.curve_costs.iter().sum::<f64>();

        let is_accepted = extra_cost <= max_extra_cost.min(self.cost_budget);
        if is_accepted {
            self.cost_budget -= extra_cost;
            self.path[first..=last].copy_from_slice(curve);
            self.segment_costs[first..last].copy_from_slice(&self.curve_costs);
        }
        is_accepted
    }

    /// The cost of the segment that starts at `path[index]`. It is computed on first use.
    #[inline]
    fn segment_cost(&mut self, index: usize) -> f64 {
        let cost = &mut self.segment_costs[index];
        if cost.is_nan() {
            *cost = self
                .line_costs
                .line_cost(self.path[index], self.path[index + 1]);
        }
        *cost
    }
}
