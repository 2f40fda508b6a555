//! Watches a path while the robot drives it, and decides when the robot must stop.
//!
//! The robot must stop if its path has been blocked, or it has been too far off the path, for
//! `MAX_COSTMAP_LAG` with no new path. It must also stop if an update that may block the path has
//! waited that long for the costmap.

use super::arrival;
use super::pending_changes::PathAhead;
use crate::engine::context::Context;
use crate::engine::snapshot::{Revision, Snapshot};
use crate::engine::time::{Moment, Now};
use crate::engine::update_queue::{MAX_COSTMAP_LAG, UpdateQueue};
use crate::grid::Pose;
use crate::params::Params;
use crate::planner::{Goal, Plan, path_checker_for};

pub(super) struct PathMonitor {
    pub plan: Plan,
    /// The planner id that the path was made for. It is `None` for the active goal.
    planner_id: Option<String>,
    /// The index of the pose that the robot has reached.
    robot_index: usize,
    /// The indices of the poses that are blocked in the costs of `checked_revision`, in order.
    blocked_indices: Vec<usize>,
    /// Whether the robot can safely steer back onto the path from where it is.
    can_rejoin: bool,
    /// The revision of the last snapshot that the path was checked against.
    checked_revision: Revision,
    /// The last overdue update that was compared with the path.
    last_compared_update: Revision,
    /// The last overdue update that may block the path.
    last_blocking_update: Revision,
    /// Since when the path has been blocked, or the robot too far from it.
    invalid_since: Option<Moment>,
}

impl PathMonitor {
    /// `plan` must be clear in the snapshot that has this revision.
    pub fn new(plan: Plan, planner_id: Option<String>, revision: Revision) -> Self {
        Self {
            plan,
            planner_id,
            robot_index: 0,
            blocked_indices: Vec::new(),
            can_rejoin: true,
            checked_revision: revision,
            last_compared_update: revision,
            last_blocking_update: revision,
            invalid_since: None,
        }
    }

    /// Checks the path against the newest costs, and against the robot's pose if that is given.
    pub fn update(&mut self, robot: Option<Pose>, context: &Context, updates: &UpdateQueue) {
        let has_strayed = robot.is_some_and(|robot| !self.follow_robot(robot, context));
        if let Some(snapshot) = &context.snapshot {
            self.check_against_costs(snapshot);
        }
        self.check_against_overdue_updates(context, updates);

        if self.is_blocked() {
            // The time to stop counts from when the obstacle was reported, not from now.
            self.invalid_since
                .get_or_insert(context.oldest_update_arrived);
        } else if has_strayed {
            self.invalid_since.get_or_insert(context.now.moment());
        } else {
            self.invalid_since = None;
        }
    }

    /// Finds the robot on the path. Returns false if it is too far off to follow the path.
    fn follow_robot(&mut self, robot: Pose, context: &Context) -> bool {
        let planner_id = self.planner_id.as_deref();
        let params = &context.params;
        let checker = path_checker_for(params.planner_config(planner_id), params.robot_shape());
        let position = checker.locate(&self.plan.poses, robot, self.robot_index);
        self.robot_index = position.index;

        let remaining = &self.plan.poses[self.robot_index..];
        self.can_rejoin = context.snapshot.as_ref().is_none_or(|snapshot| {
            let config = snapshot.config(planner_id);
            let checker = path_checker_for(config, snapshot.params.robot_shape());
            checker.can_rejoin(&snapshot.costmap, config, remaining, robot)
        });
        let is_too_far = position.deviation_m > context.params.navigation().max_path_deviation;
        self.can_rejoin && !is_too_far
    }

    fn check_against_costs(&mut self, snapshot: &Snapshot) {
        if snapshot.revision <= self.checked_revision {
            return;
        }
        let config = snapshot.config(self.planner_id.as_deref());
        let checker = path_checker_for(config, snapshot.params.robot_shape());
        self.blocked_indices = checker.blocked_poses(
            &snapshot.costmap,
            config,
            &self.plan.poses,
            self.plan
                .max_keepout_length_cells(snapshot.costmap.geometry()),
        );
        self.checked_revision = snapshot.revision;
    }

