//! Nav2's `VoxelLayer`. Each cell has a column of voxels, and a ray clears only at its own height.

use std::cell::{LazyCell, OnceCell};

use nalgebra::Vector3;

use super::hit_filter::HitFilter;
use super::marks::{Evidence, Mark, Marks, Remainder};
use super::occlusion::Occlusion;
use super::ray_fan::{LOW_OBJECT_HEIGHT_M, LOW_RAY_HEIGHT_M, RayFan};
use super::raytracer::Raytracer;
use crate::grid::Cell;
use crate::params::{MIN_HEIGHT_ABOVE_GROUND_M, VoxelConfig};

pub(super) fn observe(marks: &mut Marks, raytracer: &Raytracer, config: VoxelConfig) {
    let column = Column::new(config, &raytracer.filter);
    mark_hits(marks, raytracer, column);
    if raytracer.filter.source.clearing {
        clear_crossed_voxels(marks, raytracer, column);
    }
}

/// The column of voxels, as one observation sees it. Heights are relative to the sensor. A *level*
/// is a voxel's index in the column, counted from the bottom.
#[derive(Clone, Copy)]
struct Column {
    config: VoxelConfig,
    bottom_m: f32,
    /// The lowest voxel reaches down to here, if the source marks below the column's bottom.
    lowest_m: f32,
    /// The height of the ground, if the source removes the ground.
    ground_m: Option<f32>,
}

impl Column {
    fn new(config: VoxelConfig, filter: &HitFilter) -> Self {
        let sensor_height_m = filter.observation.origin.z;
        let bottom_m = filter.zero_height_m() + config.origin_z;
        Self {
            config,
            bottom_m: (bottom_m - sensor_height_m) as f32,
            lowest_m: (bottom_m.min(filter.min_height_m()) - sensor_height_m) as f32,
            ground_m: filter
                .source
                .removes_ground
                .then_some(-sensor_height_m as f32),
        }
    }

    /// The level of a height, which may be above the column's top.
    fn level_at(self, height_m: f32) -> usize {
        ((height_m - self.bottom_m) / self.config.z_resolution as f32) as usize
    }

    fn level_of(self, hit: Vector3<f32>) -> usize {
        self.level_at(hit.z).min(self.config.z_voxels - 1)
    }

    /// The level of the lowest hits on an object that stands on the ground.
    fn ground_level(self, ground_m: f32) -> usize {
        let level = self.level_at(ground_m + MIN_HEIGHT_ABOVE_GROUND_M as f32);
        level.min(self.config.z_voxels - 1)
    }

    /// The bits of the voxels that a hit marks. The top of a low object also marks the voxel at the
    /// ground, which the rays that pass just over the object do not clear.
    fn voxels_marked_by(self, hit: Vector3<f32>) -> u64 {
        let mut voxels = 1 << self.level_of(hit);
        if let Some(ground_m) = self.ground_m
            && hit.z < ground_m + LOW_OBJECT_HEIGHT_M
            && self.config.mark_threshold == 0
        {
            voxels |= 1 << self.ground_level(ground_m);
        }
        voxels
    }

    /// The bits of the voxels that a ray at this height clears. The voxel at the ground is cleared
    /// only by a ray that is at most `low_ray_height_m` above the ground.
    fn voxels_cleared_at(self, height_m: f32, low_ray_height_m: f32) -> u64 {
        let level = self.level_at(height_m);
        let mut voxels = 0;
        if height_m >= self.lowest_m && level < self.config.z_voxels {
            voxels = 1 << level;
        }
        if let Some(ground_m) = self.ground_m {
            let ground_voxel = 1 << self.ground_level(ground_m);
            if height_m <= ground_m + low_ray_height_m {
                voxels |= ground_voxel;
            } else {
                voxels &= !ground_voxel;
            }
        }
        voxels
    }

    fn is_lethal(self, voxels: u64) -> bool {
        voxels.count_ones() as usize > self.config.mark_threshold
    }
}

fn mark_hits(marks: &mut Marks, raytracer: &Raytracer, column: Column) {
    for hit in raytracer.filter.obstacle_hits() {
        let Some(cell) = raytracer.cell_of(hit) else {
            continue;
        };
        let voxel = column.voxels_marked_by(hit);
        marks.add_hit(
            cell,
            raytracer.filter.observation.end_of(hit),
            raytracer.filter.observation.height_of(hit),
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
                (Evidence::Voxels { all, latest }, column.is_lethal(all))
            },
        );
    }
}

