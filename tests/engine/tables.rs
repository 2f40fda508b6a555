//! When landmark tables are built, and when they are kept.

use std::cell::Cell;
use std::rc::Rc;

use astar_planner::internal::engine::Worker;

use crate::fixture::{Fixture, barrier, hall, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::positions;

/// With the count of the builds.
fn fixture() -> (Fixture, Rc<Cell<u32>>) {
    let (mut fixture, builds) = (
        Fixture::new(
            &hall([]),
            &[("landmarks", 2.into()), ("scan_topics", "".into())],
        ),
        Rc::new(Cell::new(0)),
    );
    let counter = builds.clone();
    fixture.job_duration = Box::new(move |worker| {
        counter.set(counter.get() + u32::from(worker == Worker::Landmarks));
        0.0
    });
    fixture.run_until(|fixture| fixture.status("landmarks") == "ready");
    (fixture, builds)
}

fn with_a_post(number: u32) -> MapMessage {
    MapMessage::of(&hall([Area::around(
        xy(3.0 + 0.2 * f64::from(number), 6.0),
        xy(0.1, 0.1),
    )]))
}

#[test]
fn a_stream_of_maps_builds_no_tables_until_it_ends() {
    for period in [2.0, 5.0] {
        let (mut fixture, builds) = fixture();
        for number in 0..20 {
            fixture.run_for(period);
            fixture.send_map(with_a_post(number));
            fixture.compute_path(11.0, 7.0).unwrap();
        }
        assert_eq!((builds.get(), fixture.status("landmarks")), (1, "building"));
        assert!(
            fixture.run_until(|fixture| fixture.status("landmarks") == "ready")
                < 2.0 * period + 1.0
        );
    }
}

#[test]
fn plans_that_would_repay_tables_get_them_at_once() {
    let (mut fixture, builds) = fixture();
    for number in 0..2 {
        fixture.run_for(10.0);
        fixture.send_map(with_a_post(number));
    }
    let before = builds.get();
    let waited = fixture
        .run_until(|fixture| fixture.compute_path(11.0, 7.0).is_ok() && builds.get() > before);
    assert!(waited < 3.0, "{waited}");
}

#[test]
fn tables_outlive_a_new_obstacle_but_not_one_that_goes() {
    let (mut fixture, builds) = fixture();
    fixture.run_for(10.0);
    fixture.send_map(with_a_post(0));
    fixture.run_for(2.0);
    assert_eq!((builds.get(), fixture.status("landmarks")), (1, "ready"));
    fixture.run_until(|_| builds.get() == 2);
    fixture.send_map(MapMessage::of(&hall([])));
    fixture.run_until(|fixture| fixture.status("landmarks") == "building");
    assert_eq!(builds.get(), 2);
}

#[test]
fn many_plans_among_marks_get_tables_for_the_marks_until_those_go() {
    let mut fixture = Fixture::new(&two_corridors(), &[("landmarks", 2.into())]);
    fixture.world = Some(two_corridors().with([barrier(3.0)]));
    fixture.run_until(|fixture| fixture.status("landmarks") == "ready");
    // The goals differ, so that no path is kept.
    let mut goal_x = [10.5, 11.0].into_iter().cycle();
    let mut plan = |fixture: &mut Fixture| {
        let plan = fixture.compute_path(goal_x.next().unwrap(), 1.0).unwrap();
        positions(&plan.poses)
    };
    fixture.run_until(|fixture| {
        assert!(takes_long_corridor(&plan(fixture)));
        fixture.diagnostics["landmarks"]
            .message
            .contains("sensor marks")
    });

    fixture.world = Some(two_corridors());
    fixture.run_for(1.0);
    assert!(!takes_long_corridor(&plan(&mut fixture)));
    assert_eq!(fixture.diagnostics["landmarks"].message, "2 landmarks");
}
