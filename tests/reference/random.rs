//! Random maps and settings, for the property tests.

use astar_planner::{Geometry, OccupancyMap, Params, Pose};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::params;

pub fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Walls, probable walls, unknown areas and noise, on maps that may span many tiles.
pub fn maps(max_side: usize) -> impl Strategy<Value = OccupancyMap> {
    let boxes = vec(
        (
            any::<[Index; 2]>(),
            1..30usize,
            1..30usize,
            select(&[100i8, 100, 65, 64, -1, 0]),
        ),
        0..12,
    );
    let origin = (-50.0..50.0, -50.0..50.0, -3.2..3.2).prop_map(|(x, y, yaw)| Pose::new(x, y, yaw));
    let noise = prop_oneof![vec(any::<Index>(), 0..10), vec(any::<Index>(), 0..300)];
    (1..max_side, 1..max_side, boxes, noise, origin).prop_map(
        |(width, height, boxes, noise, origin)| {
            let mut data = vec![0; width * height];
            for ([x, y], across, up, value) in boxes {
                let (x, y) = (x.index(width), y.index(height));
                for row in data.chunks_mut(width).skip(y).take(up) {
                    row[x..width.min(x + across)].fill(value);
                }
            }
            for spot in noise {
                *spot.get_mut(&mut data) = 100;
            }
            OccupancyMap::new(Geometry::new(width, height, 0.05, origin).unwrap(), data).unwrap()
        },
    )
}

/// Every option that keeps the search optimal.
pub fn options() -> impl Strategy<Value = Params> {
    let search = select(&[
        (8, "euclidean"),
        (8, "octile"),
        (8, "euclidean"),
        (4, "manhattan"),
        (4, "octile"),
    ]);
    let inflation = (
        select(&[0.0, 0.0, 0.06, 0.12]),
        select(&[0.0, 0.1, 0.3, 2.0]),
        0.0..10.0,
    );
    let multiplier = prop_oneof![select(&[0.0, 2.0, 100.0]), 0.0..10.0];
    (search, inflation, multiplier, any::<bool>(), 0..=32).prop_map(
        |(
            (connectivity, heuristic),
            (robot, radius, decay),
            multiplier,
            allow_unknown,
            landmarks,
        )| {
            params(&[
                ("connectivity", connectivity.into()),
                ("heuristic", heuristic.into()),
                ("robot_radius", robot.into()),
                ("footprint_padding", 0.into()),
                ("inflation_radius", radius.into()),
                ("cost_scaling_factor", f64::into(decay)),
                ("cost_travel_multiplier", multiplier.into()),
                ("allow_unknown", allow_unknown.into()),
                ("prefer_mapped_routes", false.into()),
                ("landmarks", i32::into(landmarks)),
                ("tolerance", 0.into()),
                ("max_planning_time", 0.into()),
            ])
        },
    )
}
