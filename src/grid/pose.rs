//! Points and poses in the plane, in metres and radians.

use std::f64::consts::{PI, TAU};
use std::fmt;

/// A point with a coordinate of this many metres or more is printed in scientific notation.
const SCIENTIFIC_NOTATION_FROM_M: f64 = 1e9;

/// Wraps an angle in radians into the range from -π to π.
#[inline]
pub(crate) fn normalize_angle(angle: f64) -> f64 {
    if angle.abs() <= PI {
        angle
    } else {
        (angle + PI).rem_euclid(TAU) - PI
    }
}

/// A position in the map's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    /// Metres.
    pub x: f64,
    /// Metres.
    pub y: f64,
}

impl Point {
    /// The point at `x`, `y` metres.
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    /// The Euclidean distance in metres.
    pub(crate) fn distance(self, other: Self) -> f64 {
        nalgebra::Vector2::new(self.x - other.x, self.y - other.y).norm()
    }

    /// Finds which of `points` is nearest to this point, and returns its index and its distance
    /// in metres. The first point wins a tie. Returns `None` if `points` is empty.
    pub(crate) fn nearest_of(self, points: impl Iterator<Item = Self>) -> Option<(usize, f64)> {
        points
            .map(|point| self.distance(point))
            .enumerate()
            .min_by(|(_, a), (_, b)| a.total_cmp(b))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y } = self;
        if x.abs().max(y.abs()) < SCIENTIFIC_NOTATION_FROM_M {
            write!(f, "({x:.3}, {y:.3})")
        } else {
            write!(f, "({x:e}, {y:e})")
        }
    }
}

/// A position and a heading in the map's frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pose {
    /// Metres.
    pub x: f64,
    /// Metres.
    pub y: f64,
    /// Radians, anticlockwise from the x axis.
    pub yaw: f64,
}

impl Pose {
    /// The pose at `x`, `y` metres that faces `yaw` radians.
    pub const fn new(x: f64, y: f64, yaw: f64) -> Self {
        Self { x, y, yaw }
    }

    /// The position without the heading.
    pub const fn position(self) -> Point {
        Point::new(self.x, self.y)
    }

    /// Projects a 3D pose onto the ground plane. Height, roll and pitch are dropped.
    pub(crate) fn flattened(pose: &nalgebra::Isometry3<f64>) -> Self {
        let (_roll, _pitch, yaw) = pose.rotation.euler_angles();
        Self::new(pose.translation.x, pose.translation.y, yaw)
    }

    /// Transforms `relative`, which is given relative to this pose, into the frame that this pose
    /// is given in. The resulting yaw is not wrapped.
    pub(crate) fn compose(self, relative: Self) -> Self {
        let position = self.isometry() * nalgebra::Point2::new(relative.x, relative.y);
        Self::new(position.x, position.y, self.yaw + relative.yaw)
    }

    /// The inverse of `isometry`.
    pub(crate) fn from_isometry(isometry: &nalgebra::Isometry2<f64>) -> Self {
        let position = isometry.translation;
        Self::new(position.x, position.y, isometry.rotation.angle())
    }

    /// The rigid transform from coordinates relative to this pose into the frame that this pose
    /// is given in.
    pub(crate) fn isometry(self) -> nalgebra::Isometry2<f64> {
        nalgebra::Isometry2::new([self.x, self.y].into(), self.yaw)
    }
}
