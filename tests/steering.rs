//! Robots with a shape: corners, doors, dead ends, parking, and random rooms.

mod reference;

use std::collections::{HashSet, VecDeque};
use std::f64::consts::{FRAC_PI_2, PI, TAU};

use astar_planner::{
    Costmap, OccupancyMap, Params, Plan, PlanError, Planner, Point, Pose, Request,
};
use fastrand::Rng;
use reference::driving::{Robot, angle_between, cusps, rectangle, request};
use reference::{map_of, with};

/// The least and the greatest x, and the same of y, in metres.
type Area = [f64; 4];

fn holds(areas: &[Area], x: i32, y: i32) -> bool {
    let [x, y] = [x, y].map(|index| (f64::from(index) + 0.5) * 0.05);
    areas
        .iter()
        .any(|area| (area[0]..area[1]).contains(&x) && (area[2]..area[3]).contains(&y))
}

/// 10 × 8 m, with obstacles.
fn hall(walls: &[Area]) -> OccupancyMap {
    map_of(200, 160, |x, y| holds(walls, x, y))
}

/// The same, solid but for these.
fn dug(rooms: &[Area]) -> OccupancyMap {
    map_of(200, 160, |x, y| !holds(rooms, x, y))
}

fn plan(map: &OccupancyMap, params: &Params, ends: [Pose; 2]) -> Result<Plan, PlanError> {
    Planner::default().plan(&Costmap::new(map, params), params, &request(ends))
}

#[track_caller]
fn drive(robot: &Robot, map: &OccupancyMap, ends: [Pose; 2]) -> Plan {
    let plan = plan(map, &robot.params(), ends).unwrap();
    robot.check(map, &plan.poses, ends).unwrap();
    plan
}

/// The first point that a message names after these words.
fn place_after(error: &PlanError, words: &str) -> Point {
    let text = error.to_string();
    let rest = text.split_once(words).unwrap_or_else(|| panic!("{text}")).1;
    let numbers: Vec<f64> = rest
        .split(['(', ',', ')'])
        .filter_map(|part| part.trim().parse().ok())
        .collect();
    Point::new(numbers[0], numbers[1])
}

#[test]
fn a_cart_takes_a_narrow_door_lengthwise() {
    let map = hall(&[[4.9, 5.1, 0.0, 3.65], [4.9, 5.1, 4.35, 8.0]]);
    let params = with(&Robot::cart().params(), "inflation_radius", 0.55);
    let ends = [Pose::new(2.0, 2.0, 2.0), Pose::new(8.0, 6.5, -1.0)];
    let plan = plan(&map, &params, ends).unwrap();
    Robot::cart().check(&map, &plan.poses, ends).unwrap();
    let in_door = plan.poses.iter().find(|pose| pose.x >= 5.0).unwrap();
    assert!(
        in_door.yaw.abs() < 0.2 && plan.length < 9.0,
        "{in_door:?}, {}",
        plan.length
    );
}

#[test]
fn a_corner_that_is_too_tight_is_named_and_soon() {
    let map = dug(&[
        [0.5, 3.0, 0.5, 3.5],
        [3.0, 7.0, 1.65, 2.35],
        [6.3, 7.0, 1.65, 5.0],
        [5.0, 9.0, 5.0, 7.5],
    ]);
    let (params, mut planner) = (
        with(&Robot::cart().params(), "max_planning_time", 0),
        Planner::default(),
    );
    let ends = [Pose::new(1.5, 2.0, 0.0), Pose::new(7.0, 6.3, 0.0)];
    let error = planner
        .plan(&Costmap::new(&map, &params), &params, &request(ends))
        .unwrap_err();
    let place = place_after(&error, "steered");
    assert!(
        error.status() == "no_valid_path" && (place.x - 6.65).hypot(place.y - 2.0) < 0.8,
        "{error}"
    );
    assert!(planner.effort().expansions < 100_000);
}

#[test]
fn a_dead_end_is_backed_into_only_if_that_is_allowed() {
    let map = dug(&[[0.5, 5.0, 0.5, 7.5], [5.0, 9.0, 3.55, 4.45]]);
    let ends = [Pose::new(2.0, 2.0, 0.0), Pose::new(8.0, 4.0, PI)];
    for robot in [Robot::cart(), Robot::car()] {
        let error = plan(&map, &robot.params(), ends).unwrap_err();
        assert!(
            error.status() == "no_valid_path" && error.to_string().contains("allow_reverse"),
            "{error}"
        );
        let plan = drive(&robot.reversing(), &map, ends);
        assert!(
            plan.poses
                .iter()
                .filter(|pose| pose.x > 6.0)
                .all(|pose| pose.yaw.cos() < -0.9)
        );
    }
}

