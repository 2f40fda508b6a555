//! From cells to poses that run from the exact start to the exact goal.

use super::plan::Plan;
use super::problem::Problem;
use crate::grid::{Cell, GridPoint};
use crate::smoother::{self, CostedPoint};

/// A way out of blocked cells, then the search's path from the last cell of that.
pub(super) struct CellPath {
    pub escape: Vec<Cell>,
    pub cells: Vec<Cell>,
}

pub(super) fn finish(problem: &Problem, found: &CellPath) -> Plan {
    let (geometry, request) = (problem.costmap.geometry(), &problem.request);
    let (start, goal) = (
        geometry.grid_point(request.start.position()),
        geometry.grid_point(request.goal),
    );
    let last = found.cells[found.cells.len() - 1];
    let reached = last == Cell::containing(goal);
    let end = if reached { goal } else { last.centre() };
    let line_costs = problem.line_costs().between([start, end]);

    let mut stones = CostedPoint::along(&line_costs, &found.cells);
    let grid_cost = (line_costs.steps_cost(&found.escape) + stones[stones.len() - 1].cost)
        * geometry.resolution();

    // An exact end replaces its cell's centre, unless that would turn a step against the traffic.
    let escape_len = found.escape.len() - 1;
    let mut points: Vec<GridPoint> = found.escape[..escape_len]
        .iter()
        .map(|cell| cell.centre())
        .collect();
    if let Some(first) = points.first_mut() {
        *first = start;
    } else if let Some(&next) = stones.get(1) {
        let stays = usize::from(!line_costs.obeys_one_way(start, next.at));
        let next = stones[1 - stays];
        stones.splice(
            ..1 - stays,
            [CostedPoint {
                at: start,
                cost: next.cost - line_costs.line_cost(start, next.at),
            }],
        );
    } else {
        stones[0].at = start;
    }
    if found.cells.len() > 1 && line_costs.obeys_one_way(stones[stones.len() - 2].at, end) {
        stones.pop();
    }
    if let Some(&last) = stones.last().filter(|last| last.at != end) {
        stones.push(CostedPoint {
            at: end,
            cost: last.cost + line_costs.line_cost(last.at, end),
        });
    }

    if problem.config.path.smooth && stones.len() > 1 {
        points.extend(smoother::smooth(&line_costs, &stones));
    } else {
        points.extend(stones.iter().map(|stone| stone.at));
    }
    let end = if reached {
        request.goal
    } else {
        geometry.world_point(end)
    };
    Plan {
        grid_cost,
        escape_len,
        ..Plan::along(problem, &points, end)
    }
}
