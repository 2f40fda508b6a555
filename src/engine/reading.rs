//! A sensor's message, and the observation that it becomes once TF has placed it.

use std::time::Duration;

use nalgebra::{Isometry3, Vector3};

use crate::costmap::Observation;
use crate::grid::Pose;

const MAX_BEAMS: usize = 100_000;

/// One message of a sensor.
#[derive(Clone, Debug)]
pub struct Reading {
    pub frame: String,
    pub stamp: Duration,
    pub scan: Scan,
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

impl Reading {
    pub(super) fn check(&self) -> Result<(), String> {
        let Scan { angle_min, angle_increment, range_min, range_max, ref ranges } = self.scan;
        if self.frame.is_empty() {
            Err("header.frame_id is empty".into())
        } else if !(angle_min.is_finite() && angle_increment.is_finite()) {
            Err("angle_min and angle_increment must be finite".into())
        } else if !(0.0..range_max).contains(&range_min) {
            Err(format!("range_min is {range_min} and range_max {range_max}, which leaves no valid range"))
        } else if ranges.len() > MAX_BEAMS {
            Err(format!("ranges has more than {MAX_BEAMS} values"))
        } else {
            Ok(())
        }
    }
}

/// A reading with the poses at its time.
pub(super) struct Placed {
    pub source: usize,
    pub reading: Reading,
    pub time: Duration,
    /// In three dimensions, so that a tilted or upside-down sensor is right.
    pub map_from_sensor: Isometry3<f64>,
    pub robot: Pose,
}

impl Placed {
    /// NaN, -inf and ranges outside the limits say nothing about free space.
    pub fn observation(&self) -> Observation {
        /// Farther than any ray clears.
        const FAR: f32 = 1e4;
        let (scan, rotation) = (&self.reading.scan, self.map_from_sensor.rotation.to_rotation_matrix());
        let (mut hits, mut misses) = (Vec::with_capacity(scan.ranges.len()), Vec::new());
        for (beam, &range) in scan.ranges.iter().enumerate() {
            let (sin, cos) =
                (f64::from(scan.angle_min) + beam as f64 * f64::from(scan.angle_increment)).sin_cos();
            let direction = (rotation * Vector3::new(cos, sin, 0.0)).cast::<f32>();
            if range == f32::INFINITY {
                misses.push(direction * scan.range_max.min(FAR));
            } else if (scan.range_min..=scan.range_max).contains(&range) {
                hits.push(direction * range.min(FAR));
            }
        }
        let origin = self.map_from_sensor.translation.vector.into();
        Observation {
            source: self.source,
            time: self.time.as_secs_f64(),
            origin,
            robot: self.robot,
            hits,
            misses,
        }
    }
}
