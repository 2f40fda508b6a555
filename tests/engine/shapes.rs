//! Goals and checks of paths, for a robot with a footprint.

use astar_planner::internal::engine::{ErrorCode, StampedPose, Worker};
use astar_planner::{Geometry, OccupancyMap, Pose};

use crate::fixture::{Fixture, hall};
use crate::reference::driving::Robot;
use crate::reference::with;
use crate::sim::chassis::Chassis;
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;

fn fixture(robot: &Robot) -> Fixture {
    let mut fixture =
        Fixture::without_map(with(&robot.params(), "tolerance", 0.25)).with_map(&hall([]));
    fixture.robot = Some(xy(2.0, 4.0));
    fixture.step();
    fixture
}

fn pursue(fixture: &mut Fixture, goal: Pose) -> Vec<Pose> {
    fixture.engine.handle_goal(StampedPose::flat("map", goal));
    fixture.step();
    fixture.paths_with_headings.last().unwrap().clone()
}

#[test]
fn an_obstacle_under_a_corner_or_inside_the_outline_makes_a_path_invalid() {
    for pole in [xy(6.47, 4.27), xy(6.37, 4.12)] {
        let mut fixture = fixture(&Robot::cart());
        let path = pursue(&mut fixture, Pose::new(6.0, 4.0, 0.0));
        assert_eq!(
            fixture.engine.blocked_ahead("map", &path, f64::INFINITY),
            Some(Vec::new())
        );
        fixture.send_map(MapMessage::of(&hall([Area::around(pole, xy(0.05, 0.05))])));
        fixture.step();
        let blocked = fixture
            .engine
            .blocked_ahead("map", &path, f64::INFINITY)
            .unwrap();
        assert_eq!(blocked.last(), Some(&(path.len() - 1)));
        assert!(fixture.path().is_empty() || fixture.path().last().unwrap() != &xy(6.0, 4.0));
    }
}

#[test]
fn a_small_error_near_the_goal_does_not_cost_a_car_a_loop() {
    let mut fixture = fixture(&Robot::car());
    pursue(&mut fixture, Pose::new(6.0, 4.0, 0.0));
    for x in [3.0, 4.0, 5.0, 5.6] {
        fixture.robot = Some(xy(x, 4.15));
        fixture.run_for(1.1);
        let path = fixture.path();
        assert!(
            (path[0].x - x).abs() < 0.06 && crate::sim::geometry::path_length(path) < 6.1 - x,
            "{path:?}"
        );
    }
}

#[test]
fn a_robot_that_has_drawn_level_with_the_end_and_has_not_arrived_gets_a_new_route() {
    // The route curves to the left, and the robot ends beside it, facing as the route did earlier.
    let (radius, turn) = (0.5, 0.6_f64);
    let mut fixture = fixture(&Robot {
        radius,
        ..Robot::car().reversing()
    });
    let goal = Pose::new(
        2.0 + radius * turn.sin(),
        4.0 + radius * (1.0 - turn.cos()),
        turn,
    );
    pursue(&mut fixture, goal);
    let beside = xy(goal.x + 0.2 * turn.sin(), goal.y - 0.2 * turn.cos());
    fixture.robot = Some(beside);
    fixture.run_for(1.1);
    assert_eq!((fixture.status("goal"), fixture.path()[0]), ("ok", beside));
}

#[test]
fn a_robot_that_is_off_its_route_and_heading_for_a_post_gets_a_new_one() {
    let mut fixture = fixture(&Robot::car().reversing());
    fixture.send_map(MapMessage::of(&hall([Area::new([5.2, 5.3], [4.55, 4.65])])));
    pursue(&mut fixture, Pose::new(9.0, 4.0, 0.0));
    for (robot, keeps_it) in [(xy(2.5, 4.35), true), (xy(4.0, 4.35), false)] {
        fixture.robot = Some(robot);
        fixture.run_for(1.1);
        assert_eq!(
            (fixture.status("goal"), fixture.path()[0] != robot),
            ("ok", keeps_it)
        );
    }
}

#[test]
fn a_path_that_the_robot_has_driven_away_from_during_the_search_is_not_given_to_it() {
    for is_request in [false, true] {
        let (mut fixture, moved) = (fixture(&Robot::car().reversing()), xy(4.0, 4.35));
        fixture.send_map(MapMessage::of(&hall([Area::new([5.2, 5.3], [4.55, 4.65])])));
        fixture.step();
        fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.0 } else { 0.5 });
        let goal = StampedPose::flat("map", Pose::new(9.0, 4.0, 0.0));
        if is_request {
            fixture.request(goal)
        } else {
            fixture.engine.handle_goal(goal)
        }
        fixture.step();
        fixture.robot = Some(moved);
        fixture
            .run_until(|fixture| !(fixture.action_results.is_empty() && fixture.paths.is_empty()));
        if is_request {
            assert_eq!(
                fixture.action_results.pop().unwrap().unwrap_err().code,
                ErrorCode::Timeout
            );
        } else {
            assert_eq!(fixture.paths[0][0], moved);
        }
    }
}

#[test]
fn arrival_needs_the_heading() {
    for (yaw, status) in [(0.2, "reached"), (0.3, "ok")] {
        let mut fixture = fixture(&Robot::cart());
        pursue(&mut fixture, Pose::new(2.1, 4.0, yaw));
        fixture.run_for(2.0);
        assert_eq!(fixture.status("goal"), status);
    }
}

#[test]
fn a_hopeless_goal_is_not_searched_for_again_and_again() {
    let mut fixture = fixture(&Robot::car());
    fixture.send_map(MapMessage::of(&hall([
        Area::new([8.0, 12.0], [0.0, 3.5]),
        Area::new([8.0, 12.0], [4.5, 8.0]),
    ])));
    assert!(pursue(&mut fixture, Pose::new(11.0, 4.0, std::f64::consts::PI)).is_empty());
    fixture.run_for(5.0);
    let report = &fixture.diagnostics["goal"];
    assert!(
        report.status == "no_valid_path" && report.values.contains(&("expansions", "0".into())),
        "{report:?}"
    );
}

#[test]
fn on_a_fine_map_a_cart_keeps_its_path_out_of_a_keepout_zone() {
    let zones = tempfile::NamedTempFile::new().unwrap();
    let zone = "{name: shop, polygon: [[0, 0], [3, 0], [3, 3], [0, 3]], keepout: true}";
    std::fs::write(&zones, format!("zones: [{zone}]")).unwrap();
    let mut fixture = Fixture::without_map(crate::reference::params(&Chassis::Cart.params()));
    fixture.set_param("zones_file", zones.path().to_str().unwrap().into());
    let geometry = Geometry::new(300, 150, 0.02, Pose::default()).unwrap();
    let map = OccupancyMap::new(geometry, vec![0; 300 * 150]).unwrap();
    fixture.engine.handle_map(0, "map", map);
    fixture.robot = Some(xy(1.0, 1.5));
    fixture.step();
    fixture.send_goal(5.0, 1.5);
    let first_path = fixture.path().to_vec();
    assert!(!first_path.is_empty());

    // Each scan makes the engine check the path again, although it changes no cost.
    for _ in 0..10 {
        fixture.send_scan(0, [f64::INFINITY; 8]);
        fixture.step();
    }
    assert_eq!(fixture.paths, [first_path]);
}
