//! `Preprocessor`: the steps that an observation goes through before a layer takes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use nalgebra::Vector3;

use super::floor::{FloorEstimate, Plane};
use super::ground_surface::GroundSurface;
use super::own_parts::{OwnParts, Trail};
use super::polar_grid::{LowPoint, PolarGrid, bins_of};
use crate::costmap::{HitFilter, Observation};
use crate::grid::{Geometry, Point};
use crate::params::{DataType, MIN_HEIGHT_ABOVE_GROUND_M, Params, Source};

/// The ground is followed this far beyond the marking range, because a line needs several points.
const GROUND_BEYOND_MARKING_M: f64 = 2.5;
/// The heights in a Nav2 file count from the map's zero while the base frame is this near to it.
const MAX_BASE_FROM_MAP_ZERO_M: f64 = 0.3;

/// Holds what each source's earlier observations have shown about the floor and the robot.
#[derive(Clone, Default)]
pub(crate) struct Preprocessor {
    /// The keys are the indices of the sources.
    floors: BTreeMap<usize, FloorEstimate>,
    grounds: BTreeMap<usize, Arc<GroundSurface>>,
    own_parts: BTreeMap<usize, OwnParts>,
}

impl Preprocessor {
    /// Returns the observation as the layers take it, and the trail of the robot's own parts that
    /// it has revealed. The marks on that trail should be removed.
    pub fn process(
        &mut self,
        mut observation: Observation,
        params: &Params,
        geometry: &Geometry,
    ) -> (Observation, Trail) {
        let source = &params.layer_config().sources[observation.source];
        match source.data_type {
            DataType::PointCloud2 => self.segment_ground(&mut observation, source),
            DataType::LaserScan => self.remove_hits_on_ramps(&mut observation, params),
            DataType::Range => {}
        }
        self.measure_from_floor(&mut observation);
        if let Some(thinned) = HitFilter::new(&observation, params).thinned(geometry) {
            observation = thinned;
        }
        let trail = self.remove_own_parts(&mut observation, params);
        (observation, trail)
    }

    /// Updates the estimate of the floor. If the source removes the ground, it also makes the
    /// ground level, so that each hit has its height above the ground under it.
    fn segment_ground(&mut self, cloud: &mut Observation, source: &Source) {
        let grid = PolarGrid::reaching(source.marking_range.max + GROUND_BEYOND_MARKING_M);
        let bins = bins_of(grid, &cloud.hits);
        let mut sectors = grid.low_points(&cloud.hits, &bins);
        let base_plane = Plane {
            height_m: (cloud.base_z_under_sensor - cloud.origin.z) as f32,
            gradient: cloud.base_gradient,
        };
        measure_from(base_plane, &mut sectors);

        let estimate = self.floors.entry(cloud.source).or_default();
        estimate.update(&sectors, cloud.robot, cloud.time);
        let floor = estimate.plane(cloud.robot).unwrap_or_default();
        measure_from(floor, &mut sectors);

        let previous = self.grounds.get(&cloud.source).map(Arc::as_ref);
        let ground = GroundSurface::find(cloud, grid, &sectors, previous);
        if source.removes_ground {
            ground.flatten(&mut cloud.hits, &bins, base_plane.gradient + floor.gradient);
        }
        self.grounds.insert(cloud.source, Arc::new(ground));
    }

    /// A level lidar hits a ramp ahead, and from a ramp it hits the floor below. Where a cloud
    /// shows that a hit is on such ground, the beam counts as having hit nothing. Only a cloud that
    /// marks is used, because it will mark whatever stands there.
    fn remove_hits_on_ramps(&self, scan: &mut Observation, params: &Params) {
        let sources = &params.layer_config().sources;
        let grounds: Vec<&GroundSurface> = self
            .grounds
            .iter()
            .filter(|&(&source, ground)| sources[source].marking && ground.is_recent(scan))
            .map(|(_, ground)| ground.as_ref())
            .collect();
        if grounds.is_empty() {
            return;
        }
        let sensor_height_m = (scan.origin.z - self.floor_z(scan)) as f32;
        let margin_m = MIN_HEIGHT_ABOVE_GROUND_M as f32;
        let is_on_ramp = |hit: &Vector3<f32>| {
            let height_m = sensor_height_m + hit.z - scan.base_gradient.dot(&hit.xy());
            grounds
                .iter()
                .filter_map(|ground| ground.seen_height_at(scan.end_of(*hit)))
                .any(|rise_m| rise_m >= margin_m && (height_m - rise_m).abs() < margin_m)
        };
        let (on_ramp, others): (Vec<_>, Vec<_>) = scan.hits.iter().copied().partition(is_on_ramp);
        scan.hits = others;
        scan.misses.extend(on_ramp);
    }

    /// Changes the z of the observation's origin into its height above the floor.
    pub fn measure_from_floor(&self, observation: &mut Observation) {
        let floor_z = self.floor_z(observation);
        observation.origin.z -= floor_z;
        if observation.base_z_under_sensor.abs() <= MAX_BASE_FROM_MAP_ZERO_M {
            observation.nav2_zero_height_m = -floor_z;
        }
    }

    /// The z of the floor under the sensor, in the map's frame. It is the floor that the source
    /// itself has shown, or else one that another source has shown, or else the base frame.
    fn floor_z(&self, observation: &Observation) -> f64 {
        let own_estimate = self.floors.get(&observation.source);
        let floor = own_estimate
            .into_iter()
            .chain(self.floors.values())
            .find_map(|estimate| estimate.plane(observation.robot))
            .unwrap_or_default();
        observation.base_z_under_sensor + f64::from(floor.height_m)
    }

    fn remove_own_parts(&mut self, observation: &mut Observation, params: &Params) -> Trail {
        let filter = HitFilter::new(observation, params);
        if !filter.may_mark_own_parts() {
            return Trail::default();
        }
        let own_parts = self.own_parts.entry(observation.source).or_default();
        let trail = own_parts.update(&filter);
        let is_foreign = |hit: &Vector3<f32>| {
            !own_parts.contains(filter.in_robot_frame(observation.end_of(*hit)))
        };
        observation.hits = observation
            .hits
            .iter()
            .copied()
            .filter(is_foreign)
            .collect();
        trail
    }

    /// If the obstacle at `blocker` is a slim object within the padding, this calls
    /// `OwnParts::accept_slim_objects` for every source, and returns all of their trails.
    pub fn accept_slim_objects_as_own_parts(&mut self, blocker: Point) -> Trail {
        let mut trail = Trail::default();
        if !self
            .own_parts
            .values()
            .any(|parts| parts.has_slim_object_at(blocker))
        {
            return trail;
        }
        for own_parts in self.own_parts.values_mut() {
            trail.append(&mut own_parts.accept_slim_objects());
        }
        trail
    }
}

/// Makes the heights of the points count from a plane.
fn measure_from(plane: Plane, sectors: &mut [Vec<LowPoint>]) {
    for point in sectors.iter_mut().flatten() {
        point.height_m -= plane.height_at(point.offset);
    }
}
