//! The obstacle cells of a costmap, and the distance from each cell to the nearest obstacle cell.
//!
//! An *obstacle cell* is a cell that the footprint may not touch: a lethal cell, a cell off the map
//! or, unless `allow_unknown` is set, an unknown cell. The costmap's inflated costs cannot give
//! these distances, because they stop at the inflation radius and ignore unknown space and the
//! map's edge.
//!
//! The distances come from an exact Euclidean distance transform. Each tile is computed when it is
//! first read, so the work is proportional to the area searched.

use std::cell::OnceCell;

use multiversion::multiversion;

use crate::costmap::Costmap;
use crate::grid::{Cell, GridPoint, Rect};

/// The side of a tile, in cells. One row of a tile fills the bits of a `u64`.
const TILE_SIDE: usize = 64;
/// The upper limit of `DistanceField::max_distance`, in cells. Up to this limit, the sum of two
/// squared distances fits in an `i16`.
const MAX_DISTANCE_LIMIT: usize = 120;

struct DistanceTile {
    /// Bit `x` of element `y` is set if the tile's cell (x, y) is an obstacle cell.
    obstacle_bits: [u64; TILE_SIDE],
    /// The squared distances to the nearest obstacle cell, indexed by `[y][x]`.
    squared_distances: [[i16; TILE_SIDE]; TILE_SIDE],
}

pub(super) struct DistanceField<'a> {
    costmap: &'a Costmap,
    allow_unknown: bool,
    /// Greater distances are reported as this many cells.
    pub max_distance: usize,
    /// The tiles in row-major order.
    tiles: Vec<OnceCell<Box<DistanceTile>>>,
    tiles_per_row: usize,
}

impl<'a> DistanceField<'a> {
    /// Distances are exact up to `max_distance` cells, or up to `MAX_DISTANCE_LIMIT` if that is
    /// less.
    pub fn new(costmap: &'a Costmap, allow_unknown: bool, max_distance: f64) -> Self {
        let geometry = costmap.geometry();
        let tiles_per_row = geometry.width().div_ceil(TILE_SIDE);
        let tile_count = tiles_per_row * geometry.height().div_ceil(TILE_SIDE);
        Self {
            costmap,
            allow_unknown,
            max_distance: (max_distance.ceil() as usize).min(MAX_DISTANCE_LIMIT),
            tiles: (0..tile_count).map(|_| OnceCell::new()).collect(),
            tiles_per_row,
        }
    }

    /// The distance from the centre of the point's cell to the centre of the nearest obstacle cell.
    /// The distance is 0 for a point off the map.
    #[inline]
    pub fn distance(&self, point: GridPoint) -> f64 {
        if !self.costmap.geometry().covers(point) {
            return 0.0;
        }
        let x = point.x as i32 as usize;
        let y = point.y as i32 as usize;
        let squared = self.tile_at(x, y).squared_distances[y % TILE_SIDE][x % TILE_SIDE];
        f64::from(f32::from(squared).sqrt())
    }

    /// Whether `cell`, which may lie off the map, is an obstacle cell.
    pub fn is_obstacle(&self, cell: Cell) -> bool {
        !self.costmap.geometry().contains(cell)
            || self.has_obstacle_in_row(cell.y as usize, cell.x as usize, cell.x as usize)
    }

    /// Whether row `y` has an obstacle cell in the columns `first_x..=last_x`. All of these cells
    /// must be on the map.
    #[inline]
    pub fn has_obstacle_in_row(&self, y: usize, first_x: usize, last_x: usize) -> bool {
        let mut x = first_x;
        while x <= last_x {
            let bits_from_x = self.tile_at(x, y).obstacle_bits[y % TILE_SIDE] >> (x % TILE_SIDE);
            if bits_from_x != 0 {
                return x + bits_from_x.trailing_zeros() as usize <= last_x;
            }
            // Continue at the first column of the next tile.
            x = (x / TILE_SIDE + 1) * TILE_SIDE;
        }
        false
    }

