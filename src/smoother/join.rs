//! Joins two legs at a waypoint, through it and without a kink.

use nalgebra::Vector2;

use super::corners::{end_at, hermite, sharpest};
use super::resample;
use crate::costmap::cost::LineCost;
use crate::grid::GridPoint;

/// How many points to each side of the waypoint a curve may replace.
const SPANS: [usize; 6] = [16, 12, 8, 5, 3, 2];
/// A curve may cost this multiple of what it replaces, which keeps it away from obstacles.
const MAX_COST_RATIO: f64 = 1.25;

/// Each leg starts where the one before it ends. Where no curve fits, the corner stays.
pub(crate) fn join(line_costs: &LineCost, legs: &[Vec<GridPoint>]) -> Vec<GridPoint> {
    let mut path = vec![legs[0][0]];
    // Points up to here are fixed, so that no curve moves an earlier waypoint.
    let mut fixed = 0;
    for leg in legs.iter().filter(|leg| leg.len() > 1) {
        let waypoint = path.len() - 1;
        path.extend(&leg[1..]);
        if waypoint > fixed {
            fixed = round_through(
                line_costs,
                &mut path,
                waypoint,
                (waypoint - fixed, leg.len() / 2),
            );
        }
    }
    path
}

/// Replaces at most `room` points before and after the waypoint, and returns its new index.
fn round_through(
    line_costs: &LineCost,
    path: &mut Vec<GridPoint>,
    waypoint: usize,
    room: (usize, usize),
) -> usize {
    // Sideways is the only way through a waypoint at which the path turns back.
    let (into, out) = (
        end_at(path, waypoint, false).1,
        end_at(path, waypoint, true).1,
    );
    let left = Vector2::new(-into.y, into.x);
    let headings = [
        (into + out).try_normalize(1e-3).unwrap_or(left),
        left,
        -left,
    ];

    let mut least_bend = sharpest(&path[waypoint - 1..=waypoint + 1]);
    let mut best = None;
    for (span, heading) in SPANS
        .into_iter()
        .flat_map(|span| headings.map(|heading| (span, heading)))
    {
        let (first, last) = (waypoint - span.min(room.0), waypoint + span.min(room.1));
        let middle = (path[waypoint], heading);
        let halves = [
            (end_at(path, first, false), middle),
            (middle, end_at(path, last, true)),
        ];
        let [before, after] = halves.map(|(from, to)| {
            let dense: Vec<_> = hermite(from, to, 4 * span).collect();
            resample::samples(&dense)
                .into_iter()
                .map(|(_, point)| point)
                .collect::<Vec<_>>()
        });
        let curve = [&before, &after[1..]].concat();
        let in_place = [
            &path[first.saturating_sub(1)..first],
            &curve,
            &path[last + 1..path.len().min(last + 2)],
        ];
        let bend = sharpest(&in_place.concat());
        if bend < least_bend
            && line_costs.path_cost(&curve) / line_costs.path_cost(&path[first..=last])
                <= MAX_COST_RATIO
        {
            least_bend = bend;
            best = Some((first..=last, curve, first + before.len() - 1));
        }
    }
    let Some((replaced, curve, index)) = best else {
        return waypoint;
    };
    path.splice(replaced, curve);
    index
}
