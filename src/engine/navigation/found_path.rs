//! The last check of a path before it is sent, for the active goal and for actions alike.
//!
//! A search works on the snapshot that was the newest when it began. While it ran, the costs or the
//! settings may have changed, and the robot may have driven on.

use std::time::Duration;

use super::path_monitor::PathMonitor;
use super::replanner::ReplanContext;
use crate::engine::context::Context;
use crate::engine::snapshot::Revision;
use crate::engine::status::diagnostic_status::DiagnosticStatus;
use crate::engine::update_queue::UpdateQueue;
use crate::grid::Pose;
use crate::params::PlannerConfig;
use crate::planner::{Effort, Plan};

/// A path that a search has found, and that has not been sent yet.
pub(super) struct FoundPath {
    pub monitor: PathMonitor,
    /// What to report when the path is sent.
    pub status: DiagnosticStatus,
    planner_id: Option<String>,
    /// The settings that the path was planned with.
    config: PlannerConfig,
    /// The last update that had been committed when the search ended.
    required_revision: Revision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PathCheck {
    /// The path can be sent.
    Valid,
    /// The costmap has yet to apply an update that may block the path. Check again later.
    Pending,
    /// The path is blocked in the newest costs, or the planner's settings have changed.
    Outdated,
    /// The robot has driven to a place from which it cannot safely get onto the path.
    CannotRejoin,
}

impl FoundPath {
    pub fn new(
        plan: Plan,
        effort: Effort,
        planning_time: Duration,
        search: &ReplanContext,
        updates: &UpdateQueue,
    ) -> Self {
        Self {
            status: DiagnosticStatus::of_plan(&plan, effort, planning_time),
            monitor: PathMonitor::new(plan, search.planner_id.clone(), search.snapshot.revision),
            planner_id: search.planner_id.clone(),
            config: search.config().clone(),
            required_revision: updates.committed,
        }
    }

    /// `robot` is `None` if the path is not for the robot to drive from where it is now.
    pub fn check(
        &mut self,
        robot: Option<Pose>,
        context: &Context,
        updates: &UpdateQueue,
    ) -> PathCheck {
        if *context.params.planner_config(self.planner_id.as_deref()) != self.config {
            return PathCheck::Outdated;
        }
        self.monitor.update(robot, context, updates);
        if !self.monitor.can_rejoin() {
            PathCheck::CannotRejoin
        } else if self.monitor.is_blocked() {
            PathCheck::Outdated
        } else if updates.applied < self.required_revision || self.monitor.may_be_blocked() {
            PathCheck::Pending
        } else {
            PathCheck::Valid
        }
    }
}
