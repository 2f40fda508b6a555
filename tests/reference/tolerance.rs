//! Where a path may end when its goal is blocked or unreachable.

use astar_planner::{OccupancyMap, Plan, PlanError, Point};

use super::{Cell, Grid, distance, facing_x};

/// A path must end at the nearest reachable cell within the tolerance, except that it may not end
/// behind a wall. So a cell may be passed over only if a wall lies between it and the goal.
pub fn check_end_of_path(
    result: &Result<Plan, PlanError>,
    map: &OccupancyMap,
    grid: &Grid,
    reachable: &[Cell],
    goal: Point,
    tolerance: f64,
) -> Result<(), String> {
    let is_wall = |(x, y): Cell| map.data()[y as usize * map.geometry().width() + x as usize] >= 65;
    let goal_cell = grid.cell(goal);
    let has_wall_between = |(x, y): Cell| {
        let columns = x.min(goal_cell.0)..=x.max(goal_cell.0);
        let mut rows = y.min(goal_cell.1)..=y.max(goal_cell.1);
        !is_wall(goal_cell) && rows.any(|y| columns.clone().any(|x| is_wall((x, y))))
    };
    let offset = result.as_ref().map_or(tolerance, |plan| plan.goal_offset);
    let is_nearer = |&&cell: &&Cell| distance(grid.centre(cell), goal) < offset - 1e-9;
    if let Some(cell) = reachable
        .iter()
        .filter(is_nearer)
        .find(|&&cell| !has_wall_between(cell))
    {
        return Err(format!("{cell:?} was passed over: {result:?}"));
    }

    let Ok(plan) = result else { return Ok(()) };
    let end = plan.poses[plan.poses.len() - 1];
    if offset > tolerance || !reachable.contains(&grid.cell(end.position())) {
        return Err(format!("the end is too far, or cannot be reached: {plan}"));
    }
    let line = grid.under(facing_x(grid.centre(goal_cell)), end);
    let crosses_wall = line
        .iter()
        .any(|&(cell, length)| length > 1e-6 && is_wall(cell));
    let has_room_at_goal = grid.price(goal_cell).is_some();
    if has_room_at_goal && crosses_wall {
        return Err(format!("the goal was moved through a wall: {plan}"));
    }
    Ok(())
}
