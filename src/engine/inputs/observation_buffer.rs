//! One sensor: its readings wait here until TF places them.

use std::collections::VecDeque;
use std::time::Duration;

use super::sensor_msgs::{LocatedMessage, SensorMessage};
use super::tf_buffer::FrameError;
use crate::config::Level;
use crate::costmap::{HitFilter, SENSOR_SILENCE};
use crate::engine::context::Context;
use crate::engine::costmap_updater::CostmapUpdate;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::time::{Moment, Now};
use crate::grid::Pose;
use crate::params::{DataType, Params, Source};

/// A longer queue means that TF is late, which is reported for the readings that leave it.
const MAX_WAITING: usize = 64;
const MAX_WAITING_BYTES: usize = 128 << 20;

pub(crate) struct ObservationBuffer {
    index: usize,
    /// Its name in the diagnostics.
    part: String,
    waiting: VecDeque<(SensorMessage, Moment)>,
    last_heard: Option<Moment>,
    /// By both clocks.
    last_used: Option<(Moment, Duration)>,
    /// Since when readings have come and none has been used.
    unused_since: Option<Moment>,
    /// Until its first reading is placed, TF may still be starting. This is the last time that
    /// was seen to be so.
    starting: Option<Moment>,
}

impl ObservationBuffer {
    pub fn new(index: usize, context: &mut Context) -> Self {
        let sources = &context.params.layer_config().sources;
        let Source { topic, name, .. } = &sources[index];
        let is_shared = sources[..index].iter().any(|other| other.topic == *topic);
        let part = if is_shared {
            format!("sensor {topic} ({name})")
        } else {
            format!("sensor {topic}")
        };
        context.journal.record(
            &part,
            DiagnosticStatus::new(Level::Info, "idle", "no message has been received"),
        );
        let (waiting, starting) = (VecDeque::new(), Some(context.now.moment()));
        Self {
            index,
            part,
            waiting,
            last_heard: None,
            last_used: None,
            unused_since: None,
            starting,
        }
    }

