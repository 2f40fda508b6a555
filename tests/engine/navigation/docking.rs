//! A path keeps its `final_approach_distance` while the robot drives it.

use std::f64::consts::PI;

use astar_planner::{Params, Pose};

use super::drive::{Drive, assert_ends_at};
use super::pure_pursuit::{PurePursuit, distance};
use crate::fixture::hall;
use crate::reference::driving::Robot;
use crate::reference::with;
use crate::sim::geometry::Area;
use crate::sim::slam::MapMessage;

const START: Pose = Pose::new(2.0, 2.0, 0.0);
const GOAL: Pose = Pose::new(8.0, 5.0, 0.0);

fn robots(distance_m: f64) -> [Params; 3] {
    [
        Params::default(),
        Robot::cart().params(),
        Robot::car().params(),
    ]
    .map(|params| with(&params, "final_approach_distance", distance_m))
}

/// Checks that the last `length_m` metres of the path, or all of it, lie on the goal's line. The
/// goal must face along the x axis, or against it.
#[track_caller]
fn assert_ends_straight(path: &[Pose], goal: Pose, length_m: f64) {
    assert_ends_at(path, goal);
    let mut remaining_m = 0.0;
    for step in path.windows(2).rev() {
        remaining_m += distance(step[0], step[1]);
        let is_on_line = (step[0].y - goal.y).abs() + (step[0].yaw - goal.yaw).abs() < 1e-6;
        assert!(is_on_line || remaining_m > length_m + 1e-6, "{:?}", step[0]);
    }
}

#[test]
fn each_answer_on_the_way_ends_with_the_straight_and_none_leads_back_to_its_beginning() {
    // With the last goal, the path first runs along the straight in the other direction.
    for (start, goal) in [
        (START, GOAL),
        (Pose::new(2.0, 5.0, 0.0), Pose::new(6.0, 5.0, PI)),
    ] {
        for params in robots(1.5).into_iter().chain(robots(-1.5)) {
            let mut drive = Drive::new(params, &hall([]), start);
            let first_path = drive.request(goal);
            for (index, &pose) in first_path.iter().enumerate().step_by(7) {
                drive.move_to(pose);
                let path = drive.request(goal);
                let expected_count = first_path.len() - index;
                assert!(path.len() <= expected_count + 6, "at {pose:?}");
                // A robot that is on the line with the goal's heading may join the straight there.
                if (pose.y - goal.y).abs() < 0.1 && (pose.yaw - goal.yaw).cos() > 0.9 {
                    assert_ends_straight(&path, goal, (pose.x - goal.x).abs().min(1.5) - 0.4);
                } else {
                    assert_ends_straight(&path, goal, 1.5);
                    assert!(path.len() + 6 >= expected_count, "at {pose:?}");
                }
            }
        }
    }
}

#[test]
fn a_robot_that_crosses_its_goal_on_the_way_to_the_straight_has_not_arrived() {
    let [params, ..] = robots(1.5);
    let mut drive = Drive::new(params, &hall([]), Pose::new(2.0, 5.0, 0.0));
    drive.send_goal(Pose::new(6.0, 5.0, PI));
    drive.move_to(Pose::new(6.0, 5.0, 0.0));
    drive.stand_for(2.5);
    assert_ne!(drive.fixture.status("goal"), "reached");
}

#[test]
fn a_round_robot_that_has_cut_the_corner_is_led_onto_the_rest_of_the_straight() {
    let [params, ..] = robots(1.5);
    let mut drive = Drive::new(params, &hall([]), Pose::new(6.5, 1.0, 0.0));
    drive.request(GOAL);
    drive.move_to(Pose::new(6.75, 4.85, 0.7));
    let path = drive.request(GOAL);
    assert!(path.iter().all(|pose| pose.x >= 6.75));
    assert_ends_straight(&path, GOAL, 0.5);
}

#[test]
fn the_straight_follows_a_goal_that_moves_and_is_never_bent_around_an_obstacle() {
    for params in robots(3.0) {
        let mut drive = Drive::new(params, &hall([]), START);
        drive.send_goal(GOAL);
        let moved_goal = Pose::new(8.0, 5.1, 0.0);
        drive.send_goal(moved_goal);
        assert_ends_straight(drive.published_path(), moved_goal, 3.0);

        let post = Area::new([6.3, 6.4], [5.25, 5.35]);
        drive.fixture.send_map(MapMessage::of(&hall([post])));
        drive.stand_for(1.0);
        assert!(drive.published_path().is_empty());
        let mut log = drive.fixture.log.iter();
        assert!(log.any(|(.., line)| line.contains("the final approach")));
    }
}

#[test]
fn a_path_that_is_replaced_for_its_risks_still_ends_with_the_straight() {
    let map = hall([
        Area::new([0.0, 6.0], [3.0, 3.2]),
        Area::new([6.85, 12.0], [3.0, 3.2]),
    ]);
    let params = with(&Robot::car().params(), "final_approach_distance", 1.0);
    let params = with(&params, "goal_heading_mode", "all_direction");
    let goal = Pose::new(10.0, 4.0, 0.0);
    let mut drive = Drive::new(params, &map, Pose::new(3.0, 2.2, 0.0));
    assert_ends_straight(&drive.request(goal), goal, 1.0);
}

#[test]
fn a_car_docks_under_pure_pursuit_at_the_first_attempt() {
    let controller = PurePursuit {
        lookahead_m: 0.6,
        min_radius_m: 0.8,
        cusp_shortfall_m: 0.0,
        xy_tolerance_m: 0.05,
        yaw_tolerance: 0.08,
    };
    for distance_m in [1.5, -1.5] {
        let [.., params] = robots(distance_m);
        let mut drive = Drive::new(params, &hall([]), START);
        let path = drive.request(GOAL);
        let track = controller.navigate(&mut drive, GOAL).unwrap();
        let length_of = |poses: &[Pose]| -> f64 {
            poses
                .windows(2)
                .map(|step| distance(step[0], step[1]))
                .sum()
        };
        assert!(length_of(&track) < length_of(&path) + 0.3);
    }
}
