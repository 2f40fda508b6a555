//! TF and the clock.

use astar_planner::Params;
use astar_planner::internal::engine::{StampedPose, TransformStamped};

use crate::fixture::{Fixture, hall};
use crate::sim::geometry::SimPose;
use crate::sim::geometry::{Xy, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::in_frame;

fn link(fixture: &mut Fixture, parent: &str, child: &str, at: Xy) {
    let pose = StampedPose {
        stamp: fixture.stamp(),
        ..in_frame(parent, at)
    };
    fixture.engine.handle_transform(&TransformStamped {
        child: child.into(),
        pose,
        is_static: false,
    });
}

#[test]
fn scans_that_come_before_the_first_transform_are_no_error() {
    // Localisation may take its time.
    for seconds_without_tf in [0.05, 1.0, 30.0] {
        let mut fixture = Fixture::without_map(Params::default());
        fixture.send_map(MapMessage::of(&hall([])));
        while fixture.time < seconds_without_tf {
            fixture.send_scan(0, [1.0; 8]);
            fixture.step();
        }
        (fixture.robot, fixture.world) = (Some(xy(1.0, 1.0)), Some(hall([])));
        fixture.run_for(3.0);
        assert_eq!(
            (fixture.errors(), fixture.status("sensor scan")),
            (Vec::new(), "ok")
        );
    }
}

#[test]
fn scans_that_a_working_tf_never_places_are_an_error() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    fixture.engine.handle_transform(&TransformStamped {
        child: "laser".into(),
        pose: in_frame("cart", Xy::zeros()),
        is_static: true,
    });
    fixture.world = Some(hall([]));
    fixture.run_for(4.0);
    assert!(
        fixture.errors()[0].contains("\"laser\"") && fixture.status("sensor scan") == "refused"
    );
}

#[test]
fn a_transform_that_would_make_a_cycle_is_refused_and_the_good_one_stays() {
    let mut fixture = Fixture::without_map(Params::default());
    fixture.send_map(MapMessage::of(&hall([])));
    link(&mut fixture, "map", "odom", xy(1.0, 0.0));
    link(&mut fixture, "odom", "base_link", xy(1.0, 2.0));
    link(&mut fixture, "base_link", "odom", xy(5.0, 5.0));
    fixture.send_goal(5.0, 5.0);
    assert_eq!(fixture.path()[0], xy(2.0, 2.0));
    assert!(fixture.errors()[0].contains("cycle"));
}

/// The clock is reset to zero after so many seconds, and then the last transform arrives late.
fn reset_after(seconds: f64) -> Fixture {
    let (mut fixture, old) = (Fixture::without_map(Params::default()), xy(8.0, 4.5));
    fixture.ros_epoch = 0.0;
    fixture = fixture.with_map(&hall([]));
    fixture.robot = Some(old);
    fixture.send_goal(11.0, 7.0);
    fixture.run_for(seconds);
    let late = fixture.stamp();
    (fixture.ros_epoch, fixture.robot) = (fixture.time, None);
    fixture.step();
    fixture.send_pose(
        late,
        SimPose {
            position: old,
            yaw: 0.0,
        },
    );
    fixture
}

#[test]
fn a_late_transform_from_before_a_reset_does_not_hide_the_new_pose() {
    for seconds in [1.0, 4.0, 100.0] {
        let mut fixture = reset_after(seconds);
        fixture.robot = Some(xy(1.0, 1.0));
        fixture.run_for(0.25);
        assert_eq!(
            (fixture.path()[0], fixture.errors()),
            (xy(1.0, 1.0), Vec::new())
        );
    }
}

#[test]
fn nor_does_it_keep_a_robot_driving_whose_tf_has_stopped() {
    assert!(reset_after(4.0).run_until(|fixture| fixture.path().is_empty()) < 0.5);
}

#[test]
fn no_path_is_valid_while_the_pose_is_stale() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    let path = fixture.compute_path(5.0, 5.0).unwrap().poses;
    fixture.robot = None;
    for answer in [Some(Vec::new()), None] {
        fixture.run_for(1.5);
        assert_eq!(
            fixture.engine.blocked_ahead("map", &path, f64::INFINITY),
            answer
        );
    }
}

#[test]
fn a_stale_pose_stops_the_robot_until_tf_is_back() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    fixture.send_goal(5.0, 5.0);
    fixture.robot = None;
    assert!((2.0..2.2).contains(&fixture.run_until(|fixture| fixture.path().is_empty())));
    fixture.robot = Some(xy(2.0, 2.0));
    fixture.step();
    assert_eq!(fixture.path()[0], xy(2.0, 2.0));
}
