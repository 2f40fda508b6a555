//! What the backends take and return when a robot that is already on its way is planned for again.

use std::time::Duration;

use super::failure::Explanation;
use super::plan::Plan;
use super::problem::Problem;
use super::request::Goal;
use super::workspace::Workspace;
use crate::block_astar::GoalRegion;
use crate::grid::{Point, Pose};
use crate::params::NavigationSettings;

/// A repair may make a path at most this much longer. A longer detour counts as a different path.
pub(super) const MAX_REPAIR_EXTRA_LENGTH_M: f64 = 1.0;

/// The path that the robot was given. It is reused while it stays clear, so that the robot does not
/// switch back and forth between paths of almost equal cost.
#[derive(Clone)]
pub(crate) struct KeptPath {
    /// The backend changes this as the robot advances, or when it repairs the path.
    pub plan: Plan,
    /// The goal that the path was planned for, or that its end was last fitted to.
    pub goal: Goal,
    /// How old the path was when a robot with a footprint was last seen to advance along it.
    pub age_at_last_progress: Duration,
    /// How old it was at the last search for a less risky path. `None` if there has been none.
    pub age_at_last_risk_search: Option<Duration>,
}

impl KeptPath {
    pub fn new(plan: Plan, problem: &Problem) -> Self {
        Self {
            plan,
            goal: problem.request.goal(),
            age_at_last_progress: Duration::ZERO,
            age_at_last_risk_search: None,
        }
    }
}

/// The robot has changed between driving forwards and in reverse.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GearChange {
    pub place: Point,
    pub is_into_reverse: bool,
}

/// Why a kept path cannot be reused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ReuseError {
    /// The robot or the goal is too far from the path.
    TooFarFromPath,
    /// The path is clear, but the robot would touch something or miss its goal on it.
    CannotBeFollowed,
    /// The rest of the path is blocked, and no short detour repairs it.
    Blocked {
        remaining_length_m: f64,
        /// The first blocked pose on the path. For a round robot, its yaw has no meaning.
        at: Pose,
    },
}

impl ReuseError {
    /// The same error for a path that goes on for this many metres more.
    pub(super) fn with_further_length(mut self, length_m: f64) -> Self {
        if let Self::Blocked {
            remaining_length_m, ..
        } = &mut self
        {
            *remaining_length_m += length_m;
        }
        self
    }
}

/// The arguments of `PlannerBackend::replan`.
pub(crate) struct Replan<'a> {
    pub kept_path: &'a mut Option<KeptPath>,
    /// How long ago the kept path was found.
    pub kept_path_age: Duration,
    /// The change of gear that the robot has made on the kept path since the last call.
    pub gear_change: Option<GearChange>,
    pub settings: &'a NavigationSettings,
    /// False for an action. Its client decides when the robot stops and when it has arrived, with
    /// tolerances that may be tighter than those in `settings`.
    pub is_for_active_goal: bool,
    /// False if a kept path that is still clear would not be replaced now. A backend whose search
    /// is slow can then leave the search out.
    pub wants_better_path: bool,
    /// Searches for a new path. The caller supplies this so that it can skip a search that is known
    /// to fail, and decide how thoroughly a failure is explained.
    pub search: &'a mut dyn FnMut(&mut Workspace) -> Result<Plan, Explanation>,
}

/// The paths that a robot on its way can choose between.
pub(crate) enum Candidates {
    Both {
        new: Plan,
        kept: Plan,
    },
    OnlyKept(Plan),
    OnlyNew {
        new: Plan,
        /// Why the kept path cannot be reused. `None` if there was no kept path.
        reuse_error: Option<ReuseError>,
    },
    Neither(Explanation),
}

impl Candidates {
    /// `kept` is `None` if there was no kept path.
    pub(super) fn new(
        new: Result<Plan, Explanation>,
        kept: Option<Result<Plan, ReuseError>>,
    ) -> Self {
        match (new, kept) {
            (Ok(new), Some(Ok(kept))) => Self::Both { new, kept },
            (Err(_), Some(Ok(kept))) => Self::OnlyKept(kept),
            (Ok(new), kept) => Self::OnlyNew {
                new,
                reuse_error: kept.and_then(Result::err),
            },
            (Err(explanation), _) => Self::Neither(explanation),
        }
    }
}

/// What `PlannerBackend::would_fail_again` needs to know of a search that found no path.
pub(crate) struct FailedSearch {
    pub(super) start: Pose,
    pub(super) goal: Goal,
    /// The cells from which the goal can be reached. The grid planner fills this in when it first
    /// needs it.
    pub(super) goal_region: Option<GoalRegion>,
}

impl FailedSearch {
    pub fn new(problem: &Problem) -> Self {
        Self {
            start: problem.request.start,
            goal: problem.request.goal(),
            goal_region: None,
        }
    }

    /// Whether the problem's goal is in the same cell as that of this search, with the same
    /// heading.
    pub fn has_goal_of(&self, problem: &Problem) -> bool {
        let request = &problem.request;
        let is_same_heading = match (self.goal.heading, request.heading) {
            (Some(old), Some(new)) => problem.is_same_heading(old, new),
            (old, new) => old == new,
        };
        is_same_heading && problem.is_same_place(self.goal.point, request.goal)
    }
}
