//! What occupies each cell, one bit for each source.

use crate::grid::{Cell, Geometry, OccupancyMap, Rect};
use crate::params::Params;

pub(super) const WALL: u8 = 1;
pub(super) const KEEPOUT: u8 = 2;
pub(super) const MARK: u8 = 4;
pub(super) const UNSEEN: u8 = 8;
pub(super) const OBSTACLE: u8 = WALL | KEEPOUT | MARK;

pub(super) struct Layers {
    geometry: Geometry,
    bits: Vec<u8>,
}

impl Layers {
    pub fn new(map: &OccupancyMap, keepout: Option<&OccupancyMap>, params: &Params) -> Self {
        let bits = map.data().iter().map(classifier(params)).collect();
        let mut layers = Self { geometry: *map.geometry(), bits };
        if let Some(mask) = keepout {
            layers.add_keepout(mask, params);
        }
        layers
    }

    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    pub fn row(&self, y: usize, area: Rect) -> &[u8] {
        &self.bits[y * self.geometry.width()..][area.x0..area.x1]
    }

    pub fn has(&self, cell: Cell, bits: u8) -> bool {
        self.bits[self.geometry.offset(cell)] & bits != 0
    }

    pub fn set(&mut self, cell: Cell, bit: u8, on: bool) {
        let bits = &mut self.bits[self.geometry.offset(cell)];
        *bits = if on { *bits | bit } else { *bits & !bit };
    }

    /// Reads `area` of the map again, and keeps the other layers.
    pub fn reread(&mut self, map: &OccupancyMap, area: Rect, params: &Params) {
        let classify = classifier(params);
        for y in area.y0..area.y1 {
            let row = &mut self.bits[y * self.geometry.width()..][area.x0..area.x1];
            for (bits, value) in row.iter_mut().zip(map.row(y, area)) {
                *bits = *bits & (KEEPOUT | MARK) | classify(value);
            }
        }
    }

    /// Samples both ways, so that a coarse mask leaves no holes and a fine one loses no thin line.
    fn add_keepout(&mut self, mask: &OccupancyMap, params: &Params) {
        let (ours, theirs) = (self.geometry, *mask.geometry());
        let classify = classifier(params);
        let forbidden = |cell: &Cell| classify(&mask.data()[theirs.offset(*cell)]) == WALL;
        let under_mask_cells = (theirs.bounds().cells().filter(forbidden))
            .filter_map(|cell| ours.cell_at(theirs.world_point(cell.centre())));
        let in_mask = (ours.bounds().cells())
            .filter(|cell| theirs.cell_at(ours.world_point(cell.centre())).as_ref().is_some_and(forbidden));
        under_mask_cells.chain(in_mask).for_each(|cell| self.set(cell, KEEPOUT, true));
    }
}

/// Reads occupancy as an unsigned byte, as Nav2 does, so that values out of range are walls.
fn classifier(params: &Params) -> impl Fn(&i8) -> u8 + use<> {
    let threshold = params.lethal_cost_threshold as u8;
    let unseen = if params.track_unknown_space { UNSEEN } else { 0 };
    move |&value| if value == -1 { unseen } else { u8::from(value as u8 >= threshold) * WALL }
}
