//! Combines the merged map with zones and sensor marks, and keeps the inflated costs up to date.
//!
//! It has the role of the master grid in Nav2's layered costmap. Each change records the area that
//! it affects, and only those areas are inflated again for the next snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use nalgebra::Point2;

use super::KeptMarks;
use super::buffer_pool::BufferPool;
use super::cost_values::{UNKNOWN_OCCUPANCY, is_occupied};
use super::costmap::Costmap;
use super::costs_version::CostsVersion;
use super::keepout_mask::KeepoutMask;
use super::layers::denoise::is_noise_group;
use super::layers::footprint_clearing::FootprintClearing;
use super::layers::static_clearing::StaticClearing;
use super::layers::zones::Zones;
use super::layers::{HitFilter, Raytracer, SENSOR_SILENCE, SensorLayers};
use super::map_diff::PreviousCostmap;
use super::overlay::{ANY_MARK, LETHAL_MARK};
use super::perception::{Observation, Preprocessor, Trail};
use super::static_costs::StaticCosts;
use super::static_maps::StaticMaps;
use crate::grid::{Cell, MapError, OccupancyMap, Patch, Point, Pose, Rect};
use crate::params::{Combination, DataType, Params};

/// The sonars of a range layer have no marking range of their own. They reach about this far.
const MAX_SONAR_RANGE_M: f64 = 4.0;

/// A map with its patches, its keepout zones and what sensors have seen.
pub struct MasterGrid {
    params: Params,
    static_costs: StaticCosts,
    preprocessor: Arc<Preprocessor>,
    sensor_layers: SensorLayers,
    static_clearing: StaticClearing,
    footprint_clearing: FootprintClearing,
    /// The last observation of each source. After a clear service, these clear the map again.
    last_observations: BTreeMap<usize, Observation>,
    /// `None` after a change that needs a new pool. The pool is made when it is next used, so that
    /// several changes in a row cost only one rebuild.
    pool: Option<BufferPool>,
    /// The costs that the next pool can reuse.
    previous: Option<PreviousCostmap>,
    /// This is copied into each snapshot.
    pub(super) static_maps: StaticMaps,
}

impl MasterGrid {
    /// Starts with no zones and no marks.
    pub fn new(map: Arc<OccupancyMap>, params: &Params) -> Self {
        let static_costs = StaticCosts::of_map(map, params);
        let mut sensor_layers = SensorLayers::default();
        sensor_layers.configure(&params.layer_config().layers);
        Self {
            params: params.clone(),
            static_costs,
            preprocessor: Arc::default(),
            sensor_layers,
            static_clearing: StaticClearing::default(),
            footprint_clearing: FootprintClearing::default(),
            last_observations: BTreeMap::new(),
            pool: None,
            previous: None,
            static_maps: StaticMaps::default(),
        }
    }

    /// Replaces the map, and drops its patches. Marks stay where they are in the world.
    pub fn set_map(&mut self, map: Arc<OccupancyMap>) {
        self.clear_map_under(None);
        let old_map = &self.static_costs.map;
        if Arc::ptr_eq(&map, old_map) || map == *old_map {
            return;
        }
        let costs_only_rise = map.geometry() == old_map.geometry()
            && self
                .static_costs
                .costs_only_rise_with(map.geometry().bounds(), map.data());
        self.begin_static_change(costs_only_rise);
        self.sensor_layers.move_to(map.geometry());
        self.static_clearing.move_to(&self.static_costs.map, &map);
        self.static_costs.map = map;
    }

    pub(crate) fn set_keepout_masks(&mut self, masks: Vec<KeepoutMask>) {
        let old_masks = &self.static_costs.keepout_masks;
        if masks == *old_masks {
            return;
        }
        let is_covered = |old| masks.iter().any(|new| new.covers(old));
        self.begin_static_change(old_masks.iter().all(is_covered));
        self.static_costs.keepout_masks = masks;
    }

    pub(crate) fn set_zones(&mut self, zones: &Zones) {
        let old_zones = &self.static_costs.zones;
        if zones == old_zones {
            return;
        }
        self.begin_static_change(old_zones.iter().all(|old| zones.contains(old)));
        self.static_costs.zones = zones.clone();
    }

    /// Must be called before the map, the masks or the zones are replaced. It keeps the current
    /// costs, so that the next pool inflates only what differs.
    fn begin_static_change(&mut self, costs_only_rise: bool) {
        self.static_costs.version = self.static_costs.version.next(costs_only_rise);
        if let Some(pool) = self.pool.take() {
            let map = self.static_clearing.apply_to(&self.static_costs.map);
            self.previous = pool.into_previous(map.clone());
        }
    }

