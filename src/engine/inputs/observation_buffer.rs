//! Holds the messages of one sensor until TF can place them, and reports the sensor's health.

use std::collections::VecDeque;

use nalgebra::Isometry3;

use super::sensor_msgs::{LocatedMessage, SensorMessage};
use super::tf_buffer::FrameError;
use crate::config::Level;
use crate::costmap::{HitFilter, SENSOR_SILENCE};
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::effects::Effects;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::time::{Moment, Now};
use crate::grid::Pose;
use crate::params::{DataType, Params, Source};

/// Beyond these limits, the oldest messages are dropped without waiting any longer for TF.
const MAX_WAITING_MESSAGES: usize = 64;
const MAX_WAITING_BYTES: usize = 128 << 20;

pub(crate) struct ObservationBuffer {
    /// The sensor's index among the declared observation sources.
    index: usize,
    /// The name of the sensor's diagnostic status.
    status_name: String,
    waiting: VecDeque<WaitingMessage>,
    last_received: Option<Moment>,
    /// When a message was last passed to the costmap.
    last_used: Option<Now>,
    /// Since when messages have been arriving with none of them usable.
    unusable_since: Option<Moment>,
    /// The last time at which TF seemed to be still starting. A message that is dropped soon after
    /// that is not logged. It is `None` once a message has been used.
    tf_starting_at: Option<Moment>,
}

struct WaitingMessage {
    message: SensorMessage,
    arrived: Moment,
}

/// The transforms into the global frame at the time of a message.
struct Transforms {
    data: Isometry3<f64>,
    sensor: Isometry3<f64>,
    robot: Isometry3<f64>,
}

impl ObservationBuffer {
    pub fn new(index: usize, context: &Context, effects: &mut Effects) -> Self {
        let sources = &context.params.layer_config().sources;
        let Source { topic, name, .. } = &sources[index];
        let shares_topic = sources[..index].iter().any(|other| other.topic == *topic);
        let status_name = if shares_topic {
            format!("sensor {topic} ({name})")
        } else {
            format!("sensor {topic}")
        };
        let status = DiagnosticStatus::new(Level::Info, "idle", "no message has been received");
        effects.diagnostics.set(&status_name, status);
        Self {
            index,
            status_name,
            waiting: VecDeque::new(),
            last_received: None,
            last_used: None,
            unusable_since: None,
            tf_starting_at: Some(context.now.moment()),
        }
    }

