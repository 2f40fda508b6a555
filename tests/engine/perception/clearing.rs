//! What a request to clear the marks does to those that a camera no longer faces.

use std::f64::consts::PI;

use astar_planner::internal::engine::ClearRequest;

use super::rig::{Mounting, Rig};
use super::terrain::Terrain;
use crate::fixture::hall;
use crate::sim::geometry::{Area, Xy};
use crate::sim::slam::MapMessage;

/// A robot that has seen a box of this height 1 m ahead, and has then turned its back on it.
fn turned_away_from_box(height: f64) -> Rig {
    let terrain = Terrain::with_box(Area::new([3.0, 3.4], [3.8, 4.2]), height);
    let mut rig = Rig::new(terrain, Mounting::default(), &[]);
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
fn something_as_tall_as_a_person_is_cleared() {
    assert_eq!(marks_after_clearing(&mut turned_away_from_box(1.7)), 0);
}
