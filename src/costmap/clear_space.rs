//! A bitmap of the *clear* cells, whose whole 3 × 3 block has zero cost. The search jumps over them.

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

    /// Reads the tiles that overlap `area` again from the padded costs.
    pub(super) fn refresh(&mut self, padded: &[u8], stride: usize, area: Rect) {
        for tile_y in area.y0 / SIDE..area.y1.div_ceil(SIDE) {
            for tile_x in area.x0 / SIDE..area.x1.div_ceil(SIDE) {
                let mut free = [0; SIDE + 2];
                for (word, row) in free.iter_mut().zip(padded[tile_y * SIDE * stride..].chunks(stride)) {
                    *word = free_in_threes(&row[tile_x * SIDE..]);
                }
                let rows = std::array::from_fn(|y| free[y] & free[y + 1] & free[y + 2]);
                self.tiles[tile_y * self.tiles_across + tile_x] = [rows, transposed(rows)];
            }
        }
    }
}

/// Bit `i` says whether `costs[i..i + 3]` are all zero.
fn free_in_threes(costs: &[u8]) -> u64 {
    const LOW: u64 = u64::from_le_bytes([0x7f; 8]);
    let mut window = [u8::MAX; SIDE + 2];
    match costs.first_chunk() {
        Some(whole) => window = *whole,
        None => window[..costs.len()].copy_from_slice(costs),
    }
    let any: [u8; SIDE] = std::array::from_fn(|i| window[i] | window[i + 1] | window[i + 2]);
    any.as_chunks().0.iter().enumerate().fold(0, |word, (i, &eight)| {
        // Sets the top bit of each zero byte, then gathers those bits with one multiplication.
        let bytes = u64::from_le_bytes(eight);
        let zero = !(((bytes & LOW) + LOW) | bytes | LOW);
        word | (zero >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56 << (8 * i)
    })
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