#[test]
fn in_the_open_a_car_drives_the_shortest_curve() {
    let (map, mut rng) = (map_of(400, 400, |_, _| false), Rng::with_seed(1));
    let anywhere = std::iter::repeat_with(|| {
        [
            6.0 * rng.f64() - 3.0,
            6.0 * rng.f64() - 3.0,
            TAU * rng.f64(),
        ]
    });
    for (number, [x, y, yaw]) in [[0.0, 1.0, PI]]
        .into_iter()
        .chain(anywhere)
        .take(200)
        .enumerate()
    {
        use dubins_paths::f64::DubinsPath;
        let dubins = DubinsPath::shortest_from([0.0; 3].into(), [x, y, yaw].into(), 1.0)
            .unwrap()
            .length();
        let [from, to] = [[0.0; 3], [x, y, yaw]].map(|[x, y, yaw]| reeds_shepp_lib::Pose {
            x,
            y,
            theta_degree: yaw.to_degrees(),
        });
        let reeds_shepp =
            reeds_shepp_lib::path_length(&reeds_shepp_lib::get_optimal_path(from, to).unwrap());
        for (robot, shortest) in [
            (Robot::car(), dubins),
            (Robot::car().reversing(), reeds_shepp),
        ] {
            // The first holds with the default penalties too.
            let free = [
                ("reverse_penalty", 1),
                ("non_straight_penalty", 1),
                ("cusp_penalty", 0),
            ]
            .into_iter()
            .filter(|_| number > 0);
            let params = free.fold(robot.params(), |params, (name, value)| {
                with(&params, name, value)
            });
            let ends = [
                Pose::new(10.0, 10.0, 0.0),
                Pose::new(10.0 + x, 10.0 + y, yaw),
            ];
            let plan = plan(&map, &params, ends).unwrap();
            robot.check(&map, &plan.poses, ends).unwrap();
            assert!(
                plan.length <= 1.01 * shortest,
                "{ends:?}: {} for {shortest}",
                plan.length
            );
        }
    }
}

#[test]
fn a_car_parks_in_a_gap_with_few_cusps() {
    let map = dug(&[[0.5, 9.5, 3.0, 5.5], [4.0, 5.8, 2.2, 3.0]]);
    let plan = drive(
        &Robot::car().reversing(),
        &map,
        [Pose::new(2.0, 3.8, 0.0), Pose::new(4.6, 2.6, 0.0)],
    );
    assert!(
        (1..=4).contains(&cusps(&plan.poses)),
        "{} cusps",
        cusps(&plan.poses)
    );
}

#[test]
fn a_pole_inside_the_outline_is_a_collision() {
    let (map, params) = (hall(&[[5.35, 5.4, 4.1, 4.15]]), Robot::cart().params());
    let error = plan(
        &map,
        &params,
        [Pose::new(2.0, 4.0, 0.0), Pose::new(5.0, 4.0, 0.0)],
    )
    .unwrap_err();
    assert_eq!(error.status(), "goal_occupied");
    drive(
        &Robot::cart(),
        &map,
        [Pose::new(2.0, 4.0, 0.0), Pose::new(5.0, 4.0, FRAC_PI_2)],
    );
}

#[test]
fn a_fork_takes_a_pole_between_its_tines() {
    let corners = vec![
        [-0.4, -0.4],
        [0.8, -0.4],
        [0.8, -0.2],
        [0.2, -0.2],
        [0.2, 0.2],
        [0.8, 0.2],
        [0.8, 0.4],
        [-0.4, 0.4],
    ];
    let map = hall(&[[5.45, 5.55, 3.95, 4.05]]);
    drive(
        &Robot {
            corners,
            ..Robot::cart()
        },
        &map,
        [Pose::new(8.0, 4.0, 1.0), Pose::new(5.0, 4.0, 0.0)],
    );
}

#[test]
fn only_an_omni_robot_slides_into_a_slot() {
    let map = dug(&[[0.5, 9.5, 3.0, 6.0], [4.4, 5.6, 1.0, 3.0]]);
    let ends = [Pose::new(2.0, 4.5, 1.0), Pose::new(5.0, 1.4, 0.0)];
    drive(
        &Robot {
            model: "omni",
            ..Robot::cart()
        },
        &map,
        ends,
    );
    assert_eq!(
        plan(&map, &Robot::cart().params(), ends)
            .unwrap_err()
            .status(),
        "no_valid_path"
    );
}

