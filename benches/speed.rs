//! Times the search beside the `pathfinding` crate's A* on the public maps, and prints Markdown.
//! Arguments other than `--bench` choose maps by name.

mod common;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use astar_planner::internal::{Query, read_queries};
use astar_planner::{Costmap, Params, Planner, Request};
use common::{Times, is_chosen, mean, summary, time_pathfinding};
use reference::{Grid, facing_x, load_main_map, public_maps, quantile, reference_params, with};

const MAPS: [&str; 4] = ["depot", "warehouse", "100by100_20", "willow_full"];
/// Each pass answers all of a map's queries in turn, so no query finds its own data in the cache.
const PASSES: usize = 5;

fn main() {
    let Some(folder) = public_maps() else { return };
    let maps: Vec<&str> = MAPS.into_iter().filter(|map| is_chosen(map)).collect();
    for (title, radius) in [("Default inflation", 0.55), ("2 m inflation radius", 2.0)] {
        let params = with(&reference_params(), "inflation_radius", radius);
        let columns: Vec<_> =
            maps.iter().map(|map| measure(&folder.join("ros").join(map), &params, radius < 1.0)).collect();
        print_table(title, &maps, &columns);
    }
}

/// The first row is the one that the others are compared with.
fn measure(folder: &Path, params: &Params, in_full: bool) -> Vec<(&'static str, Times)> {
    let costmap = Costmap::new(&load_main_map(folder), params);
    let queries = read_queries(&folder.join("queries.csv")).unwrap();
    let octile = with(params, "heuristic", "octile");
    let time = |planner: &mut Planner, params: &Params| time_ours(planner, &costmap, params, &queries);

    let mut rows = Vec::new();
    let mut planner = Planner::default();
    if in_full {
        rows.push(("`pathfinding` crate, octile", time_pathfinding(&Grid::new(&costmap, params), &queries)));
    }
    rows.push(("`landmarks:=0`", time(&mut planner, params).0));
    if in_full {
        rows.push(("`landmarks:=0`, octile", time(&mut planner, &octile).0));
    }
    let began = Instant::now();
    planner.prepare(&costmap, params);
    eprintln!("{}: landmarks built in {:.2?}", folder.file_name().unwrap().display(), began.elapsed());
    if in_full {
        rows.push(("landmarks, octile", time(&mut planner, &octile).0));
    }
    let (search, total) = time(&mut planner, params);
    rows.extend([("default", search), ("default, with smoothing", total)]);
    rows
}

/// The times of the search, and of the whole plan: each query's median over the passes.
fn time_ours(planner: &mut Planner, costmap: &Costmap, params: &Params, queries: &[Query]) -> (Times, Times) {
    let mut efforts = vec![Vec::new(); queries.len()];
    for _ in 0..PASSES {
        for (query, efforts) in queries.iter().zip(&mut efforts) {
            black_box(
                planner.plan(costmap, params, &Request::new(facing_x(query.start), query.goal)).unwrap(),
            );
            efforts.push(planner.effort());
        }
    }
    let medians = |part: fn(&astar_planner::Effort) -> std::time::Duration| {
        let median = |efforts: &Vec<_>| {
            quantile(&efforts.iter().map(|e| part(e).as_secs_f64() * 1e3).collect::<Times>(), 0.5)
        };
        efforts.iter().map(median).collect()
    };
    (medians(|effort| effort.search_time), medians(|effort| effort.total_time))
}

fn print_table(title: &str, maps: &[&str], columns: &[Vec<(&str, Times)>]) {
    println!("\n{title}: milliseconds a plan, as mean / median / p99\n");
    println!("| | {} | speed-up |\n|{}", maps.join(" | "), " --- |".repeat(maps.len() + 2));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cells: Vec<String> = columns.iter().map(|column| summary(&column[row].1)).collect();
        let ratios: Vec<f64> =
            columns.iter().map(|column| (mean(&column[0].1) / mean(&column[row].1)).ln()).collect();
        println!("| {name} | {} | {:.1} |", cells.join(" | "), mean(&ratios).exp());
    }
}
