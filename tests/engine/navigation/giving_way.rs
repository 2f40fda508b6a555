//! The robot stops for what moves just ahead of it, and for nothing else.

use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, Xy, xy};

/// The robot stands at (4, 4), with a path along x. It has seen a box at `start` for a second.
fn driving_past_box(start: Xy) -> Fixture {
    let mut fixture = Fixture::new(&hall([]), &[]);
    fixture.robot = Some(xy(4.0, 4.0));
    fixture.world = Some(hall([Area::square_around(start, 0.3)]));
    fixture.run_for(1.0);
    fixture.send_goal(10.0, 4.0);
    fixture
}

/// Moves the box from `start` at this velocity in m/s, for a second.
fn move_box(fixture: &mut Fixture, start: Xy, velocity: Xy) {
    for tenths in 1..=10 {
        let position = start + velocity * f64::from(tenths) / 10.0;
        fixture.world = Some(hall([Area::square_around(position, 0.3)]));
        fixture.run_for(0.1);
    }
}

#[test]
fn the_robot_stops_while_something_comes_towards_it_and_drives_on_when_that_stands_still() {
    let start = xy(5.3, 4.25);
    let mut fixture = driving_past_box(start);
    move_box(&mut fixture, start, xy(-0.5, 0.0));
    assert!(fixture.path().is_empty());
    assert_eq!(fixture.status("goal"), "waiting_for_way");
    assert!(fixture.run_until(|fixture| !fixture.path().is_empty()) < 6.0);
}

#[test]
fn the_robot_does_not_stop_for_what_stands_still_ahead_or_moves_behind_it() {
    for (start, velocity) in [(xy(4.8, 4.25), xy(0.0, 0.0)), (xy(2.9, 4.0), xy(0.5, 0.0))] {
        let mut fixture = driving_past_box(start);
        move_box(&mut fixture, start, velocity);
        assert!(fixture.paths.iter().all(|path| !path.is_empty()));
    }
}
