//! Decides which hits of an observation are obstacles, by their range, their height and the robot's
//! footprint.

use std::ops::RangeInclusive;

use nalgebra::{Isometry2, Point2, Vector3};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::observation::Observation;
use crate::grid::{Geometry, Point};
use crate::params::{Layer, LayerKind, Params, RobotShape, Source};

/// An observation with more rays than this is dense, as a camera's is, and is thinned out.
pub(super) const MAX_SPARSE_RAYS: usize = 4096;
/// The limits are widened by these amounts, so that rounding never drops a hit that is exactly at a
/// limit. That matters for a level lidar that is mounted exactly at a height limit.
const RANGE_SLACK_M: f64 = 1e-5;
const HEIGHT_SLACK_M: f64 = 1e-3;

/// An observation together with the settings of its source.
pub(crate) struct HitFilter<'a> {
    pub(super) observation: &'a Observation,
    pub(super) source: &'a Source,
    pub(super) layer: &'a Layer,
    pub(super) robot_shape: &'a RobotShape,
    robot_from_map: Isometry2<f64>,
    min_squared_range: f32,
    max_squared_range: f32,
    /// The height limits, relative to the sensor.
    min_z: f32,
    max_z: f32,
    /// This is 1 if ranges are measured in 3D, and 0 if they are measured in the plane.
    weight_of_z: f32,
}

impl<'a> HitFilter<'a> {
    pub fn new(observation: &'a Observation, params: &'a Params) -> Self {
        let source = &params.layer_config().sources[observation.source];
        let layer = &params.layer_config().layers[source.layer];
        let heights = Self::heights(params, source);
        let min_range = (source.marking_range.min - RANGE_SLACK_M).max(0.0);
        let max_range = source.marking_range.max + RANGE_SLACK_M;
        let is_planar = layer.kind == LayerKind::Obstacle;
        Self {
            observation,
            source,
            layer,
            robot_shape: params.robot_shape(),
            robot_from_map: observation.robot.isometry().inverse(),
            min_squared_range: (min_range * min_range) as f32,
            max_squared_range: (max_range * max_range) as f32,
            min_z: (heights.start() - observation.origin.z) as f32,
            max_z: (heights.end() - observation.origin.z) as f32,
            weight_of_z: if is_planar { 0.0 } else { 1.0 },
        }
    }

    /// The heights in the map's frame at which a source marks. A voxel layer's top is a limit too.
    pub fn heights(params: &Params, source: &Source) -> RangeInclusive<f64> {
        let mut max_height = source.heights.max;
        if let LayerKind::Voxel(voxels) = params.layer_config().layers[source.layer].kind {
            let top = voxels.origin_z + voxels.z_resolution * voxels.z_voxels as f64;
            max_height = max_height.min(top);
        }
        source.heights.min - HEIGHT_SLACK_M..=max_height + HEIGHT_SLACK_M
    }

    /// The positions in the map's frame that the observation marks.
    pub fn marked_points(&self) -> impl Iterator<Item = Point> {
        self.obstacle_hits().map(|hit| self.observation.end_of(hit))
    }

    pub(super) fn obstacle_hits(&self) -> impl Iterator<Item = Vector3<f32>> {
        let hits = self.observation.hits.iter().copied();
        hits.filter(|&hit| self.is_obstacle(hit))
    }

    pub(super) fn is_obstacle(&self, hit: Vector3<f32>) -> bool {
        self.source.marking
            && self.is_within_ranges(hit)
            && self.is_within_heights(hit)
            && !self.is_under_robot(self.observation.end_of(hit))
    }

    #[expect(
        clippy::needless_bitwise_bool,
        reason = "loops over clouds vectorise only without a branch"
    )]
    fn is_within_ranges(&self, hit: Vector3<f32>) -> bool {
        let squared_range = hit.x * hit.x + hit.y * hit.y + hit.z * hit.z * self.weight_of_z;
        (squared_range >= self.min_squared_range) & (squared_range <= self.max_squared_range)
    }

    #[expect(
        clippy::needless_bitwise_bool,
        reason = "loops over clouds vectorise only without a branch"
    )]
    pub(super) fn is_within_heights(&self, ray: Vector3<f32>) -> bool {
        (ray.z >= self.min_z) & (ray.z <= self.max_z)
    }

    fn is_under_robot(&self, point: Point) -> bool {
        self.layer.clears_footprint && self.distance_to_robot(point) <= 0.0
    }

    /// How far a point in the map's frame lies outside the padded robot.
    pub(super) fn distance_to_robot(&self, point: Point) -> f64 {
        self.robot_shape
            .distance_to(self.robot_from_map * Point2::new(point.x, point.y))
    }

    /// A copy of a dense observation with fewer hits, which marks the same voxels. It is `None` if
    /// the observation is not dense.
    ///
    /// A camera puts dozens of hits into each voxel, and only the first is kept. Where a limit of
    /// range or height runs through a voxel, one hit is kept on each side of that limit.
    pub fn thinned(&self, geometry: &Geometry) -> Option<Observation> {
        let observation = self.observation;
        if observation.hits.len() <= MAX_SPARSE_RAYS {
            return None;
        }
        let voxels = VoxelIndexer::new(observation, self.layer.kind, geometry);
        let mut kept_keys = FxHashSet::with_capacity_and_hasher(MAX_SPARSE_RAYS, FxBuildHasher);
        let mut previous_key = u64::MAX;
        let is_first_of_its_kind = |hit: &&Vector3<f32>| {
            let limit_bits = u64::from(self.is_within_ranges(**hit)) << 1
                | u64::from(self.is_within_heights(**hit));
            let key = voxels.key(hit, limit_bits);
            // Neighbouring pixels usually have the same key, which saves most of the lookups.
            let is_like_previous = key == previous_key;
            previous_key = key;
            !is_like_previous && kept_keys.insert(key)
        };
        let hits = observation.hits.iter().filter(is_first_of_its_kind);
        Some(Observation {
            hits: hits.copied().collect(),
            misses: observation.misses.clone(),
            ..*observation
        })
    }
}

