//! Holds the messages of one sensor until TF can place them, and reports the sensor's health.

use std::collections::VecDeque;
use std::time::Duration;

use nalgebra::{Isometry3, Vector3};

use super::motion_detector::MotionDetector;
use super::sensor_msgs::{LocatedMessage, SensorMessage};
use super::sensor_rate::SensorRate;
use super::tf_buffer::FrameError;
use crate::config::Level;
use crate::costmap::{HitFilter, Preprocessor, SENSOR_SILENCE};
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::effects::Effects;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::readiness::NotReady;
use crate::engine::time::{Moment, Now};
use crate::params::{DataType, Params, Source, Timeout};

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
    /// How long the sensor had been silent when the clock was reset, if it has been silent since.
    silence_before_reset: Duration,
    /// How many seconds the last used message had waited for its transform.
    last_wait_s: f64,
    rate: SensorRate,
    motion: MotionDetector,
    /// When TF first gave the robot's pose while this sensor had still sent nothing.
    unheard_since: Option<Moment>,
    /// What the ROS graph shows that may explain why no message arrives. `None` if nothing does.
    graph_finding: Option<GraphFinding>,
    /// Since when messages have been arriving with none of them usable.
    unusable_since: Option<Moment>,
    /// The last time at which TF seemed to be still starting. A message that is dropped soon after
    /// that is not logged. It is `None` once a message has been used.
    tf_starting_at: Option<Moment>,
}

/// What the ROS graph shows about a source on which no message has ever arrived.
#[derive(Clone, Debug)]
pub enum GraphFinding {
    /// The source's topic is published with these other message types.
    WrongTypes(Vec<String>),
    /// These other topics have the source's message type.
    OtherTopics(Vec<String>),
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
            silence_before_reset: Duration::ZERO,
            last_wait_s: 0.0,
            rate: SensorRate::default(),
            motion: MotionDetector::default(),
            unheard_since: None,
            graph_finding: None,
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

    /// Whether the robot depends on what the sensor last saw. That holds for a live sensor, and for
    /// one that stops the robot while it is silent. The robot drives again as soon as that sensor
    /// is back, and needs its old marks then.
    pub fn is_relied_on(&self, context: &Context) -> bool {
        let source = self.source(&context.params);
        let is_watched = match source.timeout {
            Timeout::Seconds(_) => true,
            Timeout::Automatic => self.is_steady_marking_source(source),
            Timeout::Never => false,
        };
        source.enabled && (self.is_live(context.now) || is_watched)
    }

    /// Whether the sensor is enabled and no message has ever arrived from it.
    pub fn awaits_first_message(&self, params: &Params) -> bool {
        self.last_received.is_none() && self.source(params).enabled
    }

    /// Whether the sensor should have sent its first message by now, and has not.
    pub fn is_overdue(&self, context: &Context) -> bool {
        let has_waited = |since| context.now.seconds_since(since) >= SENSOR_SILENCE;
        self.awaits_first_message(&context.params)
            && self.source(&context.params).timeout != Timeout::Never
            && self.unheard_since.is_some_and(has_waited)
    }

    /// Why the robot must not drive because of this sensor, or `None` if it may.
    pub fn reason_to_stop(&self, context: &Context) -> Option<NotReady> {
        let source = self.source(&context.params);
        if !source.enabled {
            return None;
        }
        let topic = &source.topic;
        let advice = || {
            format!(
                "check the sensor, the topic's name and its TF, or set {}.enabled to false to drive \
                 without it{}",
                source.name,
                self.graph_advice(&context.params)
            )
        };
        // The silence is timed on the ROS clock, so that a paused simulation causes no timeout.
        let silence_s = self
            .last_used
            .map(|used| self.silence_before_reset + context.now.ros.saturating_sub(used.ros))
            .map(|silence| silence.as_secs_f64());
        match (source.timeout, silence_s) {
            (Timeout::Seconds(limit_s), _)
                if silence_s.is_none_or(|silence_s| silence_s > limit_s) =>
            {
                Some(NotReady::SensorTimeout(format!(
                    "the topic {topic:?} has had no usable message within its \
                     expected_update_rate ({limit_s} s); {}",
                    advice()
                )))
            }
            // Without the robot's pose, no message can be used. So the remaining cases apply only
            // while TF has that pose, and otherwise the missing pose is reported.
            (Timeout::Automatic, None)
                if self.must_be_used(source) && context.tf_buffer.gives_robot_pose() =>
            {
                Some(NotReady::SensorNeverHeard(format!(
                    "waiting for the first usable message on the topic {topic:?}; {}",
                    advice()
                )))
            }
            (Timeout::Automatic, Some(silence_s))
                if source.marking && source.data_type != DataType::Range =>
            {
                let limit_s = self.rate.max_silence_s()?;
                // The silence began when the last message arrived, not when TF could place it.
                let silence_s = silence_s + self.last_wait_s;
                // A reset of the clock removes the robot's pose, and a missing pose stops the robot
                // only after `transform_tolerance`. That must not delay the stop for a dead sensor.
                let was_dead_across_reset = !self.silence_before_reset.is_zero()
                    && self
                        .last_received
                        .is_some_and(|at| context.now.seconds_since(at) > limit_s);
                let is_to_blame = context.tf_buffer.gives_robot_pose() || was_dead_across_reset;
                (silence_s > limit_s && is_to_blame).then(|| {
                    NotReady::SensorTimeout(format!(
                        "the topic {topic:?} was arriving steadily, but has had no usable message \
                         for over {limit_s:.1} s; {}",
                        advice()
                    ))
                })
            }
            _ => None,
        }
    }

