//! Whether the engine's paths keep to mapped space.

use astar_planner::{Geometry, OccupancyMap, Pose, Value};

use crate::fixture::{Fixture, hall};

const CART: &str = "[[0.5, 0.3], [0.5, -0.3], [-0.5, -0.3], [-0.5, 0.3]]";

/// A map of 12 × 12 m. A strip from x = 5 m to 7 m is unknown, except at the top. `revision`
/// changes one cell in a corner.
fn map_with_unknown_strip(revision: usize) -> OccupancyMap {
    let mut data = vec![0; 240 * 240];
    for row in data.chunks_mut(240).take(220) {
        row[100..140].fill(-1);
    }
    data[239 * 240 + revision] = 100;
    OccupancyMap::new(
        Geometry::new(240, 240, 0.05, Pose::default()).unwrap(),
        data,
    )
    .unwrap()
}

#[test]
fn a_path_takes_the_short_cut_through_unknown_space_only_while_the_map_keeps_changing() {
    let cart = ("footprint", CART.into());
    assert_short_cut_follows_map_activity(&[]);
    assert_short_cut_follows_map_activity(std::slice::from_ref(&cart));
    assert_short_cut_follows_map_activity(&[cart, ("motion_model", "differential".into())]);
}

fn assert_short_cut_follows_map_activity(robot: &[(&str, Value)]) {
    let mut fixture = Fixture::new(&hall([]), robot);
    let takes_short_cut = |fixture: &mut Fixture| {
        let action_path = fixture.compute_path(11.0, 1.0).unwrap();
        fixture.run_for(1.1);
        let is_short = fixture.path().iter().all(|point| point.y < 2.0);
        assert_eq!(action_path.unknown_length > 1.0, is_short);
        is_short
    };
    fixture
        .engine
        .handle_map(0, "map", map_with_unknown_strip(0));
    fixture.send_goal(11.0, 1.0);
    assert!(!takes_short_cut(&mut fixture));

    for revision in 1..4 {
        fixture.run_for(5.0);
        fixture
            .engine
            .handle_map(0, "map", map_with_unknown_strip(revision));
        fixture.step();
    }
    assert!(takes_short_cut(&mut fixture));

    fixture.run_for(40.0);
    assert!(!takes_short_cut(&mut fixture));
}

#[test]
fn a_search_for_the_mapped_route_that_runs_out_of_time_does_not_give_the_short_cut() {
    let mut statuses = Vec::new();
    // The time runs out in the first search, then in the second, and at last in neither.
    for step in 0..40 {
        let cart = [
            ("footprint", CART.into()),
            ("motion_model", "differential".into()),
        ];
        let mut fixture = Fixture::new(&hall([]), &cart);
        fixture
            .engine
            .handle_map(0, "map", map_with_unknown_strip(0));
        fixture.step();
        fixture.seconds_per_batch = 0.8_f64.powi(step) * 2.0;
        match fixture.compute_path(11.0, 1.0) {
            Ok(plan) => {
                assert!(plan.unknown_length <= 1.0, "{plan}");
                statuses.push("ok");
            }
            Err(error) if error.message.contains("prefer_mapped_routes") => {
                assert_eq!(error.status, "timeout");
                statuses.push("no time for the mapped route");
            }
            Err(error) => assert_eq!(error.status, "timeout"),
        }
    }
    statuses.dedup();
    assert_eq!(statuses, ["no time for the mapped route", "ok"]);
}

#[test]
fn a_short_cut_is_replaced_even_if_the_first_search_for_the_mapped_route_runs_out_of_time() {
    let cart = [
        ("footprint", CART.into()),
        ("motion_model", "differential".into()),
    ];
    let mut fixture = Fixture::new(&hall([]), &cart);
    for revision in 0..4 {
        fixture.run_for(5.0);
        fixture
            .engine
            .handle_map(0, "map", map_with_unknown_strip(revision));
        fixture.step();
    }
    let takes_short_cut =
        |fixture: &mut Fixture| fixture.compute_path(11.0, 1.0).unwrap().unknown_length > 1.0;
    assert!(takes_short_cut(&mut fixture));

    fixture.run_for(40.0);
    fixture.seconds_per_batch = 3.0;
    assert!(takes_short_cut(&mut fixture));
    fixture.seconds_per_batch = 0.0;
    fixture.run_for(5.0);
    assert!(!takes_short_cut(&mut fixture));
}
