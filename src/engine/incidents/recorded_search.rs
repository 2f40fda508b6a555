//! The inputs and the result of one search, from which it can be repeated exactly.

use std::sync::Arc;
use std::time::Duration;

use crate::block_astar::{Landmarks, Stopwatch};
use crate::costmap::{Costmap, StaticCosts};
use crate::engine::navigation::replanner::History;
use crate::engine::navigation::replanner::{Decision, ReplanContext, Replanner};
use crate::engine::plan_job::PlanJob;
use crate::engine::snapshot::Snapshot;
use crate::engine::time::Now;
use crate::grid::Pose;
use crate::params::Params;
use crate::planner::{Blocker, Effort, Explanation, Goal, KeptPath, Plan};

pub(crate) struct RecordedSearch {
    pub costmap: Arc<Costmap>,
    pub static_costs: Arc<StaticCosts>,
    pub params: Arc<Params>,
    /// `None` if the search had no landmark tables.
    pub landmark_source: Option<LandmarkSource>,
    pub request: SearchRequest,
    pub outcome: Outcome,
    /// The ROS time at which the search began.
    pub began_at: Duration,
}

/// What landmark tables were built from. Several paths are often equally cheap, and the tables
/// decide which of them a search finds.
#[derive(Clone)]
pub(crate) struct LandmarkSource {
    pub costs: Arc<Costmap>,
    pub table_count: usize,
    pub allow_unknown: bool,
}

/// All that a search is given besides the costmap, the parameters and the landmark tables.
/// `ReplanContext` explains the fields that it has too.
#[derive(Clone)]
pub(crate) struct SearchRequest {
    pub start: Pose,
    pub goal: Goal,
    pub via: Vec<Goal>,
    pub planner_id: Option<String>,
    pub is_driving: bool,
    pub may_stop_here: bool,
    pub map_keeps_changing: bool,
    pub kept_path: Option<KeptPath>,
    pub history: History,
    /// What the search read on its stopwatch, in order. With these readings, it runs out of time at
    /// the same place on any computer.
    pub stopwatch_readings: Vec<Duration>,
}

/// The result of a search.
#[derive(Clone)]
pub(crate) enum Outcome {
    Path(Plan),
    /// The robot waits a moment, because the obstacle on its path may move away.
    Wait,
    Failure(Explanation),
}

impl Outcome {
    /// Every value of `status` that an incident can have. A file counts as an incident, and may be
    /// deleted, only if its name has one of these.
    pub const STATUSES: [&str; 9] = [
        "ok",
        "waiting_for_way",
        "start_outside_map",
        "goal_outside_map",
        "start_occupied",
        "goal_occupied",
        "no_valid_path",
        "timeout",
        "bad_settings",
    ];

    pub fn of(decision: &Decision) -> Self {
        match decision {
            Decision::Drive(plan) => Self::Path(plan.clone()),
            Decision::Wait => Self::Wait,
            Decision::Fail { explanation, .. } => Self::Failure(explanation.clone()),
        }
    }

    /// The status word of the diagnostics.
    pub fn status(&self) -> &'static str {
        match self {
            Self::Path(_) => "ok",
            Self::Wait => "waiting_for_way",
            Self::Failure(explanation) => explanation.error.status(),
        }
    }

    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Path(plan) => Some(plan),
            Self::Wait | Self::Failure(_) => None,
        }
    }

    pub fn blocker(&self) -> Option<&Blocker> {
        match self {
            Self::Failure(explanation) => explanation.blocker.as_ref(),
            Self::Path(_) | Self::Wait => None,
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Path(plan) => plan.to_string(),
            Self::Wait => Decision::WAIT_MESSAGE.into(),
            Self::Failure(explanation) => explanation.error.to_string(),
        }
    }
}

impl SearchRequest {
    /// Runs the search again, with the same code as the node.
    pub fn repeat(
        &self,
        costmap: Arc<Costmap>,
        params: Arc<Params>,
        landmarks: Option<Arc<Landmarks>>,
        elapsed: Stopwatch,
    ) -> (Outcome, Effort) {
        let mut job = PlanJob {
            workspace: Box::default(),
            replanner: Box::new(Replanner::with_kept_path(self.kept_path.clone())),
            context: ReplanContext {
                snapshot: Snapshot {
                    landmarks,
                    ..Snapshot::new(costmap, params)
                },
                now: Now::default(),
                via: self.via.clone(),
                is_driving: self.is_driving,
                may_stop_here: self.may_stop_here,
                map_keeps_changing: self.map_keeps_changing,
                last_gear_change: None,
                planner_id: self.planner_id.clone(),
            },
            start: self.start,
            goal: self.goal,
            cancel: Arc::default(),
        };
        let (decision, effort) = job.decide(self.history, elapsed);
        (Outcome::of(&decision), effort)
    }
}
