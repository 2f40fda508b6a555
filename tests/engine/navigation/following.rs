//! A car's path is kept only while the car can still follow it to the goal's pose.

use std::f64::consts::PI;

use astar_planner::Pose;
use astar_planner::internal::engine::StampedPose;

use super::drive::{Drive, assert_ends_at};
use super::pure_pursuit::{PurePursuit, distance, split_at_cusps};
use crate::fixture::{Fixture, hall};
use crate::reference::driving::Robot;
use crate::reference::with;
use crate::sim::floor::Floor;
use crate::sim::geometry::Area;
use crate::sim::mission::STEP;
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::occupancy_map;

/// With a longer lookahead than these, pure pursuit cannot settle within the room that a car has.
const LOOKAHEADS_FOR_TIGHT_TOLERANCES_M: &[f64] = &[0.4, 0.6];

/// Controllers with these lookaheads and tolerances, and with several turning circles.
fn controllers(lookaheads_m: &[f64], xy_tolerance_m: f64, yaw_tolerance: f64) -> Vec<PurePursuit> {
    let mut controllers = Vec::new();
    for &lookahead_m in lookaheads_m {
        for min_radius_m in [0.7, 0.9, 1.0] {
            controllers.push(PurePursuit {
                lookahead_m,
                min_radius_m,
                cusp_shortfall_m: 0.0,
                xy_tolerance_m,
                yaw_tolerance,
            });
        }
    }
    controllers
}

pub const PARKING_START: Pose = Pose::new(3.0, 2.3, 0.0);
pub const PARKING_GOAL: Pose = Pose::new(5.2, 0.8, 0.0);

pub fn parking_space() -> Floor {
    hall([
        Area::new([3.0, 4.3], [0.3, 1.2]),
        Area::new([6.8, 8.0], [0.3, 1.2]),
    ])
}

#[test]
fn a_car_that_is_stuck_at_a_cusp_with_the_wrong_heading_gets_a_path_from_its_real_pose() {
    for yaw_error in [0.19, -0.19] {
        let params = Robot::car().reversing().params();
        let mut drive = Drive::new(params, &parking_space(), PARKING_START);
        let legs = split_at_cusps(&drive.request(PARKING_GOAL));
        let cusp = legs[1][0];
        drive.move_to(Pose::new(cusp.x, cusp.y, cusp.yaw + yaw_error));
        drive.request(PARKING_GOAL);
        drive.stand_for(2.0);
        let path = drive.request(PARKING_GOAL);
        assert!((path[0].yaw - drive.robot.yaw).abs() < 1e-6);
        assert_ends_at(&path, PARKING_GOAL);
    }
}

