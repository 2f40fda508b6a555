//! Exact Euclidean inflation, by a separable distance transform that stops at the inflation radius.
//!
//! First, one sweep upwards and one downwards give each cell the distance `v` to the nearest
//! obstacle in its own column. The squared distance to the nearest obstacle anywhere is then the
//! minimum of `v² + dx²` along the cell's row. An obstacle beyond the radius adds no cost, so both
//! steps can stop there.
//!
//! The loops over a row are plain Rust that the compiler turns into vector code on any processor.
//! Each is a function of its own, because the compiler then knows that its slices do not overlap.

use multiversion::multiversion;

use super::cost_values::{FREE, INSCRIBED, LETHAL, MAX_NON_OBSTACLE, UNKNOWN, UNKNOWN_OCCUPANCY};
use super::overlay::{KEEPOUT, LETHAL_MARK, Overlay};
use crate::grid::{Geometry, OccupancyMap, Rect};
use crate::params::{CostSettings, RobotShape};

/// Up to this reach in cells, `v² + dx²` fits into 16 bits, and the fastest method is to try every
/// `dx` with vector instructions. For a longer reach, the lower envelope is used.
const MAX_BRUTE_FORCE_REACH: usize = 126;
/// The number of cells that the brute-force method handles at once.
const LANES: usize = 32;
/// The cost for each squared distance that the brute-force method can produce.
type CostTable = [u8; (MAX_BRUTE_FORCE_REACH + 2).pow(2)];

pub(super) struct Inflation {
    /// No cell that is farther than this from an obstacle gets a cost from it.
    pub reach_cells: usize,
    pub robot_shape: RobotShape,
    pub inscribed_radius: f64,
    resolution: f64,
    radius_cells: f64,
    cost_scaling_factor: f64,
    obstacles: ObstacleRange,
    /// An unknown cell stays unknown unless inflation gives it at least this cost. This is `FREE`
    /// if unknown space is not tracked.
    cost_replacing_unknown: u8,
    /// The cost of each occupancy below the lethal threshold. `None` with `trinary_costmap`.
    graded_costs: Option<[u8; 256]>,
    cost_table: Box<CostTable>,
}

/// The occupancies that are obstacles, read as unsigned bytes. Unknown is then 255.
#[derive(Clone, Copy)]
struct ObstacleRange {
    first: u8,
    /// The last value of the range minus the first.
    span: u8,
}

impl ObstacleRange {
    fn new(costs: &CostSettings) -> Self {
        let first = costs.lethal_cost_threshold as u8;
        let includes_unknown = costs.track_unknown_space && costs.inflate_around_unknown;
        let last = if includes_unknown { 255 } else { 254 };
        Self {
            first,
            span: last - first,
        }
    }

    /// Values below the range wrap around to above it, so one comparison is enough.
    #[inline]
    fn contains(self, occupancy: i8) -> bool {
        (occupancy as u8).wrapping_sub(self.first) <= self.span
    }
}

impl Inflation {
    pub fn new(robot_shape: &RobotShape, costs: &CostSettings, geometry: &Geometry) -> Self {
        let resolution = geometry.resolution();
        let inscribed_radius = robot_shape.inscribed_radius();
        let radius_cells = (costs.inflation_radius / resolution).ceil();
        let inscribed_radius_cells = (inscribed_radius / resolution).ceil();
        let reach_cells = radius_cells.max(inscribed_radius_cells) as usize;
        let cost_replacing_unknown = if !costs.track_unknown_space {
            FREE
        } else if costs.inflate_unknown {
            FREE + 1
        } else {
            INSCRIBED
        };
        let mut inflation = Self {
            reach_cells,
            robot_shape: robot_shape.clone(),
            inscribed_radius,
            resolution,
            radius_cells,
            cost_scaling_factor: costs.cost_scaling_factor,
            obstacles: ObstacleRange::new(costs),
            cost_replacing_unknown,
            graded_costs: (!costs.trinary_costmap)
                .then(|| graded_costs(costs.lethal_cost_threshold)),
            cost_table: Box::new([FREE; _]),
        };
        for squared_distance in 0..=reach_cells.min(MAX_BRUTE_FORCE_REACH).pow(2) {
            inflation.cost_table[squared_distance] = inflation.cost(squared_distance);
        }
        inflation
    }

    pub fn is_obstacle(&self, occupancy: i8) -> bool {
        self.obstacles.contains(occupancy)
    }

    /// False for any occupancy if unknown space is not tracked.
    pub fn is_unknown(&self, occupancy: i8) -> bool {
        occupancy == UNKNOWN_OCCUPANCY && self.cost_replacing_unknown > FREE
    }

