//! `final_approach_distance` ends a path with a straight along the goal's heading.

use std::f64::consts::{FRAC_PI_2, PI};

use astar_planner::{Costmap, Params, Planner, Point, Pose, Request};

use crate::reference::driving::{Robot, angle_between, request};
use crate::reference::zones::{Zone, site};
use crate::reference::{Grid, command_line, reference_params, with};
use crate::rooms::{hall, plan};

/// A robot of each motion model. The round one, which has no footprint, is `None`.
fn robots() -> Vec<Option<Robot>> {
    let cart_with = |model| Robot {
        model,
        ..Robot::cart()
    };
    let with_footprint = [
        cart_with("round"),
        Robot::cart(),
        cart_with("omni"),
        Robot::car(),
    ];
    let mut robots = vec![None];
    robots.extend(with_footprint.map(Some));
    robots
}

fn params_of(robot: Option<&Robot>, distance_m: f64) -> Params {
    let params = robot.map_or_else(reference_params, Robot::params);
    with(&params, "final_approach_distance", distance_m)
}

/// Checks that the path ends with a straight of `distance_m`, which is negative in reverse. Returns
/// the index of the pose at which that begins.
#[track_caller]
fn assert_ends_straight(poses: &[Pose], goal: Pose, distance_m: f64) -> usize {
    assert_eq!(poses.last(), Some(&goal));
    let (sin, cos) = goal.yaw.sin_cos();
    let mut previous_m = -1.0;
    for (index, pose) in poses.iter().enumerate().rev() {
        let ahead_m = (goal.x - pose.x) * cos + (goal.y - pose.y) * sin;
        let beside_m = (goal.y - pose.y) * cos - (goal.x - pose.x) * sin;
        let remaining_m = ahead_m * distance_m.signum();
        assert!(
            beside_m.abs() < 1e-6 && remaining_m > previous_m,
            "{pose:?}"
        );
        assert!(angle_between(pose.yaw, goal.yaw).abs() < 1e-6, "{pose:?}");
        if remaining_m > distance_m.abs() - 1e-6 {
            return index;
        }
        previous_m = remaining_m;
    }
    panic!("the path is shorter than its final approach");
}

#[test]
fn every_motion_model_ends_with_the_straight_forwards_or_backwards() {
    let map = hall(&[[3.5, 4.0, 0.0, 3.0]]);
    let start = Pose::new(1.5, 1.5, 1.0);
    for robot in robots() {
        for distance_m in [1.2, -1.2, 0.07] {
            for yaw in [0.0, 2.0, -FRAC_PI_2] {
                let goal = Pose::new(6.5, 4.0, yaw);
                let params = params_of(robot.as_ref(), distance_m);
                let plan = plan(&map, &params, [start, goal]).unwrap();
                let entry = assert_ends_straight(&plan.poses, goal, distance_m);
                let steps = plan.poses.windows(2);
                let length_m: f64 = steps
                    .map(|step| (step[1].x - step[0].x).hypot(step[1].y - step[0].y))
                    .sum();
                assert!((plan.length - length_m).abs() < 1e-6 && plan.grid_cost > 0.99 * length_m);

                let Some(robot) = &robot else {
                    let grid = Grid::new(&Costmap::new(&map, &params), &params);
                    assert!(grid.path_cost(&plan.poses).is_some());
                    continue;
                };
                // Only the straight may be driven in reverse.
                robot.check_steps(&map, &plan.poses[..=entry]).unwrap();
                robot
                    .clone()
                    .reversing()
                    .check(&map, &plan.poses, [start, goal])
                    .unwrap();
            }
        }
    }
}

