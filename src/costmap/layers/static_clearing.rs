//! The cells of the map itself that sensors have cleared.
//!
//! A ray makes an unknown cell free. With `combination_method: 0` it also erases a wall of the map.

use std::cell::LazyCell;
use std::sync::Arc;

use super::Raytracer;
use crate::costmap::cost_values::{UNKNOWN_OCCUPANCY, is_occupied};
use crate::grid::{Cell, OccupancyMap, Patch, Point, Rect};
use crate::params::{Combination, CostSettings};

/// A ray stops clearing this many cells before its hit, so that noise does not erase a wall's face.
const STOP_SHORT_CELLS: f32 = 1.5;

#[derive(Default)]
pub(crate) struct StaticClearing {
    /// A copy of the map in which the cleared cells are free. It is made when the first is cleared.
    cleared_map: Option<Arc<OccupancyMap>>,
    /// A rectangle that contains every cleared cell.
    cleared_area: Option<Rect>,
    /// Whether the map has any unknown cell. It is found out when it is first needed.
    map_has_unknown: Option<bool>,
}

impl StaticClearing {
    /// The map with the cleared cells free. `map` must be the map that they were cleared in.
    pub fn apply_to<'a>(&'a self, map: &'a Arc<OccupancyMap>) -> &'a Arc<OccupancyMap> {
        self.cleared_map.as_ref().unwrap_or(map)
    }

    /// Clears the cells that an observation shows to be free. Returns the area that has changed.
    pub fn observe(
        &mut self,
        map: &OccupancyMap,
        raytracer: &Raytracer,
        combination: Combination,
        costs: &CostSettings,
    ) -> Option<Rect> {
        let clears_walls = combination == Combination::Overwrite;
        let clears_unknown = combination != Combination::KeepUnknown
            && costs.track_unknown_space
            && self.map_has_unknown(map);
        if !clears_walls && !clears_unknown {
            return None;
        }
        let geometry = map.geometry();
        let threshold = costs.lethal_cost_threshold as u8;
        let occlusion = LazyCell::new(|| raytracer.occlusion(|_| true));
        let mut changed_area = None;
        let mut try_to_clear = |cell: Cell| {
            let value = self.cleared_map.as_deref().unwrap_or(map).data()[geometry.offset(cell)];
            let should_clear = if value == UNKNOWN_OCCUPANCY {
                clears_unknown
            } else {
                clears_walls
                    && is_occupied(value, threshold)
                    && !raytracer.is_occluded(cell, &occlusion)
            };
            if should_clear {
                self.clear_cell(map, cell);
                extend_area(&mut changed_area, cell);
            }
        };
        for ray in raytracer.clearing_rays(STOP_SHORT_CELLS * geometry.resolution() as f32) {
            raytracer.trace(ray, &mut try_to_clear);
        }
        for cell in raytracer.cells_under_padded_robot() {
            if map.data()[geometry.offset(cell)] == UNKNOWN_OCCUPANCY {
                try_to_clear(cell);
            }
        }
        changed_area
    }

    fn map_has_unknown(&mut self, map: &OccupancyMap) -> bool {
        *self
            .map_has_unknown
            .get_or_insert_with(|| map.data().contains(&UNKNOWN_OCCUPANCY))
    }

    fn clear_cell(&mut self, map: &OccupancyMap, cell: Cell) {
        let cleared_map = self
            .cleared_map
            .get_or_insert_with(|| Arc::new(map.clone()));
        Arc::make_mut(cleared_map).overwrite(Rect::of(cell), &[0]);
        extend_area(&mut self.cleared_area, cell);
    }

    /// Gives the cells at the chosen points the map's own values again. Returns the area that may
    /// have changed.
    pub fn restore(
        &mut self,
        map: &OccupancyMap,
        is_chosen: impl Fn(Point) -> bool,
    ) -> Option<Rect> {
        let cleared_map = Arc::make_mut(self.cleared_map.as_mut()?);
        let geometry = map.geometry();
        for cell in self.cleared_area?.cells() {
            let original = map.data()[geometry.offset(cell)];
            let is_cleared = cleared_map.data()[geometry.offset(cell)] != original;
            if is_cleared && is_chosen(geometry.world_point(cell.centre())) {
                cleared_map.overwrite(Rect::of(cell), &[original]);
            }
        }
        self.cleared_area
    }

    /// A patch of the map also overwrites the cells that were cleared in its area.
    pub fn patch(&mut self, area: Rect, patch: &Patch) {
        if let Some(has_unknown) = &mut self.map_has_unknown {
            *has_unknown |= patch.data.contains(&UNKNOWN_OCCUPANCY);
        }
        if let Some(cleared_map) = &mut self.cleared_map {
            Arc::make_mut(cleared_map).overwrite(area, &patch.data);
        }
    }

    /// Moves to a new map. An unknown cell that was cleared stays free if the new map does not know
    /// it either. Walls that were erased come back.
    pub fn move_to(&mut self, old_map: &OccupancyMap, new_map: &OccupancyMap) {
        let old = std::mem::take(self);
        let (Some(cleared_map), Some(cleared_area)) = (old.cleared_map, old.cleared_area) else {
            return;
        };
        let old_grid = old_map.geometry();
        let new_grid = new_map.geometry();
        for old_cell in cleared_area.cells() {
            let offset = old_grid.offset(old_cell);
            if old_map.data()[offset] == UNKNOWN_OCCUPANCY
                && cleared_map.data()[offset] == 0
                && let Some(new_cell) = new_grid.cell_at(old_grid.world_point(old_cell.centre()))
                && new_map.data()[new_grid.offset(new_cell)] == UNKNOWN_OCCUPANCY
            {
                self.clear_cell(new_map, new_cell);
            }
        }
    }
}

fn extend_area(area: &mut Option<Rect>, cell: Cell) {
    let cell = Rect::of(cell);
    *area = Some(area.map_or(cell, |old| old.union(cell)));
}
