//! A map as `nav_msgs/OccupancyGrid` holds it.

use super::{Geometry, MapError, Rect};

/// Occupancy from 0 to 100, or -1 for unknown, row by row from the origin.
#[derive(Clone, Debug, PartialEq)]
pub struct OccupancyMap {
    geometry: Geometry,
    data: Vec<i8>,
}

impl OccupancyMap {
    /// # Errors
    /// If `data` does not hold one value for each cell.
    pub fn new(geometry: Geometry, data: Vec<i8>) -> Result<Self, MapError> {
        let cells = geometry.width() * geometry.height();
        if data.len() != cells {
            return Err(MapError::DataLength(data.len(), cells));
        }
        Ok(Self { geometry, data })
    }

    /// The map's size and place.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }

    /// The occupancy values.
    pub fn data(&self) -> &[i8] {
        &self.data
    }

    pub(crate) fn row(&self, y: usize, area: Rect) -> &[i8] {
        &self.data[y * self.geometry.width()..][area.x0..area.x1]
    }

    /// The cells that a patch covers, if it would change any of them.
    pub(crate) fn changed_by(&self, patch: &Patch) -> Result<Option<Rect>, MapError> {
        let (Patch { corner: [x, y], size: [width, height], data }, bounds) = (patch, self.geometry.bounds());
        let (x0, y0) = (*x.max(&0) as usize, *y.max(&0) as usize);
        let area = Rect { x0, y0, x1: x0 + *width as usize, y1: y0 + *height as usize };
        if *x < 0 || *y < 0 || area.union(bounds) != bounds {
            return Err(MapError::PatchOutside(bounds.x1, bounds.y1));
        }
        if data.len() != area.len() {
            return Err(MapError::DataLength(data.len(), area.len()));
        }
        Ok((!(area.y0..area.y1).flat_map(|y| self.row(y, area)).eq(data)).then_some(area))
    }

    pub(crate) fn overwrite(&mut self, area: Rect, data: &[i8]) {
        for (y, row) in (area.y0..area.y1).zip(data.chunks(area.width())) {
            self.data[y * self.geometry.width()..][area.x0..area.x1].copy_from_slice(row);
        }
    }
}

/// New values for a rectangle of a map.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The column and row of its first cell.
    pub corner: [i32; 2],
    /// Its width and height in cells.
    pub size: [u32; 2],
    /// Occupancy, row by row.
    pub data: Vec<i8>,
}
