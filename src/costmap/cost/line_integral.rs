//! Two fast methods, with few branches, that integrate the cost per length along a straight line.
//!
//! `short_line` handles a line within 2 × 2 cells. `long_line` handles a line of any length, one
//! column of cells at a time, and crosses a tile of uniform cost in a single step.
//!
//! Both methods treat every cell within `MARGIN_CELLS` of the line as touched, and return `None` if
//! a touched cell is blocked. The margin is wider than the tolerance of `grid::walk`, so a line
//! that gets a cost here is also free according to `walk`. After `None`, the caller can use `walk`
//! to decide.
//!
//! *Padded coordinates* count from the costmap's border, so they are grid coordinates plus 1.

use super::cost_model::CostPerLengthTable;
use crate::costmap::Costmap;
use crate::costmap::cost_values::FREE;
use crate::costmap::derived::uniform_tiles::MIXED;
use crate::grid::GridPoint;
use crate::grid::tiles::PITCH;

/// A cell within this distance of a line counts as touched. The margin is more than the tolerance
/// of `walk` plus all floating-point and fixed-point error.
const MARGIN_CELLS: f64 = 1e-5;
/// The number of fractional bits in the fixed-point `v` coordinates of `long_line`.
const FRACTION_BITS: u32 = 40;
/// The length of one cell in fixed point.
const FIXED_POINT_ONE: f64 = (1u64 << FRACTION_BITS) as f64;

/// The cost of a line that stays within a block of 2 × 2 passable cells, as most segments of a path
/// do. Returns `None` for any other line. Both ends must be on the map.
#[inline]
pub(super) fn short_line(
    costmap: &Costmap,
    cost_per_length: &CostPerLengthTable,
    from: GridPoint,
    to: GridPoint,
) -> Option<f64> {
    let [from_column, to_column] = padded_end_indices(from.x, to.x);
    let [from_row, to_row] = padded_end_indices(from.y, to.y);
    // The `|` tests both differences with one branch.
    if (from_column.abs_diff(to_column) | from_row.abs_diff(to_row)) > 1 {
        return None;
    }
    let byte_at = |column: usize, row: usize| costmap.bordered()[row * costmap.stride() + column];
    let cost_bytes = [
        byte_at(from_column, from_row),
        byte_at(to_column, from_row),
        byte_at(from_column, to_row),
        byte_at(to_column, to_row),
    ];
    let delta = to - from;
    let length = delta.norm();
    if cost_bytes == [FREE; 4] {
        return Some(length);
    }

    // The fractions of the line that lie before it changes its column and before it changes its
    // row. If the line stays in one column or row, both cells on that axis are the same cell, and
    // the fraction does not matter.
    let column_change = fraction_before(from_column.max(to_column), from.x, delta.x);
    let row_change = fraction_before(from_row.max(to_row), from.y, delta.y);
    let (first_change, second_change) = if column_change < row_change {
        (column_change, row_change)
    } else {
        (row_change, column_change)
    };
    let [in_first_cell, in_next_column, in_next_row, in_last_cell] =
        cost_bytes.map(|cost_byte| cost_per_length[usize::from(cost_byte)]);
    // The line passes through only one of the two middle cells, so the other has a weight of 0.
    // A blocked cell makes the mean infinite, or NaN if its weight is 0.
    let mean = in_first_cell * first_change
        + in_next_column * (row_change - first_change)
        + in_next_row * (column_change - first_change)
        + in_last_cell * (1.0 - second_change);
    if mean.is_finite() {
        Some(mean * length)
    } else {
        None
    }
}

/// The padded indices of the cells at the start and at the end of a line, on one axis. The line is
/// first extended by the margin at both ends.
#[inline]
fn padded_end_indices(from: f64, to: f64) -> [usize; 2] {
    let margin = MARGIN_CELLS.copysign(to - from);
    [
        fast_floor(from + 1.0 - margin),
        fast_floor(to + 1.0 + margin),
    ]
}

/// The fraction of a line that lies before it crosses the lower edge of the row or column
/// `padded_index`. On this axis, the line starts at the grid coordinate `from` and changes by
/// `delta`.
#[inline]
fn fraction_before(padded_index: usize, from: f64, delta: f64) -> f64 {
    let edge = f64::from(padded_index as u32) - 1.0;
    ((edge - from) / delta).clamp(0.0, 1.0)
}

/// Whether `point` is within the margin of the edge of a cell.
pub(super) fn is_on_cell_edge(point: GridPoint) -> bool {
    point.iter().any(|&coordinate| {
        let padded = coordinate + 1.0;
        fast_floor(padded - MARGIN_CELLS) != fast_floor(padded + MARGIN_CELLS)
    })
}

