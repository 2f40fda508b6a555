//! How a zone is drawn. RViz's markers and the command line's pictures both use this.

use nalgebra::{Point2, Rotation2, Vector2};

use super::zones::Zone;
use crate::grid::{Cell, Point, Rect, runs_inside};

const KEEPOUT_COLOUR: [u8; 3] = [200, 50, 50];
const ONE_WAY_COLOUR: [u8; 3] = [110, 70, 200];
const COST_COLOUR: [u8; 3] = [190, 140, 0];
const ARROW_SPACING_M: f64 = 1.5;
const MAX_ARROWS_IN_A_ROW: f64 = 20.0;
/// An arrowhead that points along the x axis, in units of the spacing between the arrows.
const ARROWHEAD: [Vector2<f64>; 3] = [
    Vector2::new(-0.1, -0.2),
    Vector2::new(0.1, 0.0),
    Vector2::new(-0.1, 0.2),
];

impl Zone {
    pub(crate) fn colour(&self) -> [u8; 3] {
        if self.keepout {
            KEEPOUT_COLOUR
        } else if self.one_way.is_some() {
            ONE_WAY_COLOUR
        } else {
            COST_COLOUR
        }
    }

    /// The lines to draw: the closed polygon and, for a one-way zone, arrowheads along its traffic.
    pub(crate) fn polylines(&self) -> Vec<Vec<Point>> {
        let closed_polygon = self.polygon.iter().chain(self.polygon.first());
        let mut polylines = vec![closed_polygon.copied().collect()];
        if let Some(heading) = self.one_way {
            polylines.extend(self.arrowheads(heading));
        }
        polylines
    }

    /// Lays a coarse grid over the zone, with its x axis along the traffic. Each cell of that grid
    /// whose centre is inside the zone gets an arrowhead.
    fn arrowheads(&self, heading: f64) -> Vec<Vec<Point>> {
        let rotation = Rotation2::new(heading);
        let corners: Vec<Point2<f64>> = self
            .polygon
            .iter()
            .map(|corner| rotation.inverse() * Point2::new(corner.x, corner.y))
            .collect();
        let low = corners.iter().fold(corners[0], |low, next| low.inf(next));
        let high = corners.iter().fold(corners[0], |high, next| high.sup(next));
        let counts = (high - low).map(|metres| {
            (metres / ARROW_SPACING_M)
                .round()
                .clamp(1.0, MAX_ARROWS_IN_A_ROW)
        });
        let spacing = (high - low).component_div(&counts);
        let corners_in_cells: Vec<Point2<f64>> = corners
            .iter()
            .map(|corner| (corner - low).component_div(&spacing).into())
            .collect();
        let grid = Rect {
            x0: 0,
            y0: 0,
            x1: counts.x as usize,
            y1: counts.y as usize,
        };

        let mut arrowheads = Vec::new();
        for (y, columns) in runs_inside(&corners_in_cells, grid) {
            for x in columns {
                let cell_centre = Cell::new(x as i32, y as i32).centre();
                let centre = low + cell_centre.coords.component_mul(&spacing);
                let points = ARROWHEAD.map(|offset| rotation * (centre + offset * spacing.min()));
                arrowheads.push(points.map(|point| Point::new(point.x, point.y)).to_vec());
            }
        }
        arrowheads
    }
}
