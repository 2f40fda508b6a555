//! Converts between ROS messages and the library's types.
//!
//! A function whose name ends in `_message` builds a ROS message. The others read one.

use std::time::Duration;

use nalgebra::Quaternion;
use r2r::builtin_interfaces::msg::Time;
use r2r::geometry_msgs::msg as geometry_msgs;
use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::{MapMetaData, OccupancyGrid, Path};
use r2r::std_msgs::msg::Header;
use r2r::tf2_msgs::msg::TFMessage;

use crate::engine::{StampedPose, TransformStamped};
use crate::grid::{Geometry, OccupancyMap, Patch, Pose};

/// Makes text safe to put in a message. r2r panics if a string contains a NUL character.
pub fn escape_nul(text: &str) -> String {
    text.replace('\0', "\\0")
}

/// The time since the clock's epoch. Negative seconds count as 0.
pub fn time(stamp: &Time) -> Duration {
    Duration::new(stamp.sec.max(0) as u64, stamp.nanosec)
}

pub fn stamped_pose(header: &Header, pose: &geometry_msgs::Pose) -> StampedPose {
    let position = &pose.position;
    let orientation = &pose.orientation;
    StampedPose {
        frame: header.frame_id.clone(),
        stamp: time(&header.stamp),
        position: [position.x, position.y, position.z].into(),
        orientation: Quaternion::new(orientation.w, orientation.x, orientation.y, orientation.z),
    }
}

/// `is_static` says whether the message came from `/tf_static`.
pub fn transforms(message: TFMessage, is_static: bool) -> Vec<TransformStamped> {
    let convert = |stamped: geometry_msgs::TransformStamped| {
        let geometry_msgs::Vector3 { x, y, z } = stamped.transform.translation;
        let pose = geometry_msgs::Pose {
            position: geometry_msgs::Point { x, y, z },
            orientation: stamped.transform.rotation,
        };
        TransformStamped {
            child: stamped.child_frame_id,
            pose: stamped_pose(&stamped.header, &pose),
            is_static,
        }
    };
    message.transforms.into_iter().map(convert).collect()
}

pub fn patch(update: OccupancyGridUpdate) -> Patch {
    Patch {
        corner: [update.x, update.y],
        size: [update.width, update.height],
        data: update.data,
    }
}

/// The poses of a path, projected onto the plane. Their frames are ignored.
pub fn poses(path: &Path) -> Vec<Pose> {
    path.poses
        .iter()
        .map(|stamped| stamped_pose(&Header::default(), &stamped.pose).seen_from_above())
        .collect()
}

/// Builds a map from the fields of an `OccupancyGrid`, without copying its data.
pub fn occupancy_map(info: &MapMetaData, data: Vec<i8>) -> Result<OccupancyMap, String> {
    let origin = stamped_pose(&Header::default(), &info.origin)
        .level()
        .map_err(|cause| format!("origin: {cause}"))?;
    let width = info.width as usize;
    let height = info.height as usize;
    Geometry::new(width, height, info.resolution, origin)
        .and_then(|geometry| OccupancyMap::new(geometry, data))
        .map_err(|error| error.to_string())
}

pub fn pose_message(pose: Pose) -> geometry_msgs::Pose {
    let (sin_half_yaw, cos_half_yaw) = (pose.yaw / 2.0).sin_cos();
    geometry_msgs::Pose {
        position: geometry_msgs::Point {
            x: pose.x,
            y: pose.y,
            z: 0.0,
        },
        orientation: geometry_msgs::Quaternion {
            x: 0.0,
            y: 0.0,
            z: sin_half_yaw,
            w: cos_half_yaw,
        },
    }
}

pub fn path_message(header: Header, poses: &[Pose]) -> Path {
    let stamped = |&pose| geometry_msgs::PoseStamped {
        header: header.clone(),
        pose: pose_message(pose),
    };
    Path {
        poses: poses.iter().map(stamped).collect(),
        header,
    }
}

pub fn grid_message(header: Header, geometry: &Geometry, data: Vec<i8>) -> OccupancyGrid {
    let info = MapMetaData {
        map_load_time: header.stamp.clone(),
        resolution: geometry.resolution() as f32,
        width: geometry.width() as u32,
        height: geometry.height() as u32,
        origin: pose_message(geometry.origin()),
    };
    OccupancyGrid { header, info, data }
}
