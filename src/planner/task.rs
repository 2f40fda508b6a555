//! One request, with all that it is planned on.

use std::f64::consts::PI;

use super::cause::Cause;
use super::request::{Goal, Request};
use crate::costmap::Costmap;
use crate::costmap::model::{CostModel, Graph, Terrain};
use crate::grid::{Cell, Pose, wrapped};
use crate::params::{HeadingMode, Profile};
use crate::search::{self, GoalArea, Limits, Stopwatch};
use crate::steering::{Room, Vehicle};

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub costmap: &'a Costmap,
    pub profile: &'a Profile,
    pub request: Request<'a>,
    /// It started with the request, so every search for that shares one deadline.
    pub elapsed: Stopwatch<'a>,
}

impl<'a> Task<'a> {
    pub fn graph(&self) -> Graph<'a> {
        Graph::new(self.costmap, CostModel::new(&self.profile.travel))
    }

    pub fn terrain(&self) -> Terrain<'a> {
        Terrain::new(self.costmap, CostModel::new(&self.profile.travel))
    }

    pub(super) fn vehicle(&self) -> Vehicle<'a> {
        Vehicle::new(Room::new(self.costmap, &self.profile.travel), self.profile)
    }

    /// Those with which a robot that has a shape may arrive. Nothing if any will do.
    pub fn headings(&self) -> Option<Vec<f64>> {
        let yaw = self.request.heading.filter(|_| self.profile.minds_heading())?;
        let opposite = (self.profile.steering.goal_heading_mode == HeadingMode::Bidirectional)
            .then(|| wrapped(yaw + PI));
        Some([yaw].into_iter().chain(opposite).collect())
    }

    /// The ways from the start to passable cells, and where a path may end.
    pub fn ends(&self, graph: &Graph) -> Result<(Vec<Vec<Cell>>, GoalArea), Cause> {
        let geometry = self.costmap.geometry();
        geometry.cell_at(self.request.start.position()).ok_or(Cause::StartOutside)?;
        let goal =
            GoalArea::new(geometry, self.request.goal, &self.profile.search).ok_or(Cause::GoalOutside)?;
        Ok((self.escapes(graph)?, goal))
    }

    pub(super) fn escapes(&self, graph: &Graph) -> Result<Vec<Vec<Cell>>, Cause> {
        let start =
            self.costmap.geometry().cell_at(self.request.start.position()).ok_or(Cause::StartOutside)?;
        search::escapes(graph, start, self.profile.search.max_escape_distance, self.limits())
            .map_err(Cause::Trapped)
    }

    /// The same task, for another start or goal.
    pub fn between(&self, start: Pose, Goal { point, heading }: Goal) -> Self {
        Self { request: Request { start, goal: point, heading, ..self.request }, ..*self }
    }

    pub fn limits(&self) -> Limits<'a> {
        let max_seconds = self.profile.search.max_planning_time;
        Limits { elapsed: self.elapsed, max_seconds, cancel: self.request.cancel }
    }
}
