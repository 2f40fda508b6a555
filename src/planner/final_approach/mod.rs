//! Ends a path with a straight along the goal's heading, as `final_approach_distance` asks.
//!
//! The *entry* is the pose at which that straight begins. Either planner finds the path to the
//! entry, and the straight is added to it. A robot that is already on the straight only drives the
//! rest of it.

mod straight;

use self::straight::{ROUNDING_ERROR_M, Straight};
use super::failure::{Cause, Failure};
use super::plan::{Plan, length_in_unknown_space, path_length, pose_spacing_m};
use super::problem::Problem;
use super::request::Goal;
use super::workspace::Workspace;
use crate::costmap::LETHAL;
use crate::grid::Pose;
use crate::params::{HeadingMode, PlannerConfig};

/// A `final_approach_distance` that is shorter than this counts as none.
const MIN_LENGTH_M: f64 = 0.001;
/// A start is on the straight if its controller can still correct its errors before the end. These
/// are the errors that it can correct for each metre that is left, in metres and in radians.
const LATERAL_ERROR_PER_M: f64 = 0.25;
const YAW_ERROR_PER_M: f64 = 0.75;
/// However much of the straight is left, a start on it has no greater errors than these.
const MAX_LATERAL_ERROR_M: f64 = 0.1;
const MAX_YAW_ERROR: f64 = 0.25;
/// A robot with a footprint may also join the line up to this far before the entry. From there, it
/// might need a loop or a turn on the spot to reach the entry exactly.
const MAX_LEAD_IN_M: f64 = 1.0;
/// It joins early only if the exact path costs this much more.
const MAX_COST_OF_EXACTNESS_M: f64 = 0.1;
/// A round robot that is beside the straight joins it this many metres ahead for each metre of
/// its sideways offset.
const MERGE_SLOPE: f64 = 4.0;

pub(super) struct FinalApproach {
    straight: Straight,
    /// The settings for the path to the entry, which must end at exactly that pose.
    pub config_to_entry: PlannerConfig,
}

impl PlannerConfig {
    /// Whether a path to a goal that has a heading ends with a straight.
    pub(crate) fn has_final_approach(&self) -> bool {
        self.path.final_approach_distance.abs() >= MIN_LENGTH_M
    }

    /// The same settings, for a path that must end at exactly the position and heading of its goal.
    pub(super) fn with_exact_goal(&self) -> Self {
        let mut config = self.clone();
        config.search.tolerance = 0.0;
        config.path.final_approach_distance = 0.0;
        config.path.use_final_approach_orientation = false;
        config.steering.goal_heading_mode = HeadingMode::Default;
        config
    }
}

impl FinalApproach {
    /// `None` if the problem needs no final approach. If the goal is blocked, the whole straight is
    /// moved back along its line by up to `tolerance`.
    pub fn of(problem: &Problem) -> Result<Option<Self>, Cause> {
        let config = problem.config;
        if !config.has_final_approach() || problem.request.heading.is_none() {
            return Ok(None);
        }
        problem.check_settings()?;
        problem.start_cell()?;
        problem.goal_area()?;

        let geometry = problem.costmap.geometry();
        let spacing_m = if problem.backend().path_checker().uses_heading() {
            pose_spacing_m(geometry)
        } else {
            geometry.resolution()
        };
        let goal = problem.request.goal().pose();
        let mut straight = Straight::new(goal, config.path.final_approach_distance, spacing_m);
        straight.end = nearest_clear_end(problem, &straight)?;
        Ok(Some(Self {
            straight,
            config_to_entry: config.with_exact_goal(),
        }))
    }

    /// The problem of getting from the start to the entry.
    pub fn problem_to_entry<'a>(&'a self, problem: &Problem<'a>) -> Problem<'a> {
        Problem {
            config: &self.config_to_entry,
            ..problem.between(problem.request.start, self.straight.entry().into())
        }
    }

