//! Keepout zones, cost zones and one-way zones, as polygons in the map's frame.

use std::ops::Range;
use std::sync::Arc;

use nalgebra::Vector2;

use crate::costmap::Costmap;
use crate::grid::{Cell, Geometry, GridPoint, Point, Rect, runs_inside, runs_overlapped};

/// The list is shared, because every costmap keeps the zones that it was made with.
pub type Zones = Arc<[Zone]>;

/// A keepout zone has every cell that its polygon overlaps, so that it has no gaps however thin it
/// is. Any other zone has the cells whose centres are inside the polygon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    pub(crate) name: String,
    pub(crate) polygon: Vec<Point>,
    /// For a one-way zone, the heading of its traffic in radians.
    pub(crate) one_way: Option<f64>,
    /// For a cost zone, the lowest cost that its cells have.
    pub(crate) cost: Option<u8>,
    pub(crate) keepout: bool,
}

impl Zone {
    pub(crate) fn cells(&self, geometry: &Geometry) -> impl Iterator<Item = Cell> + use<> {
        let runs = self.runs(geometry, geometry.bounds()).into_iter();
        runs.flat_map(|(y, columns)| columns.map(move |x| Cell::new(x as i32, y as i32)))
    }

    pub(crate) fn contains(&self, cell: Cell, geometry: &Geometry) -> bool {
        !self.runs(geometry, Rect::of(cell)).is_empty()
    }

    /// The zone's cells within an area. Each run is a row, and a range of columns in that row.
    pub(crate) fn runs(&self, geometry: &Geometry, area: Rect) -> Vec<(usize, Range<usize>)> {
        let corners = self.grid_corners(geometry);
        if self.keepout {
            runs_overlapped(&corners, area)
        } else {
            runs_inside(&corners, area)
        }
    }

    fn grid_corners(&self, geometry: &Geometry) -> Vec<GridPoint> {
        let corners = self.polygon.iter();
        corners.map(|&corner| geometry.grid_point(corner)).collect()
    }

    /// Whether a part of the zone is narrower than a cell, so that its cells may have gaps. That is
    /// so if, at the middle of a long edge, the points one cell to each side are both outside.
    fn is_thin(&self, geometry: &Geometry) -> bool {
        const MIN_EDGE_CELLS: f64 = 3.0;
        let corners = self.grid_corners(geometry);
        let mut edges = corners.iter().zip(corners.iter().cycle().skip(1));
        edges.any(|(a, b)| {
            let middle = nalgebra::center(a, b);
            let edge = b - a;
            let across = 0.99 * Vector2::new(-edge.y, edge.x) / edge.norm();
            edge.norm() > MIN_EDGE_CELLS
                && !is_inside(middle + across, &corners)
                && !is_inside(middle - across, &corners)
        })
    }
}

/// Shifts the polygon so that the point is the centre of cell (0, 0), and tests that cell.
fn is_inside(point: GridPoint, polygon: &[GridPoint]) -> bool {
    let cell = Cell::new(0, 0);
    let shifted: Vec<GridPoint> = polygon
        .iter()
        .map(|corner| cell.centre() + (corner - point))
        .collect();
    !runs_inside(&shifted, Rect::of(cell)).is_empty()
}

impl Costmap {
    /// A warning about the zones that contain no cell, and those that are too thin to work.
    pub(crate) fn warning_on_zones(&self) -> Option<String> {
        let geometry = self.geometry();
        let mut empty_zones = Vec::new();
        let mut thin_zones = Vec::new();
        for zone in self.zones().iter() {
            if zone.cells(geometry).next().is_none() {
                empty_zones.push(format!("\"{}\"", zone.name));
            } else if !zone.keepout && zone.is_thin(geometry) {
                thin_zones.push(format!("\"{}\"", zone.name));
            }
        }
        let mut warnings = Vec::new();
        if !empty_zones.is_empty() {
            warnings.push(format!(
                "no cell of the map belongs to the zone {}; polygons are in metres, in the \
                 map's frame",
                empty_zones.join(", ")
            ));
        }
        if !thin_zones.is_empty() {
            warnings.push(format!(
                "the zone {} is thinner than a cell of {} m, so paths may slip through it; widen it",
                thin_zones.join(", "),
                geometry.resolution() as f32
            ));
        }
        (!warnings.is_empty()).then(|| warnings.join("; "))
    }
}
