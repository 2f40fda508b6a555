//! When a robot that has no way left forgets old marks, so that it goes to look again.

use crate::engine::snapshot::{Revision, Snapshot};

pub(crate) struct StaleMarkRecovery {
    /// The rounds in a row that found the way still blocked.
    fruitless: i32,
    /// The shortest path to the goal that the robot has had, in metres.
    closest: f64,
    state: State,
}

#[derive(Clone, Copy)]
enum State {
    Driving,
    /// With the snapshot's `marks_forgotten_at` of that time.
    Stuck(Revision),
    /// With `closest` of the time when the robot set off.
    Looking(f64),
}

impl Default for StaleMarkRecovery {
    fn default() -> Self {
        Self {
            fruitless: 0,
            closest: f64::INFINITY,
            state: State::Driving,
        }
    }
}

impl StaleMarkRecovery {
    pub fn note_path(&mut self, length: f64, snapshot: &Snapshot) {
        match self.state {
            State::Stuck(marks_forgotten_at)
                if marks_forgotten_at < snapshot.marks_forgotten_at =>
            {
                self.state = State::Looking(self.closest)
            }
            // The way was seen to open.
            State::Stuck(_) => self.state = State::Driving,
            State::Driving | State::Looking(_) => {}
        }
        self.closest = self.closest.min(length);
    }

    /// Returns for how many seconds a mark must have been unseen to go now, if any may.
    pub fn note_no_way(&mut self, snapshot: &Snapshot) -> Option<f64> {
        let sensing = snapshot.params.sensors();
        let sight = snapshot
            .params
            .layer_config()
            .sources
            .iter()
            .map(|source| source.marking_range.max)
            .fold(0.0, f64::max);
        if let State::Looking(before) = self.state {
            // Beyond all that it could see before, the robot has met another obstacle.
            let got_through = before.is_finite() && self.closest < before - 2.0 * sight;
            self.fruitless = if got_through { 0 } else { self.fruitless + 1 };
        }
        self.state = State::Stuck(snapshot.marks_forgotten_at);
        (sensing.obstacle_lifetime > 0.0)
            .then(|| sensing.obstacle_lifetime * 2f64.powi(self.fruitless))
    }
}
