//! The cheapest of several goals.

use super::cause::Cause;
use super::finish::{CellPath, finish};
use super::{Goal, Plan, PlanError, Planner, Request, Task};
use crate::costmap::Costmap;
use crate::grid::Cell;
use crate::params::Params;
use crate::search::{Failure, GoalArea};

/// A goal's index, and the path to it.
type Choice = (usize, Plan);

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
        self.answer(costmap, params, request, |planner, task| planner.solve_cheapest(task, others))
    }

    pub(crate) fn solve_cheapest(&mut self, task: &Task, others: &[Goal]) -> Result<Choice, PlanError> {
        let start = task.request.start;
        let mut goals: Vec<(usize, Goal)> =
            [task.request.end()].iter().chain(others).copied().enumerate().collect();
        let mut best = if others.is_empty() { None } else { self.search_together(task, &mut goals)? };

        // No path costs less than its length.
        let least = |goal: &Goal| {
            start.position().distance(goal.point)
                - 1.5 * (task.profile.search.tolerance + task.costmap.geometry().resolution())
        };
        goals.sort_by(|a, b| least(&a.1).total_cmp(&least(&b.1)));
        let mut first_failure = None;
        for (index, goal) in goals {
            let lowest = best.as_ref().map_or(f64::INFINITY, |(_, plan)| plan.grid_cost);
            if least(&goal) >= lowest && best.is_some() {
                continue;
            }
            match self.solve(&task.between(start, goal)) {
                Ok(plan) if plan.grid_cost < lowest => best = Some((index, plan)),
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
            (None, None) => self.solve(task).map(|plan| (0, plan)),
        }
    }

    /// Takes from `goals` those for which one cell decides, and finds the cheapest of them. Those are
    /// left whose tolerance reaches over a wall, and all if the robot has a shape or a choice of escapes.
    fn search_together(
        &mut self,
        task: &Task,
        goals: &mut Vec<(usize, Goal)>,
    ) -> Result<Option<Choice>, PlanError> {
        let (geometry, graph, settings) = (task.costmap.geometry(), task.graph(), &task.profile.search);
        let escapes = (!task.profile.steering.has_shape()).then(|| task.escapes(&graph).ok()).flatten();
        let Some([escape]) = escapes.as_deref() else { return Ok(None) };
        let mut plain: Vec<(Cell, usize, Goal)> = Vec::new();
        goals.retain(|&(index, goal)| {
            let ends = GoalArea::new(geometry, goal.point, settings)
                .map(|area| area.ends(&graph))
                .unwrap_or_default();
            plain.extend((ends.len() == 1).then(|| (ends[0], index, goal)));
            ends.len() > 1
        });
        let (ends, began): (Vec<Cell>, _) = (plain.iter().map(|&(end, ..)| end).collect(), (task.elapsed)());
        let found = self.search.cheapest_path(
            &graph,
            (escape[escape.len() - 1], &ends),
            settings.heuristic,
            task.limits(),
        );
        self.effort.search_time += (task.elapsed)().saturating_sub(began);
        let choice = match found {
            Err(stop @ Failure::Stopped(_)) => Err(self.fail(task, Cause::NoPath(stop))),
            Err(_) => Ok(None),
            Ok(cells) => {
                Ok(plain.iter().find(|(end, ..)| cells.last() == Some(end)).map(|&(_, index, goal)| {
                    (
                        index,
                        finish(
                            &task.between(task.request.start, goal),
                            &CellPath { escape: escape.clone(), cells },
                        ),
                    )
                }))
            }
        };
        self.note_effort(task);
        choice
    }
}
