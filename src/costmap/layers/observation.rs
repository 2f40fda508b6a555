//! `Observation`: one reading of any kind of sensor, as a set of rays.

use nalgebra::{Point3, UnitQuaternion, Vector3};

use crate::grid::{Point, Pose};

/// Rays that start at one sensor. Their directions are given in the map's frame.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// The sensor's index among the declared observation sources.
    pub source: usize,
    /// The time of the reading, in seconds.
    pub time: f64,
    /// Where the sensor was.
    pub origin: Point3<f64>,
    /// The sensor's orientation.
    pub map_from_sensor: UnitQuaternion<f32>,
    /// Where the robot was. Hits under it are ignored.
    pub robot: Pose,
    /// The vector from the origin to each point that was hit.
    pub hits: Vec<Vector3<f32>>,
    /// The vector from the origin to the end of each ray that hit nothing.
    pub misses: Vec<Vector3<f32>>,
    /// For a sonar, the angle of the cone around its one ray.
    pub field_of_view: Option<f32>,
}

impl Observation {
    /// The x and y of a ray's end in the map's frame.
    pub(super) fn end_of(&self, ray: Vector3<f32>) -> Point {
        Point::new(
            self.origin.x + f64::from(ray.x),
            self.origin.y + f64::from(ray.y),
        )
    }

    /// The z of a ray's end in the map's frame.
    pub(super) fn height_of(&self, ray: Vector3<f32>) -> f64 {
        self.origin.z + f64::from(ray.z)
    }
}