#[test]
fn a_blocked_goal_moves_within_the_tolerance_and_keeps_its_heading() {
    let (map, robot) = (hall(&[[6.0, 7.0, 0.0, 8.0]]), Robot::car());
    let ends = [Pose::new(1.0, 4.0, 0.0), Pose::new(5.4, 4.0, 0.0)];
    let plan = plan(&map, &with(&robot.params(), "tolerance", 0.3), ends).unwrap();
    robot.check_steps(&map, &plan.poses).unwrap();
    assert!(
        (0.2..=0.3).contains(&plan.goal_offset) && plan.poses.last().unwrap().yaw == 0.0,
        "{plan}"
    );
}

#[test]
fn the_heading_at_the_goal_may_be_free_or_either_way() {
    let (map, robot) = (hall(&[]), Robot::car());
    let ends = [Pose::new(2.0, 4.0, 0.0), Pose::new(6.0, 4.0, PI)];
    assert!(drive(&robot, &map, ends).length > 7.0);
    for mode in ["BIDIRECTIONAL", "all_direction"] {
        let plan = plan(
            &map,
            &with(&robot.params(), "goal_heading_mode", mode),
            ends,
        )
        .unwrap();
        assert!((plan.length - 4.0).abs() < 1e-6, "{mode}: {plan}");
    }
    let (params, anyhow) = (robot.params(), Request::new(ends[0], Point::new(3.0, 5.0)));
    let plan = Planner::default()
        .plan(&Costmap::new(&map, &params), &params, &anyhow)
        .unwrap();
    assert!((plan.length - FRAC_PI_2).abs() < 0.02, "{plan}");
}

#[test]
fn an_escape_leaves_an_overlap_but_never_through_the_wall() {
    let (map, robot) = (hall(&[[5.0, 5.05, 0.0, 8.0]]), Robot::car().reversing());
    let start = Pose::new(4.3, 4.0, 0.0);
    let out = plan(&map, &robot.params(), [start, Pose::new(2.0, 2.0, 0.0)]).unwrap();
    assert!(
        out.escape_len > 0 && out.poses[0] == start && out.poses.iter().all(|pose| pose.x <= 4.35)
    );
    robot
        .check_steps(&map, &out.poses[out.escape_len..])
        .unwrap();
    assert_eq!(
        plan(&map, &robot.params(), [start, Pose::new(8.0, 4.0, 0.0)])
            .unwrap_err()
            .status(),
        "no_valid_path"
    );
    let error = plan(
        &map,
        &Robot::car().params(),
        [start, Pose::new(2.0, 2.0, 0.0)],
    )
    .unwrap_err();
    assert!(
        error.status() == "start_occupied" && error.to_string().contains("allow_reverse"),
        "{error}"
    );
}

#[test]
fn waypoints_are_driven_through() {
    let (map, robot) = (hall(&[[4.0, 6.0, 3.0, 5.0]]), Robot::car());
    let (params, ends) = (
        robot.params(),
        [Pose::new(1.5, 1.5, 0.0), Pose::new(1.5, 6.5, PI)],
    );
    let via = [Point::new(8.0, 2.0), Point::new(8.0, 6.0)];
    let plan = Planner::default()
        .plan_through(
            &Costmap::new(&map, &params),
            &params,
            &request(ends),
            &via.map(Into::into),
        )
        .unwrap();
    robot.check(&map, &plan.poses, ends).unwrap();
    assert!(
        via.iter()
            .all(|&point| plan.poses.iter().any(|pose| pose.position() == point))
    );
}

#[test]
fn an_outline_or_radius_that_cannot_be_planned_for_is_refused() {
    let round: Vec<[f64; 2]> = (0..65)
        .map(|i| TAU * f64::from(i) / 65.0)
        .map(|a| [a.cos(), a.sin()])
        .collect();
    for (name, value, cause) in [
        (
            "footprint",
            "[[0, 0], [1, 1], [1, 0], [0, 1]]".into(),
            "crosses itself",
        ),
        ("footprint", "[[0, 0], [1, 1], [2, 2]]".into(), "no area"),
        ("footprint", "[[0, 0], [1, 1]]".into(), "three or more"),
        (
            "footprint",
            format!("{round:?}").as_str().into(),
            "more than 64",
        ),
        (
            "minimum_turning_radius",
            astar_planner::Value::Float(0.0),
            "positive",
        ),
    ] {
        let mut params = Robot::car().params();
        let error = params.set(name, value).unwrap_err().to_string();
        assert!(
            error.contains(name) && error.contains(cause) && params == Robot::car().params(),
            "{error}"
        );
    }
}

