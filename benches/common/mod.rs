//! What the benchmarks share: the peer that they are measured beside, and their numbers.

use std::f64::consts::SQRT_2;
use std::hint::black_box;
use std::time::Instant;

use astar_planner::internal::Query;

use crate::reference::{Cell, Grid, quantile};

/// Milliseconds for each query.
pub type Times = Vec<f64>;

/// The arguments that are no flags.
pub fn is_chosen(map: &str) -> bool {
    let chosen: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    chosen.is_empty() || chosen.iter().any(|name| name == map)
}

pub fn time_pathfinding(grid: &Grid, queries: &[Query]) -> Times {
    const SCALE: f64 = 65536.0;
    let time = |query: &Query| {
        let (start, goal) = (grid.cell(query.start), grid.cell(query.goal));
        let steps = |&cell: &Cell| {
            grid.steps(cell)
                .map(|(next, cost)| (next, (cost * SCALE + 0.5) as u64))
        };
        let octile = |&(x, y): &Cell| {
            let (dx, dy) = (u64::from(x.abs_diff(goal.0)), u64::from(y.abs_diff(goal.1)));
            dx.max(dy) * SCALE as u64 + dx.min(dy) * ((SQRT_2 - 1.0) * SCALE + 0.5) as u64
        };
        let began = Instant::now();
        black_box(
            pathfinding::prelude::astar(&start, steps, octile, |&cell| cell == goal).unwrap(),
        );
        began.elapsed().as_secs_f64() * 1e3
    };
    queries.iter().map(time).collect()
}

/// The mean, the median and the 99th percentile.
pub fn summary(times: &Times) -> String {
    [mean(times), quantile(times, 0.5), quantile(times, 0.99)]
        .map(short)
        .join(" / ")
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Two significant digits or more.
pub fn short(value: f64) -> String {
    format!(
        "{value:.*}",
        (1.0 - value.log10().floor()).clamp(0.0, 4.0) as usize
    )
}
