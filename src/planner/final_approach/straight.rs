//! The geometry of the straight at the end of a path, and where a robot is relative to it.

use nalgebra::Vector2;

use crate::grid::{Point, Pose, normalize_angle};

/// Lengths that differ by less than this are equal.
pub(super) const ROUNDING_ERROR_M: f64 = 1e-6;

#[derive(Clone, Copy)]
pub(super) struct Straight {
    /// The last pose. Every pose of the straight has its yaw.
    pub end: Pose,
    pub length_m: f64,
    /// The direction of travel, as a unit vector. It points backwards if the robot backs in.
    direction: Vector2<f64>,
    /// The greatest distance between two poses.
    spacing_m: f64,
}

/// A pose relative to the line that a straight lies on.
pub(super) struct Offset {
    /// How far the end is ahead in the direction of travel. It is negative beyond the end.
    pub remaining_m: f64,
    /// The distance from the line.
    pub lateral_m: f64,
    /// The size of the heading error, in radians.
    pub yaw_error: f64,
}

impl Straight {
    /// `signed_length_m` is negative if the robot backs in.
    pub fn new(end: Pose, signed_length_m: f64, spacing_m: f64) -> Self {
        Self {
            end,
            length_m: signed_length_m.abs(),
            direction: Vector2::new(end.yaw.cos(), end.yaw.sin()) * signed_length_m.signum(),
            spacing_m,
        }
    }

    /// The pose on the line from which this distance is left to the end.
    pub fn pose_at(&self, remaining_m: f64) -> Pose {
        let shift = self.direction * remaining_m;
        Pose::new(self.end.x - shift.x, self.end.y - shift.y, self.end.yaw)
    }

    /// The pose at which the straight begins.
    pub fn entry(&self) -> Pose {
        self.pose_at(self.length_m)
    }

    pub fn poses(&self) -> Vec<Pose> {
        self.poses_through(&[self.entry().position(), self.end.position()])
    }

    /// Evenly spaced poses from each of these points to the next, all with the straight's yaw.
    pub fn poses_through(&self, points: &[Point]) -> Vec<Pose> {
        let pose_of = |point: Point| Pose::new(point.x, point.y, self.end.yaw);
        let mut poses = vec![pose_of(points[0])];
        for pair in points.windows(2) {
            let from = pair[0];
            let to = pair[1];
            let length_m = from.distance(to);
            if length_m < ROUNDING_ERROR_M {
                poses.pop();
            }
            let step_count = ((length_m - ROUNDING_ERROR_M) / self.spacing_m).ceil() as u32;
            for step in 1..step_count {
                let fraction = f64::from(step) / f64::from(step_count);
                poses.push(pose_of(Point::new(
                    from.x + fraction * (to.x - from.x),
                    from.y + fraction * (to.y - from.y),
                )));
            }
            poses.push(pose_of(to));
        }
        poses
    }

    pub fn offset_of(&self, pose: Pose) -> Offset {
        let to_end = Vector2::new(self.end.x - pose.x, self.end.y - pose.y);
        Offset {
            remaining_m: to_end.dot(&self.direction),
            lateral_m: to_end.perp(&self.direction).abs(),
            yaw_error: normalize_angle(pose.yaw - self.end.yaw).abs(),
        }
    }
}
