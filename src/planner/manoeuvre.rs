//! The route of a robot with a shape. It is sent again from the robot's progress along it, and not
//! from the robot: to mend a small error, a car would need a loop.

use super::drive::settle_end;
use super::route::{Lost, MAX_MENDING};
use super::{Plan, Planner, Problem, Request};
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{self, GridPose, PathProgress, can_rejoin, check_path};
use crate::params::{HeadingMode, NavigationSettings};

/// How many poses before and after a blocked stretch the way round it leaves and meets the route.
const MENDING_ROOM: usize = 30;
/// How many poses before its end the route may be bent to a goal that has moved.
const BENDING_ROOM: usize = 40;

pub(crate) struct Manoeuvre {
    /// What is left of it.
    poses: Vec<Pose>,
    goal_offset: f64,
    max_keepout_cells: f64,
}

impl Manoeuvre {
    pub fn new(plan: &Plan) -> Self {
        Self {
            poses: plan.poses.clone(),
            goal_offset: plan.goal_offset,
            max_keepout_cells: plan.max_keepout_cells(),
        }
    }

    /// What is left of it, with a short way round what has come to block it.
    pub fn resume(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        settings: &NavigationSettings,
    ) -> Result<Plan, Lost> {
        let (robot, mut progress) = (problem.request.start, PathProgress::default());
        let deviation = progress.advance(&self.poses, robot);
        let has_missed = progress.is_at_end(&self.poses, robot)
            && !is_within(robot, self.end(), problem, settings, 1.0);
        let cannot_rejoin = || !can_rejoin(problem.costmap, problem.config, &self.poses, robot);
        if deviation > settings.max_path_deviation || has_missed || cannot_rejoin() {
            return Err(Lost::Strayed);
        }
        // Controllers need a step to tell the way.
        self.poses
            .drain(..progress.index.min(self.poses.len().saturating_sub(2)));
        self.fit_end(problem, settings).ok_or(Lost::Strayed)?;

        let mut found = check_path(
            problem.costmap,
            problem.config,
            &self.poses,
            self.max_keepout_cells,
        );
        if let (Some(&first), Some(&last)) = (found.blocked.first(), found.blocked.last()) {
            let lost = Lost::Blocked(length(&self.poses));
            self.mend(planner, problem, [first, last]).ok_or(lost)?;
            found = Some(check_path(
                problem.costmap,
                problem.config,
                &self.poses,
                self.max_keepout_cells,
            ))
            .filter(|found| found.blocked.is_empty())
            .ok_or(lost)?;
        }
        let (grid_cost, escape_len) = (
            cost(problem, &self.poses[found.escape_len..]),
            found.escape_len,
        );
        Ok(Plan {
            grid_cost,
            escape_len,
            goal_offset: self.goal_offset,
            ..Plan::through(problem, self.poses.clone())
        })
    }

    fn end(&self) -> Pose {
        self.poses[self.poses.len() - 1]
    }

    /// Follows a goal that has moved a little, if a gentle curve can. Otherwise the old end will
    /// do while it is well within the tolerances.
    fn fit_end(&mut self, problem: &Problem, settings: &NavigationSettings) -> Option<()> {
        let (geometry, end, goal) = (problem.costmap.geometry(), self.end(), problem.request.goal);
        let turn = |yaw: &f64| normalize_angle(yaw - end.yaw).abs();
        let yaw = problem
            .headings()
            .and_then(|yaws| yaws.into_iter().min_by(|a, b| turn(a).total_cmp(&turn(b))));
        let wanted = Pose::new(goal.x, goal.y, yaw.unwrap_or(end.yaw));
        if self.goal_offset > 0.0 {
            let is_near = end.position().distance(goal)
                <= self.goal_offset + settings.xy_goal_tolerance / 2.0;
            return (is_near && turn(&wanted.yaw) <= settings.yaw_goal_tolerance / 2.0)
                .then_some(());
        } else if wanted.position() == end.position() && turn(&wanted.yaw) < 1e-6 {
            return Some(());
        }
        let first = self.poses.len().saturating_sub(BENDING_ROOM);
        let ceiling = (cost(problem, &self.poses[first..]) + settings.xy_goal_tolerance)
            / geometry.resolution();
        let [from, to] = [self.poses[first], wanted].map(|pose| GridPose::of(pose, geometry));
        let Some(tail) =
            hybrid_astar::connect(&problem.vehicle(), [&from, &to], [None; 2], ceiling)
        else {
            return is_within(wanted, end, problem, settings, 0.5).then_some(());
        };
        self.splice(
            first,
            self.poses.len() - 1,
            tail.path
                .iter()
                .map(|pose| pose.in_world(geometry))
                .collect(),
        );
        settle_end(problem, &mut self.poses);
        Some(())
    }

    fn mend(
        &mut self,
        planner: &mut Planner,
        problem: &Problem,
        [first, last]: [usize; 2],
    ) -> Option<()> {
        let (leaves, meets) = (
            first.saturating_sub(MENDING_ROOM),
            (last + MENDING_ROOM).min(self.poses.len() - 1),
        );
        let (to, mut config) = (self.poses[meets], problem.config.clone());
        (
            config.search.tolerance,
            config.path.use_final_approach_orientation,
        ) = (0.0, false);
        config.steering.goal_heading_mode = HeadingMode::Default;
        let start = if leaves == 0 {
            problem.request.start
        } else {
            self.poses[leaves]
        };
        let request = Request {
            start,
            goal: to.position(),
            heading: Some(to.yaw),
            ..problem.request
        };
        let longest = length(&self.poses[leaves..=meets]) + MAX_MENDING;
        let dearest = longest * (1.0 + 2.0 * config.travel.cost_travel_multiplier);
        let round = planner
            .solve_under(
                &Problem {
                    request,
                    config: &config,
                    ..*problem
                },
                dearest,
            )
            .ok()?;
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
fn is_within(
    a: Pose,
    b: Pose,
    problem: &Problem,
    settings: &NavigationSettings,
    share: f64,
) -> bool {
    a.position().distance(b.position()) <= share * settings.xy_goal_tolerance
        && (problem.headings().is_none()
            || normalize_angle(a.yaw - b.yaw).abs() <= share * settings.yaw_goal_tolerance)
}

fn length(poses: &[Pose]) -> f64 {
    poses
        .windows(2)
        .map(|w| w[0].position().distance(w[1].position()))
        .sum()
}

fn cost(problem: &Problem, poses: &[Pose]) -> f64 {
    let geometry = problem.costmap.geometry();
    let track: Vec<GridPose> = poses
        .iter()
        .map(|&pose| GridPose::of(pose, geometry))
        .collect();
    problem.vehicle().cost(&track) * geometry.resolution()
}
