//! Exact Euclidean inflation, as a separable distance transform capped at the radius.
//!
//! Two sweeps give each cell the distance `v` to the nearest obstacle in its column. The squared
//! distance to the nearest obstacle anywhere is then the least `v² + dx²` along its row. An
//! obstacle beyond the radius adds no cost, so both steps may stop there.
//!
//! The loops over a row are plain Rust that the compiler turns into vector code on any processor.
//! Each is a function of its own, because it may then assume that its slices do not overlap.

use multiversion::multiversion;

use super::cost_values::{FREE, INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
use super::overlay::{KEEPOUT, MARK, Overlay};
use crate::grid::{Geometry, OccupancyMap, Rect};
use crate::params::{CostSettings, RobotShape};

/// Up to this reach `v² + dx²` fits in 16 bits, and trying every `dx` on vectors is quickest.
const NARROW: usize = 126;
const LANES: usize = 32;
type Table = [u8; (NARROW + 2).pow(2)];

pub(super) struct Inflation {
    /// No cell farther than this from an obstacle has a cost.
    pub reach: usize,
    resolution: f64,
    pub robot_shape: RobotShape,
    pub inscribed_radius: f64,
    graded_reach: f64,
    decay: f64,
    /// The least occupancy of a wall, read as an unsigned byte, and how many more values are walls.
    walls: [u8; 2],
    /// Unknown cells stay so where inflation gives less than this.
    unknown_below: u8,
    /// The cost of each occupancy, where that is graded.
    grades: Option<[u8; 256]>,
    /// The cost by squared distance, as far as a narrow row needs it.
    table: Box<Table>,
}

impl Inflation {
    pub fn new(robot_shape: &RobotShape, costs: &CostSettings, geometry: &Geometry) -> Self {
        let (resolution, inscribed_radius) =
            (geometry.resolution(), robot_shape.inscribed_radius());
        let graded_reach = (costs.inflation_radius / resolution).ceil();
        let reach = graded_reach.max((inscribed_radius / resolution).ceil()) as usize;
        let (threshold, unknown_is_wall) = (
            costs.lethal_cost_threshold as u8,
            costs.track_unknown_space && costs.inflate_around_unknown,
        );
        let grade = |occupancy: usize| {
            if occupancy < threshold.into() {
                (occupancy * usize::from(LETHAL) / usize::from(threshold)) as u8
            } else {
                FREE
            }
        };
        let mut inflation = Self {
            reach,
            resolution,
            robot_shape: robot_shape.clone(),
            inscribed_radius,
            graded_reach,
            decay: costs.cost_scaling_factor,
            walls: [
                threshold,
                if unknown_is_wall {
                    u8::MAX
                } else {
                    u8::MAX - 1
                } - threshold,
            ],
            unknown_below: match (costs.track_unknown_space, costs.inflate_unknown) {
                (false, _) => FREE,
                (true, true) => FREE + 1,
                (true, false) => INSCRIBED,
            },
            grades: (!costs.trinary_costmap).then(|| std::array::from_fn(grade)),
            table: Box::new([FREE; _]),
        };
        for squared in 0..=reach.min(NARROW).pow(2) {
            inflation.table[squared] = inflation.cost(squared);
        }
        inflation
    }

    pub fn is_occupied(&self, occupancy: i8) -> bool {
        (occupancy as u8).wrapping_sub(self.walls[0]) <= self.walls[1]
    }

    pub fn is_unknown(&self, occupancy: i8) -> bool {
        occupancy == -1 && self.unknown_below > FREE
    }

    /// Whether a cell that stays unknown can have the cost `INSCRIBED`.
    pub fn hides_unknown(&self) -> bool {
        self.unknown_below == INSCRIBED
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
    pub fn apply(
        &self,
        map: &OccupancyMap,
        overlay: &Overlay,
        area: Rect,
        costs: &mut [u8],
        stride: usize,
    ) {
        let (reach, far) = (self.reach, self.reach as i16 + 1);
        // Bands keep the column distances in the cache, and their margins stay a fixed share.
        let rows = (4 * reach).max(64).min(area.height());
        let width = area.grown(reach, map.geometry().bounds()).width();
        let (mut distances, mut from_below) = (vec![far; width], vec![far; width * rows]);
        let mut squares = vec![far.saturating_mul(far); area.width() + 2 * (reach + LANES)];

        for y0 in (area.y0..area.y1).step_by(rows) {
            let band = Rect {
                y0,
                y1: area.y1.min(y0 + rows),
                ..area
            };
            let sources = band.grown(reach, map.geometry().bounds());
            let sweep = |distances: &mut [i16], y| {
                advance(
                    distances,
                    map.row(y, sources),
                    overlay.bits.row(y, sources),
                    self.walls,
                    far,
                )
            };
            distances.fill(far);
            (sources.y0..band.y0).for_each(|y| sweep(&mut distances, y));
            for (y, columns) in (band.y0..band.y1).zip(from_below.chunks_mut(width)) {
                sweep(&mut distances, y);
                columns.copy_from_slice(&distances);
            }

            distances.fill(far);
            (band.y1..sources.y1)
                .rev()
                .for_each(|y| sweep(&mut distances, y));
            for (y, columns) in (band.y0..band.y1).zip(from_below.chunks_mut(width)).rev() {
                sweep(&mut distances, y);
                let (row, offset) = (
                    &mut costs[y * stride..][area.x0..area.x1],
                    area.x0 - sources.x0,
                );
                if reach <= NARROW {
                    square_the_lesser(columns, &distances, &mut squares[reach - offset..]);
                    narrow_row(&squares, reach, &self.table, row);
                } else {
                    columns
                        .iter_mut()
                        .zip(&distances)
                        .for_each(|(below, above)| *below = *above.min(below));
                    self.wide_row(columns, offset, row);
                }
                if let Some(grades) = &self.grades {
                    row.iter_mut()
                        .zip(map.row(y, area))
                        .for_each(|(cost, &own)| *cost = grades[usize::from(own as u8)].max(*cost));
                }
                if self.unknown_below > FREE {
                    keep_unknown(row, map.row(y, area), self.unknown_below);
                }
            }
        }
    }

    /// Takes the lower envelope of the parabolas `v² + dx²` (Meijster et al.), whose time does not
    /// depend on the reach. The row starts `offset` cells into `columns`.
    fn wide_row(&self, columns: &[i16], offset: usize, row: &mut [u8]) {
        let height =
            |column: usize, x: i64| (x - column as i64).pow(2) + i64::from(columns[column]).pow(2);
        let mut envelope: Vec<(usize, i64)> = Vec::new();
        for column in 0..columns.len() {
            while envelope
                .pop_if(|&mut (last, from)| height(last, from) > height(column, from))
                .is_some()
            {}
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

/// Moves a sweep on by one row.
#[multiversion(targets("x86_64+avx2"))]
fn advance(distances: &mut [i16], occupancy: &[i8], overlay: &[u8], walls: [u8; 2], far: i16) {
    let [least, more] = walls;
    for (distance, &occupancy) in distances.iter_mut().zip(occupancy) {
        *distance = if (occupancy as u8).wrapping_sub(least) <= more {
            0
        } else {
            (*distance + 1).min(far)
        };
    }
    for (distance, &bits) in distances.iter_mut().zip(overlay) {
        *distance = if bits & (KEEPOUT | MARK) == 0 {
            *distance
        } else {
            0
        };
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn square_the_lesser(below: &[i16], above: &[i16], squares: &mut [i16]) {
    for ((square, &below), &above) in squares.iter_mut().zip(below).zip(above) {
        *square = below.min(above).pow(2);
    }
}

/// `squares` holds `v²` from `reach` cells before the row to `reach + 2 * LANES` cells after it.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn narrow_row(squares: &[i16], reach: usize, table: &Table, row: &mut [u8]) {
    let least =
        |a: [i16; LANES], b: &[i16; LANES]| std::array::from_fn(|worker| a[worker].min(b[worker]));
    row.fill(FREE);
    for (chunk, costs) in row.chunks_mut(LANES).enumerate() {
        let window = &squares[chunk * LANES..][..(LANES + 2 * reach).next_multiple_of(LANES)];
        let lowest = window.as_chunks().0.iter().fold([i16::MAX; LANES], least);
        if lowest.iter().fold(i16::MAX, |a, &b| a.min(b)) as usize > reach * reach {
            continue;
        }
        let mut nearest = [i16::MAX; LANES];
        let (left, right) = (&window[..reach + LANES], &window[reach..][..reach + LANES]);
        #[expect(
            clippy::range_plus_one,
            reason = "an inclusive range costs a test in every round"
        )]
        for dx in 0..reach + 1 {
            let (left, right) = (&left[reach - dx..][..LANES], &right[dx..][..LANES]);
            for worker in 0..LANES {
                nearest[worker] =
                    nearest[worker].min(left[worker].min(right[worker]) + (dx * dx) as i16);
            }
        }
        for worker in 0..LANES.min(costs.len()) {
            costs[worker] = table[nearest[worker] as usize % table.len()];
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn keep_unknown(costs: &mut [u8], occupancy: &[i8], below: u8) {
    for (cost, &occupancy) in costs.iter_mut().zip(occupancy) {
        *cost = if occupancy == -1 && *cost < below {
            UNKNOWN
        } else {
            *cost
        };
    }
}
