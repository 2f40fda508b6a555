//! A costmap that follows a changing world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::buffers::Buffers;
use super::costs::{Costmap, StaticCostsId};
use super::denoise::is_speck;
use super::overlay::{EVIDENCE, Keepout, MARK, Overlay, is_wall};
use super::sensing::{Layers, Marking, Observation, View};
use super::sight::Sight;
use super::statics::StaticLayers;
use super::zones::Zones;
use crate::grid::{Cell, MapError, OccupancyMap, Patch, Point, Rect};
use crate::params::{Combination, Params};

/// A map with its patches, keepout zones and what sensors have seen.
pub struct LiveCostmap {
    params: Params,
    statics: StaticLayers,
    layers: Layers,
    sight: Sight,
    /// By source, to be taken in again after a clearing.
    last_seen: BTreeMap<usize, Observation>,
    /// Made anew when it is next needed, so that several changes cost one rebuild.
    buffers: Option<Buffers>,
}

impl LiveCostmap {
    /// Starts with no zones and no marks.
    pub fn new(map: Arc<OccupancyMap>, params: &Params) -> Self {
        let statics = StaticLayers {
            map,
            keepouts: Vec::new(),
            zones: Zones::default(),
            body: params.flat.body.clone(),
            settings: params.cost_settings(),
            freed_by: Combination::KeepUnknown,
            id: StaticCostsId::fresh(),
        };
        let mut layers = Layers::default();
        layers.configure(&params.layout().layers);
        Self {
            params: params.clone(),
            statics,
            layers,
            sight: Sight::default(),
            last_seen: BTreeMap::new(),
            buffers: None,
        }
    }

    fn start_over(&mut self) {
        (self.statics.id, self.buffers) = (StaticCostsId::fresh(), None);
    }

    /// Replaces the map and its patches. What was seen stays where it is in the world.
    pub fn set_map(&mut self, map: Arc<OccupancyMap>) {
        if !Arc::ptr_eq(&map, &self.statics.map) && map != self.statics.map {
            self.layers.move_to(map.geometry());
            self.sight.move_to(&self.statics.map, &map);
            self.statics.map = map;
            self.start_over();
        }
    }

    pub(crate) fn set_keepouts(&mut self, keepouts: Vec<Keepout>) {
        if keepouts != self.statics.keepouts {
            self.statics.keepouts = keepouts;
            self.start_over();
        }
    }

    pub(crate) fn set_zones(&mut self, zones: &Zones) {
        if *zones != self.statics.zones {
            self.statics.zones = zones.clone();
            self.start_over();
        }
    }

    /// Inflates again only if the new values call for it.
    pub fn set_params(&mut self, params: &Params) {
        let shape = (params.flat.body.clone(), params.cost_settings());
        let old = std::mem::replace(&mut self.params, params.clone());
        if self.layers.configure(&params.layout().layers) {
            (self.sight, self.statics.freed_by) = (Sight::default(), Combination::KeepUnknown);
        } else if shape == (self.statics.body.clone(), self.statics.settings.clone())
            && old.layout().denoise == params.layout().denoise
        {
            return;
        }
        (self.statics.body, self.statics.settings) = shape;
        self.start_over();
    }

