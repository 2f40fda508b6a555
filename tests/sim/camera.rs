//! A depth camera that looks ahead and down, and sees what is too low or too high for the lidar.

use nalgebra::Vector3;

use super::floor::{Xy, heading};
use super::robot::Placement;
use super::scene::{Scene, hit_on_person};

/// Above the robot's centre.
pub const CAMERA_HEIGHT: f64 = 0.45;
/// Hits below this are taken for the floor.
pub const FLOOR_MARGIN: f64 = 0.05;
const RANGE: f64 = 4.0;
const COLUMNS: u32 = 40;
const ROWS: u32 = 20;

/// Each hit from the camera, with x ahead, y to the left and z up.
pub fn look(scene: &Scene, robot: Placement) -> Vec<Vector3<f64>> {
    let slopes: Vec<f64> = (0..ROWS)
        .map(|row| {
            (2.0 - 62.0 * (f64::from(row) / f64::from(ROWS - 1)).powf(1.3))
                .to_radians()
                .tan()
        })
        .collect();
    let mut points = Vec::new();
    for bearing in (0..COLUMNS)
        .map(|column| (86.0 * f64::from(column) / f64::from(COLUMNS - 1) - 43.0).to_radians())
    {
        let way = heading(robot.yaw + bearing);
        let wall = scene
            .at_lidar_height
            .cast(robot.at, way, RANGE, |_| ())
            .map_or(f64::INFINITY, |(_, range)| range);
        let tall = scene
            .people()
            .filter_map(|person| hit_on_person(robot.at, way, person))
            .fold(wall, f64::min);
        let crossed: Vec<_> = scene
            .low_and_overhanging()
            .filter_map(|o| Some((o.area.crossing(robot.at, way)?, o.heights)))
            .collect();
        for &slope in &slopes {
            let reaches = |height: f64| (height - CAMERA_HEIGHT) / slope;
            let floor = if slope < 0.0 {
                reaches(0.0)
            } else {
                f64::INFINITY
            };
            let enters = |&([near, far], [low, high]): &([f64; 2], [f64; 2])| {
                let first = near.max(reaches(low).min(reaches(high)));
                (first <= far.min(reaches(low).max(reaches(high)))).then_some(first)
            };
            let distance = crossed
                .iter()
                .filter_map(enters)
                .fold(tall.min(floor), f64::min);
            let flat: Xy = heading(bearing) * distance;
            points.extend((distance <= RANGE).then(|| flat.push(slope * distance)));
        }
    }
    points
}
