//! What RViz shows of the zones and of a blocker.

use std::f64::consts::TAU;

use crate::costmap::Zone;
use crate::grid::Point;
use crate::planner::Blocker;

/// It replaces the last drawing on its topic.
pub struct MarkerSet {
    pub is_of_zones: bool,
    pub markers: Vec<Marker>,
}

pub struct Marker {
    /// The two ends of each line, one line after another.
    pub lines: Vec<Point>,
    pub colour: [u8; 3],
    pub label: String,
    pub label_at: Point,
}

impl MarkerSet {
    pub(crate) fn of_zones(zones: &[Zone]) -> Self {
        let figure = |zone: &Zone| {
            let count = zone.polygon.len() as f64;
            let middle = zone.polygon.iter().fold(Point::default(), |sum, at| {
                Point::new(sum.x + at.x / count, sum.y + at.y / count)
            });
            Marker {
                lines: lines(&zone.strokes()),
                colour: zone.colour(),
                label: zone.name.clone(),
                label_at: middle,
            }
        };
        Self {
            is_of_zones: true,
            markers: zones.iter().map(figure).collect(),
        }
    }

    pub(crate) fn of_blocker(blocker: Option<&Blocker>) -> Self {
        const RADIUS: f64 = 0.4;
        let figure = |Blocker {
                          place,
                          source,
                          fits_radius,
                          ..
                      }: &Blocker| {
            let ring = (0..=24)
                .map(|i| (TAU * f64::from(i) / 24.0).sin_cos())
                .map(|(sin, cos)| Point::new(place.x + RADIUS * cos, place.y + RADIUS * sin));
            let label = if *fits_radius > 0.0 {
                format!("{source}: {:.2} m", 2.0 * fits_radius)
            } else {
                source.clone()
            };
            Marker {
                lines: lines(&[ring.collect()]),
                colour: Blocker::COLOUR,
                label,
                label_at: Point::new(place.x, place.y + 1.6 * RADIUS),
            }
        };
        Self {
            is_of_zones: false,
            markers: blocker.map(figure).into_iter().collect(),
        }
    }
}

fn lines(strokes: &[Vec<Point>]) -> Vec<Point> {
    strokes
        .iter()
        .flat_map(|stroke| stroke.windows(2).flatten())
        .copied()
        .collect()
}