    /// Overwrites a rectangle of the map.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or the data has another size.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), MapError> {
        let Some(area) = self.statics.map.changed_by(patch)? else { return Ok(()) };
        Arc::make_mut(&mut self.statics.map).overwrite(area, &patch.data);
        self.sight.patch(area, patch);
        self.statics.id = StaticCostsId::fresh();
        self.touch(Some(area));
        // Whether a mark counts may depend on the map under it.
        self.weigh(
            area.cells()
                .filter(|&cell| self.buffers.as_ref().is_some_and(|b| b.overlay.has(cell, EVIDENCE)))
                .collect(),
        );
        Ok(())
    }

    /// Marks the hits, and clears what the rays pass through.
    pub fn observe(&mut self, seen: &Observation) {
        if !self.params.layout().sources.get(seen.source).is_some_and(|source| source.enabled) {
            return;
        }
        let geometry = *self.statics.map.geometry();
        let seen = Marking::new(seen, &self.params).thinned(&geometry).unwrap_or_else(|| seen.clone());
        self.make_buffers();
        let has_mark =
            |cell| self.buffers.as_ref().is_some_and(|buffers| buffers.overlay.has(cell, EVIDENCE));
        self.layers.observe(&View::new(Marking::new(&seen, &self.params), &geometry), has_mark);
        self.weigh_touched();
        self.free_the_map(&seen);
        self.last_seen.insert(seen.source, seen);
    }

    fn free_the_map(&mut self, seen: &Observation) {
        let (layout, statics) = (self.params.layout(), &mut self.statics);
        let combination = layout.layers[layout.sources[seen.source].layer].combination;
        let view = View::new(Marking::new(seen, &self.params), statics.map.geometry());
        let freed = self.sight.observe(&statics.map, &view, combination, &statics.settings);
        if freed.is_some() && (combination as u8) < statics.freed_by as u8 {
            // Costs can now fall below those that tables were built on.
            (statics.freed_by, statics.id) = (combination, StaticCostsId::fresh());
        }
        self.touch(freed);
    }

    /// Removes the marks that have been unseen for that many seconds, and says if there were any.
    pub fn forget_marks(&mut self, unseen_for: f64) -> bool {
        self.layers.forget(unseen_for);
        self.weigh_touched()
    }

    /// Forgets what was seen at the chosen places, but not what the `live` sources last saw.
    pub fn clear_marks(&mut self, chosen: impl Fn(Point) -> bool, live: &[usize]) {
        self.layers.clear(&chosen, live);
        self.weigh_touched();
        let restored = self.sight.forget(&self.statics.map, chosen);
        self.touch(restored);
        let mut last_seen = std::mem::take(&mut self.last_seen);
        last_seen.retain(|&source, _| live.contains(&source) && self.params.layout().sources[source].enabled);
        last_seen.values().for_each(|seen| self.free_the_map(seen));
        self.last_seen = last_seen;
    }

    /// The costs as they are now.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        self.make_buffers();
        let (map, id) = (self.sight.map.as_ref().unwrap_or(&self.statics.map), self.statics.id);
        let Some(buffers) = &mut self.buffers else { unreachable!("they were just made") };
        buffers.snapshot(map, id)
    }

    /// The area whose costs have changed in the snapshots since the last call.
    pub(crate) fn take_changed(&mut self) -> Option<Rect> {
        self.buffers.as_mut()?.changed.take()
    }

    /// What landmark tables are built on.
    pub(crate) fn static_layers(&self) -> StaticLayers {
        self.statics.clone()
    }

    fn make_buffers(&mut self) {
        if self.buffers.is_none() {
            let bounds = self.statics.map.geometry().bounds();
            let topics = self.params.layout().sources.iter().map(|source| source.topic.clone()).collect();
            let overlay = Overlay { topics, ..self.statics.overlay() };
            self.buffers = Some(Buffers::new(overlay, self.statics.inflation(), bounds));
            self.weigh(self.layers.cells());
        }
    }

    fn touch(&mut self, area: Option<Rect>) {
        if let (Some(buffers), Some(area)) = (&mut self.buffers, area) {
            buffers.touch(area);
        }
    }

    /// True if any mark had changed.
    fn weigh_touched(&mut self) -> bool {
        let touched = self.layers.take_touched();
        let any = !touched.is_empty();
        self.weigh(touched);
        any
    }

    /// Decides anew whether the marks of these cells are obstacles.
    fn weigh(&mut self, mut cells: Vec<Cell>) {
        let (Some(buffers), StaticLayers { map, settings, .. }) = (&mut self.buffers, &self.statics) else {
            return;
        };
        let (geometry, denoise) = (map.geometry(), self.params.layout().denoise);
        cells.iter().for_each(|&cell| _ = buffers.overlay.set(cell, EVIDENCE, self.layers.has_mark(cell)));
        if let Some(denoise) = denoise {
            let around = cells.iter().flat_map(|&cell| {
                Rect::of(cell).grown(denoise.minimal_group_size - 1, geometry.bounds()).cells()
            });
            let neighbours: std::collections::BTreeSet<Cell> =
                around.filter(|&cell| buffers.overlay.has(cell, EVIDENCE)).collect();
            cells.extend(neighbours);
        }
        let occupancy = |cell| self.sight.map.as_ref().unwrap_or(map).data()[geometry.offset(cell)];
        let is_mapped = |cell| is_wall(occupancy(cell), settings.lethal_cost_threshold as u8);
        let lethal_for = |cell| {
            self.layers
                .lethal_at(cell, settings.track_unknown_space && map.data()[geometry.offset(cell)] == -1)
        };
        let is_obstacle =
            |cell| geometry.contains(cell) && (is_mapped(cell) || lethal_for(cell).next().is_some());
        for cell in cells {
            let is_noise = || denoise.is_some_and(|denoise| is_speck(cell, denoise, is_obstacle));
            let lethal = lethal_for(cell).find(|(layer, _)| !(layer.is_denoised && is_noise()));
            let source =
                lethal.filter(|_| !is_mapped(cell)).and_then(|(_, source)| u8::try_from(source + 1).ok());
            buffers.overlay.seen_by.set(cell, source.unwrap_or(0));
            if buffers.overlay.set(cell, MARK, lethal.is_some()) && !is_mapped(cell) {
                buffers.touch(Rect::of(cell));
            }
        }
    }
}
