//! A simulated 2D lidar, whose beams go once around the robot. They never hit the floor.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::geometry::{SimPose, Xy, direction, noise};
use super::scene::Scene;

pub const BEAMS: usize = 360;
pub const LIDAR_RANGE: f64 = 5.0;
/// How far the lidar is in front of the robot's origin.
pub const LIDAR_OFFSET: f64 = 0.08;
pub const LIDAR_HEIGHT: f64 = 0.2;
const RANGE_NOISE: f64 = 0.01;
/// A lidar that sends 0 for no echo also loses this fraction of its echoes.
const LOST_ECHO_PROBABILITY: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Beam {
    /// The range that the lidar reports. Without an echo it is infinite, or 0 for some lidars.
    pub range: f64,
    /// Where the beam really ended. It is `None` if there was no echo.
    pub true_position: Option<Xy>,
}

pub fn lidar_position(robot: SimPose) -> Xy {
    robot.position + direction(robot.yaw) * LIDAR_OFFSET
}

pub fn beam_direction(robot: SimPose, beam: usize) -> Xy {
    direction(robot.yaw + TAU * beam as f64 / BEAMS as f64)
}

/// With `sends_zeros`, a beam with no echo has the range 0.
pub fn scan(scene: &Scene, robot: SimPose, sends_zeros: bool, rng: &mut Rng) -> Vec<Beam> {
    let origin = lidar_position(robot);
    let no_echo = Beam {
        range: if sends_zeros { 0.0 } else { f64::INFINITY },
        true_position: None,
    };
    let measure = |index| {
        let direction = beam_direction(robot, index);
        let is_lost = sends_zeros && rng.f64() < LOST_ECHO_PROBABILITY;
        match scene.distance_at_lidar_height(origin, direction, LIDAR_RANGE) {
            Some(distance) if !is_lost => Beam {
                range: distance + noise(rng, RANGE_NOISE),
                true_position: Some(origin + direction * distance),
            },
            _ => no_echo,
        }
    };
    (0..BEAMS).map(measure).collect()
}
