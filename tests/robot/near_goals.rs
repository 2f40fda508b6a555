//! Goals that the robot is already at, or that a single arc almost reaches.

use std::f64::consts::TAU;

use astar_planner::{Costmap, Planner, Point, Pose, Request};
use fastrand::Rng;

use crate::reference::driving::{Robot, angle_between};
use crate::reference::{command_line, with};
use crate::rooms::{hall, plan};

/// The pose that lies `ahead` of `pose` and to its `left`, turned by `turn`.
fn relative_to(pose: Pose, [ahead, left, turn]: [f64; 3]) -> Pose {
    let (sin, cos) = pose.yaw.sin_cos();
    Pose::new(
        pose.x + ahead * cos - left * sin,
        pose.y + ahead * sin + left * cos,
        angle_between(0.0, pose.yaw + turn),
    )
}

/// Poses near the middle of the hall. Every other one lies on the corner of a cell.
fn starts() -> impl Iterator<Item = Pose> {
    let mut rng = Rng::with_seed(1);
    (0..40).map(move |index| {
        let shift = f64::from(index % 2) * 0.2 * rng.f64();
        Pose::new(5.0 + shift, 4.0 - shift, 6.0 * rng.f64() - 3.0)
    })
}

#[test]
fn a_request_that_is_already_met_needs_no_motion() {
    let map = hall(&[]);
    let cart_under_round = Robot {
        model: "round",
        ..Robot::cart()
    };
    for robot in [
        Robot::car(),
        Robot::car().reversing(),
        Robot::cart(),
        cart_under_round,
    ] {
        for start in starts() {
            for offset in [[0.0; 3], [0.0, 0.005, 0.0], [-0.005, 0.0, 0.01]] {
                let goal = relative_to(start, offset);
                let plan = plan(&map, &robot.params(), [start, goal]).unwrap();
                assert_eq!(plan.poses, [goal], "{robot:?} from {start:?}");
                assert_eq!(
                    (plan.length, plan.grid_cost, plan.goal_offset),
                    (0.0, 0.0, 0.0)
                );
            }
        }
    }
}

#[test]
fn a_car_that_stands_where_its_blocked_goal_was_moved_to_needs_no_motion() {
    let map = hall(&[[6.0, 7.0, 0.0, 8.0]]);
    let params = with(&Robot::car().params(), "tolerance", 0.3);
    let goal = Pose::new(5.4, 4.0, 0.0);
    let first = plan(&map, &params, [Pose::new(1.0, 4.0, 0.0), goal]).unwrap();
    let arrived = relative_to(*first.poses.last().unwrap(), [0.0, 0.005, 0.0]);
    let second = plan(&map, &params, [arrived, goal]).unwrap();
    assert_eq!(
        (second.length, second.goal_offset),
        (0.0, first.goal_offset)
    );
}

#[test]
fn the_diagonal_of_a_cars_matrix_is_zero() {
    let stations = tempfile::NamedTempFile::new().unwrap();
    let rows = (0..8).map(|index| format!("s{index},7.5,4,{}\n", 0.16 + 0.7 * f64::from(index)));
    std::fs::write(
        &stations,
        format!("name,x,y,yaw\n{}", rows.collect::<Vec<_>>().concat()),
    )
    .unwrap();
    let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
        .args(["matrix", "config/sim/warehouse.yaml"])
        .arg(stations.path())
        .args(["--params-file", "config/sim/car.yaml", "--json"])
        .args(["-p", "allow_reverse:=false"])
        .output()
        .unwrap();
    let matrix: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    for index in 0..8 {
        assert_eq!(matrix["cost"][index][index], 0.0, "{matrix}");
    }
}

#[test]
fn a_goal_on_the_turning_circle_gets_the_arc_even_if_it_is_rounded() {
    let map = hall(&[]);
    let robot = Robot::car();
    let params = robot.params();
    let costmap = Costmap::new(&map, &params);
    let mut rng = Rng::with_seed(2);
    for start in starts() {
        let angle = 0.3 + (TAU - 0.8) * rng.f64();
        let side = if rng.bool() { 1.0 } else { -1.0 };
        let exact = relative_to(
            start,
            [angle.sin(), side * (1.0 - angle.cos()), side * angle],
        );
        let round = |value: f64| (value * 1e3).round() / 1e3;
        let rounded = Pose::new(round(exact.x), round(exact.y), round(exact.yaw));
        for goal in [exact, rounded] {
            let plan = plan(&map, &params, [start, goal]).unwrap();
            robot.check(&map, &plan.poses, [start, goal]).unwrap();
            assert!(plan.length < angle + 0.06, "{start:?} by {angle}: {plan}");

            let any_heading = Request::new(start, Point::new(goal.x, goal.y));
            let plan = Planner::default().plan(&costmap, &params, &any_heading);
            assert!(plan.unwrap().length < angle + 0.06, "{start:?} by {angle}");
        }
    }
}

#[test]
fn a_goal_just_ahead_and_millimetres_to_the_side_costs_a_car_no_loop_and_no_cusp() {
    let map = hall(&[]);
    for (robot, ahead_m) in [
        (Robot::car(), 0.08),
        (Robot::car(), 0.12),
        (Robot::car().reversing(), 0.1),
        (Robot::car().reversing(), -0.1),
    ] {
        for start in starts() {
            let ends = [start, relative_to(start, [ahead_m, 0.005, 0.0])];
            let plan = plan(&map, &robot.params(), ends).unwrap();
            robot.check(&map, &plan.poses, ends).unwrap();
            assert!(plan.length < ahead_m.abs() + 0.002, "{plan}");
        }
    }
}

#[test]
fn the_arc_to_a_goal_on_the_turning_circle_is_not_taken_through_a_post() {
    let map = hall(&[[6.45, 6.5, 5.0, 5.05]]);
    let ends = [Pose::new(5.0, 4.0, 0.0), Pose::new(5.0, 5.999, TAU / 2.0)];
    let robot = Robot::car().reversing();
    let plan = plan(&map, &robot.params(), ends).unwrap();
    robot.check(&map, &plan.poses, ends).unwrap();
}
