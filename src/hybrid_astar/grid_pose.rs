//! The robot's pose in the coordinates of the grid, and the transforms between the two frames.

use nalgebra::Vector2;

use crate::grid::{Geometry, GridPoint, Pose, normalize_angle};

/// A pose in the grid's frame. Between two poses of a path, position and yaw change linearly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GridPose {
    /// The position of the robot's origin, in cells.
    pub at: GridPoint,
    /// The heading in radians, anticlockwise from the grid's x axis.
    pub yaw: f64,
    /// The cosine and sine of `yaw`, stored so that transforms need no trigonometry.
    pub heading_vector: Vector2<f64>,
}

impl GridPose {
    pub const ORIGIN: Self = Self {
        at: GridPoint::new(0.0, 0.0),
        yaw: 0.0,
        heading_vector: Vector2::new(1.0, 0.0),
    };

    pub fn new(at: GridPoint, yaw: f64) -> Self {
        let (sin, cos) = yaw.sin_cos();
        Self {
            at,
            yaw: normalize_angle(yaw),
            heading_vector: Vector2::new(cos, sin),
        }
    }

    /// Converts a pose from the map's frame, in metres, to the grid's frame.
    pub fn of(pose: Pose, geometry: &Geometry) -> Self {
        Self::new(
            geometry.grid_point(pose.position()),
            pose.yaw - geometry.origin().yaw,
        )
    }

    /// Converts this pose to the map's frame, in metres.
    pub fn in_world(&self, geometry: &Geometry) -> Pose {
        let position = geometry.world_point(self.at);
        let yaw = normalize_angle(self.yaw + geometry.origin().yaw);
        Pose::new(position.x, position.y, yaw)
    }

    /// Rotates a vector from the robot's axes to the grid's axes.
    pub fn rotate_to_grid(&self, vector: Vector2<f64>) -> Vector2<f64> {
        let cos = self.heading_vector.x;
        let sin = self.heading_vector.y;
        Vector2::new(
            cos * vector.x - sin * vector.y,
            sin * vector.x + cos * vector.y,
        )
    }

    /// Rotates a vector from the grid's axes to the robot's axes.
    pub fn rotate_to_robot(&self, vector: Vector2<f64>) -> Vector2<f64> {
        Vector2::new(
            self.heading_vector.dot(&vector),
            self.heading_vector.perp(&vector),
        )
    }

    /// Transforms a point from the robot's frame to the grid's frame.
    pub fn transform_point(&self, point: Vector2<f64>) -> GridPoint {
        self.at + self.rotate_to_grid(point)
    }

    /// The pose after a `motion` that is given in the robot's frame.
    pub fn compose(&self, motion: &Self) -> Self {
        Self {
            at: self.transform_point(motion.at.coords),
            yaw: normalize_angle(self.yaw + motion.yaw),
            heading_vector: self.rotate_to_grid(motion.heading_vector),
        }
    }

    /// The pose `other` in the robot's frame. This is the inverse of `compose`.
    pub fn motion_to(&self, other: &Self) -> Self {
        Self {
            at: self.rotate_to_robot(other.at - self.at).into(),
            yaw: self.turn_to(other),
            heading_vector: self.rotate_to_robot(other.heading_vector),
        }
    }

    /// The signed angle from this heading to the heading of `other`, from -π to π.
    pub fn turn_to(&self, other: &Self) -> f64 {
        normalize_angle(other.yaw - self.yaw)
    }

    /// The pose in the middle of the step to `other`.
    pub fn halfway_to(&self, other: &Self) -> Self {
        Self::new(
            nalgebra::center(&self.at, &other.at),
            self.yaw + self.turn_to(other) / 2.0,
        )
    }
}
