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

    pub(crate) fn overwrite(&mut self, area: Rect, data: &[i8]) {
        for (y, row) in (area.y0..area.y1).zip(data.chunks(area.width())) {
            self.data[y * self.geometry.width()..][area.x0..area.x1].copy_from_slice(row);
        }
    }
}
