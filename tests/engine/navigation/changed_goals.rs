//! A robot with a footprint gets a goal that is near to its last goal, or to the robot itself.

use std::f64::consts::PI;

use astar_planner::Pose;
use astar_planner::internal::engine::Worker;

use super::drive::{Drive, assert_ends_at};
use crate::fixture::hall;
use crate::reference::driving::Robot;
use crate::reference::with;
use crate::sim::floor::Floor;
use crate::sim::geometry::Area;

const START: Pose = Pose::new(2.0, 4.0, 0.0);
const GOAL: Pose = Pose::new(7.0, 4.0, 0.0);

/// A hall with a dead end along y = 4 m from x = 8 m on, in which a car cannot turn.
fn hall_with_dead_end() -> Floor {
    hall([
        Area::new([8.0, 12.0], [0.0, 3.5]),
        Area::new([8.0, 12.0], [4.5, 8.0]),
    ])
}

#[test]
fn a_path_ends_at_the_goal_that_was_last_asked_for_wherever_the_robot_is() {
    for robot in [Robot::cart(), Robot::car(), Robot::car().reversing()] {
        for new_goal in [Pose::new(7.0, 4.12, 0.0), Pose::new(7.0, 4.0, 0.12)] {
            for x in [3.0, 6.5, 6.9, 7.0] {
                let mut drive = Drive::new(robot.params(), &hall([]), START);
                drive.request(GOAL);
                drive.move_to(Pose::new(x, 4.0, 0.0));
                drive.request(GOAL);
                let path = drive.request(new_goal);
                assert_ends_at(&path, new_goal);
                for step in path.windows(2) {
                    robot.check_steering(step[0], step[1]).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_path_that_ended_short_of_a_blocked_goal_follows_the_next_goal() {
    let map = hall([Area::new([8.0, 9.0], [0.0, 8.0])]);
    let params = with(&Robot::car().params(), "tolerance", 0.25);
    let blocked_goal = Pose::new(7.25, 4.0, 0.0);
    let mut drive = Drive::new(params, &map, START);
    drive.request(blocked_goal);
    let turned = drive.request(Pose::new(7.25, 4.0, 0.1));
    assert!((turned.last().unwrap().yaw - 0.1).abs() < 1e-9);

    drive.request(blocked_goal);
    let free_goal = Pose::new(7.1, 4.05, 0.0);
    assert_ends_at(&drive.request(free_goal), free_goal);
}

#[test]
fn the_end_beside_a_covered_goal_does_not_change_sides_when_the_goal_jitters() {
    let map = hall([Area::new([6.8, 7.2], [3.8, 4.2])]);
    let params = with(&Robot::cart().params(), "tolerance", 0.8);
    let mut drive = Drive::new(params, &map, START);
    let end = *drive.request(Pose::new(7.0, 4.03, 0.0)).last().unwrap();
    assert_ends_at(&drive.request(Pose::new(7.0, 3.97, 0.0)), end);
}

#[test]
fn a_robot_inside_the_tolerances_has_reached_its_goal_at_once() {
    let start = Pose::new(10.0, 4.0, 0.0);
    for robot in [Robot::car(), Robot::car().reversing()] {
        for goal in [start, Pose::new(10.0, 4.03, 0.0), Pose::new(9.9, 4.1, 0.1)] {
            let mut drive = Drive::new(robot.params(), &hall_with_dead_end(), start);
            drive.fixture.seconds_per_batch = 0.02;
            drive.send_goal(goal);
            drive.stand_for(0.3);
            let mut log = drive.fixture.log.iter();
            assert!(
                log.any(|(.., text)| text.contains("reached")),
                "{robot:?}, {goal:?}"
            );
            assert!(drive.published_path().len() <= 1);
        }
    }
}

#[test]
fn a_tolerance_of_less_than_a_cell_is_still_driven_to() {
    let params = with(&Robot::cart().params(), "xy_goal_tolerance", 0.01);
    let mut drive = Drive::new(params, &hall([]), Pose::new(2.01, 4.01, 0.0));
    drive.send_goal(Pose::new(2.04, 4.01, 0.0));
    assert_eq!(drive.published_path().len(), 2);
}

#[test]
fn a_failed_goal_that_is_sent_again_with_another_heading_is_searched_for_at_once() {
    let mut drive = Drive::new(Robot::car().params(), &hall_with_dead_end(), START);
    drive.send_goal(Pose::new(11.0, 4.0, PI));
    assert!(drive.published_path().is_empty());
    let goal = Pose::new(11.0, 4.0, 0.0);
    drive.send_goal(goal);
    assert!(!drive.published_path().is_empty());
    assert_ends_at(drive.published_path(), goal);
}

#[test]
fn a_robot_at_a_goal_that_is_sent_faster_than_it_can_be_searched_for_has_arrived() {
    let robot = Pose::new(6.0, 4.0, 0.0);
    let mut drive = Drive::new(Robot::car().params(), &hall([]), robot);
    drive.fixture.job_duration = Box::new(|worker| if worker == Worker::Goal { 0.3 } else { 0.0 });
    let has_arrived = (0..40).any(|step| {
        drive.send_goal(Pose::new(6.0, 4.1 + 0.001 * f64::from(step), 0.0));
        drive.step();
        drive
            .fixture
            .log
            .iter()
            .any(|(.., line)| line.contains("reached"))
    });
    assert!(has_arrived);
}
