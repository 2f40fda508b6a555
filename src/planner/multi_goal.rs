//! Plans to the cheapest of several goals.

use std::collections::VecDeque;

use super::failure::Failure;
use super::plan::Plan;
use super::problem::Problem;
use super::request::Goal;
use super::workspace::Workspace;

/// A goal, and its index among the goals that the caller gave.
#[derive(Clone, Copy)]
pub(crate) struct NumberedGoal {
    pub index: usize,
    pub goal: Goal,
}

/// The index of a goal, and the plan to it.
pub(crate) type Choice = (usize, Plan);

/// A goal whose first attempt runs out of its share of the time is tried again at the end. By then
/// there may be a path to another goal, whose cost limits the search.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    Second,
}

impl Workspace {
    /// The problem's goal has the index 0, and `others` count from 1. If no goal can be reached,
    /// the failure is that of goal 0.
    pub fn plan_to_cheapest(
        &mut self,
        problem: &Problem,
        others: &[Goal],
    ) -> Result<Choice, Failure> {
        if others.is_empty() {
            return self.plan(problem).map(|plan| (0, plan));
        }
        let all_goals: Vec<NumberedGoal> = std::iter::once(problem.request.goal())
            .chain(others.iter().copied())
            .enumerate()
            .map(|(index, goal)| NumberedGoal { index, goal })
            .collect();
        // Each goal's straight begins somewhere else, and may be blocked.
        if problem.config.has_final_approach() {
            return self.plan_to_each(problem, all_goals, None);
        }
        let mut remaining_goals = all_goals.clone();
        let best = problem
            .backend()
            .plan_to_goals_at_once(self, problem, &mut remaining_goals)?;
        // By its mapped route, the best goal may be dearer than any of the others.
        if let Some((_, plan)) = &best
            && problem.config.prefers_mapped_route_to(plan.unknown_length)
        {
            return self.plan_to_each(problem, all_goals, None);
        }
        self.plan_to_each(problem, remaining_goals, best)
    }

    /// Plans to the goals one by one, nearest first, and skips those that cannot beat `best`.
    fn plan_to_each(
        &mut self,
        problem: &Problem,
        mut goals: Vec<NumberedGoal>,
        mut best: Option<Choice>,
    ) -> Result<Choice, Failure> {
        let lower_bound = |numbered: &NumberedGoal| cost_lower_bound(problem, numbered.goal);
        goals.sort_by(|a, b| lower_bound(a).total_cmp(&lower_bound(b)));
        let seconds_per_goal = problem.backend().time_per_goal(problem.config, goals.len());
        let mut queue: VecDeque<_> = goals.iter().map(|&goal| (goal, Attempt::First)).collect();
        let mut failure_of_goal_0 = None;

        while let Some((numbered, attempt)) = queue.pop_front() {
            let best_cost = best
                .as_ref()
                .map_or(f64::INFINITY, |(_, plan)| plan.grid_cost);
            if best.is_some() && lower_bound(&numbered) >= best_cost {
                continue;
            }
            let (max_seconds, cost_limit_m) = match attempt {
                Attempt::First => (seconds_per_goal, f64::INFINITY),
                Attempt::Second => (None, best_cost),
            };
            match self.plan_to_one(problem, numbered.goal, max_seconds, cost_limit_m) {
                Ok(plan) if plan.grid_cost < best_cost => best = Some((numbered.index, plan)),
                Err(failure) if failure.is_timeout() && max_seconds.is_some() => {
                    queue.push_back((numbered, Attempt::Second));
                }
                Err(failure) if failure.is_timeout() || failure.is_cancelled() => {
                    return Err(failure);
                }
                Err(failure) if numbered.index == 0 => failure_of_goal_0 = Some(failure),
                Ok(_) | Err(_) => {}
            }
        }
        match (best, failure_of_goal_0) {
            (Some(best), _) => Ok(best),
            (None, Some(failure)) => Err(failure),
            // Goal 0 was ruled out together with other goals. Its own search gives the cause.
            (None, None) => self.plan(problem).map(|plan| (0, plan)),
        }
    }

    /// Plans to one goal, for at most `max_seconds` from now if that is given.
    fn plan_to_one(
        &mut self,
        problem: &Problem,
        goal: Goal,
        max_seconds: Option<f64>,
        cost_limit_m: f64,
    ) -> Result<Plan, Failure> {
        let mut config = problem.config.clone();
        if let Some(max_seconds) = max_seconds {
            let deadline = (problem.elapsed)().as_secs_f64() + max_seconds;
            config.search.max_planning_time = config.search.max_planning_time.min(deadline);
        }
        let problem = Problem {
            config: &config,
            ..problem.between(problem.request.start, goal)
        };
        self.plan_within(&problem, cost_limit_m)
    }
}

/// No path to the goal costs less than this. A path costs at least its length, and it may end
/// within `tolerance` of the goal. The factor 1.5 covers the diagonal of a cell and of a square
/// tolerance.
fn cost_lower_bound(problem: &Problem, goal: Goal) -> f64 {
    let slack = 1.5 * (problem.config.search.tolerance + problem.costmap.geometry().resolution());
    problem.request.start.position().distance(goal.point) - slack
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::f64::consts::PI;
    use std::time::Duration;

    use super::*;
    use crate::costmap::{LayeredCostmap, Zone};
    use crate::{MapFile, Params, Point, Pose, Request};

    #[test]
    fn a_goal_that_is_slow_to_give_up_on_does_not_hide_the_others() {
        let map = MapFile::load("config/sim/warehouse.yaml").unwrap().map;
        let params = Params::load("config/sim/car.yaml").unwrap();
        let corners = [(8.85, 3.0), (8.95, 3.0), (8.95, 5.0), (8.85, 5.0)];
        let one_way_gate = Zone {
            polygon: corners.map(|(x, y)| Point::new(x, y)).into(),
            one_way: Some(PI),
            ..Zone::default()
        };
        let mut layered = LayeredCostmap::with_single_map(map.into(), &params);
        layered.set_zones(&[one_way_gate].into());
        let costmap = layered.into_costmap();
        let choose = |others: &[Goal]| {
            // The clock advances each time that it is read, so the machine's speed does not matter.
            let reads = Cell::new(0);
            let elapsed = || Duration::from_millis(20) * reads.replace(reads.get() + 1);
            let problem = Problem {
                costmap: &costmap,
                config: params.planner(),
                request: Request::new(Pose::new(7.5, 4.0, 0.0), Point::new(11.0, 4.0)),
                elapsed: &elapsed,
            };
            Workspace::default().plan_to_cheapest(&problem, others)
        };
        assert!(choose(&[]).unwrap_err().is_timeout());
        let (index, _) = choose(&[Point::new(1.0, 7.0).into()]).unwrap();
        assert_eq!(index, 1);
    }
}
