//! Paths that start where the robot overlaps a wall or a keepout zone.

use std::f64::consts::{FRAC_PI_2, TAU};
use std::sync::Arc;

use astar_planner::{
    Costmap, Geometry, OccupancyMap, Params, Planner, Point, Pose, Request, Sighting, Site,
};
use fastrand::Rng;

use crate::reference::driving::{Robot, angle_between, rectangle};
use crate::reference::{map_of, params, with};
use crate::rooms::{Area, hall};

/// The x of the wall's near face, in metres.
const WALL_X: f64 = 3.0;

/// A map of 6 × 4 m that a wall divides from edge to edge.
fn divided_map(resolution: f64, wall_cells: usize) -> OccupancyMap {
    let [width, height, first] = [6.0, 4.0, WALL_X].map(|m| (m / resolution).round() as usize);
    let is_wall = |index: usize| (first..first + wall_cells).contains(&(index % width));
    let data = (0..width * height).map(|index| 100 * i8::from(is_wall(index)));
    let geometry = Geometry::new(width, height, resolution as f32, Pose::default()).unwrap();
    OccupancyMap::new(geometry, data.collect()).unwrap()
}

fn fork(tine_width: f64) -> Vec<[f64; 2]> {
    let inner = 0.3 - tine_width;
    vec![
        [-0.4, -0.3],
        [0.7, -0.3],
        [0.7, -inner],
        [0.2, -inner],
        [0.2, inner],
        [0.7, inner],
        [0.7, 0.3],
        [-0.4, 0.3],
    ]
}

/// The greatest x of any corner at a pose.
fn greatest_x(corners: &[[f64; 2]], pose: Pose) -> f64 {
    let (sin, cos) = pose.yaw.sin_cos();
    let xs = corners.iter().map(|[x, y]| pose.x + x * cos - y * sin);
    xs.fold(f64::NEG_INFINITY, f64::max)
}

/// The greatest x of any corner anywhere along a path.
fn greatest_x_along(corners: &[[f64; 2]], path: &[Pose]) -> f64 {
    let mut greatest = f64::NEG_INFINITY;
    for step in path.windows(2) {
        for share in (0..=10).map(|tenths| f64::from(tenths) / 10.0) {
            let pose = Pose::new(
                step[0].x + share * (step[1].x - step[0].x),
                step[0].y + share * (step[1].y - step[0].y),
                step[0].yaw + share * angle_between(step[0].yaw, step[1].yaw),
            );
            greatest = greatest.max(greatest_x(corners, pose));
        }
    }
    greatest
}

#[test]
fn an_escape_never_goes_through_a_wall_whatever_the_footprint_and_the_resolution() {
    let footprints = [
        rectangle([-0.07, 0.07], 0.09),
        rectangle([-0.03, 0.03], 0.03),
        rectangle([-0.4, 0.4], 0.02),
        vec![[-0.2, -0.15], [0.6, 0.0], [-0.2, 0.15]],
        fork(0.1),
        fork(0.03),
    ];
    let mut escapes = 0;
    for seed in 0..180 {
        let mut rng = Rng::with_seed(seed);
        let corners = &footprints[seed as usize % footprints.len()];
        let resolution = [0.05, 0.1, 0.2][rng.usize(..3)];
        let map = divided_map(resolution, [1, 1, 6][rng.usize(..3)]);
        let params = params(&[
            ("footprint", format!("{corners:?}").as_str().into()),
            ("minimum_turning_radius", 0.5.into()),
            (
                "motion_model",
                ["round", "omni", "ackermann"][rng.usize(..3)].into(),
            ),
            ("allow_reverse", rng.bool().into()),
            ("max_planning_time", 0.into()),
        ]);
        // The bare footprint reaches 2 cm into the wall. A third of the robots face the wall.
        let yaw = [0.0, TAU * rng.f64(), TAU * rng.f64()][rng.usize(..3)];
        let x = WALL_X + 0.02 - greatest_x(corners, Pose::new(0.0, 0.0, yaw));
        let start = Pose::new(x, 2.0 + 0.2 * rng.f64(), yaw);
        let costmap = Costmap::new(&map, &params);
        let plan_to = |x: f64| {
            let request = Request::new(start, Point::new(x, 2.0));
            Planner::default().plan(&costmap, &params, &request)
        };

        assert!(plan_to(5.0).is_err(), "seed {seed}");
        if let Ok(plan) = plan_to(1.2) {
            let depth_cells = (greatest_x_along(corners, &plan.poses) - WALL_X) / resolution;
            let is_thin = map.data()[(WALL_X / resolution).round() as usize + 1] == 0;
            let max_depth_cells = if is_thin {
                1.0
            } else {
                1.0 + 0.02 / resolution
            };
            assert!(depth_cells < max_depth_cells, "seed {seed}: {depth_cells}");
            assert_eq!(
                costmap.blocked_poses(&params, &plan.poses),
                [0; 0],
                "seed {seed}"
            );
            escapes += 1;
        }
    }
    assert!(escapes >= 100, "{escapes}");
}

