//! The integral of the price along a line, with few branches. What is too close to call is left to `walk`.

use crate::costmap::Costmap;
use crate::costmap::cost_values::FREE;
use crate::costmap::uniform_tiles::MIXED;
use crate::grid::GridPoint;
use crate::grid::tiles::PITCH;

/// Positions across a long line are in fixed point, with this many binary places.
const PLACES: u32 = 40;
const ONE: f64 = (1u64 << PLACES) as f64;
/// Cells this near a line count as touched. That is more than `walk` allows for, with all rounding.
const MARGIN: f64 = 1e-5;

/// For a line on the map that stays within 2 × 2 passable cells, as most of a path's do.
#[inline]
pub(super) fn short(costmap: &Costmap, prices: &[f64; 256], [a, b]: [GridPoint; 2]) -> Option<f64> {
    // The cells of both ends along an axis, counted from the border.
    let cells = |a: f64, b: f64| {
        let margin = MARGIN.copysign(b - a);
        [whole_part(a + 1.0 - margin), whole_part(b + 1.0 + margin)]
    };
    let ([x0, x1], [y0, y1]) = (cells(a.x, b.x), cells(a.y, b.y));
    if x0.abs_diff(x1) | y0.abs_diff(y1) > 1 {
        return None;
    }
    let at = |x: usize, y: usize| costmap.padded()[y * costmap.stride() + x];
    let costs = [at(x0, y0), at(x1, y0), at(x0, y1), at(x1, y1)];
    let (step, length) = (b - a, (b - a).norm());
    if costs == [FREE; 4] {
        return Some(length);
    }
    // The share of the line that lies before it crosses to the second cell of an axis.
    let share = |edge: usize, from: f64, run: f64| {
        ((f64::from(edge as u32) - 1.0 - from) / run).clamp(0.0, 1.0)
    };
    let (x, y) = (
        share(x0.max(x1), a.x, step.x),
        share(y0.max(y1), a.y, step.y),
    );
    let [first, beside, above, last] = costs.map(|cost| prices[usize::from(cost)]);
    let (sooner, later) = if x < y { (x, y) } else { (y, x) };
    let mean = first * sooner + beside * (y - sooner) + above * (x - sooner) + last * (1.0 - later);
    mean.is_finite().then_some(mean * length)
}

pub(super) fn is_on_an_edge(point: GridPoint) -> bool {
    point
        .iter()
        .any(|&along| whole_part(along + 1.0 - MARGIN) != whole_part(along + 1.0 + MARGIN))
}

/// Of a positive number below 2^32. A cast would first make sure of that, which takes longer.
#[inline]
fn whole_part(value: f64) -> usize {
    const ROUNDS_TO_WHOLE: f64 = (1u64 << 52) as f64;
    (value - 0.5 + ROUNDS_TO_WHOLE).to_bits() as u32 as usize
}

