//! The state of one goal from `goal_pose`, and the rule for when it is planned again.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::found_path::FoundPath;
use super::path_monitor::PathMonitor;
use super::replanner::Replanner;
use crate::engine::context::Context;
use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::status::diagnostics::Diagnostics;
use crate::engine::time::{Moment, Now};
use crate::params::Params;
use crate::planner::Goal;

/// The goal is planned again at least this often.
const REPLAN_PERIOD: Duration = Duration::from_secs(1);
/// While the robot has no path, a change of the costs causes a new search at most this often.
const RETRY_PERIOD: Duration = Duration::from_millis(200);
/// A robot that keeps straying from its path gets a new one at most this often.
const STRAY_PERIOD: Duration = Duration::from_millis(50);

pub(super) struct GoalState {
    pub pose: GoalPose,
    pub phase: Phase,
    /// While a search runs, its job owns the replanner, and this is an empty one.
    pub replanner: Box<Replanner>,
    /// Setting this flag stops the goal's search. Each goal has a flag of its own, so it also shows
    /// which goal a finished search was for.
    pub cancel: Arc<AtomicBool>,
    /// `None` makes a new search due at once.
    pub last_search: Option<LastSearch>,
    pub last_published: LastPublished,
    /// Whether the next status is logged even if it is the same as the last one.
    pub must_log_next_status: bool,
    /// Whether any status has been reported for this goal.
    pub has_reported: bool,
}

pub(super) enum GoalPose {
    /// As the message gave it. TF has not been able to transform it yet.
    AsReceived(StampedPose),
    /// In the global frame. A goal is transformed only once, so it stays put if its frame drifts.
    Global(Goal),
}

/// The steps that each search for the goal goes through. The robot may be driving in any of them.
pub(super) enum Phase {
    /// No search is under way.
    Idle,
    /// A search is due, and waits for the snapshot to reach this revision.
    WaitingForCostmap(Revision),
    Searching,
    /// The search has found a path to this goal. The path is published when it passes its check.
    Checking(Box<FoundPath>, Goal),
}

/// What the robot was last sent for this goal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LastPublished {
    Nothing,
    PathTo(Goal),
    Stop,
}

/// When the last search began, and what it was given.
pub(super) struct LastSearch {
    at: Moment,
    params: Arc<Params>,
    costs_revision: Revision,
}

impl GoalState {
    pub fn new(pose: GoalPose) -> Self {
        Self {
            pose,
            phase: Phase::Idle,
            replanner: Box::default(),
            cancel: Arc::default(),
            last_search: None,
            last_published: LastPublished::Nothing,
            must_log_next_status: true,
            has_reported: false,
        }
    }

    /// The goal in the global frame. It is transformed now if that was not possible before.
    pub fn global_pose(&mut self, context: &Context) -> Result<Goal, FrameError> {
        let goal = match &self.pose {
            GoalPose::AsReceived(pose) => context.tf_buffer.to_global(pose)?,
            GoalPose::Global(goal) => *goal,
        };
        self.pose = GoalPose::Global(goal);
        Ok(goal)
    }

    /// `path` is the path that the robot is driving, if it has one.
    pub fn is_search_due(&self, path: Option<&PathMonitor>, snapshot: &Snapshot, now: Now) -> bool {
        let Some(last) = &self.last_search else {
            return true;
        };
        let waited = now.since(last.at);
        let has_new_params = !Arc::ptr_eq(&last.params, &snapshot.params);
        if waited >= REPLAN_PERIOD || has_new_params {
            return true;
        }
        match path {
            Some(path) => path.needs_replacing() && (path.is_blocked() || waited >= STRAY_PERIOD),
            None => snapshot.costs_revision > last.costs_revision && waited >= RETRY_PERIOD,
        }
    }

    pub fn begin_search(&mut self, snapshot: &Snapshot, now: Now) {
        self.phase = Phase::Searching;
        self.last_search = Some(LastSearch {
            at: now.moment(),
            params: snapshot.params.clone(),
            costs_revision: snapshot.costs_revision,
        });
    }

    /// Drops a path that has not been published yet, and makes a new search due at once. A search
    /// that is running goes on.
    pub fn search_again(&mut self) {
        self.last_search = None;
        if !matches!(self.phase, Phase::Searching) {
            self.phase = Phase::Idle;
        }
    }

    /// Sets the goal's diagnostic status. The first one is logged, and after that only changes are.
    pub fn report(&mut self, status: DiagnosticStatus, diagnostics: &mut Diagnostics) {
        if self.must_log_next_status {
            diagnostics.set_and_log("goal", status);
        } else {
            diagnostics.set_and_log_change("goal", status);
        }
        self.must_log_next_status = false;
        self.has_reported = true;
    }
}
