//! `zones_file`, and what a failure says is in the way.

use std::f64::consts::PI;

use astar_planner::internal::engine::{Settings, Worker};
use tempfile::NamedTempFile;

use crate::bench::{Bench, barrier, goes_round, hall, two_corridors};
use crate::reference::zones::{Zone, write_zones};
use crate::sim::floor::{Area, xy};
use crate::sim::slam::Grid;

/// As setting the parameter does.
fn load(bench: &mut Bench, file: &NamedTempFile) -> Result<(), String> {
    let change = [(
        "zones_file".into(),
        Some(file.path().to_str().unwrap().into()),
    )];
    let settings = Settings::changed(&bench.engine.params(), &change)?;
    bench.engine.configure(settings);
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

fn value(bench: &Bench, key: &str) -> String {
    let values = &bench.reports["goal"].values;
    values
        .iter()
        .find(|(known, _)| *known == key)
        .map(|(_, value)| value.clone())
        .unwrap_or_default()
}

fn labels(bench: &Bench, of_zones: bool) -> Vec<&str> {
    let last = bench
        .drawings
        .iter()
        .rfind(|drawing| drawing.is_of_zones == of_zones);
    last.iter()
        .flat_map(|drawing| &drawing.markers)
        .map(|figure| figure.label.as_str())
        .collect()
}

#[test]
fn zones_are_reloaded_under_a_goal_and_a_bad_file_leaves_the_old_ones() {
    let (mut bench, file) = (Bench::new(&two_corridors(), &[]), short_corridor(0.0));
    load(&mut bench, &file).unwrap();
    bench.send_goal(11.0, 1.0);
    bench.pass(1.0);
    assert!(
        !bench.path().is_empty() && !goes_round(bench.path()) && labels(&bench, true) == ["zone 0"]
    );

    std::fs::copy(short_corridor(PI), &file).unwrap();
    load(&mut bench, &file).unwrap();
    assert!(bench.until(|bench| goes_round(bench.path())) <= 0.2);

    std::fs::copy(short_corridor(180.0), &file).unwrap();
    let cause = load(&mut bench, &file).unwrap_err();
    assert!(
        cause.contains("zone 0") && cause.contains("degrees"),
        "{cause}"
    );
    bench.set("robot_radius", 0.25.into());
    bench.map(Grid::of(
        &two_corridors().with([Area::around(xy(6.0, 7.8), xy(0.1, 0.1))]),
    ));
    bench.pass(6.0);
    assert!(
        goes_round(bench.path()),
        "the zones outlive other settings and maps"
    );

    bench.set("zones_file", "".into());
    bench.until(|bench| !bench.path().is_empty() && !goes_round(bench.path()));
    assert!(labels(&bench, true).is_empty());
}

#[test]
fn a_robot_that_is_blocked_inside_an_aisle_waits_and_the_failure_names_the_zone() {
    let mut bench = Bench::new(&two_corridors(), &[]);
    load(&mut bench, &short_corridor(0.0)).unwrap();
    (bench.robot, bench.world) = (
        Some(xy(5.0, 1.0)),
        Some(two_corridors().with([barrier(6.0)])),
    );
    bench.pass(0.5);
    bench.send_goal(11.0, 1.0);
    bench.pass(10.0);
    let message = &bench.reports["goal"].message;
    assert!(
        bench.paths.iter().all(Vec::is_empty)
            && message.contains("\"zone 0\"")
            && message.contains("scan"),
        "{message}"
    );
    assert_eq!(value(&bench, "blocker_source"), "zone 0");

    bench.world = Some(two_corridors());
    bench.until(|bench| !bench.path().is_empty());
    assert!(!goes_round(bench.path()) && labels(&bench, false).is_empty());
}

#[test]
fn the_sensor_that_narrows_a_door_is_named_everywhere_and_the_stop_does_not_wait_for_that() {
    let map = hall([
        Area::new([2.5, 2.6], [0.0, 0.6]),
        Area::new([2.5, 2.6], [1.4, 8.0]),
    ]);
    let mut bench = Bench::new(&map, &[]);
    bench.send_goal(11.0, 1.0);
    bench.delay = Box::new(|worker| if worker == Worker::Costmap { 0.0 } else { 1.0 });
    bench.world = Some(map.with([Area::new([2.5, 2.6], [1.0, 1.4])]));
    assert!(bench.until(|bench| bench.path().is_empty()) <= 0.3);
    bench.until(|bench| !value(bench, "blocker_source").is_empty());

    let [x, y, fits] = ["blocker_x", "blocker_y", "fits_radius"]
        .map(|key| value(&bench, key).parse::<f64>().unwrap());
    assert!(
        (x - 2.55).abs() < 0.1 && (y - 0.8).abs() < 0.1 && (0.19..0.23).contains(&fits),
        "{x}, {y}, {fits}"
    );
    assert!(
        value(&bench, "blocker_source") == "scan"
            && labels(&bench, false)[0].starts_with("scan: 0.4")
    );
    assert!(
        bench
            .log
            .iter()
            .any(|(.., text)| text.contains("narrowed by scan")),
        "{:#?}",
        bench.log
    );
    let failure = format!("{:?}", bench.ask(11.0, 1.0).unwrap_err());
    assert!(failure.contains("narrowed by scan"), "{failure}");
}
