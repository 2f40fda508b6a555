//! From occupancy to the cost array that plans read.

mod clear_space;
mod inflation;
mod live;
mod obstacles;
mod overlay;

use std::sync::atomic::{AtomicU64, Ordering};

use clear_space::ClearSpace;
use inflation::Inflation;
pub use live::LiveCostmap;
pub use obstacles::Scan;
#[cfg(feature = "ros")]
pub(crate) use obstacles::{SENSOR_SILENCE, obstacle_heights};
use overlay::Overlay;

use crate::grid::{Cell, Geometry, OccupancyMap, Rect};
use crate::params::Params;

pub(crate) const FREE: u8 = 0;
pub(crate) const MAX_GRADED: u8 = 252;
pub(crate) const INSCRIBED: u8 = 253;
pub(crate) const LETHAL: u8 = 254;
pub(crate) const UNKNOWN: u8 = 255;

/// A cost byte for each cell, as in Nav2: 0 free, 1 to 252 graded, 253 too near an obstacle for
/// the robot's centre, 254 an obstacle, 255 unknown.
#[derive(Clone, Debug)]
pub struct Costmap {
    geometry: Geometry,
    /// Row by row, inside a lethal border that spares the search its edge checks.
    padded: Vec<u8>,
    clear_space: ClearSpace,
    floor: Floor,
}

/// Names the costs of a map without its scan marks. Every costmap with this floor costs at least
/// as much everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Floor(u64);

impl Floor {
    fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Costmap {
    /// Inflates the obstacles of `map`, in time linear in its cells.
    pub fn new(map: &OccupancyMap, params: &Params) -> Self {
        Self::inflated(map, &Overlay::new(map.geometry(), None, params), params, Floor::fresh())
    }

    /// The same, with the obstacles of `keepout` added. It may have a geometry of its own.
    pub fn with_keepout(map: &OccupancyMap, keepout: &OccupancyMap, params: &Params) -> Self {
        Self::inflated(map, &Overlay::new(map.geometry(), Some(keepout), params), params, Floor::fresh())
    }

    /// The map's size and place.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The cost bytes, row by row from the origin.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        self.rows_in(self.geometry.bounds())
    }

    fn inflated(map: &OccupancyMap, overlay: &Overlay, params: &Params, floor: Floor) -> Self {
        let geometry = *map.geometry();
        let mut costmap = Self {
            geometry,
            padded: vec![LETHAL; (geometry.width() + 2) * (geometry.height() + 2)],
            clear_space: ClearSpace::new(&geometry),
            floor,
        };
        costmap.refresh(map, overlay, &Inflation::new(params, &geometry), geometry.bounds());
        costmap
    }

    /// Computes the costs in `area` anew.
    fn refresh(&mut self, map: &OccupancyMap, overlay: &Overlay, inflation: &Inflation, area: Rect) {
        let (stride, first_cell) = (self.stride(), self.index(Cell::new(0, 0)));
        inflation.apply(map, overlay, area, &mut self.padded[first_cell..], stride);
        self.clear_space.refresh(&self.padded, stride, area.grown(1, self.geometry.bounds()));
    }

    pub(crate) fn rows_in(&self, area: Rect) -> impl DoubleEndedIterator<Item = &[u8]> {
        (area.y0..area.y1).map(move |y| &self.padded[(y + 1) * self.stride() + 1..][area.x0..area.x1])
    }

    pub(crate) fn padded(&self) -> &[u8] {
        &self.padded
    }

    pub(crate) fn stride(&self) -> usize {
        self.geometry.width() + 2
    }

    /// The place in `padded` of a cell of the map or its border.
    pub(crate) fn index(&self, cell: Cell) -> usize {
        (cell.y + 1) as usize * self.stride() + (cell.x + 1) as usize
    }

    pub(crate) fn cell(&self, index: usize) -> Cell {
        let (index, stride) = (index as u32, self.stride() as u32);
        Cell::new((index % stride) as i32 - 1, (index / stride) as i32 - 1)
    }

    /// The cost of a cell of the map or its border.
    pub(crate) fn cost(&self, cell: Cell) -> u8 {
        self.padded[self.index(cell)]
    }

    pub(crate) fn clear_space(&self) -> &ClearSpace {
        &self.clear_space
    }

    pub(crate) fn floor(&self) -> Floor {
        self.floor
    }
}
