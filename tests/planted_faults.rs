//! Tests of the missions' judge. Each plants a fault between the engine and the simulated robot, in
//! a mission that passes without it, and the judge must name what went wrong.

mod reference;
mod sim;

use sim::floor::Floor;
use sim::geometry::{Area, xy};
use sim::judge::Fault;
use sim::mission::{Event, FOR_EVER, Mission, Mode, Obstacle, Outage, Sensor};
use sim::simulation::{PlantedFault, simulate, simulate_with_fault};

const ALL_MODES: [Mode; 3] = [Mode::ActiveGoal, Mode::Tree, Mode::ValidatingTree];

/// A drive from one end of an empty hall of 8 × 4 m to the other.
fn through_the_hall(mode: Mode) -> Mission {
    let mut hall = Floor::filled(xy(8.0, 4.0), true);
    hall.fill(Area::new([0.1, 7.9], [0.1, 3.9]), false);
    Mission::plain(mode, hall, xy(1.0, 2.0), xy(7.0, 2.0))
}

/// An area on the straight line to the goal, with room to pass it.
fn in_the_way() -> Area {
    Area::new([4.5, 5.0], [1.5, 2.5])
}

#[track_caller]
fn assert_caught(mission: &Mission, planted: PlantedFault, expected: Fault) {
    let mode = mission.mode;
    let sound = simulate(mission);
    assert_eq!(sound.verdict, Ok(()), "{mode:?}");
    assert!(sound.arrived, "{mode:?}");

    let verdict = simulate_with_fault(mission, planted).verdict;
    let fault = verdict.as_ref().err().map(|violation| violation.fault);
    assert_eq!(fault, Some(expected), "{mode:?}: {verdict:?}");
}

#[test]
fn a_robot_that_is_not_stopped_before_a_shut_door_is_caught() {
    let mut mission = through_the_hall(Mode::ActiveGoal);
    let door = Area::new([4.0, 4.2], [0.0, 4.0]);
    mission.obstacles.push(Obstacle::tall(door, 2.0..10.0));
    mission
        .building
        .fill(Area::new([4.0, 4.2], [0.0, 1.3]), true);
    mission
        .building
        .fill(Area::new([4.0, 4.2], [2.7, 4.0]), true);
    assert_caught(&mission, PlantedFault::NoStop, Fault::BlockedPath);
}

#[test]
fn a_robot_that_is_not_stopped_when_its_pose_is_stale_is_caught() {
    let mut mission = through_the_hall(Mode::ActiveGoal);
    mission.tf_dropouts.push(1.0..5.0);
    assert_caught(&mission, PlantedFault::NoStop, Fault::MissedStop);
}

#[test]
fn a_robot_that_is_not_stopped_when_its_lidar_dies_is_caught() {
    let mut mission = through_the_hall(Mode::ActiveGoal);
    mission.outage = Some(Outage {
        sensor: Sensor::Lidar,
        during: 4.0..10.0,
    });
    assert_caught(&mission, PlantedFault::NoStop, Fault::DroveBlind);
}

#[test]
fn a_planner_that_marks_nothing_is_caught() {
    for mode in ALL_MODES {
        let mut mission = through_the_hall(mode);
        mission.add_box(in_the_way());
        assert_caught(&mission, PlantedFault::NoMarks, Fault::BlockedPath);
    }
}

#[test]
fn a_planner_that_marks_nothing_from_its_camera_is_caught() {
    let mut mission = through_the_hall(Mode::ActiveGoal);
    mission.add_camera(false);
    mission.obstacles.push(Obstacle {
        area: in_the_way(),
        heights: Obstacle::LOW,
        during: FOR_EVER,
    });
    assert_caught(&mission, PlantedFault::NoMarks, Fault::BlockedPath);
}

#[test]
fn a_planner_that_ignores_a_zone_is_caught() {
    for mode in ALL_MODES {
        let mut mission = through_the_hall(mode);
        mission.events.push((2.0, Event::Keepout(in_the_way())));
        assert_caught(&mission, PlantedFault::NoZones, Fault::PathThroughZone);
    }
}

#[test]
fn a_planner_with_a_stale_snapshot_is_caught() {
    let mut mission = through_the_hall(Mode::ActiveGoal);
    mission.add_box(in_the_way());
    assert_caught(&mission, PlantedFault::StaleSnapshot, Fault::BlockedPath);
}

#[test]
fn a_false_arrival_is_caught() {
    for mode in ALL_MODES {
        let mission = through_the_hall(mode);
        assert_caught(&mission, PlantedFault::FalseArrival, Fault::FalseArrival);
    }
}
