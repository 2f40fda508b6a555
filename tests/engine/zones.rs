//! Keepout, speed and binary filters.

use astar_planner::Pose;
use astar_planner::internal::engine::{FilterInfo, FilterOutput, TransformStamped};

use crate::fixture::{Fixture, barrier, hall, nav2, takes_long_corridor, two_corridors};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, Xy, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{in_frame, occupancy_map, positions};

const KEEPOUT: &str = "zones: {plugin: 'nav2_costmap_2d::KeepoutFilter', filter_info_topic: info}, robot_radius: 0.22";

/// Later areas lie over earlier ones.
fn mask(areas: &[(Area, i8)]) -> astar_planner::OccupancyMap {
    let mut grid = MapMessage::of(&Floor::filled(xy(12.0, 8.0), false));
    for (area, value) in areas {
        area.cells()
            .for_each(|(x, y)| grid.data[(y * 240 + x) as usize] = *value);
    }
    occupancy_map(grid)
}

fn everywhere() -> Area {
    Area::new([0.0, 12.0], [0.0, 8.0])
}

fn info(kind: u8, base: f32, multiplier: f32) -> FilterInfo {
    FilterInfo {
        kind,
        mask_topic: "own_mask".into(),
        base,
        multiplier,
    }
}

fn filtered(map: &Floor, filters: &str) -> Fixture {
    nav2(&format!(
        "{KEEPOUT}, filters: {filters}, margin: {{plugin: 'nav2_costmap_2d::InflationLayer'}}"
    ))
    .with_map(map)
}

fn path_to(fixture: &mut Fixture, x: f64, y: f64) -> Vec<Xy> {
    fixture.step();
    positions(&fixture.compute_path(x, y).unwrap().poses)
}

#[test]
fn a_path_prefers_a_grey_lane_to_its_darker_surround() {
    let mut fixture = filtered(&hall([]), "[zones]");
    let lanes = [
        Area::new([0.5, 1.5], [0.5, 3.5]),
        Area::new([0.5, 11.5], [2.5, 3.5]),
        Area::new([10.5, 11.5], [0.5, 3.5]),
    ];
    fixture.engine.handle_mask(
        "keepout_filter_mask",
        "map",
        mask(&[&[(everywhere(), 80)], &lanes.map(|worker| (worker, 10))[..]].concat()),
    );
    let path = path_to(&mut fixture, 11.0, 1.0);
    assert!(
        path.iter()
            .filter(|point| (3.0..9.0).contains(&point.x))
            .all(|point| point.y >= 2.5)
    );
}

#[test]
fn the_mask_that_the_info_names_is_obeyed_and_can_be_toggled() {
    let mut fixture = filtered(&two_corridors(), "[zones]");
    fixture.run_for(1.0);
    assert_eq!(fixture.status("filter zones"), "waiting_for_mask");
    fixture
        .engine
        .handle_mask("keepout_filter_mask", "map", mask(&[(barrier(7.0), 100)]));
    assert!(takes_long_corridor(&path_to(&mut fixture, 11.0, 1.0)));
    fixture.engine.handle_filter_info(0, info(0, 0.0, 1.0));
    let failure = fixture.compute_path(11.0, 1.0).unwrap_err();
    assert_eq!(failure.status, "waiting_for_mask");
    fixture
        .engine
        .handle_mask("own_mask", "map", mask(&[(barrier(5.0), 100)]));
    for enabled in [true, false, true] {
        fixture.set_param("zones.enabled", enabled.into());
        assert_eq!(
            takes_long_corridor(&path_to(&mut fixture, 11.0, 1.0)),
            enabled
        );
    }
}

#[test]
fn a_filters_zones_are_inflated_only_if_an_inflation_layer_follows_it() {
    let zone = Area::new([5.0, 6.0], [0.0, 3.0]);
    for (filters, clearance) in [("[zones]", 0.0..0.1), ("[zones, margin]", 0.2..1.0)] {
        let mut fixture = filtered(&hall([]), filters);
        fixture
            .engine
            .handle_mask("keepout_filter_mask", "map", mask(&[(zone, 100)]));
        let nearest = path_to(&mut fixture, 11.0, 1.0)
            .iter()
            .map(|&point| zone.distance(point))
            .fold(9.0, f64::min);
        assert!(
            nearest > 0.0 && clearance.contains(&nearest),
            "{filters}: {nearest}"
        );
    }
}

#[test]
fn a_mask_in_another_frame_is_placed_by_tf_and_nothing_is_planned_until_it_is() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.engine.handle_mask(
        "keepout_filter_mask",
        "site",
        mask(&[(Area::new([1.0, 1.4], [0.0, 1.9]), 100)]),
    );
    assert!(
        fixture
            .compute_path(11.0, 1.0)
            .unwrap_err()
            .message
            .contains("\"site\"")
    );
    for (shift, blocks) in [(xy(6.0, 0.0), true), (xy(6.0, 3.0), false)] {
        fixture.engine.handle_transform(&TransformStamped {
            child: "site".into(),
            pose: in_frame("map", shift),
            is_static: true,
        });
        fixture.run_for(0.6);
        assert_eq!(
            takes_long_corridor(&path_to(&mut fixture, 11.0, 1.0)),
            blocks
        );
    }
}

