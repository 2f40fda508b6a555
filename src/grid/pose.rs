//! Points and poses in the world.

use std::f64::consts::{PI, TAU};
use std::fmt;

/// The same angle, from -π to π.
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

    pub(crate) fn distance(self, other: Self) -> f64 {
        nalgebra::Vector2::new(self.x - other.x, self.y - other.y).norm()
    }

    /// The index of the first of the nearest points, and its distance.
    pub(crate) fn nearest_of(self, points: impl Iterator<Item = Self>) -> Option<(usize, f64)> {
        points
            .map(|point| self.distance(point))
            .enumerate()
            .min_by(|a, b| a.1.total_cmp(&b.1))
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y } = self;
        if x.abs().max(y.abs()) < 1e9 {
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

    /// Where the pose is.
    pub const fn position(self) -> Point {
        Point::new(self.x, self.y)
    }

    /// The pose seen from above.
    pub(crate) fn flattened(pose: &nalgebra::Isometry3<f64>) -> Self {
        Self::new(
            pose.translation.x,
            pose.translation.y,
            pose.rotation.euler_angles().2,
        )
    }

    /// A pose that is given in the frame which has this one.
    pub(crate) fn compose(self, inner: Self) -> Self {
        let at = self.isometry() * nalgebra::Point2::new(inner.x, inner.y);
        Self::new(at.x, at.y, self.yaw + inner.yaw)
    }

    pub(crate) fn isometry(self) -> nalgebra::Isometry2<f64> {
        nalgebra::Isometry2::new([self.x, self.y].into(), self.yaw)
    }
}
