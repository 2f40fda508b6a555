//! The one builder of costmaps. The node, the command line, Python and the Rust library all use it,
//! so that one parameter file gives the same costs in each.
//!
//! Maps go into the `StaticLayer`, which merges them into one map. The `MasterGrid` adds keepout
//! masks, zones and sensor marks to that map, and inflates the result.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::Point2;

use super::costmap::Costmap;
use super::keepout_mask::KeepoutMask;
use super::layers::static_layer::StaticLayer;
use super::layers::zones::Zones;
use super::map_replacement::{is_on_lost_wall, shows_another_place};
use super::master_grid::MasterGrid;
use super::perception::{Observation, Preprocessor};
use super::static_costs::StaticCosts;
use crate::costmap::KeptMarks;
use crate::grid::{MapError, OccupancyMap, Patch, Point, Pose, Rect};
use crate::params::Params;

/// Where a keepout mask comes from. The masks of all sources apply together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MaskSource {
    /// The parameter `keepout_file`.
    File,
    /// The argument of `Costmap::with_keepout`.
    Argument,
    /// The topic `keepout_filter_mask`, when no keepout filter is declared.
    Topic,
    /// The keepout filter with this index in the list of filters.
    Filter(usize),
}

/// Takes maps, masks, zones and observations, and gives immutable costmaps.
///
/// Maps are merged only when the result is needed, so several changes in a row cost one merge.
pub(crate) struct LayeredCostmap {
    params: Arc<Params>,
    static_layer: StaticLayer,
    /// True if the static layer has changed since its maps were last merged.
    needs_merge: bool,
    /// True if the last merge had every map that is required.
    has_required_maps: bool,
    /// The error of the last merge that failed, until it is taken.
    merge_error: Option<MapError>,
    masks: BTreeMap<MaskSource, Arc<OccupancyMap>>,
    zones: Zones,
    /// The pose under which a static layer with `footprint_clearing_enabled` has no walls.
    robot: Option<Pose>,
    /// `None` until the first merge that succeeds.
    master_grid: Option<MasterGrid>,
}

