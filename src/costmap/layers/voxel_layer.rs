//! Nav2's `VoxelLayer`. Each cell has a column of voxels, and a ray clears only at its own height.

use std::cell::OnceCell;

use nalgebra::{Vector2, Vector3};
use rustc_hash::FxHashMap;

use super::marks::{Evidence, Marks, Remainder};
use super::observation::Observation;
use super::occlusion::Occlusion;
use super::raytracer::Raytracer;
use crate::grid::Cell;
use crate::params::VoxelConfig;

/// A ray stops clearing this many cells before its hit.
const STOP_SHORT_CELLS: f32 = 2.0;

pub(super) fn observe(
    marks: &mut Marks,
    raytracer: &Raytracer,
    config: VoxelConfig,
    may_have_mark: impl Fn(Cell) -> bool,
) {
    let heights = VoxelHeights {
        config,
        observation: raytracer.filter.observation,
    };
    mark_hits(marks, raytracer, heights);
    if raytracer.filter.source.clearing {
        clear_crossed_voxels(marks, raytracer, heights, may_have_mark);
    }
}

/// Converts the heights of one observation's rays into voxels. A *level* is a voxel's index in its
/// column, counted from the bottom.
#[derive(Clone, Copy)]
struct VoxelHeights<'a> {
    config: VoxelConfig,
    observation: &'a Observation,
}

impl VoxelHeights<'_> {
    /// The height of a ray's end above the bottom of the column, in voxels.
    fn height_of(self, ray: Vector3<f32>) -> f32 {
        let height_m = self.observation.height_of(ray) - self.config.origin_z;
        (height_m / self.config.z_resolution) as f32
    }

    fn sensor_height(self) -> f32 {
        self.height_of(Vector3::zeros())
    }

    /// A hit below the column goes into its lowest voxel.
    fn level_of(self, hit: Vector3<f32>) -> usize {
        (self.height_of(hit) as usize).min(self.config.z_voxels - 1)
    }

    fn is_lethal(self, voxels: u64) -> bool {
        voxels.count_ones() as usize > self.config.mark_threshold
    }
}

fn mark_hits(marks: &mut Marks, raytracer: &Raytracer, heights: VoxelHeights) {
    for hit in raytracer.filter.obstacle_hits() {
        let Some(cell) = raytracer.cell_of(hit) else {
            continue;
        };
        let voxel = 1 << heights.level_of(hit);
        marks.add_hit(
            cell,
            heights.observation.end_of(hit),
            |old, is_already_hit| {
                let (old_all, old_latest) = match old {
                    Some(Evidence::Voxels { all, latest }) => (all, latest),
                    _ => (0, 0),
                };
                let all = old_all | voxel;
                let latest = if is_already_hit {
                    old_latest | voxel
                } else {
                    voxel
                };
                (Evidence::Voxels { all, latest }, heights.is_lethal(all))
            },
        );
    }
}

fn clear_crossed_voxels(
    marks: &mut Marks,
    raytracer: &Raytracer,
    heights: VoxelHeights,
    may_have_mark: impl Fn(Cell) -> bool,
) {
    // A voxel is hidden only by hits at its own level. Each level's occlusion is computed when it
    // is first needed.
    let occlusions = vec![OnceCell::<Occlusion>::new(); heights.config.z_voxels];
    let is_occluded = |cell: Cell, level: usize| {
        let occlusion = occlusions[level]
            .get_or_init(|| raytracer.occlusion(|hit| heights.level_of(hit) == level));
        raytracer.is_occluded(cell, occlusion)
    };
    let sensor_height = heights.sensor_height();
    for bundle in ray_bundles(raytracer, heights) {
        let length = bundle.end.norm();
        raytracer.trace(bundle.end, |cell| {
            if !may_have_mark(cell) {
                return;
            }
            let Some(mark) = marks.get(cell) else { return };
            let Evidence::Voxels { all, latest } = mark.evidence else {
                return;
            };
            // The voxels that a sensor still sees are not cleared.
            let clearable = if marks.is_in_sight(mark) {
                all & !latest
            } else {
                all
            };
            if clearable == 0 {
                return;
            }
            let fraction = (raytracer.ray_to(cell).norm() / length).min(1.0);
            let crossed = bundle.voxels_crossed(sensor_height, fraction) & clearable;
            let mut remaining = all;
            for level in 0..heights.config.z_voxels {
                let voxel = 1 << level;
                if crossed & voxel != 0 && !is_occluded(cell, level) {
                    remaining &= !voxel;
                }
            }
            marks.weaken(cell, |evidence| {
                if remaining == 0 {
                    return Remainder::Nothing;
                }
                *evidence = Evidence::Voxels {
                    all: remaining,
                    latest,
                };
                let is_lethal = heights.is_lethal(remaining);
                Remainder::Mark { is_lethal }
            });
        });
    }
}

/// Rays that are nearly the same line when seen from above, and so are traced together.
struct RayBundle {
    /// The end of the first ray, seen from above. The others end less than two cells from it in
    /// both x and y.
    end: Vector2<f32>,
    /// How far each ray is above the sensor when it reaches `end`, in voxels.
    rises: Vec<f32>,
}

impl RayBundle {
    /// One bit for each voxel that a ray is in, at this fraction of the way to `end`.
    fn voxels_crossed(&self, sensor_height: f32, fraction: f32) -> u64 {
        self.rises
            .iter()
            .map(|rise| sensor_height + rise * fraction)
            .filter(|height| (0.0..64.0).contains(height))
            .fold(0, |voxels, height| voxels | 1 << height as u32)
    }
}

/// Shortens each ray to the length over which it may clear voxels, and groups the rays by their
/// ends, which are measured from the sensor and truncated to whole cells.
fn ray_bundles(raytracer: &Raytracer, heights: VoxelHeights) -> Vec<RayBundle> {
    let observation = heights.observation;
    let cell_size = raytracer.geometry.resolution() as f32;
    let max_range = raytracer.filter.source.clearing_range.max as f32;
    let height_below_sensor = heights.sensor_height();
    let height_above_sensor = heights.config.z_voxels as f32 - height_below_sensor;
    let stop_short_m = STOP_SHORT_CELLS * cell_size;
    let hits = observation.hits.iter().map(|hit| (hit, stop_short_m));
    let misses = observation.misses.iter().map(|miss| (miss, 0.0));

    let mut bundles: FxHashMap<[i32; 2], RayBundle> = FxHashMap::default();
    for (ray, stop_short_m) in hits.chain(misses) {
        let length = ray.norm();
        let rise = ray.z / heights.config.z_resolution as f32;
        // There is nothing to clear once the ray has left the top or the bottom of the columns.
        let height_available = if rise > 0.0 {
            height_above_sensor
        } else {
            height_below_sensor
        };
        let fraction_in_columns = (height_available / rise.abs()).min(1.0);
        let fraction = ((length - stop_short_m).min(max_range) / length).min(fraction_in_columns);
        if fraction > 0.0 {
            let end = ray.xy() * fraction;
            let end_in_cells = (end / cell_size).map(|cells| cells as i32);
            let bundle = bundles.entry(end_in_cells.into()).or_insert(RayBundle {
                end,
                rises: Vec::new(),
            });
            bundle
                .rises
                .push(rise * bundle.end.norm() / ray.xy().norm());
        }
    }
    bundles.into_values().collect()
}
