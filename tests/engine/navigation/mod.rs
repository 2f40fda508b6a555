//! When the engine gives a path, waits, or reports that the robot has arrived.

mod changed_goals;
mod changes_during_a_search;
mod costmap_area;
mod docking;
mod drive;
mod driving_on;
mod following;
mod footprint_alone;
mod giving_way;
mod one_way_lanes;
mod pure_pursuit;
mod real_controllers;
mod slow_costmap;
mod stale_marks;
mod two_robots;
mod unknown_space;

use crate::fixture::Fixture;
use crate::sim::geometry::Area;

/// Sets `zones_file` to a file with one rectangular zone, named `lane`, that has this rule.
fn set_zone(fixture: &mut Fixture, area: Area, rule: &str) {
    let (low, high) = (area.low, area.high);
    let polygon = [
        [low.x, low.y],
        [high.x, low.y],
        [high.x, high.y],
        [low.x, high.y],
    ];
    let file = tempfile::NamedTempFile::new().unwrap();
    let yaml = format!("zones: [{{name: lane, polygon: {polygon:?}, {rule}}}]");
    std::fs::write(&file, yaml).unwrap();
    fixture.set_param("zones_file", file.path().to_str().unwrap().into());
}
