//! The obstacle cells of a costmap, and the distance from each cell to the nearest obstacle cell.
//!
//! An *obstacle cell* is a cell that the footprint may not touch: a lethal cell, a cell off the map
//! or, unless `allow_unknown` is set, an unknown cell. The costmap's inflated costs cannot give
//! these distances, because they stop at the inflation radius and ignore unknown space and the
//! map's edge.
//!
//! The distances come from an exact Euclidean distance transform. Each tile is computed when it is
//! first read, so the work is proportional to the area searched. The costmap keeps the tiles for
//! later plans.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use multiversion::multiversion;

use crate::costmap::{CachedGrid, Costmap};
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

/// The tiles of one distance field, which the costmap keeps from plan to plan.
struct DistanceTiles {
    allow_unknown: bool,
    max_distance: usize,
    map_bounds: Rect,
    /// The tiles in row-major order.
    tiles: Vec<OnceLock<Box<DistanceTile>>>,
}

impl CachedGrid for DistanceTiles {
    fn invalidate(&mut self, area: Rect) {
        let tiles_per_row = self.map_bounds.width().div_ceil(TILE_SIDE);
        let affected = area.grown(self.max_distance, self.map_bounds);
        for tile in affected.in_blocks_of(TILE_SIDE).cells() {
            self.tiles[tile.y as usize * tiles_per_row + tile.x as usize].take();
        }
    }
}

/// A tile with a margin of `max_distance` cells on each side, which holds every obstacle cell that
/// is near enough to matter. The buffers are reused from tile to tile, to avoid allocation.
#[derive(Default)]
struct Window {
    /// The length of a row in both buffers. It is a multiple of `TILE_SIDE`, for whole vectors.
    row_length: usize,
    /// For each cell, in row-major order, the distance to an obstacle cell in the same column.
    column_distances: Vec<u8>,
    /// The squares of `column_distances`, for the tile's own rows.
    squares: Vec<i16>,
}

pub(super) struct DistanceField<'a> {
    costmap: &'a Costmap,
    /// Greater distances are reported as this many cells.
    pub max_distance: usize,
    shared: Arc<DistanceTiles>,
    tiles_per_row: usize,
    window: RefCell<Window>,
}

impl<'a> DistanceField<'a> {
    /// Distances are exact up to `max_distance` cells, or up to `MAX_DISTANCE_LIMIT` if that is
    /// less.
    pub fn new(costmap: &'a Costmap, allow_unknown: bool, max_distance: f64) -> Self {
        let geometry = costmap.geometry();
        let tiles_per_row = geometry.width().div_ceil(TILE_SIDE);
        let tile_count = tiles_per_row * geometry.height().div_ceil(TILE_SIDE);
        let max_distance = (max_distance.ceil() as usize).min(MAX_DISTANCE_LIMIT);
        let shared = costmap.cache().get_or_create(
            |tiles: &DistanceTiles| {
                tiles.allow_unknown == allow_unknown && tiles.max_distance == max_distance
            },
            || DistanceTiles {
                allow_unknown,
                max_distance,
                map_bounds: geometry.bounds(),
                tiles: (0..tile_count).map(|_| OnceLock::new()).collect(),
            },
        );
        Self {
            costmap,
            max_distance,
            shared,
            tiles_per_row,
            window: RefCell::default(),
        }
    }

    /// The distance from the centre of the point's cell to the centre of the nearest obstacle cell.
    /// The distance is 0 for a point off the map.
    #[inline]
    pub fn distance(&self, point: GridPoint) -> f64 {
        f64::from(f32::from(self.squared_distance(point)).sqrt())
    }

    /// The least `distance` of any of `points`.
    #[inline]
    pub fn least_distance(&self, points: impl Iterator<Item = GridPoint>) -> f64 {
        let mut least_squared = i16::MAX;
        for point in points {
            least_squared = least_squared.min(self.squared_distance(point));
        }
        f64::from(f32::from(least_squared).sqrt())
    }

    #[inline]
    fn squared_distance(&self, point: GridPoint) -> i16 {
        if !self.costmap.geometry().covers(point) {
            return 0;
        }
        let x = point.x as i32 as usize;
        let y = point.y as i32 as usize;
        self.tile_at(x, y).squared_distances[y % TILE_SIDE][x % TILE_SIDE]
    }