fn clear_crossed_voxels(marks: &mut Marks, raytracer: &Raytracer, column: Column) {
    // A voxel is hidden only by hits at its own level. Each level's occlusion is computed when it
    // is first needed.
    let occlusions = vec![OnceCell::<Occlusion>::new(); column.config.z_voxels];
    let is_occluded = |cell: Cell, level: usize| {
        let occlusion = occlusions[level]
            .get_or_init(|| raytracer.occlusion(|hit| column.level_of(hit) == level));
        raytracer.is_occluded(cell, occlusion)
    };
    let fan = LazyCell::new(|| RayFan::new(raytracer));
    let clearable_cells = clearable_voxels(marks, raytracer);
    for &(cell, clearable) in &clearable_cells {
        let is_from_same_place = marks
            .get(cell)
            .is_some_and(|mark| marks.is_missed_from_same_place(mark));
        let low_ray_height_m = if is_from_same_place {
            LOW_OBJECT_HEIGHT_M
        } else {
            LOW_RAY_HEIGHT_M
        };
        let mut crossed = 0;
        for height_m in fan.heights_in(cell) {
            crossed |= column.voxels_cleared_at(height_m, low_ray_height_m) & clearable;
            if crossed == clearable {
                break;
            }
        }
        let cleared = (0..column.config.z_voxels)
            .filter(|&level| crossed & 1 << level != 0 && !is_occluded(cell, level))
            .fold(0, |voxels: u64, level| voxels | 1 << level);
        clear_voxels(marks, cell, cleared, column);
    }

    let Some(ground_m) = column.ground_m else {
        return;
    };
    let is_floor_seen_free = |cell: Cell| {
        let is_low_ray = |height_m: f32| height_m <= ground_m + LOW_RAY_HEIGHT_M;
        fan.heights_in(cell).any(is_low_ray) && !is_occluded(cell, column.ground_level(ground_m))
    };
    for (cell, _) in clearable_cells {
        clear_departed_object(marks, cell, column, ground_m, is_floor_seen_free);
    }
}

/// Clears the upper voxels of something that stood on the floor, once its foot has gone. Often no
/// ray crosses them: a 3D lidar has few rings, and a camera reports nothing for a ray into open
/// space. An overhang in the same cell stays marked. `ground_m` is relative to the sensor.
fn clear_departed_object(
    marks: &mut Marks,
    cell: Cell,
    column: Column,
    ground_m: f32,
    is_floor_seen_free: impl Fn(Cell) -> bool,
) {
    let Some(mark) = marks.get(cell) else {
        return;
    };
    let is_foot = |neighbour: &Mark| has_voxel(neighbour, column.ground_level(ground_m));
    if !mark.stands_on_floor
        || marks.is_in_sight(mark)
        || marks.around(cell).any(is_foot)
        || !is_floor_seen_free(cell)
    {
        return;
    }
    let mut cleared = u64::MAX;
    if mark.overhang_from_m.is_finite() {
        let overhang_level = column.level_of(Vector3::z() * (ground_m + mark.overhang_from_m));
        cleared = (1 << overhang_level) - 1;
    }
    clear_voxels(marks, cell, cleared, column);
}

fn clear_voxels(marks: &mut Marks, cell: Cell, cleared: u64, column: Column) {
    marks.weaken(cell, |evidence| match evidence {
        Evidence::Voxels { all, .. } if *all & !cleared != 0 => {
            *all &= !cleared;
            let is_lethal = column.is_lethal(*all);
            Remainder::Mark { is_lethal }
        }
        _ => Remainder::Nothing,
    });
}

fn has_voxel(mark: &Mark, level: usize) -> bool {
    matches!(mark.evidence, Evidence::Voxels { all, .. } if all & 1 << level != 0)
}

/// The marked cells within the clearing range, each with its voxels that no sensor still sees.
fn clearable_voxels(marks: &Marks, raytracer: &Raytracer) -> Vec<(Cell, u64)> {
    let mut clearable = Vec::new();
    for (cell, mark) in marks.iter() {
        if let Evidence::Voxels { all, latest } = mark.evidence
            && raytracer.can_reach(cell)
        {
            let in_sight = if marks.is_in_sight(mark) { latest } else { 0 };
            if all & !in_sight != 0 {
                clearable.push((cell, all & !in_sight));
            }
        }
    }
    clearable
}
