//! Exact Euclidean inflation, as a separable distance transform capped at the radius.
//!
//! Two sweeps give each cell the distance `v` to the nearest obstacle in its column. The squared
//! distance to the nearest obstacle anywhere is then the least `v² + dx²` along its row. An
//! obstacle beyond the radius adds no cost, so both steps may stop there.

use multiversion::multiversion;

use super::layers::{Layers, OBSTACLE, UNSEEN};
use super::{FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
use crate::grid::{Geometry, Rect};
use crate::params::Params;

/// Up to this reach `v² + dx²` fits in 16 bits, and trying every `dx` on vectors is quickest.
const NARROW: usize = 126;
const LANES: usize = 32;

pub(super) struct Inflation {
    /// No cell farther than this from an obstacle has a cost.
    pub reach: usize,
    resolution: f64,
    inscribed_radius: f64,
    graded_reach: f64,
    decay: f64,
    /// The cost by squared distance, as far as a narrow row needs it.
    table: Vec<u8>,
}

impl Inflation {
    pub fn new(params: &Params, geometry: &Geometry) -> Self {
        let (resolution, inscribed_radius) = (geometry.resolution(), params.inscribed_radius());
        let graded_reach = (params.inflation_radius / resolution).ceil();
        let reach = graded_reach.max((inscribed_radius / resolution).ceil()) as usize;
        let decay = params.cost_scaling_factor;
        let mut inflation =
            Self { reach, resolution, inscribed_radius, graded_reach, decay, table: Vec::new() };
        inflation.table =
            (0..=(reach.min(NARROW) + 1).pow(2)).map(|squared| inflation.cost(squared)).collect();
        inflation
    }

    fn cost(&self, squared_cells: usize) -> u8 {
        let cells = (squared_cells as f64).sqrt();
        let beyond_robot = cells * self.resolution - self.inscribed_radius;
        if squared_cells == 0 {
            LETHAL
        } else if beyond_robot <= 0.0 {
            INSCRIBED
        } else if cells <= self.graded_reach {
            (f64::from(MAX_GRADED) * (-self.decay * beyond_robot).exp()) as u8
        } else {
            FREE
        }
    }

    /// Writes the costs of `area` into `costs`, where cell (x, y) is at `y * stride + x`.
    pub fn apply(&self, layers: &Layers, area: Rect, costs: &mut [u8], stride: usize) {
        // Bands keep the column distances in the cache, and their margins stay a fixed share.
        let rows = (4 * self.reach).max(64);
        let mut from_below = Vec::new();
        for y0 in (area.y0..area.y1).step_by(rows) {
            let band = Rect { y0, y1: area.y1.min(y0 + rows), ..area };
            inflate_band(self, layers, band, &mut from_below, costs, stride);
        }
    }

    /// `squares` holds `v²` from `reach` cells before the row to `reach + LANES` cells after it.
    #[expect(clippy::inline_always, reason = "to be compiled with the caller's instruction set")]
    #[inline(always)]
    fn narrow_row(&self, squares: &[i16], row: &mut [u8]) {
        let out_of_reach = (self.reach * self.reach) as i16;
        for (chunk, costs) in row.chunks_mut(LANES).enumerate() {
            let window = &squares[chunk * LANES..][..LANES + 2 * self.reach];
            if window.iter().fold(i16::MAX, |least, &square| least.min(square)) > out_of_reach {
                costs.fill(FREE);
                continue;
            }
            let mut nearest = [i16::MAX; LANES];
            for dx in 0..=self.reach {
                let left = &window[self.reach - dx..][..LANES];
                let right = &window[self.reach + dx..][..LANES];
                for lane in 0..LANES {
                    nearest[lane] = nearest[lane].min(left[lane].min(right[lane]) + (dx * dx) as i16);
                }
            }
            for (cost, squared) in costs.iter_mut().zip(nearest) {
                *cost = self.table[squared as usize];
            }
        }
    }

    /// Takes the lower envelope of the parabolas `v² + dx²` (Meijster et al.), whose time does not
    /// depend on the reach. The row starts `offset` cells into `columns`.
    fn wide_row(&self, columns: &[i16], offset: usize, row: &mut [u8]) {
        let height = |column: usize, x: i64| (x - column as i64).pow(2) + i64::from(columns[column]).pow(2);
        let mut envelope: Vec<(usize, i64)> = Vec::new();
        for column in 0..columns.len() {
            while envelope.pop_if(|&mut (last, from)| height(last, from) > height(column, from)).is_some() {}
            let lowest_from = envelope.last().map_or(0, |&(last, _)| {
                1 + (height(column, 0) - height(last, 0)) / (2 * (column - last) as i64)
            });
            if lowest_from < columns.len() as i64 {
                envelope.push((column, lowest_from));
            }
        }
        for (x, cost) in row.iter_mut().enumerate().rev() {
            let x = (x + offset) as i64;
            while envelope.pop_if(|&mut (_, from)| from > x).is_some() {}
            *cost = self.cost(height(envelope[envelope.len() - 1].0, x) as usize);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn inflate_band(
    inflation: &Inflation,
    layers: &Layers,
    band: Rect,
    from_below: &mut Vec<i16>,
    costs: &mut [u8],
    stride: usize,
) {
    let reach = inflation.reach;
    let far = reach as i16 + 1;
    let sources = band.grown(reach, layers.geometry().bounds());
    let (width, offset) = (sources.width(), band.x0 - sources.x0);

    let mut distances = vec![far; width];
    from_below.clear();
    for y in sources.y0..band.y1 {
        advance(&mut distances, layers.row(y, sources), far);
        if y >= band.y0 {
            from_below.extend_from_slice(&distances);
        }
    }

    distances.fill(far);
    let mut squares = vec![far.saturating_mul(far); band.width() + 2 * reach + LANES];
    for y in (band.y0..sources.y1).rev() {
        advance(&mut distances, layers.row(y, sources), far);
        if y >= band.y1 {
            continue;
        }
        let columns = &mut from_below[(y - band.y0) * width..][..width];
        for (column, &from_above) in columns.iter_mut().zip(&distances) {
            *column = from_above.min(*column);
        }
        let row = &mut costs[y * stride..][band.x0..band.x1];
        if reach <= NARROW {
            for (square, &column) in squares[reach - offset..].iter_mut().zip(&*columns) {
                *square = column * column;
            }
            inflation.narrow_row(&squares, row);
        } else {
            inflation.wide_row(columns, offset, row);
        }
        for (cost, &bits) in row.iter_mut().zip(layers.row(y, band)) {
            *cost = if bits & UNSEEN != 0 && *cost < INSCRIBED { UNKNOWN } else { *cost };
        }
    }
}

/// Moves a sweep on by one row.
#[expect(clippy::inline_always, reason = "to be compiled with the caller's instruction set")]
#[inline(always)]
fn advance(distances: &mut [i16], row: &[u8], far: i16) {
    for (distance, &bits) in distances.iter_mut().zip(row) {
        *distance = if bits & OBSTACLE == 0 { (*distance + 1).min(far) } else { 0 };
    }
}
