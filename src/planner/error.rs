//! The public error of a plan that failed.

/// The cause of a failed plan. Each text gives the place and what to try.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// The start is off the map, or not a number.
    #[error("{0}")]
    StartOutsideMap(String),
    /// The goal is off the map, or not a number.
    #[error("{0}")]
    GoalOutsideMap(String),
    /// The start is blocked, and no free cell is within `max_escape_distance`.
    #[error("{0}")]
    StartOccupied(String),
    /// The goal and all cells within `tolerance` of it are blocked.
    #[error("{0}")]
    GoalOccupied(String),
    /// Nothing connects the start to the goal or a cell within `tolerance` of it.
    #[error("{0}")]
    NoValidPath(String),
    /// `max_planning_time` ran out.
    #[error("{0}")]
    Timeout(String),
    /// The `motion_model` cannot plan for the robot that the costmap was made for, or a file of
    /// keepout zones could not be read.
    #[error("{0}")]
    BadSettings(String),
    /// The request's cancel flag was set.
    #[error("the request was cancelled")]
    Cancelled,
}

impl PlanError {
    /// Replaces the text by what `edit` makes of it.
    pub(super) fn edit_message(&mut self, edit: impl FnOnce(&str) -> String) {
        match self {
            Self::StartOutsideMap(message)
            | Self::GoalOutsideMap(message)
            | Self::StartOccupied(message)
            | Self::GoalOccupied(message)
            | Self::NoValidPath(message)
            | Self::Timeout(message)
            | Self::BadSettings(message) => *message = edit(message),
            Self::Cancelled => {}
        }
    }

    /// Begins the text with the number of the leg that failed. `leg` counts from 0, and there is
    /// one more leg than there are waypoints.
    pub(crate) fn in_leg(mut self, leg: usize, waypoint_count: usize) -> Self {
        self.edit_message(|message| {
            format!("leg {} of {}: {message}", leg + 1, waypoint_count + 1)
        });
        self
    }

    /// The cause as one word, such as `no_valid_path`.
    pub fn status(&self) -> &'static str {
        match self {
            Self::StartOutsideMap(_) => "start_outside_map",
            Self::GoalOutsideMap(_) => "goal_outside_map",
            Self::StartOccupied(_) => "start_occupied",
            Self::GoalOccupied(_) => "goal_occupied",
            Self::NoValidPath(_) => "no_valid_path",
            Self::Timeout(_) => "timeout",
            Self::BadSettings(_) => "bad_settings",
            Self::Cancelled => "cancelled",
        }
    }
}