#[test]
fn a_blocked_straight_is_named_although_the_goal_could_be_reached_from_the_side() {
    let map = hall(&[[5.0, 5.1, 3.9, 4.1]]);
    let ends = [Pose::new(1.5, 1.5, 0.0), Pose::new(7.5, 4.0, 0.0)];
    for robot in robots() {
        plan(&map, &params_of(robot.as_ref(), 0.0), ends).unwrap();
        // The post stands at the beginning of the first straight, and in the middle of the second.
        for distance_m in [2.5, 4.0] {
            let params = params_of(robot.as_ref(), distance_m);
            let mut planner = Planner::default();
            let result = planner.plan(&Costmap::new(&map, &params), &params, &request(ends));
            let error = result.unwrap_err();
            assert_eq!(error.status(), "no_valid_path");
            assert!(
                error.to_string().starts_with("the final approach"),
                "{error}"
            );
            let post = planner.blocker().unwrap().place;
            assert!((post.x - 5.05).hypot(post.y - 4.0) < 0.15, "{error}");
        }
        let error = plan(&map, &params_of(robot.as_ref(), -9.0), ends).unwrap_err();
        assert!(
            error.to_string().starts_with("the final approach"),
            "{error}"
        );
    }
}

#[test]
fn a_straight_against_a_one_way_zone_names_the_zone() {
    let lane = Zone::aisle([6.0, 6.5], [3.0, 5.0], PI);
    let ends = [Pose::new(1.5, 1.5, 0.0), Pose::new(7.5, 4.0, 0.0)];
    for robot in robots() {
        let params = params_of(robot.as_ref(), 2.0);
        let costmap = site(&hall(&[]), &params, std::slice::from_ref(&lane)).costmap();
        let error = Planner::default().plan(&costmap, &params, &request(ends));
        let message = error.unwrap_err().to_string();
        assert!(
            message.contains("final approach") && message.contains("\"zone 0\""),
            "{message}"
        );
    }
}

#[test]
fn a_failure_on_the_way_to_the_straight_says_what_its_place_is() {
    let map = hall(&[[3.5, 4.0, 0.0, 8.0]]);
    let ends = [Pose::new(1.5, 1.5, 0.0), Pose::new(7.5, 4.0, 0.0)];
    let error = plan(&map, &params_of(None, 1.0), ends).unwrap_err();
    let words = "(6.500, 4.000) is where the final approach to the goal (7.500, 4.000) begins";
    assert!(error.to_string().ends_with(words), "{error}");
}

#[test]
fn a_blocked_goal_moves_back_along_the_straight_within_the_tolerance() {
    let map = hall(&[[8.0, 9.0, 0.0, 8.0]]);
    let robot = Robot::car();
    let ends = [Pose::new(1.5, 1.5, 0.0), Pose::new(7.3, 4.0, 0.0)];
    let params = params_of(Some(&robot), 1.0);
    assert_eq!(
        plan(&map, &params, ends).unwrap_err().status(),
        "goal_occupied"
    );

    let plan = plan(&map, &with(&params, "tolerance", 0.25), ends).unwrap();
    assert!((0.1..0.15).contains(&plan.goal_offset), "{plan}");
    let end = *plan.poses.last().unwrap();
    assert_eq!((end.y, end.yaw), (4.0, 0.0));
    assert_ends_straight(&plan.poses, end, 1.0);
    robot.check_steps(&map, &plan.poses).unwrap();
}

#[test]
fn a_robot_that_is_on_the_straight_drives_only_the_rest_of_it() {
    let map = hall(&[]);
    let goal = Pose::new(6.0, 4.0, 0.0);
    for robot in robots() {
        for sign in [1.0, -1.0] {
            let params = params_of(robot.as_ref(), sign * 1.5);
            for remaining_m in [1.6, 1.5, 0.8, 0.2] {
                let start = Pose::new(6.0 - sign * remaining_m, 4.03, 0.05);
                let plan = plan(&map, &params, [start, goal]).unwrap();
                assert!(plan.length < remaining_m + 0.05, "{robot:?}: {plan}");
                assert_eq!(plan.poses.last(), Some(&goal));
            }
            assert_eq!(plan(&map, &params, [goal, goal]).unwrap().poses, [goal]);

            // A robot that stands across the straight has to go to its beginning.
            let across = Pose::new(6.0 - sign * 0.5, 4.0, FRAC_PI_2);
            let plan = plan(&map, &params, [across, goal]).unwrap();
            assert_ends_straight(&plan.poses, goal, sign * 1.5);
        }
    }
}

