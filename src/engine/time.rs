//! The two clocks that the engine's caller reads for it.

use std::time::Duration;

/// If the ROS clock goes back by more than this, a simulation or a bag has been restarted. A
/// smaller step is only a correction of the clock.
const MAX_CLOCK_CORRECTION: Duration = Duration::from_secs(1);

/// Whether the ROS clock was reset between two readings.
pub(crate) fn is_clock_reset(earlier_reading: Duration, later_reading: Duration) -> bool {
    earlier_reading > later_reading + MAX_CLOCK_CORRECTION
}

/// The readings of two clocks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// The clock of message stamps. In a simulation it may pause, run fast or go back.
    pub ros: Duration,
    /// A clock that never goes back. Periods and timeouts are measured on it.
    pub steady: Duration,
}

/// A reading of the steady clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(Duration);

impl Now {
    pub(crate) fn moment(self) -> Moment {
        Moment(self.steady)
    }

    pub(crate) fn since(self, moment: Moment) -> Duration {
        self.steady.saturating_sub(moment.0)
    }

    pub(crate) fn seconds_since(self, moment: Moment) -> f64 {
        self.since(moment).as_secs_f64()
    }
}
