//! What a sensor saw, whatever kind of sensor it is.

use std::ops::RangeInclusive;

use nalgebra::{Isometry2, Point2, Point3, Vector3};

use crate::grid::{Point, Pose};
use crate::params::{Body, SensorSettings};

/// Rays from one origin, in the map's frame.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// Tells sensors apart.
    pub source: usize,
    /// Seconds.
    pub time: f64,
    /// Where the sensor was.
    pub origin: Point3<f64>,
    /// Where the robot was. Hits under it are ignored.
    pub robot: Pose,
    /// From the origin to each thing that was hit. The way there is free.
    pub hits: Vec<Vector3<f32>>,
    /// From the origin to the end of each ray that hit nothing.
    pub misses: Vec<Vector3<f32>>,
}

impl Observation {
    pub(super) fn end_of(&self, ray: Vector3<f32>) -> Point {
        Point::new(self.origin.x + f64::from(ray.x), self.origin.y + f64::from(ray.y))
    }
}

/// Which hits of an observation are obstacles.
pub(crate) struct Marking<'a> {
    observation: &'a Observation,
    body: &'a Body,
    robot_from_map: Isometry2<f64>,
    ranges: RangeInclusive<f64>,
    heights: RangeInclusive<f64>,
}

impl<'a> Marking<'a> {
    pub fn new(observation: &'a Observation, settings: &SensorSettings, body: &'a Body) -> Self {
        Self {
            observation,
            body,
            robot_from_map: observation.robot.isometry().inverse(),
            // The slack keeps a hit that is exactly at a limit.
            ranges: settings.obstacle_min_range - 1e-5..=settings.obstacle_max_range + 1e-5,
            heights: Self::heights(settings),
        }
    }

    /// The slack keeps the hits of a level sensor that sits exactly at a limit.
    pub fn heights(settings: &SensorSettings) -> RangeInclusive<f64> {
        settings.min_obstacle_height - 1e-3..=settings.max_obstacle_height + 1e-3
    }

    /// Where the observation marks.
    pub fn places(&self) -> impl Iterator<Item = Point> {
        let marking = self.observation.hits.iter().filter(|&&hit| self.marks(hit));
        marking.map(|&hit| self.observation.end_of(hit))
    }

    pub(super) fn marks(&self, hit: Vector3<f32>) -> bool {
        self.ranges.contains(&hit.norm().into())
            && self.is_within_heights(hit)
            && !self.is_under_robot(self.observation.end_of(hit))
    }

    pub(super) fn is_within_heights(&self, ray: Vector3<f32>) -> bool {
        self.heights.contains(&(self.observation.origin.z + f64::from(ray.z)))
    }

    pub(super) fn is_under_robot(&self, place: Point) -> bool {
        self.body.covers(self.robot_from_map * Point2::new(place.x, place.y))
    }
}
