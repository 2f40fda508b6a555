//! Polygons, and the cells whose centres they hold.

use std::ops::Range;

use nalgebra::Point2;

use super::cell::{GridPoint, Rect};

type Side = (Point2<f64>, Point2<f64>);

fn sides(corners: &[Point2<f64>]) -> impl Iterator<Item = Side> {
    corners
        .iter()
        .copied()
        .zip(corners.iter().copied().cycle().skip(1))
}

/// Why the corners do not go once round an area, if they do not.
pub(crate) fn polygon_error(corners: &[[f64; 2]]) -> Option<String> {
    let corners: Vec<_> = corners.iter().map(|&corner| Point2::from(corner)).collect();
    let sides: Vec<Side> = sides(&corners).filter(|(a, b)| a != b).collect();
    let is_in_line =
        |(_, corner): &Side| (sides[0].1 - sides[0].0).perp(&(corner - sides[0].0)).abs() < 1e-12;
    if sides.iter().all(is_in_line) {
        return Some("has no area".into());
    }
    let apart = (0..sides.len())
        .flat_map(|i| (i + 2..sides.len() - usize::from(i == 0)).map(move |j| [i, j]));
    let [(a, b), (c, d)] = apart
        .map(|pair| pair.map(|i| sides[i]))
        .find(|&[(a, b), (c, d)]| {
            let boxes_meet = a.inf(&b) <= c.sup(&d) && c.inf(&d) <= a.sup(&b);
            boxes_meet
                && (b - a).perp(&(c - a)) * (b - a).perp(&(d - a)) <= 0.0
                && (d - c).perp(&(a - c)) * (d - c).perp(&(b - c)) <= 0.0
        })?;
    let [a, b, c, d] = [a, b, c, d].map(|corner| [corner.x, corner.y]);
    Some(format!(
        "crosses itself: the side from {a:?} to {b:?} meets that from {c:?} to {d:?}"
    ))
}

/// The cells of `area` whose centres are inside, as runs: each is a row and its columns.
pub(crate) fn runs_inside(corners: &[GridPoint], area: Rect) -> Vec<(usize, Range<usize>)> {
    // The first cell whose centre is at or past a coordinate.
    let first_from = |v: f64, low: usize, high: usize| ((v - 0.5).ceil() as usize).clamp(low, high);
    let mut crossings = Vec::new();
    for (a, b) in sides(corners) {
        let [bottom, top] = [a.y.min(b.y), a.y.max(b.y)].map(|v| first_from(v, area.y0, area.y1));
        let x_at = |y: usize| a.x + (b.x - a.x) * (y as f64 + 0.5 - a.y) / (b.y - a.y);
        crossings.extend((bottom..top).map(|y| (y, first_from(x_at(y), area.x0, area.x1))));
    }
    crossings.sort_unstable();
    let runs = crossings
        .as_chunks()
        .0
        .iter()
        .map(|&[(y, enters), (_, leaves)]| (y, enters..leaves));
    runs.filter(|(_, columns)| !columns.is_empty()).collect()
}
