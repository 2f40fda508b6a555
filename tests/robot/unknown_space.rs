//! A path keeps to mapped space if that leads to the goal.

use astar_planner::internal::read_queries;
use astar_planner::{Costmap, Geometry, OccupancyMap, Params, Planner, Point, Pose, Request};

use crate::reference::driving::rectangle;
use crate::reference::{command_line, facing_x, load_main_map, params, public_maps, with};
use crate::rooms::{Area, is_in_any, load_nav2_params, plan};

/// A map of 10 × 12 m with no walls, of which one area is unknown.
fn partly_mapped(unknown: Area) -> OccupancyMap {
    with_unknown_areas(&[unknown])
}

fn with_unknown_areas(unknown: &[Area]) -> OccupancyMap {
    let data = (0..200 * 240).map(|index| -i8::from(is_in_any(unknown, index % 200, index / 200)));
    let geometry = Geometry::new(200, 240, 0.05, Pose::default()).unwrap();
    OccupancyMap::new(geometry, data.collect()).unwrap()
}

const ENDS: [Pose; 2] = [Pose::new(2.0, 1.0, 0.0), Pose::new(8.0, 1.0, 0.0)];
/// The mapped route passes above this strip.
const WIDE_STRIP: Area = [4.0, 6.0, 0.0, 10.0];

/// A round robot, and a cart under each of the two planners that serve a footprint.
fn robots() -> [Params; 3] {
    let cart = format!("{:?}", rectangle([-0.5, 0.5], 0.3));
    let cart = params(&[("footprint", cart.as_str().into())]);
    [
        Params::default(),
        with(&cart, "motion_model", "differential"),
        cart,
    ]
}

#[test]
fn a_path_crosses_over_a_metre_of_unknown_space_only_if_no_mapped_route_exists() {
    for params in robots() {
        for (unknown, expected_m) in [
            (WIDE_STRIP, 0.0),
            ([4.0, 4.8, 0.0, 10.0], 0.8),
            ([4.0, 6.0, 0.0, 12.0], 2.0),
            // The goal is in unknown space, although mapped space is within its tolerance.
            ([6.0, 8.1, 0.0, 10.0], 0.1),
        ] {
            let plan = plan(&partly_mapped(unknown), &params, ENDS).unwrap();
            if unknown[1] > 8.0 {
                assert!(plan.goal_offset == 0.0 && plan.unknown_length >= expected_m);
            } else {
                assert!((plan.unknown_length - expected_m).abs() < 0.11, "{plan}");
            }
        }
    }
}

#[test]
fn unknown_cells_at_the_start_or_the_goal_do_not_open_a_short_cut() {
    let speck_at = |x: f64, y: f64| [x - 0.05, x + 0.05, y - 0.05, y + 0.05];
    for params in robots() {
        for unknown in [
            [speck_at(8.0, 1.0); 2],
            [speck_at(2.0, 1.0); 2],
            [speck_at(2.0, 1.0), speck_at(8.0, 1.0)],
            // These lie under the cart's corners.
            [speck_at(1.6, 1.2), speck_at(8.4, 0.75)],
            // The start, and then the goal, is 0.7 m deep in unknown space.
            [[0.0, 2.7, 0.0, 1.7]; 2],
            [[7.3, 10.0, 0.0, 1.7]; 2],
        ] {
            let map = with_unknown_areas(&[WIDE_STRIP, unknown[0], unknown[1]]);
            let plan = plan(&map, &params, ENDS).unwrap();
            assert!(plan.poses.iter().any(|pose| pose.y > 10.0), "{unknown:?}");
            assert_eq!((plan.goal_offset, plan.escape_len), (0.0, 0));
            let is_deep = unknown[0][2] == 0.0;
            assert_eq!(plan.unknown_length > 0.6, is_deep, "{unknown:?}: {plan}");
        }
    }
}

#[test]
fn free_cells_that_lead_nowhere_do_not_open_a_short_cut_to_a_goal_in_unknown_space() {
    // In the first map, one cell next to the goal is free. In the second, the goal is on an island.
    for [left, right, bottom, top] in [[8.1, 8.15, 1.0, 1.05], [7.7, 8.3, 0.7, 1.3]] {
        let map = with_unknown_areas(&[
            WIDE_STRIP,
            [7.3, left, 0.0, 1.7],
            [right, 10.0, 0.0, 1.7],
            [left, right, 0.0, bottom],
            [left, right, top, 1.7],
        ]);
        let costs = robots().map(|params| {
            let plan = plan(&map, &params, ENDS).unwrap();
            assert!(plan.poses.iter().any(|pose| pose.y > 10.0), "{plan}");
            plan.grid_cost
        });
        let matrix = matrix(&map, &ENDS.map(Pose::position));
        assert!((matrix["cost"][0][1].as_f64().unwrap() - costs[0]).abs() < 0.01);
    }
}

