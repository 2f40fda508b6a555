//! A path keeps to mapped space if that leads to the goal.

use astar_planner::internal::read_queries;
use astar_planner::{Costmap, Geometry, OccupancyMap, Params, Planner, Point, Pose, Request};

use crate::reference::driving::rectangle;
use crate::reference::{command_line, facing_x, load_main_map, params, public_maps, with};
use crate::rooms::{Area, is_in_any, load_nav2_params, plan};

/// A map of 10 × 12 m with no walls, of which one area is unknown.
fn partly_mapped(unknown: Area) -> OccupancyMap {
    let data =
        (0..200 * 240).map(|index| -i8::from(is_in_any(&[unknown], index % 200, index / 200)));
    let geometry = Geometry::new(200, 240, 0.05, Pose::default()).unwrap();
    OccupancyMap::new(geometry, data.collect()).unwrap()
}

const ENDS: [Pose; 2] = [Pose::new(2.0, 1.0, 0.0), Pose::new(8.0, 1.0, 0.0)];
/// The mapped route passes above this strip.
const WIDE_STRIP: Area = [4.0, 6.0, 0.0, 10.0];

#[test]
fn a_path_crosses_over_a_metre_of_unknown_space_only_if_no_mapped_route_exists() {
    let cart = format!("{:?}", rectangle([-0.5, 0.5], 0.3));
    let cart = params(&[("footprint", cart.as_str().into())]);
    for params in [
        Params::default(),
        with(&cart, "motion_model", "differential"),
        cart,
    ] {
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
fn the_cheapest_of_several_goals_is_chosen_by_its_mapped_route() {
    let params = Params::default();
    let costmap = Costmap::new(&partly_mapped(WIDE_STRIP), &params);
    let request = Request::new(ENDS[0], ENDS[1].position());
    let others = [Point::new(4.0, 11.5).into()];
    let choice = Planner::default().plan_to_cheapest(&costmap, &params, &request, &others);
    assert_eq!(choice.unwrap().0, 1);
}

#[test]
fn the_matrix_has_the_cost_of_the_mapped_route() {
    let folder = tempfile::tempdir().unwrap();
    let map = partly_mapped(WIDE_STRIP);
    let mut image = b"P5 200 240 255\n".to_vec();
    let pixels = map.data().chunks(200).rev().flatten();
    image.extend(pixels.map(|&value| if value == 0 { 254 } else { 205 }));
    let yaml = "{image: map.pgm, resolution: 0.05, origin: [0, 0, 0], negate: 0, \
                occupied_thresh: 0.65, free_thresh: 0.196}";
    std::fs::write(folder.path().join("map.pgm"), image).unwrap();
    std::fs::write(folder.path().join("map.yaml"), yaml).unwrap();
    let stations = "name,x,y\na,2,1\nb,8,1\nc,5,1\n";
    std::fs::write(folder.path().join("stations.csv"), stations).unwrap();
    let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
        .args(["matrix", "map.yaml", "stations.csv", "--json"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let matrix: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();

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
