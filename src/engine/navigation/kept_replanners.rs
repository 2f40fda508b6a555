//! The replanners of the goals that clients have recently asked for.
//!
//! Nav2's behaviour trees ask for a path again and again, and nothing in a request says that it
//! continues an earlier one. So a request is matched with an earlier one by its goal.

use std::time::Duration;

use super::replanner::Replanner;
use crate::engine::time::{Moment, Now};
use crate::grid::Point;
use crate::params::NavigationSettings;

/// Replanners are kept for this many goals, so that several clients can each keep their path.
const MAX_KEPT_REPLANNERS: usize = 8;
/// A client does not say when it has arrived or given up. If it asks nothing for this long, the
/// robot is taken to have stopped navigating. Nav2's behaviour trees ask again sooner.
pub(super) const NAVIGATION_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub(crate) struct KeptReplanners {
    /// The replanner that was used last is at the end.
    entries: Vec<Entry>,
}

struct Entry {
    goal: Point,
    last_used: Moment,
    replanner: Box<Replanner>,
}

impl KeptReplanners {
    /// The replanner of an earlier goal within `xy_goal_tolerance` of `goal`, or else a new one.
    pub fn take(&mut self, goal: Point, settings: &NavigationSettings, now: Now) -> Box<Replanner> {
        let earlier_goals = self.entries.iter().map(|entry| entry.goal);
        let Some((index, distance_m)) = goal.nearest_of(earlier_goals) else {
            return Box::default();
        };
        if distance_m <= settings.xy_goal_tolerance {
            let mut entry = self.entries.remove(index);
            if now.since(entry.last_used) >= NAVIGATION_TIMEOUT {
                entry.replanner.reset_recovery();
            }
            entry.replanner
        } else {
            Box::default()
        }
    }

    pub fn keep(&mut self, goal: Point, replanner: Box<Replanner>, now: Now) {
        if self.entries.len() == MAX_KEPT_REPLANNERS {
            self.entries.remove(0);
        }
        self.entries.push(Entry {
            goal,
            last_used: now.moment(),
            replanner,
        });
    }
}
