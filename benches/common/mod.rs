//! Code that the planning benchmarks share: the choice of maps, the baseline that they compare
//! against (the `pathfinding` crate's A*), and the formatting of results.

use std::f64::consts::SQRT_2;
use std::hint::black_box;
use std::time::Instant;

use astar_planner::internal::Query;

use crate::reference::{Cell, Grid, quantile};

/// The planning time of each query, in milliseconds.
pub type TimesMs = Vec<f64>;

/// Whether to run the benchmark on a map. Each command-line argument that is not a flag names a
/// map. If no map is named, all maps are chosen.
pub fn is_chosen(map: &str) -> bool {
    let chosen: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    chosen.is_empty() || chosen.iter().any(|name| name == map)
}

/// Times the `pathfinding` crate's A* with the octile heuristic, once for each query.
pub fn time_pathfinding(grid: &Grid, queries: &[Query]) -> TimesMs {
    /// The crate needs totally ordered costs, so costs are integers, in this many units per cell.
    const UNITS_PER_CELL: f64 = 65536.0;
    let time_query = |query: &Query| {
        let start = grid.cell(query.start);
        let goal = grid.cell(query.goal);
        let successors = |&cell: &Cell| {
            grid.steps(cell)
                .map(|(next, cost)| (next, (cost * UNITS_PER_CELL + 0.5) as u64))
        };
        let octile = |&(x, y): &Cell| {
            let dx = u64::from(x.abs_diff(goal.0));
            let dy = u64::from(y.abs_diff(goal.1));
            dx.max(dy) * UNITS_PER_CELL as u64
                + dx.min(dy) * ((SQRT_2 - 1.0) * UNITS_PER_CELL + 0.5) as u64
        };
        let started = Instant::now();
        black_box(
            pathfinding::prelude::astar(&start, successors, octile, |&cell| cell == goal).unwrap(),
        );
        started.elapsed().as_secs_f64() * 1e3
    };
    queries.iter().map(time_query).collect()
}

/// Formats the times as `mean / median / 99th percentile`.
pub fn format_statistics(times: &TimesMs) -> String {
    [mean(times), quantile(times, 0.5), quantile(times, 0.99)]
        .map(format_number)
        .join(" / ")
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Formats a number with at least two significant digits, but at most four decimal places.
pub fn format_number(value: f64) -> String {
    format!(
        "{value:.*}",
        (1.0 - value.log10().floor()).clamp(0.0, 4.0) as usize
    )
}
