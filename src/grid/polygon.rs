//! Validation of polygons, and scanline rasterisation of a polygon into cells.

use std::ops::Range;

use nalgebra::Point2;

use super::{GridPoint, Rect};

/// A corner is collinear with an edge if the absolute value of `cross_product` is below this.
const COLLINEAR_TOLERANCE: f64 = 1e-12;

/// A polygon that reaches less than this far into a cell does not overlap it. So rounding cannot
/// add a row of cells to a polygon that was drawn along the grid lines.
const MIN_OVERLAP_CELLS: f64 = 1e-3;

/// The line segment from one corner of a polygon to the next.
#[derive(Clone, Copy)]
struct PolygonEdge {
    start: Point2<f64>,
    end: Point2<f64>,
}

impl PolygonEdge {
    /// The cross product of this edge with the vector from its start to `point`. The product is
    /// positive if `point` is left of the edge, negative if right, and zero if collinear.
    fn cross_product(self, point: Point2<f64>) -> f64 {
        (self.end - self.start).perp(&(point - self.start))
    }

    /// Whether the infinite line through this edge crosses or touches `other`.
    fn line_meets(self, other: Self) -> bool {
        self.cross_product(other.start) * self.cross_product(other.end) <= 0.0
    }

    /// The x coordinates of the two ends of the part of this edge that lies in a row of cells.
    fn x_within_row(self, row: usize) -> [f64; 2] {
        let step = self.end - self.start;
        if step.y == 0.0 {
            return [self.start.x, self.end.x];
        }
        let bottom = row as f64 + MIN_OVERLAP_CELLS;
        let top = (row + 1) as f64 - MIN_OVERLAP_CELLS;
        [bottom, top].map(|y| {
            let fraction = ((y - self.start.y) / step.y).clamp(0.0, 1.0);
            self.start.x + fraction * step.x
        })
    }

    /// Whether two edges cross or touch.
    fn intersects(self, other: Self) -> bool {
        // `inf` and `sup` are the componentwise minimum and maximum, and `<=` must hold on both
        // axes.
        let bounding_boxes_overlap = self.start.inf(&self.end) <= other.start.sup(&other.end)
            && other.start.inf(&other.end) <= self.start.sup(&self.end);
        bounding_boxes_overlap && self.line_meets(other) && other.line_meets(self)
    }
}

/// All edges of a polygon, including the edge from the last corner back to the first.
fn edges(corners: &[Point2<f64>]) -> impl Iterator<Item = PolygonEdge> {
    let next_corners = corners.iter().cycle().skip(1);
    corners
        .iter()
        .zip(next_corners)
        .map(|(&start, &end)| PolygonEdge { start, end })
}

/// Checks that `corners` form a simple polygon: one that has an area and does not cross itself.
/// Returns `None` if they do, and otherwise a phrase for an error message, such as "has no area".
pub(crate) fn polygon_error(corners: &[[f64; 2]]) -> Option<String> {
    let corners: Vec<_> = corners.iter().map(|&corner| Point2::from(corner)).collect();
    // A corner may be repeated, so edges of zero length are ignored.
    let edges: Vec<PolygonEdge> = edges(&corners)
        .filter(|edge| edge.start != edge.end)
        .collect();

    let all_collinear = edges
        .iter()
        .all(|edge| edges[0].cross_product(edge.end).abs() < COLLINEAR_TOLERANCE);
    if all_collinear {
        return Some("has no area".into());
    }

    let [first, second] = first_intersection(&edges)?;
    let describe = |PolygonEdge { start, end }| {
        format!("from {:?} to {:?}", [start.x, start.y], [end.x, end.y])
    };
    Some(format!(
        "crosses itself: the side {} meets the side {}",
        describe(first),
        describe(second)
    ))
}

/// The first two edges that intersect although they are not adjacent, or `None` if no two do.
fn first_intersection(edges: &[PolygonEdge]) -> Option<[PolygonEdge; 2]> {
    for (index, &edge) in edges.iter().enumerate() {
        // The last edge is adjacent to the first.
        let end = if index == 0 {
            edges.len() - 1
        } else {
            edges.len()
        };
        for &other in edges[..end].iter().skip(index + 2) {
            if edge.intersects(other) {
                return Some([edge, other]);
            }
        }
    }
    None
}

/// The cells of `area` whose centres are inside the polygon, by the even-odd rule. The cells are
/// returned as horizontal runs. Each run is a row and a non-empty range of columns.
pub(crate) fn runs_inside(corners: &[GridPoint], area: Rect) -> Vec<(usize, Range<usize>)> {
    // A `(row, column)` for each place where an edge crosses the centre line of a row.
    let mut crossings = Vec::new();
    for PolygonEdge { start, end } in edges(corners) {
        let first_row = first_centre_from(start.y.min(end.y), area.y0, area.y1);
        let end_row = first_centre_from(start.y.max(end.y), area.y0, area.y1);
        crossings.extend((first_row..end_row).map(|row| {
            let centre_y = row as f64 + 0.5;
            let x = start.x + (end.x - start.x) * (centre_y - start.y) / (end.y - start.y);
            (row, first_centre_from(x, area.x0, area.x1))
        }));
    }

    // From left to right, the crossings of a row alternately enter and leave the polygon.
    crossings.sort_unstable();
    let (pairs, _) = crossings.as_chunks();
    let mut runs = Vec::new();
    for &[(row, entry_column), (_, exit_column)] in pairs {
        if entry_column < exit_column {
            runs.push((row, entry_column..exit_column));
        }
    }
    runs
}

/// The index of the first row or column whose centre is at or past `coordinate`, clamped to the
/// range from `min` to `max`.
fn first_centre_from(coordinate: f64, min: usize, max: usize) -> usize {
    ((coordinate - 0.5).ceil() as usize).clamp(min, max)
}

/// The cells of `area` that the polygon overlaps, as horizontal runs that do not overlap each
/// other. A cell is overlapped if its centre is inside the polygon, or an edge passes through it.
pub(crate) fn runs_overlapped(corners: &[GridPoint], area: Rect) -> Vec<(usize, Range<usize>)> {
    let mut runs = runs_inside(corners, area);
    for edge in edges(corners) {
        let rows = cells_between(edge.start.y, edge.end.y, area.y0..area.y1);
        for row in rows {
            let [first_x, last_x] = edge.x_within_row(row);
            let columns = cells_between(first_x, last_x, area.x0..area.x1);
            if !columns.is_empty() {
                runs.push((row, columns));
            }
        }
    }

    runs.sort_unstable_by_key(|(row, columns)| (*row, columns.start));
    let mut merged: Vec<(usize, Range<usize>)> = Vec::new();
    for (row, columns) in runs {
        match merged.last_mut() {
            Some((last_row, last)) if *last_row == row && columns.start <= last.end => {
                last.end = last.end.max(columns.end);
            }
            _ => merged.push((row, columns)),
        }
    }
    merged
}

/// The rows or columns within `bounds` that the interval between two coordinates reaches into.
fn cells_between(from: f64, to: f64, bounds: Range<usize>) -> Range<usize> {
    let first = (from.min(to) + MIN_OVERLAP_CELLS).floor() as usize;
    let end = (from.max(to) - MIN_OVERLAP_CELLS).ceil() as usize;
    first.max(bounds.start)..end.min(bounds.end)
}
