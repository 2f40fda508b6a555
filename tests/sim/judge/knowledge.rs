//! What the engine has been told about the world, and since when it could have known it.

use std::collections::VecDeque;

use nalgebra::Rotation2;

use super::silence::MAX_PERIOD;
use crate::sim::camera::{CAMERA_HEIGHT, FLOOR_MARGIN, Pixel};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, CELL, SimPose, Xy, cell_of, centre};
use crate::sim::lidar::{Beam, beam_direction, lidar_position};
use crate::sim::mission::{MARKING_RANGE, Mission, Trouble};

/// Every hit that is more than this many metres outside the robot's bare body counts as seen.
const MIN_DISTANCE_FROM_BODY: f64 = 0.03;
/// Where the planner has to find the floor by itself, it must mark a hit this high above it.
const MIN_OBJECT_HEIGHT: f64 = 0.1;
/// A hit must be this far inside a limit of range or height to count as certainly marked.
const LIMIT_MARGIN: f64 = 0.01;
/// Of neighbouring hits that are closer together than this, only one is kept.
const MIN_HIT_SPACING: f64 = 0.02;
/// Sightings are kept for this many seconds.
const SIGHTING_HISTORY: f64 = 6.0;

/// The hits of one sensor message that the engine must have marked.
pub struct Sighting {
    /// When the engine had both the message and its transform.
    pub time: f64,
    /// Where the engine was told that the robot was.
    pub robot: Xy,
    /// Where the engine must have put the hits, given the pose that it was told.
    pub hits: Vec<Xy>,
}

/// Where the rays of one scan really hit people and other robots.
struct MovingHits {
    time: f64,
    positions: Vec<Xy>,
}

struct Hit {
    /// Where the engine must have put the hit.
    believed_position: Xy,
    true_position: Xy,
}

pub struct Knowledge<'a> {
    mission: &'a Mission,
    /// For each cell, since when it has been solid on the map, or in a sensor's view.
    known_since: Vec<f64>,
    /// For each cell, since when it has been solid on the map.
    mapped_since: Vec<f64>,
    lidar_sightings: VecDeque<Sighting>,
    camera_sightings: VecDeque<Sighting>,
    moving_hits: VecDeque<MovingHits>,
}

impl<'a> Knowledge<'a> {
    pub fn new(mission: &'a Mission) -> Self {
        let cell_count = mission.building.cells().count();
        let mut knowledge = Self {
            mission,
            known_since: vec![f64::INFINITY; cell_count],
            mapped_since: vec![f64::INFINITY; cell_count],
            lidar_sightings: VecDeque::new(),
            camera_sightings: VecDeque::new(),
            moving_hits: VecDeque::new(),
        };
        if !mission.has(Trouble::Slam) {
            knowledge.add_map(0.0, &mission.building);
        }
        knowledge
    }

    /// Since when the cell at this point has been on the map, or in a sensor's view. The time is
    /// infinite if it has been neither. The edge of the building is always known.
    pub fn known_since(&self, point: Xy) -> f64 {
        let index = self.mission.building.index(cell_of(point));
        index.map_or(0.0, |index| self.known_since[index])
    }

    /// Whether the map had a wall at this point by that time.
    pub fn was_mapped_by(&self, time: f64, point: Xy) -> bool {
        let index = self.mission.building.index(cell_of(point));
        index.is_some_and(|index| self.mapped_since[index] <= time)
    }

    /// Where the last scan that the engine had by that time really hit people and other robots.
    pub fn moving_hits_by(&self, time: f64) -> &[Xy] {
        let last = self.moving_hits.iter().rfind(|hits| hits.time <= time);
        last.map_or(&[], |hits| &hits.positions)
    }

    /// Whether scans were arriving at that time, together with their transforms.
    pub fn has_fresh_scan_at(&self, time: f64) -> bool {
        let mut scan_times = self.moving_hits.iter().map(|hits| hits.time);
        scan_times.any(|scan_time| (time - MAX_PERIOD..=time).contains(&scan_time))
    }

    /// The recent sightings of each sensor, from the oldest to the newest.
    pub fn sightings(&self) -> [&VecDeque<Sighting>; 2] {
        [&self.lidar_sightings, &self.camera_sightings]
    }

    /// The engine has been sent a map. It shows the building's walls wherever `explored` is solid.
    pub fn add_map(&mut self, time: f64, explored: &Floor) {
        for (index, cell) in explored.cells().enumerate() {
            if explored.is_solid(cell) && self.mission.building.is_solid(cell) {
                self.known_since[index] = self.known_since[index].min(time);
                self.mapped_since[index] = self.mapped_since[index].min(time);
            }
        }
    }

