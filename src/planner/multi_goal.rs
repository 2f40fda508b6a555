//! The cheapest of several goals.

use std::collections::VecDeque;

use super::cause::Cause;
use super::finish::{CellPath, finish};
use super::{Goal, Plan, PlanError, Planner, Problem, Request};
use crate::block_astar::{GoalArea, SearchError};
use crate::costmap::Costmap;
use crate::grid::Cell;
use crate::params::Params;

/// A goal's index, and the path to it.
type Choice = (usize, Plan);

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    First,
    Last,
}

impl Planner {
    /// Plans to whichever is cheapest of the request's goal, which has the index 0, and `others`,
    /// which count from 1. For a round robot that takes one search.
    ///
    /// ```
    /// use astar_planner::{Costmap, MapFile, Params, Planner, Point, Pose, Request};
    ///
    /// let params = Params::default();
    /// let costmap = Costmap::new(&MapFile::load("config/sim/warehouse.yaml")?.map, &params);
    /// let request = Request::new(Pose::new(1.0, 0.8, 0.0), Point::new(11.2, 0.8));
    /// let chargers = [Point::new(4.0, 7.2).into(), Pose::new(4.0, 0.8, 1.5).into()];
    /// let (index, plan) = Planner::default().plan_to_cheapest(&costmap, &params, &request, &chargers)?;
    /// assert_eq!((index, plan.poses.last()), (2, Some(&Pose::new(4.0, 0.8, 1.5))));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If none can be reached, the cause for the request's goal. Or that the search was stopped.
    pub fn plan_to_cheapest(
        &mut self,
        costmap: &Costmap,
        params: &Params,
        request: &Request,
        others: &[Goal],
    ) -> Result<(usize, Plan), PlanError> {
        self.answer(costmap, params, request, |planner, problem| {
            planner.solve_cheapest(problem, others)
        })
    }

    pub(crate) fn solve_cheapest(
        &mut self,
        problem: &Problem,
        others: &[Goal],
    ) -> Result<Choice, PlanError> {
        let start = problem.request.start;
        let mut goals: Vec<(usize, Goal)> = [problem.request.end()]
            .iter()
            .chain(others)
            .copied()
            .enumerate()
            .collect();
        let mut best = if others.is_empty() {
            None
        } else {
            self.search_together(problem, &mut goals)?
        };

        // No path costs less than its length.
        let least = |goal: &Goal| {
            start.position().distance(goal.point)
                - 1.5 * (problem.config.search.tolerance + problem.costmap.geometry().resolution())
        };
        goals.sort_by(|a, b| least(&a.1).total_cmp(&least(&b.1)));
        // A robot with a shape can be slow to give up on a goal. So each has a share of the time at
        // first, and those that overrun it come again last, when there may be a path to beat.
        let share = problem.config.search.max_planning_time / (2 * goals.len()) as f64;
        let is_rationed = problem.config.steering.has_shape() && !others.is_empty();
        let mut turns: VecDeque<_> = goals.into_iter().map(|goal| (goal, Turn::First)).collect();
        let mut first_failure = None;
        while let Some(((index, goal), turn)) = turns.pop_front() {
            let lowest = best
                .as_ref()
                .map_or(f64::INFINITY, |(_, plan)| plan.grid_cost);
            if least(&goal) >= lowest && best.is_some() {
                continue;
            }
            let (mut config, has_share) =
                (problem.config.clone(), is_rationed && turn == Turn::First);
            if has_share {
                let limit = &mut config.search.max_planning_time;
                *limit = limit.min((problem.elapsed)().as_secs_f64() + share);
            }
            let cost_limit_m = if turn == Turn::First {
                f64::INFINITY
            } else {
                lowest
            };
            match self.solve_under(
                &Problem {
                    config: &config,
                    ..problem.between(start, goal)
                },
                cost_limit_m,
            ) {
                Ok(plan) if plan.grid_cost < lowest => best = Some((index, plan)),
                Err(PlanError::Timeout(_)) if has_share => {
                    turns.push_back(((index, goal), Turn::Last))
                }
                Err(stop @ (PlanError::Timeout(_) | PlanError::Cancelled)) => return Err(stop),
                Err(error) if index == 0 => first_failure = Some((error, self.failed.take())),
                _ => {}
            }
        }
        match (best, first_failure) {
            (Some(best), _) => Ok(best),
            (None, Some((error, failed))) => {
                self.failed = failed;
                Err(error)
            }
            (None, None) => self.solve(problem).map(|plan| (0, plan)),
        }
    }

