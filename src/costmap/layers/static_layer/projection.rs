//! Projects the maps of the static layers onto the costmap's grid.
//!
//! That is slow if a map is turned or has another resolution. So after a patch, or a move of the
//! grid by whole cells, the last result is copied, and only the cells that may differ are projected.

use std::sync::Arc;

use crate::costmap::cost_values::UNKNOWN_OCCUPANCY;
use crate::grid::{Cell, Geometry, MapError, OccupancyMap, Rect, offset_if_aligned};

/// Stale areas are projected in square blocks of this size. The part of a turned map that has to be
/// read for a long strip would be much larger than the strip.
const BLOCK_SIDE_CELLS: usize = 32;

/// A map, with its geometry in the global frame.
pub(super) struct PlacedMap<'a> {
    pub map: &'a OccupancyMap,
    pub geometry: Geometry,
}

/// The result of projecting some maps. It must be dropped when those change other than by a patch.
pub(super) struct Projection {
    pub map: Arc<OccupancyMap>,
    /// The areas of `map` that patches have outdated.
    patched_areas: Vec<Rect>,
}

impl Projection {
    /// Each cell takes the highest occupancy that any map gives it, and stays unknown only if no
    /// map knows it. `previous` is the last projection of the same maps, if there is one.
    pub fn new(
        maps: &[PlacedMap],
        grid: Geometry,
        previous: Option<&Self>,
    ) -> Result<Self, MapError> {
        let mut data = vec![UNKNOWN_OCCUPANCY; grid.bounds().len()];
        let stale_areas = previous.and_then(|previous| previous.copy_to(&grid, &mut data));
        match stale_areas {
            Some(areas) => {
                for block in areas.into_iter().flat_map(blocks_of) {
                    project_area(maps, &grid, block, &mut data)?;
                }
            }
            None => project_area(maps, &grid, grid.bounds(), &mut data)?,
        }
        Ok(Self {
            map: Arc::new(OccupancyMap::new(grid, data)?),
            patched_areas: Vec::new(),
        })
    }

    /// Records that `area` has changed in the map that has this geometry in the global frame.
    pub fn mark_patched(&mut self, map_geometry: &Geometry, area: Rect) {
        let area = self.map.geometry().bounding_rect(map_geometry, area);
        self.patched_areas.push(area);
    }

    /// Copies the cells that the new grid shares with this one. Returns the areas of the new grid
    /// that are still to be projected, or `None` if the grids share no cells.
    fn copy_to(&self, grid: &Geometry, data: &mut [i8]) -> Option<Vec<Rect>> {
        let old_bounds = self.map.geometry().bounds();
        let offset = offset_if_aligned(self.map.geometry(), grid)?;
        let shift = Cell::new(offset.x, offset.y);
        let new_overlap = old_bounds.shifted(shift, grid.bounds());
        if new_overlap.len() == 0 {
            return None;
        }
        let old_overlap = new_overlap.shifted(Cell::new(-shift.x, -shift.y), old_bounds);
        let new_rows = data.chunks_mut(grid.width()).skip(new_overlap.y0);
        for (new_row, old_y) in new_rows.zip(old_overlap.y0..old_overlap.y1) {
            new_row[new_overlap.x0..new_overlap.x1]
                .copy_from_slice(self.map.row(old_y, old_overlap));
        }
        let patched_areas = self.patched_areas.iter();
        let patched_areas = patched_areas.map(|area| area.shifted(shift, grid.bounds()));
        Some(
            new_overlap
                .rest_of(grid.bounds())
                .chain(patched_areas)
                .collect(),
        )
    }
}

fn blocks_of(area: Rect) -> impl Iterator<Item = Rect> {
    let starts = |first: usize, end: usize| (first..end).step_by(BLOCK_SIDE_CELLS);
    starts(area.y0, area.y1).flat_map(move |y0| {
        starts(area.x0, area.x1).map(move |x0| Rect {
            x0,
            y0,
            x1: area.x1.min(x0 + BLOCK_SIDE_CELLS),
            y1: area.y1.min(y0 + BLOCK_SIDE_CELLS),
        })
    })
}

/// Overwrites one area of `data`, which has the cells of the whole grid. The area is not empty.
fn project_area(
    maps: &[PlacedMap],
    grid: &Geometry,
    area: Rect,
    data: &mut [i8],
) -> Result<(), MapError> {
    for row in data.chunks_mut(grid.width()).take(area.y1).skip(area.y0) {
        row[area.x0..area.x1].fill(UNKNOWN_OCCUPANCY);
    }
    let target = grid.part(area)?;
    let is_known = |value| value != UNKNOWN_OCCUPANCY;
    for PlacedMap { map, geometry } in maps {
        map.project(geometry, &target, is_known, |cell, value| {
            let merged = &mut data[grid.offset(cell.shifted(area.x0 as i32, area.y0 as i32))];
            // Values are compared as unsigned bytes, as in `is_occupied`.
            if *merged == UNKNOWN_OCCUPANCY || value as u8 > *merged as u8 {
                *merged = value;
            }
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Pose;

    #[test]
    fn after_a_move_and_two_patches_only_a_small_part_of_the_window_is_projected() {
        let window_at = |x: f64| Geometry::new(500, 500, 0.1, Pose::new(x, 0.0, 0.0)).unwrap();
        let mut projection = Projection::new(&[], window_at(0.0), None).unwrap();
        let map_geometry = Geometry::new(4000, 4000, 0.05, Pose::new(0.0, 0.0, 0.3)).unwrap();
        for first in [400, 3000] {
            let patch = Rect::of(Cell::new(first, 400)).grown(10, map_geometry.bounds());
            projection.mark_patched(&map_geometry, patch);
        }
        let areas = projection.copy_to(&window_at(1.0), &mut vec![0; 500 * 500]);
        let cell_count: usize = areas.unwrap().iter().map(|area| area.len()).sum();
        assert!((5100..5500).contains(&cell_count), "{cell_count}");
    }
}
