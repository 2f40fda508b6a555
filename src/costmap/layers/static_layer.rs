//! The one map that the costmap stands on, made of the static layers and the area to cover.

use std::sync::Arc;

use super::denoise::is_noise_group;
use crate::costmap::overlay::is_occupied;
use crate::grid::{Cell, Geometry, GridPoint, MapError, OccupancyMap, Patch, Point, Pose};
use crate::params::{AreaSettings, Params};

/// With `allow_outside_map`, the metres of room to pass round the map and round a goal beyond it,
/// besides what inflation takes.
const ROOM_OUTSIDE: f64 = 2.0;

#[derive(Default)]
pub(crate) struct StaticLayer {
    /// By static layer.
    maps: Vec<Option<Received>>,
    /// The centre of a rolling window.
    pub centre: Option<Point>,
    /// Places beyond the map's edge that plans have been asked for. The newest is last.
    pub beyond: Vec<Point>,
    /// Whether the last composition was the first map just as it is.
    pub is_plain: bool,
    /// True in a program with no ROS, which has one map and no robot to centre a window on.
    has_only_map: bool,
}

struct Received {
    original: Arc<OccupancyMap>,
    patched: Arc<OccupancyMap>,
    /// Of its frame, in the global one.
    placement: Pose,
}

impl StaticLayer {
    /// A static layer that waits for no other map, and never is a rolling window.
    pub fn with_only_map(map: Arc<OccupancyMap>) -> Self {
        let received = Received {
            original: map.clone(),
            patched: map,
            placement: Pose::default(),
        };
        Self {
            maps: vec![Some(received)],
            has_only_map: true,
            ..Self::default()
        }
    }

    /// False if that changes nothing. Patches last until a different map arrives.
    pub fn set_map(&mut self, layer: usize, map: &Arc<OccupancyMap>, placement: Pose) -> bool {
        self.maps
            .resize_with(self.maps.len().max(layer + 1), || None);
        match &mut self.maps[layer] {
            Some(known) if Arc::ptr_eq(&known.original, map) || known.original == *map => {
                std::mem::replace(&mut known.placement, placement) != placement
            }
            slot => {
                *slot = Some(Received {
                    original: map.clone(),
                    patched: map.clone(),
                    placement,
                });
                true
            }
        }
    }

    /// Nothing if the layer has no map yet, and false if the patch changes nothing.
    pub fn patch(&mut self, layer: usize, patch: &Patch) -> Option<Result<bool, MapError>> {
        let map = &mut self.maps.get_mut(layer)?.as_mut()?.patched;
        Some(map.changed_by(patch).map(|area| {
            area.map(|area| Arc::make_mut(map).overwrite(area, &patch.data))
                .is_some()
        }))
    }

