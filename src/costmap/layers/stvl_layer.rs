//! A layer with no rays, as the spatio-temporal voxel layer: voxels fade with time, and sooner
//! where a sensor looks and does not see them again.

use nalgebra::Vector3;

use super::marks::{Evidence, Marks};
use super::raytracer::Raytracer;
use crate::params::{Frustum, StvlConfig};

pub(super) fn observe(marks: &mut Marks, view: &Raytracer, decay: StvlConfig) {
    let (seen, source) = (view.marking.seen, view.marking.source);
    let is_lethal = |voxels: &[(i32, f64)]| voxels.len() >= decay.mark_threshold;
    for hit in view.marking.obstacles() {
        let (Some(cell), level) = (
            view.cell_of(hit),
            (seen.height_of(hit) / decay.voxel_size).floor() as i32,
        ) else {
            continue;
        };
        marks.hit(cell, seen.end_of(hit), |old, _| {
            let mut voxels = if let Some(Evidence::Timed(voxels)) = old {
                voxels
            } else {
                Vec::new()
            };
            voxels.retain(|&(other, _)| other != level);
            voxels.push((level, seen.time));
            let is_lethal = is_lethal(&voxels);
            (Evidence::Timed(voxels), is_lethal)
        });
    }

    let frustum = source.frustum.filter(|_| source.clearing);
    let is_out_of_sight = |&cell: &_| marks.get(cell).is_some_and(|mark| !marks.is_in_sight(mark));
    for cell in marks.cells().filter(is_out_of_sight).collect::<Vec<_>>() {
        let lasts = |&(level, hit_at): &(i32, f64)| {
            let (age, rise) = (
                (seen.time - hit_at).max(0.0),
                (f64::from(level) + 0.5) * decay.voxel_size - seen.origin.z,
            );
            let in_view = seen
                .map_from_sensor
                .inverse_transform_vector(&view.towards(cell).push(rise as f32));
            let hastened = frustum
                .filter(|frustum| holds(frustum, in_view.cast()))
                .map_or(0.0, |frustum| frustum.decay_acceleration);
            seconds_left(decay, age) >= hastened * age.powi(3) / 6.0
        };
        marks.weaken(cell, |evidence| {
            let Evidence::Timed(voxels) = evidence else {
                return None;
            };
            voxels.retain(lasts);
            (!voxels.is_empty()).then(|| is_lethal(voxels))
        });
    }
}

fn seconds_left(
    StvlConfig {
        lifetime, model, ..
    }: StvlConfig,
    age: f64,
) -> f64 {
    match model {
        0 => lifetime - age,
        1 => lifetime * (-age).exp(),
        _ => lifetime,
    }
}

/// `point` is in the sensor's frame.
fn holds(frustum: &Frustum, point: Vector3<f64>) -> bool {
    let (distance, bearing, rise) = if frustum.is_lidar {
        (
            point.xy().norm(),
            point.y.atan2(point.x),
            point.z.abs() - frustum.vertical_padding,
        )
    } else {
        (point.z, point.x.atan2(point.z), point.y.abs())
    };
    (frustum.distances.min..=frustum.distances.max).contains(&distance)
        && bearing.abs() <= frustum.horizontal_angle / 2.0
        && rise <= distance * (frustum.vertical_angle / 2.0).tan()
}