    /// The costs are inflated again only if the new values affect them.
    pub fn set_params(&mut self, params: &Params) {
        let diff = self.params.diff(params);
        self.params = params.clone();
        self.sensor_layers.configure(&params.layer_config().layers);
        if diff.invalidates_cleared_cells() {
            self.static_clearing = StaticClearing::default();
            self.static_costs.strongest_clearing = Combination::KeepUnknown;
        }
        if diff.invalidates_inflation() {
            self.static_costs.robot_shape = params.robot_shape().clone();
            self.static_costs.settings = params.effective_costs();
            self.static_costs.version = CostsVersion::new_epoch();
            self.pool = None;
            self.previous = None;
        }
    }

    /// Overwrites a rectangle of the map.
    ///
    /// # Errors
    /// If the rectangle is not inside the map, or the data has another size.
    pub fn patch(&mut self, patch: &Patch) -> Result<(), MapError> {
        // The patch is for the map as it was sent. The next snapshot clears it again.
        self.clear_map_under(None);
        self.overwrite_map(patch)
    }

    /// Makes the map's walls free under a robot at this pose, and restores those that were made free
    /// for an earlier one. `None` only restores them.
    pub(super) fn clear_map_under(&mut self, robot: Option<Pose>) {
        let map = &self.static_costs.map;
        for (cell, occupancy) in self.footprint_clearing.update(map, robot, &self.params) {
            let patch = Patch {
                corner: [cell.x, cell.y],
                size: [1, 1],
                data: vec![occupancy],
            };
            self.overwrite_map(&patch)
                .expect("the cell is one of the map's own");
        }
    }

    fn overwrite_map(&mut self, patch: &Patch) -> Result<(), MapError> {
        let Some(area) = self.static_costs.map.changed_by(patch)? else {
            return Ok(());
        };
        let costs_only_rise = self.static_costs.costs_only_rise_with(area, &patch.data);
        self.static_costs.version = self.static_costs.version.next(costs_only_rise);
        Arc::make_mut(&mut self.static_costs.map).overwrite(area, &patch.data);
        self.static_clearing.patch(area, patch);
        if let Some(pool) = &mut self.pool {
            pool.mark_dirty(area);
            // Whether a mark is an obstacle may depend on the map under it.
            let marked = area
                .cells()
                .filter(|&cell| pool.overlay.has(cell, ANY_MARK));
            let marked = marked.collect();
            self.update_lethal(marked);
        }
        Ok(())
    }

    /// Marks the observation's hits, and clears the cells that its rays pass through.
    pub fn observe(&mut self, observation: Observation) {
        let source = self.params.layer_config().sources.get(observation.source);
        if !source.is_some_and(|source| source.enabled) {
            return;
        }
        let geometry = self.static_costs.map.geometry();
        let (observation, trail) =
            Arc::make_mut(&mut self.preprocessor).process(observation, &self.params, geometry);
        self.clear_trail(&trail);
        self.apply_observation(observation);
    }

    /// Gives an observation that has been preprocessed to its layer.
    fn apply_observation(&mut self, observation: Observation) {
        let geometry = *self.static_costs.map.geometry();
        self.ensure_pool();
        let Some(pool) = &self.pool else { return };
        let raytracer = Raytracer::new(HitFilter::new(&observation, &self.params), &geometry);
        self.sensor_layers
            .observe(&raytracer, |cell| pool.overlay.has(cell, ANY_MARK));
        self.update_changed_marks();
        self.clear_map_cells(&observation);
        self.last_observations
            .insert(observation.source, observation);
    }

    /// If a slim object within the padding blocks the start at `blocker`, this takes such objects
    /// for parts of the robot, and removes their marks.
    pub(crate) fn accept_slim_objects_as_own_parts(&mut self, blocker: Point) {
        let trail = Arc::make_mut(&mut self.preprocessor).accept_slim_objects_as_own_parts(blocker);
        self.clear_trail(&trail);
    }

    fn clear_trail(&mut self, trail: &Trail) {
        if !trail.is_empty() {
            self.sensor_layers
                .clear(|point| trail.contains(point), &KeptMarks::default());
            self.update_changed_marks();
        }
    }

    /// Undoes all that sensors have done, and applies again what the live ones saw last.
    pub(crate) fn restart_marks(&mut self) {
        let mut observations = std::mem::take(&mut self.last_observations);
        self.clear_marks(|_| true, &KeptMarks::default());
        let times = observations.values().map(|observation| observation.time);
        let newest_s = times.fold(f64::NEG_INFINITY, f64::max);
        observations.retain(|&source, observation| {
            self.params.layer_config().sources[source].enabled
                && newest_s - observation.time <= SENSOR_SILENCE
        });
        for observation in observations.into_values() {
            self.apply_observation(observation);
        }
    }

