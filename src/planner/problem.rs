//! One request, with all that it is planned on.

use std::f64::consts::PI;

use super::cause::Cause;
use super::request::{Goal, Request};
use crate::block_astar::{self, GoalArea, Limits, Stopwatch};
use crate::costmap::Costmap;
use crate::costmap::cost::{CostModel, Graph, LineCost};
use crate::grid::{Cell, Pose, normalize_angle};
use crate::hybrid_astar::{CollisionChecker, Vehicle};
use crate::params::{HeadingMode, PlannerConfig};

#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub costmap: &'a Costmap,
    pub config: &'a PlannerConfig,
    pub request: Request<'a>,
    /// It started with the request, so every search for that shares one deadline.
    pub elapsed: Stopwatch<'a>,
}

impl<'a> Problem<'a> {
    pub fn graph(&self) -> Graph<'a> {
        Graph::new(self.costmap, CostModel::new(&self.config.travel))
    }

    pub fn line_costs(&self) -> LineCost<'a> {
        LineCost::new(self.costmap, CostModel::new(&self.config.travel))
    }

    pub(super) fn vehicle(&self) -> Vehicle<'a> {
        Vehicle::new(
            CollisionChecker::new(self.costmap, &self.config.travel),
            self.config,
        )
    }

    /// Those with which a robot that has a shape may arrive. Nothing if any will do.
    pub fn headings(&self) -> Option<Vec<f64>> {
        let yaw = self
            .request
            .heading
            .filter(|_| self.config.uses_goal_heading())?;
        let opposite = (self.config.steering.goal_heading_mode == HeadingMode::Bidirectional)
            .then(|| normalize_angle(yaw + PI));
        Some([yaw].into_iter().chain(opposite).collect())
    }

    /// The ways from the start to passable cells, and where a path may end.
    pub fn ends(&self, graph: &Graph) -> Result<(Vec<Vec<Cell>>, GoalArea), Cause> {
        let geometry = self.costmap.geometry();
        geometry
            .cell_at(self.request.start.position())
            .ok_or(Cause::StartOutside)?;
        let goal = GoalArea::new(geometry, self.request.goal, &self.config.search)
            .ok_or(Cause::GoalOutside)?;
        Ok((self.escapes(graph)?, goal))
    }

    pub(super) fn escapes(&self, graph: &Graph) -> Result<Vec<Vec<Cell>>, Cause> {
        let start = self
            .costmap
            .geometry()
            .cell_at(self.request.start.position())
            .ok_or(Cause::StartOutside)?;
        block_astar::escapes(
            graph,
            start,
            self.config.search.max_escape_distance,
            self.limits(),
        )
        .map_err(Cause::Trapped)
    }

    /// The same task, for another start or goal.
    pub fn between(&self, start: Pose, Goal { point, heading }: Goal) -> Self {
        Self {
            request: Request {
                start,
                goal: point,
                heading,
                ..self.request
            },
            ..*self
        }
    }

    pub fn limits(&self) -> Limits<'a> {
        let max_seconds = self.config.search.max_planning_time;
        Limits {
            elapsed: self.elapsed,
            max_seconds,
            cancel: self.request.cancel,
        }
    }
}