    /// Whether there is no path before a message has been used. That also holds for an optional
    /// sensor that publishes steadily, because the robot evidently has it.
    fn must_be_used(&self, source: &Source) -> bool {
        source.is_required || self.is_steady_marking_source(source)
    }

    /// Whether this is a marking scan or cloud that has published steadily.
    fn is_steady_marking_source(&self, source: &Source) -> bool {
        let is_steady = self.rate.max_silence_s().is_some();
        is_steady && source.marking && source.data_type != DataType::Range
    }

    /// What the ROS graph suggests, as the end of a sentence. It is empty if there is nothing.
    fn graph_advice(&self, params: &Params) -> String {
        let source = self.source(params);
        let mut topic_parameter = format!("{}.topic", source.name);
        if params.get(&topic_parameter).is_none() {
            topic_parameter = "scan_topics".into();
        }
        match &self.graph_finding {
            Some(GraphFinding::WrongTypes(types)) => format!(
                "; it has the type {}, but data_type is {:?}",
                types.join(" and "),
                source.data_type
            ),
            Some(GraphFinding::OtherTopics(topics)) => format!(
                "; there is a {:?} on {}, so {topic_parameter} may be wrong",
                source.data_type,
                topics.join(" and ")
            ),
            None => String::new(),
        }
    }

    /// After the clock has gone back, the waiting messages are outdated and TF starts again.
    pub fn handle_clock_reset(&mut self, before: Now, now: Now) {
        self.waiting.clear();
        self.tf_starting_at = Some(now.moment());
        if let Some(used) = &mut self.last_used {
            self.silence_before_reset += before.ros.saturating_sub(used.ros);
            used.ros = now.ros;
        }
    }

    pub fn receive(&mut self, message: SensorMessage, context: &Context, effects: &mut Effects) {
        let arrived = context.now.moment();
        if self.last_received.is_none() {
            self.tf_starting_at = Some(arrived);
        }
        self.last_received = Some(arrived);
        self.graph_finding = None;
        let source = self.source(&context.params);
        if !source.enabled {
            return;
        }
        match message.check() {
            Ok(()) => {
                // A sensor that arrives steadily is watched, even if TF cannot place it yet.
                self.rate.add_message(context.now.ros);
                self.waiting.push_back(WaitingMessage { message, arrived });
            }
            Err(cause) => {
                effects.reject_message(&source.topic, &cause, context);
                self.report_unusable(&cause, context, effects);
            }
        }
    }

    /// `None` means that the graph shows nothing that explains the silence.
    pub fn set_graph_finding(&mut self, finding: Option<GraphFinding>) {
        if self.last_received.is_none() {
            self.graph_finding = finding;
        }
    }

    /// Passes on the messages that TF can now place, and drops those that have waited too long.
    pub fn poll(&mut self, context: &Context, effects: &mut Effects) {
        let tolerance_s = context.params.frames().transform_tolerance;
        let messages = std::mem::take(&mut self.waiting);
        let mut count = messages.len();
        let mut bytes: usize = messages.iter().map(|old| old.message.size_bytes()).sum();
        // Every message is tried, so that one which TF never covers does not delay later ones.
        for waiting in messages {
            let is_misplaced = context.jumps.would_misplace(waiting.message.stamp);
            let is_over_limit = count > MAX_WAITING_MESSAGES || bytes > MAX_WAITING_BYTES;
            let has_timed_out = context.now.seconds_since(waiting.arrived) >= tolerance_s;
            count -= 1;
            bytes -= waiting.message.size_bytes();
            match self.look_up_transforms(&waiting.message, context) {
                Ok(_) if is_misplaced => {}
                Ok(transforms) => {
                    self.last_wait_s = context.now.seconds_since(waiting.arrived);
                    self.use_message(waiting.message, &transforms, context, effects);
                }
                Err(cause) if has_timed_out || is_over_limit => {
                    self.drop_message(&cause, context, effects);
                }
                Err(_) => self.waiting.push_back(waiting),
            }
        }
        if self.last_received.is_none()
            && self.unheard_since.is_none()
            && context.tf_buffer.gives_robot_pose()
        {
            self.unheard_since = Some(context.now.moment());
        }
        if let Some(status) = self.inactive_status(context) {
            self.report(status, effects);
        }
    }

