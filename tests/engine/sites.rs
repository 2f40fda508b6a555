//! `zones_file`, and what a failure says is in the way.

use std::f64::consts::PI;

use astar_planner::internal::engine::{MarkerTopic, Settings, Worker};
use tempfile::NamedTempFile;

use crate::fixture::{Fixture, barrier, hall, takes_long_corridor, two_corridors};
use crate::reference::zones::{Zone, write_zones};
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;

/// As setting the parameter does.
fn load(fixture: &mut Fixture, file: &NamedTempFile) -> Result<(), String> {
    let change = [(
        "zones_file".into(),
        Some(file.path().to_str().unwrap().into()),
    )];
    let settings = Settings::changed(&fixture.engine.params(), &change)?;
    fixture.engine.configure(settings);
    Ok(())
}

fn short_corridor(heading: f64) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    write_zones(
        file.path(),
        &[Zone::aisle([2.0, 10.0], [0.0, 1.9], heading)],
    );
    file
}

fn value(fixture: &Fixture, key: &str) -> String {
    let values = &fixture.diagnostics["goal"].values;
    values
        .iter()
        .find(|(known, _)| *known == key)
        .map(|(_, value)| value.clone())
        .unwrap_or_default()
}

#[test]
fn zones_are_reloaded_under_a_goal_and_a_bad_file_leaves_the_old_ones() {
    let (mut fixture, file) = (Fixture::new(&two_corridors(), &[]), short_corridor(0.0));
    load(&mut fixture, &file).unwrap();
    fixture.send_goal(11.0, 1.0);
    fixture.run_for(1.0);
    assert!(
        !fixture.path().is_empty()
            && !takes_long_corridor(fixture.path())
            && fixture.labels(MarkerTopic::Zones) == ["zone 0"]
    );

    std::fs::copy(short_corridor(PI), &file).unwrap();
    load(&mut fixture, &file).unwrap();
    assert!(fixture.run_until(|fixture| takes_long_corridor(fixture.path())) <= 0.2);

    std::fs::copy(short_corridor(180.0), &file).unwrap();
    let cause = load(&mut fixture, &file).unwrap_err();
    assert!(
        cause.contains("zone 0") && cause.contains("degrees"),
        "{cause}"
    );
    fixture.set_param("robot_radius", 0.25.into());
    fixture.send_map(MapMessage::of(
        &two_corridors().with([Area::around(xy(6.0, 7.8), xy(0.1, 0.1))]),
    ));
    fixture.run_for(6.0);
    assert!(
        takes_long_corridor(fixture.path()),
        "the zones outlive other settings and maps"
    );

    fixture.set_param("zones_file", "".into());
    fixture.run_until(|fixture| !fixture.path().is_empty() && !takes_long_corridor(fixture.path()));
    assert!(fixture.labels(MarkerTopic::Zones).is_empty());
}

#[test]
fn a_robot_that_is_blocked_inside_an_aisle_waits_and_the_failure_names_the_zone() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    load(&mut fixture, &short_corridor(0.0)).unwrap();
    (fixture.robot, fixture.world) = (
        Some(xy(5.0, 1.0)),
        Some(two_corridors().with([barrier(6.0)])),
    );
    fixture.run_for(0.5);
    fixture.send_goal(11.0, 1.0);
    fixture.run_for(10.0);
    let message = &fixture.diagnostics["goal"].message;
    assert!(
        fixture.paths.iter().all(Vec::is_empty)
            && message.contains("\"zone 0\"")
            && message.contains("scan"),
        "{message}"
    );
    assert_eq!(value(&fixture, "blocker_source"), "zone 0");

    fixture.world = Some(two_corridors());
    fixture.run_until(|fixture| !fixture.path().is_empty());
    assert!(
        !takes_long_corridor(fixture.path()) && fixture.labels(MarkerTopic::Blocker).is_empty()
    );
}

#[test]
fn the_sensor_that_narrows_a_door_is_named_everywhere_and_the_stop_does_not_wait_for_that() {
    let map = hall([
        Area::new([2.5, 2.6], [0.0, 0.6]),
        Area::new([2.5, 2.6], [1.4, 8.0]),
    ]);
    let mut fixture = Fixture::new(&map, &[]);
    fixture.send_goal(11.0, 1.0);
    fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.0 } else { 1.0 });
    fixture.world = Some(map.with([Area::new([2.5, 2.6], [1.0, 1.4])]));
    assert!(fixture.run_until(|fixture| fixture.path().is_empty()) <= 0.3);
    fixture.run_until(|fixture| !value(fixture, "blocker_source").is_empty());

    let [x, y, fits] = ["blocker_x", "blocker_y", "fits_radius"]
        .map(|key| value(&fixture, key).parse::<f64>().unwrap());
    assert!(
        (x - 2.55).abs() < 0.1 && (y - 0.8).abs() < 0.1 && (0.19..0.23).contains(&fits),
        "{x}, {y}, {fits}"
    );
    assert!(
        value(&fixture, "blocker_source") == "scan"
            && fixture.labels(MarkerTopic::Blocker)[0].starts_with("gap of 0.4")
    );
    assert!(
        fixture
            .log
            .iter()
            .any(|(.., text)| text.contains("narrowed by scan")),
        "{:#?}",
        fixture.log
    );
    let failure = format!("{:?}", fixture.compute_path(11.0, 1.0).unwrap_err());
    assert!(failure.contains("narrowed by scan"), "{failure}");
}
