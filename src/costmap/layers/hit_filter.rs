//! Which hits of an observation are obstacles.

use std::ops::RangeInclusive;

use nalgebra::{Isometry2, Point2, Vector3};
use rustc_hash::FxHashSet;

use super::observation::Observation;
use crate::grid::{Geometry, Point};
use crate::params::{Layer, LayerKind, Params, RobotShape, Source};

/// An observation with more hits than this is thinned.
pub(super) const MANY: usize = 4096;

pub(crate) struct HitFilter<'a> {
    pub(super) seen: &'a Observation,
    pub(super) source: &'a Source,
    pub(super) layer: &'a Layer,
    pub(super) robot_shape: &'a RobotShape,
    robot_from_map: Isometry2<f64>,
    squared_ranges: [f32; 2],
    /// Above the sensor.
    rises: [f32; 2],
    /// 1 where ranges are measured in three dimensions, and 0 where from above.
    weight_of_z: f32,
}

impl<'a> HitFilter<'a> {
    pub fn new(seen: &'a Observation, params: &'a Params) -> Self {
        let source = &params.layer_config().sources[seen.source];
        let (layer, heights) = (
            &params.layer_config().layers[source.layer],
            Self::heights(params, source),
        );
        // The slack keeps a hit that is exactly at a limit.
        let [near, far] = [
            (source.marking_range.min - 1e-5).max(0.0),
            source.marking_range.max + 1e-5,
        ];
        Self {
            seen,
            source,
            layer,
            robot_shape: params.robot_shape(),
            robot_from_map: seen.robot.isometry().inverse(),
            squared_ranges: [near, far].map(|range| (range * range) as f32),
            rises: [heights.start(), heights.end()].map(|height| (height - seen.origin.z) as f32),
            weight_of_z: if layer.kind == LayerKind::Obstacle {
                0.0
            } else {
                1.0
            },
        }
    }

    /// The slack keeps the hits of a level sensor that sits exactly at a limit.
    pub fn heights(params: &Params, source: &Source) -> RangeInclusive<f64> {
        let top = match params.layer_config().layers[source.layer].kind {
            LayerKind::Voxel(column) => {
                column.origin_z + column.z_resolution * column.z_voxels as f64
            }
            _ => f64::INFINITY,
        };
        source.heights.min - 1e-3..=source.heights.max.min(top) + 1e-3
    }

    /// Where the observation marks.
    pub fn places(&self) -> impl Iterator<Item = Point> {
        self.obstacles().map(|hit| self.seen.end_of(hit))
    }

    pub(super) fn obstacles(&self) -> impl Iterator<Item = Vector3<f32>> {
        self.seen
            .hits
            .iter()
            .copied()
            .filter(|&hit| self.marks(hit))
    }

    pub(super) fn marks(&self, hit: Vector3<f32>) -> bool {
        self.source.marking
            && self.is_within_ranges(hit)
            && self.is_within_heights(hit)
            && !self.is_under_robot(self.seen.end_of(hit))
    }

    #[expect(
        clippy::needless_bitwise_bool,
        reason = "without a branch, loops over clouds vectorise"
    )]
    fn is_within_ranges(&self, hit: Vector3<f32>) -> bool {
        let squared = hit.x * hit.x + hit.y * hit.y + hit.z * hit.z * self.weight_of_z;
        (squared >= self.squared_ranges[0]) & (squared <= self.squared_ranges[1])
    }

    #[expect(clippy::needless_bitwise_bool, reason = "as above")]
    pub(super) fn is_within_heights(&self, ray: Vector3<f32>) -> bool {
        (ray.z >= self.rises[0]) & (ray.z <= self.rises[1])
    }

    fn is_under_robot(&self, place: Point) -> bool {
        self.layer.clears_footprint && self.gap_to(place) <= 0.0
    }

    /// How far a place is outside the padded robot.
    pub(super) fn gap_to(&self, place: Point) -> f64 {
        self.robot_shape
            .distance_to(self.robot_from_map * Point2::new(place.x, place.y))
    }

    /// A camera puts dozens of hits in each voxel. This keeps the first, and another wherever a
    /// limit of range or height runs through the voxel, so the same voxels are marked.
    pub fn thinned(&self, geometry: &Geometry) -> Option<Observation> {
        // In voxels, from a corner so far away that truncation rounds down.
        const OFFSET: f64 = 2048.0;
        let seen = Some(self.seen).filter(|seen| seen.hits.len() > MANY)?;
        let (floor, thickness) = match self.layer.kind {
            LayerKind::Voxel(column) => (column.origin_z, column.z_resolution),
            LayerKind::SpatioTemporal(decay) => (0.0, decay.voxel_size),
            _ => (0.0, f64::INFINITY),
        };
        let eye = geometry.grid_point(seen.end_of(Vector3::zeros()));
        let eye = Vector3::new(eye.x, eye.y, (seen.origin.z - floor) / thickness)
            .map(|v| (v - v.floor() + OFFSET) as f32);
        let (sin, cos) = geometry.origin().yaw.sin_cos();
        let [sin, cos, up] = [
            sin / geometry.resolution(),
            cos / geometry.resolution(),
            1.0 / thickness,
        ]
        .map(|v| v as f32);
        let key = |hit: &Vector3<f32>| {
            let voxel = [
                eye.x + cos * hit.x + sin * hit.y,
                eye.y + cos * hit.y - sin * hit.x,
                eye.z + up * hit.z,
            ];
            let limits = u64::from(self.is_within_ranges(*hit)) << 1
                | u64::from(self.is_within_heights(*hit));
            voxel.into_iter().fold(limits, |key, index| {
                key << 20 | u64::from(index as i32 as u32 & 0xf_ffff)
            })
        };
        let (mut kept, mut last) = (
            FxHashSet::with_capacity_and_hasher(MANY, rustc_hash::FxBuildHasher),
            u64::MAX,
        );
        let is_first = |hit: &&Vector3<f32>| {
            let key = key(hit);
            std::mem::replace(&mut last, key) != key && kept.insert(key)
        };
        Some(Observation {
            hits: seen.hits.iter().filter(is_first).copied().collect(),
            misses: seen.misses.clone(),
            ..*seen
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
        let (mut rng, params) = (fastrand::Rng::with_seed(1), Params::default());
        let geometry = Geometry::new(99, 99, 0.25, Pose::new(3.1, -9.7, 0.7)).unwrap();
        let hits = (0..200_000)
            .map(|_| Vector3::from_fn(|_, _| 6.0 * rng.f32() - 3.0))
            .collect();
        let seen = Observation {
            origin: [4.3, 5.2, 0.5].into(),
            hits,
            ..Observation::default()
        };
        let cells = |seen| {
            HitFilter::new(seen, &params)
                .places()
                .map(|at| geometry.cell_at(at))
                .collect::<BTreeSet<_>>()
        };
        let thinned = HitFilter::new(&seen, &params).thinned(&geometry).unwrap();
        assert!(thinned.hits.len() < 2000 && cells(&seen).len() > 300);
        assert_eq!(cells(&thinned), cells(&seen));
    }
}
