//! Times how long one laser scan takes to become a new costmap snapshot, on a small map and on a
//! map of 100 million cells.

#[path = "../tests/reference/mod.rs"]
mod reference;

use std::f32::consts::TAU;
use std::sync::Arc;
use std::time::Instant;

use astar_planner::internal::{MasterGrid, Observation};
use astar_planner::{Params, Pose};
use reference::{map_of, quantile};

fn main() {
    let [small_ms, large_ms] = [400, 10_000].map(median_ms);
    println!(
        "\nOne scan: {small_ms:.3} ms on 400 x 400 cells, {large_ms:.3} ms on 10,000 x 10,000"
    );
}

/// The median time of 500 scans of 360 beams, on a square map.
fn median_ms(side_cells: i32) -> f64 {
    let map = map_of(side_cells, side_cells, |x, y| x % 100 == 0 && y % 100 < 50);
    let mut live = MasterGrid::new(Arc::new(map), &Params::default());
    // The previous snapshot stays alive while the next one is built, as it does in the node.
    let mut published = live.snapshot();
    let time_scan = |scan_index: u16| {
        // The ranges are between 1 and 2.5 m, and differ from one scan to the next.
        let hit = |beam: u16| {
            let (sin, cos) = (TAU / 360.0 * f32::from(beam)).sin_cos();
            let range = 1.0 + f32::from((beam + 7 * scan_index) % 30) / 20.0;
            [cos * range, sin * range, 0.0].into()
        };
        let started = Instant::now();
        live.observe(Observation {
            time: f64::from(scan_index) / 10.0,
            origin: [8.0, 8.0, 0.2].into(),
            robot: Pose::new(8.0, 8.0, 0.0),
            hits: (0..360).map(hit).collect(),
            ..Observation::default()
        });
        published = live.snapshot();
        started.elapsed().as_secs_f64() * 1e3
    };
    quantile(&(0..500).map(time_scan).collect::<Vec<_>>(), 0.5)
}