    /// The status of a sensor that is disabled, has never been heard, or has stopped.
    fn inactive_status(&self, context: &Context) -> Option<DiagnosticStatus> {
        if !self.source(&context.params).enabled {
            let message = "it or its layer is not enabled";
            return Some(DiagnosticStatus::new(Level::Info, "off", message));
        }
        if self.last_received.is_none() {
            return self.unheard_status(context);
        }
        self.last_used?;
        if self.unusable_since.is_none()
            && let Some(reason) = self.reason_to_stop(context)
        {
            return Some(reason.to_status(Level::Error));
        }
        let silent_for_s = context.now.seconds_since(self.last_received?);
        if silent_for_s >= SENSOR_SILENCE && !self.is_live(context.now) {
            let message =
                "the sensor is silent, so it shows no new obstacles, and its marks do not expire";
            return Some(DiagnosticStatus::new(Level::Warning, "silent", message));
        }
        None
    }

    /// A warning about a sensor that has never been heard, although there is a robot.
    fn unheard_status(&self, context: &Context) -> Option<DiagnosticStatus> {
        let source = self.source(&context.params);
        let is_overdue = self.is_overdue(context);
        let status = match &self.graph_finding {
            Some(GraphFinding::WrongTypes(_)) => "wrong_type",
            Some(GraphFinding::OtherTopics(_)) if is_overdue => "wrong_topic",
            None if is_overdue => "waiting_for_sensor",
            _ => return None,
        };
        let message = format!(
            "nothing has been heard on the topic {:?}, so it shows no obstacles{}",
            source.topic,
            self.graph_advice(&context.params)
        );
        Some(DiagnosticStatus::new(Level::Warning, status, message))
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
        self.silence_before_reset = Duration::ZERO;
        self.unusable_since = None;
        self.tf_starting_at = None;

        let located = LocatedMessage {
            source: self.index,
            robot_in_odom: context.tf_buffer.robot_in_odom(message.stamp),
            message,
            time: context.now.ros,
            map_from_data: transforms.data,
            map_from_sensor: transforms.sensor,
            map_from_base: transforms.robot,
            inf_is_valid: self.source(&context.params).inf_is_valid,
        };
        self.report(self.active_status(&located, context), effects);
        if self.source(&context.params).marking {
            let shape = context.params.robot_shape();
            let moving_hits = self.motion.add(&located, shape, context.now);
            effects.give_way.add_moving_hits(moving_hits, context.now);
        }
        effects.post(CostmapUpdate::Observation(Box::new(located)), context);
    }

    /// The status of a sensor whose messages are being used.
    fn active_status(&self, message: &LocatedMessage, context: &Context) -> DiagnosticStatus {
        let source = self.source(&context.params);
        let mut observation = message.observation_without_rays();
        if let Some(snapshot) = &context.snapshot {
            snapshot.preprocessor.measure_from_floor(&mut observation);
        } else {
            Preprocessor::default().measure_from_floor(&mut observation);
        }
        let sensor_height_m = observation.origin.z;
        let has_level_beams = source.data_type != DataType::PointCloud2;
        let is_in_heights =
            HitFilter::new(&observation, &context.params).is_within_heights(Vector3::zeros());
        if source.marking && has_level_beams && !is_in_heights {
            let message = format!(
                "the sensor is {sensor_height_m:.2} m above the floor, so level beams mark nothing; \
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

/// The reason to stop that each sensor gives, if it gives one. As in Nav2, the sonars of a layer
/// are timed as a whole, so they stop the robot only if none of them is publishing.
pub(crate) fn missing_sensors(sensors: &[ObservationBuffer], context: &Context) -> Vec<NotReady> {
    let sources = &context.params.layer_config().sources;
    let reasons: Vec<Option<NotReady>> = sensors
        .iter()
        .map(|sensor| sensor.reason_to_stop(context))
        .collect();
    let has_working_partner = |sonar: &Source| {
        // The sonars that a layer lists in `topics` all have the layer's name.
        let mut others = sources.iter().zip(&reasons);
        others.any(|(other, reason)| other.name == sonar.name && reason.is_none())
    };
    sources
        .iter()
        .zip(&reasons)
        .filter(|(source, _)| source.data_type != DataType::Range || !has_working_partner(source))
        .filter_map(|(_, reason)| reason.clone())
        .collect()
}
