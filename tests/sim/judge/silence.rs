//! Tells when a sensor has been silent for so long that the robot must stop.

/// A sensor is watched once it has sent messages without a gap for this many seconds.
const STEADY_TIME: f64 = 3.0;
/// A longer time between two messages, in seconds, is a gap. Every simulated sensor is faster.
pub const MAX_PERIOD: f64 = 0.3;
/// A watched sensor may be silent for this many seconds, which is over five of its periods.
pub const MAX_SILENCE: f64 = 2.0;

#[derive(Default)]
pub struct SilenceWatch {
    /// `None` before the first message.
    pub last_message_at: Option<f64>,
    /// When the first message after the last gap arrived.
    steady_since: f64,
    is_watched: bool,
}

impl SilenceWatch {
    pub fn note_message(&mut self, time: f64) {
        let previous = self.last_message_at.replace(time);
        if previous.is_none_or(|previous| time - previous > MAX_PERIOD) {
            self.steady_since = time;
        }
        self.is_watched |= time - self.steady_since > STEADY_TIME;
    }

    /// Whether the sensor is still silent, and had been so for too long by that time.
    pub fn was_overdue_by(&self, time: f64) -> bool {
        let is_overdue = |last: f64| time - last > MAX_SILENCE;
        self.is_watched && self.last_message_at.is_some_and(is_overdue)
    }
}
