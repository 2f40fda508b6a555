//! The defaults that grow with the robot, and the settings that have no safe default.

use astar_planner::{Costmap, Params, Planner, Point, Pose, Sighting, Site};

use crate::reference::driving::request;
use crate::reference::{command_line, number, params, with};
use crate::rooms::{hall, load_nav2_params, load_params, plan};

/// The lidar is at the origin, 2.4 m behind the nose.
const TRUCK: &str = "[[-0.4, -0.5], [2.4, -0.5], [2.4, 0.5], [-0.4, 0.5]]";
const GROWING: [&str; 3] = [
    "inflation_radius",
    "obstacle_max_range",
    "raytrace_max_range",
];

/// How far a round robot's edge stays from the end of a wall that it drives around, in metres.
fn margin_to_wall(radius_m: f64) -> f64 {
    let map = hall(&[[4.9, 5.1, 0.0, 4.0]]);
    let ends = [Pose::new(2.0, 2.0, 0.0), Pose::new(8.0, 2.0, 0.0)];
    let plan = plan(&map, &params(&[("robot_radius", radius_m.into())]), ends).unwrap();
    let distance_to_wall = |pose: &Pose| {
        let along_x = ((pose.x - 5.0).abs() - 0.1).max(0.0);
        along_x.hypot((pose.y - 4.0).max(0.0))
    };
    let distances = plan.poses.iter().map(distance_to_wall);
    distances.fold(f64::INFINITY, f64::min) - radius_m
}

#[test]
fn a_large_robot_passes_a_wall_with_the_margin_of_the_default_robot() {
    let default_margin_m = margin_to_wall(0.22);
    assert!(default_margin_m > 0.25, "{default_margin_m}");
    for radius_m in [0.4, 0.55, 1.0] {
        let margin_m = margin_to_wall(radius_m);
        assert!(
            (margin_m - default_margin_m).abs() <= 0.05,
            "{margin_m} for a radius of {radius_m}"
        );
    }
}

#[test]
fn a_pallet_ahead_of_a_long_truck_is_marked() {
    let mut site = Site::new(hall(&[]), &params(&[("footprint", TRUCK.into())])).unwrap();
    let pallet = [[6.42, 4.02, 0.2]];
    let sighting = Sighting::new(0.0, Pose::new(2.0, 4.0, 0.0), [2.0, 4.0, 0.2]).hits(&pallet);
    site.observe("scan", &sighting).unwrap();
    assert_eq!(site.costmap().cost_at(Point::new(6.42, 4.02)), Some(254));
}

#[test]
fn a_given_value_is_kept_and_the_others_follow_the_robot_in_both_directions() {
    let values = |params: &Params| GROWING.map(|name| number(params, name)).to_vec();
    let large = params(&[
        ("obstacle_max_range", 2.5.into()),
        ("robot_radius", 0.72.into()),
    ]);
    assert_eq!(values(&large), [1.05, 2.5, 4.0]);
    assert_eq!(values(&with(&large, "robot_radius", 0.1)), [0.55, 2.5, 3.0]);
    assert_eq!(values(&Params::default()), [0.55, 2.5, 3.0]);
}

#[test]
fn what_a_nav2_file_leaves_out_grows_too() {
    let nav2_file = |scan_keys: &str| {
        format!(
            "global_costmap: {{global_costmap: {{ros__parameters: {{robot_radius: 0.72, \
             obstacle_layer: {{observation_sources: scan camera, scan: {{{scan_keys}}}, \
             camera: {{data_type: PointCloud2}}}}}}}}}}"
        )
    };
    let values = |params: &Params| {
        [
            "inflation_radius",
            "obstacle_layer.scan.obstacle_max_range",
            "obstacle_layer.camera.obstacle_max_range",
        ]
        .map(|name| number(params, name))
        .to_vec()
    };
    let silent = load_nav2_params(&nav2_file("topic: scan"), "");
    assert_eq!(values(&silent), [1.05, 3.5, 3.5]);
    let larger = with(&silent, "robot_radius", 1.22);
    assert_eq!(values(&larger), [1.55, 4.5, 4.5]);
    let with_range = load_nav2_params(&nav2_file("obstacle_max_range: 9.0"), "");
    assert_eq!(values(&with_range), [1.05, 9.0, 3.5]);
}

#[test]
fn each_line_of_a_copied_file_that_leaves_no_margin_is_named() {
    let named_lines = |size: &str| {
        let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
            .args(["plan", "config/sim/warehouse.yaml", "-p", size])
            .args(["--params-file", "tests/data/v2/planner.yaml"])
            .args(["--start", "4,7.2,0", "--goal", "5,7.2"])
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        GROWING.map(|name| stderr.contains(&format!("delete the line \"{name}: ")))
    };
    assert_eq!(named_lines("robot_radius:=0.3"), [false; 3]);
    assert_eq!(named_lines("robot_radius:=0.55"), [true, false, false]);
    assert_eq!(named_lines(&format!("footprint:='{TRUCK}'")), [true; 3]);
}

#[test]
fn ackermann_needs_its_turning_radius_except_under_smac_hybrid() {
    let error = load_params("motion_model: ackermann").unwrap_err();
    assert!(error.contains("minimum_turning_radius"), "{error}");

    // A program may set the two parameters in either order, but gets no path in between.
    let car = params(&[("motion_model", "ackermann".into())]);
    let costmap = Costmap::new(&hall(&[]), &car);
    let request = request([Pose::new(2.0, 4.0, 0.0), Pose::new(6.0, 4.0, 0.0)]);
    let mut planner = Planner::default();
    let error = planner.plan(&costmap, &car, &request).unwrap_err();
    assert_eq!(error.status(), "bad_settings");
    let car = with(&car, "minimum_turning_radius", 1.0);
    planner.plan(&costmap, &car, &request).unwrap();

    let smac = "planner_server: {ros__parameters: {GridBased: {plugin: a::SmacPlannerHybrid}}}";
    let radius = load_nav2_params(smac, "").get("minimum_turning_radius");
    assert_eq!(radius, Some(0.4.into()));
}
