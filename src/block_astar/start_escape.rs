//! Ways out for a robot that stands on a blocked cell.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::{Limits, StopReason};
use crate::costmap::cost::{DIAGONAL, EscapeRule, Graph, LineCost, STRAIGHT};
use crate::grid::{Cell, Rect, STEPS, walk};

/// Why there is no way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EscapeError {
    TooDeep,
    /// In the middle of a wall, a guess could put the robot in the wrong room.
    NoNearerSide,
    Stopped(StopReason),
}

/// The shortest way from `start` to each separate stretch of passable cells nearby, shortest first.
/// Each way ends on its only passable cell.
pub(crate) fn escapes(
    graph: &Graph,
    start: Cell,
    max_metres: f64,
    limits: Limits,
) -> Result<Vec<Vec<Cell>>, EscapeError> {
    if graph.is_passable(start) {
        return Ok(vec![vec![start]]);
    }
    let line_costs = LineCost::new(graph.costmap, graph.model);
    let rule = EscapeRule::new(&line_costs, start, max_metres);
    let mut lead = out_of_wall(&rule, start, graph.costmap.geometry().bounds())?;
    let edge = lead.pop().unwrap_or(start);

    // Dijkstra by length, through the blocked cells only. `outside` is the part beyond any zone.
    let scaled = |cells: f64| (cells * f64::from(STRAIGHT)) as u64;
    let (first, max_length) = (
        scaled((edge.centre() - start.centre()).norm()),
        scaled(rule.max_length),
    );
    let mut open = BinaryHeap::from([Reverse((first, first, edge, edge))]);
    let (mut parents, mut exits, mut longest) = (HashMap::new(), Vec::new(), u64::MAX);
    while let Some(Reverse((length, outside, cell, parent))) =
        open.pop().filter(|next| next.0.0 <= longest)
    {
        limits.check().map_err(EscapeError::Stopped)?;
        if outside > max_length || parents.contains_key(&cell) {
            continue;
        }
        parents.insert(cell, parent);
        if graph.is_passable(cell) {
            // A way that is much longer than the first would be a short cut through the zone.
            longest = longest.min(length + max_length);
            exits.push(cell);
            continue;
        }
        let may_enter = rule.moves_from(cell);
        for (dx, dy) in STEPS {
            let next = cell.shifted(dx, dy);
            let cuts_wall =
                rule.is_occupied(cell.shifted(dx, 0)) || rule.is_occupied(cell.shifted(0, dy));
            if !cuts_wall && !parents.contains_key(&next) && may_enter(next) {
                let step = u64::from(if dx * dy == 0 { STRAIGHT } else { DIAGONAL });
                open.push(Reverse((
                    length + step,
                    outside + step * u64::from(!rule.is_in_zone(cell)),
                    next,
                    cell,
                )));
            }
        }
    }

    let way_to = |exit: Cell| {
        let back: Vec<Cell> =
            std::iter::successors(Some(exit), |cell| (*cell != edge).then(|| parents[cell]))
                .collect();
        lead.iter().chain(back.iter().rev()).copied().collect()
    };
    let ways: Vec<_> = first_of_each_stretch(graph, &exits)
        .into_iter()
        .map(way_to)
        .collect();
    if ways.is_empty() {
        Err(EscapeError::TooDeep)
    } else {
        Ok(ways)
    }
}

/// The straight way from `start` to the nearest cell that is not lethal.
fn out_of_wall(rule: &EscapeRule, start: Cell, bounds: Rect) -> Result<Vec<Cell>, EscapeError> {
    if !rule.is_occupied(start) {
        return Ok(vec![start]);
    }
    let window = Rect::of(start).grown(rule.max_length as usize, bounds);
    let outside = || window.cells().filter(|&cell| !rule.is_occupied(cell));
    let nearest = outside()
        .min_by_key(|cell| cell.squared_distance(start))
        .ok_or(EscapeError::TooDeep)?;
    let sides: Vec<_> = (outside()
        .filter(|cell| cell.squared_distance(start) == nearest.squared_distance(start)))
    .map(|cell| cell.centre() - start.centre())
    .collect();
    if sides.iter().any(|a| sides.iter().any(|b| a.dot(b) < 0.0)) {
        return Err(EscapeError::NoNearerSide);
    }
    let mut way = Vec::new();
    walk(start.centre(), nearest.centre(), |cell, length| {
        way.extend((length > 0.0).then_some(cell));
        length == 0.0 || rule.is_occupied(cell)
    });
    Ok(way)
}

/// Exits that are a legal step apart lead to the same places, so the first stands for them all.
fn first_of_each_stretch(graph: &Graph, exits: &[Cell]) -> Vec<Cell> {
    let mut unclaimed: HashSet<Cell> = exits.iter().copied().collect();
    let mut firsts = exits.to_vec();
    firsts.retain(|first| {
        let is_new = unclaimed.remove(first);
        let mut stretch = Vec::from_iter(is_new.then_some(*first));
        while let Some(cell) = stretch.pop() {
            let moves = graph.legal_moves(graph.costmap.index(cell));
            stretch.extend(
                moves
                    .map(|d| cell.shifted(STEPS[d].0, STEPS[d].1))
                    .filter(|next| unclaimed.remove(next)),
            );
        }
        is_new
    });
    firsts
}
