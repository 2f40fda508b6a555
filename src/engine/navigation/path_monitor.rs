//! Watches the path that the robot was last sent, whichever goal that was for.

use super::pending_changes::may_block;
use crate::engine::context::Context;
use crate::engine::snapshot::Revision;
use crate::engine::time::{Moment, Now};
use crate::engine::update_queue::MAX_COSTMAP_LAG;
use crate::grid::{Point, Pose, normalize_angle};
use crate::hybrid_astar::PathProgress;
use crate::params::Params;
use crate::planner::Plan;

pub(crate) struct PathMonitor {
    pub plan: Plan,
    /// For a round robot, the nearest pose.
    progress: PathProgress,
    checked: Revision,
    last_blocked: Option<usize>,
    /// Whether the robot is too far off the path to steer back onto it in safety.
    pub cannot_rejoin: bool,
    /// The last overdue change that has been looked at, and the last that may block the path.
    weighed: Revision,
    doubted: Revision,
    /// Since when the engine has had what makes the path unfit to drive.
    unfit_since: Option<Moment>,
}

impl PathMonitor {
    /// `plan` is free in the costs of that revision.
    pub fn new(plan: Plan, checked: Revision) -> Self {
        let (weighed, doubted) = (checked, checked);
        Self {
            weighed,
            doubted,
            plan,
            progress: PathProgress::default(),
            checked,
            last_blocked: None,
            cannot_rejoin: false,
            unfit_since: None,
        }
    }

    /// Looks at the newest costs, and at the robot if its pose is known.
    pub fn look(&mut self, context: &Context, robot: Option<Pose>) {
        let mut has_strayed = false;
        if let Some(robot) = robot {
            let deviation;
            if context.params.planner().steering.has_shape() {
                deviation = self.progress.advance(&self.plan.poses, robot);
            } else {
                (self.progress.index, deviation) = self.plan.nearest_pose(robot.position());
            }
            has_strayed = deviation > context.params.navigation().max_path_deviation;
            let ahead = &self.plan.poses[self.progress.index..];
            self.cannot_rejoin = context
                .snapshot
                .as_ref()
                .is_some_and(|now| now.cannot_rejoin(None, ahead, robot));
            has_strayed |= self.cannot_rejoin;
        }
        if let Some(snapshot) = context
            .snapshot
            .as_ref()
            .filter(|new| new.revision > self.checked)
        {
            self.last_blocked = snapshot
                .blocked(None, &self.plan.poses, self.plan.max_keepout_cells())
                .pop();
            self.checked = snapshot.revision;
        }
        let (ahead, weighed) = (
            &self.plan.poses[self.progress.index.max(self.plan.escape_len)..],
            self.weighed,
        );
        for entry in context
            .updates
            .overdue(context.now)
            .filter(|entry| entry.revision > weighed)
        {
            self.weighed = entry.revision;
            if context
                .snapshot
                .as_ref()
                .is_none_or(|snapshot| may_block(&entry.change, ahead, snapshot))
            {
                self.doubted = entry.revision;
            }
        }
        let since = if self.is_blocked() {
            context.news_arrived
        } else {
            context.now.moment()
        };
        self.unfit_since =
            (self.is_blocked() || has_strayed).then(|| self.unfit_since.unwrap_or(since));
    }

    pub fn is_blocked(&self) -> bool {
        self.last_blocked
            .is_some_and(|blocked| blocked >= self.progress.index)
    }

    pub fn needs_replacing(&self) -> bool {
        self.unfit_since.is_some()
    }

    /// Why the robot must stop now, if it must.
    pub fn alarm(&self, now: Now) -> Option<&'static str> {
        if self
            .unfit_since
            .is_some_and(|since| now.since(since) >= MAX_COSTMAP_LAG)
        {
            Some(if self.is_blocked() {
                "its path is blocked"
            } else {
                "it is too far from its path"
            })
        } else {
            self.is_in_doubt()
                .then_some("the costmap is behind with a change that may block its path")
        }
    }

    /// Whether a change that is overdue in the costmap could block what is left of the path.
    pub fn is_in_doubt(&self) -> bool {
        self.doubted > self.checked
    }

    /// The end may be near and yet behind a wall, or a cusp.
    pub fn is_finished(&self, robot: Pose, has_heading: bool, params: &Params) -> bool {
        let (poses, end, config, settings) = (
            &self.plan.poses,
            self.plan.end(),
            params.planner(),
            params.navigation(),
        );
        let is_near = |point: Point, share: f64| {
            point.distance(robot.position()) <= share * settings.xy_goal_tolerance
        };
        is_near(end.position(), 1.0)
            && poses[self.progress.index..]
                .iter()
                .all(|pose| is_near(pose.position(), 1.5))
            && (!config.steering.has_shape() || self.progress.is_past_last_cusp(poses))
            && (!(has_heading && config.uses_goal_heading())
                || normalize_angle(end.yaw - robot.yaw).abs() <= settings.yaw_goal_tolerance)
    }
}
