//! Which cells the outline may not touch, and how far each cell is from those.
//!
//! Costs do not say that: they stop at the inflation radius, and leave out unknown space and the
//! map's edge. A tile is worked out when it is first looked at, so the work follows the area searched.

use std::cell::OnceCell;

use multiversion::multiversion;

use crate::costmap::Costmap;
use crate::grid::{Cell, GridPoint, Rect};

const SIDE: usize = 64;
/// Up to this range a squared distance fits in 16 bits.
const MAX_RANGE: usize = 120;

struct Tile {
    solid: [u64; SIDE],
    squared_distances: [[i16; SIDE]; SIDE],
}

pub(super) struct Field<'a> {
    costmap: &'a Costmap,
    allow_unknown: bool,
    /// Greater distances are given as this.
    pub range: usize,
    tiles: Vec<OnceCell<Box<Tile>>>,
    tiles_across: usize,
}

impl<'a> Field<'a> {
    pub fn new(costmap: &'a Costmap, allow_unknown: bool, range: f64) -> Self {
        let geometry = costmap.geometry();
        let tiles_across = geometry.width().div_ceil(SIDE);
        let tiles = (0..tiles_across * geometry.height().div_ceil(SIDE))
            .map(|_| OnceCell::new())
            .collect();
        Self {
            costmap,
            allow_unknown,
            range: (range.ceil() as usize).min(MAX_RANGE),
            tiles,
            tiles_across,
        }
    }

    /// From the centre of the point's cell to that of the nearest solid one. It is 0 off the map.
    #[inline]
    pub fn distance(&self, point: GridPoint) -> f64 {
        if !self.costmap.geometry().covers(point) {
            return 0.0;
        }
        let (x, y) = (point.x as i32 as usize, point.y as i32 as usize);
        f32::from(self.tile(x, y).squared_distances[y % SIDE][x % SIDE])
            .sqrt()
            .into()
    }

    pub fn is_solid(&self, cell: Cell) -> bool {
        !self.costmap.geometry().contains(cell)
            || self.any_solid(cell.y as usize, [cell.x as usize; 2])
    }

    /// In a run of the map's cells, with both its ends.
    #[inline]
    pub fn any_solid(&self, y: usize, [mut first, last]: [usize; 2]) -> bool {
        while first <= last {
            let bits = self.tile(first, y).solid[y % SIDE] >> (first % SIDE);
            if bits != 0 {
                return first + bits.trailing_zeros() as usize <= last;
            }
            first = (first / SIDE + 1) * SIDE;
        }
        false
    }

    #[inline]
    fn tile(&self, x: usize, y: usize) -> &Tile {
        self.tiles[y / SIDE * self.tiles_across + x / SIDE]
            .get_or_init(|| self.survey(x / SIDE * SIDE, y / SIDE * SIDE))
    }

    /// An exact distance transform, first along the columns and then along the rows.
    #[cold]
    fn survey(&self, x0: usize, y0: usize) -> Box<Tile> {
        let (range, width) = (self.range, SIDE + 2 * self.range);
        let window = Rect {
            x0,
            y0,
            x1: x0 + SIDE,
            y1: y0 + SIDE,
        }
        .grown(range, self.costmap.geometry().bounds());
        // All beyond the map's edge stays solid.
        let mut columns = vec![0; width * width];
        for y in window.y0..window.y1 {
            let row =
                &mut columns[(y + range - y0) * width + window.x0 + range - x0..][..window.width()];
            self.costmap
                .write_open(y, window, self.allow_unknown, range as i16, row);
        }
        let mut tile = Box::new(Tile {
            solid: [0; SIDE],
            squared_distances: [[0; SIDE]; SIDE],
        });
        transform(&mut columns, range, &mut tile);
        tile
    }
}

/// Nothing overflows. The wrapping operations keep it vectorised where overflow is checked.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn transform(columns: &mut [i16], range: usize, tile: &mut Tile) {
    let width = SIDE + 2 * range;
    let follow = |row: &mut [i16], last: &[i16]| {
        row.iter_mut()
            .zip(last)
            .for_each(|(v, last)| *v = last.wrapping_add(1).min(*v))
    };
    for y in 1..range + SIDE {
        let (below, rest) = columns.split_at_mut(y * width);
        follow(&mut rest[..width], &below[(y - 1) * width..]);
    }
    for y in (range..width - 1).rev() {
        let (rest, above) = columns.split_at_mut((y + 1) * width);
        follow(&mut rest[y * width..], above);
    }
    for (y, row) in columns.chunks_mut(width).skip(range).take(SIDE).enumerate() {
        row.iter_mut().for_each(|v| *v = v.wrapping_mul(*v));
        let mut nearest = [(range * range) as i16; SIDE];
        for (shift, shifted) in row.windows(SIDE).enumerate() {
            let across = shift.abs_diff(range).pow(2) as i16;
            nearest
                .iter_mut()
                .zip(shifted)
                .for_each(|(best, along)| *best = along.wrapping_add(across).min(*best));
        }
        tile.solid[y] = nearest
            .iter()
            .enumerate()
            .fold(0, |bits, (x, &v)| bits | u64::from(v == 0) << x);
        tile.squared_distances[y] = nearest;
    }
}
