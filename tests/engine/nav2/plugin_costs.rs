//! The costs that the plugin plans on while Nav2's costmap changes, and its landmark tables.

use astar_planner::Point;
use fastrand::Rng;

use super::server::{INSCRIBED, LETHAL, Server, circle};
use crate::fixture::{barrier, hall, two_corridors};
use crate::reference::{Grid, params};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, random_between, xy};

const START: [f64; 2] = [1.025, 1.025];
const GOAL: [f64; 2] = [11.025, 1.025];

fn random_area(rng: &mut Rng) -> Area {
    let centre = xy(random_between(rng, 2.5, 9.5), random_between(rng, 0.0, 8.0));
    let size = xy(random_between(rng, 0.1, 1.5), random_between(rng, 0.1, 2.5));
    Area::around(centre, size)
}

fn make_random_change(server: &mut Server, rng: &mut Rng) {
    let area = random_area(rng);
    match rng.u8(..12) {
        0..=2 => server.marks.push(area),
        3 | 4 => drop(server.marks.pop()),
        5 => server.walls.fill(area, rng.bool()),
        6 => server.unknown.push(area),
        7 => drop(server.unknown.pop()),
        8 => server.painted.push((area, rng.u8(..=INSCRIBED))),
        9 => drop(server.painted.pop()),
        10 => server.inflation_radius = random_between(rng, 0.3, 0.8),
        _ => server.walls = server.walls.with(server.marks.iter().copied()),
    }
}

#[test]
fn every_plan_is_on_nav2s_costs_and_is_as_cheap_as_dijkstras() {
    let mut rng = Rng::with_seed(1);
    let keys = [
        ("prefer_mapped_routes", false.into()),
        ("tolerance", 0.into()),
        ("landmarks", 4.into()),
    ];
    let mut plans_with_tables = 0;
    for _ in 0..4 {
        let mut server = Server::new(hall([]), &keys);
        // Costs that are there from the beginning are the ones that can fall later.
        for _ in 0..12 {
            make_random_change(&mut server, &mut rng);
        }
        for _ in 0..25 {
            make_random_change(&mut server, &mut rng);
            let result = server.plan(START, GOAL);
            let costs: Vec<u8> = server.planned_costs().rows().flatten().copied().collect();
            let differences = costs.iter().zip(server.master_grid());
            for (&ours, nav2s) in differences.filter(|&(&ours, nav2s)| ours != nav2s) {
                // A painted area may have lowered the costs beside an obstacle.
                assert!(ours == INSCRIBED && nav2s < INSCRIBED, "{ours} {nav2s}");
                assert!(!server.painted.is_empty());
            }

            let reference = Grid::new(server.planned_costs(), &params(&[]));
            let cell_of = |[x, y]: [f64; 2]| reference.cell(Point::new(x, y));
            let cheapest = reference.dijkstra(cell_of(START)).remove(&cell_of(GOAL));
            match (result, cheapest) {
                (Ok(plan), Some(cost)) => assert!((plan.grid_cost / cost - 1.0).abs() < 1e-4),
                (result, cheapest) => assert!(result.is_err() && cheapest.is_none()),
            }
            plans_with_tables += usize::from(server.planner.has_landmark_tables());
            server.wait(30.0);
        }
    }
    assert!(plans_with_tables > 40, "{plans_with_tables}");
}

#[test]
fn the_tables_outlive_marks_that_come_and_go() {
    let mut server = Server::new(two_corridors(), &[]);
    server.marks = vec![Area::square_around(xy(1.0, 3.0), 0.4)];
    server.plan(START, GOAL).unwrap();
    server.wait(1.0);
    let mut rng = Rng::with_seed(2);
    for _ in 0..20 {
        let centre = xy(random_between(&mut rng, 2.0, 10.0), 7.0);
        server.marks = vec![Area::square_around(centre, 0.3)];
        server.plan(START, GOAL).unwrap();
        assert!(server.planner.has_landmark_tables());
        server.wait(1.0);
    }
    assert_eq!(server.job_count, 1);
}

#[test]
fn the_tables_are_dropped_when_a_cost_falls_and_are_built_again() {
    let changes: [fn(&mut Server); 4] = [
        |server| server.walls = hall([]),
        |server| server.painted.clear(),
        |server| server.unknown.clear(),
        |server| server.footprint = circle(0.1),
    ];
    for change in changes {
        let mut server = Server::new(two_corridors(), &[]);
        server.painted = vec![(barrier(4.0), 200)];
        server.unknown = vec![Area::new([6.0, 7.0], [0.8, 1.2])];
        server.plan(START, GOAL).unwrap();
        server.wait(20.0);
        assert!(server.planner.has_landmark_tables());

        change(&mut server);
        server.plan(START, GOAL).unwrap();
        assert!(!server.planner.has_landmark_tables());
        server.wait(1.0);
        assert!(server.planner.has_landmark_tables());
    }
}

#[test]
fn a_rolling_window_gets_no_tables() {
    let mut server = Server::new(hall([]), &[]);
    server.is_rolling = true;
    server.plan(START, GOAL).unwrap();
    server.wait(20.0);
    assert_eq!(server.job_count, 0);
}

#[test]
fn the_robot_stays_clear_of_obstacles_that_nav2_does_not_inflate() {
    let post = Area::new([5.0, 5.2], [0.0, 3.0]);
    let obstacles: [fn(&mut Server, Area); 3] = [
        |server, area| server.walls.fill(area, true),
        |server, area| server.marks.push(area),
        |server, area| server.painted.push((area, LETHAL)),
    ];
    for add_obstacle in obstacles {
        let mut server = Server::new(hall([]), &[]);
        server.inflation_radius = 0.0;
        server.filters = vec!["nav2_costmap_2d::SpeedFilter"];
        add_obstacle(&mut server, post);
        let plan = server.plan(START, GOAL).unwrap();
        let distances = plan.poses.iter().map(|at| post.distance(xy(at.x, at.y)));
        // Distances count between the centres of cells, and so may be up to a cell shorter.
        assert!(distances.fold(f64::MAX, f64::min) > 0.23 - 0.05);
    }
}

#[test]
fn only_the_robots_centre_stays_out_of_a_filters_zones() {
    let mut server = Server::new(hall([]), &[]);
    server.filters = vec!["nav2_costmap_2d::KeepoutFilter"];
    server.painted = vec![
        (Area::new([5.0, 6.0], [0.0, 0.9]), LETHAL),
        (Area::new([5.0, 6.0], [1.15, 8.0]), LETHAL),
    ];
    assert!(server.plan(START, GOAL).unwrap().length < 10.01);

    server.painted.push((barrier(5.0), LETHAL));
    let error = server.plan(START, GOAL).unwrap_err();
    assert!(error.message.contains("Nav2's costmap"), "{error}");
}

#[test]
fn a_costmap_that_is_resized_or_empty_is_followed() {
    let mut server = Server::new(hall([]), &[]);
    server.navigate(START, GOAL).unwrap();
    server.walls = Floor::filled(xy(6.0, 20.0), false);
    let error = server.navigate(START, GOAL).unwrap_err();
    assert_eq!(error.status, "goal_outside_map");
    server.walls = Floor::filled(xy(0.0, 0.0), false);
    let error = server.navigate(START, GOAL).unwrap_err();
    assert_eq!(error.status, "waiting_for_map");
    server.walls = hall([]);
    server.navigate(START, GOAL).unwrap();
}
