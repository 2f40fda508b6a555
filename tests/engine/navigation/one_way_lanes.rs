//! Goals that lie against the direction of a one-way zone.

use super::set_zone;
use crate::fixture::{Fixture, hall, takes_long_corridor, two_corridors};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, xy};

/// The robot stands at (6, 1), in a corridor that it may drive only towards greater x.
fn in_one_way_aisle(map: &Floor) -> Fixture {
    let mut fixture = Fixture::new(map, &[]);
    set_zone(
        &mut fixture,
        Area::new([2.0, 10.0], [0.0, 1.9]),
        "one_way: 0",
    );
    fixture.robot = Some(xy(6.0, 1.0));
    fixture.step();
    fixture
}

#[test]
fn a_robot_that_is_just_past_its_goal_in_a_one_way_aisle_has_reached_it() {
    let without_a_lap = two_corridors().with([Area::new([5.0, 5.4], [6.0, 8.0])]);
    for map in [two_corridors(), without_a_lap] {
        for tolerance in [0.25, 0.0] {
            let mut fixture = in_one_way_aisle(&map);
            fixture.set_param("tolerance", tolerance.into());
            fixture.send_goal(5.9, 1.0);
            fixture.run_for(1.5);
            assert_eq!(fixture.status("goal"), "reached");
            assert_eq!(fixture.paths.len(), 1);
            assert!(fixture.path().len() <= 2, "{:?}", fixture.path());
        }
    }
}

#[test]
fn a_robot_that_is_past_its_goal_by_more_than_the_tolerance_drives_the_lap() {
    let mut fixture = in_one_way_aisle(&two_corridors());
    fixture.send_goal(5.6, 1.0);
    assert!(takes_long_corridor(fixture.path()));
}

#[test]
fn a_goal_that_is_near_but_behind_a_wall_has_not_been_reached() {
    let map = hall([Area::new([6.0, 6.05], [0.0, 4.0])]);
    let mut fixture = Fixture::new(&map, &[("robot_radius", 0.03.into())]);
    fixture.robot = Some(xy(5.92, 1.0));
    fixture.step();
    fixture.send_goal(6.13, 1.0);
    fixture.run_for(1.5);
    assert_eq!(fixture.status("goal"), "ok");
    assert!(fixture.path().iter().any(|point| point.y > 4.0));
}

#[test]
fn a_goal_against_a_lane_is_not_searched_for_again_until_a_way_opens() {
    // The lane is the only gap in a wall across a floor of 40 × 40 m.
    let floor = Floor::filled(xy(40.0, 40.0), false);
    let wall = |y: [f64; 2]| Area::new([20.0, 21.0], y);
    let mut fixture = Fixture::new(&floor.with([wall([0.0, 10.0]), wall([12.0, 40.0])]), &[]);
    set_zone(&mut fixture, wall([10.0, 12.0]), "one_way: 3.14");
    fixture.send_goal(30.0, 30.0);
    fixture.run_for(1.0);
    let blocker_source = ("blocker_source", "lane".into());
    assert!(fixture.diagnostics["goal"].values.contains(&blocker_source));

    for turn in 0..10 {
        // Marks come and go, but not where that opens a way.
        let post = Area::square_around(xy(2.0, 1.0 + 0.2 * f64::from(turn)), 0.2);
        fixture.world = Some(floor.with([post]));
        fixture.run_for(1.0);
        let report = &fixture.diagnostics["goal"];
        assert_eq!(report.status, "no_valid_path");
        assert!(
            report.values.contains(&("expansions", "0".into())),
            "{report:?}"
        );
    }
    let with_second_gap = floor.with([wall([0.0, 10.0]), wall([12.0, 38.0])]);
    fixture.send_map(crate::sim::slam::MapMessage::of(&with_second_gap));
    assert!(fixture.run_until(|fixture| !fixture.path().is_empty()) < 0.35);
}
