//! What a sensor saw, whatever kind of sensor it is.

use nalgebra::{Point3, UnitQuaternion, Vector3};

use crate::grid::{Point, Pose};

/// Rays from one origin, in the map's frame.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// Tells sensors apart: an index into the declared sources.
    pub source: usize,
    /// Seconds.
    pub time: f64,
    /// Where the sensor was.
    pub origin: Point3<f64>,
    /// How it was turned.
    pub map_from_sensor: UnitQuaternion<f32>,
    /// Where the robot was. Hits under it are ignored.
    pub robot: Pose,
    /// From the origin to each thing that was hit. The way there is free.
    pub hits: Vec<Vector3<f32>>,
    /// From the origin to the end of each ray that hit nothing.
    pub misses: Vec<Vector3<f32>>,
    /// The angle of the cone that a ray stands for, as a sonar's does.
    pub field_of_view: Option<f32>,
}

impl Observation {
    pub(super) fn end_of(&self, ray: Vector3<f32>) -> Point {
        Point::new(
            self.origin.x + f64::from(ray.x),
            self.origin.y + f64::from(ray.y),
        )
    }

    pub(super) fn height_of(&self, ray: Vector3<f32>) -> f64 {
        self.origin.z + f64::from(ray.z)
    }
}
