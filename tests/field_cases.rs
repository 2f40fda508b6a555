//! The ways in which planners have stranded or misled robots, each with the right result.

mod reference;

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};
use std::sync::atomic::AtomicBool;

use astar_planner::{
    Costmap, OccupancyMap, Params, Plan, PlanError, Planner, Point, Pose, Request,
};
use reference::{Cell, Grid, distance, facing_x, map_of, params, with};

fn centre((x, y): Cell) -> Point {
    let metres = |index: i32| (f64::from(index) + 0.5) * f64::from(0.05f32);
    Point::new(metres(x), metres(y))
}

fn between<'a>(start: Cell, goal: Cell) -> Request<'a> {
    Request::new(facing_x(centre(start)), centre(goal))
}

fn plan(map: &OccupancyMap, params: &Params, request: Request) -> Result<Plan, PlanError> {
    Planner::default().plan(&Costmap::new(map, params), params, &request)
}

fn status(map: &OccupancyMap, params: &Params, request: Request) -> &'static str {
    plan(map, params, request).map_or_else(|error| error.status(), |_| "ok")
}

fn point_robot() -> Params {
    params(&[
        ("robot_radius", 0.into()),
        ("footprint_padding", 0.into()),
        ("tolerance", 0.into()),
    ])
}

fn empty() -> OccupancyMap {
    map_of(220, 80, |_, _| false)
}

fn wall(thickness: i32) -> OccupancyMap {
    map_of(100, 100, |x, y| (50..50 + thickness).contains(&x) && y < 80)
}

fn pillar() -> OccupancyMap {
    map_of(120, 81, |x, y| {
        (50..70).contains(&x) && (30..=50).contains(&y)
    })
}

#[test]
fn a_robot_in_the_inscribed_band_leaves_it_by_a_short_way_for_good() {
    let (map, params) = (wall(4), Params::default());
    let plan = plan(&map, &params, between((48, 20), (80, 20))).unwrap();
    assert_eq!(plan.escape_len, 3);
    assert!(plan.poses[..=3].is_sorted_by(|a, b| a.x > b.x));
    assert!(
        Grid::new(&Costmap::new(&map, &params), &params)
            .path_cost(&plan.poses[3..])
            .is_some()
    );
}

#[test]
fn a_robot_on_a_walls_edge_leaves_by_the_nearer_side_if_there_is_one() {
    let params = Params::default();
    for (x, side) in [(50, -1.0), (53, 1.0)] {
        let poses = plan(&wall(4), &params, between((x, 20), (80, 20)))
            .unwrap()
            .poses;
        assert!((poses[5].x - poses[0].x) * side > 0.24);
    }
    assert_eq!(
        status(&wall(1), &params, between((50, 20), (80, 20))),
        "start_occupied"
    );
    assert_eq!(
        status(&wall(30), &params, between((60, 20), (20, 20))),
        "start_occupied"
    );
}

#[test]
fn a_path_that_brushes_past_a_post_is_no_escape() {
    let params = Params::default();
    let costmap = Costmap::new(&map_of(100, 40, |x, y| (x, y) == (50, 23)), &params);
    let eastwards_from = |x: i32| {
        let points = (x..80).map(|x| centre((x, 20)));
        points
            .map(|point| Pose::new(point.x, point.y, 0.0))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        costmap.blocked_poses(&params, &eastwards_from(48)),
        [0, 1, 2, 3, 4, 5]
    );
    assert!(
        costmap
            .blocked_poses(&params, &eastwards_from(51))
            .is_empty()
    );
}

#[test]
fn a_goal_in_a_pillar_fails_at_once_or_gets_the_nearest_cell() {
    let (mut planner, strict) = (Planner::default(), with(&Params::default(), "tolerance", 0));
    let request = between((10, 40), (51, 40));
    let outcome = planner.plan(&Costmap::new(&pillar(), &strict), &strict, &request);
    assert_eq!(
        (outcome.unwrap_err().status(), planner.effort().expansions),
        ("goal_occupied", 0)
    );

    let plan = plan(&pillar(), &with(&strict, "tolerance", 0.5), request).unwrap();
    assert!(distance(plan.poses.last().unwrap().position(), centre((45, 40))) < 1e-9);
    assert!(plan.to_string().contains("0.30 m from the goal"));
}

#[test]
fn a_sealed_room_costs_the_same_work_in_any_size_of_map() {
    let work = |side: i32, request: Request, landmarks: i32| {
        let is_room = |x: i32, y: i32| (x - 40).abs().max((y - 40).abs()) == 15;
        let map = map_of(side, side, |x, y| {
            is_room(x, y) || x % 25 == 0 && y % 25 == 0
        });
        let (params, mut planner) = (
            params(&[("landmarks", landmarks.into())]),
            Planner::default(),
        );
        let costmap = Costmap::new(&map, &params);
        planner.prepare(&costmap, &params);
        assert_eq!(
            planner
                .plan(&costmap, &params, &request)
                .unwrap_err()
                .status(),
            "no_valid_path"
        );
        planner.effort().expansions
    };
    for request in [between((40, 40), (112, 112)), between((112, 112), (40, 40))] {
        assert!(work(2000, request, 0) <= work(500, request, 0));
        // One landmark favours a backward search for one of the two requests.
        assert!(work(1000, request, 1) <= work(500, request, 1));
    }
}