    fn settings<'a>(&self, params: &'a Params) -> &'a Source {
        &params.layer_config().sources[self.index]
    }

    pub fn is_live(&self, now: Now) -> bool {
        self.last_used
            .is_some_and(|(at, _)| now.seconds_since(at) < SENSOR_SILENCE)
    }

    /// Whether it is meant to be heard, and never has been.
    pub fn is_unheard(&self, params: &Params) -> bool {
        self.last_heard.is_none() && self.settings(params).enabled
    }

    /// Why it keeps the engine from planning, if it does. A paused simulation misses nothing.
    pub fn lateness(&self, context: &Context) -> Option<String> {
        let Source {
            topic,
            expected_period,
            enabled,
            ..
        } = self.settings(&context.params);
        let is_late = |(_, at)| context.now.ros.saturating_sub(at).as_secs_f64() > *expected_period;
        (*enabled && *expected_period > 0.0 && self.last_used.is_none_or(is_late)).then(|| {
            format!(
                "the topic {topic:?} has had no usable message within its expected_update_rate \
                 ({expected_period} s); check the sensor, the topic's name and its TF"
            )
        })
    }

    /// After a reset of the clock, TF starts anew.
    pub fn restart(&mut self, now: Now) {
        self.waiting.clear();
        self.starting = Some(now.moment());
        self.last_used.iter_mut().for_each(|(_, at)| *at = now.ros);
    }

    pub fn receive(&mut self, reading: SensorMessage, context: &mut Context) {
        let (now, params) = (context.now.moment(), context.params.clone());
        if self.last_heard.replace(now).is_none() {
            self.starting = Some(now);
        }
        match reading.check() {
            _ if !self.settings(&params).enabled => {}
            Ok(()) => self.waiting.push_back((reading, now)),
            Err(cause) => {
                context.reject_message(&self.settings(&params).topic, &cause);
                self.note_unused(&cause, context);
            }
        }
    }

    /// The other types that its topic has in the graph.
    pub fn note_types(&self, others: &[String], context: &mut Context) {
        let Source {
            topic, data_type, ..
        } = self.settings(&context.params);
        let message = format!(
            "the topic {topic:?} has the type {}, but data_type is {data_type:?}, so nothing is heard",
            others.join(" and ")
        );
        context.journal.report(
            &self.part,
            DiagnosticStatus::new(Level::Warning, "wrong_type", message),
        );
    }

    pub fn advance(&mut self, context: &mut Context) {
        let (now, patience) = (context.now, context.params.frames().transform_tolerance);
        let (mut count, mut bytes) = (
            self.waiting.len(),
            self.waiting
                .iter()
                .map(|(reading, _)| reading.bytes())
                .sum::<usize>(),
        );
        // One that TF never covers must not hold up those behind it.
        for (reading, arrived) in std::mem::take(&mut self.waiting) {
            let is_one_too_many = count > MAX_WAITING || bytes > MAX_WAITING_BYTES;
            (count, bytes) = (count - 1, bytes - reading.bytes());
            match self.place(reading, context) {
                Ok(placed) => self.pass_on(placed, context),
                Err(unplaced) if now.seconds_since(arrived) >= patience || is_one_too_many => {
                    self.give_up(&unplaced.1, context)
                }
                Err(unplaced) => self.waiting.push_back((unplaced.0, arrived)),
            }
        }
        let report = if !self.settings(&context.params).enabled {
            DiagnosticStatus::new(Level::Info, "off", "it or its layer is not enabled")
        } else if let Some(cause) = self
            .lateness(context)
            .filter(|_| self.last_used.is_some() && self.unused_since.is_none())
        {
            DiagnosticStatus::new(Level::Error, "sensor_timeout", cause)
        } else if self
            .last_heard
            .is_some_and(|at| now.seconds_since(at) >= SENSOR_SILENCE)
            && self.last_used.is_some()
            && !self.is_live(now)
        {
            DiagnosticStatus::new(
                Level::Warning,
                "silent",
                "the sensor is silent, so its marks do not expire",
            )
        } else {
            return;
        };
        context.journal.report(&self.part, report);
    }

    fn place(
        &self,
        reading: SensorMessage,
        context: &Context,
    ) -> Result<LocatedMessage, Box<(SensorMessage, FrameError)>> {
        let (
            Source {
                sensor_frame,
                inf_is_valid,
                ..
            },
            base,
        ) = (
            self.settings(&context.params),
            &context.params.frames().robot_base_frame,
        );
        let map_from = |frame| context.frames.map_from(frame, reading.stamp);
        let sensor_frame = if sensor_frame.is_empty() {
            &reading.frame
        } else {
            sensor_frame
        };
        match map_from(&reading.frame)
            .and_then(|data| Ok((data, map_from(sensor_frame)?, map_from(base)?)))
        {
            Ok((map_from_data, map_from_sensor, map_from_base)) => {
                let (source, time, robot) =
                    (self.index, context.now.ros, Pose::flattened(&map_from_base));
                Ok(LocatedMessage {
                    source,
                    reading,
                    time,
                    map_from_data,
                    map_from_sensor,
                    robot,
                    inf_is_valid: *inf_is_valid,
                })
            }
            Err(cause) => Err(Box::new((reading, cause))),
        }
    }

    fn pass_on(&mut self, placed: LocatedMessage, context: &mut Context) {
        // Those that came before it are older than TF's history, and would undo what it shows.
        self.waiting.clear();
        (self.last_used, self.unused_since, self.starting) =
            (Some((context.now.moment(), placed.time)), None, None);
        let (source, height) = (
            self.settings(&context.params),
            placed.map_from_data.translation.z,
        );
        let is_blind =
            source.marking && !HitFilter::heights(&context.params, source).contains(&height);
        let report = if is_blind && source.data_type != DataType::PointCloud2 {
            let message = format!(
                "the sensor is at a height of {height:.2} m, so level beams mark nothing; see \
                 min_obstacle_height and max_obstacle_height, and the top of a voxel layer"
            );
            DiagnosticStatus::new(Level::Warning, "out_of_height", message)
        } else {
            DiagnosticStatus::ok("messages are arriving")
        };
        context.journal.report(&self.part, report);
        context.post(CostmapUpdate::Observation(Box::new(placed)));
    }

    /// At an ordinary start readings come before transforms, and that is no error.
    fn give_up(&mut self, cause: &FrameError, context: &mut Context) {
        let (now, params) = (context.now, context.params.clone());
        if self.starting.is_some() && context.frames.robot().is_err() {
            self.starting = Some(now.moment());
        }
        if self
            .starting
            .is_none_or(|at| now.seconds_since(at) >= SENSOR_SILENCE)
        {
            context.reject_message(&self.settings(&params).topic, cause);
        }
        self.note_unused(&cause.to_string(), context);
    }

    fn note_unused(&mut self, cause: &str, context: &mut Context) {
        let since = *self.unused_since.get_or_insert(context.now.moment());
        if context.now.seconds_since(since) >= SENSOR_SILENCE {
            let message = format!("messages arrive, but are not used: {cause}");
            context.journal.report(
                &self.part,
                DiagnosticStatus::new(Level::Warning, "refused", message),
            );
        }
    }
}
