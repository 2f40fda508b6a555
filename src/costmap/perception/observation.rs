//! `Observation`: one reading of any kind of sensor, as a set of rays.

use nalgebra::{Point3, UnitQuaternion, Vector2, Vector3};

use crate::grid::{Point, Pose};

/// Rays that start at one sensor. Their directions are given in the map's frame.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The sensor's index among the declared observation sources.
    pub source: usize,
    /// The time of the reading, in seconds.
    pub time: f64,
    /// Where the sensor was. By the time a layer takes the observation, the z has been changed into
    /// the sensor's height above the floor.
    pub origin: Point3<f64>,
    /// The sensor's orientation.
    pub map_from_sensor: UnitQuaternion<f32>,
    /// Where the robot was. Hits under it are ignored.
    pub robot: Pose,
    /// Where the robot was by its odometry, which localisation never corrects. `None` if there is
    /// no such frame.
    pub robot_in_odom: Option<Pose>,
    /// The z in the map's frame at which the x-y plane of the base frame passes under the sensor.
    pub base_z_under_sensor: f64,
    /// How much that plane rises for each metre along the map's x and y.
    pub base_gradient: Vector2<f32>,
    /// The heights in a Nav2 file count from this height above the floor.
    pub nav2_zero_height_m: f64,
    /// The vector from the origin to each point that was hit. If the source removes the ground, the
    /// preprocessor lowers each z by the rise of the ground under that hit.
    pub hits: Vec<Vector3<f32>>,
    /// The vector from the origin to the end of each ray that hit nothing.
    pub misses: Vec<Vector3<f32>>,
    /// The direction of each beam whose reading was 0. It may have met glass, or nothing.
    pub zeros: Vec<Vector3<f32>>,
    /// The sensor gets no echo from an object that is nearer than this.
    pub min_range_m: f32,
    /// For a sonar, the angle of the cone around its one ray.
    pub field_of_view: Option<f32>,
}

impl Observation {
    /// The x and y of a ray's end in the map's frame.
    pub(crate) fn end_of(&self, ray: Vector3<f32>) -> Point {
        Point::new(
            self.origin.x + f64::from(ray.x),
            self.origin.y + f64::from(ray.y),
        )
    }

    /// The height of a ray's end above the floor.
    pub(crate) fn height_of(&self, ray: Vector3<f32>) -> f64 {
        self.origin.z + f64::from(ray.z)
    }
}
