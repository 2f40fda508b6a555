//! What the engine has been told about the world, and since when it could have known it.

use std::collections::VecDeque;

use nalgebra::{Rotation2, Vector3};

use crate::sim::camera::{CAMERA_HEIGHT, FLOOR_MARGIN};
use crate::sim::floor::Floor;
use crate::sim::geometry::{CELL, Cell, SimPose, Xy, cell_of};
use crate::sim::lidar::{Beam, beam_direction, lidar_position};
use crate::sim::mission::{MARKING_RANGE, Mission, Trouble};

/// A hit must be this far inside a limit of range to count as certainly marked.
const RANGE_MARGIN: f64 = 0.01;
/// Of neighbouring hits that are closer together than this, only one is kept.
const MIN_HIT_SPACING: f64 = 0.02;
/// Sightings are kept for this many seconds.
const SIGHTING_HISTORY: f64 = 5.0;

/// The hits of one sensor message that the engine must have marked.
pub struct Sighting {
    /// When the engine had both the message and its transform.
    pub time: f64,
    /// Where the engine must have put the hits, given the pose that it was told.
    pub hits: Vec<Xy>,
}

/// A hit where the engine must have put it, and the cell that the ray really hit.
type Hit = (Xy, Option<Cell>);

pub struct Knowledge<'a> {
    mission: &'a Mission,
    /// A hit that is nearer than this to the footprint, or to the disc's centre, is not counted.
    /// The engine takes the hits inside the padding to be parts of the robot.
    blind_distance: f64,
    /// For each cell, since when it has been solid on the map, or seen by a sensor.
    known_since: Vec<f64>,
    /// For each cell, since when it has been solid on the map.
    mapped_since: Vec<f64>,
    lidar_sightings: VecDeque<Sighting>,
    camera_sightings: VecDeque<Sighting>,
}

impl<'a> Knowledge<'a> {
    /// `min_clearance` is the judge's own, and is explained there.
    pub fn new(mission: &'a Mission, min_clearance: f64) -> Self {
        let cell_count = mission.building.cells().count();
        // The planner pads a footprint with a square, so the padding is wider at the corners.
        let corner_margin = if mission.chassis.has_footprint() {
            0.09
        } else {
            0.0
        };
        let mut knowledge = Self {
            mission,
            blind_distance: min_clearance + 1.5 * CELL + 0.03 + corner_margin,
            known_since: vec![f64::INFINITY; cell_count],
            mapped_since: vec![f64::INFINITY; cell_count],
            lidar_sightings: VecDeque::new(),
            camera_sightings: VecDeque::new(),
        };
        if !mission.has(Trouble::Slam) {
            knowledge.add_map(0.0, &mission.building);
        }
        knowledge
    }

    /// Since when a cell has been on the map or seen. It is `None` for a cell beyond the edge.
    pub fn known_since(&self, cell: Cell) -> Option<f64> {
        Some(self.known_since[self.mission.building.index(cell)?])
    }

    /// Whether the map had a wall at this point by that time.
    pub fn was_mapped_by(&self, time: f64, point: Xy) -> bool {
        let index = self.mission.building.index(cell_of(point));
        index.is_some_and(|index| self.mapped_since[index] <= time)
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

    /// The engine has been told to forget its marks.
    pub fn clear_marks(&mut self) {
        self.keep_only(&self.mission.building);
        self.forget_sightings();
    }

    pub fn forget_sightings(&mut self) {
        self.lidar_sightings.clear();
        self.camera_sightings.clear();
    }

    /// The engine now has a scan, and the pose at which it believes that the scan was taken.
    pub fn add_scan(&mut self, time: f64, believed_pose: SimPose, beams: &[Beam]) {
        let lidar = lidar_position(believed_pose);
        let hits = beams
            .iter()
            .enumerate()
            .filter(|(_, beam)| beam.range < MARKING_RANGE - RANGE_MARGIN)
            .map(|(index, beam)| {
                let point = lidar + beam_direction(believed_pose, index) * beam.range;
                (point, beam.cell)
            });
        let sighting = self.add_hits(time, believed_pose, hits);
        push_sighting(&mut self.lidar_sightings, sighting);
    }

    /// Like `add_scan`, for a depth image. It was taken from `true_pose` in `floor`.
    pub fn add_image(
        &mut self,
        time: f64,
        true_pose: SimPose,
        believed_pose: SimPose,
        points: &[Vector3<f64>],
        floor: &Floor,
    ) {
        let to_map = |pose: SimPose, point: &Vector3<f64>| {
            pose.position + Rotation2::new(pose.yaw) * point.xy()
        };
        let hits = points
            .iter()
            .filter(|point| point.norm() < MARKING_RANGE - RANGE_MARGIN)
            .filter(|point| CAMERA_HEIGHT + point.z > FLOOR_MARGIN + 0.001)
            .map(|point| {
                let true_cell = cell_of(to_map(true_pose, point));
                let solid_cell = floor.is_solid(true_cell).then_some(true_cell);
                (to_map(believed_pose, point), solid_cell)
            });
        let sighting = self.add_hits(time, believed_pose, hits);
        push_sighting(&mut self.camera_sightings, sighting);
    }

    fn add_hits(&mut self, time: f64, robot: SimPose, hits: impl Iterator<Item = Hit>) -> Sighting {
        let squared_distance = self.mission.chassis.squared_distance_from(robot);
        let mut kept_hits: Vec<Xy> = Vec::new();
        for (point, cell) in hits {
            if squared_distance(point).sqrt() <= self.blind_distance {
                continue;
            }
            let is_apart = |last: &Xy| (last - point).norm() > MIN_HIT_SPACING;
            if kept_hits.last().is_none_or(is_apart) {
                kept_hits.push(point);
            }
            if let Some(index) = cell.and_then(|cell| self.mission.building.index(cell)) {
                self.known_since[index] = self.known_since[index].min(time);
            }
        }
        Sighting {
            time,
            hits: kept_hits,
        }
    }
}

fn push_sighting(sightings: &mut VecDeque<Sighting>, new: Sighting) {
    sightings.retain(|old| old.time > new.time - SIGHTING_HISTORY);
    sightings.push_back(new);
}
