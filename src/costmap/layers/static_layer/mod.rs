//! Merges the maps of all static layers into one map, on the grid that the costmap should have.
//!
//! That grid is normally the first map's own. It can also be a rolling window, or be grown for
//! `allow_outside_map`.

mod projection;

use std::sync::Arc;

use self::projection::{PlacedMap, Projection};
use super::denoise::is_noise_group;
use crate::costmap::cost_values::is_occupied;
use crate::costmap::static_maps::StaticMaps;
use crate::grid::{Cell, Geometry, GridPoint, MapError, OccupancyMap, Patch, Point, Pose};
use crate::params::{AreaSettings, Denoise, Params};

/// With `allow_outside_map`, the grid leaves this much room around the map and around goals outside
/// it, in addition to the robot's width and the inflation radius.
const ROOM_OUTSIDE_M: f64 = 2.0;

#[derive(Default)]
pub(crate) struct StaticLayer {
    /// The map of each static layer, once it has arrived.
    maps: Vec<Option<ReceivedMap>>,
    /// The centre of a rolling window.
    pub window_centre: Option<Point>,
    /// Points outside the map that plans have been asked for. The newest is last.
    pub outside_points: Vec<Point>,
    /// Whether the result of the last merge was simply the first layer's map.
    pub merged_map_is_first_map: bool,
    /// How many times a map has been replaced by a different one, or changed by a patch.
    change_count: u64,
    /// The projection of the last merge, and the layers that were in it. `None` if the maps had
    /// nothing to project, or have changed since other than by a patch.
    last_projection: Option<(Projection, Vec<usize>)>,
    /// True in a program with no ROS, which has one map and no robot to centre a window on.
    has_single_map: bool,
}

struct ReceivedMap {
    original: Arc<OccupancyMap>,
    patched: Arc<OccupancyMap>,
    /// The pose of the map's frame in the global frame.
    frame: Pose,
}

impl ReceivedMap {
    fn new(map: Arc<OccupancyMap>, frame: Pose) -> Self {
        Self {
            original: map.clone(),
            patched: map,
            frame,
        }
    }

    fn global_geometry(&self) -> Result<Geometry, MapError> {
        self.patched.geometry().placed(self.frame)
    }
}

impl StaticLayer {
    /// A static layer that waits for no other map, and is never a rolling window.
    pub fn with_single_map(map: Arc<OccupancyMap>) -> Self {
        Self {
            maps: vec![Some(ReceivedMap::new(map, Pose::default()))],
            has_single_map: true,
            ..Self::default()
        }
    }

    /// Returns false if this changes nothing. Patches are kept until a different map arrives.
    pub fn set_map(&mut self, layer: usize, map: &Arc<OccupancyMap>, frame: Pose) -> bool {
        if self.maps.len() <= layer {
            self.maps.resize_with(layer + 1, || None);
        }
        if let Some(old) = &mut self.maps[layer]
            && (Arc::ptr_eq(&old.original, map) || old.original == *map)
        {
            let has_moved = old.frame != frame;
            old.frame = frame;
            if has_moved {
                self.last_projection = None;
            }
            return has_moved;
        }
        let old = self.maps[layer].replace(ReceivedMap::new(map.clone(), frame));
        self.change_count += u64::from(old.is_some());
        self.last_projection = None;
        true
    }

    /// The map of a layer with its patches. `None` if the layer has no map yet.
    pub fn map(&self, layer: usize) -> Option<&Arc<OccupancyMap>> {
        Some(&self.maps.get(layer)?.as_ref()?.patched)
    }

    /// Returns whether the patch has changed the map, or `None` if the layer has no map yet.
    pub fn patch(&mut self, layer: usize, patch: &Patch) -> Option<Result<bool, MapError>> {
        let map = self.maps.get_mut(layer)?.as_mut()?;
        let changed_area = map.patched.changed_by(patch);
        if let Ok(Some(area)) = changed_area {
            Arc::make_mut(&mut map.patched).overwrite(area, &patch.data);
            self.change_count += 1;
            if let Some((projection, _)) = &mut self.last_projection
                && let Ok(geometry) = map.global_geometry()
            {
                projection.mark_patched(&geometry, area);
            }
        }
        Some(changed_area.map(|area| area.is_some()))
    }

    pub fn static_maps(&self) -> StaticMaps {
        let geometry_of = |map: &Option<ReceivedMap>| map.as_ref()?.global_geometry().ok();
        StaticMaps {
            marks_may_be_walls: false,
            change_count: self.change_count,
            geometries: self.maps.iter().map(geometry_of).collect(),
        }
    }

