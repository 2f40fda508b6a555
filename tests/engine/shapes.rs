//! Goals and checks of paths, for a robot with a shape.

use astar_planner::Pose;
use astar_planner::internal::engine::{ErrorCode, StampedPose, Worker};

use crate::bench::{Bench, hall};
use crate::reference::driving::Robot;
use crate::reference::with;
use crate::sim::floor::{Area, xy};
use crate::sim::slam::Grid;

fn bench(robot: &Robot) -> Bench {
    let mut bench = Bench::bare(with(&robot.params(), "tolerance", 0.25)).on(&hall([]));
    bench.robot = Some(xy(2.0, 4.0));
    bench.step();
    bench
}

fn pursue(bench: &mut Bench, goal: Pose) -> Vec<Pose> {
    bench.engine.handle_goal(StampedPose::flat("map", goal));
    bench.step();
    bench.posed_paths.last().unwrap().clone()
}

#[test]
fn an_obstacle_under_a_corner_or_inside_the_outline_makes_a_path_invalid() {
    for pole in [xy(6.47, 4.27), xy(6.37, 4.12)] {
        let mut bench = bench(&Robot::cart());
        let path = pursue(&mut bench, Pose::new(6.0, 4.0, 0.0));
        assert_eq!(
            bench.engine.blocked_ahead("map", &path, f64::INFINITY),
            Some(Vec::new())
        );
        bench.map(Grid::of(&hall([Area::around(pole, xy(0.05, 0.05))])));
        bench.step();
        let blocked = bench
            .engine
            .blocked_ahead("map", &path, f64::INFINITY)
            .unwrap();
        assert_eq!(blocked.last(), Some(&(path.len() - 1)));
        assert!(bench.path().is_empty() || bench.path().last().unwrap() != &xy(6.0, 4.0));
    }
}

#[test]
fn a_small_error_near_the_goal_does_not_cost_a_car_a_loop() {
    let mut bench = bench(&Robot::car());
    pursue(&mut bench, Pose::new(6.0, 4.0, 0.0));
    for x in [3.0, 4.0, 5.0, 5.6] {
        bench.robot = Some(xy(x, 4.15));
        bench.pass(1.1);
        let path = bench.path();
        assert!(
            (path[0].x - x).abs() < 0.06 && crate::sim::floor::length(path) < 6.1 - x,
            "{path:?}"
        );
    }
}

#[test]
fn a_robot_that_has_drawn_level_with_the_end_and_has_not_arrived_gets_a_new_route() {
    // The route curves to the left, and the robot ends beside it, facing as the route did earlier.
    let (radius, turn) = (0.5, 0.6_f64);
    let mut bench = bench(&Robot {
        radius,
        ..Robot::car().reversing()
    });
    let goal = Pose::new(
        2.0 + radius * turn.sin(),
        4.0 + radius * (1.0 - turn.cos()),
        turn,
    );
    pursue(&mut bench, goal);
    let beside = xy(goal.x + 0.2 * turn.sin(), goal.y - 0.2 * turn.cos());
    bench.robot = Some(beside);
    bench.pass(1.1);
    assert_eq!((bench.status("goal"), bench.path()[0]), ("ok", beside));
}

#[test]
fn a_robot_that_is_off_its_route_and_heading_for_a_post_gets_a_new_one() {
    let mut bench = bench(&Robot::car().reversing());
    bench.map(Grid::of(&hall([Area::new([5.2, 5.3], [4.55, 4.65])])));
    pursue(&mut bench, Pose::new(9.0, 4.0, 0.0));
    for (robot, keeps_it) in [(xy(2.5, 4.35), true), (xy(4.0, 4.35), false)] {
        bench.robot = Some(robot);
        bench.pass(1.1);
        assert_eq!(
            (bench.status("goal"), bench.path()[0] != robot),
            ("ok", keeps_it)
        );
    }
}

#[test]
fn a_path_that_the_robot_has_driven_away_from_during_the_search_is_not_given_to_it() {
    for is_request in [false, true] {
        let (mut bench, moved) = (bench(&Robot::car().reversing()), xy(4.0, 4.35));
        bench.map(Grid::of(&hall([Area::new([5.2, 5.3], [4.55, 4.65])])));
        bench.step();
        bench.delay = Box::new(|worker| if worker == Worker::Costmap { 0.0 } else { 0.5 });
        let goal = StampedPose::flat("map", Pose::new(9.0, 4.0, 0.0));
        if is_request {
            bench.request(goal)
        } else {
            bench.engine.handle_goal(goal)
        }
        bench.step();
        bench.robot = Some(moved);
        bench.until(|bench| !(bench.answers.is_empty() && bench.paths.is_empty()));
        if is_request {
            assert_eq!(
                bench.answers.pop().unwrap().unwrap_err().code,
                ErrorCode::Timeout
            );
        } else {
            assert_eq!(bench.paths[0][0], moved);
        }
    }
}

#[test]
fn arrival_needs_the_heading() {
    for (yaw, status) in [(0.2, "reached"), (0.3, "ok")] {
        let mut bench = bench(&Robot::cart());
        pursue(&mut bench, Pose::new(2.1, 4.0, yaw));
        bench.pass(2.0);
        assert_eq!(bench.status("goal"), status);
    }
}

#[test]
fn a_hopeless_goal_is_not_searched_for_again_and_again() {
    let mut bench = bench(&Robot::car());
    bench.map(Grid::of(&hall([
        Area::new([8.0, 12.0], [0.0, 3.5]),
        Area::new([8.0, 12.0], [4.5, 8.0]),
    ])));
    assert!(pursue(&mut bench, Pose::new(11.0, 4.0, std::f64::consts::PI)).is_empty());
    bench.pass(5.0);
    let report = &bench.reports["goal"];
    assert!(
        report.status == "no_valid_path" && report.values.contains(&("expansions", "0".into())),
        "{report:?}"
    );
}
