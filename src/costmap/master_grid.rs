//! A costmap that follows a changing world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::buffer_pool::BufferPool;
use super::costmap::Costmap;
use super::costs_version::CostsVersion;
use super::layers::denoise::is_noise_group;
use super::layers::static_clearing::StaticClearing;
use super::layers::zones::Zones;
use super::layers::{HitFilter, Layers, Observation, Raytracer};
use super::map_diff::PreviousCostmap;
use super::overlay::{EVIDENCE, Keepout, MARK, Overlay, is_occupied};
use super::static_costs::StaticCosts;
use crate::grid::{Cell, MapError, OccupancyMap, Patch, Point, Rect};
use crate::params::{Combination, Params};

/// A map with its patches, keepout zones and what sensors have seen.
pub struct MasterGrid {
    params: Params,
    statics: StaticCosts,
    layers: Layers,
    sight: StaticClearing,
    /// By source, to be taken in again after a clearing.
    last_seen: BTreeMap<usize, Observation>,
    /// Made anew when it is next needed, so that several changes cost one rebuild.
    buffers: Option<BufferPool>,
    /// What they will start from.
    predecessor: Option<PreviousCostmap>,
}

impl MasterGrid {
    /// Starts with no zones and no marks.
    pub fn new(map: Arc<OccupancyMap>, params: &Params) -> Self {
        let statics = StaticCosts {
            map,
            keepouts: Vec::new(),
            zones: Zones::default(),
            robot_shape: params.robot_shape().clone(),
            settings: params.cost_settings(),
            freed_by: Combination::KeepUnknown,
            id: CostsVersion::fresh(),
        };
        let mut layers = Layers::default();
        layers.configure(&params.layer_config().layers);
        Self {
            params: params.clone(),
            statics,
            layers,
            sight: StaticClearing::default(),
            last_seen: BTreeMap::new(),
            buffers: None,
            predecessor: None,
        }
    }

    /// Comes before a change of the map or the zones.
    fn retire_buffers(&mut self, costs_only_rise: bool) {
        self.statics.id = self.statics.id.next(costs_only_rise);
        if let Some(buffers) = self.buffers.take() {
            self.predecessor =
                buffers.retire(self.sight.map.as_ref().unwrap_or(&self.statics.map).clone());
        }
    }

    /// Replaces the map and its patches. What was seen stays where it is in the world.
    pub fn set_map(&mut self, map: Arc<OccupancyMap>) {
        if !Arc::ptr_eq(&map, &self.statics.map) && map != self.statics.map {
            let is_same_grid = map.geometry() == self.statics.map.geometry();
            self.retire_buffers(
                is_same_grid
                    && self
                        .statics
                        .only_rise_with(map.geometry().bounds(), map.data()),
            );
            self.layers.move_to(map.geometry());
            self.sight.move_to(&self.statics.map, &map);
            self.statics.map = map;
        }
    }

    pub(crate) fn set_keepouts(&mut self, keepouts: Vec<Keepout>) {
        if keepouts != self.statics.keepouts {
            self.retire_buffers(
                self.statics
                    .keepouts
                    .iter()
                    .all(|old| keepouts.iter().any(|new| new.covers(old))),
            );
            self.statics.keepouts = keepouts;
        }
    }

    pub(crate) fn set_zones(&mut self, zones: &Zones) {
        if *zones != self.statics.zones {
            self.retire_buffers(self.statics.zones.iter().all(|old| zones.contains(old)));
            self.statics.zones = zones.clone();
        }
    }

    /// Inflates again only if the new values call for it.
    pub fn set_params(&mut self, params: &Params) {
        let diff = self.params.diff(params);
        self.params = params.clone();
        self.layers.configure(&params.layer_config().layers);
        if diff.invalidates_cleared_cells() {
            self.sight = StaticClearing::default();
            self.statics.freed_by = Combination::KeepUnknown;
        }
        if !diff.invalidates_inflation() {
            return;
        }
        self.statics.robot_shape = params.robot_shape().clone();
        self.statics.settings = params.cost_settings();
        (self.statics.id, self.buffers, self.predecessor) = (CostsVersion::fresh(), None, None);
    }

