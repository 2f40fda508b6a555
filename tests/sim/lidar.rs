//! A simulated 2D lidar, whose beams go once around the robot.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::geometry::{Cell, SimPose, Xy, direction, noise};
use super::scene::{Scene, distance_to_person};

pub const BEAMS: usize = 360;
pub const LIDAR_RANGE: f64 = 5.0;
/// How far the lidar is in front of the robot's origin.
pub const LIDAR_OFFSET: f64 = 0.08;
pub const LIDAR_HEIGHT: f64 = 0.2;
const RANGE_NOISE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Beam {
    /// This is infinite if the beam hit nothing.
    pub range: f64,
    /// The cell that was hit. It is `None` if the beam hit a person, or nothing.
    pub cell: Option<Cell>,
}

pub fn lidar_position(robot: SimPose) -> Xy {
    robot.position + direction(robot.yaw) * LIDAR_OFFSET
}

pub fn beam_direction(robot: SimPose, beam: usize) -> Xy {
    direction(robot.yaw + TAU * beam as f64 / BEAMS as f64)
}

pub fn scan(scene: &Scene, robot: SimPose, rng: &mut Rng) -> Vec<Beam> {
    let origin = lidar_position(robot);
    let people: Vec<Xy> = scene.people().collect();
    let measure = |index| {
        let direction = beam_direction(robot, index);
        let hit = scene
            .at_lidar_height
            .cast_ray(origin, direction, LIDAR_RANGE);
        let mut beam = Beam {
            range: hit.map_or(f64::INFINITY, |hit| hit.distance),
            cell: hit.map(|hit| hit.cell),
        };
        for &person in &people {
            if let Some(range) = distance_to_person(origin, direction, person)
                && range < beam.range.min(LIDAR_RANGE)
            {
                beam = Beam { range, cell: None };
            }
        }
        beam.range += noise(rng, RANGE_NOISE);
        beam
    };
    (0..BEAMS).map(measure).collect()
}
