//! A sensor's message, and the observation that it becomes once TF has placed it.

use std::time::Duration;

use nalgebra::{Isometry3, Point3, Vector3};

use super::point_cloud::PointCloud;
use crate::costmap::Observation;
use crate::grid::Pose;

const MAX_BEAMS: usize = 100_000;
/// Farther than any ray marks or clears, in metres.
const FAR: f32 = 1e3;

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

/// One sweep of a laser.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub angle_min: f32,
    pub angle_increment: f32,
    pub range_min: f32,
    pub range_max: f32,
    /// As in REP 117.
    pub ranges: Vec<f32>,
}

/// One reading of a sonar, along its x axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    pub field_of_view: f32,
    /// A sensor that only says whether something is there has both limits the same.
    pub limits: [f32; 2],
    pub range: f32,
}

impl SensorMessage {
    pub(crate) fn check(&self) -> Result<(), String> {
        match self.data {
            _ if self.frame.is_empty() => Err("header.frame_id is empty".into()),
            SensorData::PointCloud(ref cloud) => cloud.check(),
            SensorData::Scan(Scan {
                angle_min,
                angle_increment,
                ..
            }) if !(angle_min + angle_increment).is_finite() => {
                Err("angle_min and angle_increment must be finite".into())
            }
            SensorData::Scan(Scan {
                range_min,
                range_max,
                ..
            }) if !(0.0..range_max).contains(&range_min) => Err(format!(
                "range_min is {range_min} and range_max {range_max}, which leaves no valid range"
            )),
            SensorData::Scan(Scan { ref ranges, .. }) if ranges.len() > MAX_BEAMS => {
                Err(format!("ranges has more than {MAX_BEAMS} values"))
            }
            SensorData::Range(Range {
                limits: [min, max], ..
            }) if !((0.0..=max).contains(&min) && max > 0.0) => Err(format!(
                "min_range is {min} and max_range {max}, which leaves no valid range"
            )),
            SensorData::Range(Range { field_of_view, .. })
                if !(0.0..=std::f32::consts::TAU).contains(&field_of_view) =>
            {
                Err(format!(
                    "field_of_view is {field_of_view}, but must be from 0 to 2π radians"
                ))
            }
            SensorData::Scan(_) | SensorData::Range(_) => Ok(()),
        }
    }

    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        match &self.data {
            SensorData::Scan(scan) => size_of_val(scan.ranges.as_slice()),
            SensorData::PointCloud(cloud) => cloud.data.len(),
            SensorData::Range(_) => 0,
        }
    }
}

/// A reading with the poses at its time.
pub(crate) struct LocatedMessage {
    pub source: usize,
    pub reading: SensorMessage,
    pub time: Duration,
    /// In three dimensions, so that a tilted or upside-down sensor is right.
    pub map_from_data: Isometry3<f64>,
    /// Where the rays start. It differs where a cloud is given in the robot's frame.
    pub map_from_sensor: Isometry3<f64>,
    pub robot: Pose,
    pub inf_is_valid: bool,
}

impl LocatedMessage {
    pub fn observation(&self) -> Observation {
        let origin = Point3::from(self.map_from_sensor.translation.vector);
        let rotation = self
            .map_from_data
            .rotation
            .to_rotation_matrix()
            .into_inner()
            .cast::<f32>();
        let offset = (self.map_from_data.translation.vector - origin.coords).cast::<f32>();
        let place = |point: Vector3<f32>| rotation * point + offset;
        let (time, map_from_sensor) = (
            self.time.as_secs_f64(),
            self.map_from_sensor.rotation.cast(),
        );
        let mut seen = Observation {
            source: self.source,
            time,
            origin,
            map_from_sensor,
            robot: self.robot,
            ..Observation::default()
        };
        // Drivers report no echo as inf or as the greatest range. NaN, -inf and ranges outside the
        // limits say nothing about free space.
        let mut add = |direction: Vector3<f32>, range: f32, [min, max]: [f32; 2]| {
            if (min..max).contains(&range) {
                seen.hits.push(place(direction * range.min(FAR)));
            } else if self.inf_is_valid && (range == f32::INFINITY || range.total_cmp(&max).is_eq())
            {
                seen.misses.push(place(direction * max.min(FAR)));
            }
        };
        match self.reading.data {
            SensorData::PointCloud(ref cloud) => seen.hits = cloud.points(place),
            SensorData::Scan(ref scan) => {
                for (beam, &range) in scan.ranges.iter().enumerate() {
                    let (sin, cos) = (f64::from(scan.angle_min)
                        + beam as f64 * f64::from(scan.angle_increment))
                    .sin_cos();
                    add(
                        Vector3::new(cos, sin, 0.0).cast(),
                        range,
                        [scan.range_min, scan.range_max],
                    );
                }
            }
            SensorData::Range(Range {
                field_of_view,
                limits: [min, max],
                range,
            }) => {
                let is_fixed_hit = min >= max && range == f32::NEG_INFINITY;
                add(
                    Vector3::x(),
                    if is_fixed_hit { min } else { range },
                    [min, if is_fixed_hit { f32::MAX } else { max }],
                );
                seen.field_of_view = Some(field_of_view);
            }
        }
        seen
    }
}
