//! Paths through waypoints, for a robot with a footprint and on the command line.

use std::f64::consts::{FRAC_PI_2, PI};

use astar_planner::{Costmap, Goal, OccupancyMap, Plan, PlanError, Planner, Point, Pose};

use crate::reference::driving::{Robot, request};
use crate::reference::{command_line, with};
use crate::rooms::{hall, rooms_in_rock};

fn plan_through(
    robot: &Robot,
    map: &OccupancyMap,
    ends: [Pose; 2],
    via: &[Goal],
) -> Result<Plan, (usize, PlanError)> {
    let params = with(&robot.params(), "max_planning_time", 0);
    let costmap = Costmap::new(map, &params);
    let plan = Planner::default().plan_through(&costmap, &params, &request(ends), via)?;
    robot.check(map, &plan.poses, ends).unwrap();
    Ok(plan)
}

fn passes(plan: &Plan, point: Point) -> bool {
    plan.poses.iter().any(|pose| pose.position() == point)
}

/// Two corridors that are 3 m wide, and meet at the corner (9, 0.5).
fn corner() -> OccupancyMap {
    rooms_in_rock(&[[0.5, 9.0, 0.5, 3.5], [6.0, 9.0, 0.5, 7.9]])
}

const AROUND_THE_CORNER: [Pose; 2] = [Pose::new(1.5, 2.0, 0.0), Pose::new(7.5, 6.5, FRAC_PI_2)];

#[test]
fn a_waypoint_in_a_corner_is_passed_at_a_heading_from_which_a_car_can_go_on() {
    for [x, y] in [[7.5, 2.0], [7.8, 1.7], [8.0, 1.5], [8.2, 2.0], [7.7, 1.2]] {
        let waypoint = Point::new(x, y);
        let plan = plan_through(
            &Robot::car(),
            &corner(),
            AROUND_THE_CORNER,
            &[waypoint.into()],
        );
        assert!(passes(&plan.unwrap(), waypoint));
    }
}

#[test]
fn the_heading_at_an_earlier_waypoint_is_changed_too_if_that_is_needed() {
    let via = [
        Point::new(4.0, 2.0),
        Point::new(7.75, 1.45),
        Point::new(8.05, 1.75),
    ];
    let plan = plan_through(
        &Robot::car(),
        &corner(),
        AROUND_THE_CORNER,
        &via.map(Goal::from),
    );
    let plan = plan.unwrap();
    assert!(via.iter().all(|&point| passes(&plan, point)));
}

#[test]
fn a_waypoint_that_no_heading_leads_out_of_fails_in_the_leg_after_it() {
    let map = rooms_in_rock(&[[0.5, 5.0, 0.5, 7.5], [5.0, 9.0, 3.55, 4.45]]);
    let ends = [Pose::new(1.5, 4.0, 0.0), Pose::new(2.0, 6.0, PI)];
    let via = [Point::new(3.0, 4.0).into(), Point::new(7.5, 4.0).into()];
    let (leg, error) = plan_through(&Robot::car(), &map, ends, &via).unwrap_err();
    assert_eq!((leg, error.status()), (2, "no_valid_path"));
}

#[test]
fn a_heading_that_is_given_is_kept_even_if_the_car_cannot_go_on_from_it() {
    let via = [Pose::new(8.0, 1.5, 0.0).into()];
    let (leg, _) = plan_through(&Robot::car(), &corner(), AROUND_THE_CORNER, &via).unwrap_err();
    assert_eq!(leg, 1);
}

#[test]
fn a_waypoint_that_is_repeated_millimetres_away_adds_no_motion() {
    let ends = [Pose::new(2.0, 4.0, 0.0), Pose::new(8.0, 4.0, 0.0)];
    let with_heading = |x: f64, y: f64| Goal::from(Pose::new(x, y, 0.0));
    let without_heading = |x: f64, y: f64| Goal::from(Point::new(x, y));
    for robot in [Robot::car(), Robot::cart()] {
        for via in [
            [with_heading(5.0, 4.0), with_heading(5.0, 4.005)],
            [without_heading(5.0, 4.0), without_heading(5.0, 3.995)],
            [with_heading(5.0, 4.0), without_heading(4.995, 4.0)],
            // These repeat the start and the goal.
            [with_heading(2.0, 4.005), with_heading(8.0, 3.995)],
            [without_heading(2.0, 4.005), without_heading(8.005, 4.0)],
        ] {
            let plan = plan_through(&robot, &hall(&[]), ends, &via).unwrap();
            assert!(plan.grid_cost < 6.05, "{via:?}: {plan}");
        }
    }
}

fn run_plan(arguments: &str) -> std::process::Output {
    command_line(env!("CARGO_BIN_EXE_astar-planner"))
        .args(["plan", "config/sim/warehouse.yaml", "--json"])
        .args(["--start", "1,0.8,0", "--goal", "8,0.8"])
        .args(arguments.split(' '))
        .output()
        .unwrap()
}

#[test]
fn the_command_line_passes_its_waypoints_in_order_and_with_their_headings() {
    let output = run_plan("--via 11.2,0.8,2 --via 4,7.2 -p motion_model:=differential");
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let poses: Vec<[f64; 3]> = serde_json::from_value(answer["poses"].clone()).unwrap();
    let first = poses
        .iter()
        .position(|&[x, y, yaw]| Pose::new(x, y, yaw) == Pose::new(11.2, 0.8, 2.0));
    let second = poses.iter().position(|pose| pose[..2] == [4.0, 7.2]);
    assert!(first.unwrap() < second.unwrap());
}

#[test]
fn the_command_line_names_the_leg_that_failed_and_refuses_several_goals() {
    let output = run_plan("--via 4,7.2 --via -5,3");
    let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (output.status.code(), &answer["status"]),
        (Some(1), &"goal_outside_map".into())
    );
    assert!(
        answer["message"]
            .as_str()
            .unwrap()
            .starts_with("leg 2 of 3: ")
    );

    for arguments in ["--via 4,7.2 --goal 4,0.8", "--via 4"] {
        let output = run_plan(arguments);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8(output.stderr).unwrap().contains("--via"));
    }
}
