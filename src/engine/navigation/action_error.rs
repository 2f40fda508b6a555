//! The answer to a request, with the error code that Nav2's trees act on.

use super::replanner::ReplanContext;
use crate::costmap::LETHAL;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::snapshot::Snapshot;
use crate::engine::status::readiness::NotReady;
use crate::grid::Point;
use crate::planner::{Plan, PlanError};

pub type ActionResult = Result<Plan, ActionError>;

/// Nav2's error codes, less the 200 or 300 that tells the action.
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

    pub(crate) fn of_leg(
        error: &PlanError,
        leg: usize,
        goals: &[Point],
        occasion: &ReplanContext,
    ) -> Self {
        let which = if goals.len() > 1 {
            format!("goal {} of {}: ", leg + 1, goals.len())
        } else {
            String::new()
        };
        Self::new(
            code(error, goals[leg], occasion),
            error.status(),
            format!("{which}{error}"),
        )
    }
}

impl From<NotReady> for ActionError {
    fn from(hold: NotReady) -> Self {
        match hold {
            NotReady::NoMap(_) | NotReady::SensorTimeout(_) => {
                Self::new(ErrorCode::Timeout, hold.status(), hold)
            }
            NotReady::BadSettings(_) | NotReady::Frame(FrameError::Malformed(_)) => {
                Self::new(ErrorCode::Unknown, hold.status(), hold)
            }
            NotReady::Frame(_) => Self::new(ErrorCode::TfError, "tf_error", hold),
        }
    }
}

/// Nav2's trees recover only from `Unknown`, `Timeout` and `NoValidPath`. Under them, a cause gets
/// its own code only where NavFn would give that too.
fn code(error: &PlanError, goal: Point, occasion: &ReplanContext) -> ErrorCode {
    let Snapshot {
        costmap, params, ..
    } = &occasion.snapshot;
    let goal_is_lethal = costmap.cost_at(goal) == Some(LETHAL);
    let (managed, has_tolerance) = (
        params.node().managed,
        occasion.config().search.tolerance > 0.0,
    );
    match error {
        PlanError::StartOutsideMap(_) => ErrorCode::StartOutsideMap,
        PlanError::GoalOutsideMap(_) => ErrorCode::GoalOutsideMap,
        PlanError::StartOccupied(_) if !managed => ErrorCode::StartOccupied,
        PlanError::GoalOccupied(_) if !managed || goal_is_lethal && !has_tolerance => {
            ErrorCode::GoalOccupied
        }
        PlanError::StartOccupied(_) | PlanError::GoalOccupied(_) | PlanError::NoValidPath(_) => {
            ErrorCode::NoValidPath
        }
        PlanError::Timeout(_) => ErrorCode::Timeout,
        PlanError::BadSettings(_) | PlanError::Cancelled => ErrorCode::Unknown,
    }
}