#[test]
fn waypoints_and_several_goals_get_the_straight_only_at_the_end() {
    let map = hall(&[[6.0, 6.1, 1.9, 2.1]]);
    let start = Pose::new(1.5, 4.0, 0.0);
    let goal = Pose::new(8.0, 5.0, 0.3);
    for robot in robots() {
        let params = params_of(robot.as_ref(), -1.0);
        let costmap = Costmap::new(&map, &params);
        let mut planner = Planner::default();
        let via = [Pose::new(3.5, 4.0, 0.0).into()];
        let plan = planner
            .plan_through(&costmap, &params, &request([start, goal]), &via)
            .unwrap();
        assert_ends_straight(&plan.poses, goal, -1.0);
        let mut first_leg = plan
            .poses
            .iter()
            .take_while(|pose| (pose.x - 3.5).abs() > 1e-9);
        assert!(first_leg.all(|pose| pose.x < 3.5));

        // The nearer goal has a post on its straight.
        let nearer = request([start, Pose::new(5.0, 2.0, 0.0)]);
        let (index, plan) = planner
            .plan_to_cheapest(&costmap, &params, &nearer, &[goal.into()])
            .unwrap();
        assert_eq!(index, 1);
        assert_ends_straight(&plan.poses, goal, -1.0);

        let no_heading = Request::new(start, Point::new(4.0, 4.0));
        let plan = planner.plan(&costmap, &params, &no_heading).unwrap();
        assert!(plan.length < 2.51, "{plan}");
    }
}

#[test]
fn the_matrix_has_the_cost_of_the_plan_with_its_straight() {
    let run = |arguments: &[&str]| -> serde_json::Value {
        let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
            .arg(arguments[0])
            .arg("config/sim/warehouse.yaml")
            .args(&arguments[1..])
            .args(["-p", "final_approach_distance:=1", "--json"])
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let stations = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&stations, "name,x,y,yaw\na,2,0.8,0\nb,5,0.8,3.1\n").unwrap();
    let matrix = run(&["matrix", stations.path().to_str().unwrap()]);
    let plan = run(&["plan", "--start", "2,0.8,0", "--goal", "5,0.8,3.1"]);
    let cost = plan["grid_cost"].as_f64().unwrap();
    assert!(
        cost > 4.9 && (matrix["cost"][0][1].as_f64().unwrap() - cost).abs() < 1e-5,
        "{matrix}"
    );
    assert_eq!(matrix["cost"][1][1], 0.0);
}

#[test]
fn a_robot_beside_the_straight_is_not_taken_to_be_on_it_if_it_is_in_a_wall() {
    let dock = hall(&[[6.0, 8.0, 3.0, 3.65], [6.0, 8.0, 4.35, 5.0]]);
    let params = params_of(Some(&Robot::cart()), 2.0);
    let ends = [Pose::new(6.4, 4.09, 0.0), Pose::new(7.0, 4.0, 0.0)];
    let plan = plan(&dock, &params, ends);
    assert!(!plan.is_ok_and(|plan| plan.escape_len == 0));
}

#[test]
fn waypoints_on_the_straight_add_no_motion() {
    let ends = [Pose::new(1.5, 1.5, 1.0), Pose::new(6.5, 4.0, 0.0)];
    let via = [Point::new(6.0, 4.0).into(), ends[1].into()];
    for robot in robots() {
        let params = params_of(robot.as_ref(), 1.0);
        let costmap = Costmap::new(&hall(&[]), &params);
        let through = Planner::default().plan_through(&costmap, &params, &request(ends), &via);
        let direct = plan(&hall(&[]), &params, ends);
        assert_eq!(through.unwrap().poses, direct.unwrap().poses);
    }
}
