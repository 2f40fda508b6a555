//! A simulated depth camera. It looks ahead and down, and sees the floor and what the lidar's plane
//! misses.

use fastrand::Rng;
use nalgebra::{Rotation3, Vector3};

use super::geometry::{SimPose, Xy, direction, noise};
use super::ramp::Ramp;
use super::scene::Scene;

/// The camera is this high above the robot's origin.
pub const CAMERA_HEIGHT: f64 = 0.45;
/// The camera's `min_obstacle_height`, in the missions that set one.
pub const FLOOR_MARGIN: f64 = 0.05;
const RANGE: f64 = 4.0;
const COLUMNS: u32 = 48;
const ROWS: u32 = 30;
/// The noise as a fraction of the distance.
const DEPTH_NOISE: f64 = 0.004;

/// A pixel whose ray has hit something.
#[derive(Clone, Copy)]
pub struct Pixel {
    /// The point that the camera reports, with x ahead, y to the left and z up.
    pub point: Vector3<f64>,
    /// Where the ray really ended.
    pub true_position: Xy,
    /// How high above the floor the ray really ended, in metres.
    pub true_height: f64,
}

pub fn depth_image(scene: &Scene, robot: SimPose, rng: &mut Rng) -> Vec<Pixel> {
    let ramp = &scene.mission.ramp;
    let camera_from_world = camera_orientation(scene, robot).inverse();
    // This is the normal of the plane that the camera takes to be level.
    let camera_up = camera_from_world.inverse() * Vector3::z();
    let slopes: Vec<f64> = (0..ROWS).map(slope_of_row).collect();
    let mut pixels = Vec::new();
    for bearing in (0..COLUMNS).map(bearing_of_column) {
        let direction = direction(robot.yaw + bearing);
        let column = ImageColumn::new(scene, robot.position, direction);
        let tilt = -camera_up.xy().dot(&direction) / camera_up.z;
        for slope in slopes.iter().map(|slope| slope + tilt) {
            let Some(distance) = column.distance_to_hit(slope) else {
                continue;
            };
            let ray = (direction * distance).push(slope * distance);
            let true_position = robot.position + ray.xy();
            let floor_rise = ramp.height(true_position) - ramp.height(robot.position);
            pixels.push(Pixel {
                point: camera_from_world * ray * (1.0 + noise(rng, DEPTH_NOISE)),
                true_position,
                true_height: CAMERA_HEIGHT + ray.z - floor_rise,
            });
        }
    }
    pixels
}

/// How the camera really lies in the world. TF knows neither that the robot tilts on a ramp, nor
/// that the camera is mounted crookedly.
fn camera_orientation(scene: &Scene, robot: SimPose) -> Rotation3<f64> {
    let gradient = scene.mission.ramp.gradient_under(robot.position);
    let tilt = Rotation3::new(Vector3::new(gradient.y.atan(), -gradient.x.atan(), 0.0));
    let heading = Rotation3::new(Vector3::z() * robot.yaw);
    let mounting_error = Rotation3::new(scene.mission.camera_mounting_error.push(0.0));
    tilt * heading * mounting_error
}

/// The columns span 86°.
fn bearing_of_column(column: u32) -> f64 {
    (86.0 * f64::from(column) / f64::from(COLUMNS - 1) - 43.0).to_radians()
}

/// The rows go from 8° above the horizon to 60° below it. They are closest together at the top.
fn slope_of_row(row: u32) -> f64 {
    let fraction = f64::from(row) / f64::from(ROWS - 1);
    (8.0 - 68.0 * fraction.powf(1.3)).to_radians().tan()
}

/// What lies in the vertical plane of one column of pixels. Distances are horizontal.
struct ImageColumn {
    /// The distance to the nearest wall, tall obstacle, person or robot. These stop a ray at any
    /// height. It is `None` if there is none within the camera's range.
    distance_to_tall: Option<f64>,
    /// The floor's profile up to that distance. It is straight between these points.
    floor: [FloorPoint; 4],
    /// The floor itself, and the low and overhanging obstacles.
    solids: Vec<Solid>,
}

#[derive(Clone, Copy)]
struct FloorPoint {
    distance: f64,
    /// How far the floor is below the camera there, in metres.
    depth: f64,
}

/// Something that the plane of a column cuts. Its heights count from the floor.
struct Solid {
    distances: [f64; 2],
    heights: [f64; 2],
}

impl ImageColumn {
    fn new(scene: &Scene, camera: Xy, direction: Xy) -> Self {
        let distance_to_tall = scene.distance_at_lidar_height(camera, direction, RANGE);
        let mut solids = vec![Solid {
            distances: [0.0, RANGE],
            heights: [f64::MIN, 0.0],
        }];
        for obstacle in scene.low_and_overhanging() {
            if let Some(distances) = obstacle.area.intersect_ray(camera, direction) {
                let heights = obstacle.heights;
                solids.push(Solid { distances, heights });
            }
        }
        let reach = distance_to_tall.unwrap_or(RANGE);
        Self {
            distance_to_tall,
            floor: floor_profile(&scene.mission.ramp, camera, direction, reach),
            solids,
        }
    }

    /// The distance at which a ray with this slope first hits something. `None` if it hits nothing.
    fn distance_to_hit(&self, slope: f64) -> Option<f64> {
        for section in self.floor.windows(2) {
            let start = section[0];
            let end = section[1];
            if end.distance <= start.distance {
                continue;
            }
            // Within a section, the ray's height above the floor changes at a constant rate.
            let start_height = start.depth + slope * start.distance;
            let rate = slope + (end.depth - start.depth) / (end.distance - start.distance);
            let distance_at_height = |height: f64| start.distance + (height - start_height) / rate;
            let entries = self.solids.iter().filter_map(|solid| {
                let [near, far] = solid.distances;
                let [at_bottom, at_top] = solid.heights.map(distance_at_height);
                let entry = near.max(start.distance).max(at_bottom.min(at_top));
                let exit = far.min(end.distance).min(at_bottom.max(at_top));
                (entry <= exit).then_some(entry)
            });
            if let Some(nearest) = entries.min_by(f64::total_cmp) {
                return Some(nearest);
            }
        }
        self.distance_to_tall
    }
}

/// The floor under the camera, at the ramp's two edges, and `reach` metres away.
fn floor_profile(ramp: &Ramp, camera: Xy, direction: Xy, reach: f64) -> [FloorPoint; 4] {
    let [first_edge, second_edge] = ramp.distances_to_edges(camera, direction);
    [0.0, first_edge, second_edge, reach].map(|distance| {
        let distance = distance.clamp(0.0, reach);
        let rise = ramp.height(camera + direction * distance) - ramp.height(camera);
        FloorPoint {
            distance,
            depth: CAMERA_HEIGHT - rise,
        }
    })
}
