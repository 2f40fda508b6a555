//! Nav2's controller drives on along the old path while an action is being planned. Its behaviour
//! tree stops the robot only after two failed actions.

use astar_planner::internal::engine::{ActionResult, ClearRequest, ErrorCode, Worker};

use crate::fixture::{Fixture, barrier, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::mission::STEP;
use crate::sim::virtual_node::in_frame;

const SEARCH_TIME: f64 = 1.5;

/// A robot at (1, 1) with a steady lidar. It has a path along the short corridor, and from now on
/// each search takes `SEARCH_TIME`.
fn robot_with_path() -> Fixture {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.world = Some(two_corridors());
    fixture.run_for(4.0);
    fixture.compute_path(11.0, 1.0).unwrap();
    fixture.job_duration = Box::new(|worker| match worker {
        Worker::Action => SEARCH_TIME,
        _ => 0.0,
    });
    fixture
}

fn drive_one_step(fixture: &mut Fixture, speed: f64) {
    fixture.robot = fixture.robot.map(|robot| robot + xy(speed * STEP, 0.0));
    fixture.step();
}

fn drive_for(fixture: &mut Fixture, speed: f64, seconds: f64) {
    for _ in 0..(seconds / STEP).round() as u32 {
        drive_one_step(fixture, speed);
    }
}

/// Requests a path, and drives on until the result comes. Returns the seconds that this took too.
fn request_while_driving(fixture: &mut Fixture, speed: f64) -> (ActionResult, f64) {
    let sent_at = fixture.time;
    fixture.request(in_frame("map", xy(11.0, 1.0)));
    fixture.settle();
    while fixture.action_results.is_empty() {
        drive_one_step(fixture, speed);
    }
    (fixture.action_results.remove(0), fixture.time - sent_at)
}

/// Closes the short corridor at x = 4, and drives for 3 s.
fn approach_barrier(fixture: &mut Fixture, speed: f64) {
    fixture.world = Some(two_corridors().with([barrier(4.0)]));
    drive_for(fixture, speed, 3.0);
}

#[test]
fn two_actions_fail_before_the_robot_reaches_an_obstacle_on_its_old_path() {
    let mut fixture = robot_with_path();
    approach_barrier(&mut fixture, 0.7);
    for _ in 0..2 {
        let error = request_while_driving(&mut fixture, 0.7).0.unwrap_err();
        assert_eq!(error.code, ErrorCode::Timeout);
        assert!(error.message.contains("an obstacle on its old path"));
        fixture.engine.clear(&ClearRequest::Everything);
    }
    assert!(fixture.robot.unwrap().x < 3.7);

    let path = request_while_driving(&mut fixture, 0.0).0.unwrap().poses;
    assert!(path.iter().any(|pose| pose.y > 6.0));
}

#[test]
fn an_action_is_not_failed_early_while_that_obstacle_is_far_away() {
    let mut fixture = robot_with_path();
    drive_for(&mut fixture, 0.7, 1.0);
    approach_barrier(&mut fixture, 0.2);
    assert!(request_while_driving(&mut fixture, 0.2).0.is_ok());
}

#[test]
fn an_obstacle_that_only_the_padding_would_touch_is_not_worth_a_stop() {
    let mut fixture = robot_with_path();
    fixture.set_param("footprint_padding", 0.2.into());
    let beside_path = Area::new([3.6, 4.0], [0.0, 0.65]);
    fixture.world = Some(two_corridors().with([beside_path]));
    drive_for(&mut fixture, 0.7, 3.0);
    let result = request_while_driving(&mut fixture, 0.7).0;
    assert!(result.is_ok(), "{:?}", fixture.errors());
}

#[test]
fn an_action_is_not_failed_early_while_the_robot_stands_at_the_obstacle() {
    let mut fixture = robot_with_path();
    approach_barrier(&mut fixture, 0.9);
    fixture.run_for(1.0);
    assert!(request_while_driving(&mut fixture, 0.0).0.is_ok());
}

#[test]
fn an_action_waits_for_a_dead_sensor_only_while_the_robot_stands() {
    for (speed, expected_seconds) in [(0.5, 0.1), (0.0, 1.0)] {
        let mut fixture = robot_with_path();
        fixture.world = None;
        drive_for(&mut fixture, speed, 2.5);
        let (result, seconds) = request_while_driving(&mut fixture, speed);
        assert_eq!(result.unwrap_err().status, "sensor_timeout");
        assert!((seconds - expected_seconds).abs() <= STEP, "{seconds} s");
    }
}