impl LayeredCostmap {
    /// Starts with no map, as the node does.
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            params,
            static_layer: StaticLayer::default(),
            needs_merge: true,
            has_required_maps: false,
            merge_error: None,
            masks: BTreeMap::new(),
            zones: Zones::default(),
            robot: None,
            master_grid: None,
        }
    }

    /// Starts with one static map, for a program with no ROS. The costmap then waits for no other
    /// static layer, and covers the whole map even with `rolling_window`.
    pub fn with_single_map(map: Arc<OccupancyMap>, params: &Params) -> Self {
        let mut layered = Self::new(Arc::new(params.clone()));
        layered.replace_single_map(map);
        layered
    }

    /// Replaces the map of `with_single_map`, and drops its patches.
    pub fn replace_single_map(&mut self, map: Arc<OccupancyMap>) {
        self.static_layer = StaticLayer::with_single_map(map);
        self.needs_merge = true;
    }

    /// Sets the map of the static layer with index `layer`. `frame` is the pose of the map's frame
    /// in the global frame. If the same map is sent again, its patches stay. If the first layer
    /// gets a map of another place, the marks of the old place are removed. Otherwise only those
    /// on walls that have gone are.
    pub fn set_map(&mut self, layer: usize, map: &Arc<OccupancyMap>, frame: Pose) {
        let old_map = self.static_layer.map(layer).cloned();
        if !self.static_layer.set_map(layer, map, frame) {
            return;
        }
        self.needs_merge = true;
        let Some(old_map) = old_map.filter(|_| layer == 0) else {
            return;
        };
        let Some(master_grid) = self.updated_master_grid() else {
            return;
        };
        if shows_another_place(&old_map, map) {
            master_grid.restart_marks();
        } else {
            let map_from_global = frame.isometry().inverse();
            let is_outdated = |point: Point| {
                let in_map = map_from_global * Point2::new(point.x, point.y);
                is_on_lost_wall(&old_map, map, Point::new(in_map.x, in_map.y))
            };
            master_grid.remove_outdated_marks(is_outdated);
        }
    }

    /// Overwrites a rectangle of a static layer's map. Returns `None` if that layer has no map yet.
    pub fn patch_map(&mut self, layer: usize, patch: &Patch) -> Option<Result<(), MapError>> {
        let has_changed = match self.static_layer.patch(layer, patch)? {
            Ok(has_changed) => has_changed,
            Err(error) => return Some(Err(error)),
        };
        // If the master grid uses this layer's map directly, it is patched there without a merge.
        let master_grid_has_this_map =
            layer == 0 && self.static_layer.merged_map_is_first_map && !self.needs_merge;
        match &mut self.master_grid {
            Some(master_grid) if has_changed && master_grid_has_this_map => {
                Some(master_grid.patch(patch))
            }
            _ => {
                self.needs_merge |= has_changed;
                Some(Ok(()))
            }
        }
    }

    /// Sets a keepout mask, which must be in the global frame. `None` removes the mask.
    pub fn set_mask(&mut self, source: MaskSource, mask: Option<Arc<OccupancyMap>>) {
        match mask {
            Some(mask) => self.masks.insert(source, mask),
            None => self.masks.remove(&source),
        };
        self.apply_masks_and_zones();
    }

    pub fn set_zones(&mut self, zones: &Zones) {
        self.zones = zones.clone();
        self.apply_masks_and_zones();
    }

    pub fn set_params(&mut self, params: Arc<Params>) {
        self.needs_merge |= self.params.diff(&params).invalidates_static_layer();
        self.params = params;
        self.apply_masks_and_zones();
        if let Some(master_grid) = &mut self.master_grid {
            master_grid.set_params(&self.params);
        }
    }

    /// The parameters that the next costmap is made with.
    pub fn params(&self) -> &Arc<Params> {
        &self.params
    }

    /// Only a static layer with `footprint_clearing_enabled` needs the robot's pose.
    pub fn set_robot(&mut self, robot: Pose) {
        self.robot = Some(robot);
    }

    /// Moves the centre of a rolling window.
    pub fn move_window(&mut self, centre: Point) {
        self.static_layer.window_centre = Some(centre);
        self.needs_merge = true;
    }

    /// With `allow_outside_map`, makes the costmap large enough to hold these points. They replace
    /// the points of the last call.
    pub fn grow_to_include(&mut self, points: Vec<Point>) {
        self.static_layer.outside_points = points;
        self.needs_merge = true;
    }

    /// Marks the observation's hits, and clears the cells that its rays pass through. It is ignored
    /// while there is no map.
    pub fn observe(&mut self, observation: Observation) {
        if let Some(master_grid) = self.updated_master_grid() {
            master_grid.observe(observation);
        }
    }

    /// See `MasterGrid::move_marks_with_robot`.
    pub fn move_marks_with_robot(&mut self, old_pose: Pose, new_pose: Pose) {
        if let Some(master_grid) = self.updated_master_grid() {
            master_grid.move_marks_with_robot(old_pose, new_pose);
        }
    }

    /// See `MasterGrid::accept_slim_objects_as_own_parts`.
    pub fn accept_slim_objects_as_own_parts(&mut self, blocker: Point) {
        if let Some(master_grid) = &mut self.master_grid {
            master_grid.accept_slim_objects_as_own_parts(blocker);
        }
    }

    /// What the observations so far have shown about the floor and the robot.
    pub fn preprocessor(&self) -> Arc<Preprocessor> {
        let master_grid = self.master_grid.as_ref();
        master_grid
            .map(MasterGrid::preprocessor)
            .unwrap_or_default()
    }

    /// Removes the marks that no sensor has seen for `age_s` seconds. Returns true if there were
    /// any. Time during which a mark's sensor is silent does not count.
    pub fn forget_marks(&mut self, age_s: f64) -> bool {
        self.master_grid
            .as_mut()
            .is_some_and(|master_grid| master_grid.forget_marks(age_s))
    }

    /// See `MasterGrid::clear_marks`.
    pub fn clear_marks(&mut self, is_chosen: impl Fn(Point) -> bool, kept: &KeptMarks) {
        if let Some(master_grid) = self.updated_master_grid() {
            master_grid.clear_marks(is_chosen, kept);
        }
    }

    /// The costs as they are now. `None` while a required map is missing, or a rolling window has
    /// no centre yet.
    pub fn costmap(&mut self) -> Option<Arc<Costmap>> {
        self.updated_master_grid()?;
        if !self.has_required_maps {
            return None;
        }
        let master_grid = self.master_grid.as_mut()?;
        let clears_map = self.params.layer_config().clears_map_under_robot();
        master_grid.clear_map_under(self.robot.filter(|_| clears_map));
        master_grid.static_maps = self.static_layer.static_maps();
        Some(master_grid.snapshot())
    }

    /// The costs of a builder that was made by `with_single_map`, which never lacks a map.
    pub fn costmap_of_single_map(&mut self) -> Arc<Costmap> {
        self.costmap()
            .expect("a single map in the global frame can always be merged")
    }

    /// Like `costmap_of_single_map`, for a caller that needs only one costmap and wants to own it.
    pub fn into_costmap(mut self) -> Costmap {
        let costmap = self.costmap_of_single_map();
        // The builder shares the costmap. Dropping it first avoids a copy.
        drop(self);
        Arc::unwrap_or_clone(costmap)
    }

    /// The area in which the costmaps have changed since the last call.
    pub fn take_changed_area(&mut self) -> Option<Rect> {
        self.master_grid.as_mut()?.take_changed_area()
    }

    /// Why the maps could not be merged, if that has happened since the last call. The last good
    /// costmap stays in use.
    pub fn take_merge_error(&mut self) -> Option<MapError> {
        self.merge_error.take()
    }

    /// The costs without sensor marks, on which landmark tables are built.
    pub fn static_costs(&self) -> Option<StaticCosts> {
        self.master_grid.as_ref().map(MasterGrid::static_costs)
    }

    /// The master grid, after any change of the static layer has been passed on to it.
    fn updated_master_grid(&mut self) -> Option<&mut MasterGrid> {
        if self.needs_merge {
            self.needs_merge = false;
            self.merge_maps();
            self.apply_masks_and_zones();
        }
        self.master_grid.as_mut()
    }

    fn merge_maps(&mut self) {
        match self.static_layer.merge(&self.params) {
            Err(error) => self.merge_error = Some(error),
            Ok(None) => self.has_required_maps = false,
            Ok(Some(map)) => {
                self.has_required_maps = true;
                match &mut self.master_grid {
                    Some(master_grid) => master_grid.set_map(map),
                    None => self.master_grid = Some(MasterGrid::new(map, &self.params)),
                }
            }
        }
    }

    fn apply_masks_and_zones(&mut self) {
        let keepouts = self
            .masks
            .iter()
            .filter_map(|(&source, mask)| self.keepout(source, mask))
            .collect();
        if let Some(master_grid) = &mut self.master_grid {
            master_grid.set_keepout_masks(keepouts);
            master_grid.set_zones(&self.zones);
        }
    }

    /// How a mask acts on the costs. `None` if it belongs to a filter that is disabled.
    fn keepout(&self, source: MaskSource, mask: &Arc<OccupancyMap>) -> Option<KeepoutMask> {
        if let MaskSource::Filter(index) = source
            && !self.params.layer_config().filters[index].enabled
        {
            return None;
        }
        Some(KeepoutMask {
            mask: mask.clone(),
            is_graded: matches!(source, MaskSource::Filter(_)),
            is_inflated: matches!(source, MaskSource::File | MaskSource::Argument)
                || self.params.costs().inflate_keepout,
        })
    }
}
