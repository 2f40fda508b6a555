//! Landmark tables that account for sensor marks, as `Site::prepare` builds them.

mod reference;

use astar_planner::{Params, Planner, Point, Request, Sighting, Site};
use reference::{Grid, facing_x, map_of, params};

const START: Point = Point::new(2.0, 2.0);
const GOAL: Point = Point::new(18.0, 2.0);

/// A hall of 20 × 20 m. A wall divides it, and has a door near each end.
fn hall(params: &Params) -> Site {
    let is_door = |y: i32| (20..60).contains(&y) || (340..380).contains(&y);
    let map = map_of(400, 400, |x, y| (198..202).contains(&x) && !is_door(y));
    Site::new(map, params).unwrap()
}

/// Marks a barrier across the near door, at this x.
fn mark_barrier(site: &mut Site, x: f64) {
    let hits: Vec<[f64; 3]> = (0..100)
        .map(|step| [x, 0.8 + 0.025 * f64::from(step), 0.2])
        .collect();
    let sighting = Sighting::new(0.0, facing_x(Point::new(9.0, 2.0)), [9.0, 2.0, 0.2]);
    site.observe("scan", &sighting.hits(&hits)).unwrap();
}

/// Checks a plan against Dijkstra's algorithm, and returns its expansions.
fn expansions_of_optimal_plan(site: &mut Site, planner: &mut Planner, params: &Params) -> u64 {
    let costmap = site.costmap();
    let request = Request::new(facing_x(START), GOAL);
    let plan = planner.plan(&costmap, params, &request).unwrap();
    let grid = Grid::new(&costmap, params);
    let optimum = grid.dijkstra(grid.cell(START))[&grid.cell(GOAL)];
    assert!(
        (plan.grid_cost - optimum).abs() <= 1e-4 * optimum,
        "{} for {optimum}",
        plan.grid_cost
    );
    planner.effort().expansions
}

#[test]
fn the_tables_help_while_marks_are_added_and_are_not_used_after_the_marks_have_gone() {
    let params = params(&[]);
    let mut site = hall(&params);
    let mut planner = Planner::default();
    site.prepare(&mut planner, &params);
    mark_barrier(&mut site, 9.875);
    let with_static_tables = expansions_of_optimal_plan(&mut site, &mut planner, &params);

    site.prepare(&mut planner, &params);
    for x in [9.875, 9.825] {
        mark_barrier(&mut site, x);
        let expansions = expansions_of_optimal_plan(&mut site, &mut planner, &params);
        assert!(
            2 * expansions < with_static_tables,
            "{expansions} against {with_static_tables}"
        );
    }

    site.clear_marks();
    expansions_of_optimal_plan(&mut site, &mut planner, &params);
}
