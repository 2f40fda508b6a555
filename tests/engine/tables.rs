//! When landmark tables are built, and when they are kept.

use std::cell::Cell;
use std::rc::Rc;

use astar_planner::internal::engine::Worker;

use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;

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