#[test]
fn a_robot_deep_in_a_zone_takes_the_shortest_way_out_round_real_walls_and_stays_out() {
    let (zone, wall) = (
        Area::new([3.0, 8.0], [1.5, 6.5]),
        Area::new([4.0, 4.1], [3.5, 4.5]),
    );
    for is_from_file in [true, false] {
        let mut fixture = filtered(&hall([wall]), "[zones]");
        if is_from_file {
            fixture.set_param("zones.enabled", false.into());
            fixture.set_keepout_mask(&Floor::filled(xy(12.0, 8.0), false).with([zone]));
        } else {
            fixture
                .engine
                .handle_mask("keepout_filter_mask", "map", mask(&[(zone, 100)]));
        }
        fixture.robot = Some(xy(5.0, 4.0));
        let path = path_to(&mut fixture, 11.0, 4.0);
        let inside = path
            .iter()
            .take_while(|&&point| zone.distance(point) == 0.0)
            .count();
        assert!(
            path[inside].x < 3.0
                && (2.1..2.5).contains(&crate::sim::geometry::path_length(&path[..=inside]))
        );
        assert!(
            path[inside..]
                .iter()
                .all(|&point| zone.distance(point) > 0.0)
                && path.iter().all(|&point| wall.distance(point) > 0.18)
        );
        let path: Vec<Pose> = path
            .iter()
            .map(|point| Pose::new(point.x, point.y, 0.0))
            .collect();
        assert_eq!(
            fixture.engine.blocked_ahead("map", &path, f64::INFINITY),
            Some(Vec::new())
        );
        fixture.send_goal(11.0, 4.0);
        fixture.run_for(3.0);
        assert!(!fixture.paths.is_empty() && !fixture.paths.iter().any(Vec::is_empty));
    }
}

#[test]
fn a_robot_at_a_zones_edge_does_not_cross_it_to_get_out() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    fixture.set_keepout_mask(
        &Floor::filled(xy(12.0, 8.0), false).with([Area::new([4.0, 7.0], [0.0, 8.0])]),
    );
    for x in [3.9, 4.2] {
        fixture.robot = Some(xy(x, 4.0));
        fixture.step();
        assert_eq!(
            (
                fixture.compute_path(1.0, 4.0).is_ok(),
                fixture.compute_path(11.0, 4.0).unwrap_err().status
            ),
            (true, "no_valid_path")
        );
    }
}

fn signals_along(fixture: &mut Fixture, xs: &[f64]) -> Vec<FilterOutput> {
    fixture.engine.handle_mask(
        "own_mask",
        "map",
        mask(&[
            (Area::new([3.0, 6.0], [0.0, 8.0]), 60),
            (Area::new([5.0, 6.0], [0.0, 8.0]), -1),
        ]),
    );
    for &x in xs {
        fixture.robot = Some(xy(x, 1.0));
        fixture.run_for(0.2);
    }
    std::mem::take(&mut fixture.filter_outputs)
}

#[test]
fn a_speed_limit_is_published_as_the_robot_enters_and_leaves_its_zone() {
    for (info, limit) in [(info(1, 100.0, -1.0), 40.0), (info(2, 0.0, 0.125), 7.5)] {
        let mut fixture =
            nav2("filters: [slow], slow: {plugin: 'nav2_costmap_2d::SpeedFilter', filter_info_topic: info}")
                .with_map(&hall([]));
        let signal = |limit| FilterOutput::SpeedLimit {
            limit,
            is_percentage: info.kind == 1,
        };
        fixture.engine.handle_filter_info(0, info.clone());
        assert_eq!(
            signals_along(&mut fixture, &[1.0, 3.5, 4.0, 5.5]),
            [signal(limit)]
        );
        assert_eq!(
            signals_along(&mut fixture, &[7.0, 4.0]),
            [signal(0.0), signal(limit)]
        );
        fixture.set_param("slow.enabled", false.into());
        assert_eq!(signals_along(&mut fixture, &[4.0]), [signal(0.0)]);
    }
}

#[test]
fn a_binary_state_flips_where_the_mask_is_over_the_threshold() {
    let filter = "filters: [lamp], lamp: {plugin: 'nav2_costmap_2d::BinaryFilter', filter_info_topic: info, default_state: true}";
    let mut fixture = nav2(filter).with_map(&hall([]));
    fixture.engine.handle_filter_info(0, info(3, 0.0, 1.0));
    assert_eq!(
        signals_along(&mut fixture, &[1.0, 4.0, 5.5, 13.0, 4.0]),
        [true, false, true, false].map(FilterOutput::State)
    );
}
