//! One sensor: its readings wait here until TF places them.

use std::collections::VecDeque;

use super::frames::FrameError;
use super::reading::{Placed, Reading};
use super::report::{Level, Report};
use super::situation::Situation;
use super::time::{Moment, Now};
use super::world::Change;
use crate::costmap::{Marking, SENSOR_SILENCE};
use crate::grid::Pose;

/// A longer queue means that TF is late, which is reported for the readings that leave it.
const MAX_WAITING: usize = 64;

pub(super) struct Sensor {
    source: usize,
    topic: String,
    /// Its name in the diagnostics.
    part: String,
    waiting: VecDeque<(Reading, Moment)>,
    last_heard: Option<Moment>,
    last_used: Option<Moment>,
    /// Since when readings have come and none has been used.
    unused_since: Option<Moment>,
    /// Until its first reading is placed, TF may still be starting. This is the last time that
    /// was seen to be so.
    starting: Option<Moment>,
}

impl Sensor {
    pub fn new(source: usize, topic: &str, situation: &mut Situation) -> Self {
        let part = format!("sensor {topic}");
        situation.journal.record(&part, Report::new(Level::Info, "idle", "no scan has been received"));
        let (waiting, starting) = (VecDeque::new(), Some(situation.now.moment()));
        Self {
            source,
            topic: topic.into(),
            part,
            waiting,
            last_heard: None,
            last_used: None,
            unused_since: None,
            starting,
        }
    }

    pub fn is_live(&self, now: Now) -> bool {
        self.last_used.is_some_and(|at| now.seconds_since(at) < SENSOR_SILENCE)
    }

    /// After a reset of the clock, TF starts anew.
    pub fn restart(&mut self, now: Now) {
        self.waiting.clear();
        self.starting = Some(now.moment());
    }

    pub fn receive(&mut self, reading: Reading, situation: &mut Situation) {
        let now = situation.now.moment();
        if self.last_heard.replace(now).is_none() {
            self.starting = Some(now);
        }
        match reading.check() {
            Ok(()) => self.waiting.push_back((reading, now)),
            Err(cause) => {
                situation.complain(&self.topic, &cause);
                self.note_unused(&cause, situation);
            }
        }
    }

    pub fn advance(&mut self, situation: &mut Situation) {
        let (now, patience) = (situation.now, situation.params.frames.transform_tolerance);
        let mut excess = self.waiting.len().saturating_sub(MAX_WAITING);
        // One that TF never covers must not hold up those behind it.
        for (reading, arrived) in std::mem::take(&mut self.waiting) {
            match self.place(reading, situation) {
                Ok(placed) => self.pass_on(placed, situation),
                Err(unplaced) if now.seconds_since(arrived) >= patience || excess > 0 => {
                    excess = excess.saturating_sub(1);
                    self.give_up(&unplaced.1, situation);
                }
                Err(unplaced) => self.waiting.push_back((unplaced.0, arrived)),
            }
        }
        let is_silent = self.last_heard.is_some_and(|at| now.seconds_since(at) >= SENSOR_SILENCE);
        if is_silent && self.last_used.is_some() && !self.is_live(now) {
            let message = "the sensor is silent, so its marks do not expire";
            situation.journal.report(&self.part, Report::new(Level::Warning, "silent", message));
        }
    }

    fn place(&self, reading: Reading, situation: &Situation) -> Result<Placed, Box<(Reading, FrameError)>> {
        let map_from = |frame| situation.frames.map_from(frame, reading.stamp);
        let base = &situation.params.frames.robot_base_frame;
        match map_from(&reading.frame).and_then(|sensor| Ok((sensor, Pose::flattened(&map_from(base)?)))) {
            Ok((map_from_sensor, robot)) => {
                Ok(Placed { source: self.source, reading, time: situation.now.ros, map_from_sensor, robot })
            }
            Err(cause) => Err(Box::new((reading, cause))),
        }
    }

    fn pass_on(&mut self, placed: Placed, situation: &mut Situation) {
        // Those that came before it are older than TF's history, and would undo what it shows.
        self.waiting.clear();
        (self.last_used, self.unused_since, self.starting) = (Some(situation.now.moment()), None, None);
        let height = placed.map_from_sensor.translation.z;
        let report = if Marking::heights(&situation.params.sensing).contains(&height) {
            Report::ok("scans are arriving")
        } else {
            let message = format!(
                "the sensor is at a height of {height:.2} m, so level beams mark nothing; see \
                 min_obstacle_height and max_obstacle_height"
            );
            Report::new(Level::Warning, "out_of_height", message)
        };
        situation.journal.report(&self.part, report);
        situation.post(Change::Reading(placed));
    }

    /// At an ordinary start readings come before transforms, and that is no error.
    fn give_up(&mut self, cause: &FrameError, situation: &mut Situation) {
        let now = situation.now;
        if self.starting.is_some() && situation.frames.robot().is_err() {
            self.starting = Some(now.moment());
        }
        if self.starting.is_none_or(|at| now.seconds_since(at) >= SENSOR_SILENCE) {
            situation.complain(&self.topic, cause);
        }
        self.note_unused(&cause.to_string(), situation);
    }

    fn note_unused(&mut self, cause: &str, situation: &mut Situation) {
        let since = *self.unused_since.get_or_insert(situation.now.moment());
        if situation.now.seconds_since(since) >= SENSOR_SILENCE {
            let message = format!("scans arrive, but are not used: {cause}");
            situation.journal.report(&self.part, Report::new(Level::Warning, "refused", message));
        }
    }
}
