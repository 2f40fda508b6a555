//! The spatio-temporal voxel layer (STVL). It traces no rays. Its voxels decay with time, and they
//! decay faster where a sensor looks and does not see them again.

use nalgebra::Vector3;

use super::marks::{Evidence, Marks, Remainder, TimedVoxel};
use super::raytracer::Raytracer;
use crate::grid::Cell;
use crate::params::{DecayModel, Frustum, StvlConfig};

pub(super) fn observe(marks: &mut Marks, raytracer: &Raytracer, config: StvlConfig) {
    mark_hits(marks, raytracer, config);
    remove_decayed_voxels(marks, raytracer, config);
}

fn mark_hits(marks: &mut Marks, raytracer: &Raytracer, config: StvlConfig) {
    let observation = raytracer.filter.observation;
    for hit in raytracer.filter.obstacle_hits() {
        let Some(cell) = raytracer.cell_of(hit) else {
            continue;
        };
        let new_voxel = TimedVoxel {
            level: (observation.height_of(hit) / config.voxel_size).floor() as i32,
            hit_time_s: observation.time,
        };
        let height_m = observation.height_of(hit);
        marks.add_hit(cell, observation.end_of(hit), height_m, |old, _| {
            let mut voxels = match old {
                Some(Evidence::TimedVoxels(voxels)) => voxels,
                _ => Vec::new(),
            };
            voxels.retain(|voxel| voxel.level != new_voxel.level);
            voxels.push(new_voxel);
            let is_lethal = voxels.len() >= config.mark_threshold;
            (Evidence::TimedVoxels(voxels), is_lethal)
        });
    }
}

fn remove_decayed_voxels(marks: &mut Marks, raytracer: &Raytracer, config: StvlConfig) {
    let cells_out_of_sight: Vec<Cell> = marks
        .cells()
        .filter(|&cell| marks.has_clearable_mark(cell))
        .collect();
    for cell in cells_out_of_sight {
        marks.weaken(cell, |evidence| {
            let Evidence::TimedVoxels(voxels) = evidence else {
                return Remainder::Nothing;
            };
            voxels.retain(|&voxel| has_time_left(voxel, cell, raytracer, config));
            if voxels.is_empty() {
                return Remainder::Nothing;
            }
            let is_lethal = voxels.len() >= config.mark_threshold;
            Remainder::Mark { is_lethal }
        });
    }
}

/// Inside the frustum of a clearing sensor, a voxel loses a further `a · age³ / 6` seconds, where
/// `a` is `decay_acceleration`.
fn has_time_left(voxel: TimedVoxel, cell: Cell, raytracer: &Raytracer, config: StvlConfig) -> bool {
    let observation = raytracer.filter.observation;
    let source = raytracer.filter.source;
    let age_s = (observation.time - voxel.hit_time_s).max(0.0);
    let time_left_s = match config.decay_model {
        DecayModel::Linear => config.lifetime - age_s,
        DecayModel::Exponential => config.lifetime * (-age_s).exp(),
        DecayModel::Persistent => config.lifetime,
    };

    let height_m = (f64::from(voxel.level) + 0.5) * config.voxel_size - observation.origin.z;
    let ray = raytracer.ray_to(cell).push(height_m as f32);
    let in_sensor_frame = observation.map_from_sensor.inverse_transform_vector(&ray);
    let acceleration = match &source.frustum {
        Some(frustum) if source.clearing && is_in_frustum(in_sensor_frame.cast(), frustum) => {
            frustum.decay_acceleration
        }
        _ => 0.0,
    };
    time_left_s >= acceleration * age_s.powi(3) / 6.0
}

/// `point` is in the sensor's frame.
fn is_in_frustum(point: Vector3<f64>, frustum: &Frustum) -> bool {
    let distance;
    let bearing;
    let vertical_offset;
    if frustum.is_lidar {
        distance = point.xy().norm();
        bearing = point.y.atan2(point.x);
        vertical_offset = point.z.abs() - frustum.vertical_padding;
    } else {
        // In a camera's optical frame, z points forwards, x to the right and y down.
        distance = point.z;
        bearing = point.x.atan2(point.z);
        vertical_offset = point.y.abs();
    }
    (frustum.distances.min..=frustum.distances.max).contains(&distance)
        && bearing.abs() <= frustum.horizontal_angle / 2.0
        && vertical_offset <= distance * (frustum.vertical_angle / 2.0).tan()
}
