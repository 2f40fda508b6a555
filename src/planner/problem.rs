//! A request together with everything that it is planned on.

use super::backend::{PlannerBackend, backend_for};
use super::failure::Cause;
use super::request::{Goal, Request};
use crate::block_astar::{GoalArea, Limits, Stopwatch};
use crate::costmap::Costmap;
use crate::grid::{Cell, Point, Pose, normalize_angle};
use crate::params::PlannerConfig;

/// Two yaws that differ by at most this many radians are the same heading. That is about half of
/// one of the 72 heading bins that Nav2's Smac planners use.
const SAME_HEADING_TOLERANCE: f64 = 0.045;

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

    /// Whether no motion is needed between two points. They are then in the same cell, or within
    /// half a cell of each other across a cell's border.
    pub(super) fn is_same_place(&self, a: Point, b: Point) -> bool {
        let geometry = self.costmap.geometry();
        let distance_m = a.distance(b);
        let is_same_cell = geometry
            .cell_at(a)
            .is_some_and(|cell| Some(cell) == geometry.cell_at(b));
        let arrival = self.request.arrival;
        (is_same_cell || distance_m <= geometry.resolution() / 2.0)
            && arrival.is_none_or(|settings| distance_m <= settings.xy_goal_tolerance)
    }

    /// Whether no turn is needed between two yaws.
    pub(super) fn is_same_heading(&self, a: f64, b: f64) -> bool {
        let turn = normalize_angle(a - b).abs();
        let arrival = self.request.arrival;
        turn <= SAME_HEADING_TOLERANCE
            && arrival.is_none_or(|settings| turn <= settings.yaw_goal_tolerance)
    }

    pub(super) fn is_same_pose(&self, a: Pose, b: Pose) -> bool {
        self.is_same_place(a.position(), b.position()) && self.is_same_heading(a.yaw, b.yaw)
    }

    /// The deadline and the cancel flag, for a search to check.
    pub(super) fn limits(&self) -> Limits<'a> {
        Limits {
            elapsed: self.elapsed,
            max_seconds: self.config.search.max_planning_time,
            cancel: self.request.cancel,
        }
    }

    /// Fails if the motion model cannot plan for the robot that the costmap was made for.
    pub(super) fn check_settings(&self) -> Result<(), Cause> {
        let steering = &self.config.steering;
        steering
            .check(self.costmap.robot_shape())
            .map_err(|error| Cause::BadSettings(error.to_string()))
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
