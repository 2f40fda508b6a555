//! Which of a cloud's marks are cleared, by its rays, on request, or by a reset of the clock.

use std::f64::consts::PI;

use astar_planner::internal::engine::ClearRequest;

use super::rig::{CloudSensor, Mounting, Rig};
use super::terrain::Terrain;
use crate::fixture::hall;
use crate::sim::geometry::{Area, Xy, xy};
use crate::sim::slam::MapMessage;

/// A robot that has seen a box of this height 1 m ahead, and has then turned its back on it.
fn turned_away_from_box(height: f64) -> Rig {
    turned_away_from(box_ahead(height), Mounting::default())
}

fn box_ahead(height: f64) -> Terrain {
    Terrain::with_box(Area::new([3.0, 3.4], [3.8, 4.2]), height)
}

/// The robot has a lidar too, at a height of 0.2 m.
fn turned_away_from(terrain: Terrain, mounting: Mounting) -> Rig {
    let mut rig = Rig::new(terrain, mounting, &[]);
    rig.scan_source = Some(1);
    rig.look();
    rig.look();
    rig.yaw = PI;
    rig.look();
    assert!(!rig.marks().is_empty());
    rig
}

fn marks_after_clearing(rig: &mut Rig) -> usize {
    rig.look();
    rig.fixture.engine.clear(&ClearRequest::Everything);
    rig.look();
    rig.marks().len()
}

#[test]
fn a_low_box_beside_the_robot_stays_marked() {
    let mut rig = turned_away_from_box(0.15);
    let count = rig.marks().len();
    assert_eq!(marks_after_clearing(&mut rig), count);
}

#[test]
fn it_is_cleared_once_the_robot_has_left() {
    let mut rig = turned_away_from_box(0.15);
    rig.position.x = 0.6;
    assert_eq!(marks_after_clearing(&mut rig), 0);
}

#[test]
fn it_outlasts_the_lifetime_of_marks_but_not_two_minutes() {
    let mut rig = turned_away_from_box(0.15);
    for second in 1..=125 {
        rig.fixture.run_for(0.95);
        rig.look();
        if second == 100 {
            assert!(!rig.marks().is_empty());
        }
    }
    assert_eq!(marks_after_clearing(&mut rig), 0);
}

#[test]
fn it_goes_with_a_wall_that_a_new_map_no_longer_has() {
    let mut rig = turned_away_from_box(0.15);
    for walls in [vec![Area::new([2.95, 3.45], [3.75, 4.25])], Vec::new()] {
        rig.fixture.send_map(MapMessage::of(&hall(walls)));
        rig.look();
    }
    assert_eq!(rig.marks(), Vec::<Xy>::new());
}

#[test]
fn what_the_lidar_would_see_is_cleared_even_if_the_camera_is_above_it() {
    for (height, pitch_deg) in [(0.45, 15.0), (1.0, 35.0)] {
        let mounting = Mounting {
            sensor: CloudSensor::Camera { pitch_deg },
            height,
            ..Mounting::default()
        };
        let board = Terrain::with_box(Area::new([3.0, 3.02], [3.8, 4.2]), 0.9);
        let mut rig = turned_away_from(board, mounting);
        assert_eq!(marks_after_clearing(&mut rig), 0, "at {height} m");
    }
}

#[test]
fn a_table_top_above_the_camera_stays_marked() {
    let table_top = Terrain {
        gap_z: Some([-1.0, 0.5]),
        ..box_ahead(0.6)
    };
    let mut rig = turned_away_from(table_top, Mounting::default());
    let count = rig.marks().len();
    assert_eq!(marks_after_clearing(&mut rig), count);
}

#[test]
fn a_table_that_has_been_taken_away_in_plain_view_can_be_cleared() {
    let table_top = Terrain {
        gap_z: Some([-1.0, 0.5]),
        ..box_ahead(0.6)
    };
    let mut rig = Rig::new(table_top, Mounting::default(), &[]);
    rig.look();
    rig.terrain = Terrain::default();
    for _ in 0..25 {
        rig.look();
    }
    // The rays at its height now have no echo, so they have cleared nothing.
    assert!(!rig.marks().is_empty());
    assert_eq!(marks_after_clearing(&mut rig), 0);
}

