//! When landmark tables are built, and when they are kept.

use std::cell::Cell;
use std::rc::Rc;

use astar_planner::internal::engine::Worker;

use crate::bench::{Bench, hall};
use crate::sim::floor::{Area, xy};
use crate::sim::slam::Grid;

/// With the count of the builds.
fn bench() -> (Bench, Rc<Cell<u32>>) {
    let (mut bench, builds) = (
        Bench::new(&hall([]), &[("landmarks", 2.into())]),
        Rc::new(Cell::new(0)),
    );
    let counter = builds.clone();
    bench.delay = Box::new(move |worker| {
        counter.set(counter.get() + u32::from(worker == Worker::Landmarks));
        0.0
    });
    bench.until(|bench| bench.status("landmarks") == "ready");
    (bench, builds)
}

fn with_a_post(number: u32) -> Grid {
    Grid::of(&hall([Area::around(
        xy(3.0 + 0.2 * f64::from(number), 6.0),
        xy(0.1, 0.1),
    )]))
}

#[test]
fn a_stream_of_maps_builds_no_tables_until_it_ends() {
    for period in [2.0, 5.0] {
        let (mut bench, builds) = bench();
        for number in 0..20 {
            bench.pass(period);
            bench.map(with_a_post(number));
            bench.ask(11.0, 7.0).unwrap();
        }
        assert_eq!((builds.get(), bench.status("landmarks")), (1, "building"));
        assert!(bench.until(|bench| bench.status("landmarks") == "ready") < 2.0 * period + 1.0);
    }
}

#[test]
fn plans_that_would_repay_tables_get_them_at_once() {
    let (mut bench, builds) = bench();
    for number in 0..2 {
        bench.pass(10.0);
        bench.map(with_a_post(number));
    }
    let before = builds.get();
    let waited = bench.until(|bench| bench.ask(11.0, 7.0).is_ok() && builds.get() > before);
    assert!(waited < 3.0, "{waited}");
}

#[test]
fn tables_outlive_a_new_obstacle_but_not_one_that_goes() {
    let (mut bench, builds) = bench();
    bench.pass(10.0);
    bench.map(with_a_post(0));
    bench.pass(2.0);
    assert_eq!((builds.get(), bench.status("landmarks")), (1, "ready"));
    bench.until(|_| builds.get() == 2);
    bench.map(Grid::of(&hall([])));
    bench.until(|bench| bench.status("landmarks") == "building");
    assert_eq!(builds.get(), 2);
}