    /// Whether the costs `INSCRIBED` and `LETHAL` can hide a cell that must still count as unknown.
    pub fn hides_unknown(&self) -> bool {
        self.cost_replacing_unknown == INSCRIBED
    }

    /// Nav2's cost for a cell at this squared distance, in cells, from the nearest obstacle.
    fn cost(&self, squared_distance: usize) -> u8 {
        let distance_cells = (squared_distance as f64).sqrt();
        let clearance_m = distance_cells * self.resolution - self.inscribed_radius;
        if squared_distance == 0 {
            LETHAL
        } else if clearance_m <= 0.0 {
            INSCRIBED
        } else if distance_cells <= self.radius_cells {
            (f64::from(MAX_NON_OBSTACLE) * (-self.cost_scaling_factor * clearance_m).exp()) as u8
        } else {
            FREE
        }
    }

    /// Writes the costs of `area` into `costs`, in which the cell (x, y) is at `y * stride + x`.
    pub fn apply(
        &self,
        map: &OccupancyMap,
        overlay: &Overlay,
        area: Rect,
        costs: &mut [u8],
        stride: usize,
    ) {
        let bounds = map.geometry().bounds();
        let reach = self.reach_cells;
        let out_of_reach = reach as i16 + 1;
        // The area is done in horizontal bands, so that the column distances stay in the cache.
        // Each band also sweeps a margin, so the bands are made higher for a longer reach.
        let band_height = (4 * reach).max(64).min(area.height());
        let width = area.grown(reach, bounds).width();
        let mut distances = vec![out_of_reach; width];
        let mut distances_below = vec![out_of_reach; width * band_height];
        let squares_len = area.width() + 2 * (reach + LANES);
        let mut squares = vec![out_of_reach.saturating_mul(out_of_reach); squares_len];

        for y0 in (area.y0..area.y1).step_by(band_height) {
            let y1 = area.y1.min(y0 + band_height);
            let with_margin = Rect { y0, y1, ..area }.grown(reach, bounds);
            let left_margin = area.x0 - with_margin.x0;
            let sweep = |distances: &mut [i16], y| {
                let occupancies = map.row(y, with_margin);
                let flags = overlay.flags.row(y, with_margin);
                advance_sweep(distances, occupancies, flags, self.obstacles, out_of_reach)
            };

            // The upward sweep stores each cell's distance to the nearest obstacle below it.
            distances.fill(out_of_reach);
            for y in with_margin.y0..y0 {
                sweep(&mut distances, y);
            }
            for (y, below) in (y0..y1).zip(distances_below.chunks_mut(width)) {
                sweep(&mut distances, y);
                below.copy_from_slice(&distances);
            }

            // The downward sweep gives the distance to the nearest above, and finishes each row.
            distances.fill(out_of_reach);
            for y in (y1..with_margin.y1).rev() {
                sweep(&mut distances, y);
            }
            for (y, below) in (y0..y1).zip(distances_below.chunks_mut(width)).rev() {
                sweep(&mut distances, y);
                let row = &mut costs[y * stride..][area.x0..area.x1];
                if reach <= MAX_BRUTE_FORCE_REACH {
                    square_minimum(below, &distances, &mut squares[reach - left_margin..]);
                    row_by_brute_force(&squares, reach, &self.cost_table, row);
                } else {
                    for (below, &above) in below.iter_mut().zip(&distances) {
                        *below = above.min(*below);
                    }
                    self.row_by_lower_envelope(below, left_margin, row);
                }
                self.add_own_costs(row, map.row(y, area));
            }
        }
    }

    /// Combines a row of inflation costs with the costs that the map's own values give.
    fn add_own_costs(&self, costs: &mut [u8], occupancies: &[i8]) {
        if let Some(graded_costs) = &self.graded_costs {
            for (cost, &occupancy) in costs.iter_mut().zip(occupancies) {
                *cost = graded_costs[usize::from(occupancy as u8)].max(*cost);
            }
        }
        if self.cost_replacing_unknown > FREE {
            restore_unknown(costs, occupancies, self.cost_replacing_unknown);
        }
    }

