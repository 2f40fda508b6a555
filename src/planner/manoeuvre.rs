//! The route of a robot with a shape. It is sent again from the robot's progress along it, and not
//! from the robot: to mend a small error, a car would need a loop.

use super::drive::settle_end;
use super::route::{Lost, MAX_MENDING};
use super::{Plan, Planner, Request, Task};
use crate::grid::{Pose, wrapped};
use crate::params::{HeadingMode, PursuitSettings};
use crate::steering::{self, Placement, Progress, can_rejoin, inspect};

/// How many poses before and after a blocked stretch the way round it leaves and meets the route.
const MENDING_ROOM: usize = 30;
/// How many poses before its end the route may be bent to a goal that has moved.
const BENDING_ROOM: usize = 40;

pub(crate) struct Manoeuvre {
    /// What is left of it.
    poses: Vec<Pose>,
    goal_offset: f64,
    max_in_zone: f64,
}

impl Manoeuvre {
    pub fn new(plan: &Plan) -> Self {
        Self { poses: plan.poses.clone(), goal_offset: plan.goal_offset, max_in_zone: plan.max_in_zone() }
    }

    /// What is left of it, with a short way round what has come to block it.
    pub fn resume(
        &mut self,
        planner: &mut Planner,
        task: &Task,
        settings: &PursuitSettings,
    ) -> Result<Plan, Lost> {
        let (robot, mut progress) = (task.request.start, Progress::default());
        let deviation = progress.advance(&self.poses, robot);
        let has_missed =
            progress.is_at_end(&self.poses, robot) && !is_within(robot, self.end(), task, settings, 1.0);
        let cannot_rejoin = || !can_rejoin(task.costmap, task.profile, &self.poses, robot);
        if deviation > settings.max_path_deviation || has_missed || cannot_rejoin() {
            return Err(Lost::Strayed);
        }
        // Controllers need a step to tell the way.
        self.poses.drain(..progress.index.min(self.poses.len().saturating_sub(2)));
        self.fit_end(task, settings).ok_or(Lost::Strayed)?;

        let mut found = inspect(task.costmap, task.profile, &self.poses, self.max_in_zone);
        if let (Some(&first), Some(&last)) = (found.blocked.first(), found.blocked.last()) {
            let lost = Lost::Blocked(length(&self.poses));
            self.mend(planner, task, [first, last]).ok_or(lost)?;
            found = Some(inspect(task.costmap, task.profile, &self.poses, self.max_in_zone))
                .filter(|found| found.blocked.is_empty())
                .ok_or(lost)?;
        }
        let (grid_cost, escape_len) = (cost(task, &self.poses[found.escape_len..]), found.escape_len);
        Ok(Plan {
            grid_cost,
            escape_len,
            goal_offset: self.goal_offset,
            ..Plan::through(task, self.poses.clone())
        })
    }

    fn end(&self) -> Pose {
        self.poses[self.poses.len() - 1]
    }

    /// Follows a goal that has moved a little, if a gentle curve can. Otherwise the old end will
    /// do while it is well within the tolerances.
    fn fit_end(&mut self, task: &Task, settings: &PursuitSettings) -> Option<()> {
        let (geometry, end, goal) = (task.costmap.geometry(), self.end(), task.request.goal);
        let turn = |yaw: &f64| wrapped(yaw - end.yaw).abs();
        let yaw =
            task.headings().and_then(|yaws| yaws.into_iter().min_by(|a, b| turn(a).total_cmp(&turn(b))));
        let wanted = Pose::new(goal.x, goal.y, yaw.unwrap_or(end.yaw));
        if self.goal_offset > 0.0 {
            let is_near =
                end.position().distance(goal) <= self.goal_offset + settings.xy_goal_tolerance / 2.0;
            return (is_near && turn(&wanted.yaw) <= settings.yaw_goal_tolerance / 2.0).then_some(());
        } else if wanted.position() == end.position() && turn(&wanted.yaw) < 1e-6 {
            return Some(());
        }
        let first = self.poses.len().saturating_sub(BENDING_ROOM);
        let ceiling = (cost(task, &self.poses[first..]) + settings.xy_goal_tolerance) / geometry.resolution();
        let [from, to] = [self.poses[first], wanted].map(|pose| Placement::of(pose, geometry));
        let Some(tail) = steering::cheapest_way(&task.vehicle(), [&from, &to], ceiling) else {
            return is_within(wanted, end, task, settings, 0.5).then_some(());
        };
        self.splice(first, self.poses.len() - 1, tail.iter().map(|pose| pose.in_world(geometry)).collect());
        settle_end(task, &mut self.poses);
        Some(())
    }

    fn mend(&mut self, planner: &mut Planner, task: &Task, [first, last]: [usize; 2]) -> Option<()> {
        let (leaves, meets) =
            (first.saturating_sub(MENDING_ROOM), (last + MENDING_ROOM).min(self.poses.len() - 1));
        let (to, mut profile) = (self.poses[meets], task.profile.clone());
        (profile.search.tolerance, profile.path.use_final_approach_orientation) = (0.0, false);
        profile.steering.goal_heading_mode = HeadingMode::Default;
        let start = if leaves == 0 { task.request.start } else { self.poses[leaves] };
        let request = Request { start, goal: to.position(), heading: Some(to.yaw), ..task.request };
        let longest = length(&self.poses[leaves..=meets]) + MAX_MENDING;
        let dearest = longest * (1.0 + 2.0 * profile.travel.cost_travel_multiplier);
        let round = planner.solve_under(&Task { request, profile: &profile, ..*task }, dearest).ok()?;
        (round.length <= longest).then(|| {
            self.poses[leaves] = start;
            self.splice(leaves, meets, round.poses)
        })
    }

    /// `new` starts at the pose `first` but for rounding, which must not turn a spot into a step.
    fn splice(&mut self, first: usize, last: usize, mut new: Vec<Pose>) {
        let (own, old) = (new[0].position(), self.poses[first]);
        let on_the_spot = new.iter_mut().take_while(|pose| pose.position() == own);
        on_the_spot.for_each(|pose| (pose.x, pose.y) = (old.x, old.y));
        self.poses.splice(first..=last, new);
    }
}

/// Whether two poses agree within a share of the goal's tolerances.
fn is_within(a: Pose, b: Pose, task: &Task, settings: &PursuitSettings, share: f64) -> bool {
    a.position().distance(b.position()) <= share * settings.xy_goal_tolerance
        && (task.headings().is_none() || wrapped(a.yaw - b.yaw).abs() <= share * settings.yaw_goal_tolerance)
}

fn length(poses: &[Pose]) -> f64 {
    poses.windows(2).map(|w| w[0].position().distance(w[1].position())).sum()
}

fn cost(task: &Task, poses: &[Pose]) -> f64 {
    let geometry = task.costmap.geometry();
    let track: Vec<Placement> = poses.iter().map(|&pose| Placement::of(pose, geometry)).collect();
    task.vehicle().cost(&track) * geometry.resolution()
}
