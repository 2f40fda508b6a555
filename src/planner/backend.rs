//! The interface in front of both planners, and the one place that chooses between them.

use std::time::Duration;

use super::failure::{Cause, Failure};
use super::grid::GridPlanner;
use super::hybrid::HybridPlanner;
use super::matrix::{MatrixProblem, RowSolver};
use super::multi_goal::{Choice, NumberedGoal};
use super::plan::Plan;
use super::problem::Problem;
use super::replanning::{Candidates, FailedSearch, Replan};
use super::workspace::Workspace;
use crate::costmap::Costmap;
use crate::grid::{Cell, Point, Pose};
use crate::params::{MotionModel, NavigationSettings, PlannerConfig, RobotShape};

/// The planner for the configuration's `motion_model` and this robot.
pub(crate) fn backend_for(
    config: &PlannerConfig,
    robot_shape: &RobotShape,
) -> &'static dyn PlannerBackend {
    match config.steering.motion_model {
        MotionModel::Round if robot_shape.has_footprint() => &HybridPlanner::GridFirst,
        MotionModel::Round => &GridPlanner,
        MotionModel::Differential | MotionModel::Omni | MotionModel::Ackermann => {
            &HybridPlanner::PosesOnly
        }
    }
}

/// The checker for the paths of `backend_for(config, robot_shape)`.
pub(crate) fn path_checker_for(
    config: &PlannerConfig,
    robot_shape: &RobotShape,
) -> &'static dyn PathChecker {
    backend_for(config, robot_shape).path_checker()
}

/// Plans paths, reuses them and compares them. A backend has no state: the memory that searches
/// reuse is in the `Workspace`.
pub(crate) trait PlannerBackend {
    /// Plans from the problem's start to its goal. The planner may give up early on a path that
    /// would cost more than `cost_limit_m`, but it need not.
    fn plan(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        cost_limit_m: f64,
    ) -> Result<Plan, Cause>;

    /// Joins plans into one, where each starts at the end of the one before it. The caller fills in
    /// `grid_cost` and `escape_len`.
    fn join_legs(&self, problem: &Problem, legs: &[Plan]) -> Plan;

    /// The cost in metres of driving exactly along these poses, of which there is at least one.
    /// `None` if they touch an obstacle, leave the map or run against a one-way zone.
    fn cost_if_clear(&self, problem: &Problem, poses: &[Pose]) -> Option<f64>;

    /// Removes from `goals` the goals that this planner can compare in a single search, and returns
    /// the cheapest of them, if any is reachable. The caller plans to the remaining goals one by
    /// one.
    fn plan_to_goals_at_once(
        &self,
        workspace: &mut Workspace,
        problem: &Problem,
        goals: &mut Vec<NumberedGoal>,
    ) -> Result<Option<Choice>, Failure>;

    /// How many seconds the first attempt at each of `goal_count` goals may take, so that one
    /// hopeless goal cannot use up the time of the others. `None` if no such limit is needed.
    fn time_per_goal(&self, config: &PlannerConfig, goal_count: usize) -> Option<f64>;

    /// Makes a function that computes rows of a travel matrix. Each thread makes its own.
    fn matrix_row_solver<'a>(&self, problem: MatrixProblem<'a>) -> RowSolver<'a>;

    /// Finds the paths that a robot on its way can choose between: what is left of its kept path,
    /// and a new one. A kept path that is of no further use is dropped.
    fn replan(&self, workspace: &mut Workspace, problem: &Problem, replan: Replan) -> Candidates;

    /// Whether `new` costs less than `kept` by more than the fraction `margin` of `kept`'s cost.
    fn is_cheaper(&self, problem: &Problem, new: &Plan, kept: &Plan, margin: f64) -> bool;

    /// Whether a search is certain to find no path, given an earlier one that found none.
    fn would_fail_again(
        &self,
        problem: &Problem,
        earlier: &mut FailedSearch,
        costs_have_changed: bool,
        settings: &NavigationSettings,
    ) -> bool;

    /// How long to wait before repeating a search that failed after this many expansions.
    fn cooldown_after_failure(&self, expansions: u64) -> Duration;

    /// The length in metres of the longest escape from the problem's start that `plan` would choose
    /// between. It is 0 if the start is clear, or if there is no escape.
    fn longest_escape_m(&self, problem: &Problem) -> f64;

    /// Whether landmark tables make this planner faster.
    fn uses_landmarks(&self) -> bool;

    fn path_checker(&self) -> &'static dyn PathChecker;

    /// How much room the robot needs, for the search for a `Blocker`.
    fn clearance_model<'a>(&self, problem: &Problem<'a>) -> Box<dyn ClearanceModel + 'a>;
}

