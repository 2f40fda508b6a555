//! Draws zones with their names.

use super::Picture;
use super::canvas::Position;
use super::legend::Symbol;
use crate::costmap::Zone;
use crate::grid::{runs_inside, runs_overlapped};

const FILL_OPACITY: f64 = 0.12;
/// This is multiplied by the view's magnification.
const LINE_WIDTH_PX: f64 = 2.0;

impl Picture {
    /// Fills a zone, and draws its border. A one-way zone also gets arrowheads. `number` counts
    /// the zones from 1.
    pub(super) fn draw_zone(&mut self, zone: &Zone, number: usize) {
        let corners: Vec<Position> = zone
            .polygon
            .iter()
            .map(|&corner| self.view.position_of(corner))
            .collect();
        let bounds = self.map_area.bounds();
        let mut touched_runs = runs_overlapped(&corners, bounds);
        touched_runs.sort_by_key(|(y, columns)| (*y, columns.start));
        // The middle of the middle run is in the picture and in the zone, whatever its shape.
        let Some((y, columns)) = touched_runs.get(touched_runs.len() / 2) else {
            return;
        };
        let anchor = Position::new(columns.start.midpoint(columns.end) as f64, *y as f64);
        self.labels
            .add(&self.readable_name(&zone.name, number), anchor);

        // The cells of a keepout zone already have a colour of their own.
        if !zone.keepout {
            for (y, columns) in runs_inside(&corners, bounds) {
                self.map_area
                    .blend_row(y, columns, zone.colour(), FILL_OPACITY);
            }
        }
        for polyline in zone.polylines() {
            self.draw_polyline(&polyline, LINE_WIDTH_PX, zone.colour());
        }
        let meaning = if zone.keepout {
            "keepout zone"
        } else if zone.one_way.is_some() {
            "one-way zone"
        } else {
            "cost zone"
        };
        self.legend.add(Symbol::Line(zone.colour()), meaning);
    }
}