    /// Computes a row from the lower envelope of the parabolas `v² + dx²` (Meijster et al.). Its
    /// time does not depend on the reach. The row starts `left_margin` cells into `distances`.
    fn row_by_lower_envelope(&self, distances: &[i16], left_margin: usize, row: &mut [u8]) {
        let parabola = |column: usize, x: i64| {
            (x - column as i64).pow(2) + i64::from(distances[column]).pow(2)
        };
        // Each entry is a column, and the x from which that column's parabola is the lowest.
        let mut envelope: Vec<(usize, i64)> = Vec::new();
        for column in 0..distances.len() {
            while let Some(&(last, start)) = envelope.last()
                && parabola(last, start) > parabola(column, start)
            {
                envelope.pop();
            }
            let start = envelope.last().map_or(0, |&(last, _)| {
                1 + (parabola(column, 0) - parabola(last, 0)) / (2 * (column - last) as i64)
            });
            if start < distances.len() as i64 {
                envelope.push((column, start));
            }
        }
        for (x, cost) in row.iter_mut().enumerate().rev() {
            let x = (x + left_margin) as i64;
            while envelope.last().is_some_and(|&(_, start)| start > x) {
                envelope.pop();
            }
            let (column, _) = envelope[envelope.len() - 1];
            *cost = self.cost(parabola(column, x) as usize);
        }
    }
}

/// Scales the occupancies below the lethal threshold to costs, as Nav2's static layer does.
fn graded_costs(lethal_threshold: usize) -> [u8; 256] {
    std::array::from_fn(|occupancy| {
        if occupancy < lethal_threshold {
            (occupancy * usize::from(LETHAL) / lethal_threshold) as u8
        } else {
            FREE
        }
    })
}

/// Moves a sweep on by one row. Each column's distance grows by 1, or becomes 0 at an obstacle.
#[multiversion(targets("x86_64+avx2"))]
fn advance_sweep(
    distances: &mut [i16],
    occupancies: &[i8],
    overlay_flags: &[u8],
    obstacles: ObstacleRange,
    out_of_reach: i16,
) {
    for (distance, &occupancy) in distances.iter_mut().zip(occupancies) {
        *distance = if obstacles.contains(occupancy) {
            0
        } else {
            (*distance + 1).min(out_of_reach)
        };
    }
    for (distance, &flags) in distances.iter_mut().zip(overlay_flags) {
        *distance = if flags & (KEEPOUT | LETHAL_MARK) == 0 {
            *distance
        } else {
            0
        };
    }
}

/// Computes `v²` for each column, where `v` is the smaller of the two distances.
#[multiversion(targets("x86_64+avx2"))]
fn square_minimum(below: &[i16], above: &[i16], squares: &mut [i16]) {
    for ((square, &below), &above) in squares.iter_mut().zip(below).zip(above) {
        *square = below.min(above).pow(2);
    }
}

/// Computes a row by trying every `dx`. `squares` must hold `v²` from `reach` cells before the row
/// to `reach + 2 * LANES` cells after it.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn row_by_brute_force(squares: &[i16], reach: usize, cost_table: &CostTable, row: &mut [u8]) {
    let lane_minimum =
        |a: [i16; LANES], b: &[i16; LANES]| std::array::from_fn(|lane| a[lane].min(b[lane]));
    row.fill(FREE);
    for (chunk, costs) in row.chunks_mut(LANES).enumerate() {
        // Most chunks have no obstacle within reach, and stay free.
        let window = &squares[chunk * LANES..][..(LANES + 2 * reach).next_multiple_of(LANES)];
        let (vectors, _) = window.as_chunks();
        let minima = vectors.iter().fold([i16::MAX; LANES], lane_minimum);
        if minima.iter().fold(i16::MAX, |a, &b| a.min(b)) as usize > reach * reach {
            continue;
        }

        let mut nearest = [i16::MAX; LANES];
        let left_half = &window[..reach + LANES];
        let right_half = &window[reach..][..reach + LANES];
        #[expect(
            clippy::range_plus_one,
            reason = "an inclusive range needs an extra test in every iteration"
        )]
        for dx in 0..reach + 1 {
            let left = &left_half[reach - dx..][..LANES];
            let right = &right_half[dx..][..LANES];
            for lane in 0..LANES {
                nearest[lane] = nearest[lane].min(left[lane].min(right[lane]) + (dx * dx) as i16);
            }
        }
        for lane in 0..LANES.min(costs.len()) {
            // The remainder changes no index. It lets the compiler leave out the bounds check.
            costs[lane] = cost_table[nearest[lane] as usize % cost_table.len()];
        }
    }
}

/// Gives the cost `UNKNOWN` to each unknown cell whose cost is below `cost_replacing_unknown`.
#[multiversion(targets("x86_64+avx2"))]
fn restore_unknown(costs: &mut [u8], occupancies: &[i8], cost_replacing_unknown: u8) {
    for (cost, &occupancy) in costs.iter_mut().zip(occupancies) {
        *cost = if occupancy == UNKNOWN_OCCUPANCY && *cost < cost_replacing_unknown {
            UNKNOWN
        } else {
            *cost
        };
    }
}
