//! A request together with everything that it is planned on.

use super::backend::{PlannerBackend, backend_for};
use super::failure::Cause;
use super::request::{Goal, Request};
use crate::block_astar::{GoalArea, Limits, Stopwatch};
use crate::costmap::Costmap;
use crate::grid::{Cell, Pose};
use crate::params::PlannerConfig;

#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub costmap: &'a Costmap,
    pub config: &'a PlannerConfig,
    pub request: Request<'a>,
    /// The time since the request began. All searches for one request share this deadline.
    pub elapsed: Stopwatch<'a>,
}

impl<'a> Problem<'a> {
    pub fn backend(&self) -> &'static dyn PlannerBackend {
        backend_for(self.config, self.costmap.robot_shape())
    }

    /// The same problem with another start and goal.
    pub fn between(&self, start: Pose, goal: Goal) -> Self {
        let request = Request {
            start,
            goal: goal.point,
            heading: goal.heading,
            ..self.request
        };
        Self { request, ..*self }
    }

    /// The deadline and the cancel flag, for a search to check.
    pub(super) fn limits(&self) -> Limits<'a> {
        Limits {
            elapsed: self.elapsed,
            max_seconds: self.config.search.max_planning_time,
            cancel: self.request.cancel,
        }
    }

    pub(super) fn start_cell(&self) -> Result<Cell, Cause> {
        let start = self.request.start.position();
        let cell = self.costmap.geometry().cell_at(start);
        cell.ok_or(Cause::StartOutsideMap)
    }

    /// The cells within `tolerance` of the goal, at which a path may end.
    pub(super) fn goal_area(&self) -> Result<GoalArea, Cause> {
        let geometry = self.costmap.geometry();
        GoalArea::new(geometry, self.request.goal, &self.config.search).ok_or(Cause::GoalOutsideMap)
    }
}
