//! The messages of sensors, their checks, and their conversion into observations.

use std::f32::consts::TAU;
use std::time::Duration;

use nalgebra::{Isometry3, Point3, Vector2, Vector3};

use super::point_cloud::PointCloud;
use crate::costmap::Observation;
use crate::grid::Pose;

const MAX_BEAMS: usize = 100_000;
/// Longer ranges are cut to this. It is beyond any marking or clearing range.
const MAX_RANGE_M: f32 = 1e3;
/// A base frame whose z axis has less of an upward part than this is treated as level. It is then
/// tilted by over 45°, which no floor explains.
const MIN_UPRIGHTNESS: f64 = std::f64::consts::FRAC_1_SQRT_2;

/// One message of a sensor.
#[derive(Clone, Debug)]
pub struct SensorMessage {
    pub frame: String,
    pub stamp: Duration,
    pub data: SensorData,
}

#[derive(Clone, Debug)]
pub enum SensorData {
    Scan(Scan),
    PointCloud(PointCloud),
    Range(Range),
}

/// A `sensor_msgs/LaserScan`.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub angle_min: f32,
    pub angle_increment: f32,
    pub range_min: f32,
    pub range_max: f32,
    /// As in REP 117, infinity means no echo, minus infinity too close, and NaN an error. Some
    /// lidars send 0 for all three.
    pub ranges: Vec<f32>,
}

/// A `sensor_msgs/Range`: one reading of a sonar or an infrared sensor, along its x axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    pub field_of_view: f32,
    /// A fixed-distance sensor, which tells only whether something is there, has both limits equal.
    pub min_range: f32,
    pub max_range: f32,
    pub range: f32,
}

impl SensorMessage {
    /// Returns the cause if the message cannot be used.
    pub(crate) fn check(&self) -> Result<(), String> {
        if self.frame.is_empty() {
            return Err("header.frame_id is empty".into());
        }
        match &self.data {
            SensorData::Scan(scan) => scan.check(),
            SensorData::PointCloud(cloud) => cloud.check(),
            SensorData::Range(range) => range.check(),
        }
    }

    /// The approximate memory that the message takes.
    pub(crate) fn size_bytes(&self) -> usize {
        match &self.data {
            SensorData::Scan(scan) => size_of_val(scan.ranges.as_slice()),
            SensorData::PointCloud(cloud) => cloud.data.len(),
            SensorData::Range(_) => 0,
        }
    }
}

impl Scan {
    fn check(&self) -> Result<(), String> {
        if !(self.angle_min + self.angle_increment).is_finite() {
            return Err("angle_min and angle_increment must be finite".into());
        }
        if !(0.0..self.range_max).contains(&self.range_min) {
            return Err(format!(
                "range_min is {} and range_max {}, which leaves no valid range",
                self.range_min, self.range_max
            ));
        }
        if self.ranges.len() > MAX_BEAMS {
            return Err(format!("ranges has more than {MAX_BEAMS} values"));
        }
        Ok(())
    }

    fn beams(&self) -> impl Iterator<Item = Beam> {
        self.ranges.iter().enumerate().map(|(index, &range)| {
            let angle = f64::from(self.angle_min) + index as f64 * f64::from(self.angle_increment);
            let (sin, cos) = angle.sin_cos();
            Beam {
                direction: Vector3::new(cos, sin, 0.0).cast(),
                range,
                min_range: self.range_min,
                max_range: self.range_max,
            }
        })
    }
}

impl Range {
    fn check(&self) -> Result<(), String> {
        let has_valid_limits =
            self.max_range > 0.0 && (0.0..=self.max_range).contains(&self.min_range);
        if !has_valid_limits {
            return Err(format!(
                "min_range is {} and max_range {}, which leaves no valid range",
                self.min_range, self.max_range
            ));
        }
        if !(0.0..=TAU).contains(&self.field_of_view) {
            return Err(format!(
                "field_of_view is {}, but must be from 0 to 2π radians",
                self.field_of_view
            ));
        }
        Ok(())
    }

    fn beam(self) -> Beam {
        let mut beam = Beam {
            direction: Vector3::x(),
            range: self.range,
            min_range: self.min_range,
            max_range: self.max_range,
        };
        // A fixed-distance sensor reports an object as minus infinity. It is marked at that
        // distance.
        if self.min_range >= self.max_range && self.range == f32::NEG_INFINITY {
            beam.range = self.min_range;
            beam.max_range = f32::MAX;
        }
        beam
    }
}

