//! Replaces stretches of a path by straight lines at any angle, where that is cheaper.

use crate::costmap::cost::LineCost;
use crate::grid::{Cell, GridPoint};

/// Savings that differ by less than this are equal.
const ROUNDING: f64 = 1e-6;
/// A line's end is found to within this part of its length. The next line takes up the rest.
const COARSENESS: usize = 4;
const FIRST_STRIDE: usize = 4;
/// A corner is slid by no less than this share of its line, and this many cells.
const FINEST_SLIDE: [f64; 2] = [0.25, 2.0];

/// A point of a path, and the cost from the start to it.
#[derive(Clone, Copy)]
pub(crate) struct CostedPoint {
    pub at: GridPoint,
    pub cost: f64,
}

impl CostedPoint {
    /// The centres of cells that are each a step from the last.
    pub fn along(line_costs: &LineCost, cells: &[Cell]) -> Vec<Self> {
        // Room for the exact ends.
        let mut stones = Vec::with_capacity(cells.len() + 2);
        stones.extend(
            cells
                .iter()
                .zip(line_costs.running_cost(cells))
                .map(|(cell, cost)| Self {
                    at: cell.centre(),
                    cost,
                }),
        );
        stones
    }
}

/// Returns the corners of a path that costs no more.
pub(super) fn straighten(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<CostedPoint> {
    // One pass overshoots each corner that it goes round; a pass from the other end takes that back.
    let corners = pull(line_costs, path);
    turned_round(&slide_corners(
        &line_costs.reversed(),
        &turned_round(&corners),
    ))
}

fn turned_round(path: &[CostedPoint]) -> Vec<CostedPoint> {
    let total = path[path.len() - 1].cost;
    path.iter()
        .rev()
        .map(|stone| CostedPoint {
            cost: total - stone.cost,
            ..*stone
        })
        .collect()
}

/// From each corner, draws the line that saves most. The longest line that saves anything would
/// spend what it gained in the open on grazing the next obstacle.
fn pull(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<CostedPoint> {
    let last = path.len() - 1;
    let (mut corners, mut from, mut saved) = (vec![path[0]], 0, 0.0);
    while from < last {
        // Doubles the stride while the saving grows, and then halves it.
        let (mut to, mut best, mut stride, mut growing) = (from + 1, 0.0, FIRST_STRIDE, true);
        while stride > (to - from) / COARSENESS && to < last {
            let trial = last.min(to + stride);
            let old = path[trial].cost - path[from].cost;
            match line_costs.shortcut(path[from].at, path[trial].at, old - best + ROUNDING) {
                Some(cost) => (to, best) = (trial, old - cost),
                None => growing = false,
            }
            stride = if growing { stride * 2 } else { stride / 2 };
        }
        (from, saved) = (to, saved + best);
        corners.push(CostedPoint {
            cost: path[to].cost - saved,
            ..path[to]
        });
    }
    corners
}

/// Slides each corner along the line after it, as far as that saves most.
fn slide_corners(line_costs: &LineCost, corners: &[CostedPoint]) -> Vec<CostedPoint> {
    let mut path = corners[..2.min(corners.len())].to_vec();
    let mut saved = 0.0;
    for next in corners.iter().skip(2) {
        let (from, corner) = (path[path.len() - 2], path[path.len() - 1]);
        let next = CostedPoint {
            cost: next.cost - saved,
            ..*next
        };
        // The rest of the line from a point on it, and the way to that point, for less than `most`.
        let through = |share: f64, most: f64| {
            let at = corner.at.lerp(&next.at, share);
            let rest = if share < 1.0 {
                line_costs.shortcut(at, next.at, most)?
            } else {
                0.0
            };
            let cost = from.cost + line_costs.shortcut(from.at, at, most - from.cost - rest)?;
            Some((CostedPoint { at, cost }, cost + rest))
        };
        let (mut best, mut total, mut share) = (corner, next.cost, 0.0);
        let (mut stride, finest) = (
            1.0,
            FINEST_SLIDE[0].max(FINEST_SLIDE[1] / (next.at - corner.at).norm()),
        );
        while share < 1.0 && stride >= finest.min(1.0) {
            if let Some(better) = through(share + stride, total + ROUNDING) {
                ((best, total), share) = (better, share + stride);
            }
            stride /= 2.0;
        }
        saved += next.cost - total;
        path.pop();
        path.extend((share < 1.0).then_some(best));
        path.push(CostedPoint {
            cost: total,
            ..next
        });
    }
    path
}
