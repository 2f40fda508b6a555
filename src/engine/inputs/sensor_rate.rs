//! Learns the rate at which a sensor publishes, to tell when it has stopped.

use std::time::Duration;

use crate::costmap::SENSOR_SILENCE;

/// A sensor is steady once it has published for this long, with at least this many intervals.
const MIN_STEADY_DURATION: Duration = Duration::from_secs(3);
const MIN_STEADY_INTERVALS: u32 = 3;
/// A steady sensor has stopped when it has missed this many periods, and `SENSOR_SILENCE` too.
const MAX_MISSED_PERIODS: f64 = 5.0;

/// All times are on the ROS clock, so that a paused simulation stops no sensor.
#[derive(Default)]
pub(super) struct SensorRate {
    /// `None` before the first message.
    run: Option<Run>,
    /// The mean period of the last steady run. `None` if the sensor has never been steady.
    steady_period_s: Option<f64>,
}

/// Messages that have followed each other with no unusual gap.
#[derive(Clone, Copy)]
struct Run {
    /// The time from the first message to the last.
    duration: Duration,
    last: Duration,
    intervals: u32,
}

impl Run {
    /// `None` while the run has only one message.
    fn period_s(self) -> Option<f64> {
        let duration_s = self.duration.as_secs_f64();
        (self.intervals > 0).then(|| duration_s / f64::from(self.intervals))
    }

    /// Any short gap is usual. A long one is usual only if the others have been about as long.
    fn is_continued_at(self, time: Duration) -> bool {
        let gap_s = time.saturating_sub(self.last).as_secs_f64();
        self.period_s().is_none_or(|period_s| {
            gap_s.max(period_s) <= SENSOR_SILENCE
                || (period_s / 2.0..=period_s * 2.0).contains(&gap_s)
        })
    }
}

impl SensorRate {
    pub fn add_message(&mut self, time: Duration) {
        let run = match self.run {
            // The clock has gone back. That does not interrupt the sensor, but the gap is unknown.
            Some(run) if time < run.last => Run { last: time, ..run },
            Some(run) if run.is_continued_at(time) => Run {
                duration: run.duration + time.saturating_sub(run.last),
                last: time,
                intervals: run.intervals.saturating_add(1),
            },
            _ => Run {
                duration: Duration::ZERO,
                last: time,
                intervals: 0,
            },
        };
        if run.intervals >= MIN_STEADY_INTERVALS && run.duration >= MIN_STEADY_DURATION {
            self.steady_period_s = run.period_s();
        }
        self.run = Some(run);
    }

    /// After this many seconds of silence, the sensor has stopped. `None` if it has never been
    /// steady, as a sensor that publishes only on events is not.
    pub fn max_silence_s(&self) -> Option<f64> {
        let period_s = self.steady_period_s?;
        Some((MAX_MISSED_PERIODS * period_s).max(SENSOR_SILENCE))
    }
}