#[test]
fn a_car_parks_under_pure_pursuit() {
    let map = parking_space();
    let walls = occupancy_map(MapMessage::of(&map));
    let car = Robot::car().reversing();
    let params = with(
        &with(&car.params(), "footprint_padding", 0.05),
        "inflation_radius",
        0.7,
    );
    let mut failures = Vec::new();
    for controller in controllers(&[0.4, 0.6, 0.9], 0.25, 0.25)
        .into_iter()
        .chain(controllers(LOOKAHEADS_FOR_TIGHT_TOLERANCES_M, 0.1, 0.1))
    {
        let mut drive = Drive::new(params.clone(), &map, PARKING_START);
        let track = controller.navigate(&mut drive, PARKING_GOAL);
        if track.is_none_or(|track| track.iter().any(|&pose| car.touches(&walls, pose))) {
            failures.push(controller);
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn a_car_arrives_under_a_goal_checker_that_is_tighter_than_our_tolerances() {
    let mut failures = Vec::new();
    for car in [Robot::car(), Robot::car().reversing()] {
        for controller in controllers(LOOKAHEADS_FOR_TIGHT_TOLERANCES_M, 0.08, 0.1) {
            for goal in [
                Pose::new(7.0, 4.5, 0.0),
                Pose::new(7.0, 5.0, 1.5),
                Pose::new(4.0, 3.62, 0.0),
            ] {
                let mut drive = Drive::new(car.params(), &hall([]), Pose::new(4.0, 3.5, 0.0));
                let track = controller.navigate(&mut drive, goal);
                if track.is_none() {
                    failures.push((car.may_reverse, controller, goal));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn a_cars_path_ends_with_a_straight_if_that_costs_little() {
    let mut drive = Drive::new(Robot::car().params(), &hall([]), Pose::new(4.0, 3.5, 0.0));
    let goal = Pose::new(7.0, 4.5, 0.0);
    let path = drive.request(goal);
    assert_ends_at(&path, goal);
    let mut last_poses = path.iter().filter(|&&pose| distance(pose, goal) < 0.6);
    assert!(last_poses.all(|pose| pose.yaw.abs() < 1e-6));

    // A goal on the turning circle leaves no room for a straight.
    let quarter_circle = drive.request(Pose::new(5.0, 4.5, PI / 2.0));
    assert!(quarter_circle.len() < 35);
}

#[test]
fn a_robot_that_has_stopped_short_of_the_goals_pose_does_not_get_the_same_end_for_ever() {
    let goal = Pose::new(7.0, 4.0, 0.0);
    let stopped = Pose::new(6.97, 4.09, 0.19);
    for robot in [Robot::cart(), Robot::car(), Robot::car().reversing()] {
        let mut drive = Drive::new(robot.params(), &hall([]), Pose::new(4.0, 4.0, 0.0));
        drive.request(goal);
        drive.move_to(stopped);
        let first_poses = [(); 3].map(|()| {
            let path = drive.request(goal);
            drive.stand_for(1.0);
            path[0]
        });
        assert!(distance(first_poses[2], stopped) < 1e-6, "{robot:?}");
    }
}

#[test]
fn a_car_that_cannot_correct_its_error_before_the_goal_gets_a_new_path() {
    // The path is a half circle at the tightest radius, so an error to the outside only grows.
    let goal = Pose::new(5.0, 5.0, PI);
    let on_circle = |angle: f64, yaw_error: f64| {
        Pose::new(5.0 + angle.sin(), 4.0 - angle.cos(), angle + yaw_error)
    };
    for (yaw_error, keeps_path) in [(0.01, true), (-0.6, false)] {
        let mut drive = Drive::new(Robot::car().params(), &hall([]), on_circle(0.0, 0.0));
        drive.send_goal(goal);
        drive.move_to(on_circle(1.2, yaw_error));
        drive.stand_for(1.1);
        let yaw_at_start = drive.published_path()[0].yaw;
        assert_eq!((yaw_at_start - drive.robot.yaw).abs() > 1e-6, keeps_path);
        assert_ends_at(drive.published_path(), goal);
    }
}

/// Whether the first step of a path is in reverse.
fn starts_in_reverse(path: &[Pose]) -> bool {
    let (sin, cos) = path[0].yaw.sin_cos();
    (path[1].x - path[0].x) * cos + (path[1].y - path[0].y) * sin < 0.0
}

#[test]
fn a_controller_that_turns_round_before_a_cusp_is_led_on_and_one_that_does_not_is_led_to_it() {
    // The road is too narrow for the car to turn in one go.
    let map = hall([
        Area::new([0.0, 12.0], [0.0, 2.8]),
        Area::new([0.0, 12.0], [5.2, 8.0]),
    ]);
    let goal = Pose::new(2.0, 4.5, PI);
    for driven_back_m in [0.0, 0.1, 0.2, 0.3] {
        let params = Robot::car().reversing().params();
        let mut drive = Drive::new(params, &map, Pose::new(5.0, 3.4, 0.0));
        let legs = split_at_cusps(&drive.request(goal));
        let cusp = legs[1][0];
        for &pose in legs[0]
            .iter()
            .take_while(|&&pose| distance(pose, cusp) > 0.18)
        {
            drive.move_to(pose);
        }
        let was_reversing = starts_in_reverse(&drive.request(goal));
        assert_eq!(was_reversing, starts_in_reverse(&legs[0]));

        for _ in 0..(driven_back_m / 0.02_f64).round() as u32 {
            let step_m = if was_reversing { 0.02 } else { -0.02 };
            let Pose { x, y, yaw } = drive.robot;
            drive.move_to(Pose::new(
                x + step_m * yaw.cos(),
                y + step_m * yaw.sin(),
                yaw,
            ));
        }
        let path = drive.request(goal);
        assert_ends_at(&path, goal);
        let leads_on = starts_in_reverse(&path) != was_reversing;
        assert_eq!(leads_on, driven_back_m > 0.0, "after {driven_back_m} m");
    }
}

#[test]
fn a_car_arrives_although_its_controller_turns_round_before_every_cusp() {
    let map = hall([]);
    let mut failures = Vec::new();
    for controller in controllers(&[0.4, 0.6], 0.25, 0.25) {
        let controller = PurePursuit {
            cusp_shortfall_m: 0.2,
            ..controller
        };
        for goal in [
            Pose::new(5.0, 4.0, PI),
            Pose::new(5.0, 4.8, 0.0),
            Pose::new(4.5, 4.5, 2.0),
        ] {
            let params = Robot::car().reversing().params();
            let mut drive = Drive::new(params, &map, Pose::new(5.0, 4.0, 0.0));
            let track = controller.navigate(&mut drive, goal);
            if track.is_none_or(|track| track.len() as f64 * STEP > 30.0) {
                failures.push((controller, goal));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:?}");
}

#[test]
fn a_car_that_would_hit_the_side_of_its_bay_and_has_no_other_way_is_stopped() {
    let bay = hall([
        Area::new([6.2, 8.5], [2.0, 3.65]),
        Area::new([6.2, 8.5], [4.35, 6.0]),
    ]);
    let mut drive = Drive::new(Robot::car().params(), &bay, Pose::new(3.0, 4.0, 0.0));
    drive.send_goal(Pose::new(7.0, 4.0, 0.0));
    assert!(!drive.published_path().is_empty());
    drive.move_to(Pose::new(5.39, 4.08, 0.0));
    drive.stand_for(1.2);
    assert!(drive.published_path().is_empty());
}

#[test]
fn a_correction_of_localisation_is_not_taken_for_a_change_of_gear() {
    let params = Robot::car().reversing().params();
    let mut fixture = Fixture::without_map(params);
    fixture.send_map(MapMessage::of(&parking_space()));
    let mut request_at = |in_odom: Pose, in_map: Pose| {
        fixture.step();
        let stamp = fixture.stamp();
        fixture.send_localisation(stamp, in_odom.into(), in_map.into());
        fixture.request(StampedPose::flat("map", PARKING_GOAL));
        fixture.settle();
        fixture.action_results.pop().unwrap().unwrap().poses
    };
    let legs = split_at_cusps(&request_at(PARKING_START, PARKING_START));
    let first_leg = &legs[0];
    // This is near enough for a change of gear to count as the cusp. Nearer still, the path runs
    // back over the same poses, and the robot may rightly be taken to be on the way back.
    let near_cusp = first_leg.len() - 8;
    for &pose in &first_leg[..=near_cusp] {
        request_at(pose, pose);
    }
    let path = request_at(first_leg[near_cusp], first_leg[near_cusp - 2]);
    assert_eq!(split_at_cusps(&path).len(), legs.len());
}

#[test]
fn a_cart_does_not_keep_its_path_if_turning_back_to_it_would_swing_its_tail_into_a_post() {
    let post = Area::new([3.5, 3.6], [4.4, 4.5]);
    let mut drive = Drive::new(Robot::cart().params(), &hall([]), Pose::new(2.0, 4.0, 0.0));
    drive.send_goal(Pose::new(9.0, 4.0, 0.0));
    drive.move_to(Pose::new(3.95, 4.25, 0.7));
    drive.fixture.send_map(MapMessage::of(&hall([post])));
    drive.stand_for(1.2);
    let first_pose = drive.published_path().first();
    assert!(first_pose.is_none_or(|&pose| distance(pose, drive.robot) < 1e-6));
}