    /// The cell of `area` that is farthest from obstacles. Of equal cells it is the first, in
    /// row-major order. The area must be on the map, and must not be empty.
    pub fn clearest_cell(&self, area: Rect) -> Cell {
        let mut best_cell = (area.x0, area.y0);
        let mut best_squared_distance = 0;
        for y in area.y0..area.y1 {
            let mut first_x = area.x0;
            while first_x < area.x1 {
                let row = &self.tile_at(first_x, y).squared_distances[y % TILE_SIDE];
                let end_x = area.x1.min((first_x / TILE_SIDE + 1) * TILE_SIDE);
                for x in first_x..end_x {
                    if row[x % TILE_SIDE] > best_squared_distance {
                        best_squared_distance = row[x % TILE_SIDE];
                        best_cell = (x, y);
                    }
                }
                first_x = end_x;
            }
        }
        Cell::new(best_cell.0 as i32, best_cell.1 as i32)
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
        self.shared.tiles[row * self.tiles_per_row + column]
            .get_or_init(|| self.compute_tile(column * TILE_SIDE, row * TILE_SIDE))
    }

    /// Computes the tile whose first cell is (x0, y0).
    #[cold]
    fn compute_tile(&self, x0: usize, y0: usize) -> Box<DistanceTile> {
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
        let window = &mut *self.window.borrow_mut();
        window.row_length = window_side.next_multiple_of(TILE_SIDE);
        window.column_distances.clear();
        window
            .column_distances
            .resize(window_side * window.row_length, 0);
        window.squares.resize(TILE_SIDE * window.row_length, 0);
        let free_value = self.max_distance as u8;
        for y in on_map.y0..on_map.y1 {
            let row_start = (y + margin - y0) * window.row_length + on_map.x0 + margin - x0;
            let row = &mut window.column_distances[row_start..][..on_map.width()];
            self.costmap
                .write_open(y, on_map, self.shared.allow_unknown, free_value, row);
        }

        let mut tile = Box::new(DistanceTile {
            obstacle_bits: [0; TILE_SIDE],
            squared_distances: [[0; TILE_SIDE]; TILE_SIDE],
        });
        distance_transform(window, margin, &mut tile);
        tile
    }
}

/// Fills `tile` by a separable distance transform: first along the columns, then along the rows.
///
/// On entry, the window's `column_distances` are 0 for obstacle cells and `margin` for other cells.
///
/// No operation overflows. The wrapping operations keep the loops vectorised in builds that check
/// for overflow. The steps are always inlined, so that each is compiled for every target.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn distance_transform(window: &mut Window, margin: usize, tile: &mut DistanceTile) {
    let row_length = window.row_length;
    transform_columns(&mut window.column_distances, row_length);
    let tile_rows = &window.column_distances[margin * row_length..][..TILE_SIDE * row_length];
    for (square, &distance) in window.squares.iter_mut().zip(tile_rows) {
        *square = i16::from(distance).wrapping_mul(i16::from(distance));
    }

    let row_at = |y: usize| &tile_rows[y * row_length..][..row_length];
    for y in 0..TILE_SIDE {
        // In open space, and beside a wall that runs along the columns, the rows repeat.
        if y > 0 && row_at(y) == row_at(y - 1) {
            tile.obstacle_bits[y] = tile.obstacle_bits[y - 1];
            tile.squared_distances[y] = tile.squared_distances[y - 1];
            continue;
        }
        let own_columns = &row_at(y)[margin..][..TILE_SIDE];
        // A column cannot hold a nearer obstacle if it is farther away than the cell's own obstacle.
        let dx_limit = own_columns
            .iter()
            .fold(0, |max: u8, &distance| max.max(distance));
        let squares = &window.squares[y * row_length..][..row_length];
        tile.squared_distances[y] = transform_row(squares, margin, usize::from(dx_limit));
        tile.obstacle_bits[y] = zero_bits(own_columns);
    }
}

