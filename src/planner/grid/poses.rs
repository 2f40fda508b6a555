//! Turns the cells that the search found into poses, from the exact start to the exact goal.

use nalgebra::Vector2;

use super::{Escape, line_costs};
use crate::costmap::cost::LineCost;
use crate::costmap::{MAX_NON_OBSTACLE, UNKNOWN};
use crate::grid::{Cell, GridPoint, Point, Pose};
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;
use crate::smoother::{self, CostedPoint};

/// Two steps have the same direction if they differ by less than this many radians.
const SAME_DIRECTION: f64 = 1e-10;

/// The result of the grid search.
pub(super) struct CellPath {
    pub escape: Escape,
    /// The cheapest path from the last cell of the escape.
    pub cells: Vec<Cell>,
}

/// A cell path as points in grid coordinates, with the exact start and end in place.
pub(super) struct Polyline<'a> {
    line_costs: LineCost<'a>,
    /// The points in blocked cells. They are never smoothed.
    escape: Vec<GridPoint>,
    /// The points after the escape.
    points: Vec<CostedPoint>,
    /// The last point in the map's frame. It is the goal itself if the path reaches the goal's
    /// cell.
    end_in_map: Point,
    /// The cost before smoothing, in metres. It becomes `Plan::grid_cost`.
    grid_cost: f64,
}

impl<'a> Polyline<'a> {
    pub fn with_exact_ends(problem: &Problem<'a>, path: &CellPath) -> Self {
        let geometry = problem.costmap.geometry();
        let start = geometry.grid_point(problem.request.start.position());
        let goal = geometry.grid_point(problem.request.goal);
        let last_cell = path.cells[path.cells.len() - 1];
        let (end_in_grid, end_in_map) = if last_cell == Cell::containing(goal) {
            (goal, problem.request.goal)
        } else {
            (last_cell.centre(), geometry.world_point(last_cell.centre()))
        };

        let line_costs = line_costs(problem).between([start, end_in_grid]);
        let points = CostedPoint::along(&line_costs, &path.cells);
        let cost_in_cells = line_costs.steps_cost(&path.escape) + points[points.len() - 1].cost;
        let blocked_cells = &path.escape[..path.escape.len() - 1];
        let mut polyline = Self {
            line_costs,
            escape: blocked_cells.iter().map(|cell| cell.centre()).collect(),
            points,
            end_in_map,
            grid_cost: cost_in_cells * geometry.resolution(),
        };
        polyline.set_start(start);
        polyline.set_end(end_in_grid, path.cells.len());
        polyline
    }

    /// Replaces the first cell's centre with the exact start. If the first step would then violate
    /// a one-way zone, it inserts the start before that centre instead.
    fn set_start(&mut self, start: GridPoint) {
        if let Some(first) = self.escape.first_mut() {
            *first = start;
            return;
        }
        let Some(&second) = self.points.get(1) else {
            self.points[0].at = start;
            return;
        };
        let start_before = |next: CostedPoint| CostedPoint {
            at: start,
            cost: next.cost - self.line_costs.line_cost(start, next.at),
        };
        if self.line_costs.obeys_one_way(start, second.at) {
            self.points[0] = start_before(second);
        } else {
            self.points.insert(0, start_before(self.points[0]));
        }
    }

    /// Like `set_start`, for the end of a path of `cell_count` cells. If there is only one cell,
    /// its point is kept, because it is the start or the end of the escape.
    fn set_end(&mut self, end: GridPoint, cell_count: usize) {
        if cell_count > 1 {
            let last_but_one = self.points[self.points.len() - 2];
            if self.line_costs.obeys_one_way(last_but_one.at, end) {
                self.points.pop();
            }
        }
        if let Some(&last) = self.points.last()
            && last.at != end
        {
            let cost = last.cost + self.line_costs.line_cost(last.at, end);
            self.points.push(CostedPoint { at: end, cost });
        }
    }

    /// All the points of the path. Those after the escape are smoothed, if the parameter
    /// `smooth` is true.
    pub fn smooth(&self, problem: &Problem) -> Vec<GridPoint> {
        let mut path = self.escape.clone();
        if problem.config.path.smooth && self.points.len() > 1 {
            path.extend(smoother::smooth(&self.line_costs, &self.points));
        } else {
            path.extend(self.points.iter().map(|point| point.at));
        }
        path
    }

    /// Gives a heading to each of the points that `smooth` returned, which completes the plan.
    pub fn orient(&self, problem: &Problem, points: &[GridPoint]) -> Plan {
        Plan {
            grid_cost: self.grid_cost,
            escape_len: self.escape.len(),
            ..plan_from_points(problem, points, self.end_in_map)
        }
    }
}

/// A plan in which each pose faces the next. The caller fills in `grid_cost` and `escape_len`.
///
/// The first position is copied from the request, and the last from `end`. Converting them back
/// from grid coordinates would change them by a rounding error.
pub(super) fn plan_from_points(problem: &Problem, points: &[GridPoint], end: Point) -> Plan {
    let geometry = problem.costmap.geometry();
    let request = &problem.request;
    let mut poses: Vec<Pose> = points
        .iter()
        .map(|&point| geometry.world_point(point))
        .map(|position| Pose::new(position.x, position.y, 0.0))
        .collect();
    let last = poses.len() - 1;
    poses[0] = request.start;
    poses[last].x = end.x;
    poses[last].y = end.y;

    let length = face_each_pose_to_the_next(&mut poses);
    if let Some(goal_yaw) = request.heading
        && !problem.config.path.use_final_approach_orientation
    {
        poses[last].yaw = goal_yaw;
    }
    Plan {
        poses,
        grid_cost: 0.0,
        length,
        goal_offset: end.distance(request.goal),
        escape_len: 0,
        unknown_length: length_in_unknown_cells(problem, points) * geometry.resolution(),
    }
}

/// Sets every yaw, and returns the length of the path. The last pose keeps the direction of the
/// last step. A path of one pose keeps the yaw that it has, if that is finite.
fn face_each_pose_to_the_next(poses: &mut [Pose]) -> f64 {
    let last = poses.len() - 1;
    let mut length = 0.0;
    let mut yaw = if poses[0].yaw.is_finite() {
        poses[0].yaw
    } else {
        0.0
    };
    let mut direction = Vector2::<f64>::zeros();
    for i in 0..last {
        let step = Vector2::new(poses[i + 1].x - poses[i].x, poses[i + 1].y - poses[i].y);
        length += step.norm();
        // The arctangent is the slowest part, so it is skipped while the path runs straight on.
        if step.perp(&direction).abs() >= SAME_DIRECTION * step.dot(&direction) {
            yaw = step.y.atan2(step.x);
            direction = step;
        }
        poses[i].yaw = yaw;
    }
    poses[last].yaw = yaw;
    length
}

/// The total length, in cells, of the steps whose middle lies in an unknown cell.
fn length_in_unknown_cells(problem: &Problem, points: &[GridPoint]) -> f64 {
    let costmap = problem.costmap;
    // If unknown cells are not allowed, only an escape can cross one.
    let may_cross_unknown = problem.config.travel.allow_unknown
        || costmap.cost(Cell::containing(points[0])) > MAX_NON_OBSTACLE;
    if !may_cross_unknown {
        return 0.0;
    }
    let mut length = 0.0;
    for step in points.windows(2) {
        let sum = step[0].coords + step[1].coords;
        let middle = Cell::new(sum.x as i32 / 2, sum.y as i32 / 2);
        if costmap.cost_on_path(middle) == UNKNOWN {
            length += (step[1] - step[0]).norm();
        }
    }
    length
}