/// A start at which only the padding overlaps the wall. The bare footprint is `gap` metres from it.
fn start_at_wall(robot: &Robot, y: f64, yaw: f64, gap: f64) -> Pose {
    let reach = greatest_x(&robot.corners, Pose::new(0.0, 0.0, yaw));
    Pose::new(9.0 - gap - reach, y, yaw)
}

#[test]
fn an_escape_keeps_the_body_clear_if_only_the_padding_overlaps_at_the_start() {
    let map = hall(&[[9.0, 10.0, 0.0, 8.0]]);
    let mut escapes = 0;
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let robot = [Robot::cart(), Robot::car()][rng.usize(..2)].clone();
        let params = with(&robot.params(), "footprint_padding", 0.01);
        let start = start_at_wall(&robot, 3.0 + rng.f64(), 1.4 + 0.8 * rng.f64(), 0.005);
        let request = Request::new(start, Point::new(5.0, 6.0));
        let costmap = Costmap::new(&map, &params);
        if let Ok(plan) = Planner::default().plan(&costmap, &params, &request) {
            assert_eq!(robot.check_steps(&map, &plan.poses), Ok(()), "seed {seed}");
            escapes += 1;
        }
    }
    assert!(escapes >= 40, "{escapes}");
}

#[test]
fn marks_in_front_of_a_wall_do_not_let_an_escape_touch_the_wall() {
    let map = hall(&[[9.0, 10.0, 0.0, 8.0]]);
    let hits: Vec<_> = (0..80)
        .map(|n| [8.99, 2.0 + 0.05 * f64::from(n), 0.2])
        .collect();
    let sighting = Sighting::new(0.0, Pose::new(8.0, 4.0, 0.0), [8.0, 4.0, 0.2]).hits(&hits);
    let mut escapes = 0;
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let robot = Robot::car();
        let params = with(&robot.params(), "footprint_padding", 0.01);
        let gap = 0.003 + 0.04 * rng.f64();
        let start = start_at_wall(&robot, 3.0 + rng.f64(), FRAC_PI_2, gap);
        let mut site = Site::new(map.clone(), &params).unwrap();
        site.observe("scan", &sighting).unwrap();
        let request = Request::new(start, Point::new(5.0, 6.0));
        if let Ok(plan) = Planner::default().plan(&site.costmap(), &params, &request) {
            assert_eq!(robot.check_steps(&map, &plan.poses), Ok(()), "seed {seed}");
            escapes += usize::from(plan.escape_len > 0);
        }
    }
    assert!(escapes >= 10, "{escapes}");
}

#[test]
fn a_car_that_is_parked_along_a_wall_leaves_on_a_gentle_arc() {
    let map = hall(&[[9.0, 10.0, 0.0, 8.0]]);
    let robot = Robot::car();
    let params = with(&robot.params(), "footprint_padding", 0.01);
    for gap in [0.007, 0.008, 0.009] {
        let start = start_at_wall(&robot, 2.0, FRAC_PI_2, gap);
        let request = Request::new(start, Point::new(5.0, 6.0));
        let plan = Planner::default().plan(&Costmap::new(&map, &params), &params, &request);
        assert_eq!(robot.check_steps(&map, &plan.unwrap().poses), Ok(()));
    }
}

