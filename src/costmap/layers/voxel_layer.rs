//! A layer of columns, as Nav2's `VoxelLayer`: a ray clears only at its own height.

use std::cell::OnceCell;

use nalgebra::{Vector2, Vector3};
use rustc_hash::FxHashMap;

use super::marks::{Evidence, Marks};
use super::occlusion::Occlusion;
use super::raytracer::Raytracer;
use crate::grid::Cell;
use crate::params::VoxelConfig;

/// A ray stops this many cells short of its hit.
const SHORT_BY: f32 = 2.0;

/// `has_mark` is a quicker first answer than the hash map's, for the many cells under the rays.
pub(super) fn observe(
    marks: &mut Marks,
    view: &Raytracer,
    column: VoxelConfig,
    has_mark: impl Fn(Cell) -> bool,
) {
    let seen = view.marking.seen;
    let height_in_voxels =
        |ray| ((seen.height_of(ray) - column.origin_z) / column.z_resolution) as f32;
    // What is below the column goes into its lowest voxel.
    let level = |ray| (height_in_voxels(ray) as usize).min(column.z_voxels - 1);
    let is_lethal = |all: u64| all.count_ones() as usize > column.mark_threshold;

    for hit in view.marking.obstacles() {
        let (Some(cell), bit) = (view.cell_of(hit), 1 << level(hit)) else {
            continue;
        };
        marks.hit(cell, seen.end_of(hit), |old, is_again| {
            let (all, latest) = if let Some(Evidence::Voxel { all, latest }) = old {
                (all, latest)
            } else {
                (0, 0)
            };
            (
                Evidence::Voxel {
                    all: all | bit,
                    latest: if is_again { latest | bit } else { bit },
                },
                is_lethal(all | bit),
            )
        });
    }

    let (eye, shadows) = (
        height_in_voxels(Vector3::zeros()),
        vec![OnceCell::<Occlusion>::new(); column.z_voxels],
    );
    for Fan { reach, rises } in fans(view, column, eye) {
        let length = reach.norm();
        view.cross(reach, |cell| {
            let Some(mark) = has_mark(cell).then(|| marks.get(cell)).flatten() else {
                return;
            };
            let Evidence::Voxel { all, latest } = mark.evidence else {
                return;
            };
            let stale = if marks.is_in_sight(mark) {
                all & !latest
            } else {
                all
            };
            if stale == 0 {
                return;
            }
            let share = (view.towards(cell).norm() / length).min(1.0);
            let crossed = rises
                .iter()
                .map(|rise| eye + rise * share)
                .filter(|z| (0.0..64.0).contains(z));
            let crossed = crossed.fold(0u64, |bits, z| bits | 1 << z as u32) & stale;
            let is_hidden = |z: usize| {
                view.is_in(
                    shadows[z].get_or_init(|| view.shadows(|hit| level(hit) == z)),
                    cell,
                )
            };
            let cleared = (0..column.z_voxels).filter(|&z| crossed >> z & 1 == 1 && !is_hidden(z));
            let left = cleared.fold(all, |left, z| left & !(1 << z));
            marks.weaken(cell, |evidence| {
                *evidence = Evidence::Voxel { all: left, latest };
                (left != 0).then(|| is_lethal(left))
            });
        });
    }
}

/// Rays that end in one cell. They share one walk, since from above they are the same.
struct Fan {
    reach: Vector2<f32>,
    /// How far each ends above the sensor, in voxels.
    rises: Vec<f32>,
}

fn fans(view: &Raytracer, column: VoxelConfig, eye: f32) -> Vec<Fan> {
    let (seen, source, cell_size) = (
        view.marking.seen,
        view.marking.source,
        view.geometry.resolution() as f32,
    );
    let rays = seen
        .hits
        .iter()
        .map(|hit| (hit, SHORT_BY * cell_size))
        .chain(seen.misses.iter().map(|miss| (miss, 0.0)));
    let mut fans: FxHashMap<[i32; 2], Fan> = FxHashMap::default();
    for (ray, short_by) in rays.filter(|_| source.clearing) {
        let (length, rise) = (ray.norm(), ray.z / column.z_resolution as f32);
        // Beyond the column's top or bottom there is nothing to clear.
        let leaves_at = (if rise > 0.0 {
            column.z_voxels as f32 - eye
        } else {
            eye
        } / rise.abs())
        .min(1.0);
        let share =
            ((length - short_by).min(source.clearing_range.max as f32) / length).min(leaves_at);
        if share > 0.0 {
            let reach = ray.xy() * share;
            let fan = fans
                .entry((reach / cell_size).map(|v| v as i32).into())
                .or_insert(Fan {
                    reach,
                    rises: Vec::new(),
                });
            // Its height is taken at the end of the fan's first ray, which is within a cell of its own.
            fan.rises.push(rise * fan.reach.norm() / ray.xy().norm());
        }
    }
    fans.into_values().collect()
}
