//! A site's traffic rules, as polygons in the map's frame.

use std::ops::Range;
use std::sync::Arc;

use crate::grid::{Cell, Geometry, GridPoint, Point, Rect, runs_inside};

/// They are shared, since every costmap keeps those that it was made with.
pub type Zones = Arc<[Zone]>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Zone {
    pub(crate) name: String,
    pub(crate) polygon: Vec<Point>,
    /// The heading of its traffic, in radians.
    pub(crate) one_way: Option<f64>,
    /// The least that its cells cost.
    pub(crate) cost: Option<u8>,
    pub(crate) keepout: bool,
}

impl Zone {
    /// Its cells within an area, as runs: each is a row and its columns.
    pub(crate) fn runs(&self, geometry: &Geometry, area: Rect) -> Vec<(usize, Range<usize>)> {
        let corners: Vec<_> = self
            .polygon
            .iter()
            .map(|&corner| geometry.grid_point(corner))
            .collect();
        runs_inside(&corners, area)
    }

    pub(crate) fn cells(&self, geometry: &Geometry) -> impl Iterator<Item = Cell> + use<> {
        let runs = self.runs(geometry, geometry.bounds()).into_iter();
        runs.flat_map(|(y, columns)| columns.map(move |x| Cell::new(x as i32, y as i32)))
    }

    pub(crate) fn holds(&self, cell: Cell, geometry: &Geometry) -> bool {
        !self.runs(geometry, Rect::of(cell)).is_empty()
    }

    /// Whether a part of it is narrower than a cell, so that its cells may have gaps between them.
    pub(crate) fn is_thin(&self, geometry: &Geometry) -> bool {
        let corners: Vec<_> = self
            .polygon
            .iter()
            .map(|&corner| geometry.grid_point(corner))
            .collect();
        let is_inside = |point: GridPoint| {
            let cell = Cell::new(0, 0);
            let shifted: Vec<_> = corners
                .iter()
                .map(|corner| cell.centre() + (corner - point))
                .collect();
            !runs_inside(&shifted, Rect::of(cell)).is_empty()
        };
        corners
            .iter()
            .zip(corners.iter().cycle().skip(1))
            .any(|(a, b)| {
                let (middle, side) = (nalgebra::center(a, b), b - a);
                let across = 0.99 * nalgebra::Vector2::new(-side.y, side.x) / side.norm();
                side.norm() > 3.0 && !is_inside(middle + across) && !is_inside(middle - across)
            })
    }

    pub(crate) fn colour(&self) -> [u8; 3] {
        match self {
            Self { keepout: true, .. } => [200, 50, 50],
            Self {
                one_way: Some(_), ..
            } => [110, 70, 200],
            _ => [190, 140, 0],
        }
    }

    /// For a picture: the polygon as a closed line, and arrowheads along its traffic.
    pub(crate) fn strokes(&self) -> Vec<Vec<Point>> {
        let outline = self
            .polygon
            .iter()
            .chain(self.polygon.first())
            .copied()
            .collect();
        let arrows = self.one_way.map(|heading| self.arrowheads(heading));
        std::iter::once(outline)
            .chain(arrows.into_iter().flatten())
            .collect()
    }

    /// They stand on a coarse grid that is turned to the heading, wherever that is inside.
    fn arrowheads(&self, heading: f64) -> Vec<Vec<Point>> {
        let turn = nalgebra::Rotation2::new(heading);
        let corners: Vec<_> = self
            .polygon
            .iter()
            .map(|at| turn.inverse() * nalgebra::Point2::new(at.x, at.y))
            .collect();
        let (low, high) = corners
            .iter()
            .fold((corners[0], corners[0]), |(low, high), at| {
                (low.inf(at), high.sup(at))
            });
        let counts = (high - low).map(|metres| (metres / 1.5).round().clamp(1.0, 20.0));
        let spacing = (high - low).component_div(&counts);
        let scaled: Vec<_> = corners
            .iter()
            .map(|at| (at - low).component_div(&spacing).into())
            .collect();
        let runs = runs_inside(
            &scaled,
            Rect {
                x0: 0,
                y0: 0,
                x1: counts.x as usize,
                y1: counts.y as usize,
            },
        );
        let arrowhead = |(x, y): (usize, usize)| {
            let centre = low
                + Cell::new(x as i32, y as i32)
                    .centre()
                    .coords
                    .component_mul(&spacing);
            let tips = [[-0.1, -0.2], [0.1, 0.0], [-0.1, 0.2]].map(nalgebra::Vector2::from);
            tips.map(|tip| turn * (centre + tip * spacing.min()))
                .map(|at| Point::new(at.x, at.y))
                .to_vec()
        };
        runs.into_iter()
            .flat_map(|(y, columns)| columns.map(move |x| (x, y)))
            .map(arrowhead)
            .collect()
    }
}
