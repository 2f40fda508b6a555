//! Why a planner found no path, as a typed cause. `failure_message` puts it into words.

use super::blocker::{self, Blocker};
use super::error::PlanError;
use super::failure_message;
use super::one_way_conflict;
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
    /// The straight of `final_approach_distance` cannot be driven as far as the pose `at`.
    FinalApproachBlocked {
        at: Pose,
        /// True if the robot does not even fit at the goal, or within `tolerance` before it.
        is_at_goal: bool,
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
    /// Where the footprint could not be steered any farther, if that is the cause.
    pub(super) fn tight_place(&self) -> Option<GridPoint> {
        match self {
            Self::TooTight { at, .. } => Some(*at),
            Self::NeedsReversing(cause) => cause.tight_place(),
            _ => None,
        }
    }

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
    pub(super) cause: Cause,
    /// True if `goal` is the pose at which the final approach to the request's goal begins.
    is_for_entry: bool,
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
            is_for_entry: false,
        }
    }

    /// Marks the failure as that of the search for the beginning of a final approach.
    pub(super) fn on_way_to_entry(self) -> Self {
        Self {
            is_for_entry: true,
            ..self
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
        self.explain_with(problem, |problem| {
            let tight_place = self.cause.tight_place();
            if let Some(zone) =
                tight_place.and_then(|at| one_way_conflict::at_tight_place(problem, at))
            {
                return Explanation {
                    error: failure_message::describe_one_way_conflict(problem, &self.cause, &zone),
                    blocker: Some(zone),
                };
            }
            let blocker = blocker::find(problem, &self.cause);
            let error = failure_message::describe(problem, &self.cause, blocker.as_ref());
            Explanation { error, blocker }
        })
    }

    /// Words the failure at once, without looking for what is in the way.
    pub fn explain_quickly(&self, problem: &Problem) -> Explanation {
        self.explain_with(problem, |problem| Explanation {
            error: failure_message::describe(problem, &self.cause, None),
            blocker: None,
        })
    }

    /// Calls `explain` with the problem of the search that failed, which is a part of `problem`.
    fn explain_with(
        &self,
        problem: &Problem,
        explain: impl FnOnce(&Problem) -> Explanation,
    ) -> Explanation {
        let failed_problem = problem.between(self.start, self.goal);
        if !self.is_for_entry {
            return explain(&failed_problem);
        }
        let mut explanation = explain(&Problem {
            config: &problem.config.with_exact_goal(),
            ..failed_problem
        });
        explanation.error.edit_message(|message| {
            format!(
                "{message}; {} is where the final approach to the goal {} begins",
                self.goal.point, problem.request.goal
            )
        });
        explanation
    }
}
