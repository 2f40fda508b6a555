//! Adds the troubles that happen at a certain time, to the robot or to its planner.

use std::f64::consts::TAU;
use std::ops::Range;

use super::builder::MissionBuilder;
use crate::sim::geometry::{SimPose, direction};
use crate::sim::mission::{Event, Outage, Sensor, Trouble};
use crate::sim::setup::Setup;

impl MissionBuilder<'_> {
    /// Localisation jumps to a wrong pose, and is corrected a few seconds later.
    pub(super) fn add_pose_jumps(&mut self) {
        for span in self.random_spans(1.0, 4.0) {
            let distance = if self.rng.f64() < 0.1 {
                self.between(0.6, 4.0)
            } else {
                self.between(0.15, 0.45)
            };
            let error = SimPose {
                position: direction(self.between(0.0, TAU)) * distance,
                yaw: self.between(-0.08, 0.08),
            };
            self.add_event(span.start, Event::PoseError(error));
            self.add_event(span.end, Event::PoseError(SimPose::default()));
        }
    }

    /// The sensor has worked for a few seconds before it dies, and in the end it returns.
    pub(super) fn add_outage(&mut self) {
        let sensor = if self.mission.has_camera() && self.rng.bool() {
            Sensor::Camera
        } else {
            Sensor::Lidar
        };
        let start = self.random_time().max(4.0);
        let during = start..start + self.between(8.0, 60.0);
        self.mission.outage = Some(Outage { sensor, during });
    }

    /// A robot is not put back at its start while another robot may be there.
    pub(super) fn add_clock_reset(&mut self) {
        let time = self.random_time().max(2.0);
        let returns_to_start = self.rng.bool() && !self.mission.has(Trouble::SecondRobot);
        self.add_event(time, Event::ClockReset { returns_to_start });
    }

    pub(super) fn add_goal_stream(&mut self) {
        self.mission.steps_per_goal = [1, 1, 10][self.rng.usize(..3)];
        if self.rng.f64() < 0.3 {
            self.mission.bad_goals = self.random_spans(0.6, 1.5);
        }
    }

    /// Sets a keepout zone ahead of the robot. A tuned robot has one parameter changed, and usually
    /// gets the zone too.
    pub(super) fn change_settings(&mut self) -> Option<()> {
        let is_tuned = self.mission.setup == Setup::Tuned;
        if is_tuned {
            let choices = [
                ("inflation_radius", self.between(0.4, 1.2)),
                ("cost_travel_multiplier", self.between(1.0, 5.0)),
                ("cost_scaling_factor", self.between(2.0, 8.0)),
                ("footprint_padding", self.between(0.15, 0.17)),
            ];
            let (name, value) = choices[self.rng.usize(..choices.len())];
            let time = self.random_time();
            self.add_event(time, Event::SetParameter(name, value.into()));
        }
        if !is_tuned || self.rng.f64() < 0.7 {
            let (zone, arrival) = self.random_barrier()?;
            let time = (arrival - self.between(4.0, 8.0)).max(self.earliest_time() + 1.0);
            self.check_room_around(zone)?;
            self.add_event(time, Event::Keepout(zone));
        }
        Some(())
    }

    fn add_event(&mut self, time: f64, event: Event) {
        self.mission.events.push((time, event));
    }

    /// A time at which the robot would still be driving.
    fn random_time(&mut self) -> f64 {
        self.earliest_time() + self.between(0.0, 0.9 * self.driving_time())
    }

    /// One to three spans of time that do not overlap, with durations in the given range.
    pub(super) fn random_spans(&mut self, shortest: f64, longest: f64) -> Vec<Range<f64>> {
        let mut spans = Vec::new();
        let mut end = self.earliest_time();
        for _ in 0..self.rng.usize(1..=3) {
            let start = end + 1.0 + self.between(0.0, 0.6 * self.driving_time());
            end = start + self.between(shortest, longest);
            spans.push(start..end);
        }
        spans
    }
}
