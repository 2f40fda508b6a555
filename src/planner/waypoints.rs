//! Plans one path through several waypoints, a leg at a time.
//!
//! A waypoint with no heading is first passed at the heading that is cheapest for the leg to it. A
//! robot with a footprint may be unable to go on from there, for example if it faces into a corner.
//! The search then backtracks, and tries other headings at that waypoint and at earlier ones.

use std::f64::consts::TAU;

use nalgebra::Vector2;

use super::failure::Failure;
use super::final_approach::FinalApproach;
use super::plan::Plan;
use super::problem::Problem;
use super::request::Goal;
use super::workspace::Workspace;
use crate::grid::{Point, Pose, normalize_angle};
use crate::params::PlannerConfig;

/// Backtracking tries this many evenly spaced headings at a waypoint.
const HEADING_COUNT: usize = 32;
/// Backtracking ends after this fraction of `max_planning_time`, which leaves time to find what is
/// in the way.
const BACKTRACKING_TIME_FRACTION: f64 = 0.75;

/// The number of the leg that failed, counted from 0, and its failure.
type LegFailure = (usize, Failure);

impl Workspace {
    /// Plans to the problem's goal through the waypoints in `via`. Each leg starts where the one
    /// before it ended.
    pub fn plan_through(&mut self, problem: &Problem, via: &[Goal]) -> Result<Plan, LegFailure> {
        if via.is_empty() {
            return self.plan(problem).map_err(|failure| (0, failure));
        }
        let mut via_config = problem.config.clone();
        via_config.path.final_approach_distance = 0.0;
        let in_last_leg = |cause| (via.len(), Failure::new(problem, cause));
        let Some(approach) = FinalApproach::of(problem).map_err(in_last_leg)? else {
            let problem = Problem {
                config: &via_config,
                ..*problem
            };
            return self.plan_legs(&problem, via, &via_config);
        };
        let straight = approach.plan_of_straight(problem).map_err(in_last_leg)?;
        let earlier = approach.waypoints_before_straight(problem, via);
        if earlier.is_empty() {
            return self.plan(problem).map_err(|failure| (0, failure));
        }
        match self.plan_legs(&approach.problem_to_entry(problem), earlier, &via_config) {
            Ok(to_entry) => approach
                .join(problem, to_entry, &straight)
                .map_err(|failure| (via.len(), failure)),
            Err((leg, failure)) if leg == earlier.len() => Err((leg, failure.on_way_to_entry())),
            Err(leg_failure) => Err(leg_failure),
        }
    }

    /// The legs to the waypoints are planned with `via_config`, and the last with the problem's
    /// own.
    fn plan_legs(
        &mut self,
        problem: &Problem,
        via: &[Goal],
        via_config: &PlannerConfig,
    ) -> Result<Plan, LegFailure> {
        let search = LegSearch {
            workspace: self,
            problem,
            leg_ends: leg_ends(problem, via, via_config),
            legs: Vec::new(),
        };
        let legs = search.run()?;
        Ok(Plan {
            grid_cost: legs.iter().map(|leg| leg.grid_cost).sum(),
            escape_len: legs[0].escape_len,
            ..problem.backend().join_legs(problem, &legs)
        })
    }
}

/// The waypoint or the goal at which a leg ends.
struct LegEnd<'a> {
    /// The number of the leg in the request, counted from 0.
    number: usize,
    goal: Goal,
    config: &'a PlannerConfig,
    /// For each heading that backtracking tries, whether it is known that the path cannot go on.
    is_dead_end: [bool; HEADING_COUNT],
}

/// The ends of all the legs. For a robot with a footprint, a waypoint that repeats the next one is
/// left out, because joining the two exactly could take a full circle.
fn leg_ends<'a>(
    problem: &Problem<'a>,
    via: &[Goal],
    via_config: &'a PlannerConfig,
) -> Vec<LegEnd<'a>> {
    let checker = problem.backend().path_checker();
    let leg_end = |number, goal, config| LegEnd {
        number,
        goal,
        config,
        is_dead_end: [false; HEADING_COUNT],
    };
    let mut ends = Vec::new();
    let mut next = leg_end(via.len(), problem.request.goal(), problem.config);
    for (number, &(mut waypoint)) in via.iter().enumerate().rev() {
        if !checker.requires_goal_heading(via_config) {
            waypoint.heading = None;
        }
        let headings = waypoint.heading.zip(next.goal.heading);
        let is_repeated = problem.is_same_place(waypoint.point, next.goal.point)
            && headings.is_none_or(|(a, b)| problem.is_same_heading(a, b));
        if is_repeated && checker.uses_heading() {
            next.goal.heading = next.goal.heading.or(waypoint.heading);
        } else {
            ends.push(next);
            next = leg_end(number, waypoint, via_config);
        }
    }
    ends.push(next);
    ends.reverse();
    ends
}

struct Leg {
    plan: Plan,
    /// The index of the heading at its end, if backtracking has chosen that.
    heading: Option<usize>,
    /// The headings that backtracking has yet to try at its end, with the most promising one last.
    /// `None` until it has first come back to this leg.
    untried_headings: Option<Vec<usize>>,
}

/// A depth-first search over the headings at the waypoints.
struct LegSearch<'a> {
    workspace: &'a mut Workspace,
    problem: &'a Problem<'a>,
    leg_ends: Vec<LegEnd<'a>>,
    /// The legs that have been planned so far, from the start on.
    legs: Vec<Leg>,
}

