//! A robot that has a `footprint`, and whose `motion_model` is left at `round`.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use astar_planner::{Costmap, OccupancyMap, Params, Planner, Point, Pose};
use fastrand::Rng;

use crate::reference::driving::{Robot, request};
use crate::reference::{params, with};
use crate::rooms::{hall, load_nav2_params, plan, rooms_in_rock};

const CART: &str = "[[-0.5, -0.3], [0.5, -0.3], [0.5, 0.3], [-0.5, 0.3]]";

/// The time limit is off, so that the results do not depend on the machine.
fn cart_params() -> Params {
    params(&[("footprint", CART.into()), ("max_planning_time", 0.into())])
}

/// A room with a dead end that is too narrow for the cart to turn in.
fn dead_end() -> OccupancyMap {
    rooms_in_rock(&[[0.5, 5.0, 0.5, 7.5], [5.0, 9.0, 3.55, 4.45]])
}

const OUT_OF_THE_DEAD_END: [Pose; 2] = [Pose::new(8.0, 4.0, 0.0), Pose::new(2.0, 2.0, 0.0)];

#[test]
fn a_cart_gets_no_path_round_a_corner_that_only_its_inscribed_circle_can_take() {
    let map = rooms_in_rock(&[[1.0, 7.0, 1.65, 2.35], [6.3, 7.0, 1.65, 7.0]]);
    let ends = [Pose::new(2.0, 2.0, 0.0), Pose::new(6.65, 6.0, FRAC_PI_2)];
    let error = plan(&map, &cart_params(), ends).unwrap_err();
    assert_eq!(error.status(), "no_valid_path");
    assert!(!error.to_string().contains("would help"), "{error}");
}

#[test]
fn in_random_halls_a_cart_touches_nothing_and_reaches_what_a_differential_cart_reaches() {
    let round = with(&cart_params(), "tolerance", 0);
    let differential = with(&round, "motion_model", "differential");
    let mut reached = 0;
    for seed in 0..80 {
        let mut rng = Rng::with_seed(seed);
        let walls = [(); 14].map(|()| {
            let x = 10.0 * rng.f64();
            let y = 8.0 * rng.f64();
            [x, x + 1.5 * rng.f64(), y, y + 1.5 * rng.f64()]
        });
        let map = hall(&walls);
        let mut clear_poses = std::iter::repeat_with(|| {
            Pose::new(10.0 * rng.f64(), 8.0 * rng.f64(), TAU * rng.f64() - PI)
        })
        .filter(|&pose| !Robot::cart().touches(&map, pose));
        let ends = [(); 2].map(|()| clear_poses.next().unwrap());
        match plan(&map, &round, ends) {
            Ok(plan) if plan.escape_len == 0 => {
                let result = Robot::cart().check(&map, &plan.poses, ends);
                assert_eq!(result, Ok(()), "seed {seed}");
                reached += 1;
            }
            Ok(_) => {}
            Err(_) => assert!(plan(&map, &differential, ends).is_err(), "seed {seed}"),
        }
    }
    assert!(reached >= 40, "{reached}");
}

#[test]
fn where_the_footprint_is_clear_the_path_is_that_of_the_grid() {
    let map = hall(&[[4.0, 6.0, 0.0, 5.0]]);
    let ends = [Pose::new(2.0, 2.0, 3.0), Pose::new(8.0, 2.0, 1.0)];
    let inscribed_circle = params(&[
        ("robot_radius", 0.3.into()),
        ("inflation_radius", 1.0.into()),
    ]);
    let cart = with(&cart_params(), "inflation_radius", 1.0);
    let positions = |params: &Params| {
        let poses = plan(&map, params, ends).unwrap().poses;
        let mut positions: Vec<Point> = poses.iter().map(|pose| pose.position()).collect();
        positions.dedup();
        positions
    };
    assert_eq!(positions(&cart), positions(&inscribed_circle));
}

#[test]
fn a_path_whose_nose_ends_in_a_wall_is_blocked() {
    let costmap = Costmap::new(&hall(&[[5.0, 5.2, 0.0, 8.0]]), &cart_params());
    let path = [4.4, 4.45, 4.55, 4.6].map(|x| Pose::new(x, 4.0, 0.0));
    assert_eq!(costmap.blocked_poses(&cart_params(), &path), [2, 3]);
}

#[test]
fn the_heading_of_a_waypoint_is_ignored() {
    let params = cart_params();
    let map = rooms_in_rock(&[[0.5, 9.5, 3.55, 4.45]]);
    let ends = [Pose::new(2.0, 4.0, 0.0), Pose::new(8.0, 4.0, 0.0)];
    let via = [Pose::new(5.0, 4.0, FRAC_PI_2).into()];
    let plan = Planner::default()
        .plan_through(&Costmap::new(&map, &params), &params, &request(ends), &via)
        .unwrap();
    Robot::cart().check(&map, &plan.poses, ends).unwrap();
}

