//! What occupies each cell: the map, and the obstacles that are laid over it.

use crate::grid::{Cell, Geometry, OccupancyMap, Rect};
use crate::params::CostSettings;

pub(super) const KEEPOUT: u8 = 1;
pub(super) const MARK: u8 = 2;

/// Reads occupancy as an unsigned byte, as Nav2 does, so that values out of range are walls.
#[inline]
pub(crate) fn is_wall(occupancy: i8, threshold: u8) -> bool {
    (threshold..u8::MAX).contains(&(occupancy as u8))
}

/// A bit for each source of obstacles other than the map.
pub(super) struct Overlay {
    width: usize,
    /// A row takes no memory until something is put in it.
    rows: Vec<Vec<u8>>,
}

impl Overlay {
    pub fn new<'a>(
        geometry: &Geometry,
        keepouts: impl IntoIterator<Item = &'a OccupancyMap>,
        costs: &CostSettings,
    ) -> Self {
        let mut overlay = Self { width: geometry.width(), rows: vec![Vec::new(); geometry.height()] };
        for mask in keepouts {
            overlay.add_keepout(geometry, mask, costs.lethal_cost_threshold as u8);
        }
        overlay
    }

    /// It may be empty.
    pub fn row(&self, y: usize, area: Rect) -> &[u8] {
        self.rows[y].get(area.x0..area.x1).unwrap_or_default()
    }

    pub fn has(&self, cell: Cell, bit: u8) -> bool {
        self.rows[cell.y as usize].get(cell.x as usize).is_some_and(|bits| bits & bit != 0)
    }

    pub fn set(&mut self, cell: Cell, bit: u8, on: bool) {
        let row = &mut self.rows[cell.y as usize];
        row.resize(self.width, 0);
        let bits = &mut row[cell.x as usize];
        *bits = if on { *bits | bit } else { *bits & !bit };
    }

    /// Samples both ways, so that a coarse mask leaves no holes and a fine one loses no thin line.
    fn add_keepout(&mut self, ours: &Geometry, mask: &OccupancyMap, threshold: u8) {
        let theirs = mask.geometry();
        let forbidden = |cell: &Cell| is_wall(mask.data()[theirs.offset(*cell)], threshold);
        let under_mask_cells = (theirs.bounds().cells().filter(forbidden))
            .filter_map(|cell| ours.cell_at(theirs.world_point(cell.centre())));
        let in_mask = (ours.bounds().cells())
            .filter(|cell| theirs.cell_at(ours.world_point(cell.centre())).as_ref().is_some_and(forbidden));
        under_mask_cells.chain(in_mask).for_each(|cell| self.set(cell, KEEPOUT, true));
    }
}
