//! Times plans for three robots with a footprint (a cart and two cars), and prints a Markdown
//! table. The baseline is the `pathfinding` crate's A*, which plans for a round robot between the
//! same points. A second table shows what an opening costs that is too tight for the robot.
//! Arguments other than `--bench` choose maps by name, and `openings` chooses the second table.

mod common;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::path::Path;

use astar_planner::internal::read_queries;
use astar_planner::{Costmap, Planner};
use common::{TimesMs, format_number, format_statistics, is_chosen, mean, time_pathfinding};
use reference::driving::{Robot, cusps, read_drives, request};
use reference::halls::{Hall, Opening, wide_robot};
use reference::{Grid, load_main_map, public_maps, quantile, reference_params};

/// The public maps that have queries for these robots.
const MAPS: [&str; 3] = ["depot", "warehouse", "willow_full"];
/// How many times each query is planned. The median of its times is used.
const PASSES: usize = 3;

fn main() {
    if let Some(folder) = public_maps()
        && MAPS.into_iter().any(is_chosen)
    {
        measure_public_maps(&folder);
    }
    if is_chosen("openings") {
        measure_false_openings();
    }
}

/// Compares a plan round a false opening with the same plan when that opening is bricked up.
fn measure_false_openings() {
    println!("\nFalse openings: milliseconds a plan, and expansions\n");
    println!("| | | open | bricked up | ratio |\n|{}", " --- |".repeat(5));
    let door = Opening::Door { width: 0.9 };
    let dog_leg = Opening::DogLeg { width: 0.8 };
    let cases = [
        ("door", door, "wide robot", wide_robot()),
        ("dog-leg", dog_leg, "cart", Robot::cart()),
        ("dog-leg", dog_leg, "car", Robot::car()),
        (
            "dog-leg",
            dog_leg,
            "reversing car",
            Robot::car().reversing(),
        ),
    ];
    for (opening_name, opening, robot_name, robot) in cases {
        let hall = Hall::with_gate(opening);
        let (open_ms, open_expansions) = time_hall(&hall, &robot);
        let (bricked_ms, bricked_expansions) = time_hall(&hall.bricked_up(), &robot);
        println!(
            "| {opening_name} | {robot_name} | {} ({open_expansions}) | {} ({bricked_expansions}) | {} |",
            format_number(open_ms),
            format_number(bricked_ms),
            format_number(open_ms / bricked_ms)
        );
    }
}

/// The median time in milliseconds of a plan across a hall, and the plan's expansions.
fn time_hall(hall: &Hall, robot: &Robot) -> (f64, u64) {
    let params = robot.params();
    let costmap = Costmap::new(&hall.map(), &params);
    let mut planner = Planner::default();
    let mut times_ms = TimesMs::new();
    for _ in 0..PASSES {
        planner
            .plan(&costmap, &params, &request(hall.ends()))
            .unwrap();
        times_ms.push(planner.effort().total_time.as_secs_f64() * 1e3);
    }
    (quantile(&times_ms, 0.5), planner.effort().expansions)
}

fn measure_public_maps(folder: &Path) {
    println!("\nDrives: milliseconds a plan, as mean / median / p99\n");
    println!(
        "| | | ours | `pathfinding`, round | ratio | length / known | cusps |\n|{}",
        " --- |".repeat(7)
    );
    let ratios: Vec<f64> = MAPS
        .into_iter()
        .filter(|map| is_chosen(map))
        .flat_map(|map| measure_map(&folder.join("ros"), map))
        .collect();
    println!(
        "\nThe ratios' geometric mean is {:.2}.",
        mean(&ratios.iter().map(|ratio| ratio.ln()).collect::<Vec<_>>()).exp()
    );
}

/// Measures one map, and prints a table row for each robot. Returns, for each robot, our mean
/// planning time divided by the baseline's.
fn measure_map(maps_folder: &Path, map_name: &str) -> [f64; 3] {
    let map = load_main_map(&maps_folder.join(map_name));
    let round_params = reference_params();
    let grid = Grid::new(&Costmap::new(&map, &round_params), &round_params);
    Robot::public().map(|(robot_name, robot)| {
        let file = maps_folder
            .join(map_name)
            .join(robot_name)
            .with_extension("csv");
        let params = robot.params();
        let costmap = Costmap::new(&map, &params);
        let queries = read_drives(&file);
        let mut planner = Planner::default();
        let mut our_ms = Vec::new();
        let mut baseline_ms = Vec::new();
        let mut length_ratios = Vec::new();
        let mut cusp_counts = Vec::new();
        for _ in 0..PASSES {
            // `known_length` is the length of a path that the robot is known to be able to drive.
            let time_query = |&(ends, known_length): &_| {
                let plan = planner.plan(&costmap, &params, &request(ends)).unwrap();
                length_ratios.push(plan.length / known_length);
                cusp_counts.push(cusps(&plan.poses) as f64);
                planner.effort().total_time.as_secs_f64() * 1e3
            };
            our_ms.push(queries.iter().map(time_query).collect());
            baseline_ms.push(time_pathfinding(&grid, &read_queries(&file).unwrap()));
        }
        // Each query counts with its median time over the passes.
        let [our_ms, baseline_ms] = [our_ms, baseline_ms].map(|passes: Vec<TimesMs>| {
            (0..queries.len())
                .map(|i| quantile(&passes.iter().map(|pass| pass[i]).collect::<TimesMs>(), 0.5))
                .collect::<TimesMs>()
        });
        let ratio = mean(&our_ms) / mean(&baseline_ms);
        let length_ratio = mean(&length_ratios);
        let mean_cusps = mean(&cusp_counts);
        println!(
            "| {map_name} | {robot_name} | {} | {} | {} | {length_ratio:.3} | {mean_cusps:.1} |",
            format_statistics(&our_ms),
            format_statistics(&baseline_ms),
            format_number(ratio)
        );
        ratio
    })
}
