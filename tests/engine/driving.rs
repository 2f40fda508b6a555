//! A robot that follows its paths.

use crate::fixture::{barrier, hall, two_corridors};
use crate::sim::chassis::Chassis;
use crate::sim::generator::random_mission;
use crate::sim::geometry::{Area, xy};
use crate::sim::mission::{Mission, Mode, Obstacle, Trouble, Walker};
use crate::sim::simulation::{Simulation, simulate};

const MODES: [Mode; 2] = [Mode::ActiveGoal, Mode::Tree];

fn along_the_bottom(mode: Mode, seed: u64) -> Mission {
    let mission = Mission::plain(mode, two_corridors(), xy(1.0, 1.0), xy(11.0, 1.0));
    Mission {
        seed,
        troubles: vec![Trouble::PoseJitter],
        ..mission
    }
}

#[track_caller]
fn arrives(mission: &Mission) -> Simulation<'_> {
    let run = simulate(mission);
    assert_eq!(
        (&run.verdict, run.arrived),
        (&Ok(()), true),
        "{:?}",
        run.node.log
    );
    run
}

#[test]
fn a_robot_whose_corridor_is_blocked_turns_once_and_arrives() {
    for (mode, seed) in MODES
        .into_iter()
        .flat_map(|mode| (0..5).map(move |seed| (mode, seed)))
    {
        let mut mission = along_the_bottom(mode, seed);
        mission.add_box(barrier(7.0));
        assert_eq!(arrives(&mission).routes.changes, 1);
    }
}

#[test]
fn it_arrives_although_the_way_round_outlasts_the_marks_lifetime() {
    for mode in MODES {
        let mut mission = along_the_bottom(mode, 0);
        mission.params.push(("obstacle_lifetime", 2.0.into()));
        mission.add_box(barrier(7.0));
        assert_eq!(arrives(&mission).routes.changes, 1);
    }
}

#[test]
fn it_goes_back_to_look_at_a_way_that_opened_out_of_sight() {
    let mut mission = along_the_bottom(Mode::ActiveGoal, 0);
    mission.params.push(("obstacle_lifetime", 60.0.into()));
    mission
        .obstacles
        .push(Obstacle::tall(barrier(7.0), 0.0..20.0));
    mission.add_box(Area::new([7.0, 7.4], [6.1, 8.0]));
    let run = arrives(&mission);
    let stood_from = run
        .node
        .log
        .iter()
        .find(|(.., text)| text.starts_with("no_valid_path"))
        .unwrap()
        .0;
    assert!(
        stood_from < 40.0 && (60.0..110.0).contains(&run.node.time),
        "{stood_from}, {}",
        run.node.time
    );
}

#[test]
fn with_no_way_its_looks_grow_rarer() {
    let mut mission = along_the_bottom(Mode::ActiveGoal, 0);
    mission.params.push(("obstacle_lifetime", 10.0.into()));
    mission.add_box(barrier(7.0));
    mission.add_box(Area::new([7.0, 7.4], [6.1, 8.0]));
    let run = simulate(&mission);
    assert_eq!((&run.verdict, run.arrived), (&Ok(()), false));
    assert!(
        (3..=7).contains(&run.routes.changes),
        "{}",
        run.routes.changes
    );
}

#[test]
fn under_navfns_tolerance_it_stops_beside_a_box_on_the_goal() {
    for seed in 0..10 {
        let mut mission = Mission::plain(
            Mode::Tree,
            hall([]),
            xy(1.0, 1.0 + 0.6 * seed as f64),
            xy(8.0, 4.0),
        );
        (mission.seed, mission.troubles) = (seed, vec![Trouble::CoveredGoal]);
        mission.params.extend([
            ("robot_radius", 0.22.into()),
            ("footprint_padding", 0.01.into()),
            ("tolerance", 0.5.into()),
            ("square_tolerance", true.into()),
            ("obstacle_lifetime", 0.0.into()),
        ]);
        mission.add_box(Area::around(mission.goal, xy(0.6, 0.6)));
        let run = arrives(&mission);
        // It may go round once, to see that the box is closed on every side.
        assert!(
            run.robot.distance_driven < (mission.goal - mission.start).norm() + 6.0,
            "{}",
            run.robot.distance_driven
        );
    }
}

#[test]
fn it_waits_for_someone_who_crosses_its_corridor() {
    let mut mission = along_the_bottom(Mode::ActiveGoal, 0);
    // The corridor is a metre wide where a side passage crosses it.
    mission.building =
        two_corridors().with([[0.0, 0.5], [1.5, 1.9]].map(|y| Area::new([5.0, 7.0], y)));
    mission
        .building
        .fill(Area::new([5.75, 6.25], [0.1, 3.5]), false);
    mission.walkers.push(Walker {
        ends: [xy(6.0, 0.4), xy(6.0, 3.2)],
        speed: 0.8,
        rest: 30.0,
        is_careless: false,
        during: 5.5..60.0,
    });
    let run = arrives(&mission);
    assert!(
        run.node
            .log
            .iter()
            .any(|(.., text)| text.contains("waits a moment"))
    );
    assert_eq!(run.routes.changes, 0);
}

#[test]
fn among_people_few_changes_of_route_are_undone() {
    let missions = (1_000_000..)
        .map(|seed| random_mission(seed, Chassis::Disc))
        .filter(|mission| mission.walkers.len() > 1)
        .take(40);
    let counts = missions.map(|mission| {
        let run = simulate(&mission);
        (run.routes.changes, run.routes.undone)
    });
    let (changes, undone) = counts.fold((0, 0), |all, one| (all.0 + one.0, all.1 + one.1));
    assert!(
        changes >= 30 && undone * 10 <= changes,
        "{undone} of {changes}"
    );
}

#[test]
fn a_seed_replays_its_mission_exactly() {
    for seed in 0..6 {
        let [first, second] = [(); 2].map(|()| random_mission(seed, Chassis::Disc));
        let [first, second] = [simulate(&first), simulate(&second)];
        assert!(
            first.trail.len() > 100
                && first.trail == second.trail
                && first.node.log == second.node.log
        );
    }
}
