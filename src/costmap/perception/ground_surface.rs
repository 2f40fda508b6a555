//! The ground that one cloud shows, as a profile for each sector around its sensor.

use nalgebra::{Vector2, Vector3};

use super::ground_profile::{GroundProfile, Prior};
use super::polar_grid::{LowPoint, PolarGrid, SECTORS};
use crate::costmap::Observation;
use crate::grid::Point;

/// A surface describes the ground for this many seconds after its cloud.
const MAX_AGE_S: f64 = 1.0;
/// Where a sector has seen no ground, it takes the height from a sector up to this far away.
const FILL_FROM_SECTORS: usize = 3;

/// Heights are measured from the plane of the floor under the robot.
pub(super) struct GroundSurface {
    time_s: f64,
    sensor: Point,
    grid: PolarGrid,
    profiles: Vec<GroundProfile>,
}

impl GroundSurface {
    /// Follows the ground through each sector of a cloud.
    ///
    /// A sector may show the landing above a ramp without the ramp, which is hidden, beside the
    /// view or too near. So a sector also accepts what its neighbours, or the `previous` cloud of
    /// the same sensor, have found to be ground.
    pub fn find(
        cloud: &Observation,
        grid: PolarGrid,
        sectors: &[Vec<LowPoint>],
        previous: Option<&Self>,
    ) -> Self {
        let previous = previous.filter(|previous| previous.is_recent(cloud));
        let earlier_finding = |point: &LowPoint| {
            let Some(previous) = previous else {
                return Prior::Unknown;
            };
            let (profile, range_m) = previous.locate(cloud.end_of(point.offset.push(0.0)));
            if profile.has_obstacle_top(range_m, point.height_m) {
                Prior::ObstacleTop
            } else if profile.contains(range_m, point.height_m) {
                Prior::Ground
            } else {
                Prior::Unknown
            }
        };
        let robot = Vector2::new(cloud.robot.x, cloud.robot.y) - cloud.origin.coords.xy();
        let mut profiles = vec![GroundProfile::default(); SECTORS];
        // One sweep in each direction lets what a sector has found spread both ways.
        for sector in (0..SECTORS).chain((0..SECTORS).rev()) {
            let prior = |point: &LowPoint| {
                let is_ground_in =
                    |index: usize| profiles[index].contains(point.range_m, point.height_m);
                match earlier_finding(point) {
                    Prior::Unknown if neighbours_of(sector, 1).any(is_ground_in) => Prior::Ground,
                    finding => finding,
                }
            };
            profiles[sector] = GroundProfile::follow(&sectors[sector], robot.cast(), prior);
        }
        Self {
            time_s: cloud.time,
            sensor: cloud.end_of(Vector3::zeros()),
            grid,
            profiles,
        }
    }

    /// Whether the surface still describes the ground at the time of an observation.
    pub fn is_recent(&self, observation: &Observation) -> bool {
        (observation.time - self.time_s).abs() <= MAX_AGE_S
    }

    /// The height of the ground at a point of the map. `None` if the cloud showed no ground there.
    pub fn seen_height_at(&self, point: Point) -> Option<f32> {
        let (profile, range_m) = self.locate(point);
        profile.seen_height_at(range_m)
    }

    /// The profile that runs through a point of the map, and the point's range.
    fn locate(&self, point: Point) -> (&GroundProfile, f32) {
        let offset = Vector2::new(point.x - self.sensor.x, point.y - self.sensor.y).cast::<f32>();
        let sector = self.grid.bin_of(offset.x, offset.y) as usize / self.grid.bins_per_sector;
        (&self.profiles[sector], offset.norm())
    }

    /// The height of the ground in a sector. At the edge of the view, it may be a neighbour's.
    fn height_in(&self, sector: usize, range_m: f32) -> f32 {
        std::iter::once(sector)
            .chain((1..=FILL_FROM_SECTORS).flat_map(|distance| neighbours_of(sector, distance)))
            .find_map(|index| self.profiles[index].seen_height_at(range_m))
            .unwrap_or_else(|| self.profiles[sector].height_at(range_m))
    }

    /// Lowers each hit by the rise of the ground under it, so that the ground becomes level. `bins`
    /// holds the bin of each hit, and `gradient` is that of the floor under the robot.
    pub fn flatten(&self, hits: &mut [Vector3<f32>], bins: &[u32], gradient: Vector2<f32>) {
        let mut heights = Vec::new();
        for sector in 0..SECTORS {
            let ranges = self.grid.bin_ranges_m();
            heights.extend(ranges.map(|range_m| self.height_in(sector, range_m)));
        }
        for (hit, &bin) in hits.iter_mut().zip(bins) {
            hit.z -= heights[bin as usize] + gradient.x * hit.x + gradient.y * hit.y;
        }
    }
}

/// The two sectors that are `distance` sectors away.
fn neighbours_of(sector: usize, distance: usize) -> impl Iterator<Item = usize> {
    [
        (sector + distance) % SECTORS,
        (sector + SECTORS - distance) % SECTORS,
    ]
    .into_iter()
}