    /// The tile that contains the cell (x, y).
    #[inline]
    fn tile_at(&self, x: usize, y: usize) -> &DistanceTile {
        let column = x / TILE_SIDE;
        let row = y / TILE_SIDE;
        self.tiles[row * self.tiles_per_row + column]
            .get_or_init(|| self.compute_tile(column * TILE_SIDE, row * TILE_SIDE))
    }

    /// Computes the tile whose first cell is (x0, y0).
    #[cold]
    fn compute_tile(&self, x0: usize, y0: usize) -> Box<DistanceTile> {
        // The window is the tile with a margin that holds every obstacle cell near enough to
        // matter.
        let margin = self.max_distance;
        let window_side = TILE_SIDE + 2 * margin;
        let tile_area = Rect {
            x0,
            y0,
            x1: x0 + TILE_SIDE,
            y1: y0 + TILE_SIDE,
        };
        let on_map = tile_area.grown(margin, self.costmap.geometry().bounds());

        // The window's cells beyond the map's edge keep the value 0, which marks an obstacle cell.
        let mut window = vec![0; window_side * window_side];
        let free_value = self.max_distance as i16;
        for y in on_map.y0..on_map.y1 {
            let row_start = (y + margin - y0) * window_side + on_map.x0 + margin - x0;
            let row = &mut window[row_start..][..on_map.width()];
            self.costmap
                .write_open(y, on_map, self.allow_unknown, free_value, row);
        }

        let mut tile = Box::new(DistanceTile {
            obstacle_bits: [0; TILE_SIDE],
            squared_distances: [[0; TILE_SIDE]; TILE_SIDE],
        });
        distance_transform(&mut window, self.max_distance, &mut tile);
        tile
    }
}

/// Fills `tile` by a separable distance transform: first along the columns, then along the rows.
///
/// `window` is the tile with a margin of `max_distance` cells on each side, in row-major order. On
/// entry it holds 0 for obstacle cells and `max_distance` for other cells. It is overwritten.
///
/// No operation overflows. The wrapping operations keep the loops vectorised in builds that check
/// for overflow.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn distance_transform(window: &mut [i16], max_distance: usize, tile: &mut DistanceTile) {
    let margin = max_distance;
    let window_side = TILE_SIDE + 2 * margin;

    // One pass upwards and one downwards give the distance to an obstacle cell in the same column.
    let relax_row = |row: &mut [i16], adjacent_row: &[i16]| {
        for (distance, adjacent) in row.iter_mut().zip(adjacent_row) {
            *distance = adjacent.wrapping_add(1).min(*distance);
        }
    };
    for y in 1..margin + TILE_SIDE {
        let (below, rest) = window.split_at_mut(y * window_side);
        relax_row(&mut rest[..window_side], &below[(y - 1) * window_side..]);
    }
    for y in (margin..window_side - 1).rev() {
        let (rest, above) = window.split_at_mut((y + 1) * window_side);
        relax_row(&mut rest[y * window_side..], above);
    }

    // A cell's squared distance is the least dx² + dy² over all the columns within the margin.
    let tile_rows = window.chunks_mut(window_side).skip(margin).take(TILE_SIDE);
    for (y, row) in tile_rows.enumerate() {
        for dy in row.iter_mut() {
            *dy = dy.wrapping_mul(*dy);
        }
        let mut squared_distances = [(max_distance * max_distance) as i16; TILE_SIDE];
        for (shift, shifted_row) in row.windows(TILE_SIDE).enumerate() {
            let dx_squared = shift.abs_diff(margin).pow(2) as i16;
            for (least, dy_squared) in squared_distances.iter_mut().zip(shifted_row) {
                *least = dy_squared.wrapping_add(dx_squared).min(*least);
            }
        }
        let mut obstacle_bits = 0;
        for (x, &squared_distance) in squared_distances.iter().enumerate() {
            obstacle_bits |= u64::from(squared_distance == 0) << x;
        }
        tile.obstacle_bits[y] = obstacle_bits;
        tile.squared_distances[y] = squared_distances;
    }
}
