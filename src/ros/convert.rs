//! Between ROS messages and the library's types.

use std::time::Duration;

use nalgebra::{Isometry3, Quaternion, UnitQuaternion};
use r2r::builtin_interfaces::msg::Time;
use r2r::geometry_msgs::msg as geometry;
use r2r::nav_msgs::msg::{MapMetaData, OccupancyGrid, Path};
use r2r::std_msgs::msg::Header;

use crate::grid::{Geometry, OccupancyMap, Pose};

/// r2r panics on a NUL in a string.
pub fn ros_text(text: &str) -> String {
    text.replace('\0', "\\0")
}

pub fn time(stamp: &Time) -> Duration {
    Duration::new(stamp.sec.max(0) as u64, stamp.nanosec)
}

/// ROS 1 put a slash in front of frame names, and some tools still do.
pub fn frame(name: &str) -> &str {
    name.trim_start_matches('/')
}

/// Nothing if the quaternion is all zeros.
pub fn rotation(q: &geometry::Quaternion) -> Result<Option<UnitQuaternion<f64>>, &'static str> {
    let q = Quaternion::new(q.w, q.x, q.y, q.z);
    if q.norm().is_finite() {
        Ok(UnitQuaternion::try_new(q, 1e-9))
    } else {
        Err("the quaternion is not finite")
    }
}

pub fn flatten(pose: &Isometry3<f64>) -> Pose {
    Pose::new(pose.translation.x, pose.translation.y, pose.rotation.euler_angles().2)
}

pub fn pose_message(pose: Pose) -> geometry::Pose {
    let (z, w) = (pose.yaw / 2.0).sin_cos();
    geometry::Pose {
        position: geometry::Point { x: pose.x, y: pose.y, z: 0.0 },
        orientation: geometry::Quaternion { x: 0.0, y: 0.0, z, w },
    }
}

pub fn path_message(header: Header, poses: &[Pose]) -> Path {
    let stamped = |&pose| geometry::PoseStamped { header: header.clone(), pose: pose_message(pose) };
    Path { poses: poses.iter().map(stamped).collect(), header }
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

/// An empty frame stands for `global_frame`.
pub fn expect_frame(header: &Header, global_frame: &str) -> Result<(), String> {
    match frame(&header.frame_id) {
        name if name.is_empty() || name == frame(global_frame) => Ok(()),
        name => Err(format!("header.frame_id is {name:?}, but global_frame is {global_frame:?}")),
    }
}

/// Takes the message's data without a copy.
pub fn occupancy_map(grid: OccupancyGrid, global_frame: &str) -> Result<OccupancyMap, String> {
    expect_frame(&grid.header, global_frame)?;
    let MapMetaData { width, height, resolution, origin, .. } = grid.info;
    let rotation =
        rotation(&origin.orientation).map_err(|cause| format!("origin: {cause}"))?.unwrap_or_default();
    if rotation.i.hypot(rotation.j) > 0.01 {
        return Err("origin is tilted, but only a yaw is supported".into());
    }
    let origin = Pose::new(origin.position.x, origin.position.y, rotation.euler_angles().2);
    Geometry::new(width as usize, height as usize, resolution, origin)
        .and_then(|geometry| OccupancyMap::new(geometry, grid.data))
        .map_err(|error| error.to_string())
}
