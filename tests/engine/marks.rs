//! What sensors mark, and how long that lasts.

use astar_planner::internal::engine::ClearRequest;

use crate::bench::{Bench, barrier, hall, two_corridors};
use crate::sim::floor::{Area, CELL, xy};
use crate::sim::slam::Grid;

fn crate_ahead() -> Area {
    Area::new([3.0, 3.6], [3.7, 4.3])
}

/// The robot has seen the crate's near face from 2 m.
fn having_seen_the_crate(lifetime: f64) -> (Bench, Vec<crate::sim::floor::Xy>) {
    let mut bench = Bench::new(&hall([]), &[("obstacle_lifetime", lifetime.into())]);
    (bench.robot, bench.world) = (Some(xy(1.0, 4.0)), Some(hall([crate_ahead()])));
    bench.pass(0.2);
    let marks = bench.lethal_in(crate_ahead());
    assert_eq!(marks.len(), 12);
    (bench, marks)
}

#[test]
fn hits_beyond_the_marking_range_do_not_clear_their_own_cells() {
    let (mut bench, marks) = having_seen_the_crate(0.0);
    bench.robot = Some(xy(0.3, 4.0));
    bench.pass(1.0);
    assert_eq!(bench.lethal_in(crate_ahead()), marks);
    bench.world = Some(hall([]));
    bench.pass(0.1);
    assert!(bench.lethal_in(crate_ahead()).is_empty());
}

#[test]
fn marks_expire_when_no_goal_is_pursued_and_only_while_their_sensor_is_alive() {
    let (mut bench, marks) = having_seen_the_crate(5.0);
    bench.world = None;
    bench.pass(60.0);
    assert_eq!(
        (bench.lethal_in(crate_ahead()), bench.status("sensor scan")),
        (marks, "silent")
    );
    (bench.robot, bench.world) = (Some(xy(9.0, 4.0)), Some(hall([])));
    assert!((4.9..5.3).contains(&bench.until(|bench| bench.lethal_in(crate_ahead()).is_empty())));
}

#[test]
fn no_mark_expires_during_a_pursuit_of_either_kind() {
    for by_request in [false, true] {
        let (mut bench, marks) = having_seen_the_crate(5.0);
        bench.robot = Some(xy(9.0, 4.0));
        for _ in 0..30 {
            if by_request {
                drop(bench.ask(11.0, 7.0))
            } else {
                bench.send_goal(11.0, 7.0)
            }
            bench.pass(3.0);
        }
        assert_eq!(bench.lethal_in(crate_ahead()), marks);
        bench.engine.cancel_goal();
        assert!(bench.until(|bench| bench.lethal_in(crate_ahead()).is_empty()) < 20.0);
    }
}

#[test]
fn each_fruitless_look_doubles_the_wait() {
    let map = two_corridors().with([Area::new([7.0, 7.4], [6.1, 8.0])]);
    let mut bench = Bench::new(&map, &[("obstacle_lifetime", 4.0.into())]);
    bench.world = Some(map.with([barrier(7.0)]));
    bench.send_goal(11.0, 1.0);
    for expected in [4.0, 8.0, 16.0, 32.0] {
        bench.robot = Some(xy(5.5, 1.0));
        bench.until(|bench| bench.path().is_empty() && bench.status("goal") == "no_valid_path");
        bench.robot = Some(xy(3.0, 1.0));
        let waited = bench.until(|bench| !bench.path().is_empty());
        assert!(
            (expected - 0.2..expected + 1.5).contains(&waited),
            "{waited} for {expected}"
        );
    }
}

#[test]
fn marks_stay_put_while_slam_shifts_the_origin_by_parts_of_a_cell() {
    let (mut bench, _) = having_seen_the_crate(0.0);
    bench.world = None;
    for shift in 1..=25 {
        bench.map(Grid {
            origin: xy(0.02, 0.02) * f64::from(shift),
            ..Grid::of(&hall([]))
        });
        bench.step();
        let moved = bench.lethal_in(Area::new([1.0, 11.0], [1.0, 7.0]));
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
    let (mut bench, marks) = having_seen_the_crate(0.0);
    bench.world = None;
    for (silence, left) in [(0.0, marks), (2.0, Vec::new())] {
        bench.pass(silence);
        assert!(bench.engine.clear(&ClearRequest::Everything));
        bench.settle();
        assert_eq!(bench.lethal_in(crate_ahead()), left);
    }
}

#[test]
fn a_new_trip_does_not_inherit_the_last_ones_doubling() {
    let map = two_corridors().with([Area::new([7.0, 7.4], [6.1, 8.0])]);
    let mut bench = Bench::new(&map, &[("obstacle_lifetime", 4.0.into())]);
    bench.world = Some(map.with([barrier(7.0)]));
    for _trip in 0..3 {
        bench.robot = Some(xy(5.5, 1.0));
        bench.pass(25.0);
        bench.robot = Some(xy(3.0, 1.0));
        assert!((3.8..4.5).contains(&bench.until(|bench| bench.ask(11.0, 1.0).is_ok())));
    }
}