/// For any line on the map, a column of cells at a time. Nothing if it comes within the margin of a
/// blocked cell, or as soon as it is seen to cost more than `most`.
pub(super) fn long(
    costmap: &Costmap,
    prices: &[f64; 256],
    [a, b]: [GridPoint; 2],
    most: f64,
) -> Option<f64> {
    // `u` is the axis along which it runs farther, and `v` the other. Both count from the border.
    let is_steep = (b.x - a.x).abs() < (b.y - a.y).abs();
    let turned = |end: GridPoint| {
        if is_steep {
            [end.y + 1.0, end.x + 1.0]
        } else {
            [end.x + 1.0, end.y + 1.0]
        }
    };
    let (a, b) = (turned(a), turned(b));
    let ([u0, v0], [u1, v1]) = if a[0] <= b[0] { (a, b) } else { (b, a) };
    if u1 - u0 < MARGIN {
        return None;
    }
    let slope = (v1 - v0) / (u1 - u0);
    let stretch = (1.0 + slope * slope).sqrt();
    let cells = Bytes::new((costmap.padded(), costmap.stride()), is_steep);
    let columns = Columns {
        cells,
        prices,
        per_rise: 1.0 / (slope.abs() * ONE).max(1.0),
    };
    let (tiles, fixed) = (
        Bytes::new(costmap.uniform_tiles().by_rows(), is_steep),
        |v: f64| (v * ONE) as i64,
    );
    let (first, last) = (whole_part(u0 - MARGIN), whole_part(u1 + MARGIN));

    // The first column and the last are crossed in part.
    let edge = f64::from(first as u32 + 1).min(u1);
    let (mut column, mut across) = (first + 1, fixed(v0 + slope * (edge - u0)));
    let mut extra = columns.extra(first, [fixed(v0), across], (edge - u0).max(0.0));
    let (rise, total) = (fixed(slope), |extra: f64| (u1 - u0 + extra) * stretch);
    while column < last {
        let end = ((column / PITCH + 1) * PITCH).min(last);
        let beyond = across + rise * (end - column) as i64;
        let [low, middle, high] = rows_under([across, beyond]);
        let tile = |row: usize| tiles.at(column / PITCH, row / PITCH);
        if tile(low) == tile(high) && tile(low) == tile(middle) && tile(low) != MIXED {
            extra += (prices[usize::from(tile(low))] - 1.0) * f64::from((end - column) as u32);
        } else {
            for column in column..end {
                extra += columns.extra(column, [across, across + rise], 1.0);
                across += rise;
            }
        }
        if extra.is_nan() || total(extra) > most {
            return None;
        }
        (column, across) = (end, beyond);
    }
    if last > first {
        extra += columns.extra(
            last,
            [across, fixed(v1)],
            (u1 - f64::from(last as u32)).max(0.0),
        );
    }
    Some(total(extra)).filter(|&cost| cost.is_finite() && cost <= most)
}

/// The lowest, the middle and the highest row that a piece of a line touches.
#[inline]
fn rows_under([from, to]: [i64; 2]) -> [usize; 3] {
    let margin = (MARGIN * ONE) as i64;
    [
        from.min(to) - margin,
        (from + to) >> 1,
        from.max(to) + margin,
    ]
    .map(|across| (across >> PLACES) as u32 as usize)
}

/// An array whose columns lie across the line.
struct Bytes<'a> {
    bytes: &'a [u8],
    strides: [usize; 2],
}

impl<'a> Bytes<'a> {
    fn new((bytes, width): (&'a [u8], usize), is_steep: bool) -> Self {
        Self {
            bytes,
            strides: if is_steep { [width, 1] } else { [1, width] },
        }
    }

    #[inline]
    fn at(&self, column: usize, row: usize) -> u8 {
        self.bytes[column * self.strides[0] + row * self.strides[1]]
    }
}

struct Columns<'a> {
    cells: Bytes<'a>,
    prices: &'a [f64; 256],
    /// How far the line runs along for a unit of fixed point across.
    per_rise: f64,
}

impl Columns<'_> {
    /// What a piece of the line costs beyond free space, by its `width` along. It is not finite at a
    /// blocked cell.
    #[inline]
    fn extra(&self, column: usize, [from, to]: [i64; 2], width: f64) -> f64 {
        let [low, middle, high] = rows_under([from, to]);
        let price = |row: usize| self.prices[usize::from(self.cells.at(column, row))];
        if high - low == 2 && (price(low) + price(high)).is_infinite() {
            return f64::INFINITY;
        }
        // It is too short to leave its middle cell at both ends.
        let floor = (middle as i64) << PLACES;
        let (under, over) = (floor - from.min(to), from.max(to) - floor - (1 << PLACES));
        let (own, other) = (price(middle), price(if under > over { low } else { high }));
        (own - 1.0) * width + (other - own) * (under.max(over).max(0) as f64 * self.per_rise)
    }
}
