//! What rays change in the map itself: unknown cells that were seen to be free, and, for a layer
//! that overwrites, walls that were seen to be gone.

use std::sync::Arc;

use super::Raytracer;
use crate::costmap::overlay::is_occupied;
use crate::grid::{Cell, OccupancyMap, Patch, Point, Rect};
use crate::params::{Combination, CostSettings};

#[derive(Default)]
pub(crate) struct StaticClearing {
    /// The map with those cells free. It is copied when the first is.
    pub map: Option<Arc<OccupancyMap>>,
    /// Every cell that differs is in here.
    freed: Option<Rect>,
    has_unknown: Option<bool>,
}

impl StaticClearing {
    /// Returns the area that has changed.
    pub fn observe(
        &mut self,
        map: &OccupancyMap,
        view: &Raytracer,
        combination: Combination,
        costs: &CostSettings,
    ) -> Option<Rect> {
        let erases_walls = combination == Combination::Overwrite;
        let frees_unknown = combination != Combination::KeepUnknown
            && costs.track_unknown_space
            && *self
                .has_unknown
                .get_or_insert_with(|| map.data().contains(&-1));
        if !(erases_walls || frees_unknown) {
            return None;
        }
        let (geometry, shadows) = (
            map.geometry(),
            std::cell::LazyCell::new(|| view.shadows(|_| true)),
        );
        let mut changed: Option<Rect> = None;
        let mut free = |cell: Cell| {
            let value = self.map.as_deref().unwrap_or(map).data()[geometry.offset(cell)];
            let is_gone = || {
                is_occupied(value, costs.lethal_cost_threshold as u8) && !view.is_in(&shadows, cell)
            };
            if frees_unknown && value == -1 || erases_walls && is_gone() {
                Arc::make_mut(self.map.get_or_insert_with(|| Arc::new(map.clone())))
                    .overwrite(Rect::of(cell), &[0]);
                changed = Some(changed.map_or(Rect::of(cell), |area| area.union(Rect::of(cell))));
            }
        };
        for ray in view.free_rays(1.5 * geometry.resolution() as f32) {
            view.cross(ray, &mut free);
        }
        view.under_padded_robot()
            .filter(|&cell| map.data()[geometry.offset(cell)] == -1)
            .for_each(free);
        self.freed = self.freed.into_iter().chain(changed).reduce(Rect::union);
        changed
    }

    /// Takes the map's word again at the chosen places. Returns the area that may have changed.
    pub fn forget(&mut self, map: &OccupancyMap, chosen: impl Fn(Point) -> bool) -> Option<Rect> {
        let (seen, geometry) = (Arc::make_mut(self.map.as_mut()?), map.geometry());
        for cell in self.freed?.cells() {
            let own = map.data()[geometry.offset(cell)];
            if seen.data()[geometry.offset(cell)] != own
                && chosen(geometry.world_point(cell.centre()))
            {
                seen.overwrite(Rect::of(cell), &[own]);
            }
        }
        self.freed
    }

    pub fn patch(&mut self, area: Rect, patch: &Patch) {
        self.has_unknown = self.has_unknown.map(|had| had || patch.data.contains(&-1));
        self.map
            .iter_mut()
            .for_each(|seen| Arc::make_mut(seen).overwrite(area, &patch.data));
    }

    /// What was seen free stays so where the new map does not know better.
    pub fn move_to(&mut self, old: &OccupancyMap, new: &OccupancyMap) {
        let Self {
            map: Some(seen),
            freed: Some(area),
            ..
        } = std::mem::take(self)
        else {
            return;
        };
        let (from, to) = (old.geometry(), new.geometry());
        for cell in area.cells().filter(|&cell| {
            old.data()[from.offset(cell)] == -1 && seen.data()[from.offset(cell)] == 0
        }) {
            if let Some(cell) = to
                .cell_at(from.world_point(cell.centre()))
                .filter(|&cell| new.data()[to.offset(cell)] == -1)
            {
                Arc::make_mut(self.map.get_or_insert_with(|| Arc::new(new.clone())))
                    .overwrite(Rect::of(cell), &[0]);
                self.freed = Some(
                    self.freed
                        .map_or(Rect::of(cell), |area| area.union(Rect::of(cell))),
                );
            }
        }
    }
}
