//! Why a planner found no path, as a typed cause. `failure_message` puts it into words.

use super::blocker::{self, Blocker};
use super::error::PlanError;
use super::failure_message;
use super::problem::Problem;
use super::request::Goal;
use crate::block_astar::{SearchError, StopReason};
use crate::grid::{GridPoint, Pose};

#[derive(Clone, Debug)]
pub(crate) enum Cause {
    /// The motion model cannot plan for this robot. The text says why.
    BadSettings(String),
    StartOutsideMap,
    GoalOutsideMap,
    /// The start's yaw is not a finite number.
    StartHasNoHeading,
    /// The start is blocked, and no free cell is within `max_escape_distance`.
    StartBlocked,
    /// The start is in the middle of an obstacle, so it is not clear on which side the robot is.
    StartInMiddleOfObstacle,
    /// The footprint overlaps something at the start, and cannot get clear of it.
    FootprintOverlapsAtStart,
    /// Every cell within `tolerance` of the goal is blocked.
    GoalBlocked,
    /// The footprint fits nowhere within `tolerance` of the goal.
    FootprintOverlapsAtGoal,
    /// Everything that the start can reach was searched, and the goal is not in it.
    StartEnclosed,
    /// Everything that can reach the goal was searched, and the start is not in it.
    GoalEnclosed,
    /// The footprint cannot be steered past the point `at`.
    TooTight {
        /// True if the search from the start got stuck there, and false if that from the goal did.
        from_start: bool,
        at: GridPoint,
    },
    /// The search failed for this cause, but one that may reverse has found a path.
    NeedsReversing(Box<Cause>),
    /// The search over poses has used all the memory that it may.
    ExpansionLimit,
    /// The cheapest path crosses this much unknown space, and the search for a mapped route ran out
    /// of time or memory.
    MappedRouteUndecided {
        unknown_length_m: f64,
    },
    /// The search ran out of time, or was cancelled.
    Stopped(StopReason),
}

impl Cause {
    /// Whether the search ran out of time or memory.
    pub(super) fn is_timeout(&self) -> bool {
        matches!(
            self,
            Self::Stopped(StopReason::Timeout)
                | Self::ExpansionLimit
                | Self::MappedRouteUndecided { .. }
        )
    }

    pub(super) fn is_cancelled(&self) -> bool {
        matches!(self, Self::Stopped(StopReason::Cancelled))
    }
}

impl From<SearchError> for Cause {
    fn from(error: SearchError) -> Self {
        match error {
            SearchError::GoalBlocked => Self::GoalBlocked,
            SearchError::StartEnclosed => Self::StartEnclosed,
            SearchError::GoalEnclosed => Self::GoalEnclosed,
            SearchError::Stopped(reason) => Self::Stopped(reason),
        }
    }
}

/// A search that failed. Its start and goal may differ from the request's, because a request with
/// waypoints makes one search for each leg.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    start: Pose,
    goal: Goal,
    cause: Cause,
}

/// A failure as the user is told it.
#[derive(Clone, Debug)]
pub(crate) struct Explanation {
    pub error: PlanError,
    /// What is in the way, if that was looked for and found. The error's text names it too.
    pub blocker: Option<Blocker>,
}

impl Failure {
    pub(super) fn new(problem: &Problem, cause: Cause) -> Self {
        Self {
            start: problem.request.start,
            goal: problem.request.goal(),
            cause,
        }
    }

    /// Whether the search ran out of time or memory.
    pub(super) fn is_timeout(&self) -> bool {
        self.cause.is_timeout()
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cause.is_cancelled()
    }

    /// Looks for what is in the way, which takes a search of its own, and words the failure.
    pub fn explain(&self, problem: &Problem) -> Explanation {
        let problem = problem.between(self.start, self.goal);
        let blocker = blocker::find(&problem, &self.cause);
        let error = failure_message::describe(&problem, &self.cause, blocker.as_ref());
        Explanation { error, blocker }
    }

    /// Words the failure at once, without looking for what is in the way.
    pub fn explain_quickly(&self, problem: &Problem) -> Explanation {
        let problem = problem.between(self.start, self.goal);
        Explanation {
            error: failure_message::describe(&problem, &self.cause, None),
            blocker: None,
        }
    }
}