/// One measurement of a scan or a range sensor, in the sensor's frame.
struct Beam {
    direction: Vector3<f32>,
    range: f32,
    min_range: f32,
    max_range: f32,
}

impl Beam {
    /// The point that the beam has hit, if its range is valid.
    fn hit(&self) -> Option<Vector3<f32>> {
        let is_valid = self.range > 0.0 && (self.min_range..self.max_range).contains(&self.range);
        is_valid.then(|| self.direction * self.range.min(MAX_RANGE_M))
    }

    /// The end of the beam, if it had no echo. Drivers report that as infinity or as exactly the
    /// maximum range. NaN, minus infinity and other invalid ranges say nothing about free space.
    fn miss(&self) -> Option<Vector3<f32>> {
        let has_no_echo =
            self.range == f32::INFINITY || self.range.total_cmp(&self.max_range).is_eq();
        has_no_echo.then(|| self.direction * self.max_range.min(MAX_RANGE_M))
    }
}

/// A sensor's message together with the transforms at the time of its stamp.
pub(crate) struct LocatedMessage {
    /// The sensor's index among the declared observation sources.
    pub source: usize,
    pub message: SensorMessage,
    pub time: Duration,
    /// This is a full 3D transform, so that a tilted or upside-down sensor is handled correctly.
    pub map_from_data: Isometry3<f64>,
    /// Where the rays start. It differs from `map_from_data` if the source has a `sensor_frame`,
    /// as for a cloud that is published in the robot's base frame.
    pub map_from_sensor: Isometry3<f64>,
    pub map_from_base: Isometry3<f64>,
    /// `None` if TF has no odometry frame.
    pub robot_in_odom: Option<Pose>,
    pub inf_is_valid: bool,
}

impl LocatedMessage {
    /// The message's points as offsets from the sensor, rotated into the global frame. Of a cloud
    /// that has more than `max_points`, an even sample of about that many is taken.
    pub fn observation(&self, max_points: usize) -> Observation {
        let mut observation = self.observation_without_rays();
        let rotation = self.map_from_data.rotation.to_rotation_matrix();
        let rotation = rotation.into_inner().cast::<f32>();
        let offset =
            (self.map_from_data.translation.vector - observation.origin.coords).cast::<f32>();
        let transform = |point: Vector3<f32>| rotation * point + offset;
        let mut add_beam = |beam: Beam| {
            observation.min_range_m = beam.min_range;
            if let Some(hit) = beam.hit() {
                observation.hits.push(transform(hit));
            } else if self.inf_is_valid
                && let Some(miss) = beam.miss()
            {
                observation.misses.push(transform(miss));
            } else if beam.range == 0.0 {
                observation.zeros.push(rotation * beam.direction);
            }
        };
        match &self.message.data {
            SensorData::PointCloud(cloud) => {
                // An odd step visits every ring of a lidar, whose number of rings is a power of two.
                let step = (cloud.width as usize * cloud.height as usize / max_points) | 1;
                observation.hits = cloud.points(step, transform);
            }
            SensorData::Scan(scan) => scan.beams().for_each(add_beam),
            SensorData::Range(range) => {
                add_beam(range.beam());
                observation.field_of_view = Some(range.field_of_view);
            }
        }
        observation
    }

    /// An observation that tells only where the sensor and the robot were.
    pub fn observation_without_rays(&self) -> Observation {
        let origin = Point3::from(self.map_from_sensor.translation.vector);
        let base = self.map_from_base.translation.vector;
        let up = self.map_from_base.rotation * Vector3::z();
        let base_gradient = if up.z >= MIN_UPRIGHTNESS {
            -up.xy() / up.z
        } else {
            Vector2::zeros()
        };
        Observation {
            source: self.source,
            time: self.time.as_secs_f64(),
            origin,
            map_from_sensor: self.map_from_sensor.rotation.cast(),
            robot: Pose::flattened(&self.map_from_base),
            robot_in_odom: self.robot_in_odom,
            base_z_under_sensor: base.z + base_gradient.dot(&(origin.coords - base).xy()),
            base_gradient: base_gradient.cast(),
            ..Observation::default()
        }
    }
}