/// Rounds down a value between 0.5 and 2^32. An exact integer `n` gives either `n` or `n - 1`.
/// This is faster than a cast, which must first check the range.
#[inline]
fn fast_floor(value: f64) -> usize {
    // An `f64` of this size has no fractional bits. Adding it rounds a number to the nearest
    // integer, and leaves that integer in the low bits of the sum.
    const TWO_TO_THE_52: f64 = (1u64 << 52) as f64;
    (value - 0.5 + TWO_TO_THE_52).to_bits() as u32 as usize
}

/// The cost of a line of any length. Both ends must be on the map.
///
/// Returns `None` if the line comes within the margin of a blocked cell, or is shorter than the
/// margin on both axes. Also returns `None` as soon as the cost is known to exceed `cost_limit`.
///
/// The function works in the `(u, v)` coordinates of `MajorAxis`, where a *column* is the cells at
/// one `u` and a *row* is the cells at one `v`. It adds up the *extra cost*: the integral over `u`
/// of the amount by which the cost per length exceeds that of free space. The extra cost never
/// falls, so the sum so far gives a lower bound on the cost of the whole line.
pub(super) fn long_line(
    costmap: &Costmap,
    cost_per_length: &CostPerLengthTable,
    from: GridPoint,
    to: GridPoint,
    cost_limit: f64,
) -> Option<f64> {
    let axis = MajorAxis::of_line(from, to);
    let mut start = axis.uv_point(from);
    let mut end = axis.uv_point(to);
    if start.u > end.u {
        std::mem::swap(&mut start, &mut end);
    }
    if end.u - start.u < MARGIN_CELLS {
        return None;
    }
    let slope = (end.v - start.v) / (end.u - start.u);
    let v_per_column = to_fixed_point(slope);
    let length_per_column = (1.0 + slope * slope).sqrt();
    let total_cost = |extra_cost: f64| (end.u - start.u + extra_cost) * length_per_column;
    let integrator = ColumnIntegrator::new(costmap, cost_per_length, axis, slope);
    let first_column = fast_floor(start.u - MARGIN_CELLS);
    let last_column = fast_floor(end.u + MARGIN_CELLS);

    // The line crosses only a part of the first column.
    let exit_u = f64::from(first_column as u32 + 1).min(end.u);
    let mut v = to_fixed_point(start.v + slope * (exit_u - start.u));
    let first_width = (exit_u - start.u).max(0.0);
    let mut extra_cost =
        integrator.extra_cost(first_column, to_fixed_point(start.v), v, first_width);

    // The columns in between are crossed completely. Each iteration goes on to the next column of
    // tiles. `v` is where the line enters `column`.
    let mut column = first_column + 1;
    while column < last_column {
        let end_column = ((column / PITCH + 1) * PITCH).min(last_column);
        let column_count = end_column - column;
        let end_v = v + v_per_column * column_count as i64;
        if let Some(uniform) = integrator.uniform_cost_per_length(column, v, end_v) {
            extra_cost += (uniform - 1.0) * f64::from(column_count as u32);
        } else {
            for column in column..end_column {
                extra_cost += integrator.extra_cost(column, v, v + v_per_column, 1.0);
                v += v_per_column;
            }
        }
        if extra_cost.is_nan() || total_cost(extra_cost) > cost_limit {
            return None;
        }
        column = end_column;
        v = end_v;
    }

    // The line crosses only a part of the last column.
    if last_column > first_column {
        let last_width = (end.u - f64::from(last_column as u32)).max(0.0);
        extra_cost += integrator.extra_cost(last_column, v, to_fixed_point(end.v), last_width);
    }
    let cost = total_cost(extra_cost);
    if cost.is_finite() && cost <= cost_limit {
        Some(cost)
    } else {
        None
    }
}

#[inline]
fn to_fixed_point(cells: f64) -> i64 {
    (cells * FIXED_POINT_ONE) as i64
}

/// The axis of the grid along which a line extends farther. This axis is called `u` and the other
/// axis is called `v`, so the slope `dv / du` is between -1 and 1.
#[derive(Clone, Copy)]
enum MajorAxis {
    X,
    Y,
}

/// A position in padded coordinates, with `u` along the `MajorAxis` and `v` along the other axis.
#[derive(Clone, Copy)]
struct UvPoint {
    u: f64,
    v: f64,
}

impl MajorAxis {
    #[inline]
    fn of_line(from: GridPoint, to: GridPoint) -> Self {
        if (to.x - from.x).abs() < (to.y - from.y).abs() {
            Self::Y
        } else {
            Self::X
        }
    }

    #[inline]
    fn uv_point(self, point: GridPoint) -> UvPoint {
        let x = point.x + 1.0;
        let y = point.y + 1.0;
        match self {
            Self::X => UvPoint { u: x, v: y },
            Self::Y => UvPoint { u: y, v: x },
        }
    }
}

/// A view of a row-major array of bytes that is indexed by `u` and `v`.
struct UvView<'a> {
    bytes: &'a [u8],
    u_stride: usize,
    v_stride: usize,
}