#[test]
fn a_low_box_stays_marked_while_someone_stands_in_front_of_it() {
    let mut rig = Rig::new(box_ahead(0.15), Mounting::default(), &[]);
    rig.look();
    let marks = rig.marks();
    rig.terrain
        .boxes
        .push((Area::new([2.6, 2.7], [3.7, 4.3]), 1.7));
    for _ in 0..25 {
        rig.look();
    }
    marks_after_clearing(&mut rig);
    assert!(marks.iter().all(|mark| rig.marks().contains(mark)));
}

#[test]
fn a_trolley_stays_marked_if_the_lidar_looks_between_its_shelves() {
    let shelves = Terrain {
        gap_z: Some([0.12, 0.55]),
        ..box_ahead(0.6)
    };
    let mut rig = turned_away_from(shelves, Mounting::default());
    let count = rig.marks().len();
    assert_eq!(marks_after_clearing(&mut rig), count);
}

#[test]
fn a_low_box_stays_marked_while_the_robot_waits_for_a_silent_camera() {
    let mut rig = turned_away_from_box(0.15);
    let count = rig.marks().len();
    for _ in 0..70 {
        rig.look();
    }
    rig.cloud_sources.clear();
    for _ in 0..60 {
        rig.look();
    }
    assert_eq!(marks_after_clearing(&mut rig), count);
}

#[test]
fn a_low_box_outlasts_a_reset_of_the_clock_only_if_the_robot_is_still_beside_it() {
    for (x_after_reset, is_marked) in [(2.0, true), (9.0, false)] {
        let mut rig = turned_away_from_box(0.15);
        rig.fixture.ros_epoch = rig.fixture.time;
        rig.position.x = x_after_reset;
        rig.look();
        rig.look();
        assert_eq!(!rig.marks().is_empty(), is_marked, "at {x_after_reset}");
    }
}

#[test]
fn a_person_who_has_left_is_cleared_although_the_upper_rays_have_no_echo() {
    let camera = Mounting::default().sensor;
    for (sensor, x) in [
        (camera, 3.0),
        (camera, 4.0),
        (CloudSensor::Lidar3d, 3.7),
        (CloudSensor::Lidar3d, 4.2),
    ] {
        let mounting = Mounting {
            sensor,
            ..Mounting::default()
        };
        let person = Terrain::with_box(Area::new([x, x + 0.3], [3.8, 4.2]), 1.7);
        let mut rig = Rig::new(person, mounting, &[]);
        rig.look();
        assert!(!rig.marks().is_empty());
        rig.terrain = Terrain::default();
        rig.position += xy(0.1, 0.02);
        rig.drive_to(2.3, |_| {});
        assert_eq!(rig.marks(), Vec::<Xy>::new(), "{sensor:?} at {x}");
    }
}

#[test]
fn a_table_top_stays_marked_when_only_the_floor_under_it_is_in_view() {
    let table_top = Terrain {
        gap_z: Some([-1.0, 0.7]),
        ..Terrain::with_box(Area::new([4.0, 4.4], [3.8, 4.2]), 0.75)
    };
    let mut rig = Rig::new(table_top, Mounting::default(), &[]);
    rig.look();
    let marks = rig.marks();
    assert!(!marks.is_empty());
    rig.position.x = 3.3;
    rig.look();
    assert_eq!(rig.marks(), marks);

    // From here the table top is out of view. Something stands under it for a moment.
    let under_table = Terrain::with_box(Area::new([4.0, 4.1], [3.8, 4.2]), 0.4);
    for terrain in [under_table, Terrain::default()] {
        rig.terrain = terrain;
        rig.look();
    }
    assert!(marks.iter().all(|mark| rig.marks().contains(mark)));
}