impl LegSearch<'_> {
    /// Returns the plans of the legs. The failure is that of the farthest leg that was tried.
    fn run(mut self) -> Result<Vec<Plan>, LegFailure> {
        let mut farthest_failure: Option<LegFailure> = None;
        while let Some(end) = self.leg_ends.get(self.legs.len()) {
            let number = end.number;
            let leg_problem = Problem {
                config: end.config,
                ..self.problem.between(self.next_start(), end.goal)
            };
            let failure = match self.workspace.plan(&leg_problem) {
                Ok(plan) => {
                    self.push_leg(plan, None, None);
                    continue;
                }
                Err(failure) if failure.cause.tight_place().is_none() => {
                    return Err((number, failure));
                }
                Err(failure) => failure,
            };
            let farthest = match farthest_failure.take() {
                Some(earlier) if earlier.0 >= number => earlier,
                _ => (number, failure),
            };
            match self.backtrack() {
                Ok(true) => farthest_failure = Some(farthest),
                Err(failure) if failure.is_cancelled() => return Err((number, failure)),
                Ok(false) | Err(_) => return Err(farthest),
            }
        }
        Ok(self.legs.into_iter().map(|leg| leg.plan).collect())
    }

    fn next_start(&self) -> Pose {
        let last_leg = self.legs.last();
        last_leg.map_or(self.problem.request.start, |leg| leg.plan.last_pose())
    }

    fn push_leg(
        &mut self,
        mut plan: Plan,
        heading: Option<usize>,
        untried_headings: Option<Vec<usize>>,
    ) {
        // A waypoint that needs no motion leaves the robot exactly where it was.
        let is_waypoint = self.legs.len() + 1 < self.leg_ends.len();
        if is_waypoint && plan.poses.len() == 1 {
            plan.poses[0] = self.next_start();
        }
        self.legs.push(Leg {
            plan,
            heading,
            untried_headings,
        });
    }

    /// Replaces the last leg by one that ends with another heading. If there is none, it drops that
    /// leg and goes on with the one before. Returns false if no other headings can help, and an
    /// error if a search was stopped.
    fn backtrack(&mut self) -> Result<bool, Failure> {
        while let Some(leg) = self.legs.pop() {
            let index = self.legs.len();
            let end = &mut self.leg_ends[index];
            if end.goal.heading.is_some() {
                return Ok(false);
            }
            if let Some(heading) = leg.heading {
                end.is_dead_end[heading] = true;
            }
            let arrival = leg.plan.last_pose();
            let next_point = self.leg_ends[index + 1].goal.point;
            let mut untried = leg
                .untried_headings
                .unwrap_or_else(|| headings_best_last(arrival, next_point));
            while let Some(heading) = untried.pop() {
                if let Some(plan) = self.try_heading(arrival.position(), heading)? {
                    self.push_leg(plan, Some(heading), Some(untried));
                    return Ok(true);
                }
            }
            if !self.leg_ends[index].is_dead_end.contains(&false) {
                return Ok(false);
            }
        }
        Ok(false)
    }

    /// The next leg, if it can end at `position` with this heading, and the leg after it can be
    /// driven from there.
    fn try_heading(&mut self, position: Point, heading: usize) -> Result<Option<Plan>, Failure> {
        let index = self.legs.len();
        if self.leg_ends[index].is_dead_end[heading] {
            return Ok(None);
        }
        let pose = Pose::new(position.x, position.y, yaw_of(heading));
        let next_end = &self.leg_ends[index + 1];
        let fits = self
            .problem
            .backend()
            .cost_if_clear(self.problem, &[pose])
            .is_some();
        if !fits
            || self
                .try_leg(pose, next_end.goal, next_end.config.clone())?
                .is_none()
        {
            self.leg_ends[index].is_dead_end[heading] = true;
            return Ok(None);
        }
        self.try_leg(
            self.next_start(),
            pose.into(),
            self.problem.config.with_exact_goal(),
        )
    }

    /// `None` if there is no path. It fails if the search is stopped.
    fn try_leg(
        &mut self,
        start: Pose,
        goal: Goal,
        mut config: PlannerConfig,
    ) -> Result<Option<Plan>, Failure> {
        config.search.max_planning_time *= BACKTRACKING_TIME_FRACTION;
        let leg_problem = Problem {
            config: &config,
            ..self.problem.between(start, goal)
        };
        match self.workspace.plan(&leg_problem) {
            Ok(plan) => Ok(Some(plan)),
            Err(failure) if failure.is_timeout() || failure.is_cancelled() => Err(failure),
            Err(_) => Ok(None),
        }
    }
}

fn yaw_of(heading: usize) -> f64 {
    normalize_angle(TAU * heading as f64 / HEADING_COUNT as f64)
}

/// All the headings, with the most promising one last. That is the one halfway between the heading
/// of `arrival` and the direction of the next waypoint.
fn headings_best_last(arrival: Pose, next_point: Point) -> Vec<usize> {
    let to_next = Vector2::new(next_point.x - arrival.x, next_point.y - arrival.y);
    let best_yaw = arrival.yaw + normalize_angle(to_next.y.atan2(to_next.x) - arrival.yaw) / 2.0;
    let turn_from_best = |heading: usize| normalize_angle(yaw_of(heading) - best_yaw).abs();
    let mut headings: Vec<usize> = (0..HEADING_COUNT).collect();
    headings.sort_by(|&a, &b| turn_from_best(b).total_cmp(&turn_from_best(a)));
    headings
}

/// Puts legs end to end. The point at which two legs meet appears once.
pub(super) fn concatenate<'a, T: Copy + 'a>(legs: impl Iterator<Item = &'a Vec<T>>) -> Vec<T> {
    let mut path = Vec::new();
    for leg in legs {
        let first_new = usize::from(!path.is_empty());
        path.extend(&leg[first_new..]);
    }
    path
}
