//! A simulated depth camera. It looks ahead and down, and sees what the lidar's plane misses.

use fastrand::Rng;
use nalgebra::Vector3;

use super::geometry::{SimPose, Xy, direction, noise};
use super::scene::{Scene, distance_to_person};

/// The camera is this high above the robot's origin.
pub const CAMERA_HEIGHT: f64 = 0.45;
/// The camera's `min_obstacle_height`. Lower hits are taken to be the floor.
pub const FLOOR_MARGIN: f64 = 0.05;
const RANGE: f64 = 4.0;
const COLUMNS: u32 = 40;
const ROWS: u32 = 20;
/// The noise as a fraction of the distance.
const DEPTH_NOISE: f64 = 0.004;

/// The points that the camera sees, relative to it, with x ahead, y to the left and z up.
pub fn depth_image(scene: &Scene, robot: SimPose, rng: &mut Rng) -> Vec<Vector3<f64>> {
    let slopes: Vec<f64> = (0..ROWS).map(slope_of_row).collect();
    let mut points = Vec::new();
    for bearing in (0..COLUMNS).map(bearing_of_column) {
        let column = ImageColumn::new(scene, robot.position, direction(robot.yaw + bearing));
        for &slope in &slopes {
            let distance = column.distance_to_hit(slope);
            if distance <= RANGE {
                let point = (direction(bearing) * distance).push(slope * distance);
                points.push(point * (1.0 + noise(rng, DEPTH_NOISE)));
            }
        }
    }
    points
}

/// The columns span 86°.
fn bearing_of_column(column: u32) -> f64 {
    (86.0 * f64::from(column) / f64::from(COLUMNS - 1) - 43.0).to_radians()
}

/// The rows go from 2° above the horizon to 60° below it. They are closest together at the top.
fn slope_of_row(row: u32) -> f64 {
    let fraction = f64::from(row) / f64::from(ROWS - 1);
    (2.0 - 62.0 * fraction.powf(1.3)).to_radians().tan()
}

/// What lies in the vertical plane of one column of pixels. Distances are horizontal.
struct ImageColumn {
    /// The distance to the nearest wall, tall obstacle or person. These stop a ray at any height.
    distance_to_tall: f64,
    boxes: Vec<CrossedBox>,
}

/// A low or overhanging obstacle, as the plane of a column cuts it.
struct CrossedBox {
    distances: [f64; 2],
    heights: [f64; 2],
}

impl ImageColumn {
    fn new(scene: &Scene, camera: Xy, direction: Xy) -> Self {
        let wall = scene.at_lidar_height.cast_ray(camera, direction, RANGE);
        let distance_to_tall = scene
            .people()
            .filter_map(|person| distance_to_person(camera, direction, person))
            .fold(wall.map_or(f64::INFINITY, |hit| hit.distance), f64::min);
        let boxes = scene.low_and_overhanging().filter_map(|obstacle| {
            Some(CrossedBox {
                distances: obstacle.area.intersect_ray(camera, direction)?,
                heights: obstacle.heights,
            })
        });
        Self {
            distance_to_tall,
            boxes: boxes.collect(),
        }
    }

    /// The distance at which a ray with this slope first hits something.
    fn distance_to_hit(&self, slope: f64) -> f64 {
        let distance_at_height = |height: f64| (height - CAMERA_HEIGHT) / slope;
        let mut nearest = self.distance_to_tall;
        if slope < 0.0 {
            nearest = nearest.min(distance_at_height(0.0));
        }
        for crossed in &self.boxes {
            let [near, far] = crossed.distances;
            let [at_bottom, at_top] = crossed.heights.map(distance_at_height);
            let entry = near.max(at_bottom.min(at_top));
            let exit = far.min(at_bottom.max(at_top));
            if entry <= exit {
                nearest = nearest.min(entry);
            }
        }
        nearest
    }
}
