//! A grid of bytes that are mostly zero. A row takes no memory until it is first written to.

use crate::grid::{Cell, Geometry, Rect};

#[derive(Clone, Debug, Default)]
pub(super) struct SparseRows {
    width: usize,
    /// Each row is either empty or has the full width.
    rows: Vec<Vec<u8>>,
}

impl SparseRows {
    pub fn new(geometry: &Geometry) -> Self {
        Self {
            width: geometry.width(),
            rows: Vec::new(),
        }
    }

    /// The part of row `y` that lies in `area`. It is empty if the row has never been written to.
    pub fn row(&self, y: usize, area: Rect) -> &[u8] {
        self.rows
            .get(y)
            .and_then(|row| row.get(area.x0..area.x1))
            .unwrap_or_default()
    }

    /// A cell outside the grid reads as zero.
    #[inline]
    pub fn get(&self, cell: Cell) -> u8 {
        self.rows
            .get(cell.y as usize)
            .and_then(|row| row.get(cell.x as usize))
            .copied()
            .unwrap_or(0)
    }

    pub fn set(&mut self, cell: Cell, value: u8) {
        if self.get(cell) != value {
            *self.get_mut(cell) = value;
        }
    }

    pub fn get_mut(&mut self, cell: Cell) -> &mut u8 {
        &mut self.row_mut(cell.y as usize)[cell.x as usize]
    }

    /// Copies the part of row `y` that lies in `area`. If `source` has never written to that row,
    /// this grid's row must be all zeros too, and nothing is done.
    pub fn copy_row(&mut self, source: &Self, y: usize, area: Rect) {
        let values = source.row(y, area);
        if !values.is_empty() {
            self.row_mut(y)[area.x0..area.x1].copy_from_slice(values);
        }
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [u8] {
        if self.rows.len() <= y {
            self.rows.resize(y + 1, Vec::new());
        }
        self.rows[y].resize(self.width, 0);
        &mut self.rows[y]
    }
}
