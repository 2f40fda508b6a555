//! Times one scan, from its beams to a new snapshot, on a small map and on 100 million cells.

#[path = "../tests/reference/mod.rs"]
mod reference;

use std::f32::consts::TAU;
use std::sync::Arc;
use std::time::Instant;

use astar_planner::internal::{MasterGrid, Observation};
use astar_planner::{Params, Pose};
use reference::{map_of, quantile};

fn main() {
    let [small, large] = [400, 10_000].map(median_ms);
    println!("\nOne scan: {small:.3} ms on 400 x 400 cells, {large:.3} ms on 10,000 x 10,000");
}

fn median_ms(side: i32) -> f64 {
    let map = map_of(side, side, |x, y| x % 100 == 0 && y % 100 < 50);
    let mut live = MasterGrid::new(Arc::new(map), &Params::default());
    // The node holds on to the last snapshot in the same way.
    let mut published = live.snapshot();
    let time = |number: u16| {
        let hit = |beam: u16| {
            let ((sin, cos), range) = (
                (TAU / 360.0 * f32::from(beam)).sin_cos(),
                1.0 + f32::from((beam + 7 * number) % 30) / 20.0,
            );
            [cos * range, sin * range, 0.0].into()
        };
        let began = Instant::now();
        live.observe(&Observation {
            time: f64::from(number) / 10.0,
            origin: [8.0, 8.0, 0.2].into(),
            robot: Pose::new(8.0, 8.0, 0.0),
            hits: (0..360).map(hit).collect(),
            ..Observation::default()
        });
        published = live.snapshot();
        began.elapsed().as_secs_f64() * 1e3
    };
    quantile(&(0..500).map(time).collect::<Vec<_>>(), 0.5)
}
