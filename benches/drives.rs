//! Times plans for a cart and two cars beside the `pathfinding` crate's A* for a round robot
//! between the same points, and prints Markdown. Arguments other than `--bench` choose maps by name.

mod common;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::path::Path;

use astar_planner::internal::read_queries;
use astar_planner::{Costmap, Planner};
use common::{Times, is_chosen, mean, short, summary, time_pathfinding};
use reference::driving::{Robot, cusps, read_drives, request};
use reference::{Grid, load_main_map, public_maps, quantile, reference_params};

const MAPS: [&str; 3] = ["depot", "warehouse", "willow_full"];
const PASSES: usize = 3;

fn main() {
    let Some(folder) = public_maps() else { return };
    println!("\nDrives: milliseconds a plan, as mean / median / p99\n");
    println!(
        "| | | ours | `pathfinding`, round | ratio | length / known | cusps |\n|{}",
        " --- |".repeat(7)
    );
    let ratios: Vec<f64> = MAPS
        .into_iter()
        .filter(|map| is_chosen(map))
        .flat_map(|map| measure(&folder.join("ros"), map))
        .collect();
    println!(
        "\nThe ratios' geometric mean is {:.2}.",
        mean(&ratios.iter().map(|ratio| ratio.ln()).collect::<Times>()).exp()
    );
}

/// Prints a row for each robot, and returns our mean times over the peer's.
fn measure(maps: &Path, name: &str) -> [f64; 3] {
    let (map, round) = (load_main_map(&maps.join(name)), reference_params());
    let grid = Grid::new(&Costmap::new(&map, &round), &round);
    Robot::public().map(|(kind, robot)| {
        let (file, params) = (
            maps.join(name).join(kind).with_extension("csv"),
            robot.params(),
        );
        let (costmap, drives, mut planner) = (
            Costmap::new(&map, &params),
            read_drives(&file),
            Planner::default(),
        );
        let (mut ours, mut theirs, mut lengths, mut turns) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for _ in 0..PASSES {
            let time = |&(ends, known_length): &_| {
                let plan = planner.plan(&costmap, &params, &request(ends)).unwrap();
                lengths.push(plan.length / known_length);
                turns.push(cusps(&plan.poses) as f64);
                planner.effort().total_time.as_secs_f64() * 1e3
            };
            ours.push(drives.iter().map(time).collect());
            theirs.push(time_pathfinding(&grid, &read_queries(&file).unwrap()));
        }
        let [ours, theirs] = [ours, theirs].map(|passes: Vec<Times>| {
            (0..drives.len())
                .map(|i| quantile(&passes.iter().map(|pass| pass[i]).collect::<Times>(), 0.5))
                .collect::<Times>()
        });
        let ratio = mean(&ours) / mean(&theirs);
        let (length, cusps) = (mean(&lengths), mean(&turns));
        println!(
            "| {name} | {kind} | {} | {} | {} | {length:.2} | {cusps:.1} |",
            summary(&ours),
            summary(&theirs),
            short(ratio)
        );
        ratio
    })
}
