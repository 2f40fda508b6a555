//! Times plans for a round robot on the public maps, and prints Markdown tables. The baseline is
//! the `pathfinding` crate's A*. Arguments other than `--bench` choose maps by name.

mod common;
#[path = "../tests/reference/mod.rs"]
mod reference;

use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

use astar_planner::internal::{Query, read_queries};
use astar_planner::{Costmap, Effort, Params, Planner, Point, Request, Sighting, Site};
use common::{TimesMs, format_number, format_statistics, is_chosen, mean, time_pathfinding};
use reference::{Grid, facing_x, load_main_map, public_maps, quantile, reference_params, with};

const MAPS: [&str; 4] = ["depot", "warehouse", "100by100_20", "willow_full"];
/// How many times each query is planned. Each pass plans all of a map's queries in turn, so that
/// no query finds its own data still in the CPU's cache.
const PASSES: usize = 5;
/// How many box-shaped obstacles, which are not on the map, are marked for the table's last rows.
const BOX_COUNT: usize = 50;
/// The length of a box's side.
const BOX_SIDE_M: f64 = 0.5;

fn main() {
    let Some(folder) = public_maps() else { return };
    let maps: Vec<&str> = MAPS.into_iter().filter(|map| is_chosen(map)).collect();
    for (title, inflation_radius_m) in [("Default inflation", 0.55), ("2 m inflation radius", 2.0)]
    {
        let params = with(&reference_params(), "inflation_radius", inflation_radius_m);
        let columns: Vec<_> = maps
            .iter()
            .map(|map| measure_map(&folder.join("ros").join(map), &params))
            .collect();
        print_table(title, &maps, &columns);
    }
}

/// Measures one map, which is one column of the table. Returns each row's title and times. The
/// first row is the baseline.
fn measure_map(folder: &Path, params: &Params) -> Vec<(&'static str, TimesMs)> {
    let mut site = Site::new(load_main_map(folder), params).unwrap();
    let costmap = site.costmap();
    let queries = read_queries(&folder.join("queries.csv")).unwrap();
    let grid = Grid::new(&costmap, params);
    let mut planner = Planner::default();
    let total_time = |effort: &Effort| effort.total_time;

    let mut rows = vec![(
        "`pathfinding` crate, octile",
        time_pathfinding(&grid, &queries),
    )];
    // The planner has no landmarks until `prepare` builds their tables.
    for (name, heuristic) in [
        ("`landmarks:=0`", "euclidean"),
        ("`landmarks:=0`, octile", "octile"),
    ] {
        let efforts = plan_queries(
            &mut planner,
            &costmap,
            &with(params, "heuristic", heuristic),
            &queries,
        );
        rows.push((name, median_times(&efforts, total_time)));
    }
    let started = Instant::now();
    planner.prepare(&costmap, params);
    let build_time_s = format_number(started.elapsed().as_secs_f64());
    let with_landmarks = plan_queries(&mut planner, &costmap, params, &queries);
    rows.push(("default", median_times(&with_landmarks, total_time)));
    rows.push((
        "default, the search alone",
        median_times(&with_landmarks, |effort| effort.search_time),
    ));

    let every_query_has_a_path = |marked: &Costmap| {
        queries
            .iter()
            .all(|query| planner.plan(marked, params, &request(query)).is_ok())
    };
    mark_boxes(&mut site, &grid, every_query_has_a_path);
    let with_boxes = plan_queries(&mut planner, &site.costmap(), params, &queries);
    rows.push((
        "default, with 50 boxes marked",
        median_times(&with_boxes, total_time),
    ));
    site.prepare(&mut planner, params);
    let with_box_tables = plan_queries(&mut planner, &site.costmap(), params, &queries);
    rows.push((
        "the same, with tables for the boxes",
        median_times(&with_box_tables, total_time),
    ));
    eprintln!(
        "{}: tables built in {build_time_s} s",
        folder.file_name().unwrap().display()
    );
    rows
}

/// Marks `BOX_COUNT` boxes at random places where the robot could stand. A box may block a door. If
/// `accepts` returns false for the costmap with a new box, another place is tried for that box.
fn mark_boxes(site: &mut Site, grid: &Grid, mut accepts: impl FnMut(&Costmap) -> bool) {
    let free_cells = grid.cells(|cell| grid.price(cell).is_some());
    let mut rng = fastrand::Rng::with_seed(1);
    let mut places = Vec::new();
    while places.len() < BOX_COUNT {
        places.push(grid.centre(free_cells[rng.usize(..free_cells.len())]));
        site.clear_marks();
        for &place in &places {
            mark_box(site, place);
        }
        places.pop_if(|_| !accepts(&site.costmap()));
    }
}

/// Marks one box. The sensor is placed at the box's centre, so that one observation marks all four
/// sides.
fn mark_box(site: &mut Site, centre: Point) {
    let offsets = (-10..=10).map(|step| f64::from(step) * BOX_SIDE_M / 20.0);
    let perimeter = offsets
        .flat_map(|a| [-BOX_SIDE_M / 2.0, BOX_SIDE_M / 2.0].map(|b| [[a, b], [b, a]]))
        .flatten();
    let hits: Vec<_> = perimeter
        .map(|[x, y]| [centre.x + x, centre.y + y, 0.2])
        .collect();
    site.observe(
        "scan",
        &Sighting::new(0.0, facing_x(centre), [centre.x, centre.y, 0.2]).hits(&hits),
    )
    .unwrap();
}

fn request(query: &Query) -> Request<'static> {
    Request::new(facing_x(query.start), query.goal)
}

/// Plans every query `PASSES` times. Returns the planner's statistics, by query and then by pass.
fn plan_queries(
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

/// For each query, the median over the passes of the duration that `duration_of` selects.
fn median_times(efforts: &[Vec<Effort>], duration_of: impl Fn(&Effort) -> Duration) -> TimesMs {
    let times = |passes: &Vec<Effort>| {
        passes
            .iter()
            .map(|effort| duration_of(effort).as_secs_f64() * 1e3)
            .collect::<TimesMs>()
    };
    efforts
        .iter()
        .map(|passes| quantile(&times(passes), 0.5))
        .collect()
}

/// Prints a table with a column for each map. A row's speed-up is the geometric mean, over the
/// maps, of the baseline's mean time divided by that row's mean time.
fn print_table(title: &str, maps: &[&str], columns: &[Vec<(&str, TimesMs)>]) {
    println!("\n{title}: milliseconds a plan, as mean / median / p99\n");
    println!(
        "| | {} | speed-up |\n|{}",
        maps.join(" | "),
        " --- |".repeat(maps.len() + 2)
    );
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cells: Vec<String> = columns
            .iter()
            .map(|column| format_statistics(&column[row].1))
            .collect();
        let log_speed_ups: Vec<f64> = columns
            .iter()
            .map(|column| (mean(&column[0].1) / mean(&column[row].1)).ln())
            .collect();
        println!(
            "| {name} | {} | {:.1} |",
            cells.join(" | "),
            mean(&log_speed_ups).exp()
        );
    }
}
