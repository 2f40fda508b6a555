//! Finds the rays of an observation that cross a cell, and their heights there.
//!
//! A cloud has far more rays than there are marks that it could clear. So instead of tracing every
//! ray, a layer with heights asks about each of those marks.

use nalgebra::{Rotation2, Vector2, Vector3};

use super::occlusion::{SECTORS, sector_of, sectors_around};
use super::raytracer::Raytracer;
use crate::grid::Cell;

/// A ray stops clearing this many cells before its hit.
const STOP_SHORT_CELLS: f32 = 2.0;

/// Where the ground is removed, a ray must pass below this height to clear an object on the ground.
/// A higher ray may have passed over an object of 0.10 m that is too near to be in view.
pub(super) const LOW_RAY_HEIGHT_M: f32 = 0.09;

/// Where the ground is removed, a hit below this height is on an object that stands on the ground.
/// A sensor that has not moved since that hit clears it with any ray below this height.
pub(super) const LOW_OBJECT_HEIGHT_M: f32 = 0.2;

/// The part of a ray that may clear. Its ranges are horizontal.
#[derive(Clone, Copy)]
struct Ray {
    /// A unit vector along the grid's axes.
    direction: Vector2<f32>,
    min_range_m: f32,
    max_range_m: f32,
    slope: f32,
}

pub(super) struct RayFan<'a> {
    raytracer: &'a Raytracer<'a>,
    grid_from_map: Rotation2<f32>,
    /// The rays of each sector around the sensor, with the longest first.
    sectors: Vec<Vec<Ray>>,
}

impl<'a> RayFan<'a> {
    pub fn new(raytracer: &'a Raytracer<'a>) -> Self {
        let mut fan = Self {
            raytracer,
            grid_from_map: Rotation2::new(-raytracer.geometry.origin().yaw as f32),
            sectors: vec![Vec::new(); SECTORS],
        };
        let observation = raytracer.filter.observation;
        let stop_short_m = STOP_SHORT_CELLS * raytracer.geometry.resolution() as f32;
        for &hit in &observation.hits {
            fan.add(
                hit,
                raytracer.min_clearing_range_with_echo_m(),
                stop_short_m,
            );
        }
        for &miss in &observation.misses {
            fan.add(miss, raytracer.min_clearing_range_without_echo_m(), 0.0);
        }
        for rays in &mut fan.sectors {
            rays.sort_unstable_by(|a, b| b.max_range_m.total_cmp(&a.max_range_m));
        }
        fan
    }

    fn add(&mut self, ray: Vector3<f32>, min_range_m: f32, stop_short_m: f32) {
        let max_length_m = self.raytracer.filter.source.clearing_range.max as f32;
        let length_m = ray.norm();
        let fraction = (length_m - stop_short_m).min(max_length_m) / length_m;
        let range_m = ray.xy().norm();
        if fraction * range_m > min_range_m {
            self.sectors[sector_of(ray.xy())].push(Ray {
                direction: self.grid_from_map * ray.xy() / range_m,
                min_range_m,
                max_range_m: fraction * range_m,
                slope: ray.z / range_m,
            });
        }
    }

    /// The height above the sensor of each ray that crosses a cell, at the cell's centre.
    pub fn heights_in(&self, cell: Cell) -> impl Iterator<Item = f32> {
        let half_cell_m = self.raytracer.geometry.resolution() as f32 / 2.0;
        let offset = self.raytracer.ray_to(cell);
        let range_m = offset.norm();
        let centre = self.grid_from_map * offset;
        let crosses_cell = move |ray: &&Ray| {
            let half_width_m = half_cell_m * ray.direction.abs().sum();
            ray.direction.perp(&centre).abs() <= half_width_m
                && ray.min_range_m <= range_m + half_cell_m
        };
        // This angle is always wider than the cell appears from the sensor.
        let half_angle = 2.0 * half_cell_m / range_m;
        sectors_around(offset, half_angle)
            .flat_map(move |sector| {
                let rays = self.sectors[sector].iter();
                rays.take_while(move |ray| ray.max_range_m >= range_m - half_cell_m)
            })
            .filter(crosses_cell)
            .map(move |ray| ray.slope * range_m)
    }
}