    /// After the robot's pose has jumped, the marks within sensor range keep their place relative
    /// to the robot. The others are removed, and the map's cleared cells are restored.
    pub(crate) fn move_marks_with_robot(&mut self, old_pose: Pose, new_pose: Pose) {
        let sources = self.params.layer_config().sources.iter();
        let ranges = sources
            .filter(|source| source.enabled)
            .map(|source| match source.data_type {
                DataType::Range => source.marking_range.max.min(MAX_SONAR_RANGE_M),
                DataType::LaserScan | DataType::PointCloud2 => source.marking_range.max,
            });
        let reach_m = ranges.fold(0.0, f64::max) + self.params.robot_shape().circumscribed_radius();
        let correction = new_pose.isometry() * old_pose.isometry().inverse();
        let new_position = |point: Point| {
            let moved = correction * Point2::new(point.x, point.y);
            let is_in_reach = point.distance(old_pose.position()) <= reach_m;
            is_in_reach.then_some(Point::new(moved.x, moved.y))
        };
        let map = self.static_costs.map.clone();
        self.sensor_layers.relocate(new_position, map.geometry());
        self.update_changed_marks();
        self.last_observations.clear();
        if let Some(restored_area) = self.static_clearing.restore(&map, |_| true) {
            self.mark_dirty(restored_area);
        }
    }

    /// What the observations so far have shown about the floor and the robot.
    pub(crate) fn preprocessor(&self) -> Arc<Preprocessor> {
        self.preprocessor.clone()
    }

    /// Clears cells of the map itself, as far as the layer's `combination_method` allows.
    fn clear_map_cells(&mut self, observation: &Observation) {
        let layer_config = self.params.layer_config();
        let layer = layer_config.sources[observation.source].layer;
        let combination = layer_config.layers[layer].combination;
        let static_costs = &mut self.static_costs;
        let map = &static_costs.map;
        let raytracer = Raytracer::new(HitFilter::new(observation, &self.params), map.geometry());
        let cleared_area =
            self.static_clearing
                .observe(map, &raytracer, combination, &static_costs.settings);
        let Some(cleared_area) = cleared_area else {
            return;
        };
        if combination.clears_more_than(static_costs.strongest_clearing) {
            // Costs can now fall below those that the landmark tables were built on.
            static_costs.strongest_clearing = combination;
            static_costs.version = CostsVersion::new_epoch();
        }
        self.mark_dirty(cleared_area);
    }

    /// Removes the marks that no sensor has seen for `age_s` seconds. Returns true if there were
    /// any.
    pub fn forget_marks(&mut self, age_s: f64) -> bool {
        self.sensor_layers.forget(age_s);
        self.update_changed_marks()
    }

    /// Undoes what sensors have done at the points for which `is_chosen` is true. It leaves the
    /// marks that `kept` names.
    pub fn clear_marks(&mut self, is_chosen: impl Fn(Point) -> bool, kept: &KeptMarks) {
        self.sensor_layers.clear(&is_chosen, kept);
        self.update_changed_marks();
        let map = &self.static_costs.map;
        if let Some(restored_area) = self.static_clearing.restore(map, is_chosen) {
            self.mark_dirty(restored_area);
        }
        for (source, observation) in std::mem::take(&mut self.last_observations) {
            if kept.latest_of.contains(&source)
                && self.params.layer_config().sources[source].enabled
            {
                self.clear_map_cells(&observation);
                self.last_observations.insert(source, observation);
            }
        }
    }

    /// Removes the marks at the chosen points, except for those that their source has just seen.
    pub fn remove_outdated_marks(&mut self, is_chosen: impl Fn(Point) -> bool) {
        self.sensor_layers.remove_outdated(is_chosen);
        self.update_changed_marks();
    }

    /// The costs as they are now.
    pub fn snapshot(&mut self) -> Arc<Costmap> {
        self.ensure_pool();
        let Some(pool) = &mut self.pool else {
            unreachable!("the pool has just been made")
        };
        pool.snapshot(
            self.static_clearing.apply_to(&self.static_costs.map),
            self.static_costs.version,
            self.static_costs.sensors_may_lower_costs(),
            &self.static_maps,
        )
    }

    /// The area in which the costs have changed since the last call.
    pub(crate) fn take_changed_area(&mut self) -> Option<Rect> {
        self.pool.as_mut()?.changed_area.take()
    }

