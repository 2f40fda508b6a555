//! The answer to a request, with the error code that Nav2's trees act on.

use super::course::Occasion;
use super::frames::FrameError;
use super::health::Hold;
use super::world::Snapshot;
use crate::costmap::LETHAL;
use crate::grid::Point;
use crate::planner::{Plan, PlanError};

pub type Answer = Result<Plan, Failure>;

/// Nav2's error codes, less the 200 or 300 that tells the action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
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
pub struct Failure {
    pub code: Code,
    pub status: &'static str,
    pub message: String,
}

impl Failure {
    pub(super) fn new(code: Code, status: &'static str, message: impl std::fmt::Display) -> Self {
        Self { code, status, message: message.to_string() }
    }

    pub(super) fn of_leg(error: &PlanError, leg: usize, goals: &[Point], occasion: &Occasion) -> Self {
        let which =
            if goals.len() > 1 { format!("goal {} of {}: ", leg + 1, goals.len()) } else { String::new() };
        Self::new(code(error, goals[leg], occasion), error.status(), format!("{which}{error}"))
    }
}

impl From<Hold> for Failure {
    fn from(hold: Hold) -> Self {
        match hold {
            Hold::NoMap(_) | Hold::SensorTimeout(_) => Self::new(Code::Timeout, hold.status(), hold),
            Hold::BadSettings(_) | Hold::Frame(FrameError::Malformed(_)) => {
                Self::new(Code::Unknown, hold.status(), hold)
            }
            Hold::Frame(_) => Self::new(Code::TfError, "tf_error", hold),
        }
    }
}

/// Nav2's trees recover only from `Unknown`, `Timeout` and `NoValidPath`. Under them, a cause gets
/// its own code only where NavFn would give that too.
fn code(error: &PlanError, goal: Point, occasion: &Occasion) -> Code {
    let Snapshot { costmap, params, .. } = &occasion.snapshot;
    let goal_is_lethal = costmap.cost_at(goal) == Some(LETHAL);
    let (managed, has_tolerance) = (params.flat.node.managed, occasion.profile().search.tolerance > 0.0);
    match error {
        PlanError::StartOutsideMap(_) => Code::StartOutsideMap,
        PlanError::GoalOutsideMap(_) => Code::GoalOutsideMap,
        PlanError::StartOccupied(_) if !managed => Code::StartOccupied,
        PlanError::GoalOccupied(_) if !managed || goal_is_lethal && !has_tolerance => Code::GoalOccupied,
        PlanError::StartOccupied(_) | PlanError::GoalOccupied(_) | PlanError::NoValidPath(_) => {
            Code::NoValidPath
        }
        PlanError::Timeout(_) => Code::Timeout,
        PlanError::BadSettings(_) | PlanError::Cancelled => Code::Unknown,
    }
}