    /// Overwrites a rectangle of the map.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or the data has another size.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), MapError> {
        let Some(area) = self.statics.map.changed_by(patch)? else {
            return Ok(());
        };
        self.statics.id = self
            .statics
            .id
            .next(self.statics.only_rise_with(area, &patch.data));
        Arc::make_mut(&mut self.statics.map).overwrite(area, &patch.data);
        self.sight.patch(area, patch);
        self.touch(Some(area));
        // Whether a mark counts may depend on the map under it.
        self.weigh(
            area.cells()
                .filter(|&cell| {
                    self.buffers
                        .as_ref()
                        .is_some_and(|b| b.overlay.has(cell, EVIDENCE))
                })
                .collect(),
        );
        Ok(())
    }

    /// Marks the hits, and clears what the rays pass through.
    pub fn observe(&mut self, seen: &Observation) {
        if !self
            .params
            .layer_config()
            .sources
            .get(seen.source)
            .is_some_and(|source| source.enabled)
        {
            return;
        }
        let geometry = *self.statics.map.geometry();
        let seen = HitFilter::new(seen, &self.params)
            .thinned(&geometry)
            .unwrap_or_else(|| seen.clone());
        self.make_buffers();
        let has_mark = |cell| {
            self.buffers
                .as_ref()
                .is_some_and(|buffers| buffers.overlay.has(cell, EVIDENCE))
        };
        self.layers.observe(
            &Raytracer::new(HitFilter::new(&seen, &self.params), &geometry),
            has_mark,
        );
        self.weigh_touched();
        self.free_the_map(&seen);
        self.last_seen.insert(seen.source, seen);
    }

    fn free_the_map(&mut self, seen: &Observation) {
        let (layer_config, statics) = (self.params.layer_config(), &mut self.statics);
        let combination = layer_config.layers[layer_config.sources[seen.source].layer].combination;
        let view = Raytracer::new(HitFilter::new(seen, &self.params), statics.map.geometry());
        let freed = self
            .sight
            .observe(&statics.map, &view, combination, &statics.settings);
        if freed.is_some() && (combination as u8) < statics.freed_by as u8 {
            // Costs can now fall below those that tables were built on.
            (statics.freed_by, statics.id) = (combination, CostsVersion::fresh());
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
        last_seen.retain(|&source, _| {
            live.contains(&source) && self.params.layer_config().sources[source].enabled
        });
        last_seen.values().for_each(|seen| self.free_the_map(seen));
        self.last_seen = last_seen;
    }

    /// The costs as they are now.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        self.make_buffers();
        let (map, id) = (
            self.sight.map.as_ref().unwrap_or(&self.statics.map),
            self.statics.id,
        );
        let Some(buffers) = &mut self.buffers else {
            unreachable!("they were just made")
        };
        buffers.snapshot(map, id, self.statics.may_fall())
    }

    /// The area whose costs have changed in the snapshots since the last call.
    pub(crate) fn take_changed(&mut self) -> Option<Rect> {
        self.buffers.as_mut()?.changed.take()
    }

    /// What landmark tables are built on.
    pub(crate) fn static_costs(&self) -> StaticCosts {
        self.statics.clone()
    }

    fn make_buffers(&mut self) {
        if self.buffers.is_none() {
            let bounds = self.statics.map.geometry().bounds();
            let topics = self
                .params
                .layer_config()
                .sources
                .iter()
                .map(|source| source.topic.clone())
                .collect();
            let overlay = Overlay {
                topics,
                ..self.statics.overlay()
            };
            self.buffers = Some(BufferPool::new(
                overlay,
                self.statics.inflation(),
                bounds,
                self.predecessor.take(),
            ));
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
        let (Some(buffers), StaticCosts { map, settings, .. }) = (&mut self.buffers, &self.statics)
        else {
            return;
        };
        let (geometry, denoise) = (map.geometry(), self.params.layer_config().denoise);
        cells.iter().for_each(|&cell| {
            _ = buffers
                .overlay
                .set(cell, EVIDENCE, self.layers.has_mark(cell))
        });
        if let Some(denoise) = denoise {
            let around = cells.iter().flat_map(|&cell| {
                Rect::of(cell)
                    .grown(denoise.minimal_group_size - 1, geometry.bounds())
                    .cells()
            });
            let neighbours: std::collections::BTreeSet<Cell> = around
                .filter(|&cell| buffers.overlay.has(cell, EVIDENCE))
                .collect();
            cells.extend(neighbours);
        }
        let occupancy = |cell| self.sight.map.as_ref().unwrap_or(map).data()[geometry.offset(cell)];
        let is_mapped = |cell| is_occupied(occupancy(cell), settings.lethal_cost_threshold as u8);
        let lethal_for = |cell| {
            self.layers.lethal_at(
                cell,
                settings.track_unknown_space && map.data()[geometry.offset(cell)] == -1,
            )
        };
        let is_obstacle = |cell| {
            geometry.contains(cell) && (is_mapped(cell) || lethal_for(cell).next().is_some())
        };
        for cell in cells {
            let is_noise =
                || denoise.is_some_and(|denoise| is_noise_group(cell, denoise, is_obstacle));
            let lethal = lethal_for(cell).find(|(layer, _)| !(layer.is_denoised && is_noise()));
            let source = lethal
                .filter(|_| !is_mapped(cell))
                .and_then(|(_, source)| u8::try_from(source + 1).ok());
            buffers.overlay.seen_by.set(cell, source.unwrap_or(0));
            if buffers.overlay.set(cell, MARK, lethal.is_some()) && !is_mapped(cell) {
                buffers.touch(Rect::of(cell));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::costmap::Zone;
    use crate::costmap::cost::{CostModel, Graph};
    use crate::grid::{Geometry, Pose};

    /// A window on a world of 200 × 200 cells, whose origin may be off by a part of a cell.
    fn window(world: &[i8], rng: &mut Rng) -> Arc<OccupancyMap> {
        let ([x, y], [width, height]) = (
            [0; 2].map(|_| rng.usize(..50)),
            [0; 2].map(|_| rng.usize(1..150)),
        );
        let origin = Pose::new(
            0.05 * (x as f64 + rng.f64() * f64::from(rng.bool())),
            0.05 * y as f64,
            0.0,
        );
        let data = world
            .chunks(200)
            .skip(y)
            .take(height)
            .flat_map(|row| &row[x..x + width])
            .copied()
            .collect();
        Arc::new(
            OccupancyMap::new(Geometry::new(width, height, 0.05, origin).unwrap(), data).unwrap(),
        )
    }

    fn scribble(map: &OccupancyMap, rng: &mut Rng) -> Arc<OccupancyMap> {
        let (mut data, value) = (map.data().to_vec(), [100, 100, 0, -1, 40][rng.usize(..5)]);
        let start = rng.usize(..data.len());
        data.iter_mut()
            .skip(start)
            .step_by(rng.usize(1..300))
            .take(rng.usize(1..40))
            .for_each(|cell| *cell = value);
        Arc::new(OccupancyMap::new(*map.geometry(), data).unwrap())
    }

    fn change(live: &mut MasterGrid, world: &[i8], rng: &mut Rng) {
        let statics = live.static_costs();
        match rng.u8(..6) {
            0 => live.set_map(window(world, rng)),
            1 | 2 => live.set_map(scribble(&statics.map, rng)),
            3 => {
                let fresh = Keepout {
                    mask: window(world, rng),
                    is_graded: rng.bool(),
                    is_inflated: rng.bool(),
                };
                let edited = statics.keepouts.first().map(|old| Keepout {
                    mask: scribble(&old.mask, rng),
                    ..*old
                });
                live.set_keepouts(Vec::from_iter(
                    rng.choice([Some(fresh), edited, None]).unwrap(),
                ));
            }
            4 => {
                let polygon = (0..3)
                    .map(|_| Point::new(8.0 * rng.f64(), 8.0 * rng.f64()))
                    .collect();
                let new = Zone {
                    polygon,
                    cost: Some(rng.u8(1..253)),
                    keepout: rng.bool(),
                    ..Zone::default()
                };
                live.set_zones(
                    &statics
                        .zones
                        .iter()
                        .skip(rng.usize(..2))
                        .cloned()
                        .chain([new])
                        .collect(),
                );
            }
            _ => {
                let value = [100, 0, -1][rng.usize(..3)];
                live.patch(&Patch {
                    corner: [0, 0],
                    size: [1, 1],
                    data: vec![value],
                })
                .unwrap();
            }
        }
    }

    #[test]
    fn costs_that_are_carried_over_equal_fresh_ones_and_fall_only_under_a_new_id() {
        let (mut rng, mut rises) = (Rng::with_seed(1), 0);
        for _ in 0..150 {
            let mut params = Params::default();
            params
                .set("inflation_radius", 2.0 * rng.f64().powi(2))
                .unwrap();
            for name in [
                "trinary_costmap",
                "track_unknown_space",
                "inflate_unknown",
                "inflate_around_unknown",
            ] {
                params.set(name, rng.bool()).unwrap();
            }
            let world: Vec<i8> = (0..40_000)
                .map(|_| *[100, -1, 40].get(rng.usize(..1500)).unwrap_or(&0))
                .collect();
            let (mut live, mut held) = (
                MasterGrid::new(window(&world, &mut rng), &params),
                Vec::new(),
            );
            for _ in 0..12 {
                let floor = live.static_costs().costs();
                (0..rng.u8(1..3)).for_each(|_| change(&mut live, &world, &mut rng));
                let (costs, statics) = (live.snapshot(), live.static_costs());
                let fresh = Costmap::inflated(
                    &statics.map,
                    &statics.overlay(),
                    &statics.inflation(),
                    statics.id,
                );
                assert!(
                    costs.padded() == fresh.padded()
                        && costs.uniform_tiles().by_rows() == fresh.uniform_tiles().by_rows()
                );
                assert!(
                    costs
                        .geometry()
                        .bounds()
                        .cells()
                        .all(|cell| costs.under_zone(cell) == fresh.under_zone(cell))
                );
                if costs.static_version().is_at_least(floor.static_version()) {
                    let model = CostModel::new(&params.planner().travel);
                    let [new, old] = [&*costs, &floor].map(|costs| Graph::new(costs, model));
                    let has_risen = |node: usize| {
                        !new.passable(node)
                            || old.passable(node)
                                && new.costs[node].min(252) >= old.costs[node].min(252)
                    };
                    assert!((0..new.costs.len()).all(has_risen));
                    rises += usize::from(costs.padded() != floor.padded());
                }
                held.extend(rng.bool().then_some(costs));
            }
        }
        assert!(rises > 200, "{rises}");
    }
}
