//! Hits within the robot's padding: obstacles are marked, and the robot's own parts are not.

use astar_planner::Value;
use astar_planner::internal::engine::ActionGoal;

use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, Xy, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::in_frame;

const RADIUS: f64 = 0.22;

fn padded(values: &[(&str, Value)]) -> Fixture {
    let padding = [("footprint_padding", 0.15.into())];
    let mut fixture = Fixture::new(&hall([]), &[&padding, values].concat());
    fixture.robot = Some(xy(3.0, 4.0));
    fixture
}

/// Posts of 5 cm at these offsets from the robot.
fn posts(robot: Xy, offsets: &[Xy]) -> Vec<Area> {
    let post = |offset| Area::square_around(robot + offset, 0.05);
    offsets.iter().map(post).collect()
}

/// Moves the robot one cell along x at a time, with posts that move with it and a fixed obstacle.
fn drive(fixture: &mut Fixture, steps: u32, offsets: &[Xy], obstacle: Option<Area>) {
    for _ in 0..steps {
        let robot = fixture.robot.unwrap() + xy(0.05, 0.0);
        fixture.robot = Some(robot);
        fixture.world = Some(hall(posts(robot, offsets).into_iter().chain(obstacle)));
        fixture.run_for(0.2);
    }
}

fn marks(fixture: &Fixture) -> Vec<Xy> {
    fixture.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8]))
}

#[test]
fn a_box_that_is_first_seen_within_the_padding_is_marked_and_the_path_keeps_off_it() {
    let near_box = Area::new([3.3, 3.7], [3.85, 4.15]);
    let mut fixture = padded(&[]);
    fixture.world = Some(hall([near_box]));
    fixture.run_for(5.0);
    assert!(fixture.lethal_in(near_box).len() >= 6);
    fixture.send_goal(6.0, 4.0);
    let face = Area::new([3.3, 3.35], [3.85, 4.15]);
    assert!(!fixture.path().is_empty());
    assert!(
        fixture
            .path()
            .iter()
            .all(|&point| face.distance(point) > RADIUS)
    );
}

#[test]
fn a_post_that_moves_with_the_robot_leaves_no_trail() {
    let mut fixture = padded(&[]);
    // A lidar that does not clear cannot remove the trail by itself.
    fixture.set_param("raytrace_max_range", 0.0.into());
    drive(
        &mut fixture,
        20,
        &[xy(0.025, 0.325), xy(-0.325, 0.025)],
        None,
    );
    assert_eq!(marks(&fixture), [] as [Xy; 0]);
}

#[test]
fn posts_on_every_side_do_not_hold_the_robot_in_place() {
    let offsets = [
        xy(0.325, 0.025),
        xy(-0.325, 0.025),
        xy(0.025, 0.325),
        xy(0.025, -0.325),
    ];
    let mut fixture = padded(&[]);
    drive(&mut fixture, 1, &offsets, None);
    fixture.send_goal(8.0, 4.0);
    fixture.run_for(3.0);
    assert!(!fixture.path().is_empty(), "{:?}", fixture.errors());
    // The parts are not forgotten while the lidar is silent.
    fixture.world = None;
    fixture.run_for(3.0);
    drive(&mut fixture, 1, &offsets, None);
    fixture.run_for(2.0);
    assert!(!fixture.path().is_empty(), "{:?}", fixture.errors());
    drive(&mut fixture, 20, &offsets, None);
    assert!(!fixture.path().is_empty() && marks(&fixture).is_empty());
}

#[test]
fn a_wall_or_a_box_that_the_robot_passes_within_its_padding_stays_marked() {
    for (obstacle, cells) in [
        (Area::new([1.0, 7.0], [4.3, 4.5]), 20),
        (Area::new([3.4, 3.6], [4.3, 4.5]), 4),
    ] {
        let mut fixture = padded(&[]);
        drive(&mut fixture, 20, &[], Some(obstacle));
        let passed = fixture.lethal_in(Area::new([3.0, 4.0], [4.3, 4.35]));
        assert!(passed.len() >= cells, "{passed:?}");
    }
}

#[test]
fn a_table_leg_within_the_padding_stays_marked_when_another_start_is_blocked() {
    let block = Area::new([7.0, 10.0], [2.0, 6.0]);
    let mut fixture = padded(&[]);
    fixture.send_map(MapMessage::of(&hall([block])));
    fixture.step();
    let leg = Area::new([3.3, 3.35], [4.0, 4.05]);
    fixture.world = Some(hall([leg]));
    fixture.run_for(0.5);
    fixture.engine.handle_action_goal(ActionGoal {
        start: Some(in_frame("map", xy(8.5, 4.0))),
        goals: vec![in_frame("map", xy(1.0, 1.0))],
        ..ActionGoal::default()
    });
    fixture.run_for(1.0);
    assert_eq!(
        fixture.action_results.remove(0).unwrap_err().status,
        "start_occupied"
    );
    assert_eq!(fixture.lethal_in(leg).len(), 1);
}
