//! Rolling windows, and costmaps that grow beyond their map.

use astar_planner::internal::engine::Worker;
use astar_planner::{Geometry, OccupancyMap, Patch, Pose, Value};
use fastrand::Rng;

use crate::fixture::{Fixture, hall};
use crate::reference::params;
use crate::sim::floor::Floor;
use crate::sim::geometry::xy;

fn rolling_window(side_m: i32) -> Vec<(&'static str, Value)> {
    vec![
        ("rolling_window", true.into()),
        ("width", side_m.into()),
        ("height", side_m.into()),
    ]
}

fn cell_count(fixture: &Fixture) -> usize {
    let geometry = fixture.engine.snapshot().unwrap().costmap.geometry();
    geometry.width() * geometry.height()
}

#[test]
fn a_rolling_window_grows_to_a_distant_waypoint_with_allow_outside_map() {
    let mut values = rolling_window(50);
    values.push(("allow_outside_map", true.into()));
    let mut fixture = Fixture::without_map(params(&values));
    fixture.robot = Some(xy(0.0, 0.0));
    fixture.step();
    assert_eq!(cell_count(&fixture), 500 * 500);
    assert!(fixture.compute_path(-120.0, 5.0).unwrap().length > 120.0);

    fixture.send_goal(120.0, 0.0);
    for metres in 0..15 {
        fixture.robot = Some(xy(f64::from(metres), 0.0));
        fixture.run_for(1.0);
    }
    assert!(
        fixture
            .paths
            .iter()
            .all(|path| path.last() == Some(&xy(120.0, 0.0)))
    );
}

#[test]
fn the_costmap_shrinks_again_once_a_distant_goal_has_ended() {
    for is_action in [false, true] {
        let mut fixture = Fixture::new(&hall([]), &[("allow_outside_map", true.into())]);
        let usual_cell_count = cell_count(&fixture);
        if is_action {
            fixture.compute_path(60.0, 60.0).unwrap_err();
        } else {
            fixture.send_goal(60.0, 60.0);
            fixture.run_for(12.0);
        }
        assert!(cell_count(&fixture) > 10 * usual_cell_count);

        fixture.send_goal(11.0, 1.0);
        fixture.paths.clear();
        fixture.run_for(12.0);
        assert_eq!(cell_count(&fixture), usual_cell_count);
        assert!(fixture.paths.iter().all(|path| !path.is_empty()));
    }
}

#[test]
fn the_costmap_does_not_shrink_while_a_client_checks_its_path_to_a_distant_goal() {
    let open_floor = Floor::filled(xy(4.0, 4.0), false);
    let mut fixture = Fixture::new(&open_floor, &[("allow_outside_map", true.into())]);
    let path = fixture.compute_path(20.0, 1.0).unwrap().poses;
    for _ in 0..15 {
        fixture.run_for(1.0);
        let blocked = fixture.engine.blocked_ahead("map", &path, f64::INFINITY);
        assert_eq!(blocked, Some(Vec::new()));
    }
}

/// An empty map of 30 × 30 m and 0.05 m cells, which is turned around its corner at (0, -10).
fn turned_map(yaw: f64) -> OccupancyMap {
    let geometry = Geometry::new(600, 600, 0.05, Pose::new(0.0, -10.0, yaw)).unwrap();
    OccupancyMap::new(geometry, vec![0; 600 * 600]).unwrap()
}

#[test]
fn under_a_rolling_window_only_a_patch_near_the_path_stops_the_robot() {
    for yaw in [0.0, 0.3_f64] {
        for (patch_at, is_on_path) in [
            (xy(20.0, 15.0), false),
            (xy(8.0, 3.0), false),
            (xy(8.0, 1.0), true),
        ] {
            let mut fixture = Fixture::without_map(params(&rolling_window(14)));
            fixture.engine.handle_map(0, "map", turned_map(yaw));
            fixture.robot = Some(xy(5.0, 1.0));
            fixture.step();
            fixture.send_goal(11.0, 1.0);
            fixture.job_duration =
                Box::new(|worker| if worker == Worker::Costmap { 0.6 } else { 0.0 });

            let in_map = nalgebra::Rotation2::new(-yaw) * (patch_at - xy(0.0, -10.0)) / 0.05;
            let patch = Patch {
                corner: [in_map.x as i32, in_map.y as i32],
                size: [2, 2],
                data: vec![100; 4],
            };
            fixture.engine.handle_map_update(0, "map", patch);
            fixture.run_for(0.2);
            assert_eq!(fixture.path().is_empty(), is_on_path, "{yaw}, {patch_at}");
        }
    }
}

#[test]
fn after_moves_and_patches_a_rolling_window_has_the_costs_of_a_new_one() {
    let mut rng = Rng::with_seed(1);
    for yaw in [0.0, 0.3] {
        let window_at = |map: &OccupancyMap, robot| {
            let mut fixture = Fixture::without_map(params(&rolling_window(6)));
            fixture.engine.handle_map(0, "map", map.clone());
            fixture.robot = Some(robot);
            fixture.step();
            fixture
        };
        let empty_map = turned_map(yaw);
        let mut data = empty_map.data().to_vec();
        let mut robot = xy(3.0, -6.0);
        let mut fixture = window_at(&empty_map, robot);
        for _ in 0..30 {
            robot = xy(if robot.x > 3.0 { 2.0 } else { 4.0 }, -6.0)
                + xy(rng.f64() - 0.5, 2.0 * rng.f64());
            fixture.robot = Some(robot);
            for _ in 0..5 {
                let corner = [rng.i32(0..200), rng.i32(0..200)];
                let value = [100, 100, 0][rng.usize(..3)];
                for row in data.chunks_mut(600).skip(corner[1] as usize).take(9) {
                    row[corner[0] as usize..][..7].fill(value);
                }
                let patch = Patch {
                    corner,
                    size: [7, 9],
                    data: vec![value; 63],
                };
                fixture.engine.handle_map_update(0, "map", patch);
                fixture.step();
            }
            let map = OccupancyMap::new(*empty_map.geometry(), data.clone()).unwrap();
            let fresh = window_at(&map, robot);
            let [reused, fresh] =
                [&fixture, &fresh].map(|fixture| &fixture.engine.snapshot().unwrap().costmap);
            assert_eq!(reused.geometry(), fresh.geometry());
            assert!(reused.rows().eq(fresh.rows()));
        }
    }
}
