//! Divides the space around a sensor into sectors and range bins, and finds the lowest surface in
//! each bin.

use multiversion::multiversion;
use nalgebra::{Vector2, Vector3};

pub(super) const SECTORS: usize = 128;
const BIN_LENGTH_M: f32 = 0.1;
/// The points up to this far above a bin's lowest are averaged. The lowest alone would lie below
/// the surface by several times the sensor's noise.
const SURFACE_THICKNESS_M: f32 = 0.05;
/// One ring of a lidar can fall into two bins. Low points that are closer than this are one point.
const MIN_SPACING_M: f32 = 0.07;
/// About this many points of a cloud are enough for those averages.
const AVERAGED_POINTS: usize = 16_000;

/// The lowest surface in one bin.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LowPoint {
    /// The horizontal offset from the sensor, and its length.
    pub offset: Vector2<f32>,
    pub range_m: f32,
    pub height_m: f32,
}

/// The bins are numbered outwards within each sector, and the sectors anticlockwise.
#[derive(Clone, Copy)]
pub(super) struct PolarGrid {
    /// The last bin of a sector takes every point that is beyond the others.
    pub bins_per_sector: usize,
}

impl PolarGrid {
    pub fn reaching(range_m: f64) -> Self {
        let bins_per_sector = (range_m as f32 / BIN_LENGTH_M) as usize + 2;
        Self { bins_per_sector }
    }

    /// The range of the middle of each bin of a sector.
    pub fn bin_ranges_m(self) -> impl Iterator<Item = f32> {
        (0..self.bins_per_sector).map(|bin| (bin as f32 + 0.5) * BIN_LENGTH_M)
    }

    /// The bin that holds a horizontal offset from the sensor.
    #[inline]
    pub fn bin_of(self, x: f32, y: f32) -> u32 {
        // The "diamond angle" rises from 0 to 4 over one turn, and is much faster than `atan2`. It
        // makes the sectors between 1.8° and 3.6° wide.
        let ratio = y / (x.abs() + y.abs() + f32::MIN_POSITIVE);
        let diamond_angle = if x < 0.0 { 3.0 - ratio } else { 1.0 + ratio };
        let sector = (diamond_angle * (SECTORS / 4) as f32).min(SECTORS as f32 - 0.5);
        let middle_of_last_bin = self.bins_per_sector as f32 - 0.5;
        let bin = ((x * x + y * y).sqrt() / BIN_LENGTH_M).min(middle_of_last_bin);
        round_down(sector) * self.bins_per_sector as u32 + round_down(bin)
    }

    /// The lowest surface of each bin that has a hit, for each sector and in order of range. `bins`
    /// holds the bin of each hit. The heights are relative to the sensor.
    pub fn low_points(self, hits: &[Vector3<f32>], bins: &[u32]) -> Vec<Vec<LowPoint>> {
        let no_hit = Vector3::new(0.0, 0.0, f32::INFINITY);
        let mut lowest = vec![no_hit; SECTORS * self.bins_per_sector];
        for (hit, &bin) in hits.iter().zip(bins) {
            if hit.z < lowest[bin as usize].z {
                lowest[bin as usize] = *hit;
            }
        }

        let mut sums: Vec<(Vector3<f32>, f32)> = lowest.iter().map(|&hit| (hit, 1.0)).collect();
        // An odd step visits every ring of a lidar, whose number of rings is a power of two.
        let step = (hits.len() / AVERAGED_POINTS) | 1;
        for (hit, &bin) in hits.iter().zip(bins).step_by(step) {
            if hit.z <= lowest[bin as usize].z + SURFACE_THICKNESS_M {
                let (sum, count) = &mut sums[bin as usize];
                *sum += hit;
                *count += 1.0;
            }
        }

        let low_point = |&(sum, count): &(Vector3<f32>, f32)| {
            let mean = sum / count;
            mean.z.is_finite().then(|| LowPoint {
                offset: mean.xy(),
                range_m: mean.xy().norm(),
                height_m: mean.z,
            })
        };
        // The last bin has no far end, so its points do not describe one place.
        let bounded_bins = ..self.bins_per_sector - 1;
        let points_of = |sector: &[(Vector3<f32>, f32)]| {
            let mut points: Vec<LowPoint> =
                sector[bounded_bins].iter().filter_map(low_point).collect();
            points.dedup_by(|farther, nearer| farther.range_m - nearer.range_m < MIN_SPACING_M);
            points
        };
        sums.chunks(self.bins_per_sector).map(points_of).collect()
    }
}

/// The bin of each hit.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn bins_of(grid: PolarGrid, hits: &[Vector3<f32>]) -> Vec<u32> {
    let mut bins = vec![0; hits.len()];
    for (bin, hit) in bins.iter_mut().zip(hits) {
        *bin = grid.bin_of(hit.x, hit.y);
    }
    bins
}

/// Rounds a number from 0 to 2^22 down, except that an odd whole number gives the one below it.
/// Unlike `as u32`, this lets a loop be vectorised.
#[inline]
fn round_down(value: f32) -> u32 {
    // In a float from 2^23 to 2^24, the low bits are the whole number that is added to 2^23.
    const TWO_TO_THE_23: f32 = 8_388_608.0;
    ((value - 0.5).max(0.0) + TWO_TO_THE_23).to_bits() - TWO_TO_THE_23.to_bits()
}
