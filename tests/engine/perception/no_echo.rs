//! Lidars that send `inf` or 0 for a beam with no echo.

use astar_planner::internal::engine::{Scan, SensorData};

use crate::fixture::{Fixture, hall, nav2};
use crate::sim::geometry::{Area, xy};

const NAV2_LIDAR: &str = "obstacle_layer: {observation_sources: scan, scan: {clearing: true}}";

impl Fixture {
    /// For this many seconds, sends scans whose 21 beams around straight ahead all have this range.
    fn scan_ahead(&mut self, range: f32, range_min: f32, seconds: f64) {
        let until = self.time + seconds;
        while self.time < until {
            self.step();
            let scan = Scan {
                angle_min: -0.175,
                angle_increment: 0.0175,
                range_min,
                range_max: 8.0,
                ranges: vec![range; 21],
            };
            self.send_sensor_data(0, "laser", SensorData::Scan(scan));
            self.settle();
        }
    }

    fn mark_count(&self) -> usize {
        self.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8])).len()
    }
}

/// A fixture that has marked an object 1.5 m ahead, and the number of those marks.
fn having_marked(mut fixture: Fixture) -> (Fixture, usize) {
    fixture.scan_ahead(1.5, 0.1, 0.2);
    let count = fixture.mark_count();
    assert!(count >= 10);
    (fixture, count)
}

#[test]
fn a_beam_with_no_echo_clears_nothing_nearer_than_the_minimum_range() {
    for plugin in ["ObstacleLayer", "VoxelLayer"] {
        let values = [
            ("observation_sources", "scan".into()),
            ("scan.plugin", plugin.into()),
        ];
        let (mut fixture, count) = having_marked(Fixture::new(&hall([]), &values));
        fixture.scan_ahead(f32::INFINITY, 1.5, 3.0);
        assert_eq!(fixture.mark_count(), count, "{plugin}");
        fixture.scan_ahead(f32::INFINITY, 1.3, 0.1);
        assert_eq!(fixture.mark_count(), 0, "{plugin}");
    }
}

#[test]
fn with_a_nav2_file_no_echo_clears_only_with_inf_is_valid_and_zeros_never_do() {
    let (mut fixture, count) = having_marked(nav2(NAV2_LIDAR).with_map(&hall([])));
    fixture.scan_ahead(f32::INFINITY, 0.1, 1.0);
    assert_eq!(fixture.mark_count(), count);
    fixture.set_param("obstacle_layer.scan.inf_is_valid", true.into());
    fixture.scan_ahead(0.0, 0.1, 5.0);
    assert_eq!(fixture.mark_count(), count);
    fixture.scan_ahead(f32::INFINITY, 0.1, 0.1);
    assert_eq!(fixture.mark_count(), 0);
}

#[test]
fn a_zero_never_marks() {
    let values = [("obstacle_layer.footprint_clearing_enabled", false.into())];
    let mut fixture = Fixture::new(&hall([]), &values);
    fixture.scan_ahead(0.0, 0.0, 0.2);
    assert_eq!(fixture.mark_count(), 0);
}

#[test]
fn zeros_clear_a_mark_after_two_seconds_without_a_break() {
    let (mut fixture, count) = having_marked(Fixture::new(&hall([]), &[]));
    for interruption in [1.5, f32::NAN, 1.5] {
        fixture.scan_ahead(0.0, 0.1, 1.8);
        assert_eq!(fixture.mark_count(), count);
        fixture.scan_ahead(interruption, 0.1, 0.01);
    }
    fixture.scan_ahead(0.0, 0.1, 2.2);
    assert_eq!(fixture.mark_count(), 0);
}

#[test]
fn zeros_do_not_clear_glass_that_was_seen_from_another_place() {
    let (mut fixture, count) = having_marked(Fixture::new(&hall([]), &[]));
    fixture.robot = Some(xy(1.4, 1.0));
    fixture.scan_ahead(0.0, 0.1, 10.0);
    assert_eq!(fixture.mark_count(), count);
}

#[test]
fn a_robot_gets_a_path_soon_after_a_person_has_left_a_doorway() {
    let wall = [
        Area::new([2.5, 2.6], [0.0, 0.65]),
        Area::new([2.5, 2.6], [1.35, 8.0]),
    ];
    let mut fixture = Fixture::new(&hall(wall), &[]);
    fixture.scan_ahead(1.45, 0.1, 0.2);
    fixture.send_goal(5.0, 1.0);
    fixture.scan_ahead(1.45, 0.1, 1.0);
    assert!(fixture.path().is_empty());
    fixture.scan_ahead(0.0, 0.1, 5.0);
    assert!(!fixture.path().is_empty());
}
