//! Recovers from sensor marks that block every path, although their obstacle may have gone.
//!
//! A sensor cannot clear a mark that is out of its view. So when there is no path, marks that have
//! not been seen for `obstacle_lifetime` are forgotten, and the robot drives back to check. If it
//! finds the way still blocked, it waits twice as long before it tries again, up to a limit.
//!
//! The oldest marks are forgotten first, and they may be right while younger ones are stale. So the
//! wait doubles only after a *round*, in which all the marks that shut the robot in were forgotten.

use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::time::{Moment, Now};

/// The wait does not double beyond this, so that the robot soon finds a door that opens after
/// hours.
const MAX_WAIT_S: f64 = 300.0;

pub(super) struct StaleMarkRecovery {
    /// How many rounds in a row have ended with the way still blocked.
    failed_rounds: i32,
    /// When the robot was first left with no path in this round. `None` if it has not been yet.
    round_began: Option<Moment>,
    /// The length of the shortest path to the goal that the robot has had. It tells how near to the
    /// goal the robot has come.
    shortest_path_m: f64,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    /// The robot has a path, and no marks had to be forgotten for it.
    Driving,
    /// The robot has no path.
    Stuck {
        /// The snapshot's value when the last search failed. A later value means that marks have
        /// been forgotten since.
        marks_forgotten_at: Revision,
    },
    /// The robot has a path only because marks were forgotten.
    Checking {
        /// The value of `shortest_path_m` before this attempt.
        shortest_path_before_m: f64,
        /// Whether every mark from before the round was old enough to be forgotten.
        ends_round: bool,
    },
}

impl Default for StaleMarkRecovery {
    fn default() -> Self {
        Self {
            failed_rounds: 0,
            round_began: None,
            shortest_path_m: f64::INFINITY,
            state: State::Driving,
        }
    }
}

impl StaleMarkRecovery {
    /// Records that a search found a path of this length.
    pub fn handle_path(&mut self, length_m: f64, snapshot: &Snapshot, now: Now) {
        if let State::Stuck { marks_forgotten_at } = self.state {
            self.state = if marks_forgotten_at < snapshot.marks_forgotten_at {
                let wait_s = self.wait_s(snapshot);
                State::Checking {
                    shortest_path_before_m: self.shortest_path_m,
                    ends_round: self
                        .round_began
                        .is_some_and(|began| now.seconds_since(began) >= wait_s),
                }
            } else {
                // No mark was forgotten, so a sensor has seen the way open.
                self.round_began = None;
                State::Driving
            };
        }
        self.shortest_path_m = self.shortest_path_m.min(length_m);
    }

    /// Records that a search found no path. Returns an age in seconds: the marks that no sensor has
    /// seen for that long should be forgotten. It is `None` if `obstacle_lifetime` is 0.
    pub fn handle_no_path(&mut self, snapshot: &Snapshot, now: Now) -> Option<f64> {
        if let State::Checking {
            shortest_path_before_m,
            ends_round,
        } = self.state
        {
            // If the robot has come much nearer to the goal than its sensors could see last time,
            // it has passed the old obstacle, and this is a different one.
            let has_passed = shortest_path_before_m.is_finite()
                && self.shortest_path_m < shortest_path_before_m - 2.0 * sensor_range_m(snapshot);
            if has_passed {
                self.failed_rounds = 0;
                self.round_began = None;
            } else if ends_round {
                self.failed_rounds += 1;
                self.round_began = None;
            }
        }
        self.round_began.get_or_insert(now.moment());
        self.state = State::Stuck {
            marks_forgotten_at: snapshot.marks_forgotten_at,
        };
        let wait_s = self.wait_s(snapshot);
        (wait_s > 0.0).then_some(wait_s)
    }

    /// The age in seconds at which marks are forgotten in this round. It is 0 if they never are.
    fn wait_s(&self, snapshot: &Snapshot) -> f64 {
        let lifetime_s = snapshot.params.sensors().obstacle_lifetime;
        let doubled_s = lifetime_s * 2f64.powi(self.failed_rounds);
        doubled_s.min(MAX_WAIT_S).max(lifetime_s)
    }
}

/// The greatest distance at which any sensor marks obstacles.
fn sensor_range_m(snapshot: &Snapshot) -> f64 {
    let sources = &snapshot.params.layer_config().sources;
    let ranges = sources.iter().map(|source| source.marking_range.max);
    ranges.fold(0.0, f64::max)
}
