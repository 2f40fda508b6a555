//! From cells to poses that run from the exact start to the exact goal.

use super::plan::Plan;
use super::task::Task;
use crate::grid::{Cell, GridPoint};
use crate::path;

/// A way out of blocked cells, then the search's path from the last cell of that.
pub(super) struct CellPath {
    pub escape: Vec<Cell>,
    pub cells: Vec<Cell>,
}

pub(super) fn finish(task: &Task, found: &CellPath) -> Plan {
    let (geometry, request) = (task.costmap.geometry(), &task.request);
    let (start, goal) = (geometry.grid_point(request.start.position()), geometry.grid_point(request.goal));
    let last = found.cells[found.cells.len() - 1];
    let reached = last == Cell::containing(goal);
    let end = if reached { goal } else { last.centre() };
    let terrain = task.terrain().between([start, end]);

    // An exact end replaces its cell's centre, unless that would turn a step against the traffic.
    let escape_len = found.escape.len() - 1;
    let cells: Vec<Cell> = [&found.escape[..escape_len], &found.cells].concat();
    let mut points: Vec<GridPoint> = cells.iter().map(|cell| cell.centre()).collect();
    if escape_len == 0 && points.get(1).is_some_and(|&next| !terrain.goes_with_traffic(start, next)) {
        points.insert(0, start);
    } else {
        points[0] = start;
    }
    if found.cells.len() > 1 && terrain.goes_with_traffic(points[points.len() - 2], end) {
        points.pop();
    }
    if points.last() != Some(&end) {
        points.push(end);
    }

    if task.profile.path.smooth && points.len() > escape_len + 1 {
        let free_part = points.split_off(escape_len);
        points.extend(path::smooth(&terrain, &free_part));
    }
    let end = if reached { request.goal } else { geometry.world_point(end) };
    let grid_cost = terrain.steps_cost(&cells) * geometry.resolution();
    Plan { grid_cost, escape_len, ..Plan::along(task, &points, end) }
}
