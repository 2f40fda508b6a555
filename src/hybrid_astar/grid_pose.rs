//! A pose on the grid.

use nalgebra::Vector2;

use crate::grid::{Geometry, GridPoint, Pose, normalize_angle};

/// Between two of them, position and yaw change linearly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GridPose {
    pub at: GridPoint,
    pub yaw: f64,
    /// The unit vector of `yaw`.
    pub facing: Vector2<f64>,
}

impl GridPose {
    pub const ORIGIN: Self = Self {
        at: GridPoint::new(0.0, 0.0),
        yaw: 0.0,
        facing: Vector2::new(1.0, 0.0),
    };

    pub fn new(at: GridPoint, yaw: f64) -> Self {
        let (sin, cos) = yaw.sin_cos();
        Self {
            at,
            yaw: normalize_angle(yaw),
            facing: Vector2::new(cos, sin),
        }
    }

    pub fn of(pose: Pose, geometry: &Geometry) -> Self {
        Self::new(
            geometry.grid_point(pose.position()),
            pose.yaw - geometry.origin().yaw,
        )
    }

    pub fn in_world(&self, geometry: &Geometry) -> Pose {
        let at = geometry.world_point(self.at);
        Pose::new(
            at.x,
            at.y,
            normalize_angle(self.yaw + geometry.origin().yaw),
        )
    }

    /// From the robot's axes to the grid's.
    pub fn rotate(&self, v: Vector2<f64>) -> Vector2<f64> {
        Vector2::new(
            self.facing.x * v.x - self.facing.y * v.y,
            self.facing.y * v.x + self.facing.x * v.y,
        )
    }

    /// From the grid's axes to the robot's.
    pub fn unrotate(&self, v: Vector2<f64>) -> Vector2<f64> {
        Vector2::new(self.facing.dot(&v), self.facing.perp(&v))
    }

    /// Where a point of the robot is.
    pub fn place(&self, point: Vector2<f64>) -> GridPoint {
        self.at + self.rotate(point)
    }

    /// After a move that is given from the robot's point of view.
    pub fn then(&self, step: &Self) -> Self {
        Self {
            at: self.place(step.at.coords),
            yaw: normalize_angle(self.yaw + step.yaw),
            facing: self.rotate(step.facing),
        }
    }

    /// The shorter way round.
    pub fn turn_to(&self, other: &Self) -> f64 {
        normalize_angle(other.yaw - self.yaw)
    }

    pub fn halfway_to(&self, other: &Self) -> Self {
        Self::new(
            nalgebra::center(&self.at, &other.at),
            self.yaw + self.turn_to(other) / 2.0,
        )
    }
}
