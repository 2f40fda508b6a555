//! Clears marks for a lidar that sends 0 when it has no echo.
//!
//! Such a lidar sends 0 for open space, but also for glass or a black surface that it sees at an
//! angle, and now and then for no reason. So zeros clear a mark only when they have gone on for a
//! while, and the lidar is where it used to get that mark's echo.

use nalgebra::Vector3;

use super::marks::Marks;
use super::occlusion::{ANGULAR_MARGIN, SECTORS, sector_of, sectors_around};
use super::raytracer::Raytracer;
use crate::grid::Cell;

/// The zeros must be unbroken for this many seconds.
const MIN_DURATION_S: f64 = 2.0;
/// The lidar must be this near to where it had the mark's last echo.
const MAX_SENSOR_SHIFT_M: f64 = 0.15;

pub(super) fn clear_marks(marks: &mut Marks, raytracer: &Raytracer) {
    let source = raytracer.filter.source;
    let has_zeros = !raytracer.filter.observation.zeros.is_empty();
    if !has_zeros || !source.clearing || !source.inf_is_valid || source.is_from_nav2_file {
        return;
    }
    for cell in cells_behind_zeros(marks, raytracer) {
        if marks.record_zero_reading(cell) >= MIN_DURATION_S {
            marks.clear_cell(cell);
        }
    }
}

/// The cells of the marks that the source would see from here, and has a reading of 0 for.
fn cells_behind_zeros(marks: &Marks, raytracer: &Raytracer) -> Vec<Cell> {
    let observation = raytracer.filter.observation;
    let sensor = observation.end_of(Vector3::zeros());
    let mut has_zero = [false; SECTORS];
    for direction in &observation.zeros {
        has_zero[sector_of(direction.xy())] = true;
    }
    let occlusion = raytracer.occlusion(|_| true);
    let is_behind_zero = |&cell: &Cell| {
        let offset = raytracer.ray_to(cell);
        let range_m = offset.norm();
        let half_angle = raytracer.geometry.resolution() as f32 / range_m + ANGULAR_MARGIN;
        range_m >= raytracer.min_clearing_range_without_echo_m()
            && raytracer.can_reach(cell)
            && sectors_around(offset, half_angle).any(|sector| has_zero[sector])
            && !raytracer.is_occluded(cell, &occlusion)
    };
    marks
        .iter()
        .filter(|(_, mark)| mark.source == observation.source)
        .filter(|(_, mark)| mark.seen_from.distance(sensor) <= MAX_SENSOR_SHIFT_M)
        .map(|(cell, _)| cell)
        .filter(is_behind_zero)
        .collect()
}
