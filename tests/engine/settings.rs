//! Changes that were acknowledged, and settings that were refused at the start.

use astar_planner::Value;
use astar_planner::internal::engine::{ErrorCode, Settings, SettingsReader, Worker};

use crate::fixture::{Fixture, barrier, hall, takes_long_corridor, two_corridors};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{occupancy_map, positions};

const A_MAP_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/config/sim/warehouse.yaml");

fn zone(area: Area) -> Floor {
    Floor::filled(xy(12.0, 8.0), false).with([area])
}

fn started_with(assignments: &[&str]) -> Fixture {
    let mut reader = SettingsReader::for_node(None, "astar_planner");
    assignments
        .iter()
        .for_each(|assignment| reader.add_assignment(assignment));
    Fixture::without_map(reader.finish().with_files()).with_map(&hall([]))
}

#[test]
fn every_acknowledged_change_is_in_every_later_plan() {
    // The short corridor is too narrow for the larger robot.
    let map = two_corridors().with([Area::new([5.0, 6.0], [1.2, 1.9])]);
    let changes: [fn(&mut Fixture); 3] = [
        |fixture| fixture.set_keepout_mask(&zone(barrier(7.0))),
        |fixture| fixture.set_param("robot_radius", 0.6.into()),
        |fixture| fixture.set_param("footprint_padding", 0.4.into()),
    ];
    for (change, search_time) in changes
        .into_iter()
        .flat_map(|change| [0.0, 0.1, 0.5].map(|time| (change, time)))
    {
        let mut fixture = Fixture::new(&map, &[]);
        fixture.job_duration = Box::new(move |worker| {
            if worker == Worker::Costmap {
                0.05
            } else {
                search_time
            }
        });
        // This search is under way when the change comes.
        fixture.send_goal(11.0, 1.0);
        fixture.paths.clear();
        change(&mut fixture);
        fixture.send_goal(11.0, 1.0);
        assert!(takes_long_corridor(&positions(
            &fixture.compute_path(11.0, 1.0).unwrap().poses
        )));
        fixture.run_for(2.0);
        assert!(
            takes_long_corridor(fixture.path())
                && fixture
                    .paths
                    .iter()
                    .all(|path| path.is_empty() || takes_long_corridor(path))
        );
    }
}

#[test]
fn zones_from_the_file_and_from_the_topic_both_apply() {
    for file_first in [true, false] {
        let mut fixture = Fixture::new(&two_corridors(), &[]);
        for from_file in [file_first, !file_first] {
            assert!(fixture.compute_path(11.0, 1.0).is_ok());
            if from_file {
                fixture.set_keepout_mask(&zone(barrier(7.0)));
            } else {
                fixture.engine.handle_mask(
                    "keepout_filter_mask",
                    "map",
                    occupancy_map(MapMessage::of(&zone(Area::new([7.0, 7.4], [6.1, 8.0])))),
                );
            }
            fixture.step();
        }
        assert_eq!(
            fixture.compute_path(11.0, 1.0).unwrap_err().status,
            "no_valid_path"
        );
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
        let mut fixture = started_with(&[assignment]);
        fixture.set_param("tolerance", 0.1.into());
        fixture.send_goal(5.0, 1.0);
        let failure = fixture.compute_path(5.0, 1.0).unwrap_err();
        fixture.run_for(2.0);
        assert_eq!(
            (failure.code, failure.status, fixture.status("goal")),
            (ErrorCode::Unknown, "bad_settings", "bad_settings")
        );
        assert!(
            [
                &failure.message,
                &fixture.diagnostics["planning"].message,
                fixture.errors()[0]
            ]
            .iter()
            .all(|t| t.contains(name))
        );
        assert_eq!(fixture.paths, [Vec::<crate::sim::geometry::Xy>::new()]);
        assert_eq!(
            fixture
                .engine
                .blocked_ahead("map", &[astar_planner::Pose::new(1.0, 1.0, 0.0)], 1.0),
            None
        );

        fixture.set_param(name, value);
        fixture.run_for(1.0);
        assert!(
            !fixture.path().is_empty()
                && fixture
                    .diagnostics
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
            started_with(assignments).compute_path(5.0, 1.0).is_ok(),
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
    assert!(
        started_with(&[nav2_file, "people.enabled:=false"])
            .compute_path(5.0, 1.0)
            .is_ok()
    );
    assert!(
        started_with(&[nav2_file, "people.enabled:=false", "robot_radius:=0,6"])
            .compute_path(5.0, 1.0)
            .is_err()
    );
    let mut fixture = started_with(&["nav2_params_file:=missing.yaml"]);
    fixture.set_param("robot_radius", 0.3.into());
    assert!(
        fixture
            .compute_path(5.0, 1.0)
            .unwrap_err()
            .message
            .contains("missing.yaml")
    );
}

#[test]
fn a_refused_atomic_set_does_not_mend_the_start() {
    let mut fixture = started_with(&["keepout_file:=missing.yaml"]);
    let changes = [
        ("keepout_file".into(), Some(A_MAP_FILE.into())),
        ("connectivity".into(), Some(6.into())),
    ];
    assert!(Settings::changed(&fixture.engine.params(), &changes).is_err());
    fixture.run_for(1.0);
    assert_eq!(
        (fixture.status("keepout_file"), fixture.status("planning")),
        ("bad_file", "bad_settings")
    );
}

#[test]
fn a_layer_that_is_not_supported_gives_no_path_unless_it_is_disabled() {
    let cliff = [
        "plugins:=[static_layer, cliff]",
        "cliff.plugin:=my::CliffLayer",
    ];
    let misspelt = ["plugins:=[static_layer, obstacle_layr]"];
    for (assignments, layer) in [(&cliff[..], "cliff"), (&misspelt, "obstacle_layr")] {
        let failure = started_with(assignments)
            .compute_path(5.0, 1.0)
            .unwrap_err();
        assert_eq!(failure.status, "bad_settings");
        assert!(failure.message.contains(&format!("{layer}.enabled")));

        let disable = format!("{layer}.enabled:=false");
        let assignments = [assignments, &[disable.as_str()]].concat();
        assert!(started_with(&assignments).compute_path(5.0, 1.0).is_ok());
    }
}

#[test]
fn a_rolling_window_with_too_many_cells_is_refused() {
    let mut fixture = started_with(&["rolling_window:=true", "width:=20", "height:=20"]);
    let changes = [("resolution".into(), Some(0.001.into()))];
    let cause = Settings::changed(&fixture.engine.params(), &changes)
        .err()
        .unwrap();
    assert!(cause.contains("resolution 0.001"), "{cause}");
    assert!(fixture.compute_path(5.0, 1.0).is_ok());

    let mut fixture = started_with(&["rolling_window:=true", "width:=5000", "height:=5000"]);
    let failure = fixture.compute_path(5.0, 1.0).unwrap_err();
    assert_eq!(failure.status, "bad_settings");
}