    /// `via` without the waypoints at its end that the straight itself passes in their order.
    pub fn waypoints_before_straight<'v>(&self, problem: &Problem, via: &'v [Goal]) -> &'v [Goal] {
        let straight = &self.straight;
        let mut earlier = via;
        let mut min_remaining_m = 0.0;
        while let Some((waypoint, rest)) = earlier.split_last() {
            let offset = straight.offset_of(waypoint.pose());
            let remaining_m = offset.remaining_m.clamp(min_remaining_m, straight.length_m);
            let nearest = straight.pose_at(remaining_m);
            let is_passed = problem.is_same_place(nearest.position(), waypoint.point)
                && waypoint
                    .heading
                    .is_none_or(|yaw| problem.is_same_heading(yaw, nearest.yaw));
            if !is_passed {
                break;
            }
            earlier = rest;
            min_remaining_m = remaining_m;
        }
        earlier
    }

    /// Plans from the problem's start to the end of the straight.
    pub fn plan(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, Failure> {
        let Some(along_line) = self.plan_along_line(problem) else {
            return self.plan_through_entry(workspace, problem, cost_limit_m);
        };
        let has_passed_entry = along_line.length <= self.straight.length_m;
        if has_passed_entry || !problem.backend().path_checker().uses_heading() {
            return Ok(along_line);
        }
        let cost_limit_m = along_line.grid_cost + MAX_COST_OF_EXACTNESS_M;
        match self.plan_through_entry(workspace, problem, cost_limit_m) {
            Ok(exact) if exact.grid_cost <= cost_limit_m => Ok(exact),
            Err(failure) if failure.is_cancelled() => Err(failure),
            Ok(_) | Err(_) => Ok(along_line),
        }
    }

    fn plan_through_entry(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, Failure> {
        let straight = self
            .plan_of_straight(problem)
            .map_err(|cause| Failure::new(problem, cause))?;
        let to_entry = workspace
            .plan_within(
                &self.problem_to_entry(problem),
                cost_limit_m - straight.grid_cost,
            )
            .map_err(Failure::on_way_to_entry)?;
        self.join(problem, to_entry, &straight)
    }

    /// Adds the straight to a new plan to the entry. Even with no tolerance, a search may end at
    /// the centre of the entry's cell, from where the straight cannot be driven. That is a failure.
    pub fn join(
        &self,
        problem: &Problem,
        to_entry: Plan,
        straight: &Plan,
    ) -> Result<Plan, Failure> {
        if to_entry.goal_offset == 0.0 {
            return Ok(append_straight(to_entry, straight));
        }
        let geometry = problem.costmap.geometry();
        let cause = Cause::TooTight {
            from_start: false,
            at: geometry.grid_point(self.straight.entry().position()),
        };
        Err(Failure::new(&self.problem_to_entry(problem), cause).on_way_to_entry())
    }

    /// The plan from the entry to the end. It fails if the straight is blocked.
    pub fn plan_of_straight(&self, problem: &Problem) -> Result<Plan, Cause> {
        let poses = self.straight.poses();
        if let Some(plan) = plan_if_clear(problem, poses.clone()) {
            return Ok(plan);
        }
        let indices: Vec<usize> = (0..poses.len()).collect();
        let first_blocked = indices.partition_point(|&index| is_clear(problem, &poses[..=index]));
        Err(Cause::FinalApproachBlocked {
            at: poses[first_blocked.min(poses.len() - 1)],
            is_at_goal: false,
        })
    }

    /// The plan along the straight's line, if the start is on that line and the rest is clear.
    fn plan_along_line(&self, problem: &Problem) -> Option<Plan> {
        let start = problem.request.start;
        let straight = &self.straight;
        if problem.is_same_pose(start, straight.end) {
            return plan_if_clear(problem, vec![straight.end]);
        }
        let offset = straight.offset_of(start);
        let uses_heading = problem.backend().path_checker().uses_heading();
        let lead_in_m = if uses_heading { MAX_LEAD_IN_M } else { 0.0 };
        let is_on_line = offset.remaining_m <= straight.length_m + lead_in_m
            && offset.lateral_m
                <= MAX_LATERAL_ERROR_M.min(LATERAL_ERROR_PER_M * offset.remaining_m)
            && offset.yaw_error <= MAX_YAW_ERROR.min(YAW_ERROR_PER_M * offset.remaining_m);
        if !is_on_line {
            return None;
        }
        if !uses_heading {
            return self.merge_onto_straight(problem);
        }
        if !is_clear(problem, &[start]) {
            return None;
        }
        // As on a kept path, the small errors are left to the controller.
        let corners = [
            offset.remaining_m,
            offset.remaining_m.min(straight.length_m),
            0.0,
        ]
        .map(|remaining_m| straight.pose_at(remaining_m).position());
        let mut poses = straight.poses_through(&corners);
        if offset.lateral_m + offset.yaw_error < ROUNDING_ERROR_M {
            poses[0] = start;
        }
        plan_if_clear(problem, poses)
    }

    /// The plan of a round robot from its start onto the straight and along it, if that is clear.
    pub fn merge_onto_straight(&self, problem: &Problem) -> Option<Plan> {
        let start = problem.request.start;
        let offset = self.straight.offset_of(start);
        let remaining_at_junction_m =
            (offset.remaining_m - MERGE_SLOPE * offset.lateral_m).max(0.0);
        let junction = self.straight.pose_at(remaining_at_junction_m);
        let corners = [start, junction, self.straight.end].map(Pose::position);
        plan_if_clear(problem, self.straight.poses_through(&corners))
    }

    /// The robot's distance from the straight in metres, if it has passed the entry and faces
    /// within `max_yaw_error` radians of the goal's heading.
    pub fn distance_from_straight(&self, robot: Pose, max_yaw_error: f64) -> Option<f64> {
        let offset = self.straight.offset_of(robot);
        let is_alongside = (0.0..=self.straight.length_m).contains(&offset.remaining_m);
        (is_alongside && offset.yaw_error <= max_yaw_error).then_some(offset.lateral_m)
    }
}

/// The index of the entry in a path that was planned for `problem`. It is 0 if the path begins on
/// the straight. With no final approach, it is the last index.
pub(super) fn entry_index(problem: &Problem, path: &[Pose]) -> usize {
    let mut index = path.len() - 1;
    if !problem.config.has_final_approach() || problem.request.heading.is_none() {
        return index;
    }
    let mut remaining_m = problem.config.path.final_approach_distance.abs();
    while index > 0 && remaining_m > ROUNDING_ERROR_M {
        remaining_m -= path[index].position().distance(path[index - 1].position());
        index -= 1;
    }
    index
}

/// Continues a plan to the entry with the plan of the straight.
pub(super) fn append_straight(mut plan: Plan, straight: &Plan) -> Plan {
    plan.poses.extend(&straight.poses[1..]);
    plan.grid_cost += straight.grid_cost;
    plan.length += straight.length;
    plan.unknown_length += straight.unknown_length;
    plan.goal_offset = straight.goal_offset;
    plan
}

/// The goal, or else the first pose before it and within `tolerance` at which the robot fits.
fn nearest_clear_end(problem: &Problem, straight: &Straight) -> Result<Pose, Cause> {
    let costmap = problem.costmap;
    let goal = straight.end;
    let is_goal_in_obstacle = costmap.cost_at(goal.position()) == Some(LETHAL);
    let step_m = costmap.geometry().resolution() / 2.0;
    let step_count = (problem.config.search.tolerance / step_m) as u32;
    for step in 0..=step_count {
        let end = straight.pose_at(f64::from(step) * step_m);
        let crosses_wall = costmap.cost_along_edges(&[goal.position(), end.position()]) == LETHAL;
        if crosses_wall && !is_goal_in_obstacle {
            break;
        }
        if is_clear(problem, &[end]) {
            return Ok(end);
        }
        problem.limits().check().map_err(Cause::Stopped)?;
    }
    Err(Cause::FinalApproachBlocked {
        at: goal,
        is_at_goal: true,
    })
}

fn is_clear(problem: &Problem, poses: &[Pose]) -> bool {
    problem.backend().cost_if_clear(problem, poses).is_some()
}

fn plan_if_clear(problem: &Problem, poses: Vec<Pose>) -> Option<Plan> {
    let end = poses[poses.len() - 1].position();
    Some(Plan {
        grid_cost: problem.backend().cost_if_clear(problem, &poses)?,
        length: path_length(&poses),
        goal_offset: end.distance(problem.request.goal),
        escape_len: 0,
        unknown_length: length_in_unknown_space(problem.costmap, &poses),
        poses,
    })
}
