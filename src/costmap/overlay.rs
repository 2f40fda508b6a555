//! What is laid over the map: zones, their grades, and sensor marks.

use std::sync::Arc;

use super::cost_values::{LETHAL, MAX_GRADED};
use super::layers::one_way::OneWay;
use super::layers::zones::Zones;
use crate::grid::{Cell, Geometry, OccupancyMap, Rect};

/// A zone that is inflated like a wall.
pub(super) const KEEPOUT: u8 = 1;
/// A mark that is an obstacle.
pub(super) const MARK: u8 = 2;
/// A zone that only the robot's centre must stay out of.
pub(super) const BARE_KEEPOUT: u8 = 4;
/// Some layer has a mark, whether or not that is an obstacle.
pub(super) const EVIDENCE: u8 = 8;

/// Reads occupancy as an unsigned byte, as Nav2 does, so that values out of range are walls.
#[inline]
pub(crate) fn is_occupied(occupancy: i8, threshold: u8) -> bool {
    (threshold..u8::MAX).contains(&(occupancy as u8))
}

/// A mask of zones, in the global frame.
#[derive(Clone, PartialEq)]
pub(crate) struct Keepout {
    pub mask: Arc<OccupancyMap>,
    /// Whether values under 100 are costs, as in Nav2's filter. Otherwise the mask is read as a map.
    pub is_graded: bool,
    pub is_inflated: bool,
}

impl Keepout {
    /// Whether it forbids and charges at least what another does.
    pub(super) fn covers(&self, other: &Self) -> bool {
        // Unknown is no zone, and any other value below zero is one.
        let rank = |value: &i8| (*value as u8).wrapping_add(1).saturating_sub(1);
        (self.is_graded, self.is_inflated, self.mask.geometry())
            == (other.is_graded, other.is_inflated, other.mask.geometry())
            && self
                .mask
                .data()
                .iter()
                .zip(other.mask.data())
                .fold(true, |all, (new, old)| all & (rank(new) >= rank(old)))
    }
}

/// A byte for each cell. A row takes no memory until something is put in it.
#[derive(Clone, Debug, Default)]
pub(super) struct SparseRows {
    width: usize,
    rows: Vec<Vec<u8>>,
}

impl SparseRows {
    pub fn new(geometry: &Geometry) -> Self {
        Self {
            width: geometry.width(),
            rows: Vec::new(),
        }
    }

    /// It is empty if all of the row is zero.
    pub fn row(&self, y: usize, area: Rect) -> &[u8] {
        self.rows
            .get(y)
            .and_then(|row| row.get(area.x0..area.x1))
            .unwrap_or_default()
    }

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

    /// Takes over a row of an area from a set whose rows never shrink.
    pub fn copy_row(&mut self, other: &Self, y: usize, area: Rect) {
        if !other.row(y, area).is_empty() {
            self.get_mut(Cell::new(0, y as i32));
            self.rows[y][area.x0..area.x1].copy_from_slice(other.row(y, area));
        }
    }

    pub fn get_mut(&mut self, cell: Cell) -> &mut u8 {
        self.rows
            .resize(self.rows.len().max(cell.y as usize + 1), Vec::new());
        let row = &mut self.rows[cell.y as usize];
        row.resize(self.width, 0);
        &mut row[cell.x as usize]
    }
}

pub(super) struct Overlay {
    pub bits: SparseRows,
    /// The least that each cell costs.
    pub grades: SparseRows,
    /// Whether any cell is in a keepout zone.
    pub has_zones: bool,
    /// How many are obstacles.
    pub marks: isize,
    /// For each mark that is an obstacle off the map's walls, the number of its source, from 1.
    pub seen_by: SparseRows,
    pub topics: Arc<[String]>,
    pub zones: Zones,
    pub one_way: Option<Arc<OneWay>>,
}

impl Overlay {
    pub fn new(geometry: &Geometry, zones: &Zones) -> Self {
        let [bits, grades, seen_by] = [(); 3].map(|()| SparseRows::new(geometry));
        let (topics, one_way) = (Arc::default(), OneWay::new(zones, geometry).map(Arc::new));
        let mut overlay = Self {
            bits,
            grades,
            has_zones: false,
            marks: 0,
            seen_by,
            topics,
            zones: zones.clone(),
            one_way,
        };
        for zone in zones
            .iter()
            .filter(|zone| zone.keepout || zone.cost.is_some())
        {
            for cell in zone.cells(geometry) {
                overlay.has_zones |= zone.keepout && overlay.set(cell, KEEPOUT, true);
                overlay
                    .grades
                    .set(cell, overlay.grades.get(cell).max(zone.cost.unwrap_or(0)));
            }
        }
        overlay
    }

    #[inline]
    pub fn has(&self, cell: Cell, bit: u8) -> bool {
        self.bits.get(cell) & bit != 0
    }

    /// True if that changes it.
    pub fn set(&mut self, cell: Cell, bit: u8, on: bool) -> bool {
        let differs = self.has(cell, bit) != on;
        if differs {
            *self.bits.get_mut(cell) ^= bit;
            self.marks += isize::from(bit == MARK) * if on { 1 } else { -1 };
        }
        differs
    }

    /// `threshold` is the least occupancy of a zone in a mask that is not graded.
    pub fn add_mask(
        &mut self,
        geometry: &Geometry,
        mask: &OccupancyMap,
        (is_graded, is_inflated): (bool, bool),
        threshold: u8,
    ) {
        let bit = if is_inflated { KEEPOUT } else { BARE_KEEPOUT };
        mask.project(
            mask.geometry(),
            geometry,
            |value| !matches!(value, -1 | 0),
            |cell, value| {
                if is_occupied(value, if is_graded { 100 } else { threshold }) {
                    self.has_zones |= self.set(cell, bit, true);
                } else if is_graded && value > 0 {
                    let grade = self.grades.get_mut(cell);
                    *grade = ((f32::from(value) * f32::from(LETHAL) / 100.0).round() as u8)
                        .clamp(*grade, MAX_GRADED);
                }
            },
        );
    }
}
