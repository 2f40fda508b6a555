//! The unknown cells whose cost does not say so, because they are lethal or within the robot's
//! radius of an obstacle. The robot's centre never gets there, but a corner of its outline can.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16};

use super::cost_values::{INSCRIBED, LETHAL};
use crate::grid::{Cell, Geometry, Rect};

/// A bit for each cell. A row takes no memory until one is set.
#[derive(Clone, Debug, Default)]
pub(super) struct UnknownMask {
    rows: Vec<Vec<u16>>,
}

impl UnknownMask {
    /// The columns that `refresh` must be given for those of an area.
    pub fn columns_for(area: Rect, geometry: &Geometry) -> Rect {
        Rect {
            x0: area.x0 / 16 * 16,
            x1: area.x1.next_multiple_of(16).min(geometry.width()),
            ..area
        }
    }

    /// The slices start at column `x0` of row `y`.
    pub fn refresh(&mut self, at: [usize; 2], costs: &[u8], occupancy: &[i8]) {
        dispatch!(Level::new(), simd => self.refresh_with(simd, at, costs, occupancy));
    }

    #[expect(
        clippy::inline_always,
        reason = "vector code is compiled into its caller, for each processor"
    )]
    #[inline(always)]
    fn refresh_with<S: Simd>(
        &mut self,
        simd: S,
        [x0, y]: [usize; 2],
        costs: &[u8],
        occupancy: &[i8],
    ) {
        let ((costs, last_costs), (values, last_values)) =
            (costs.as_chunks::<16>(), occupancy.as_chunks::<16>());
        let last = last_costs.iter().zip(last_values).rfold(0, |bits, pair| {
            bits << 1 | u16::from(matches!(pair, (&(INSCRIBED | LETHAL), -1)))
        });
        for index in 0..costs.len() + usize::from(!last_costs.is_empty()) {
            let (column, mut bits) = (x0 / 16 + index, last);
            if let (Some(&costs), Some(values)) = (costs.get(index), values.get(index)) {
                let is_unknown =
                    u8x16::simd_from(simd, values.map(|value| value as u8)).simd_eq(u8::MAX);
                let costs = u8x16::simd_from(simd, costs);
                bits = (is_unknown & (costs.simd_eq(INSCRIBED) | costs.simd_eq(LETHAL)))
                    .to_bitmask() as u16;
            }
            if bits != 0 {
                self.rows.resize(self.rows.len().max(y + 1), Vec::new());
                let row = &mut self.rows[y];
                row.resize(row.len().max(column + 1), 0);
                row[column] = bits;
            } else if let Some(old) = self.rows.get_mut(y).and_then(|row| row.get_mut(column)) {
                *old = 0;
            }
        }
    }

    pub fn has(&self, cell: Cell) -> bool {
        let word = self
            .rows
            .get(cell.y as usize)
            .and_then(|row| row.get(cell.x as usize / 16));
        word.is_some_and(|bits| bits >> (cell.x % 16) & 1 == 1)
    }

    /// Calls `found` with the column of each in a row of an area.
    pub fn each_in(&self, y: usize, area: Rect, mut found: impl FnMut(usize)) {
        let words = self.rows.get(y).into_iter().flatten().enumerate();
        for (column, &(mut bits)) in words.take(area.x1.div_ceil(16)).skip(area.x0 / 16) {
            while bits != 0 {
                Some(16 * column + bits.trailing_zeros() as usize)
                    .filter(|x| (area.x0..area.x1).contains(x))
                    .map(&mut found);
                bits &= bits - 1;
            }
        }
    }
}
