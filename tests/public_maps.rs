//! Optimality, smoothness, drives and a closed aisle on the public maps in `ASTAR_PLANNER_MAPS`.

mod reference;
mod sim;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use astar_planner::internal::read_queries;
use astar_planner::{Costmap, Planner, Request};
use libtest_mimic::{Arguments, Trial};
use reference::driving::{Robot, read_drives, request};
use reference::{Grid, facing_x, load_main_map, main_map, reference_params, sharpest_turn, with};

fn main() -> ExitCode {
    let trials = vec![
        trial("batch_matches_the_optimal_costs_of_the_ros_maps", ros_maps),
        trial(
            "batch_matches_the_published_lengths_of_moving_ai",
            moving_ai,
        ),
        trial("smoothed_paths_are_free_cheap_and_gentle", smoothness),
        trial("carts_and_cars_can_drive_their_paths", drives),
        trial(
            "under_nav2s_tree_a_robot_gets_round_a_closed_aisle_of_depot",
            closed_aisle,
        ),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// Without the maps a test is ignored, and fails if it is run all the same.
fn trial(name: &str, test: fn(&Path)) -> Trial {
    let maps = std::env::var_os("ASTAR_PLANNER_MAPS");
    let ignored = maps.is_none();
    let run = move || {
        test(Path::new(&maps.ok_or("ASTAR_PLANNER_MAPS is not set")?));
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(ignored)
}

/// With the stock file's inflation. The follower needs more padding than that has.
fn closed_aisle(maps: &Path) {
    use sim::geometry::{Area, xy};
    use sim::mission::{Mission, Mode, Trouble};
    let depot = sim::building::load_public_building(&maps.join("ros/depot"));
    for seed in 0..5 {
        let mut mission = Mission::plain(Mode::Tree, depot.clone(), xy(16.9, 7.0), xy(16.9, 3.0));
        (mission.seed, mission.troubles) = (seed, vec![Trouble::PoseJitter]);
        mission.params.extend([
            ("inflation_radius", 0.7.into()),
            ("obstacle_lifetime", 0.into()),
        ]);
        mission.add_box(Area::new([16.0, 17.8], [4.9, 5.3]));
        let run = sim::simulation::simulate(&mission);
        assert!(
            run.verdict.is_ok() && run.arrived && run.robot.distance_driven < 20.0,
            "{:?}, {}",
            run.verdict,
            run.robot.distance_driven
        );
    }
}

fn entries(folder: &Path, keep: impl Fn(&PathBuf) -> bool) -> Vec<PathBuf> {
    let entries: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(keep)
        .collect();
    assert!(!entries.is_empty(), "{} has no maps", folder.display());
    entries
}

fn ros_folders(maps: &Path) -> Vec<PathBuf> {
    entries(&maps.join("ros"), |folder| {
        folder.join("queries.csv").exists()
    })
}

fn assert_batch_is_optimal(maps: &Path, map: &Path, queries: &Path) {
    let count = read_queries(queries).unwrap().len();
    for landmarks in [&["-p", "landmarks:=0"][..], &[]] {
        let mut batch = reference::command_line(env!("CARGO_BIN_EXE_astar-planner"));
        batch
            .arg("batch")
            .args([map, queries])
            .arg("--params-file")
            .arg(maps.join("reference.yaml"))
            .args(landmarks);
        let output = batch.output().unwrap();
        let summary = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {summary}", map.display());
        assert!(
            summary.contains(&format!("{count} at the known optimum")),
            "{summary}"
        );
    }
}

fn ros_maps(maps: &Path) {
    for folder in ros_folders(maps) {
        assert_batch_is_optimal(maps, &main_map(&folder), &folder.join("queries.csv"));
    }
}

fn moving_ai(maps: &Path) {
    for scenarios in entries(&maps.join("movingai"), |file| {
        file.extension().is_some_and(|e| e == "scen")
    }) {
        assert_batch_is_optimal(maps, &scenarios.with_extension(""), &scenarios);
    }
}

fn drives(maps: &Path) {
    let mut ratios = Vec::new();
    for folder in entries(&maps.join("ros"), |folder| folder.join("cart.csv").exists()) {
        let map = load_main_map(&folder);
        for (name, robot) in Robot::public() {
            let (params, mut planner) = (robot.params(), Planner::default());
            let costmap = Costmap::new(&map, &params);
            for (ends, known_length) in read_drives(&folder.join(name).with_extension("csv")) {
                let plan = planner
                    .plan(&costmap, &params, &request(ends))
                    .map_err(|error| error.to_string());
                let length = plan
                    .and_then(|plan| robot.check(&map, &plan.poses, ends).map(|()| plan.length));
                ratios.push(
                    length.unwrap_or_else(|fault| panic!("{name}, {ends:?}: {fault}"))
                        / known_length,
                );
            }
        }
    }
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;
    println!(
        "{} drives, {mean:.3} times the known length on average",
        ratios.len()
    );
    assert!(mean <= 1.05);
}

fn smoothness(maps: &Path) {
    // Landmarks change which of the equally cheap cell paths is found.
    for landmarks in [0, 16] {
        assert_smooth(maps, landmarks);
    }
}

fn assert_smooth(maps: &Path, landmarks: i32) {
    let (params, mut planner) = (
        with(&reference_params(), "landmarks", landmarks),
        Planner::default(),
    );
    let (mut ratios, mut gentle) = (Vec::new(), 0);
    for folder in ros_folders(maps) {
        let costmap = Costmap::new(&load_main_map(&folder), &params);
        let grid = Grid::new(&costmap, &params);
        planner.prepare(&costmap, &params);
        for query in read_queries(&folder.join("queries.csv")).unwrap() {
            let plan = planner
                .plan(
                    &costmap,
                    &params,
                    &Request::new(facing_x(query.start), query.goal),
                )
                .unwrap();
            let cost = grid
                .path_cost(&plan.poses)
                .unwrap_or_else(|| panic!("{query:?} touches a blocked cell"));
            ratios.push(cost / plan.grid_cost);
            gentle += usize::from(sharpest_turn(&plan.poses) <= 20.0);
        }
    }
    let (worst, mean) = (
        ratios.iter().copied().fold(0.0, f64::max),
        ratios.iter().sum::<f64>() / ratios.len() as f64,
    );
    println!(
        "landmarks:={landmarks}, {} paths: cost ratio {mean:.4} on average, {worst:.4} at worst; {gentle} turn at most 20°",
        ratios.len()
    );
    assert!(worst <= 1.005 && mean <= 0.985 && gentle * 10 >= ratios.len() * 9);
}
