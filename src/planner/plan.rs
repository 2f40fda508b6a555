//! A finished path.

use std::fmt;

use nalgebra::Vector2;

use super::problem::Problem;
use crate::costmap::{MAX_GRADED, UNKNOWN};
use crate::grid::{Cell, Geometry, GridPoint, Point, Pose};

/// The longest that a step of an escape is, in cells.
const ESCAPE_STEP: f64 = 1.5;

/// Radians.
const SAME_WAY: f64 = 1e-10;

/// A path from the start to the goal. It displays as one sentence for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// About a cell apart, and never empty. Those of a round robot each face the next. Those of any
    /// other have the body's heading.
    pub poses: Vec<Pose>,
    /// The cost of the cell path, before smoothing, in metres of free space. For a robot with a
    /// shape it is that of `poses`, with the penalties.
    pub grid_cost: f64,
    /// Metres along `poses`.
    pub length: f64,
    /// How far from the goal the path ends, in metres: 0 unless it is blocked or unreachable.
    pub goal_offset: f64,
    /// How many of the first poses lie in blocked cells, on the robot's way out of them.
    pub escape_len: usize,
    /// The metres of `length` that lie in unknown cells, to within a cell at each edge.
    pub unknown_length: f64,
}

impl Plan {
    /// The ends are given in the map's frame too, so that they come out to the last bit.
    pub(super) fn along(problem: &Problem, points: &[GridPoint], end: Point) -> Self {
        let (geometry, request) = (problem.costmap.geometry(), &problem.request);
        let mut poses: Vec<Pose> = points
            .iter()
            .map(|&point| geometry.world_point(point))
            .map(|at| Pose::new(at.x, at.y, 0.0))
            .collect();
        let last = poses.len() - 1;
        poses[0] = request.start;
        (poses[last].x, poses[last].y) = (end.x, end.y);

        let (mut length, mut yaw) = (
            0.0,
            if request.start.yaw.is_finite() {
                request.start.yaw
            } else {
                0.0
            },
        );
        let mut facing = Vector2::<f64>::zeros();
        for i in 0..last {
            let step = Vector2::new(poses[i + 1].x - poses[i].x, poses[i + 1].y - poses[i].y);
            length += step.norm();
            // Most poses lie on straight lines, and an arctangent takes longer than all the rest.
            if step.perp(&facing).abs() >= SAME_WAY * step.dot(&facing) {
                (yaw, facing) = (step.y.atan2(step.x), step);
            }
            poses[i].yaw = yaw;
        }
        poses[last].yaw = request
            .heading
            .filter(|_| !problem.config.path.use_final_approach_orientation)
            .unwrap_or(yaw);
        let is_unknown = |step: &&[GridPoint]| {
            let middle = step[0].coords + step[1].coords;
            problem
                .costmap
                .cost_on_path(Cell::new(middle.x as i32 / 2, middle.y as i32 / 2))
                == UNKNOWN
        };
        // Where unknown cells are blocked, only an escape crosses any.
        let may_cross = problem.config.travel.allow_unknown
            || problem.costmap.cost(Cell::containing(points[0])) > MAX_GRADED;
        let steps = points.windows(2).take_while(|_| may_cross);
        let unknown_cells = steps
            .filter(is_unknown)
            .fold(0.0, |sum, step| sum + (step[1] - step[0]).norm());
        let (goal_offset, unknown_length) = (
            end.distance(request.goal),
            unknown_cells * geometry.resolution(),
        );
        Self {
            poses,
            grid_cost: 0.0,
            length,
            goal_offset,
            escape_len: 0,
            unknown_length,
        }
    }

    /// For poses that have their headings already.
    pub(super) fn through(problem: &Problem, poses: Vec<Pose>) -> Self {
        let (mut length, mut unknown_length) = (0.0, 0.0);
        for w in poses.windows(2) {
            let (step, middle) = (
                w[0].position().distance(w[1].position()),
                Point::new(w[0].x.midpoint(w[1].x), w[0].y.midpoint(w[1].y)),
            );
            length += step;
            unknown_length += if problem.costmap.cost_at(middle) == Some(UNKNOWN) {
                step
            } else {
                0.0
            };
        }
        let offset = poses[poses.len() - 1]
            .position()
            .distance(problem.request.goal);
        let goal_offset = if offset > 1e-6 * problem.costmap.geometry().resolution() {
            offset
        } else {
            0.0
        };
        Self {
            poses,
            grid_cost: 0.0,
            length,
            goal_offset,
            escape_len: 0,
            unknown_length,
        }
    }

    /// The cells that its escape may still run through a keepout zone. A zone that has since come
    /// over the robot does not make its old path a way out.
    pub(crate) fn max_keepout_cells(&self) -> f64 {
        ESCAPE_STEP * self.escape_len as f64
    }

    pub(crate) fn end(&self) -> Pose {
        self.poses[self.poses.len() - 1]
    }

    /// The index of the pose nearest a point, and its distance.
    pub(crate) fn nearest_pose(&self, point: Point) -> (usize, f64) {
        point
            .nearest_of(self.poses.iter().map(|pose| pose.position()))
            .unwrap_or_default()
    }

    pub(crate) fn grid_points(&self, geometry: &Geometry) -> Vec<GridPoint> {
        self.poses
            .iter()
            .map(|pose| geometry.grid_point(pose.position()))
            .collect()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "found a path of {:.2} m to {}",
            self.length,
            self.end().position()
        )?;
        if self.goal_offset > 0.0 {
            write!(
                f,
                ", which is {:.2} m from the goal because that is blocked or unreachable",
                self.goal_offset
            )?;
        }
        if self.unknown_length > 0.0 {
            write!(
                f,
                "; {:.2} m of it are in unknown space",
                self.unknown_length
            )?;
        }
        if self.escape_len > 0 {
            write!(f, "; it first leads the robot out of blocked cells")?;
        }
        Ok(())
    }
}