    pub(crate) fn static_costs(&self) -> StaticCosts {
        self.static_costs.clone()
    }

    fn ensure_pool(&mut self) {
        if self.pool.is_some() {
            return;
        }
        let mut overlay = self.static_costs.overlay();
        let sources = &self.params.layer_config().sources;
        overlay.source_topics = sources.iter().map(|source| source.topic.clone()).collect();
        self.pool = Some(BufferPool::new(
            overlay,
            self.static_costs.inflation(),
            self.static_costs.map.geometry().bounds(),
            self.previous.take(),
        ));
        self.update_lethal(self.sensor_layers.marked_cells());
    }

    fn mark_dirty(&mut self, area: Rect) {
        if let Some(pool) = &mut self.pool {
            pool.mark_dirty(area);
        }
    }

    /// Passes the changes of the sensor layers on to the overlay. Returns true if there were any.
    fn update_changed_marks(&mut self) -> bool {
        let cells = self.sensor_layers.take_changed_cells();
        let has_changes = !cells.is_empty();
        self.update_lethal(cells);
        has_changes
    }

    /// Decides again whether the marks in these cells are obstacles, and updates the overlay.
    fn update_lethal(&mut self, mut cells: Vec<Cell>) {
        let Some(pool) = &mut self.pool else { return };
        let StaticCosts { map, settings, .. } = &self.static_costs;
        let geometry = map.geometry();
        for &cell in &cells {
            let has_mark = self.sensor_layers.has_mark(cell);
            pool.overlay.set(cell, ANY_MARK, has_mark);
        }
        // With denoising, a mark that comes or goes can change the size of its neighbours' group.
        let denoise = self.params.layer_config().denoise;
        if let Some(denoise) = denoise {
            let reach_cells = denoise.minimal_group_size - 1;
            let marked_neighbours: BTreeSet<Cell> = cells
                .iter()
                .flat_map(|&cell| Rect::of(cell).grown(reach_cells, geometry.bounds()).cells())
                .filter(|&cell| pool.overlay.has(cell, ANY_MARK))
                .collect();
            cells.extend(marked_neighbours);
        }

        let cleared_map = self.static_clearing.apply_to(map);
        let threshold = settings.lethal_cost_threshold as u8;
        let is_wall = |cell| is_occupied(cleared_map.data()[geometry.offset(cell)], threshold);
        let lethal_marks = |cell| {
            let is_unknown = settings.track_unknown_space
                && map.data()[geometry.offset(cell)] == UNKNOWN_OCCUPANCY;
            self.sensor_layers.lethal_marks(cell, is_unknown)
        };
        let is_obstacle = |cell| {
            geometry.contains(cell) && (is_wall(cell) || lethal_marks(cell).next().is_some())
        };
        for cell in cells {
            let is_noise =
                || denoise.is_some_and(|denoise| is_noise_group(cell, denoise, is_obstacle));
            let source = lethal_marks(cell)
                .find(|(layer, _)| !(layer.is_denoised && is_noise()))
                .map(|(_, source)| source);
            let source_number = match source {
                Some(source) if !is_wall(cell) => u8::try_from(source + 1).unwrap_or(0),
                _ => 0,
            };
            pool.overlay.mark_sources.set(cell, source_number);
            let has_changed = pool.overlay.set(cell, LETHAL_MARK, source.is_some());
            // A mark on a wall changes no cost.
            if has_changed && !is_wall(cell) {
                pool.mark_dirty(Rect::of(cell));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::costmap::cost::{CostModel, Graph};
    use crate::costmap::{MAX_NON_OBSTACLE, Zone};
    use crate::grid::Geometry;

    const WORLD_SIDE: usize = 200;

    /// A random part of the world. Its origin may be shifted by a fraction of a cell.
    fn random_window(world: &[i8], rng: &mut Rng) -> Arc<OccupancyMap> {
        let [x, y] = [rng.usize(..50), rng.usize(..50)];
        let [width, height] = [rng.usize(1..150), rng.usize(1..150)];
        let shift_cells = rng.f64() * f64::from(rng.bool());
        let origin = Pose::new(0.05 * (x as f64 + shift_cells), 0.05 * y as f64, 0.0);
        let rows = world.chunks(WORLD_SIDE).skip(y).take(height);
        let data = rows.flat_map(|row| &row[x..x + width]).copied().collect();
        let geometry = Geometry::new(width, height, 0.05, origin).unwrap();
        Arc::new(OccupancyMap::new(geometry, data).unwrap())
    }

    /// A copy of the map with a few cells changed.
    fn edited(map: &OccupancyMap, rng: &mut Rng) -> Arc<OccupancyMap> {
        let mut data = map.data().to_vec();
        let value = [100, 100, 0, -1, 40][rng.usize(..5)];
        let start = rng.usize(..data.len());
        let cells = data[start..].iter_mut().step_by(rng.usize(1..300));
        for cell in cells.take(rng.usize(1..40)) {
            *cell = value;
        }
        Arc::new(OccupancyMap::new(*map.geometry(), data).unwrap())
    }

    fn make_random_change(grid: &mut MasterGrid, world: &[i8], rng: &mut Rng) {
        let old = grid.static_costs();
        match rng.u8(..6) {
            0 => grid.set_map(random_window(world, rng)),
            1 | 2 => grid.set_map(edited(&old.map, rng)),
            3 => {
                let new_mask = KeepoutMask {
                    mask: random_window(world, rng),
                    is_graded: rng.bool(),
                    is_inflated: rng.bool(),
                };
                let edited_mask = old.keepout_masks.first().map(|old| KeepoutMask {
                    mask: edited(&old.mask, rng),
                    ..*old
                });
                let mask = rng.choice([Some(new_mask), edited_mask, None]).unwrap();
                grid.set_keepout_masks(Vec::from_iter(mask));
            }
            4 => {
                let polygon = (0..3)
                    .map(|_| Point::new(8.0 * rng.f64(), 8.0 * rng.f64()))
                    .collect();
                let new_zone = Zone {
                    polygon,
                    cost: Some(rng.u8(1..253)),
                    keepout: rng.bool(),
                    ..Zone::default()
                };
                let kept_zones = old.zones.iter().skip(rng.usize(..2)).cloned();
                grid.set_zones(&kept_zones.chain([new_zone]).collect());
            }
            _ => {
                let patch = Patch {
                    corner: [0, 0],
                    size: [1, 1],
                    data: vec![[100, 0, -1][rng.usize(..3)]],
                };
                grid.patch(&patch).unwrap();
            }
        }
    }

    fn random_params(rng: &mut Rng) -> Params {
        let mut params = Params::default();
        let inflation_radius = 2.0 * rng.f64().powi(2);
        params.set("inflation_radius", inflation_radius).unwrap();
        for name in [
            "trinary_costmap",
            "track_unknown_space",
            "inflate_unknown",
            "inflate_around_unknown",
        ] {
            params.set(name, rng.bool()).unwrap();
        }
        params
    }

    fn assert_same_costs(a: &Costmap, b: &Costmap) {
        assert!(a.bordered() == b.bordered(), "the costs differ");
        assert_eq!(a.uniform_tiles().by_rows(), b.uniform_tiles().by_rows());
        for cell in a.geometry().bounds().cells() {
            assert_eq!(a.under_zone(cell), b.under_zone(cell));
        }
    }

    fn assert_no_cost_fell(old: &Costmap, new: &Costmap, params: &Params) {
        let model = CostModel::new(&params.planner().travel);
        let old = Graph::new(old, model);
        let new = Graph::new(new, model);
        for node in (0..new.costs.len()).filter(|&node| new.passable(node)) {
            assert!(old.passable(node));
            assert!(new.costs[node].min(MAX_NON_OBSTACLE) >= old.costs[node].min(MAX_NON_OBSTACLE));
        }
    }

    #[test]
    fn reused_costs_equal_fresh_ones_and_fall_only_in_a_new_epoch() {
        let mut rng = Rng::with_seed(1);
        let mut rise_count = 0;
        for _ in 0..150 {
            let params = random_params(&mut rng);
            let world: Vec<i8> = (0..WORLD_SIDE * WORLD_SIDE)
                .map(|_| *[100, -1, 40].get(rng.usize(..1500)).unwrap_or(&0))
                .collect();
            let mut grid = MasterGrid::new(random_window(&world, &mut rng), &params);
            // Holding on to some snapshots, as a search does, makes the pool copy them.
            let mut held_snapshots = Vec::new();
            for _ in 0..12 {
                let before = grid.static_costs().costs();
                for _ in 0..rng.u8(1..3) {
                    make_random_change(&mut grid, &world, &mut rng);
                }
                let after = grid.snapshot();
                assert_same_costs(&after, &grid.static_costs().inflated());
                if after.static_version().is_at_least(before.static_version()) {
                    assert_no_cost_fell(&before, &after, &params);
                    rise_count += usize::from(after.bordered() != before.bordered());
                }
                if rng.bool() {
                    held_snapshots.push(after);
                }
            }
        }
        assert!(rise_count > 200, "{rise_count}");
    }
}
