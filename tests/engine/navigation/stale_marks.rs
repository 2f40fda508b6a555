//! How long stale marks keep a robot waiting when every way is blocked.

use crate::fixture::{Fixture, barrier, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, Xy, xy};

/// Puts the robot at a place for a moment, and then where it can see into neither corridor.
fn look_from(fixture: &mut Fixture, place: Xy) {
    for position in [place, xy(1.0, 4.0)] {
        fixture.robot = Some(position);
        fixture.run_for(0.5);
    }
}

#[test]
fn the_wait_does_not_double_before_the_youngest_marks_have_been_forgotten() {
    let with_box = two_corridors().with([Area::new([6.0, 6.4], [6.1, 8.0])]);
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.send_goal(11.0, 1.0);
    fixture.world = Some(with_box.clone());
    look_from(&mut fixture, xy(4.5, 7.0));
    fixture.run_for(19.0);

    // At 20 s, something shuts the short corridor, and leaves when the robot has turned away.
    fixture.world = Some(with_box.with([barrier(6.0)]));
    look_from(&mut fixture, xy(4.5, 1.0));
    fixture.world = Some(with_box);
    assert!(fixture.path().is_empty());

    // At 30 s, the box is forgotten, and the robot finds it still there.
    fixture.run_until(|fixture| takes_long_corridor(fixture.path()));
    look_from(&mut fixture, xy(4.5, 7.0));
    assert!(fixture.path().is_empty());

    fixture.run_until(|fixture| !fixture.path().is_empty());
    assert!(!takes_long_corridor(fixture.path()));
    assert!(fixture.time < 55.0, "{}", fixture.time);
}