    /// Nothing while a map that is required, or the robot of a rolling window, is missing.
    pub fn compose(&mut self, params: &Params) -> Result<Option<Arc<OccupancyMap>>, MapError> {
        let (layer_config, area) = (params.layer_config(), params.area());
        let received = |layer: usize| self.maps.get(layer).and_then(Option::as_ref);
        if !self.has_only_map
            && layer_config
                .maps
                .iter()
                .enumerate()
                .any(|(layer, map)| map.enabled && map.is_required && received(layer).is_none())
        {
            return Ok(None);
        }
        let first = (0..layer_config.maps.len()).find_map(received);
        let own = first
            .map(|first| first.patched.geometry().placed(first.placement))
            .transpose()?;
        let is_rolling = area.rolling_window && !self.has_only_map;
        let geometry = match (own, self.centre) {
            (_, None) if is_rolling => return Ok(None),
            (_, Some(centre)) if is_rolling => window(area, Some(centre), own)?,
            (Some(own), _) => self.grown(own, params),
            (None, _) => self.grown(window(area, None, None)?, params),
        };
        let enabled =
            (0..layer_config.maps.len()).filter(|&layer| layer_config.maps[layer].enabled);
        let maps: Vec<(usize, &Received)> = enabled
            .filter_map(|layer| Some((layer, received(layer)?)))
            .collect();
        let denoise = layer_config.denoise.filter(|denoise| denoise.covers_map);
        let plain = match maps[..] {
            [(0, only)]
                if *only.patched.geometry() == geometry
                    && own == Some(geometry)
                    && denoise.is_none() =>
            {
                Some(only.patched.clone())
            }
            _ => None,
        };
        self.is_plain = plain.is_some();
        if plain.is_some() {
            return Ok(plain);
        }

        let mut data = vec![-1; geometry.bounds().len()];
        for (
            _,
            Received {
                patched, placement, ..
            },
        ) in maps
        {
            // No layer erases another's obstacles, and what one knows replaces what another does not.
            patched.project(
                &patched.geometry().placed(*placement)?,
                &geometry,
                |value| value != -1,
                |cell, value| {
                    let known = &mut data[geometry.offset(cell)];
                    *known = if (value as u8).wrapping_add(1) > (*known as u8).wrapping_add(1) {
                        value
                    } else {
                        *known
                    };
                },
            );
        }
        if let Some(denoise) = denoise {
            let threshold = params.costs().lethal_cost_threshold as u8;
            let is_obstacle = |cell: Cell| {
                geometry.contains(cell) && is_occupied(data[geometry.offset(cell)], threshold)
            };
            let specks: Vec<Cell> = geometry
                .bounds()
                .cells()
                .filter(|&c| is_obstacle(c) && is_noise_group(c, denoise, is_obstacle))
                .collect();
            specks
                .into_iter()
                .for_each(|cell| data[geometry.offset(cell)] = 0);
        }
        Ok(Some(Arc::new(OccupancyMap::new(geometry, data)?)))
    }

    /// With `allow_outside_map` the grid gets a margin, and reaches to each place that the limit on
    /// its size allows.
    fn grown(&self, own: Geometry, params: &Params) -> Geometry {
        let room = ROOM_OUTSIDE
            + 2.0 * params.robot_shape().circumscribed_radius()
            + params.costs().inflation_radius;
        let margin = (room / own.resolution()).ceil();
        let corners = [
            GridPoint::origin(),
            GridPoint::new(own.width() as f64, own.height() as f64),
        ];
        let places = corners
            .into_iter()
            .chain(self.beyond.iter().rev().map(|&place| own.grid_point(place)));
        let (mut grown, [mut low, mut high]) = (own, corners);
        for place in places.filter(|_| params.area().allow_outside_map) {
            let wider = [
                low.inf(&place.map(|v| v.floor() - margin)),
                high.sup(&place.map(|v| v.ceil() + margin)),
            ];
            let (corner, size) = (own.world_point(wider[0]), wider[1] - wider[0]);
            let origin = Pose::new(corner.x, corner.y, own.origin().yaw);
            if let Ok(geometry) = Geometry::new(
                size.x as usize,
                size.y as usize,
                own.resolution() as f32,
                origin,
            ) {
                (grown, [low, high]) = (geometry, wider);
            }
        }
        grown
    }
}

/// A window round a centre moves by whole cells, which line up with a map's where they can.
fn window(
    area: &AreaSettings,
    centre: Option<Point>,
    map: Option<Geometry>,
) -> Result<Geometry, MapError> {
    let (resolution, anchor) = (
        area.resolution as f32,
        map.map(|map| map.origin()).unwrap_or_default(),
    );
    let snap = |edge: f64, anchor: f64| {
        anchor + ((edge - anchor) / f64::from(resolution)).round() * f64::from(resolution)
    };
    let origin = centre.map_or(Pose::new(area.origin_x, area.origin_y, 0.0), |centre| {
        Pose::new(
            snap(centre.x - area.width / 2.0, anchor.x),
            snap(centre.y - area.height / 2.0, anchor.y),
            0.0,
        )
    });
    let [width, height] =
        [area.width, area.height].map(|metres| (metres / area.resolution).round() as usize);
    Geometry::new(width, height, resolution, origin)
}
