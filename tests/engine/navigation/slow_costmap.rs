//! Which changes stop the robot while the costmap is still busy with them.

use astar_planner::internal::engine::Worker;

use super::set_zone;
use crate::fixture::{Fixture, barrier, two_corridors};
use crate::reference::driving::rectangle;
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;

#[test]
fn only_a_change_near_its_long_path_stops_a_large_robot() {
    // Part of the way is a passage that leaves the robot 4 cm on each side.
    let map = Floor::filled(xy(70.0, 10.0), false).with([
        Area::new([10.0, 12.0], [0.0, 2.25]),
        Area::new([10.0, 12.0], [3.75, 10.0]),
    ]);
    let footprint = format!("{:?}", rectangle([-0.7, 0.7], 0.7));
    for (pallet_y, is_on_path) in [(8.0, false), (3.5, true)] {
        let mut fixture = Fixture::new(&map, &[("footprint", footprint.as_str().into())]);
        fixture.robot = Some(xy(3.0, 3.0));
        fixture.step();
        fixture.send_goal(66.0, 3.0);
        assert!(!fixture.path().is_empty());

        fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.6 } else { 0.0 });
        let pallet = Area::square_around(xy(60.0, pallet_y), 0.5);
        fixture.send_map(MapMessage::of(&map.with([pallet])));
        fixture.run_for(0.2);
        assert_eq!(fixture.path().is_empty(), is_on_path);
    }
}

#[test]
fn a_path_is_not_valid_while_a_change_that_may_block_it_waits_for_the_costmap() {
    let is_valid_after = |seconds: f64, change: &dyn Fn(&mut Fixture)| {
        let mut fixture = Fixture::new(&two_corridors(), &[]);
        let path = fixture.compute_path(11.0, 1.0).unwrap().poses;
        fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.6 } else { 0.0 });
        change(&mut fixture);
        fixture.run_for(seconds);
        fixture.engine.blocked_ahead("map", &path, f64::INFINITY) == Some(Vec::new())
    };
    let map_with = |area: Area| {
        move |fixture: &mut Fixture| fixture.send_map(MapMessage::of(&two_corridors().with([area])))
    };
    assert!(!is_valid_after(0.2, &map_with(barrier(7.0))));
    assert!(is_valid_after(
        0.2,
        &map_with(Area::square_around(xy(7.0, 7.0), 0.5))
    ));
    let add_zone = |fixture: &mut Fixture| set_zone(fixture, barrier(7.0), "keepout: true");
    assert!(!is_valid_after(0.0, &add_zone));
}
