//! All that the node decides, with no ROS, thread or clock in it.
//!
//! The `Engine` is told the time and what has arrived, and answers with `Output`s. Slow work is one
//! of them: a `Job`, which its driver runs and gives back. The node drives it over DDS with a thread
//! for each `Worker`, and the mission simulator in virtual time.

mod context;
mod costmap_updater;
mod engine;
mod handlers;
mod inputs;
mod jobs;
mod landmark_scheduler;
mod lifecycle;
mod navigation;
mod plan_job;
mod snapshot;
mod status;
mod time;
mod update_queue;

pub use engine::{Engine, Output};
pub use handlers::ClearRequest;
pub use inputs::costmap_filters::{DEFAULT_MASK_TOPIC, FilterInfo, FilterOutput};
pub use inputs::point_cloud::{PointCloud, PointField};
pub use inputs::sensor_msgs::{Range, Scan, SensorData, SensorMessage};
pub use inputs::tf_buffer::{StampedPose, TransformStamped};
#[cfg(feature = "ros")]
pub(crate) use inputs::tf_buffer::{TfBuffer, frame_name};
pub use jobs::{Job, JobResult, Worker};
pub use lifecycle::{State, Transition};
pub use navigation::action_error::{ActionError, ActionResult, ErrorCode};
pub use navigation::action_queue::{ActionGoal, RequestId};
pub use snapshot::{Revision, Snapshot};
pub use status::diagnostic_status::DiagnosticStatus;
pub use status::markers::{Marker, MarkerSet};
pub use time::Now;
