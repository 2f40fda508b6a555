//! Times plans beside the `pathfinding` crate's A* on the public maps, and prints Markdown.
//! Arguments other than `--bench` choose maps by name.

mod common;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use astar_planner::internal::{Query, read_queries};
use astar_planner::{Costmap, Effort, Params, Planner, Point, Request, Sighting, Site};
use common::{Times, is_chosen, mean, short, summary, time_pathfinding};
use reference::{Grid, facing_x, load_main_map, public_maps, quantile, reference_params, with};

const MAPS: [&str; 4] = ["depot", "warehouse", "100by100_20", "willow_full"];
/// Each pass answers all of a map's queries in turn, so no query finds its own data in the cache.
const PASSES: usize = 5;
const BOXES: usize = 50;
/// Metres.
const BOX_SIDE: f64 = 0.5;

fn main() {
    let Some(folder) = public_maps() else { return };
    let maps: Vec<&str> = MAPS.into_iter().filter(|map| is_chosen(map)).collect();
    for (title, radius) in [("Default inflation", 0.55), ("2 m inflation radius", 2.0)] {
        let params = with(&reference_params(), "inflation_radius", radius);
        let columns: Vec<_> = maps
            .iter()
            .map(|map| measure(&folder.join("ros").join(map), &params))
            .collect();
        print_table(title, &maps, &columns);
    }
}

/// The first row is the one that the others are compared with.
fn measure(folder: &Path, params: &Params) -> Vec<(&'static str, Times)> {
    let mut site = Site::new(load_main_map(folder), params).unwrap();
    let (costmap, queries) = (
        site.costmap(),
        read_queries(&folder.join("queries.csv")).unwrap(),
    );
    let (grid, mut planner) = (Grid::new(&costmap, params), Planner::default());
    let whole = |effort: &Effort| effort.total_time;

    let mut rows = vec![(
        "`pathfinding` crate, octile",
        time_pathfinding(&grid, &queries),
    )];
    for (name, heuristic) in [
        ("`landmarks:=0`", "euclidean"),
        ("`landmarks:=0`, octile", "octile"),
    ] {
        let efforts = efforts(
            &mut planner,
            &costmap,
            &with(params, "heuristic", heuristic),
            &queries,
        );
        rows.push((name, medians(&efforts, whole)));
    }
    let began = Instant::now();
    planner.prepare(&costmap, params);
    let built_in = short(began.elapsed().as_secs_f64());
    let plain = efforts(&mut planner, &costmap, params, &queries);
    rows.push(("default", medians(&plain, whole)));
    rows.push((
        "default, the search alone",
        medians(&plain, |effort| effort.search_time),
    ));

    let has_all_ways = |marked: &Costmap| {
        queries
            .iter()
            .all(|query| planner.plan(marked, params, &request(query)).is_ok())
    };
    mark_boxes(&mut site, &grid, has_all_ways);
    let marked = efforts(&mut planner, &site.costmap(), params, &queries);
    rows.push(("default, with 50 boxes marked", medians(&marked, whole)));
    eprintln!(
        "{}: tables built in {built_in} s",
        folder.file_name().unwrap().display()
    );
    rows
}

/// They stand anywhere that the robot can, and may shut doors, as long as the result is accepted.
fn mark_boxes(site: &mut Site, grid: &Grid, mut accepts: impl FnMut(&Costmap) -> bool) {
    let (free, mut rng) = (
        grid.cells(|cell| grid.price(cell).is_some()),
        fastrand::Rng::with_seed(1),
    );
    let mut places = Vec::new();
    while places.len() < BOXES {
        places.push(grid.centre(free[rng.usize(..free.len())]));
        site.clear_marks();
        places.iter().for_each(|&at| mark_box(site, at));
        places.pop_if(|_| !accepts(&site.costmap()));
    }
}

/// It is seen from the inside, so that one reading marks all its faces.
fn mark_box(site: &mut Site, at: Point) {
    let along = (-10..=10).map(|step| f64::from(step) * BOX_SIDE / 20.0);
    let faces = along
        .flat_map(|a| [-BOX_SIDE / 2.0, BOX_SIDE / 2.0].map(|b| [[a, b], [b, a]]))
        .flatten();
    let hits: Vec<_> = faces.map(|[x, y]| [at.x + x, at.y + y, 0.2]).collect();
    site.observe(
        "scan",
        &Sighting::new(0.0, facing_x(at), [at.x, at.y, 0.2]).hits(&hits),
    )
    .unwrap();
}

fn request(query: &Query) -> Request<'static> {
    Request::new(facing_x(query.start), query.goal)
}

/// By query, and then by pass.
fn efforts(
    planner: &mut Planner,
    costmap: &Costmap,
    params: &Params,
    queries: &[Query],
) -> Vec<Vec<Effort>> {
    let mut efforts = vec![Vec::new(); queries.len()];
    for _ in 0..PASSES {
        for (query, efforts) in queries.iter().zip(&mut efforts) {
            black_box(planner.plan(costmap, params, &request(query)).unwrap());
            efforts.push(planner.effort());
        }
    }
    efforts
}

fn medians(efforts: &[Vec<Effort>], part: impl Fn(&Effort) -> Duration) -> Times {
    let times = |passes: &Vec<Effort>| {
        passes
            .iter()
            .map(|effort| part(effort).as_secs_f64() * 1e3)
            .collect::<Times>()
    };
    efforts
        .iter()
        .map(|passes| quantile(&times(passes), 0.5))
        .collect()
}

fn print_table(title: &str, maps: &[&str], columns: &[Vec<(&str, Times)>]) {
    println!("\n{title}: milliseconds a plan, as mean / median / p99\n");
    println!(
        "| | {} | speed-up |\n|{}",
        maps.join(" | "),
        " --- |".repeat(maps.len() + 2)
    );
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cells: Vec<String> = columns
            .iter()
            .map(|column| summary(&column[row].1))
            .collect();
        let ratios: Vec<f64> = columns
            .iter()
            .map(|column| (mean(&column[0].1) / mean(&column[row].1)).ln())
            .collect();
        println!(
            "| {name} | {} | {:.1} |",
            cells.join(" | "),
            mean(&ratios).exp()
        );
    }
}
