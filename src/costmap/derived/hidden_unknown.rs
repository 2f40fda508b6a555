//! Records the unknown cells whose cost is `INSCRIBED` or `LETHAL` instead of `UNKNOWN`.
//!
//! The robot's centre never enters such a cell, but a corner of its footprint can. So without
//! `allow_unknown`, the collision checker has to know that the cell is unknown. The `LETHAL` cells
//! let a failure name unknown space as its cause. No cell is hidden unless `track_unknown_space` is
//! on and `inflate_unknown` is off.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use crate::costmap::cost_values::{INSCRIBED, LETHAL, UNKNOWN_OCCUPANCY};
use crate::grid::{Cell, Geometry, Rect};

const CELLS_PER_WORD: usize = 16;

/// One bit for each cell. A row takes no memory until a bit is set in it.
#[derive(Clone, Debug, Default)]
pub(in crate::costmap) struct HiddenUnknown {
    rows: Vec<Vec<u16>>,
}

impl HiddenUnknown {
    /// Widens an area to whole words, as `refresh` needs.
    pub fn aligned_area(area: Rect, geometry: &Geometry) -> Rect {
        Rect {
            x0: area.x0 / CELLS_PER_WORD * CELLS_PER_WORD,
            x1: area
                .x1
                .next_multiple_of(CELLS_PER_WORD)
                .min(geometry.width()),
            ..area
        }
    }

    /// Updates a part of row `y`. The two slices start at column `x0`.
    pub fn refresh(&mut self, x0: usize, y: usize, costs: &[u8], occupancies: &[i8]) {
        dispatch!(Level::new(), simd => self.refresh_with(simd, x0, y, costs, occupancies));
    }

    #[expect(
        clippy::inline_always,
        reason = "vector code must be inlined to be compiled for each kind of processor"
    )]
    #[inline(always)]
    fn refresh_with<S: Simd>(
        &mut self,
        simd: S,
        x0: usize,
        y: usize,
        costs: &[u8],
        occupancies: &[i8],
    ) {
        let (cost_chunks, last_costs) = costs.as_chunks::<CELLS_PER_WORD>();
        let (occupancy_chunks, last_occupancies) = occupancies.as_chunks::<CELLS_PER_WORD>();
        let mut word_index = x0 / CELLS_PER_WORD;
        for (&costs, occupancies) in cost_chunks.iter().zip(occupancy_chunks) {
            let occupancies = u8x16::simd_from(simd, occupancies.map(|value| value as u8));
            let is_unknown = occupancies.simd_eq(UNKNOWN_OCCUPANCY as u8);
            let costs = u8x16::simd_from(simd, costs);
            let is_blocked = costs.simd_eq(INSCRIBED) | costs.simd_eq(LETHAL);
            self.set_word(y, word_index, (is_unknown & is_blocked).to_bitmask() as u16);
            word_index += 1;
        }
        // The map's last columns may not fill a word.
        if !last_costs.is_empty() {
            let mut word = 0;
            for (bit, (&cost, &occupancy)) in last_costs.iter().zip(last_occupancies).enumerate() {
                if occupancy == UNKNOWN_OCCUPANCY && matches!(cost, INSCRIBED | LETHAL) {
                    word |= 1 << bit;
                }
            }
            self.set_word(y, word_index, word);
        }
    }

    #[inline]
    fn set_word(&mut self, y: usize, index: usize, word: u16) {
        if let Some(old) = self.rows.get_mut(y).and_then(|row| row.get_mut(index)) {
            *old = word;
        } else if word != 0 {
            self.rows.resize(self.rows.len().max(y + 1), Vec::new());
            self.rows[y].resize(index, 0);
            self.rows[y].push(word);
        }
    }

    pub fn remove(&mut self, cell: Cell) {
        let x = cell.x as usize;
        let row = self.rows.get_mut(cell.y as usize);
        if let Some(word) = row.and_then(|row| row.get_mut(x / CELLS_PER_WORD)) {
            *word &= !(1 << (x % CELLS_PER_WORD));
        }
    }

    pub fn has(&self, cell: Cell) -> bool {
        let x = cell.x as usize;
        let row = self.rows.get(cell.y as usize);
        let word = row.and_then(|row| row.get(x / CELLS_PER_WORD));
        word.is_some_and(|word| (word >> (x % CELLS_PER_WORD)) & 1 == 1)
    }

    /// Calls `visit` with the column of each recorded cell in the part of row `y` within `area`.
    pub fn for_each_in_row(&self, y: usize, area: Rect, mut visit: impl FnMut(usize)) {
        let Some(row) = self.rows.get(y) else { return };
        let end = area.x1.div_ceil(CELLS_PER_WORD);
        for (index, &word) in row
            .iter()
            .enumerate()
            .take(end)
            .skip(area.x0 / CELLS_PER_WORD)
        {
            let mut remaining_bits = word;
            while remaining_bits != 0 {
                let x = CELLS_PER_WORD * index + remaining_bits.trailing_zeros() as usize;
                if (area.x0..area.x1).contains(&x) {
                    visit(x);
                }
                // This clears the lowest bit that is set.
                remaining_bits &= remaining_bits - 1;
            }
        }
    }
}
