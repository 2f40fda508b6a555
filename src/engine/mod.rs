//! Everything that the node decides, with no ROS, thread or clock in it.
//!
//! The `Engine` is told the time and the messages that have arrived, and answers with `Output`s.
//! Slow work is one kind of output: a `Job`, which the caller runs and gives back. The node runs
//! the engine over DDS, with a thread for each `Worker`. The mission simulator runs the same engine
//! in virtual time.

mod context;
mod costmap_updater;
mod effects;
mod engine;
mod incidents;
mod inputs;
mod jobs;
mod landmark_scheduler;
mod lifecycle;
mod message_handlers;
mod navigation;
mod outside_points;
mod path_backlog;
mod plan_job;
mod plugin;
mod service_handlers;
mod snapshot;
mod status;
mod time;
mod update_queue;
mod view;

pub use engine::{Engine, Output};
pub use incidents::Incident;
pub(crate) use incidents::{LogLine, Outcome, RecordedSearch, SearchRequest};
pub use inputs::costmap_filters::{DEFAULT_MASK_TOPIC, FilterInfo, FilterOutput};
pub use inputs::observation_buffer::GraphFinding;
pub use inputs::point_cloud::{PointCloud, PointField};
pub use inputs::sensor_msgs::{Range, Scan, SensorData, SensorMessage};
pub use inputs::stamped_pose::{StampedPose, TransformStamped};
#[cfg(feature = "ros")]
pub(crate) use inputs::tf_buffer::{TfBuffer, frame_name};
pub use jobs::{Job, JobResult, Worker};
pub use lifecycle::{State, Transition};
pub use navigation::action::{ActionGoal, RequestId};
pub use navigation::action_result::{ActionError, ActionResult, ErrorCode};
pub(crate) use navigation::replanner::History;
pub use path_backlog::paths_worth_publishing;
pub use plugin::{Nav2Footprint, PluginPlanner, PluginRequest, RobotTracker};
pub use service_handlers::ClearRequest;
pub use snapshot::{Revision, Snapshot};
pub use status::diagnostic_status::DiagnosticStatus;
pub use time::Now;
pub use view::{FittedView, Marker, MarkerTopic, Shape, View};
