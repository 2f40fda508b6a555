//! Zones, and Dijkstra's algorithm on the directed graph that they make.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;
use std::path::Path;

use astar_planner::{OccupancyMap, Params, Point, Pose, Site};
use geo::{Contains, Polygon};
use serde_json::json;

use super::driving::angle_between;
use super::{Cell, Grid, with};

#[derive(Clone, Debug, Default)]
pub struct Zone {
    pub corners: Vec<[f64; 2]>,
    pub one_way: Option<f64>,
    pub cost: Option<u8>,
}

impl Zone {
    pub fn aisle([left, right]: [f64; 2], [bottom, top]: [f64; 2], heading: f64) -> Self {
        let corners = vec![[left, bottom], [right, bottom], [right, top], [left, top]];
        Self {
            corners,
            one_way: Some(heading),
            cost: None,
        }
    }

    pub fn holds(&self, point: Point) -> bool {
        Polygon::new(self.corners.clone().into(), Vec::new())
            .contains(&geo::point!(x: point.x, y: point.y))
    }
}

/// They are named `zone 0`, `zone 1` and so on. JSON is YAML too.
pub fn write_zones(file: &Path, zones: &[Zone]) {
    let entry = |(number, zone): (usize, &Zone)| {
        let mut entry = json!({
            "name": format!("zone {number}"), "polygon": zone.corners, "one_way": zone.one_way, "cost": zone.cost,
        });
        entry
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        entry
    };
    let entries: Vec<_> = zones.iter().enumerate().map(entry).collect();
    std::fs::write(file, json!({"zones": entries}).to_string()).unwrap();
}

pub fn site(map: &OccupancyMap, params: &Params, zones: &[Zone]) -> Site {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_zones(file.path(), zones);
    Site::new(
        map.clone(),
        &with(params, "zones_file", file.path().to_str().unwrap()),
    )
    .unwrap()
}

/// The headings of the one-way zones that hold each cell.
pub struct Traffic<'a> {
    grid: &'a Grid,
    headings: HashMap<Cell, Vec<f64>>,
}

impl<'a> Traffic<'a> {
    pub fn new(grid: &'a Grid, zones: &[Zone]) -> Self {
        let of = |cell| {
            zones
                .iter()
                .filter(|zone| zone.holds(grid.centre(cell)))
                .filter_map(|zone| zone.one_way)
                .collect()
        };
        Self {
            grid,
            headings: grid
                .cells(|_| true)
                .into_iter()
                .map(|cell| (cell, of(cell)))
                .collect(),
        }
    }

    fn forbids(&self, cell: Cell, from: Point, to: Point) -> bool {
        let way = (to.y - from.y).atan2(to.x - from.x);
        self.headings[&cell]
            .iter()
            .any(|&heading| angle_between(heading, way).abs() > FRAC_PI_2 + 0.005 + 1e-7)
    }

    /// The optimal cost in metres to each cell that `start` can reach.
    pub fn dijkstra(&self, start: Cell) -> HashMap<Cell, f64> {
        self.grid.dijkstra_where(start, |a, b| {
            [a, b]
                .iter()
                .all(|&end| !self.forbids(end, self.grid.centre(a), self.grid.centre(b)))
        })
    }

    /// The first step of a path that has a part against the traffic.
    pub fn offence(&self, poses: &[Pose]) -> Option<[Pose; 2]> {
        poses.windows(2).map(|w| [w[0], w[1]]).find(|&[a, b]| {
            let mut under = self.grid.under(a, b).into_iter();
            under.any(|(cell, length)| {
                length > 1e-5 && self.forbids(cell, a.position(), b.position())
            })
        })
    }
}