/// Where a robot is along a path.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PathPosition {
    /// The index of the pose that the robot has reached.
    pub index: usize,
    /// How far the robot is off the path.
    pub deviation_m: f64,
}

/// Checks an existing path against the costmap and the robot's pose. The path monitor and Nav2's
/// `is_path_valid` use it.
pub(crate) trait PathChecker {
    /// The indices of the blocked poses, as `Costmap::blocked_poses` describes them. An escape at
    /// the start is exempt if it runs at most `max_keepout_length_cells` through a keepout zone.
    fn blocked_poses(
        &self,
        costmap: &Costmap,
        config: &PlannerConfig,
        path: &[Pose],
        max_keepout_length_cells: f64,
    ) -> Vec<usize>;

    /// Finds the robot on a path that is not empty. `last_index` is the index that the last call
    /// for this path returned, or 0.
    fn locate(&self, path: &[Pose], robot: Pose, last_index: usize) -> PathPosition;

    /// Whether the robot can safely steer back onto the path from where it is.
    fn can_rejoin(
        &self,
        costmap: &Costmap,
        config: &PlannerConfig,
        path: &[Pose],
        robot: Pose,
    ) -> bool;

    /// Whether the robot still has to change between forwards and reverse after pose `index`.
    fn has_cusp_after(&self, path: &[Pose], index: usize) -> bool;

    /// Whether the robot's heading decides where it fits.
    fn uses_heading(&self) -> bool;

    /// Whether the robot has arrived only when it has the goal's heading.
    fn requires_goal_heading(&self, config: &PlannerConfig) -> bool;

    /// The greatest distance between a pose and an obstacle cell that can block it.
    fn blocking_distance_m(&self, robot_shape: &RobotShape, resolution: f64) -> f64;

    /// Whether an obstacle cell within `blocking_distance_m` of a pose may really block that pose.
    /// `obstacle` is the centre of the cell.
    fn may_block(
        &self,
        robot_shape: &RobotShape,
        resolution: f64,
        pose: Pose,
        obstacle: Point,
    ) -> bool;
}

/// Describes the robot to the search for a `Blocker`. That search moves only the largest circle
/// that fits inside the robot.
pub(crate) trait ClearanceModel {
    /// The radius of that circle.
    fn inscribed_radius_m(&self) -> f64;

    /// The centre of that circle when the robot has this pose.
    fn circle_centre(&self, pose: Pose) -> Point;

    /// How far from its origin the robot can touch something.
    fn circumscribed_radius_m(&self) -> f64;

    /// The squared distance in cells from a cell to the nearest obstacle, if the circle does not
    /// fit there. `None` if it fits.
    fn squared_clearance_if_too_narrow(&self, cell: Cell) -> Option<i64>;

    /// Whether the whole robot must keep clear of this obstacle cell, and not only its centre.
    fn keeps_whole_robot_clear(&self, obstacle: Cell) -> bool;

    /// How far a point is outside the robot at a pose, or 0 if only the distance from the robot's
    /// centre matters. It ranks the obstacles at a blocked start or goal.
    fn distance_outside_robot(&self, pose: Pose, point: Point) -> f64;

    /// The cells to which the circle can escape from a blocked start.
    fn escape_exits(&self) -> Vec<Cell>;
}
