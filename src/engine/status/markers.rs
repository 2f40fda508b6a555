//! The RViz markers for the zones and for the blocker.

use std::f64::consts::TAU;

use crate::costmap::Zone;
use crate::grid::Point;
use crate::planner::Blocker;

/// The blocker is drawn as a ring with this radius and this many sides.
const RING_RADIUS_M: f64 = 0.4;
const RING_SIDES: u32 = 24;

/// All the markers for one topic. They replace those that were published on it before.
pub struct MarkerSet {
    /// True for the topic `zones`, and false for the topic `blocker`.
    pub is_of_zones: bool,
    pub markers: Vec<Marker>,
}

/// A line drawing with a label.
pub struct Marker {
    /// Each pair of points is one line segment, as in RViz's `LINE_LIST`.
    pub lines: Vec<Point>,
    pub colour: [u8; 3],
    pub label: String,
    pub label_at: Point,
}

impl MarkerSet {
    pub(crate) fn of_zones(zones: &[Zone]) -> Self {
        Self {
            is_of_zones: true,
            markers: zones.iter().map(zone_marker).collect(),
        }
    }

    /// `None` removes the last blocker from RViz.
    pub(crate) fn of_blocker(blocker: Option<&Blocker>) -> Self {
        Self {
            is_of_zones: false,
            markers: blocker.map(blocker_marker).into_iter().collect(),
        }
    }
}

fn zone_marker(zone: &Zone) -> Marker {
    let corner_count = zone.polygon.len() as f64;
    let mut centre = Point::default();
    for corner in &zone.polygon {
        centre.x += corner.x / corner_count;
        centre.y += corner.y / corner_count;
    }
    Marker {
        lines: line_list(&zone.polylines()),
        colour: zone.colour(),
        label: zone.name.clone(),
        label_at: centre,
    }
}

/// The label names the obstacle's source, and the width of the gap if there is one.
fn blocker_marker(blocker: &Blocker) -> Marker {
    let centre = blocker.place;
    let ring = (0..=RING_SIDES).map(|corner| {
        let (sin, cos) = (TAU * f64::from(corner) / f64::from(RING_SIDES)).sin_cos();
        Point::new(
            centre.x + RING_RADIUS_M * cos,
            centre.y + RING_RADIUS_M * sin,
        )
    });
    let label = if blocker.fits_radius > 0.0 {
        format!("{}: {:.2} m", blocker.source, 2.0 * blocker.fits_radius)
    } else {
        blocker.source.clone()
    };
    Marker {
        lines: line_list(&[ring.collect()]),
        colour: Blocker::COLOUR,
        label,
        label_at: Point::new(centre.x, centre.y + 1.6 * RING_RADIUS_M),
    }
}

fn line_list(polylines: &[Vec<Point>]) -> Vec<Point> {
    polylines
        .iter()
        .flat_map(|polyline| polyline.windows(2).flatten())
        .copied()
        .collect()
}
