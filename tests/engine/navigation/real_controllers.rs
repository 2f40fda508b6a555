//! Paths leave room for a controller that cuts corners, and that does not stop exactly at a cusp.

use astar_planner::Pose;
use astar_planner::internal::engine::StampedPose;

use super::drive::{Drive, assert_ends_at};
use super::following::{PARKING_GOAL, PARKING_START, parking_space};
use super::pure_pursuit::{PurePursuit, distance, split_at_cusps};
use crate::fixture::hall;
use crate::reference::driving::Robot;
use crate::sim::geometry::Area;
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::occupancy_map;

/// Nav2's defaults, on a car that can steer a little more tightly than it is planned for.
const STOCK_CONTROLLER: PurePursuit = PurePursuit {
    lookahead_m: 0.6,
    min_radius_m: 0.9,
    cusp_shortfall_m: 0.0,
    xy_tolerance_m: 0.25,
    yaw_tolerance: 0.25,
};

#[test]
fn a_car_that_cuts_corners_turns_through_a_narrow_door_without_touching_it() {
    let car = Robot::car().reversing();
    for (door_width, start_y) in [(0.8, 2.2), (0.85, 1.6), (0.9, 2.2), (1.0, 2.2)] {
        let map = hall([
            Area::new([0.0, 6.0], [3.0, 3.2]),
            Area::new([6.0 + door_width, 12.0], [3.0, 3.2]),
            Area::new([0.0, 12.0], [5.0, 8.0]),
        ]);
        let walls = occupancy_map(MapMessage::of(&map));
        let mut drive = Drive::new(car.params(), &map, Pose::new(3.0, start_y, 0.0));
        let track = STOCK_CONTROLLER.navigate(&mut drive, Pose::new(10.0, 3.7, 0.0));
        let touches = track.unwrap().iter().any(|&pose| car.touches(&walls, pose));
        assert!(!touches, "the door is {door_width} m wide");
    }
}

#[test]
fn a_car_that_parks_has_room_to_brake_beyond_each_cusp() {
    let car = Robot::car().reversing();
    let walls = occupancy_map(MapMessage::of(&parking_space()));
    // From here, the cheapest path has a cusp right beside a parked car.
    let start = Pose::new(PARKING_START.x + 1.0, PARKING_START.y, PARKING_START.yaw);
    let mut drive = Drive::new(car.params(), &parking_space(), start);
    let legs = split_at_cusps(&drive.request(PARKING_GOAL));
    assert!(legs.len() > 1);
    for leg in &legs[..legs.len() - 1] {
        let [.., before, cusp] = leg[..] else {
            unreachable!("a leg has two poses")
        };
        let scale = 0.125 / distance(before, cusp);
        let stop = Pose::new(
            cusp.x + scale * (cusp.x - before.x),
            cusp.y + scale * (cusp.y - before.y),
            cusp.yaw,
        );
        assert!(!car.touches(&walls, stop), "{cusp:?}");
    }
}

#[test]
fn a_small_correction_has_no_leg_that_is_too_short_to_drive() {
    let start = Pose::new(6.0, 4.0, 0.0);
    for (left_m, turn) in [(0.0, 0.35), (0.06, 0.0), (-0.05, 0.2), (0.1, -0.3)] {
        let goal = Pose::new(start.x, start.y + left_m, turn);
        let mut drive = Drive::new(Robot::car().reversing().params(), &hall([]), start);
        let path = drive.request(goal);
        assert_ends_at(&path, goal);
        for leg in split_at_cusps(&path) {
            let length_m: f64 = leg.windows(2).map(|step| distance(step[0], step[1])).sum();
            assert!(length_m >= 0.29, "{length_m} m on the way to {goal:?}");
        }
    }
}

#[test]
fn a_cars_last_straight_moves_with_a_goal_that_jitters() {
    let straight_length_m = |path: &[Pose]| {
        let end = path[path.len() - 1];
        let is_aligned = |pose: &&Pose| (pose.yaw - end.yaw).abs() < 1e-6;
        distance(
            *path.iter().rev().take_while(is_aligned).last().unwrap(),
            end,
        )
    };
    let mut drive = Drive::new(Robot::car().params(), &hall([]), Pose::new(4.0, 3.5, 0.0));
    let first_path = drive.request(Pose::new(7.0, 4.5, 0.0));
    assert!(straight_length_m(&first_path) >= 0.3);
    for &pose in &first_path[..first_path.len() - 30] {
        drive.move_to(pose);
    }
    let moved_goal = Pose::new(7.0, 4.53, 0.0);
    let path = drive.request(moved_goal);
    assert_ends_at(&path, moved_goal);
    assert!(path.len() <= 32);
    assert!(straight_length_m(&path) >= straight_length_m(&first_path) - 1e-6);
}

#[test]
fn a_car_that_has_missed_its_pose_and_cannot_try_again_is_told_so() {
    let dead_end = hall([
        Area::new([0.0, 12.0], [0.0, 3.3]),
        Area::new([0.0, 12.0], [4.7, 8.0]),
    ]);
    let goal = Pose::new(7.0, 4.0, 0.0);
    let mut drive = Drive::new(Robot::car().params(), &dead_end, Pose::new(4.0, 4.0, 0.0));
    drive.request(goal);
    drive.move_to(Pose::new(6.99, 4.09, 0.15));
    drive.request(goal);
    drive.stand_for(2.0);
    drive.fixture.request(StampedPose::flat("map", goal));
    drive.fixture.settle();
    assert!(drive.fixture.action_results.pop().unwrap().is_err());
}
