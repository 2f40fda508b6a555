//! Maps that are made of rectangles, and parameters that are read from a text.

use astar_planner::{Costmap, OccupancyMap, Params, Plan, PlanError, Planner, Pose};

use crate::reference::driving::request;
use crate::reference::map_of;

/// The least and the greatest x, and then the least and the greatest y, in metres.
pub type Area = [f64; 4];

/// Whether the centre of a cell of 0.05 m lies in one of the areas.
pub fn is_in_any(areas: &[Area], column: i32, row: i32) -> bool {
    let x = (f64::from(column) + 0.5) * 0.05;
    let y = (f64::from(row) + 0.5) * 0.05;
    areas
        .iter()
        .any(|area| (area[0]..area[1]).contains(&x) && (area[2]..area[3]).contains(&y))
}

/// A map of 10 × 8 m that is free except for these walls.
pub fn hall(walls: &[Area]) -> OccupancyMap {
    map_of(200, 160, |column, row| is_in_any(walls, column, row))
}

/// A map of 10 × 8 m that is solid except for these rooms.
pub fn rooms_in_rock(rooms: &[Area]) -> OccupancyMap {
    map_of(200, 160, |column, row| !is_in_any(rooms, column, row))
}

pub fn plan(map: &OccupancyMap, params: &Params, ends: [Pose; 2]) -> Result<Plan, PlanError> {
    Planner::default().plan(&Costmap::new(map, params), params, &request(ends))
}

/// Reads a parameter file whose `ros__parameters` are these comma-separated keys.
pub fn load_params(keys: &str) -> Result<Params, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("/**: {{ros__parameters: {{{keys}}}}}")).unwrap();
    Params::load(file.path()).map_err(|error| error.to_string())
}

/// Reads a Nav2 file with this text, under the node's own comma-separated keys.
pub fn load_nav2_params(nav2_yaml: &str, own_keys: &str) -> Params {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, nav2_yaml).unwrap();
    let path = file.path().display();
    load_params(&format!("nav2_params_file: {path}, {own_keys}")).unwrap()
}