    /// Returns `None` while a required map is missing, or a rolling window has no centre yet.
    pub fn merge(&mut self, params: &Params) -> Result<Option<Arc<OccupancyMap>>, MapError> {
        let previous = self.last_projection.take();
        if self.lacks_required_map(params) {
            return Ok(None);
        }
        let Some(geometry) = self.costmap_geometry(params)? else {
            return Ok(None);
        };
        let layer_config = params.layer_config();
        let denoise = layer_config.denoise.filter(|denoise| denoise.covers_map);
        let enabled_maps: Vec<(usize, &ReceivedMap)> = (0..layer_config.maps.len())
            .filter(|&layer| layer_config.maps[layer].enabled)
            .filter_map(|layer| Some((layer, self.maps.get(layer)?.as_ref()?)))
            .collect();

        // In the usual case there is nothing to merge, and the map is shared instead of copied.
        if let [(0, only)] = enabled_maps[..]
            && denoise.is_none()
            && *only.patched.geometry() == geometry
            && only.global_geometry()? == geometry
        {
            self.merged_map_is_first_map = true;
            return Ok(Some(only.patched.clone()));
        }
        self.merged_map_is_first_map = false;

        let mut layers = Vec::new();
        let mut placed_maps = Vec::new();
        for (layer, map) in enabled_maps {
            layers.push(layer);
            placed_maps.push(PlacedMap {
                map: &map.patched,
                geometry: map.global_geometry()?,
            });
        }
        let reusable = match &previous {
            Some((projection, previous_layers)) if *previous_layers == layers => Some(projection),
            _ => None,
        };
        let projection = Projection::new(&placed_maps, geometry, reusable)?;
        let mut merged = projection.map.clone();
        self.last_projection = Some((projection, layers));
        if let Some(denoise) = denoise {
            let threshold = params.costs().lethal_cost_threshold as u8;
            let mut data = merged.data().to_vec();
            remove_noise(&geometry, denoise, threshold, &mut data);
            merged = Arc::new(OccupancyMap::new(geometry, data)?);
        }
        Ok(Some(merged))
    }

    fn lacks_required_map(&self, params: &Params) -> bool {
        let has_arrived = |layer: usize| self.maps.get(layer).is_some_and(Option::is_some);
        let mut layers = params.layer_config().maps.iter().enumerate();
        !self.has_single_map
            && layers.any(|(layer, map)| map.enabled && map.is_required && !has_arrived(layer))
    }

    /// `None` if the costmap is a rolling window that has no centre yet.
    fn costmap_geometry(&self, params: &Params) -> Result<Option<Geometry>, MapError> {
        let area = params.area();
        let first_map = self.maps.iter().flatten().next();
        let map_geometry = first_map.map(ReceivedMap::global_geometry).transpose()?;
        if area.rolling_window && !self.has_single_map {
            let Some(centre) = self.window_centre else {
                return Ok(None);
            };
            let window = rolling_window(area, centre, map_geometry)?;
            if area.allow_outside_map {
                return Ok(Some(self.grown(window, &[], params)));
            }
            return Ok(Some(window));
        }
        let geometry = match map_geometry {
            Some(geometry) => geometry,
            None => area.grid_at(area.origin_x, area.origin_y)?,
        };
        if area.allow_outside_map {
            let far_corner = GridPoint::new(geometry.width() as f64, geometry.height() as f64);
            let corners = [GridPoint::origin(), far_corner];
            return Ok(Some(self.grown(geometry, &corners, params)));
        }
        Ok(Some(geometry))
    }

    /// The grid, extended to a margin around each of `first_points`, and then around the outside
    /// points from the newest to the oldest. A point is left out if it would make the grid too large.
    fn grown(&self, map: Geometry, first_points: &[GridPoint], params: &Params) -> Geometry {
        let margin_m = ROOM_OUTSIDE_M
            + 2.0 * params.robot_shape().circumscribed_radius()
            + params.costs().inflation_radius;
        let margin_cells = (margin_m / map.resolution()).ceil();
        // These are the corners of the grown grid, in the map's own cells.
        let mut low = GridPoint::origin();
        let mut high = GridPoint::new(map.width() as f64, map.height() as f64);
        let outside_points = self.outside_points.iter().rev();
        let outside_points = outside_points.map(|&point| map.grid_point(point));

        let mut grown = map;
        for point in first_points.iter().copied().chain(outside_points) {
            let new_low = low.inf(&point.map(|cells| cells.floor() - margin_cells));
            let new_high = high.sup(&point.map(|cells| cells.ceil() + margin_cells));
            let size = (new_high - new_low).map(|cells| cells as usize);
            let corner = map.world_point(new_low);
            let origin = Pose::new(corner.x, corner.y, map.origin().yaw);
            if let Ok(geometry) = Geometry::new(size.x, size.y, map.resolution() as f32, origin) {
                grown = geometry;
                low = new_low;
                high = new_high;
            }
        }
        grown
    }
}

fn remove_noise(geometry: &Geometry, denoise: Denoise, threshold: u8, data: &mut [i8]) {
    let is_obstacle =
        |cell: Cell| geometry.contains(cell) && is_occupied(data[geometry.offset(cell)], threshold);
    let noise: Vec<Cell> = geometry
        .bounds()
        .cells()
        .filter(|&cell| is_obstacle(cell) && is_noise_group(cell, denoise, is_obstacle))
        .collect();
    for cell in noise {
        data[geometry.offset(cell)] = 0;
    }
}

/// A rolling window moves by whole cells. They line up with the map's origin, if there is a map.
fn rolling_window(
    area: &AreaSettings,
    centre: Point,
    map: Option<Geometry>,
) -> Result<Geometry, MapError> {
    // A grid stores its resolution as an `f32`, as the message does.
    let resolution = f64::from(area.resolution as f32);
    let snap =
        |edge: f64, anchor: f64| anchor + ((edge - anchor) / resolution).round() * resolution;
    let anchor = map.map(|map| map.origin()).unwrap_or_default();
    let left = snap(centre.x - area.width / 2.0, anchor.x);
    let bottom = snap(centre.y - area.height / 2.0, anchor.y);
    area.grid_at(left, bottom)
}