#[test]
fn a_goal_in_a_large_closed_room_gives_way_to_a_cell_beside_it() {
    let exact = with(&point_robot(), "inflation_radius", 0);
    let (params, mut planner) = (with(&exact, "tolerance", 0.11), Planner::default());
    // The room is larger than all that the start can reach, and a corridor runs along its wall. The
    // walls are keepout zones, because a goal is not moved through a wall of the map.
    for (wall, goal) in (96..103).flat_map(|wall| [20, 200].map(|x| (wall, (x, wall - 1)))) {
        let is_wall =
            |x: i32, y: i32| y == wall || y == wall + 3 && x < 230 || x == 300 && y > wall;
        let floor = map_of(900, 400, |_, _| false);
        let costmap = Costmap::with_keepout(&floor, &map_of(900, 400, is_wall), &params);
        let plan = planner
            .plan(&costmap, &params, &between((250, 390), goal))
            .unwrap();
        assert!((plan.goal_offset - 0.1).abs() < 1e-6);
    }
}

#[test]
fn with_landmarks_the_way_back_is_the_same_search() {
    let params = params(&[("smooth", false.into())]);
    let costmap = Costmap::new(
        &map_of(200, 150, |x, y| x % 50 == 25 && y % 60 < 40),
        &params,
    );
    let mut planner = Planner::default();
    planner.prepare(&costmap, &params);
    let mut search = |request: Request| {
        let poses = planner.plan(&costmap, &params, &request).unwrap().poses;
        (
            poses.iter().map(|pose| pose.position()).collect::<Vec<_>>(),
            planner.effort().expansions,
        )
    };
    let (there, mut back) = (
        search(between((5, 20), (160, 130))),
        search(between((160, 130), (5, 20))),
    );
    assert_eq!(there.1, back.1);
    back.0.reverse();
    assert!(
        there
            .0
            .iter()
            .zip(back.0)
            .all(|(&a, b)| distance(a, b) < 1e-9)
    );
}

#[test]
fn an_empty_map_gives_a_straight_even_line_between_the_exact_ends() {
    let (start, goal) = (Pose::new(0.0, 0.0, 2.0), Point::new(10.0, 3.0));
    let poses = plan(&empty(), &Params::default(), Request::new(start, goal))
        .unwrap()
        .poses;
    assert_eq!(
        (poses[0].position(), poses.last().unwrap().position()),
        (start.position(), goal)
    );
    assert!(
        poses
            .iter()
            .all(|pose| (pose.y - 0.3 * pose.x).abs() < 1e-9)
    );
    assert!(
        poses
            .windows(2)
            .all(|w| (distance(w[0].position(), w[1].position()) - 0.05).abs() < 1e-3)
    );
}

#[test]
fn short_paths_face_forward_and_end_with_the_goals_heading() {
    for count in [1, 2, 5] {
        let request = between((10, 10), (9 + count, 10)).heading(FRAC_PI_2);
        let plan = plan(&empty(), &Params::default(), request).unwrap();
        let yaws: Vec<f64> = plan.poses.iter().map(|pose| pose.yaw).collect();
        assert_eq!(
            yaws,
            [vec![0.0; count as usize - 1], vec![FRAC_PI_2]].concat()
        );
    }
    let params = params(&[("use_final_approach_orientation", true.into())]);
    let poses = plan(&empty(), &params, between((10, 10), (20, 20)).heading(3.0))
        .unwrap()
        .poses;
    assert!((poses.last().unwrap().yaw - FRAC_PI_4).abs() < 1e-9);
}

#[test]
fn an_end_off_the_map_is_a_named_error() {
    let (inside, params) = (Point::new(1.0, 1.0), Params::default());
    for outside in [-0.001, 11.001, 1e30, f64::NAN, f64::NEG_INFINITY].map(|x| Point::new(x, 1.0)) {
        assert_eq!(
            status(&empty(), &params, Request::new(facing_x(inside), outside)),
            "goal_outside_map"
        );
        assert_eq!(
            status(&empty(), &params, Request::new(facing_x(outside), inside)),
            "start_outside_map"
        );
    }
}

#[test]
fn nothing_slips_through_a_diagonal_wall() {
    let map = map_of(40, 40, |x, y| x == y);
    assert_eq!(
        status(&map, &point_robot(), between((5, 30), (30, 5))),
        "no_valid_path"
    );
}

#[test]
fn the_robot_fits_a_gap_of_nine_cells_but_not_of_eight() {
    let params = with(&point_robot(), "robot_radius", 0.2255);
    for (gap, expected) in [(9, "ok"), (8, "no_valid_path")] {
        let map = map_of(60, 60, |x, y| x == 30 && !(20..20 + gap).contains(&y));
        assert_eq!(status(&map, &params, between((10, 40), (50, 40))), expected);
    }
}