    /// Forgets every cell that is not solid in `floor`.
    pub fn keep_only(&mut self, floor: &Floor) {
        for (index, cell) in floor.cells().enumerate() {
            if !floor.is_solid(cell) {
                self.known_since[index] = f64::INFINITY;
            }
        }
    }

    /// The marks have been cleared on request. An obstacle that is out of the sensors' range has to
    /// be seen anew. One that is nearer stays known, because the robot may not see it again.
    pub fn forget_distant_obstacles(&mut self, robot: Xy) {
        for (index, cell) in self.mission.building.cells().enumerate() {
            if self.known_since[index].is_finite() && (centre(cell) - robot).norm() > MARKING_RANGE
            {
                self.known_since[index] = self.mapped_since[index];
            }
        }
    }

    /// The engine need no longer have the marks of the earlier messages.
    pub fn forget_sightings(&mut self) {
        self.lidar_sightings.clear();
        self.camera_sightings.clear();
    }

    /// The engine now has a scan of `world`, and the pose at which it believes that it was taken.
    pub fn add_scan(&mut self, time: f64, believed_pose: SimPose, beams: &[Beam], world: &Floor) {
        let lidar = lidar_position(believed_pose);
        let mut hits = Vec::new();
        for (index, beam) in beams.iter().enumerate() {
            if let Some(true_position) = beam.true_position
                && beam.range < MARKING_RANGE - LIMIT_MARGIN
            {
                hits.push(Hit {
                    believed_position: lidar + beam_direction(believed_pose, index) * beam.range,
                    true_position,
                });
            }
        }
        let (sighting, positions) = self.add_hits(time, believed_pose, &hits, world);
        push_sighting(&mut self.lidar_sightings, sighting);
        self.moving_hits
            .retain(|old| old.time > time - SIGHTING_HISTORY);
        self.moving_hits.push_back(MovingHits { time, positions });
    }

    /// Like `add_scan`, for a depth image.
    pub fn add_image(&mut self, time: f64, believed_pose: SimPose, image: &[Pixel], world: &Floor) {
        let has_height_limit = self.mission.has_param("camera.min_obstacle_height");
        let is_above_floor = |pixel: &&Pixel| {
            if has_height_limit {
                CAMERA_HEIGHT + pixel.point.z > FLOOR_MARGIN + LIMIT_MARGIN
            } else {
                pixel.true_height >= MIN_OBJECT_HEIGHT
            }
        };
        let rotation = Rotation2::new(believed_pose.yaw);
        let hits: Vec<Hit> = image
            .iter()
            .filter(|pixel| pixel.point.norm() < MARKING_RANGE - LIMIT_MARGIN)
            .filter(is_above_floor)
            .map(|pixel| Hit {
                believed_position: believed_pose.position + rotation * pixel.point.xy(),
                true_position: pixel.true_position,
            })
            .collect();
        let (sighting, _) = self.add_hits(time, believed_pose, &hits, world);
        push_sighting(&mut self.camera_sightings, sighting);
    }

    /// Returns the sighting, and the true positions of those hits that are on nothing fixed.
    fn add_hits(
        &mut self,
        time: f64,
        robot: SimPose,
        hits: &[Hit],
        world: &Floor,
    ) -> (Sighting, Vec<Xy>) {
        let distance_from_body = self.mission.chassis.distance_from(robot);
        let mut kept_hits: Vec<Xy> = Vec::new();
        let mut moving_hits = Vec::new();
        for hit in hits {
            let point = hit.believed_position;
            let is_apart = |last: &Xy| (last - point).norm() > MIN_HIT_SPACING;
            if distance_from_body(point) <= MIN_DISTANCE_FROM_BODY
                || !kept_hits.last().is_none_or(is_apart)
            {
                continue;
            }
            kept_hits.push(point);
            if !self.note_in_view(time, hit.true_position, world) {
                moving_hits.push(hit.true_position);
            }
        }
        let sighting = Sighting {
            time,
            robot: robot.position,
            hits: kept_hits,
        };
        (sighting, moving_hits)
    }

    /// The solid cells next to the end of a ray have been in view. Returns false if there are none.
    fn note_in_view(&mut self, time: f64, end_of_ray: Xy, world: &Floor) -> bool {
        let mut has_solid_cell = false;
        for corner in Area::square_around(end_of_ray, CELL).corners() {
            let cell = cell_of(corner);
            if world.is_solid(cell) {
                has_solid_cell = true;
                if let Some(index) = self.mission.building.index(cell) {
                    self.known_since[index] = self.known_since[index].min(time);
                }
            }
        }
        has_solid_cell
    }
}

fn push_sighting(sightings: &mut VecDeque<Sighting>, new: Sighting) {
    sightings.retain(|old| old.time > new.time - SIGHTING_HISTORY);
    sightings.push_back(new);
}
