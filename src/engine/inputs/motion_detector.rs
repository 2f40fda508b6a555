//! Finds the hits of a lidar that are on something moving, such as a person or another robot.
//!
//! A hit is on something moving if an earlier scan saw free space around it. The scans are compared
//! in the odometry frame, so that a correction of localisation does not look like motion.

use std::collections::VecDeque;
use std::f64::consts::TAU;
use std::time::Duration;

use nalgebra::{Isometry3, Point3, Vector3};

use super::sensor_msgs::{LocatedMessage, Scan, SensorData};
use crate::engine::time::{Moment, Now};
use crate::grid::Point;
use crate::params::RobotShape;

/// Only hits within this many metres of the robot's padded footprint are looked at.
const WATCHED_DISTANCE_M: f64 = 0.9;
/// A scan is compared with the newest one that is at least this much older.
const MIN_AGE: Duration = Duration::from_millis(390);
/// A scan that is older than this is not compared with.
const MAX_AGE: Duration = Duration::from_secs(3);
/// At most one scan is kept in this time.
const KEEP_PERIOD: Duration = Duration::from_millis(90);
/// The earlier scan must have seen this many metres of free space beside and behind a hit.
const FREE_MARGIN_M: f64 = 0.06;
/// A spinning lidar takes its beams one after another, so a scan is distorted while the robot
/// turns. The margin beside a hit grows by this fraction of the turn between the two scans.
const DISTORTION_PER_TURN: f64 = 0.25;
/// A hit whose range has changed by less than this, in metres, may be a part of the robot.
const MAX_OWN_PART_CHANGE_M: f32 = 0.04;
/// Fewer moving hits than this in one scan are taken for noise.
const MIN_HITS: usize = 3;

/// Watches the scans of one lidar.
#[derive(Default)]
pub(super) struct MotionDetector {
    /// The oldest scan comes first.
    earlier_scans: VecDeque<EarlierScan>,
}

struct EarlierScan {
    scan: Scan,
    lidar_from_odom: Isometry3<f64>,
    used_at: Moment,
}

impl MotionDetector {
    /// Returns the hits near the robot that are on something moving, in the global frame. There are
    /// none if the message is not a scan.
    pub fn add(&mut self, message: &LocatedMessage, shape: &RobotShape, now: Now) -> Vec<Point> {
        let SensorData::Scan(scan) = &message.message.data else {
            return Vec::new();
        };
        let base_from_lidar = message.map_from_base.inverse() * message.map_from_data;
        let odom_from_lidar = match message.robot_in_odom {
            Some(robot) => {
                let position = Vector3::new(robot.x, robot.y, 0.0);
                Isometry3::new(position, Vector3::z() * robot.yaw) * base_from_lidar
            }
            None => message.map_from_data,
        };

        let mut moving_hits = Vec::new();
        if let Some(earlier) = self.scan_to_compare_with(now) {
            let earlier_from_lidar = earlier.lidar_from_odom * odom_from_lidar;
            let turn = earlier_from_lidar.rotation.angle();
            for (index, hit) in echoes(scan) {
                let is_moving = shape.distance_to((base_from_lidar * hit).xy())
                    < WATCHED_DISTANCE_M
                    && !earlier.has_same_range(index, scan.ranges[index])
                    && earlier.saw_free_space_around(earlier_from_lidar * hit, turn);
                if is_moving {
                    let in_map = message.map_from_data * hit;
                    moving_hits.push(Point::new(in_map.x, in_map.y));
                }
            }
        }
        self.keep(scan, odom_from_lidar.inverse(), now);
        if moving_hits.len() < MIN_HITS {
            moving_hits.clear();
        }
        moving_hits
    }

    fn scan_to_compare_with(&self, now: Now) -> Option<&EarlierScan> {
        let mut scans = self.earlier_scans.iter();
        scans.rfind(|earlier| (MIN_AGE..MAX_AGE).contains(&now.since(earlier.used_at)))
    }

    fn keep(&mut self, scan: &Scan, lidar_from_odom: Isometry3<f64>, now: Now) {
        let is_recent = |earlier: &EarlierScan| now.since(earlier.used_at) < KEEP_PERIOD;
        if self.earlier_scans.back().is_some_and(is_recent) {
            return;
        }
        // Of the scans that are old enough to compare with, only the newest is needed.
        let is_old_enough = |earlier: &EarlierScan| now.since(earlier.used_at) >= MIN_AGE;
        while self.earlier_scans.get(1).is_some_and(is_old_enough) {
            self.earlier_scans.pop_front();
        }
        self.earlier_scans.push_back(EarlierScan {
            scan: scan.clone(),
            lidar_from_odom,
            used_at: now.moment(),
        });
    }
}

impl EarlierScan {
    fn has_same_range(&self, index: usize, range: f32) -> bool {
        let earlier_range = self.scan.ranges.get(index);
        earlier_range.is_some_and(|earlier| (earlier - range).abs() < MAX_OWN_PART_CHANGE_M)
    }

    /// Whether every beam that passed near a point in the lidar's frame went well beyond it. `turn`
    /// is the angle by which the lidar has turned since this scan, in radians.
    fn saw_free_space_around(&self, point: Point3<f64>, turn: f64) -> bool {
        let scan = &self.scan;
        let increment = f64::from(scan.angle_increment);
        let distance = point.xy().coords.norm();
        let is_in_plane = point.z.abs() < FREE_MARGIN_M;
        if !is_in_plane || increment == 0.0 || distance <= f64::from(scan.range_min) {
            return false;
        }
        let half_angle = FREE_MARGIN_M.atan2(distance) + DISTORTION_PER_TURN * turn;
        let beams_per_side = (half_angle / increment.abs()).ceil() as i64;
        let beams_per_turn = (TAU / increment.abs()).round().max(1.0) as i64;
        let bearing = point.y.atan2(point.x) - f64::from(scan.angle_min);
        let middle = (bearing / increment).round() as i64;
        let beams = middle.saturating_sub(beams_per_side)..=middle.saturating_add(beams_per_side);
        beams.into_iter().all(|beam| {
            let range = scan.ranges.get(beam.rem_euclid(beams_per_turn) as usize);
            // Some lidars send 0 for a beam with no echo.
            range.is_some_and(|&range| range == 0.0 || f64::from(range) > distance + FREE_MARGIN_M)
        })
    }
}

/// The index of each beam that has an echo, with its hit in the lidar's frame.
fn echoes(scan: &Scan) -> impl Iterator<Item = (usize, Point3<f64>)> {
    let beams = scan.ranges.iter().enumerate();
    beams
        .filter(|&(_, &range)| range > 0.0 && (scan.range_min..scan.range_max).contains(&range))
        .map(|(index, &range)| {
            let angle = f64::from(scan.angle_min) + index as f64 * f64::from(scan.angle_increment);
            let (sin, cos) = angle.sin_cos();
            (index, Point3::new(cos, sin, 0.0) * f64::from(range))
        })
}