    /// Takes from `goals` those for which one cell decides, and finds the cheapest of them. Those are
    /// left whose tolerance reaches over a wall, and all if the robot has a shape or a choice of escapes.
    fn search_together(
        &mut self,
        problem: &Problem,
        goals: &mut Vec<(usize, Goal)>,
    ) -> Result<Option<Choice>, PlanError> {
        let (geometry, graph, settings) = (
            problem.costmap.geometry(),
            problem.graph(),
            &problem.config.search,
        );
        let escapes = (!problem.config.steering.has_shape())
            .then(|| problem.escapes(&graph).ok())
            .flatten();
        let Some([escape]) = escapes.as_deref() else {
            return Ok(None);
        };
        let mut plain: Vec<(Cell, usize, Goal)> = Vec::new();
        goals.retain(|&(index, goal)| {
            let ends = GoalArea::new(geometry, goal.point, settings)
                .map(|area| area.ends(&graph))
                .unwrap_or_default();
            plain.extend((ends.len() == 1).then(|| (ends[0], index, goal)));
            ends.len() > 1
        });
        let (ends, began): (Vec<Cell>, _) = (
            plain.iter().map(|&(end, ..)| end).collect(),
            (problem.elapsed)(),
        );
        let found = self.search.cheapest_path(
            &graph,
            (escape[escape.len() - 1], &ends),
            settings.heuristic,
            problem.limits(),
        );
        self.effort.search_time += (problem.elapsed)().saturating_sub(began);
        let choice = match found {
            Err(stop @ SearchError::Stopped(_)) => Err(self.fail(problem, Cause::NoPath(stop))),
            Err(_) => Ok(None),
            Ok(cells) => Ok(plain
                .iter()
                .find(|(end, ..)| cells.last() == Some(end))
                .map(|&(_, index, goal)| {
                    (
                        index,
                        finish(
                            &problem.between(problem.request.start, goal),
                            &CellPath {
                                escape: escape.clone(),
                                cells,
                            },
                        ),
                    )
                })),
        };
        self.note_effort(problem);
        choice
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::costmap::Zone;
    use crate::grid::{Point, Pose};

    #[test]
    fn a_goal_that_is_slow_to_give_up_on_does_not_hide_the_others() {
        let map = crate::MapFile::load("config/sim/warehouse.yaml")
            .unwrap()
            .map;
        let params = Params::load("config/sim/car.yaml").unwrap();
        let polygon = [(8.85, 3.0), (8.95, 3.0), (8.95, 5.0), (8.85, 5.0)]
            .map(|(x, y)| Point::new(x, y))
            .into();
        let gate = Zone {
            polygon,
            one_way: Some(std::f64::consts::PI),
            ..Zone::default()
        };
        let mut layered = crate::costmap::LayeredCostmap::with_only_map(map.into(), &params);
        layered.set_zones(&[gate].into());
        let costmap = layered.into_costmap();
        let choose = |others: &[Goal]| {
            // Time passes with the work, whatever the machine.
            let looks = std::cell::Cell::new(0);
            let elapsed = || Duration::from_millis(20) * looks.replace(looks.get() + 1);
            let request = Request::new(Pose::new(7.5, 4.0, 0.0), Point::new(11.0, 4.0));
            let problem = Problem {
                costmap: &costmap,
                config: params.planner(),
                request,
                elapsed: &elapsed,
            };
            Planner::default()
                .solve_cheapest(&problem, others)
                .map(|(index, _)| index)
        };
        assert!(matches!(choose(&[]), Err(PlanError::Timeout(_))));
        assert_eq!(choose(&[Point::new(1.0, 7.0).into()]), Ok(1));
    }
}
