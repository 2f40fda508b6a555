//! A bitmap of the *clear* cells, whose whole 3 × 3 block has zero cost and the same one-way rule.
//! The search jumps over them.

use wide::u8x16;

use crate::grid::{Cell, Geometry, Rect};

const SIDE: usize = 64;

/// 64 × 64 cells, once as a word for each row and once as a word for each column.
type Tile = [[u64; SIDE]; 2];

#[derive(Clone, Debug)]
pub(crate) struct ClearSpace {
    tiles: Vec<Tile>,
    tiles_across: usize,
}

impl ClearSpace {
    pub(super) fn new(geometry: &Geometry) -> Self {
        let tiles_across = geometry.width().div_ceil(SIDE);
        let tiles = vec![[[0; SIDE]; 2]; tiles_across * geometry.height().div_ceil(SIDE)];
        Self { tiles, tiles_across }
    }

    /// The number of clear cells in a line from `cell` on, up to the edge of its tile.
    /// `axis` is 0 for x and 1 for y.
    #[inline]
    pub fn run(&self, cell: Cell, axis: usize, forward: bool) -> u32 {
        let (x, y) = (cell.x as usize, cell.y as usize);
        let tile = &self.tiles[y / SIDE * self.tiles_across + x / SIDE];
        let (along, across) = if axis == 0 { (x, y) } else { (y, x) };
        let (word, bit) = (tile[axis][across % SIDE], along % SIDE);
        if forward { (word >> bit).trailing_ones() } else { (word << (SIDE - 1 - bit)).leading_ones() }
    }

    /// Makes jumps stop at these cells of the map.
    pub fn remove(&mut self, cells: impl Iterator<Item = Cell>) {
        for (x, y) in cells.map(|cell| (cell.x as usize, cell.y as usize)) {
            let [rows, columns] = &mut self.tiles[y / SIDE * self.tiles_across + x / SIDE];
            rows[y % SIDE] &= !(1 << (x % SIDE));
            columns[x % SIDE] &= !(1 << (y % SIDE));
        }
    }

    /// Reads the tiles that overlap `area` again from the padded costs.
    pub(super) fn refresh(&mut self, padded: &[u8], stride: usize, area: Rect) {
        for tile_y in area.y0 / SIDE..area.y1.div_ceil(SIDE) {
            for tile_x in area.x0 / SIDE..area.x1.div_ceil(SIDE) {
                let mut free = [0; SIDE + 2];
                let rows = padded[tile_y * SIDE * stride + tile_x * SIDE..].chunks(stride);
                for (word, row) in free.iter_mut().zip(rows) {
                    *word = free_in_threes(row);
                }
                let rows = std::array::from_fn(|y| free[y] & free[y + 1] & free[y + 2]);
                self.tiles[tile_y * self.tiles_across + tile_x] = [rows, transposed(rows)];
            }
        }
    }
}

/// Bit `i` says whether `costs[i..i + 3]` are all zero. Bits past the row's lethal end do not matter.
fn free_in_threes(costs: &[u8]) -> u64 {
    let free = if let Some(window) = costs.first_chunk::<{ SIDE + 16 }>() {
        let zeros = |&sixteen| u128::from(u8x16::new(sixteen).simd_eq(u8x16::ZERO).to_bitmask());
        window.as_chunks().0.iter().rfold(0, |free, sixteen| free << 16 | zeros(sixteen))
    } else {
        costs.iter().rfold(0, |free, &cost| free << 1 | u128::from(cost == 0))
    };
    (free & free >> 1 & free >> 2) as u64
}

/// Transposes a bit matrix by swapping ever smaller blocks across its diagonal.
fn transposed(mut words: [u64; SIDE]) -> [u64; SIDE] {
    let mut mask = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << half;
        for block in words.chunks_exact_mut(2 * half) {
            let (low, high) = block.split_at_mut(half);
            for (low, high) in low.iter_mut().zip(high) {
                let differs = ((*low >> half) ^ *high) & mask;
                *low ^= differs << half;
                *high ^= differs;
            }
        }
    }
    words
}
