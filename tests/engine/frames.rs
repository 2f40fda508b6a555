//! TF and the clock.

use astar_planner::Params;
use astar_planner::internal::engine::{StampedPose, TransformStamped};

use crate::bench::{Bench, hall};
use crate::sim::floor::{Xy, xy};
use crate::sim::rig::in_frame;
use crate::sim::robot::Placement;
use crate::sim::slam::Grid;

fn link(bench: &mut Bench, parent: &str, child: &str, at: Xy) {
    let pose = StampedPose {
        stamp: bench.stamp(),
        ..in_frame(parent, at)
    };
    bench.engine.handle_transform(&TransformStamped {
        child: child.into(),
        pose,
        is_static: false,
    });
}

#[test]
fn scans_that_come_before_the_first_transform_are_no_error() {
    // Localisation may take its time.
    for seconds_without_tf in [0.05, 1.0, 30.0] {
        let mut bench = Bench::bare(Params::default());
        bench.map(Grid::of(&hall([])));
        while bench.time < seconds_without_tf {
            bench.scan(0, [1.0; 8]);
            bench.step();
        }
        (bench.robot, bench.world) = (Some(xy(1.0, 1.0)), Some(hall([])));
        bench.pass(3.0);
        assert_eq!(
            (bench.errors(), bench.status("sensor scan")),
            (Vec::new(), "ok")
        );
    }
}

#[test]
fn scans_that_a_working_tf_never_places_are_an_error() {
    let mut bench = Bench::new(&hall([]), &[]);
    bench.engine.handle_transform(&TransformStamped {
        child: "laser".into(),
        pose: in_frame("cart", Xy::zeros()),
        is_static: true,
    });
    bench.world = Some(hall([]));
    bench.pass(4.0);
    assert!(bench.errors()[0].contains("\"laser\"") && bench.status("sensor scan") == "refused");
}

#[test]
fn a_transform_that_would_make_a_cycle_is_refused_and_the_good_one_stays() {
    let mut bench = Bench::bare(Params::default());
    bench.map(Grid::of(&hall([])));
    link(&mut bench, "map", "odom", xy(1.0, 0.0));
    link(&mut bench, "odom", "base_link", xy(1.0, 2.0));
    link(&mut bench, "base_link", "odom", xy(5.0, 5.0));
    bench.send_goal(5.0, 5.0);
    assert_eq!(bench.path()[0], xy(2.0, 2.0));
    assert!(bench.errors()[0].contains("cycle"));
}

/// The clock is reset to zero after so many seconds, and then the last transform arrives late.
fn reset_after(seconds: f64) -> Bench {
    let (mut bench, old) = (Bench::bare(Params::default()), xy(8.0, 4.5));
    bench.epoch = 0.0;
    bench = bench.on(&hall([]));
    bench.robot = Some(old);
    bench.send_goal(11.0, 7.0);
    bench.pass(seconds);
    let late = bench.stamp();
    (bench.epoch, bench.robot) = (bench.time, None);
    bench.step();
    bench.transform(late, Placement { at: old, yaw: 0.0 });
    bench
}

#[test]
fn a_late_transform_from_before_a_reset_does_not_hide_the_new_pose() {
    for seconds in [1.0, 4.0, 100.0] {
        let mut bench = reset_after(seconds);
        bench.robot = Some(xy(1.0, 1.0));
        bench.pass(0.25);
        assert_eq!(
            (bench.path()[0], bench.errors()),
            (xy(1.0, 1.0), Vec::new())
        );
    }
}

#[test]
fn nor_does_it_keep_a_robot_driving_whose_tf_has_stopped() {
    assert!(reset_after(4.0).until(|bench| bench.path().is_empty()) < 0.5);
}

#[test]
fn a_stale_pose_stops_the_robot_until_tf_is_back() {
    let mut bench = Bench::new(&hall([]), &[]);
    bench.send_goal(5.0, 5.0);
    bench.robot = None;
    assert!((2.0..2.2).contains(&bench.until(|bench| bench.path().is_empty())));
    bench.robot = Some(xy(2.0, 2.0));
    bench.step();
    assert_eq!(bench.path()[0], xy(2.0, 2.0));
}
