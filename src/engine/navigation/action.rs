//! One goal of a Nav2 action, and the checks that it must pass before it is planned.

use std::time::Duration;

use super::action_result::{ActionError, ErrorCode};
use super::placed_goals::PlacedGoals;
use crate::engine::context::Context;
use crate::engine::effects::Effects;
use crate::engine::inputs::stamped_pose::StampedPose;
use crate::engine::inputs::tf_buffer::{FrameError, TfBuffer};
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::status::readiness::NotReady;
use crate::engine::time::{Moment, Now};
use crate::grid::Pose;
use crate::planner::Goal;

/// The goal of a `ComputePathToPose` or a `ComputePathThroughPoses` action.
#[derive(Clone, Debug, Default)]
pub struct ActionGoal {
    /// `None` plans from the robot's pose. The robot is then taken to be navigating to the goal.
    pub start: Option<StampedPose>,
    /// The waypoints in order, followed by the final goal.
    pub goals: Vec<StampedPose>,
    pub planner_id: String,
}

/// Tells which action goal a result belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(pub(super) u64);

/// An action goal that has been accepted and has no result yet.
pub(super) struct Action {
    pub id: RequestId,
    pub goal: ActionGoal,
    /// `None` until TF has transformed all the poses.
    pub poses: Option<GlobalPoses>,
    /// How many searches have been started for it.
    pub search_count: u32,
    arrived: Moment,
    /// Since when it has waited for nothing but TF.
    waiting_for_tf_since: Option<Moment>,
    /// It is not planned until the snapshot has reached this revision.
    required_revision: Revision,
}

/// The poses of an action goal in the global frame.
pub(super) struct GlobalPoses {
    pub start: Pose,
    pub goals: Vec<Goal>,
}

impl Action {
    pub fn new(
        id: RequestId,
        goal: ActionGoal,
        arrived: Moment,
        required_revision: Revision,
    ) -> Self {
        Self {
            id,
            goal,
            poses: None,
            search_count: 0,
            arrived,
            waiting_for_tf_since: None,
            required_revision,
        }
    }

    pub fn starts_at_robot(&self) -> bool {
        self.goal.start.is_none()
    }

    /// Whether the action starts at the robot, and has had no result for `duration`.
    pub fn is_from_robot_and_older_than(&self, duration: Duration, now: Now) -> bool {
        self.starts_at_robot() && now.since(self.arrived) >= duration
    }

    /// Makes the action's next search wait until the snapshot has reached this revision.
    pub fn require_revision(&mut self, revision: Revision) {
        self.required_revision = self.required_revision.max(revision);
    }

    pub fn can_be_planned_on(&self, snapshot: &Snapshot) -> bool {
        self.poses.is_some() && self.required_revision <= snapshot.revision
    }

    /// Transforms the poses as soon as that is possible. Returns an error if the action must be
    /// aborted. The checks come in Nav2's order, so that a goal with two faults gets Nav2's code.
    pub fn prepare(
        &mut self,
        placed_goals: &mut PlacedGoals,
        context: &Context,
        effects: &mut Effects,
    ) -> Result<(), ActionError> {
        let now = context.now;
        if let Err(reason) = context.ready_snapshot() {
            let timeout_s = context.params.node().costmap_update_timeout;
            let may_wait = !matches!(reason, NotReady::BadSettings(_))
                && now.seconds_since(self.arrived) < timeout_s;
            return if may_wait { Ok(()) } else { Err(reason.into()) };
        }
        if self.poses.is_some() {
            return Ok(());
        }
        if self.goal.goals.is_empty() {
            return Err(ActionError::new(
                ErrorCode::NoViapointsGiven,
                "no_viapoints_given",
                "the list of goals is empty",
            ));
        }

        let since = *self.waiting_for_tf_since.get_or_insert(now.moment());
        let may_wait = now.seconds_since(since) < context.params.frames().transform_tolerance;
        let poses = match self.transform_poses(placed_goals, &context.tf_buffer) {
            Ok(poses) => poses,
            Err(FrameError::Missing(_) | FrameError::Stale { .. }) if may_wait => return Ok(()),
            Err(error) => return Err(NotReady::from(error).into()),
        };
        let goal_points = poses.goals.iter().map(|goal| goal.point);
        effects.grow_to_include(goal_points.chain([poses.start.position()]), context);
        self.require_revision(effects.updates.committed);
        self.poses = Some(poses);
        self.check_planner_id(context)
    }

    fn transform_poses(
        &self,
        placed_goals: &mut PlacedGoals,
        tf_buffer: &TfBuffer,
    ) -> Result<GlobalPoses, FrameError> {
        let start = match &self.goal.start {
            Some(start) => tf_buffer.to_global(start)?.pose(),
            None => tf_buffer.robot()?,
        };
        let mut goals = Vec::new();
        for goal in &self.goal.goals {
            goals.push(placed_goals.place(goal, tf_buffer)?);
        }
        Ok(GlobalPoses { start, goals })
    }

    fn check_planner_id(&self, context: &Context) -> Result<(), ActionError> {
        let id = &self.goal.planner_id;
        if context.params.layer_config().config(id).is_some() {
            return Ok(());
        }
        let known = &context.params.node().planner_plugins;
        Err(ActionError::new(
            ErrorCode::InvalidPlanner,
            "invalid_planner",
            format!("planner_id {id:?} is not in planner_plugins {known:?}"),
        ))
    }
}