/// One pass upwards and one downwards give the distance to an obstacle cell in the same column.
#[inline(always)]
#[allow(clippy::inline_always, reason = "see `distance_transform`")]
fn transform_columns(distances: &mut [u8], row_length: usize) {
    let (strips, _) = distances.as_chunks_mut::<TILE_SIDE>();
    let strips_per_row = row_length / TILE_SIDE;
    for index in strips_per_row..strips.len() {
        let below = strips[index - strips_per_row];
        for (distance, adjacent) in strips[index].iter_mut().zip(below) {
            *distance = adjacent.wrapping_add(1).min(*distance);
        }
    }
    for index in (strips_per_row..strips.len()).rev() {
        let above = strips[index];
        for (distance, adjacent) in strips[index - strips_per_row].iter_mut().zip(above) {
            *distance = adjacent.wrapping_add(1).min(*distance);
        }
    }
}

/// The squared distances of one row of a tile. Each is the least dx² + dy² over the columns that
/// are less than `dx_limit` away. `squares` holds dy² for that row of the window.
#[inline(always)]
#[allow(clippy::inline_always, reason = "see `distance_transform`")]
fn transform_row(squares: &[i16], margin: usize, dx_limit: usize) -> [i16; TILE_SIDE] {
    let mut least = [0; TILE_SIDE];
    least.copy_from_slice(&squares[margin..][..TILE_SIDE]);
    for dx in 1..dx_limit {
        let dx_squared = (dx * dx) as i16;
        let left = &squares[margin - dx..][..TILE_SIDE];
        let right = &squares[margin + dx..][..TILE_SIDE];
        for x in 0..TILE_SIDE {
            least[x] = left[x].min(right[x]).wrapping_add(dx_squared).min(least[x]);
        }
    }
    least
}

/// Bit `x` of the result is set if `row[x]` is 0. The row has `TILE_SIDE` elements.
#[inline(always)]
#[allow(clippy::inline_always, reason = "see `distance_transform`")]
fn zero_bits(row: &[u8]) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER_BITS: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; TILE_SIDE];
    for (flag, &value) in flags.iter_mut().zip(row) {
        *flag = u8::from(value == 0);
    }
    let mut bits = 0;
    for (index, &bytes) in flags.as_chunks::<8>().0.iter().enumerate() {
        bits |= (u64::from_le_bytes(bytes).wrapping_mul(GATHER_BITS) >> 56) << (8 * index);
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Geometry, OccupancyMap, Params, Pose};

    #[test]
    fn distances_and_obstacle_cells_equal_those_of_a_brute_force_search() {
        const WIDTH: i32 = 150;
        const HEIGHT: i32 = 140;
        let mut rng = fastrand::Rng::with_seed(1);
        for max_distance in [1, 7, 32, 33, 120] {
            let mut obstacles: Vec<Cell> = (0..8)
                .map(|_| Cell::new(rng.i32(0..WIDTH), rng.i32(0..HEIGHT)))
                .collect();
            obstacles
                .extend((20..90).flat_map(|along| [Cell::new(along, 30), Cell::new(70, along)]));
            let geometry =
                Geometry::new(WIDTH as usize, HEIGHT as usize, 0.05, Pose::default()).unwrap();
            let mut data = vec![0; (WIDTH * HEIGHT) as usize];
            for &cell in &obstacles {
                data[geometry.offset(cell)] = 100;
            }
            let map = OccupancyMap::new(geometry, data).unwrap();
            let costmap = Costmap::new(&map, &Params::default());
            let field = DistanceField::new(&costmap, true, f64::from(max_distance));
            for cell in geometry.bounds().cells() {
                let to_edge = (cell.x + 1)
                    .min(cell.y + 1)
                    .min(WIDTH - cell.x)
                    .min(HEIGHT - cell.y);
                let expected = obstacles
                    .iter()
                    .map(|obstacle| {
                        f64::from(obstacle.x - cell.x).hypot(f64::from(obstacle.y - cell.y))
                    })
                    .fold(f64::from(to_edge.min(max_distance)), f64::min);
                let distance = field.distance(cell.centre());
                assert!(
                    (distance - expected).abs() < 1e-4,
                    "{cell:?}: {distance}, {expected}"
                );
                assert_eq!(field.is_obstacle(cell), expected == 0.0, "{cell:?}");
            }
        }
    }
}
