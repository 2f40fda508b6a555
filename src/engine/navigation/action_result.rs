//! The result of a Nav2 action, with the error codes that Nav2's behaviour trees act on.

use super::replanner::ReplanContext;
use crate::costmap::LETHAL;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::status::readiness::NotReady;
use crate::grid::Point;
use crate::planner::{Goal, Plan, PlanError};

pub type ActionResult = Result<Plan, ActionError>;

/// Nav2's error codes. `ComputePathToPose` adds 200 to them, and `ComputePathThroughPoses` 300.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorCode {
    Unknown = 0,
    InvalidPlanner = 1,
    TfError = 2,
    StartOutsideMap = 3,
    GoalOutsideMap = 4,
    StartOccupied = 5,
    GoalOccupied = 6,
    Timeout = 7,
    NoValidPath = 8,
    NoViapointsGiven = 9,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{status}: {message}")]
pub struct ActionError {
    pub code: ErrorCode,
    pub status: &'static str,
    pub message: String,
}

impl ActionError {
    pub(crate) fn new(
        code: ErrorCode,
        status: &'static str,
        message: impl std::fmt::Display,
    ) -> Self {
        Self {
            code,
            status,
            message: message.to_string(),
        }
    }

    /// The error for a failed search. `leg` is the index of the waypoint, or of the final goal
    /// after them, that the search could not reach.
    pub(crate) fn from_plan_error(
        error: &PlanError,
        leg: usize,
        final_goal: Goal,
        context: &ReplanContext,
    ) -> Self {
        let leg_goal = context.via.get(leg).unwrap_or(&final_goal);
        let code = error_code(error, leg_goal.point, context);
        if context.via.is_empty() {
            return Self::new(code, error.status(), error);
        }
        let message = format!("goal {} of {}: {error}", leg + 1, context.via.len() + 1);
        Self::new(code, error.status(), message)
    }
}

impl From<NotReady> for ActionError {
    fn from(reason: NotReady) -> Self {
        match reason {
            NotReady::NoMap(_)
            | NotReady::SensorTimeout(_)
            | NotReady::SensorNeverHeard(_)
            | NotReady::NoKeepoutMask(_) => Self::new(ErrorCode::Timeout, reason.status(), reason),
            NotReady::BadSettings(_) | NotReady::Frame(FrameError::Malformed(_)) => {
                Self::new(ErrorCode::Unknown, reason.status(), reason)
            }
            NotReady::Frame(_) => Self::new(ErrorCode::TfError, "tf_error", reason),
        }
    }
}

/// Nav2's behaviour trees try their recoveries only after `Unknown`, `Timeout` and `NoValidPath`.
/// So a managed node reports an occupied start or goal as `NoValidPath`, except in the one case in
/// which NavFn reports `GoalOccupied` too: a lethal goal with no tolerance.
fn error_code(error: &PlanError, goal: Point, context: &ReplanContext) -> ErrorCode {
    let is_managed = context.snapshot.params.node().managed;
    let is_goal_lethal = context.snapshot.costmap.cost_at(goal) == Some(LETHAL);
    let has_tolerance = context.config().search.tolerance > 0.0;
    match error {
        PlanError::StartOutsideMap(_) => ErrorCode::StartOutsideMap,
        PlanError::GoalOutsideMap(_) => ErrorCode::GoalOutsideMap,
        PlanError::StartOccupied(_) if !is_managed => ErrorCode::StartOccupied,
        PlanError::GoalOccupied(_) if !is_managed || (is_goal_lethal && !has_tolerance) => {
            ErrorCode::GoalOccupied
        }
        PlanError::StartOccupied(_) | PlanError::GoalOccupied(_) | PlanError::NoValidPath(_) => {
            ErrorCode::NoValidPath
        }
        PlanError::Timeout(_) => ErrorCode::Timeout,
        PlanError::BadSettings(_) | PlanError::Cancelled => ErrorCode::Unknown,
    }
}
