//! What one search needs to know of the earlier searches for its goal.

use std::time::Duration;

use crate::planner::GearChange;

/// Together with the kept path, this is all of a `Replanner`'s memory that bears on a decision. It
/// has no absolute times, so that an incident can hold it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct History {
    /// How long ago the kept path was found.
    pub kept_path_age: Duration,
    /// The change of gear that the robot has made on the kept path since the last search.
    pub gear_change: Option<GearChange>,
    /// Whether anything has changed that could have opened a better path than the kept one.
    pub wants_better_path: bool,
    /// Whether marks have changed the path so recently that a cheaper path does not replace it.
    pub is_in_hysteresis: bool,
    /// How much longer the robot waits for an obstacle to leave. `None` if it is not waiting.
    pub wait_left: Option<Duration>,
    /// Whether the costs without sensor marks are the same as in the last search.
    pub is_same_map: bool,
}
