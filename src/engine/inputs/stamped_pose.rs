//! Poses and transforms as messages give them. Their numbers have not been checked yet.

use std::time::Duration;

use nalgebra::{Quaternion, UnitQuaternion, Vector3};

use crate::grid::Pose;

/// A pose counts as level if the x and y parts of its quaternion are this small, which is about 1°.
const MAX_TILT: f64 = 0.01;

/// A `geometry_msgs/PoseStamped`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StampedPose {
    /// An empty frame means the global frame.
    pub frame: String,
    /// A stamp of zero means the latest time that TF has.
    pub stamp: Duration,
    pub position: Vector3<f64>,
    /// A quaternion of all zeros means that any heading will do.
    pub orientation: Quaternion<f64>,
}

impl StampedPose {
    /// A pose in the x-y plane of a frame, at the latest time.
    pub fn flat(frame: &str, pose: Pose) -> Self {
        let rotation = UnitQuaternion::from_euler_angles(0.0, 0.0, pose.yaw);
        Self {
            frame: frame.into(),
            stamp: Duration::ZERO,
            position: [pose.x, pose.y, 0.0].into(),
            orientation: *rotation.quaternion(),
        }
    }

    /// The x, y and yaw in the pose's own frame. The yaw is NaN if the quaternion is not finite.
    pub fn seen_from_above(&self) -> Pose {
        let yaw = match self.rotation() {
            Ok(rotation) => {
                let (_roll, _pitch, yaw) = rotation.unwrap_or_default().euler_angles();
                yaw
            }
            Err(_) => f64::NAN,
        };
        Pose::new(self.position.x, self.position.y, yaw)
    }

    /// The x, y and yaw in the pose's own frame.
    ///
    /// # Errors
    /// If the pose has roll or pitch, or its quaternion is not finite.
    pub fn level(&self) -> Result<Pose, &'static str> {
        let rotation = self.rotation()?.unwrap_or_default();
        if rotation.i.hypot(rotation.j) > MAX_TILT {
            return Err("it is tilted, but only a yaw is supported");
        }
        Ok(self.seen_from_above())
    }

    /// The normalised quaternion. It is `None` if the quaternion is all zeros.
    pub(in crate::engine) fn rotation(&self) -> Result<Option<UnitQuaternion<f64>>, &'static str> {
        if !self.orientation.norm().is_finite() {
            return Err("the quaternion is not finite");
        }
        Ok(UnitQuaternion::try_new(self.orientation, 1e-9))
    }
}

/// A `geometry_msgs/TransformStamped`.
#[derive(Clone, Debug)]
pub struct TransformStamped {
    pub child: String,
    /// The pose of the child frame in its parent frame.
    pub pose: StampedPose,
    /// Whether it came on `/tf_static`.
    pub is_static: bool,
}