#[test]
fn clearance_at_a_corner_grows_with_the_multiplier() {
    let map = map_of(100, 100, |x, y| x < 60 && y > 40 || x == 99 || y == 0);
    for smooth in [false, true] {
        let clearances = [0.0, 0.9, 10.0].map(|multiplier: f64| {
            let params = params(&[
                ("smooth", smooth.into()),
                ("inflation_radius", 1.into()),
                ("cost_travel_multiplier", multiplier.into()),
            ]);
            let poses = plan(&map, &params, between((5, 20), (80, 95)))
                .unwrap()
                .poses;
            poses
                .iter()
                .map(|pose| distance(pose.position(), centre((59, 41))))
                .fold(9.0, f64::min)
        });
        assert!(
            clearances.is_sorted_by(|a, b| a + 0.05 < *b),
            "{clearances:?}"
        );
    }
}

#[test]
fn navfns_tolerance_reaches_the_corners_of_its_square() {
    let map = map_of(120, 80, |x, y| {
        (54..66).contains(&x) && (34..46).contains(&y)
    });
    let (disc, request) = (
        params(&[("tolerance", 0.5.into())]),
        Request::new(Pose::new(1.0, 1.0, 0.0), Point::new(3.0, 2.0)),
    );
    assert_eq!(status(&map, &disc, request), "goal_occupied");
    let end = *plan(&map, &with(&disc, "square_tolerance", true), request)
        .unwrap()
        .poses
        .last()
        .unwrap();
    assert!(
        ((end.x - 3.0).abs().max((end.y - 2.0).abs()) - 0.525).abs() < 1e-6,
        "{end:?}"
    );
}

#[test]
fn a_plan_is_for_the_robot_that_its_costmap_was_made_for() {
    let (small, large) = (
        Params::default(),
        params(&[("robot_radius", 0.6.into()), ("tolerance", 0.into())]),
    );
    let costmap = Costmap::new(&wall(4), &large);
    for request in [
        between((45, 20), (20, 20)),
        between((10, 20), (40, 20)),
        between((10, 20), (80, 20)),
    ] {
        let [own, other] = [&large, &with(&small, "tolerance", 0)]
            .map(|params| Planner::default().plan(&costmap, params, &request));
        assert_eq!(own, other);
    }
}

#[test]
fn a_search_honours_its_cancel_flag_and_its_deadline() {
    let (params, request) = (Params::default(), between((10, 20), (80, 20)));
    assert_eq!(
        status(&wall(4), &params, request.cancel_on(&AtomicBool::new(true))),
        "cancelled"
    );
    assert_eq!(
        status(&wall(4), &with(&params, "max_planning_time", 1e-9), request),
        "timeout"
    );
}

#[test]
fn a_maze_path_of_200_000_dear_cells_overflows_nothing() {
    let map = map_of(701, 601, |x, y| {
        y % 2 == 1 && x != if y % 4 == 1 { 700 } else { 0 }
    });
    let params = with(
        &with(&point_robot(), "cost_travel_multiplier", 100),
        "max_planning_time",
        0,
    );
    let (costmap, mut planner) = (Costmap::new(&map, &params), Planner::default());
    let optimum = Grid::new(&costmap, &params).dijkstra((0, 0))[&(700, 600)];
    for _ in ["without landmarks", "with them"] {
        let plan = planner
            .plan(&costmap, &params, &between((0, 0), (700, 600)))
            .unwrap();
        assert!(plan.poses.len() > 200_000 && (plan.grid_cost / optimum - 1.0).abs() < 1e-4);
        planner.prepare(&costmap, &params);
    }
}

#[test]
fn maps_of_every_small_size_are_crossed_from_corner_to_corner() {
    let (params, mut planner) = (point_robot(), Planner::default());
    for (width, height) in (1..=16).flat_map(|width| (1..=16).map(move |height| (width, height))) {
        let costmap = Costmap::new(&map_of(width, height, |_, _| false), &params);
        planner.prepare(&costmap, &params);
        let cost = planner
            .plan(&costmap, &params, &between((0, 0), (width - 1, height - 1)))
            .unwrap()
            .grid_cost;
        let cells =
            f64::from(width.abs_diff(height)) + f64::from(width.min(height) - 1) * 2f64.sqrt();
        assert!((cost - 0.05 * cells).abs() < 1e-6, "{width} x {height}");
    }
}

#[test]
fn one_planner_gives_the_same_answer_thousands_of_times() {
    let (params, mut planner) = (Params::default(), Planner::default());
    let costmap = Costmap::new(&wall(4), &params);
    let requests = [
        between((10, 20), (80, 20)),
        between((80, 90), (10, 10)),
        between((5, 5), (9, 9)),
    ];
    let first = requests.map(|request| planner.plan(&costmap, &params, &request));
    for _ in 0..1000 {
        assert_eq!(
            requests.map(|request| planner.plan(&costmap, &params, &request)),
            first
        );
    }
}
