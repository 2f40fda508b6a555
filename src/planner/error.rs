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
