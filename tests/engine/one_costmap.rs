//! One parameter file gives the same costs in the engine, the command line and the Rust library.
//!
//! All three are compared with costs.pgm, and python/tests compares the Python package with the
//! same image. The image itself is compared with brute-force inflation.

use std::path::Path;

use astar_planner::internal::engine::SettingsReader;
use astar_planner::{Costmap, MapFile, OccupancyMap, Params, Planner, Pose, Request, Site};

use crate::fixture::Fixture;
use crate::reference::{brute_force_costs, command_line};

const PARAMS_FILE: &str = "tests/data/one_costmap/planner.yaml";
const MAP_FILE: &str = "tests/data/one_costmap/map.yaml";
const COSTS_FILE: &str = "tests/data/one_costmap/costs.pgm";

/// The costs in an image, row by row from the bottom.
fn costs_in_image(file: impl AsRef<Path>) -> Vec<u8> {
    image::open(file).unwrap().flipv().into_luma8().into_raw()
}

fn costs_in(costmap: &Costmap) -> Vec<u8> {
    costmap.rows().flatten().copied().collect()
}

#[test]
fn the_engine_the_command_line_and_the_library_give_the_same_costs() {
    let expected = costs_in_image(COSTS_FILE);

    let mut reader = SettingsReader::for_node(None, "astar_planner");
    reader.add_file(Path::new(PARAMS_FILE));
    let mut fixture = Fixture::without_map(reader.finish().with_files());
    fixture.step();
    let snapshot = fixture.engine.snapshot().unwrap();
    assert_eq!(costs_in(&snapshot.costmap), expected, "the engine");

    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("costs.pgm");
    let status = command_line(env!("CARGO_BIN_EXE_astar-planner"))
        .args(["costmap", MAP_FILE, "--params-file", PARAMS_FILE, "--out"])
        .arg(&output)
        .status();
    assert!(status.unwrap().success());
    assert_eq!(costs_in_image(output), expected, "the command line");

    let params = Params::load(PARAMS_FILE).unwrap();
    let mut site = Site::new(MapFile::load(MAP_FILE).unwrap().map, &params).unwrap();
    assert_eq!(costs_in(&site.costmap()), expected, "a site");
    let costmap = Costmap::new(&MapFile::load(MAP_FILE).unwrap().map, &params);
    assert_eq!(costs_in(&costmap), expected, "Costmap::new");
    let map = MapFile::load(MAP_FILE).unwrap().map;
    let no_zones = OccupancyMap::new(*map.geometry(), vec![0; map.data().len()]).unwrap();
    let costmap = Costmap::with_keepout(&map, &no_zones, &params);
    assert_eq!(costs_in(&costmap), expected, "Costmap::with_keepout");
}

#[test]
fn a_costmap_whose_zones_cannot_be_read_gives_no_path_and_names_the_file() {
    let mut params = Params::default();
    params.set("zones_file", "missing.yaml").unwrap();
    let costmap = Costmap::new(&MapFile::load(MAP_FILE).unwrap().map, &params);
    let point = costmap.geometry().centre_of([10, 20]);
    let request = Request::new(Pose::new(point.x, point.y, 0.0), point);
    let error = Planner::default()
        .plan(&costmap, &params, &request)
        .unwrap_err();
    assert!(error.status() == "bad_settings" && error.to_string().contains("missing.yaml"));
    assert_eq!(costmap.cost_at(point), Some(254));
}

#[test]
fn the_expected_costs_have_the_wall_and_the_zones_but_not_the_speck() {
    let geometry = *MapFile::load(MAP_FILE).unwrap().map.geometry();
    let cells = || (0..30).flat_map(|y| (0..40).map(move |x| (x, y)));
    let obstacles = cells().map(|cell| match cell {
        // These are the wall, the keepout mask and the keepout zone. The map's speck is at (6, 24).
        (20, ..12) | (32..36, 22..26) | (30..35, 3..8) => 100,
        _ => 0,
    });
    let map = OccupancyMap::new(geometry, obstacles.collect()).unwrap();
    let mut costs = brute_force_costs(&map, &Params::load(PARAMS_FILE).unwrap());
    for (cell, cost) in cells().zip(&mut costs) {
        let is_in_cost_zone = matches!(cell, (2..10, 2..10));
        if is_in_cost_zone {
            *cost = (*cost).max(120);
        }
    }
    assert_eq!(costs_in_image(COSTS_FILE), costs);
}

#[test]
fn without_ros_a_keepout_filter_needs_keepout_file() {
    let load = |more: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let filter = "filters: [zones], zones.plugin: KeepoutFilter";
        std::fs::write(
            &file,
            format!("/**: {{ros__parameters: {{{filter}, {more}}}}}"),
        )
        .unwrap();
        Params::load(file.path())
    };
    assert!(
        load("")
            .unwrap_err()
            .to_string()
            .contains("give the mask as keepout_file")
    );
    assert!(load(&format!("keepout_file: {MAP_FILE}")).is_ok());
    assert!(load("zones.enabled: false").is_ok());
}
