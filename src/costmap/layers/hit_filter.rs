//! Decides which hits of an observation are obstacles, by their range, their height and the robot's
//! footprint.

use nalgebra::{Isometry2, Point2, Vector3};
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::costmap::Observation;
use crate::grid::{Geometry, Point};
use crate::params::{DataType, Interval, Layer, LayerKind, Params, RobotShape, Source};

/// An observation with more rays than this is dense, as a camera's is, and is thinned out.
pub(super) const MAX_SPARSE_RAYS: usize = 4096;
/// The limits are widened by these amounts, so that rounding never drops a hit that is exactly at a
/// limit. That matters for a level lidar that is mounted exactly at a height limit.
const RANGE_SLACK_M: f64 = 1e-5;
const HEIGHT_SLACK_M: f64 = 1e-3;
/// A hit up to this far outside the footprint is taken to be on the robot itself, unless the
/// padding is less.
const BODY_MARGIN_M: f64 = 0.03;
/// The default of `max_obstacle_height`.
const DEFAULT_MAX_HEIGHT_M: f64 = 2.0;

/// An observation together with the settings of its source.
pub(crate) struct HitFilter<'a> {
    pub(crate) observation: &'a Observation,
    pub(super) source: &'a Source,
    pub(super) layer: &'a Layer,
    pub(super) robot_shape: &'a RobotShape,
    robot_from_map: Isometry2<f64>,
    min_squared_range: f32,
    max_squared_range: f32,
    /// The height limits, relative to the sensor.
    min_z: f32,
    max_z: f32,
    /// A hit below this height, relative to the sensor, hides nothing behind it, because it is
    /// probably the floor. It is this source's lower limit, or the lowest limit of the layer's
    /// marking sources if that is higher.
    min_obstacle_z: f32,
    /// This is 1 if ranges are measured in 3D, and 0 if they are measured in the plane.
    weight_of_z: f32,
}

impl<'a> HitFilter<'a> {
    pub fn new(observation: &'a Observation, params: &'a Params) -> Self {
        let source = &params.layer_config().sources[observation.source];
        let layer = &params.layer_config().layers[source.layer];
        let heights = height_limits(observation, source, layer);
        let marking_sources = params.layer_config().sources.iter();
        let min_obstacle_height_m = marking_sources
            .filter(|other| other.layer == source.layer && other.marking)
            .map(|other| height_limits(observation, other, layer).min)
            .reduce(f64::min)
            .map_or(heights.min, |lowest_m| lowest_m.max(heights.min));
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
            min_z: (heights.min - observation.origin.z) as f32,
            max_z: (heights.max - observation.origin.z) as f32,
            min_obstacle_z: (min_obstacle_height_m - observation.origin.z) as f32,
            weight_of_z: if is_planar { 0.0 } else { 1.0 },
        }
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
    pub fn is_within_heights(&self, ray: Vector3<f32>) -> bool {
        (ray.z >= self.min_z) & (ray.z <= self.max_z)
    }

    /// Whether a hit hides what lies behind it. A hit on the floor does not, even for a source
    /// that only clears and has the floor within its heights.
    pub(super) fn can_occlude(&self, hit: Vector3<f32>) -> bool {
        (self.min_obstacle_z..=self.max_z).contains(&hit.z)
    }

    /// The lowest height above the floor at which the source marks and clears.
    pub(super) fn min_height_m(&self) -> f64 {
        self.observation.origin.z + f64::from(self.min_z)
    }

    fn is_under_robot(&self, point: Point) -> bool {
        let padding_m = self.robot_shape.footprint_padding;
        let distance_to_footprint_m = self.distance_to_padded_robot(point) + padding_m;
        self.layer.clears_footprint && distance_to_footprint_m <= BODY_MARGIN_M.min(padding_m)
    }

    /// Whether the source marks hits within the padding, where they may be parts of the robot. A
    /// sonar's one echo cannot tell such a part from a wall that the robot drives along.
    pub fn may_mark_own_parts(&self) -> bool {
        self.layer.clears_footprint
            && self.robot_shape.footprint_padding > BODY_MARGIN_M
            && self.source.data_type != DataType::Range
    }

    /// How far a point in the map's frame lies outside the padded robot.
    pub fn distance_to_padded_robot(&self, point: Point) -> f64 {
        self.robot_shape.distance_to(self.in_robot_frame(point))
    }

    pub fn in_robot_frame(&self, point: Point) -> Point2<f64> {
        self.robot_from_map * Point2::new(point.x, point.y)
    }

    /// The height above the floor from which the heights of the source and its layer count.
    pub(super) fn zero_height_m(&self) -> f64 {
        zero_height_m(self.observation, self.source)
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
        let voxels = VoxelIndexer::new(self, geometry);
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
            zeros: observation.zeros.clone(),
            ..*observation
        })
    }
}

fn zero_height_m(observation: &Observation, source: &Source) -> f64 {
    if source.is_from_nav2_file {
        observation.nav2_zero_height_m
    } else {
        0.0
    }
}

/// The heights above the floor at which a source marks. A voxel layer's top is a limit too.
fn height_limits(observation: &Observation, source: &Source, layer: &Layer) -> Interval {
    let zero_m = zero_height_m(observation, source);
    let mut max_m = source.heights.max;
    // A robot is at least as tall as its lidar, so the default limit never excludes that lidar.
    if source.data_type != DataType::PointCloud2 && max_m >= DEFAULT_MAX_HEIGHT_M {
        max_m = max_m.max(observation.origin.z - zero_m);
    }
    if let LayerKind::Voxel(voxels) = layer.kind {
        max_m = max_m.min(voxels.origin_z + voxels.z_resolution * voxels.z_voxels as f64);
    }
    let mut min_m = source.heights.min;
    if !source.removes_ground {
        min_m += zero_m;
    }
    // A limit of 0 or less is meant to exclude nothing above the floor. So it does not exclude a
    // beam that is parallel to the base, even from below the base frame or down a ramp.
    if source.data_type != DataType::PointCloud2 && source.heights.min <= 0.0 {
        let max_drop_m = f64::from(observation.base_gradient.norm()) * source.marking_range.max;
        min_m = min_m.min(observation.origin.z - max_drop_m);
    }
    Interval::new(min_m - HEIGHT_SLACK_M, max_m + zero_m + HEIGHT_SLACK_M)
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
    /// A cloud whose ground is removed clears by height, even in an obstacle layer. So thinning
    /// keeps one hit for each step of this height.
    const HEIGHT_FOR_CLEARING_M: f64 = 0.1;
    const BITS_PER_INDEX: u32 = 20;

    fn new(filter: &HitFilter, geometry: &Geometry) -> Self {
        let observation = filter.observation;
        let (bottom_z, voxel_height) = match filter.layer.kind {
            LayerKind::Voxel(config) => (
                filter.zero_height_m() + config.origin_z,
                config.z_resolution,
            ),
            LayerKind::SpatioTemporal(config) => (0.0, config.voxel_size),
            _ if filter.source.removes_ground => (0.0, Self::HEIGHT_FOR_CLEARING_M),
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
