//! Between ROS messages and the library's types.

use std::time::Duration;

use nalgebra::Quaternion;
use r2r::builtin_interfaces::msg::Time;
use r2r::geometry_msgs::msg as geometry;
use r2r::map_msgs::msg::OccupancyGridUpdate;
use r2r::nav_msgs::msg::{MapMetaData, OccupancyGrid, Path};
use r2r::std_msgs::msg::Header;
use r2r::tf2_msgs::msg::TFMessage;

use crate::engine::{StampedPose, TransformStamped};
use crate::grid::{Geometry, OccupancyMap, Patch, Pose};

/// r2r panics on a NUL in a string.
pub fn ros_text(text: &str) -> String {
    text.replace('\0', "\\0")
}

pub fn time(stamp: &Time) -> Duration {
    Duration::new(stamp.sec.max(0) as u64, stamp.nanosec)
}

pub fn stamped_pose(
    header: &Header,
    geometry::Pose {
        position: p,
        orientation: q,
    }: &geometry::Pose,
) -> StampedPose {
    let (position, orientation) = ([p.x, p.y, p.z].into(), Quaternion::new(q.w, q.x, q.y, q.z));
    StampedPose {
        frame: header.frame_id.clone(),
        stamp: time(&header.stamp),
        position,
        orientation,
    }
}

pub fn links(message: TFMessage, is_static: bool) -> Vec<TransformStamped> {
    let link = |link: geometry::TransformStamped| {
        let geometry::Transform {
            translation: geometry::Vector3 { x, y, z },
            rotation,
        } = link.transform;
        let pose = geometry::Pose {
            position: geometry::Point { x, y, z },
            orientation: rotation,
        };
        TransformStamped {
            child: link.child_frame_id,
            pose: stamped_pose(&link.header, &pose),
            is_static,
        }
    };
    message.transforms.into_iter().map(link).collect()
}

pub fn patch(
    OccupancyGridUpdate {
        x,
        y,
        width,
        height,
        data,
        ..
    }: OccupancyGridUpdate,
) -> Patch {
    Patch {
        corner: [x, y],
        size: [width, height],
        data,
    }
}

pub fn pose_message(pose: Pose) -> geometry::Pose {
    let (z, w) = (pose.yaw / 2.0).sin_cos();
    geometry::Pose {
        position: geometry::Point {
            x: pose.x,
            y: pose.y,
            z: 0.0,
        },
        orientation: geometry::Quaternion {
            x: 0.0,
            y: 0.0,
            z,
            w,
        },
    }
}

pub fn path_message(header: Header, poses: &[Pose]) -> Path {
    let stamped = |&pose| geometry::PoseStamped {
        header: header.clone(),
        pose: pose_message(pose),
    };
    Path {
        poses: poses.iter().map(stamped).collect(),
        header,
    }
}

pub fn poses(path: &Path) -> Vec<Pose> {
    path.poses
        .iter()
        .map(|stamped| stamped_pose(&Header::default(), &stamped.pose).seen_from_above())
        .collect()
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

/// Takes the message's data without a copy.
pub fn occupancy_map(info: &MapMetaData, data: Vec<i8>) -> Result<OccupancyMap, String> {
    let origin = stamped_pose(&Header::default(), &info.origin)
        .level()
        .map_err(|cause| format!("origin: {cause}"))?;
    Geometry::new(
        info.width as usize,
        info.height as usize,
        info.resolution,
        origin,
    )
    .and_then(|geometry| OccupancyMap::new(geometry, data))
    .map_err(|error| error.to_string())
}