#[test]
fn a_long_car_backs_off_when_only_its_padding_overlaps_the_wall_ahead() {
    let map = hall(&[[9.0, 10.0, 0.0, 8.0]]);
    let car = Robot {
        corners: rectangle([-1.0, 3.5], 0.9),
        radius: 4.0,
        ..Robot::car().reversing()
    };
    let params = with(&car.params(), "footprint_padding", 0.05);
    let costmap = Costmap::new(&map, &params);
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let yaw = 0.2 * (rng.f64() - 0.5);
        let start = start_at_wall(&car, 3.5 + rng.f64(), yaw, 0.01 + 0.035 * rng.f64());
        let behind = Point::new(start.x - 2.0 * yaw.cos(), start.y - 2.0 * yaw.sin());
        let plan = Planner::default()
            .plan(&costmap, &params, &Request::new(start, behind))
            .unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(car.check_steps(&map, &plan.poses), Ok(()), "seed {seed}");
    }
}

#[test]
fn a_tine_may_not_be_swept_across_a_post() {
    let params = params(&[
        ("footprint", format!("{:?}", fork(0.05)).as_str().into()),
        ("motion_model", "omni".into()),
    ]);
    // The post touches the outer side of the left tine, and ends up between the tines.
    let costmap = Costmap::new(&hall(&[[5.5, 5.55, 4.3, 4.35]]), &params);
    let slide = |dy: f64| [0.0, 1.0, 2.0, 3.0].map(|n| Pose::new(5.0, 4.02 + n * dy, 0.0));
    assert_eq!(costmap.blocked_poses(&params, &slide(-0.05)), [0; 0]);
    assert_ne!(costmap.blocked_poses(&params, &slide(0.05)), [0; 0]);
}

fn costmap_with_keepout_zone(map: OccupancyMap, params: &Params, zone: Area) -> Arc<Costmap> {
    let [x0, x1, y0, y1] = zone;
    let polygon = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
    let file = tempfile::NamedTempFile::new().unwrap();
    let yaml = format!("zones: [{{name: shop, polygon: {polygon:?}, keepout: true}}]");
    std::fs::write(&file, yaml).unwrap();
    let params = with(params, "zones_file", file.path().to_str().unwrap());
    Site::new(map, &params).unwrap().costmap()
}

fn disc_and_cart(radius_m: f64) -> [Params; 2] {
    let cart = format!("{:?}", rectangle([-0.5, 0.5], 0.3));
    [
        params(&[("robot_radius", radius_m.into())]),
        params(&[("footprint", cart.as_str().into())]),
    ]
}

#[test]
fn a_keepout_zone_along_a_path_is_not_taken_for_an_escape() {
    let request = Request::new(Pose::new(1.5, 4.0, 0.0), Point::new(9.0, 4.0));
    for params in disc_and_cart(0.22) {
        let mut planner = Planner::default();
        let open_floor = Costmap::new(&hall(&[]), &params);
        let old_path = planner.plan(&open_floor, &params, &request).unwrap().poses;
        let costmap = costmap_with_keepout_zone(hall(&[]), &params, [1.0, 7.0, 3.5, 4.5]);
        assert_ne!(costmap.blocked_poses(&params, &old_path), [0; 0]);

        let way_out = planner.plan(&costmap, &params, &request).unwrap();
        assert!(way_out.escape_len > 0);
        assert_eq!(costmap.blocked_poses(&params, &way_out.poses), [0; 0]);
    }
}

#[test]
fn a_robot_that_is_deep_in_a_keepout_zone_is_led_out_by_the_nearest_edge() {
    // A post stands on the straight line to the nearest edge, which is 10 m away.
    let is_post = |column, row| (500..504).contains(&column) && (398..402).contains(&row);
    let request = Request::new(Pose::new(20.0, 20.0, 0.0), Point::new(33.0, 20.0));
    for params in disc_and_cart(0.6) {
        let map = map_of(800, 800, is_post);
        let costmap = costmap_with_keepout_zone(map, &params, [2.0, 30.0, 2.0, 38.0]);
        let plan = Planner::default()
            .plan(&costmap, &params, &request)
            .unwrap();
        assert!(plan.length < 14.5, "{plan}");
        let post = Point::new(25.1, 20.0);
        let is_clear = |pose: &Pose| (pose.x - post.x).hypot(pose.y - post.y) > 0.4;
        assert!(plan.poses.iter().all(is_clear));
        assert_eq!(costmap.blocked_poses(&params, &plan.poses), [0; 0]);
    }
}