    fn check_against_overdue_updates(&mut self, context: &Context, updates: &UpdateQueue) {
        let first_index = self.robot_index.max(self.plan.escape_len);
        for queued in updates.overdue(context.now) {
            if queued.revision <= self.last_compared_update {
                continue;
            }
            self.last_compared_update = queued.revision;
            let may_block = context.snapshot.as_ref().is_none_or(|snapshot| {
                let path = PathAhead {
                    poses: &self.plan.poses[first_index..],
                    snapshot,
                    config: snapshot.config(self.planner_id.as_deref()),
                };
                path.may_be_blocked_by(&queued.update)
            });
            if may_block {
                self.last_blocking_update = queued.revision;
            }
        }
    }

    /// The poses from the one that the robot has reached to the end.
    pub fn poses_ahead(&self) -> &[Pose] {
        &self.plan.poses[self.robot_index..]
    }

    /// Whether a pose that the robot has yet to drive is blocked.
    pub fn is_blocked(&self) -> bool {
        self.blocked_indices
            .last()
            .is_some_and(|&index| index >= self.robot_index)
    }

    /// The blocked poses within the next `distance_m` of the path.
    pub fn blocked_poses_within(&self, distance_m: f64) -> impl Iterator<Item = Pose> {
        let last_index = self.robot_index + steps_within(self.poses_ahead(), distance_m);
        let indices = self.blocked_indices.iter();
        indices
            .filter(move |index| (self.robot_index..=last_index).contains(index))
            .map(|&index| self.plan.poses[index])
    }

    /// Whether an update that is overdue in the costmap may block the rest of the path.
    pub fn may_be_blocked(&self) -> bool {
        self.last_blocking_update > self.checked_revision
    }

    pub fn can_rejoin(&self) -> bool {
        self.can_rejoin
    }

    /// Whether the path is blocked, or the robot is too far from it.
    pub fn needs_replacing(&self) -> bool {
        self.invalid_since.is_some()
    }

    /// Why the robot must stop now. `None` if it may drive on.
    pub fn stop_reason(&self, now: Now) -> Option<&'static str> {
        let is_replacement_overdue = self
            .invalid_since
            .is_some_and(|since| now.since(since) >= MAX_COSTMAP_LAG);
        if is_replacement_overdue && self.is_blocked() {
            Some("its path is blocked")
        } else if is_replacement_overdue {
            Some("it is too far from its path")
        } else if self.may_be_blocked() {
            Some("the costmap is behind with a change that may block its path")
        } else {
            None
        }
    }

    /// Whether the robot has reached the end of the path. To be near the end is not enough, because
    /// the path may still lead around a wall, or through a cusp.
    pub fn has_arrived(&self, robot: Pose, goal_has_heading: bool, params: &Params) -> bool {
        let config = params.planner_config(self.planner_id.as_deref());
        let end = self.plan.last_pose();
        let end = Goal {
            point: end.position(),
            heading: goal_has_heading.then_some(end.yaw),
        };
        arrival::is_at(robot, end, config, params)
            && arrival::stays_near(self.poses_ahead(), robot, params)
            && !self.has_cusp_ahead(params)
    }

    /// Whether the robot still has to change between forwards and reverse.
    pub fn has_cusp_ahead(&self, params: &Params) -> bool {
        let config = params.planner_config(self.planner_id.as_deref());
        let checker = path_checker_for(config, params.robot_shape());
        checker.has_cusp_after(&self.plan.poses, self.robot_index)
    }
}

/// How many steps from the start of `path` fit into `distance_m`. A NaN sets no limit.
pub(crate) fn steps_within(path: &[Pose], distance_m: f64) -> usize {
    let mut remaining_m = distance_m;
    path.windows(2)
        .take_while(|step| {
            remaining_m -= step[0].position().distance(step[1].position());
            remaining_m >= 0.0 || remaining_m.is_nan()
        })
        .count()
}
