//! What arrives from the robot: transforms, sensor messages, maps and filter masks.

pub(super) mod costmap_filters;
pub(super) mod footprint_clearing_updater;
pub(super) mod gear_changes;
pub(super) mod localisation_jumps;
pub(super) mod map_frames;
mod motion_detector;
pub(super) mod observation_buffer;
pub(super) mod point_cloud;
pub(super) mod sensor_msgs;
mod sensor_rate;
pub(super) mod stamped_pose;
pub(super) mod tf_buffer;