/// Finds the voxel that a hit falls into. A voxel is one cell wide. In a layer that has no heights,
/// it is the whole column.
struct VoxelIndexer {
    /// The sensor's position in the grid's frame, in voxels.
    sensor: Vector3<f32>,
    /// The sine and the cosine of the grid's yaw, divided by its resolution.
    sin_per_cell: f32,
    cos_per_cell: f32,
    voxels_per_metre_of_height: f32,
}

impl VoxelIndexer {
    /// The sensor is put this many voxels from the origin. Indices near it are then positive, so
    /// that the fast conversion to an integer rounds down.
    const SENSOR_OFFSET: f64 = 2048.0;
    const BITS_PER_INDEX: u32 = 20;

    fn new(observation: &Observation, layer: LayerKind, geometry: &Geometry) -> Self {
        let (bottom_z, voxel_height) = match layer {
            LayerKind::Voxel(config) => (config.origin_z, config.z_resolution),
            LayerKind::SpatioTemporal(config) => (0.0, config.voxel_size),
            LayerKind::Obstacle | LayerKind::Range(_) => (0.0, f64::INFINITY),
        };
        let in_grid = geometry.grid_point(observation.end_of(Vector3::zeros()));
        let level = (observation.origin.z - bottom_z) / voxel_height;
        let sensor = Vector3::new(in_grid.x, in_grid.y, level)
            .map(|voxels| (voxels - voxels.floor() + Self::SENSOR_OFFSET) as f32);
        let (sin, cos) = geometry.origin().yaw.sin_cos();
        Self {
            sensor,
            sin_per_cell: (sin / geometry.resolution()) as f32,
            cos_per_cell: (cos / geometry.resolution()) as f32,
            voxels_per_metre_of_height: (1.0 / voxel_height) as f32,
        }
    }

    /// Packs `prefix` and the three indices of a hit's voxel into one number.
    #[inline]
    fn key(&self, hit: &Vector3<f32>, prefix: u64) -> u64 {
        let indices = [
            self.sensor.x + self.cos_per_cell * hit.x + self.sin_per_cell * hit.y,
            self.sensor.y + self.cos_per_cell * hit.y - self.sin_per_cell * hit.x,
            self.sensor.z + self.voxels_per_metre_of_height * hit.z,
        ];
        let index_mask = (1 << Self::BITS_PER_INDEX) - 1;
        indices.into_iter().fold(prefix, |key, index| {
            key << Self::BITS_PER_INDEX | u64::from(index as i32 as u32 & index_mask)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::grid::Pose;

    #[test]
    fn a_thinned_cloud_marks_the_same_cells_on_any_grid() {
        let mut rng = fastrand::Rng::with_seed(1);
        let params = Params::default();
        let geometry = Geometry::new(99, 99, 0.25, Pose::new(3.1, -9.7, 0.7)).unwrap();
        let hits = (0..200_000)
            .map(|_| Vector3::from_fn(|_, _| 6.0 * rng.f32() - 3.0))
            .collect();
        let observation = Observation {
            origin: [4.3, 5.2, 0.5].into(),
            hits,
            ..Observation::default()
        };
        let cells = |observation| {
            HitFilter::new(observation, &params)
                .marked_points()
                .map(|at| geometry.cell_at(at))
                .collect::<BTreeSet<_>>()
        };
        let thinned = HitFilter::new(&observation, &params)
            .thinned(&geometry)
            .unwrap();
        assert!(thinned.hits.len() < 2000 && cells(&observation).len() > 300);
        assert_eq!(cells(&thinned), cells(&observation));
    }
}
