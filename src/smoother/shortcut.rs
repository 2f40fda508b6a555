//! Straightens a path by replacing sections of it with straight lines at any angle.
//!
//! The technique is string pulling that compares costs and not only line of sight. A shortcut is
//! taken only if it costs no more than the section that it replaces, so the path keeps its distance
//! from obstacles and its cost does not rise.

use crate::costmap::cost::LineCost;
use crate::grid::{Cell, GridPoint};

/// Two costs that differ by less than this count as equal. The tolerance covers floating-point
/// error.
const COST_TOLERANCE_CELLS: f64 = 1e-6;
/// The search for the end of a shortcut first looks this many points ahead.
const INITIAL_STRIDE: usize = 4;
/// The search for the end of a shortcut stops when its stride is at most the number of points in
/// the shortcut divided by this. More precision is not needed, because the next shortcut covers the
/// rest.
const MIN_STRIDE_DIVISOR: usize = 4;
/// The smallest step by which a corner slides, as a fraction of the segment that it slides along.
const MIN_SLIDE_FRACTION: f64 = 0.25;
/// The smallest step by which a corner slides, unless the whole segment is shorter.
const MIN_SLIDE_CELLS: f64 = 2.0;

/// A point of a path, with the cost of the path up to that point.
#[derive(Clone, Copy)]
pub(crate) struct CostedPoint {
    pub at: GridPoint,
    /// The cumulative cost in cells. Only the differences between points matter, so the first point
    /// of a path need not have a cost of 0.
    pub cost: f64,
}

impl CostedPoint {
    /// The centres of a path of neighbouring cells, with their cumulative costs.
    pub fn along(line_costs: &LineCost, cells: &[Cell]) -> Vec<Self> {
        // The caller may add the exact start and the exact goal.
        let mut points = Vec::with_capacity(cells.len() + 2);
        let costs = line_costs.cumulative_costs(cells);
        points.extend(cells.iter().zip(costs).map(|(cell, cost)| Self {
            at: cell.centre(),
            cost,
        }));
        points
    }
}