#[test]
fn a_footprint_of_a_thousand_corners_is_kept_clear_too() {
    let corners: Vec<[f64; 2]> = (0..1000)
        .map(|corner| TAU * f64::from(corner) / 1000.0)
        .map(|angle| [0.6 * angle.cos(), 0.3 * angle.sin()])
        .collect();
    let params = with(&cart_params(), "footprint", format!("{corners:?}").as_str());
    let map = hall(&[[4.9, 5.1, 0.0, 3.65], [4.9, 5.1, 4.35, 8.0]]);
    let ends = [Pose::new(4.0, 2.0, 2.0), Pose::new(6.0, 6.5, -1.0)];
    let plan = plan(&map, &params, ends).unwrap();
    let ellipse = Robot {
        corners,
        ..Robot::cart()
    };
    assert!(plan.poses.iter().all(|&pose| !ellipse.touches(&map, pose)));
}

#[test]
fn a_cart_reverses_only_if_that_is_allowed_and_otherwise_is_told_that_it_would_help() {
    let error = plan(&dead_end(), &cart_params(), OUT_OF_THE_DEAD_END).unwrap_err();
    assert_eq!(error.status(), "no_valid_path");
    assert!(
        error.to_string().contains("reversing would help"),
        "{error}"
    );

    let reversing = with(&cart_params(), "allow_reverse", true);
    let plan = plan(&dead_end(), &reversing, OUT_OF_THE_DEAD_END).unwrap();
    let cart = Robot::cart().reversing();
    cart.check(&dead_end(), &plan.poses, OUT_OF_THE_DEAD_END)
        .unwrap();
}

/// A Nav2 file for the cart, with NavFn and a controller that has these keys.
fn nav2_file(controller_keys: &str) -> String {
    format!(
        "controller_server: {{ros__parameters: {{FollowPath: {{{controller_keys}}}}}}}\n\
         global_costmap: {{global_costmap: {{ros__parameters: {{footprint: '{CART}'}}}}}}\n"
    )
}

const MPPI: &str = "plugin: nav2_mppi_controller::MPPIController";

#[test]
fn a_cart_whose_nav2_controller_can_reverse_does_so_only_where_nothing_else_gets_through() {
    let params = load_nav2_params(&nav2_file(MPPI), "max_planning_time: 0");
    let map = dead_end();
    let out = plan(&map, &params, OUT_OF_THE_DEAD_END).unwrap();
    let reversing_cart = Robot::cart().reversing();
    reversing_cart
        .check(&map, &out.poses, OUT_OF_THE_DEAD_END)
        .unwrap();

    // The cart cannot turn beside the wall. To back up would be shorter than the loop forwards.
    let beside_wall = [Pose::new(3.0, 0.9, 0.0), Pose::new(2.0, 0.9, 0.0)];
    let forwards = plan(&map, &params, beside_wall).unwrap();
    Robot::cart()
        .check(&map, &forwards.poses, beside_wall)
        .unwrap();
}

#[test]
fn the_settings_of_a_nav2_controller_tell_whether_it_can_reverse() {
    let pure_pursuit = "plugin: a::RegulatedPurePursuitController";
    let shim = "plugin: a::RotationShimController";
    let may_reverse = |nav2_yaml: &str, own_keys: &str| {
        let params = load_nav2_params(nav2_yaml, own_keys);
        params.get("reverse_as_last_resort") == Some(true.into())
    };
    for (controller_keys, expected) in [
        (String::new(), false),
        ("min_vel_x: -0.2".into(), true),
        (MPPI.into(), true),
        (format!("{MPPI}, vx_min: 0.0"), false),
        (pure_pursuit.into(), false),
        (format!("{pure_pursuit}, allow_reversing: true"), true),
        (
            format!("{shim}, primary_controller: a::MPPIController"),
            true,
        ),
        (format!("{shim}, primary_controller: {{{MPPI}}}"), true),
        ("plugin: a::OwnController, min_vel_x: -0.2".into(), false),
    ] {
        let result = may_reverse(&nav2_file(&controller_keys), "");
        assert_eq!(result, expected, "{controller_keys}");
    }
    assert!(!may_reverse(&nav2_file(MPPI), "allow_reverse: false"));
    let smoother = "velocity_smoother: {ros__parameters: {min_velocity: [0.0, 0.0, -2.0]}}";
    assert!(!may_reverse(&(nav2_file(MPPI) + smoother), ""));
}

#[test]
fn to_find_out_that_reversing_would_not_help_adds_little_to_a_failed_search() {
    // A passage between two rooms turns a corner that is too tight for the cart.
    let map = hall(&[
        [4.0, 10.0, 0.0, 0.65],
        [4.0, 6.0, 1.35, 8.0],
        [6.7, 10.0, 0.0, 4.0],
    ]);
    let request = request([Pose::new(1.0, 1.0, 0.0), Pose::new(8.5, 6.0, 0.0)]);
    let expansions = |motion_model: &str| {
        let params = with(&cart_params(), "motion_model", motion_model);
        let mut planner = Planner::default();
        let result = planner.plan(&Costmap::new(&map, &params), &params, &request);
        assert_eq!(result.unwrap_err().status(), "no_valid_path");
        planner.effort().expansions
    };
    let (round, differential) = (expansions("round"), expansions("differential"));
    assert!(round <= differential + 25_000, "{round}, {differential}");
}
