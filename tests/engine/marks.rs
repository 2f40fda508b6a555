//! What sensors mark, and how long that lasts.

use astar_planner::internal::engine::{ClearRequest, Worker};

use crate::fixture::{Fixture, barrier, hall, two_corridors};
use crate::sim::geometry::{Area, CELL, xy};
use crate::sim::slam::MapMessage;

fn crate_ahead() -> Area {
    Area::new([3.0, 3.6], [3.7, 4.3])
}

/// The robot has seen the crate's near face from 2 m.
fn having_seen_the_crate(lifetime: f64) -> (Fixture, Vec<crate::sim::geometry::Xy>) {
    let mut fixture = Fixture::new(&hall([]), &[("obstacle_lifetime", lifetime.into())]);
    (fixture.robot, fixture.world) = (Some(xy(1.0, 4.0)), Some(hall([crate_ahead()])));
    fixture.run_for(0.2);
    let marks = fixture.lethal_in(crate_ahead());
    assert_eq!(marks.len(), 12);
    (fixture, marks)
}

#[test]
fn hits_beyond_the_marking_range_do_not_clear_their_own_cells() {
    let (mut fixture, marks) = having_seen_the_crate(0.0);
    fixture.robot = Some(xy(0.3, 4.0));
    fixture.run_for(1.0);
    assert_eq!(fixture.lethal_in(crate_ahead()), marks);
    fixture.world = Some(hall([]));
    fixture.run_for(0.1);
    assert!(fixture.lethal_in(crate_ahead()).is_empty());
}

#[test]
fn old_marks_are_forgotten_when_searches_keep_timing_out() {
    for (search_seconds, are_kept) in [(0.5, true), (2.1, false)] {
        let (mut fixture, marks) = having_seen_the_crate(5.0);
        fixture.job_duration = Box::new(move |worker| {
            if worker == Worker::Goal {
                search_seconds
            } else {
                0.0
            }
        });
        fixture.robot = Some(xy(9.0, 1.0));
        fixture.send_goal(9.0, 7.0);
        fixture.run_for(12.0);
        assert_eq!(fixture.lethal_in(crate_ahead()) == marks, are_kept);
    }
}

#[test]
fn marks_expire_when_no_goal_is_pursued_and_only_while_their_sensor_is_alive() {
    let (mut fixture, marks) = having_seen_the_crate(5.0);
    fixture.world = None;
    fixture.run_for(60.0);
    assert_eq!(
        (
            fixture.lethal_in(crate_ahead()),
            fixture.status("sensor scan")
        ),
        (marks, "silent")
    );
    (fixture.robot, fixture.world) = (Some(xy(9.0, 4.0)), Some(hall([])));
    assert!(
        (4.9..5.3)
            .contains(&fixture.run_until(|fixture| fixture.lethal_in(crate_ahead()).is_empty()))
    );
}

#[test]
fn no_mark_expires_during_a_pursuit_of_either_kind() {
    for by_request in [false, true] {
        let (mut fixture, marks) = having_seen_the_crate(5.0);
        fixture.robot = Some(xy(9.0, 4.0));
        for _ in 0..30 {
            if by_request {
                drop(fixture.compute_path(11.0, 7.0))
            } else {
                fixture.send_goal(11.0, 7.0)
            }
            fixture.run_for(3.0);
        }
        assert_eq!(fixture.lethal_in(crate_ahead()), marks);
        fixture.engine.cancel_goal();
        assert!(fixture.run_until(|fixture| fixture.lethal_in(crate_ahead()).is_empty()) < 20.0);
    }
}

#[test]
fn each_failed_attempt_doubles_the_wait_up_to_five_minutes() {
    let map = two_corridors().with([Area::new([7.0, 7.4], [6.1, 8.0])]);
    let mut fixture = Fixture::new(&map, &[("obstacle_lifetime", 4.0.into())]);
    fixture.world = Some(map.with([barrier(7.0)]));
    fixture.send_goal(11.0, 1.0);
    for expected in [4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0, 300.0, 300.0] {
        fixture.robot = Some(xy(5.5, 1.0));
        fixture.run_until(|fixture| {
            fixture.path().is_empty() && fixture.status("goal") == "no_valid_path"
        });
        fixture.robot = Some(xy(3.0, 1.0));
        let waited = fixture.run_until(|fixture| !fixture.path().is_empty());
        assert!(
            (expected - 0.2..expected + 1.5).contains(&waited),
            "{waited} for {expected}"
        );
    }
}

#[test]
fn marks_stay_put_while_slam_shifts_the_origin_by_parts_of_a_cell() {
    let (mut fixture, _) = having_seen_the_crate(0.0);
    fixture.world = None;
    for shift in 1..=25 {
        fixture.send_map(MapMessage {
            origin: xy(0.02, 0.02) * f64::from(shift),
            ..MapMessage::of(&hall([]))
        });
        fixture.step();
        let moved = fixture.lethal_in(Area::new([1.0, 11.0], [1.0, 7.0]));
        let face = Area::new([3.01, 3.01], [3.7, 4.3]);
        let has_no_gap = moved.windows(2).all(|w| (w[1] - w[0]).norm() < 2.5 * CELL);
        let is_whole = (moved[moved.len() - 1] - moved[0]).norm() > 0.6 - 2.5 * CELL;
        assert!(
            is_whole && has_no_gap && moved.iter().all(|&mark| face.distance(mark) <= CELL),
            "{moved:?}"
        );
    }
}

#[test]
fn a_clearing_leaves_what_a_live_sensor_last_saw() {
    let (mut fixture, marks) = having_seen_the_crate(0.0);
    fixture.world = None;
    for (silence, left) in [(0.0, marks), (2.0, Vec::new())] {
        fixture.run_for(silence);
        assert!(fixture.engine.clear(&ClearRequest::Everything));
        fixture.settle();
        assert_eq!(fixture.lethal_in(crate_ahead()), left);
    }
}

#[test]
fn a_new_trip_does_not_inherit_the_last_ones_doubling() {
    let map = two_corridors().with([Area::new([7.0, 7.4], [6.1, 8.0])]);
    let mut fixture = Fixture::new(&map, &[("obstacle_lifetime", 4.0.into())]);
    fixture.world = Some(map.with([barrier(7.0)]));
    for _trip in 0..3 {
        fixture.robot = Some(xy(5.5, 1.0));
        fixture.run_for(25.0);
        fixture.robot = Some(xy(3.0, 1.0));
        assert!(
            (3.8..4.5)
                .contains(&fixture.run_until(|fixture| fixture.compute_path(11.0, 1.0).is_ok()))
        );
    }
}