#[test]
fn a_round_robot_refuses_a_footprint_that_crosses_itself_or_has_no_area() {
    for (footprint, cause) in [
        (
            "[[0.5, 0.3], [-0.5, -0.3], [0.5, -0.3], [-0.5, 0.3]]",
            "crosses itself",
        ),
        ("[[-0.5, 0], [0, 0], [0.5, 0]]", "no area"),
    ] {
        let mut params = astar_planner::Params::default();
        let error = params.set("footprint", footprint).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

/// A breadth-first search with short moves, for a rectangle with 0.1 m more on each side.
fn reachable(robot: &Robot, map: &OccupancyMap, start: Pose) -> Vec<Pose> {
    let ([back, _], [front, half_width]) = (robot.corners[0], robot.corners[2]);
    let roomy = Robot {
        corners: rectangle([back - 0.1, front + 0.1], half_width + 0.1),
        ..robot.clone()
    };
    let bend = if robot.model == "ackermann" {
        0.1 / robot.radius
    } else {
        0.1
    };
    let mut moves = vec![[0.1, 0.0, 0.0], [0.1, 0.0, bend], [0.1, 0.0, -bend]];
    moves.extend(
        moves
            .clone()
            .into_iter()
            .map(|[run, _, turn]| [-run, 0.0, turn])
            .filter(|_| robot.may_reverse),
    );
    moves.extend(
        [[0.0, 0.0, 0.1], [0.0, 0.0, -0.1]]
            .into_iter()
            .filter(|_| robot.model != "ackermann"),
    );
    moves.extend(
        [[0.0, 0.1, 0.0], [0.0, -0.1, 0.0], [-0.1, 0.0, 0.0]]
            .into_iter()
            .filter(|_| robot.model == "omni"),
    );
    let (mut open, mut seen, mut found) = (VecDeque::from([start]), HashSet::new(), Vec::new());
    while let Some(pose) = open.pop_front() {
        if seen.insert([pose.x / 0.07, pose.y / 0.07, pose.yaw / 0.099].map(|v| v.floor() as i32))
            && !roomy.touches(map, pose)
        {
            found.push(pose);
            open.extend(moves.iter().map(|&[ahead, left, angle]| {
                let (sin, cos) = (pose.yaw + angle / 2.0).sin_cos();
                Pose::new(
                    pose.x + ahead * cos - left * sin,
                    pose.y + ahead * sin + left * cos,
                    angle_between(0.0, pose.yaw + angle),
                )
            }));
        }
    }
    found
}

#[test]
fn a_path_is_found_wherever_brute_force_finds_one_with_room_to_spare() {
    let rooms = std::env::var("PROPTEST_CASES").map_or(30, |cases| cases.parse().unwrap());
    let (mut drives, mut faults) = (0, Vec::new());
    // Those that are listed have needed the thorough search.
    for seed in (0..rooms).chain([45, 75, 134, 179, 217]) {
        let mut rng = Rng::with_seed(seed);
        let mut between = |low: f64, high: f64| low + (high - low) * rng.f64();
        let mut block = || {
            [
                between(0.0, 5.0),
                between(0.0, 4.0),
                between(0.05, 1.2),
                between(0.05, 1.2),
            ]
        };
        let walls = [(); 7]
            .map(|()| block())
            .map(|[x, y, across, up]| [x, x + across, y, y + up]);
        let map = map_of(100, 80, |x, y| holds(&walls, x, y));
        let corners = rectangle([-between(0.1, 0.5), between(0.3, 0.8)], between(0.15, 0.3));
        let model = [
            "ackermann",
            "differential",
            "ackermann",
            "omni",
            "ackermann",
        ][seed as usize % 5];
        let robot = Robot {
            corners,
            model,
            radius: between(0.4, 1.0),
            may_reverse: seed % 2 == 0,
        };
        let starts = std::iter::repeat_with(|| {
            Pose::new(between(0.0, 5.0), between(0.0, 4.0), between(-PI, PI))
        });
        let Some(poses) = starts
            .take(200)
            .map(|start| reachable(&robot, &map, start))
            .find(|poses| poses.len() > 100)
        else {
            continue;
        };
        // The last to be found are the hardest to get to.
        for share in [1.0, 0.999, 0.99, 0.95, 0.9, 0.7, 0.5, 0.2] {
            let ends = [poses[0], poses[((poses.len() - 1) as f64 * share) as usize]];
            let plan = plan(&map, &with(&robot.params(), "max_planning_time", 0), ends)
                .map_err(|error| error.to_string());
            let fault = plan
                .and_then(|plan| robot.check(&map, &plan.poses, ends))
                .err();
            faults.extend(fault.map(|fault| format!("seed {seed}, {robot:?}, {ends:?}: {fault}")));
            drives += 1;
        }
    }
    assert!(
        drives >= 6 * rooms && faults.is_empty(),
        "of {drives} drives: {faults:#?}"
    );
}