impl<'a> UvView<'a> {
    /// `width` is the number of bytes for each `y` in the array.
    fn new(bytes: &'a [u8], width: usize, axis: MajorAxis) -> Self {
        let (u_stride, v_stride) = match axis {
            MajorAxis::X => (1, width),
            MajorAxis::Y => (width, 1),
        };
        Self {
            bytes,
            u_stride,
            v_stride,
        }
    }

    #[inline]
    fn at(&self, u: usize, v: usize) -> u8 {
        self.bytes[u * self.u_stride + v * self.v_stride]
    }
}

/// The rows that a part of a line touches, including the margin.
struct TouchedRows {
    lowest: usize,
    /// The row that contains the midpoint of the part.
    middle: usize,
    highest: usize,
}

impl TouchedRows {
    /// `from_v` and `to_v` are the fixed-point `v` coordinates of the two ends of the part.
    #[inline]
    fn between(from_v: i64, to_v: i64) -> Self {
        let margin = to_fixed_point(MARGIN_CELLS);
        let row_at = |v: i64| (v >> FRACTION_BITS) as u32 as usize;
        Self {
            lowest: row_at(from_v.min(to_v) - margin),
            middle: row_at((from_v + to_v) >> 1),
            highest: row_at(from_v.max(to_v) + margin),
        }
    }
}

/// Reads the costs under the parts of one line. All `v` coordinates are in fixed point.
struct ColumnIntegrator<'a> {
    /// The cost byte of each cell.
    cells: UvView<'a>,
    /// For each tile, the cost byte that all its cells share, or `MIXED`.
    tiles: UvView<'a>,
    cost_per_length: &'a CostPerLengthTable,
    /// How far the line advances in `u`, in cells, while `v` changes by one fixed-point unit.
    u_per_v: f64,
}

impl<'a> ColumnIntegrator<'a> {
    #[inline]
    fn new(
        costmap: &'a Costmap,
        cost_per_length: &'a CostPerLengthTable,
        axis: MajorAxis,
        slope: f64,
    ) -> Self {
        let (tile_bytes, tiles_per_row) = costmap.uniform_tiles().by_rows();
        Self {
            cells: UvView::new(costmap.bordered(), costmap.stride(), axis),
            tiles: UvView::new(tile_bytes, tiles_per_row, axis),
            cost_per_length,
            // The `max` avoids a division by zero for a line that is parallel to the axis.
            u_per_v: 1.0 / (slope.abs() * FIXED_POINT_ONE).max(1.0),
        }
    }

    /// The cost per length along a part of the line that starts in `column` and stays within one
    /// column of tiles. Returns `None` unless all tiles that the part touches have one uniform
    /// cost.
    #[inline]
    fn uniform_cost_per_length(&self, column: usize, from_v: i64, to_v: i64) -> Option<f64> {
        let rows = TouchedRows::between(from_v, to_v);
        let tile_byte_at = |row: usize| self.tiles.at(column / PITCH, row / PITCH);
        let cost_byte = tile_byte_at(rows.lowest);
        let is_uniform = cost_byte == tile_byte_at(rows.highest)
            && cost_byte == tile_byte_at(rows.middle)
            && cost_byte != MIXED;
        if is_uniform {
            Some(self.cost_per_length[usize::from(cost_byte)])
        } else {
            None
        }
    }

    /// The extra cost of the part of the line inside `column`. The part runs from `from_v` to
    /// `to_v`, and extends `width` cells in `u`. The result is infinite or NaN if it touches a
    /// blocked cell.
    #[inline]
    fn extra_cost(&self, column: usize, from_v: i64, to_v: i64, width: f64) -> f64 {
        let rows = TouchedRows::between(from_v, to_v);
        let cost_in = |row: usize| self.cost_per_length[usize::from(self.cells.at(column, row))];
        // The margin can make the part touch three rows, but the sum below reads only two.
        let touches_three_rows = rows.highest - rows.lowest == 2;
        if touches_three_rows && (cost_in(rows.lowest) + cost_in(rows.highest)).is_infinite() {
            return f64::INFINITY;
        }

        // The part changes `v` by at most one cell, so it can extend below the middle row or above
        // it, but not both.
        let middle_row_start = (rows.middle as i64) << FRACTION_BITS;
        let extent_below = middle_row_start - from_v.min(to_v);
        let extent_above = from_v.max(to_v) - middle_row_start - (1 << FRACTION_BITS);
        let other_row = if extent_below > extent_above {
            rows.lowest
        } else {
            rows.highest
        };
        let width_in_other_row = extent_below.max(extent_above).max(0) as f64 * self.u_per_v;

        let middle_cost = cost_in(rows.middle);
        let other_cost = cost_in(other_row);
        (middle_cost - 1.0) * width + (other_cost - middle_cost) * width_in_other_row
    }
}