/// Returns the ends and the corners of a straighter path that costs no more than `path`.
pub(super) fn straighten(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<CostedPoint> {
    let corners = take_shortcuts(line_costs, path);
    // A shortcut tends to end some way past the obstacle that the path turns around. A second pass,
    // from the goal to the start, slides each corner back.
    let from_goal = slide_corners(&line_costs.reversed(), &reversed(&corners));
    reversed(&from_goal)
}

/// The points of `path` in reverse order, with their costs counted from the path's last point.
fn reversed(path: &[CostedPoint]) -> Vec<CostedPoint> {
    let final_cost = path[path.len() - 1].cost;
    path.iter()
        .rev()
        .map(|point| CostedPoint {
            at: point.at,
            cost: final_cost - point.cost,
        })
        .collect()
}

/// Replaces `path` with a chain of shortcuts, each of which starts where the previous one ends.
/// Returns the start of the path and the end of each shortcut.
fn take_shortcuts(line_costs: &LineCost, path: &[CostedPoint]) -> Vec<CostedPoint> {
    let mut corners = vec![path[0]];
    let mut start = 0;
    let mut total_saving = 0.0;
    while start < path.len() - 1 {
        let shortcut = best_shortcut(line_costs, path, start);
        total_saving += shortcut.saving;
        let end = path[shortcut.end];
        corners.push(CostedPoint {
            at: end.at,
            cost: end.cost - total_saving,
        });
        start = shortcut.end;
    }
    corners
}

/// A straight line from one point of a path to a later point.
struct Shortcut {
    /// The index of the point at which the line ends.
    end: usize,
    /// How much less the line costs than the section of the path that it replaces.
    saving: f64,
}

/// Searches for the shortcut from `path[start]` that saves the most cost. If there is no shortcut,
/// the result is the path's own segment to the next point.
///
/// The longest shortcut that saves anything would be a worse choice: it would use the cost that it
/// saves in open space to pass close to the next obstacle.
fn best_shortcut(line_costs: &LineCost, path: &[CostedPoint], start: usize) -> Shortcut {
    let last = path.len() - 1;
    let mut best = Shortcut {
        end: start + 1,
        saving: 0.0,
    };
    // This is an exponential search. The stride doubles until a candidate is worse than the best
    // shortcut so far. From then on, the stride halves.
    let mut stride = INITIAL_STRIDE;
    let mut is_doubling = true;
    while stride > (best.end - start) / MIN_STRIDE_DIVISOR && best.end < last {
        let end = last.min(best.end + stride);
        let section_cost = path[end].cost - path[start].cost;
        let cost_limit = section_cost - best.saving + COST_TOLERANCE_CELLS;
        match line_costs.cost_within_limit(path[start].at, path[end].at, cost_limit) {
            Some(cost) => {
                best = Shortcut {
                    end,
                    saving: section_cost - cost,
                };
            }
            None => is_doubling = false,
        }
        stride = if is_doubling { stride * 2 } else { stride / 2 };
    }
    best
}

/// Slides each corner along the segment after it, to the position that saves the most cost. A
/// corner that slides all the way to the next corner is removed.
fn slide_corners(line_costs: &LineCost, corners: &[CostedPoint]) -> Vec<CostedPoint> {
    let mut path = corners[..2.min(corners.len())].to_vec();
    let mut total_saving = 0.0;
    for next in corners.iter().skip(2) {
        let previous = path[path.len() - 2];
        let corner = path[path.len() - 1];
        let next = CostedPoint {
            at: next.at,
            cost: next.cost - total_saving,
        };
        let slide = best_slide(line_costs, previous, corner, next);
        total_saving += next.cost - slide.cost_at_next;
        path.pop();
        if slide.fraction < 1.0 {
            path.push(slide.corner);
        }
        path.push(CostedPoint {
            at: next.at,
            cost: slide.cost_at_next,
        });
    }
    path
}

/// A new position for a corner, on the segment from the corner to the next point.
struct CornerSlide {
    /// How far the corner moves along the segment: 0 is not at all, and 1 is to the next point.
    fraction: f64,
    /// The corner at its new position.
    corner: CostedPoint,
    /// The cumulative cost at the next point, when the path goes through the new position.
    cost_at_next: f64,
}

/// Searches by bisection for the position of `corner` that makes the path from `previous` to `next`
/// cheapest. The first position that it tries is `next` itself.
fn best_slide(
    line_costs: &LineCost,
    previous: CostedPoint,
    corner: CostedPoint,
    next: CostedPoint,
) -> CornerSlide {
    // Returns `None` if the path is not allowed, or if its cost at `next` would exceed
    // `cost_limit`.
    let try_slide = |fraction: f64, cost_limit: f64| {
        let at = corner.at.lerp(&next.at, fraction);
        let outgoing_cost = if fraction < 1.0 {
            line_costs.cost_within_limit(at, next.at, cost_limit)?
        } else {
            0.0
        };
        let incoming_limit = cost_limit - previous.cost - outgoing_cost;
        let incoming_cost = line_costs.cost_within_limit(previous.at, at, incoming_limit)?;
        let cost = previous.cost + incoming_cost;
        Some(CornerSlide {
            fraction,
            corner: CostedPoint { at, cost },
            cost_at_next: cost + outgoing_cost,
        })
    };

    let mut best = CornerSlide {
        fraction: 0.0,
        corner,
        cost_at_next: next.cost,
    };
    let segment_length = (next.at - corner.at).norm();
    let min_step = MIN_SLIDE_FRACTION.max(MIN_SLIDE_CELLS / segment_length);
    let mut step = 1.0;
    while best.fraction < 1.0 && step >= min_step.min(1.0) {
        let cost_limit = best.cost_at_next + COST_TOLERANCE_CELLS;
        if let Some(better) = try_slide(best.fraction + step, cost_limit) {
            best = better;
        }
        step /= 2.0;
    }
    best
}