#[test]
fn the_cheapest_of_several_goals_is_chosen_by_its_mapped_route() {
    let params = Params::default();
    let costmap = Costmap::new(&partly_mapped(WIDE_STRIP), &params);
    let request = Request::new(ENDS[0], ENDS[1].position());
    let others = [Point::new(4.0, 11.5).into()];
    let choice = Planner::default().plan_to_cheapest(&costmap, &params, &request, &others);
    assert_eq!(choice.unwrap().0, 1);
}

/// The answer of the command `matrix` for a map of `with_unknown_areas`.
fn matrix(map: &OccupancyMap, stations: &[Point]) -> serde_json::Value {
    let folder = tempfile::tempdir().unwrap();
    let mut image = b"P5 200 240 255\n".to_vec();
    let pixels = map.data().chunks(200).rev().flatten();
    image.extend(pixels.map(|&value| if value == 0 { 254 } else { 205 }));
    let yaml = "{image: map.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 0, \
                occupied_thresh: 0.65, free_thresh: 0.196}";
    std::fs::write(folder.path().join("map.pgm"), image).unwrap();
    std::fs::write(folder.path().join("map.yaml"), yaml).unwrap();
    let mut lines = vec!["name,x,y".to_string()];
    for (index, station) in stations.iter().enumerate() {
        lines.push(format!("s{index},{},{}", station.x, station.y));
    }
    std::fs::write(folder.path().join("stations.csv"), lines.join("\n")).unwrap();
    let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
        .args(["matrix", "map.yaml", "stations.csv", "--json"])
        .current_dir(&folder)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_matrix_agrees_with_single_plans_for_stations_on_unknown_cells() {
    let specks = [[1.95, 2.05, 0.95, 1.05], [7.8, 8.2, 2.8, 3.2]];
    let map = with_unknown_areas(&[WIDE_STRIP, specks[0], specks[1]]);
    let stations = [(2.0, 1.0), (2.0, 3.0), (8.0, 1.0), (8.0, 3.0), (5.5, 1.0)];
    let stations = stations.map(|(x, y)| Point::new(x, y));
    let matrix = matrix(&map, &stations);
    for (from, &start) in stations.iter().enumerate() {
        for (to, &goal) in stations.iter().enumerate() {
            let plan = plan(&map, &Params::default(), [start, goal].map(facing_x)).unwrap();
            let cost = matrix["cost"][from][to].as_f64().unwrap();
            assert!((cost - plan.grid_cost).abs() < 0.01, "{from} to {to}");
            let length = matrix["length"][from][to].as_f64().unwrap();
            assert!((0.99 * plan.length..=1.1 * plan.length).contains(&length));
        }
    }
}

#[test]
fn the_matrix_has_the_cost_of_the_mapped_route() {
    let map = partly_mapped(WIDE_STRIP);
    let matrix = matrix(&map, &[2.0, 8.0, 5.0].map(|x| Point::new(x, 1.0)));
    let mapped_only = params(&[("allow_unknown", false.into())]);
    let mapped_cost = plan(&map, &mapped_only, ENDS).unwrap().grid_cost;
    let cost = |from: usize, to: usize| matrix["cost"][from][to].as_f64().unwrap();
    assert!((cost(0, 1) - mapped_cost).abs() < 0.01, "{matrix}");
    assert!(cost(0, 2) < 6.0, "{matrix}");
}

#[test]
fn a_nav2_file_that_allows_unknown_space_gets_the_short_cut() {
    let unknown_length = |planner_keys: &str| {
        let nav2_file = format!(
            "planner_server: {{ros__parameters: {{GridBased: {{{planner_keys}}}}}}}\n\
             global_costmap: {{global_costmap: {{ros__parameters: {{track_unknown_space: true}}}}}}"
        );
        let params = load_nav2_params(&nav2_file, "");
        let plan = plan(&partly_mapped(WIDE_STRIP), &params, ENDS).unwrap();
        plan.unknown_length
    };
    assert!(unknown_length("allow_unknown: true") > 1.9);
    assert!(unknown_length("tolerance: 0.5") == 0.0);
}

#[test]
fn on_willow_no_goal_that_a_mapped_route_reaches_is_approached_through_unknown_space() {
    let Some(maps) = public_maps() else { return };
    let folder = maps.join("ros/willow_full");
    let params = params(&[("footprint_padding", 0.into())]);
    let costmap = Costmap::new(&load_main_map(&folder), &params);
    let mut planner = Planner::default();
    planner.prepare(&costmap, &params);
    for query in read_queries(&folder.join("queries.csv")).unwrap() {
        let request = Request::new(facing_x(query.start), query.goal);
        let plan = planner.plan(&costmap, &params, &request).unwrap();
        assert!(plan.unknown_length <= 1.0, "{plan}");
    }
}
