//! Changes that were acknowledged, and settings that were refused at the start.

use astar_planner::Value;
use astar_planner::internal::engine::{ErrorCode, Settings, SettingsReader, Worker};

use crate::bench::{Bench, barrier, goes_round, hall, two_corridors};
use crate::sim::floor::{Area, Floor, xy};
use crate::sim::rig::{occupancy, points};
use crate::sim::slam::Grid;

const A_MAP_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/sim/warehouse.yaml");

fn zone(area: Area) -> Floor {
    Floor::filled(xy(12.0, 8.0), false).with([area])
}

fn started_with(assignments: &[&str]) -> Bench {
    let mut reader = SettingsReader::for_node(None, "astar_planner");
    assignments
        .iter()
        .for_each(|assignment| reader.add_assignment(assignment));
    Bench::bare(reader.finish().with_files()).on(&hall([]))
}

#[test]
fn every_acknowledged_change_is_in_every_later_plan() {
    // The short corridor is too narrow for the larger robot.
    let map = two_corridors().with([Area::new([5.0, 6.0], [1.2, 1.9])]);
    let changes: [fn(&mut Bench); 3] = [
        |bench| bench.keep_out(&zone(barrier(7.0))),
        |bench| bench.set("robot_radius", 0.6.into()),
        |bench| bench.set("footprint_padding", 0.4.into()),
    ];
    for (change, search_time) in changes
        .into_iter()
        .flat_map(|change| [0.0, 0.1, 0.5].map(|time| (change, time)))
    {
        let mut bench = Bench::new(&map, &[]);
        bench.delay = Box::new(move |worker| {
            if worker == Worker::Costmap {
                0.05
            } else {
                search_time
            }
        });
        // This search is under way when the change comes.
        bench.send_goal(11.0, 1.0);
        bench.paths.clear();
        change(&mut bench);
        bench.send_goal(11.0, 1.0);
        assert!(goes_round(&points(&bench.ask(11.0, 1.0).unwrap().poses)));
        bench.pass(2.0);
        assert!(
            goes_round(bench.path())
                && bench
                    .paths
                    .iter()
                    .all(|path| path.is_empty() || goes_round(path))
        );
    }
}

#[test]
fn zones_from_the_file_and_from_the_topic_both_apply() {
    for file_first in [true, false] {
        let mut bench = Bench::new(&two_corridors(), &[]);
        for from_file in [file_first, !file_first] {
            assert!(bench.ask(11.0, 1.0).is_ok());
            if from_file {
                bench.keep_out(&zone(barrier(7.0)));
            } else {
                bench.engine.handle_mask(
                    "keepout_filter_mask",
                    "map",
                    occupancy(Grid::of(&zone(Area::new([7.0, 7.4], [6.1, 8.0])))),
                );
            }
            bench.step();
        }
        assert_eq!(bench.ask(11.0, 1.0).unwrap_err().status, "no_valid_path");
    }
}

#[test]
fn a_refused_safety_value_gives_no_path_until_it_is_set() {
    for (assignment, name, value) in [
        ("robot_radius:=0,6", "robot_radius", Value::from(0.22)),
        ("robot_raduis:=0.6", "robot_radius", 0.3.into()),
        (
            "obstacle_layer.enabled:=maybe",
            "obstacle_layer.enabled",
            true.into(),
        ),
        ("footprint_padding:=-1", "footprint_padding", 0.into()),
        ("footprint:=[[1,1]]", "footprint", "[]".into()),
        ("keepout_file:=missing.yaml", "keepout_file", "".into()),
    ] {
        let mut bench = started_with(&[assignment]);
        bench.set("tolerance", 0.1.into());
        bench.send_goal(5.0, 1.0);
        let failure = bench.ask(5.0, 1.0).unwrap_err();
        bench.pass(2.0);
        assert_eq!(
            (failure.code, failure.status, bench.status("goal")),
            (ErrorCode::Unknown, "bad_settings", "bad_settings")
        );
        assert!(
            [
                &failure.message,
                &bench.reports["planning"].message,
                bench.errors()[0]
            ]
            .iter()
            .all(|t| t.contains(name))
        );
        assert_eq!(bench.paths, [Vec::<crate::sim::floor::Xy>::new()]);
        assert_eq!(
            bench
                .engine
                .blocked_ahead("map", &[astar_planner::Pose::new(1.0, 1.0, 0.0)], 1.0),
            None
        );

        bench.set(name, value);
        bench.pass(1.0);
        assert!(
            !bench.path().is_empty()
                && bench
                    .reports
                    .values()
                    .all(|report| report.status != "refused")
        );
    }
}

#[test]
fn other_refusals_leave_planning_alone_and_a_later_value_mends_an_earlier() {
    for assignments in [
        &["tolerance:=-1"][..],
        &["map_file:=missing.yaml"],
        &["scan_topic:=scan"],
        &["robot_radius:=x", "robot_radius:=0.3"],
    ] {
        assert!(
            started_with(assignments).ask(5.0, 1.0).is_ok(),
            "{assignments:?}"
        );
    }
}

#[test]
fn neither_a_nav2_file_nor_any_parameter_stands_in_for_what_was_refused() {
    let nav2_file = concat!(
        "nav2_params_file:=",
        env!("CARGO_MANIFEST_DIR"),
        "/tests/data/nav2_params.yaml"
    );
    assert!(started_with(&[nav2_file]).ask(5.0, 1.0).is_ok());
    assert!(
        started_with(&[nav2_file, "robot_radius:=0,6"])
            .ask(5.0, 1.0)
            .is_err()
    );
    let mut bench = started_with(&["nav2_params_file:=missing.yaml"]);
    bench.set("robot_radius", 0.3.into());
    assert!(
        bench
            .ask(5.0, 1.0)
            .unwrap_err()
            .message
            .contains("missing.yaml")
    );
}

#[test]
fn a_refused_atomic_set_does_not_mend_the_start() {
    let mut bench = started_with(&["keepout_file:=missing.yaml"]);
    let changes = [
        ("keepout_file".into(), Some(A_MAP_FILE.into())),
        ("connectivity".into(), Some(6.into())),
    ];
    assert!(Settings::changed(&bench.engine.params(), &changes).is_err());
    bench.pass(1.0);
    assert_eq!(
        (bench.status("keepout_file"), bench.status("planning")),
        ("bad_file", "bad_settings")
    );
}