    fn source<'a>(&self, params: &'a Params) -> &'a Source {
        &params.layer_config().sources[self.index]
    }

    /// Whether the sensor has delivered a usable message recently.
    pub fn is_live(&self, now: Now) -> bool {
        self.last_used
            .is_some_and(|used| now.seconds_since(used.moment()) < SENSOR_SILENCE)
    }

    /// Whether the sensor is enabled and no message has ever arrived from it.
    pub fn awaits_first_message(&self, params: &Params) -> bool {
        self.last_received.is_none() && self.source(params).enabled
    }

    /// The message for the user if the sensor has missed its `expected_update_rate`. That is timed
    /// on the ROS clock, so that a paused simulation causes no timeout.
    pub fn timeout_message(&self, context: &Context) -> Option<String> {
        let source = self.source(&context.params);
        let period_s = source.expected_period;
        if !source.enabled || period_s <= 0.0 {
            return None;
        }
        if let Some(used) = self.last_used
            && context.now.ros.saturating_sub(used.ros).as_secs_f64() <= period_s
        {
            return None;
        }
        Some(format!(
            "the topic {:?} has had no usable message within its expected_update_rate \
             ({period_s} s); check the sensor, the topic's name and its TF",
            source.topic
        ))
    }

    /// After the clock has gone back, the waiting messages are outdated and TF starts again.
    pub fn handle_clock_reset(&mut self, now: Now) {
        self.waiting.clear();
        self.tf_starting_at = Some(now.moment());
        if let Some(used) = &mut self.last_used {
            used.ros = now.ros;
        }
    }

    pub fn receive(&mut self, message: SensorMessage, context: &Context, effects: &mut Effects) {
        let arrived = context.now.moment();
        if self.last_received.is_none() {
            self.tf_starting_at = Some(arrived);
        }
        self.last_received = Some(arrived);
        let source = self.source(&context.params);
        if !source.enabled {
            return;
        }
        match message.check() {
            Ok(()) => self.waiting.push_back(WaitingMessage { message, arrived }),
            Err(cause) => {
                effects.reject_message(&source.topic, &cause, context);
                self.report_unusable(&cause, context, effects);
            }
        }
    }

    /// Reports that the sensor's topic has the wrong message type. `types` lists the wrong types.
    pub fn report_wrong_types(&self, types: &[String], context: &Context, effects: &mut Effects) {
        let source = self.source(&context.params);
        let message = format!(
            "the topic {:?} has the type {}, but data_type is {:?}, so nothing is heard",
            source.topic,
            types.join(" and "),
            source.data_type
        );
        let status = DiagnosticStatus::new(Level::Warning, "wrong_type", message);
        self.report(status, effects);
    }

    /// Passes on the messages that TF can now place, and drops those that have waited too long.
    pub fn poll(&mut self, context: &Context, effects: &mut Effects) {
        let tolerance_s = context.params.frames().transform_tolerance;
        let messages = std::mem::take(&mut self.waiting);
        let mut count = messages.len();
        let mut bytes: usize = messages.iter().map(|old| old.message.size_bytes()).sum();
        // Every message is tried, so that one which TF never covers does not delay later ones.
        for waiting in messages {
            let is_over_limit = count > MAX_WAITING_MESSAGES || bytes > MAX_WAITING_BYTES;
            let has_timed_out = context.now.seconds_since(waiting.arrived) >= tolerance_s;
            count -= 1;
            bytes -= waiting.message.size_bytes();
            match self.look_up_transforms(&waiting.message, context) {
                Ok(transforms) => self.use_message(waiting.message, &transforms, context, effects),
                Err(cause) if has_timed_out || is_over_limit => {
                    self.drop_message(&cause, context, effects);
                }
                Err(_) => self.waiting.push_back(waiting),
            }
        }
        if let Some(status) = self.inactive_status(context) {
            self.report(status, effects);
        }
    }

    /// The status of a sensor that is disabled, or that has worked and then stopped.
    fn inactive_status(&self, context: &Context) -> Option<DiagnosticStatus> {
        if !self.source(&context.params).enabled {
            let message = "it or its layer is not enabled";
            return Some(DiagnosticStatus::new(Level::Info, "off", message));
        }
        self.last_used?;
        if self.unusable_since.is_none()
            && let Some(message) = self.timeout_message(context)
        {
            return Some(DiagnosticStatus::new(
                Level::Error,
                "sensor_timeout",
                message,
            ));
        }
        let silent_for_s = context.now.seconds_since(self.last_received?);
        if silent_for_s >= SENSOR_SILENCE && !self.is_live(context.now) {
            let message = "the sensor is silent, so its marks do not expire";
            return Some(DiagnosticStatus::new(Level::Warning, "silent", message));
        }
        None
    }

    fn look_up_transforms(
        &self,
        message: &SensorMessage,
        context: &Context,
    ) -> Result<Transforms, FrameError> {
        let look_up = |frame| context.tf_buffer.global_from(frame, message.stamp);
        let mut sensor_frame = &self.source(&context.params).sensor_frame;
        if sensor_frame.is_empty() {
            sensor_frame = &message.frame;
        }
        Ok(Transforms {
            data: look_up(&message.frame)?,
            sensor: look_up(sensor_frame)?,
            robot: look_up(&context.params.frames().robot_base_frame)?,
        })
    }

    fn use_message(
        &mut self,
        message: SensorMessage,
        transforms: &Transforms,
        context: &Context,
        effects: &mut Effects,
    ) {
        // Earlier messages that still wait are dropped. Used later, they would undo this one.
        self.waiting.clear();
        self.last_used = Some(context.now);
        self.unusable_since = None;
        self.tf_starting_at = None;
        let status = self.active_status(transforms.data.translation.z, &context.params);
        self.report(status, effects);

        let located = LocatedMessage {
            source: self.index,
            message,
            time: context.now.ros,
            map_from_data: transforms.data,
            map_from_sensor: transforms.sensor,
            robot: Pose::flattened(&transforms.robot),
            inf_is_valid: self.source(&context.params).inf_is_valid,
        };
        effects.post(CostmapUpdate::Observation(Box::new(located)), context);
    }

    /// The status of a sensor whose messages are being used.
    fn active_status(&self, sensor_height_m: f64, params: &Params) -> DiagnosticStatus {
        let source = self.source(params);
        let has_level_beams = source.data_type != DataType::PointCloud2;
        let is_in_heights = HitFilter::heights(params, source).contains(&sensor_height_m);
        if source.marking && has_level_beams && !is_in_heights {
            let message = format!(
                "the sensor is at a height of {sensor_height_m:.2} m, so level beams mark nothing; \
                 see min_obstacle_height and max_obstacle_height, and the top of a voxel layer"
            );
            return DiagnosticStatus::new(Level::Warning, "out_of_height", message);
        }
        DiagnosticStatus::ok("messages are arriving")
    }

    /// Drops a message that TF has not placed. At an ordinary start, sensors publish before TF
    /// does, so that is not logged as an error.
    fn drop_message(&mut self, cause: &FrameError, context: &Context, effects: &mut Effects) {
        let now = context.now;
        if self.tf_starting_at.is_some() && context.tf_buffer.robot().is_err() {
            self.tf_starting_at = Some(now.moment());
        }
        let is_tf_starting = self
            .tf_starting_at
            .is_some_and(|at| now.seconds_since(at) < SENSOR_SILENCE);
        if !is_tf_starting {
            effects.reject_message(&self.source(&context.params).topic, cause, context);
        }
        self.report_unusable(&cause.to_string(), context, effects);
    }

    /// Warns once no message has been usable for `SENSOR_SILENCE`.
    fn report_unusable(&mut self, cause: &str, context: &Context, effects: &mut Effects) {
        let since = *self.unusable_since.get_or_insert(context.now.moment());
        if context.now.seconds_since(since) >= SENSOR_SILENCE {
            let message = format!("messages arrive, but are not used: {cause}");
            let status = DiagnosticStatus::new(Level::Warning, "refused", message);
            self.report(status, effects);
        }
    }

    fn report(&self, status: DiagnosticStatus, effects: &mut Effects) {
        effects
            .diagnostics
            .set_and_log_change(&self.status_name, status);
    }
}
