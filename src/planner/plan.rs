//! `Plan`: the result of a successful search.

use std::fmt;

use crate::costmap::{Costmap, UNKNOWN};
use crate::grid::{Geometry, GridPoint, Point, Pose};

/// A step from a cell to its neighbour is never longer than this, even if it is diagonal.
const MAX_GRID_STEP_CELLS: f64 = 1.5;

/// A path from the start to the goal. It displays as one sentence for a log.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// There is at least one pose. For a round robot, the poses are about a cell apart, and each
    /// faces the next. For a robot with a footprint, they are about 0.05 to 0.1 m apart except in a
    /// turn on the spot, and each has the heading of the robot's body.
    pub poses: Vec<Pose>,
    /// The cost of the path from cell to cell, before smoothing. A metre of free space costs 1. For
    /// a robot with a footprint, it includes the steering penalties, and it leaves out the first
    /// `escape_len` poses.
    pub grid_cost: f64,
    /// The length of the path along `poses`, in metres.
    pub length: f64,
    /// How far from the goal the path ends, in metres. It is 0 unless the goal is blocked or
    /// unreachable.
    pub goal_offset: f64,
    /// How many of the first poses are an escape: they lie in blocked cells and lead out of them.
    pub escape_len: usize,
    /// How many metres of the path lie in unknown cells. It may be off by a cell wherever the path
    /// enters or leaves them.
    pub unknown_length: f64,
}

impl Plan {
    /// The greatest distance, in cells, that this plan's escape may cover inside keepout zones when
    /// the path is checked again later. Without this limit, a zone that was added on top of the
    /// robot would make its old path count as an escape.
    pub(crate) fn max_keepout_length_cells(&self, geometry: &Geometry) -> f64 {
        // On a fine map, the steps of a robot with a footprint are several cells long.
        let longest_step_cells = self
            .poses
            .windows(2)
            .take(self.escape_len)
            .map(|step| step[0].position().distance(step[1].position()) / geometry.resolution())
            .fold(MAX_GRID_STEP_CELLS, f64::max);
        longest_step_cells * self.escape_len as f64
    }

    pub(crate) fn last_pose(&self) -> Pose {
        self.poses[self.poses.len() - 1]
    }

    /// The positions of the poses, in grid coordinates.
    pub(super) fn grid_points(&self, geometry: &Geometry) -> Vec<GridPoint> {
        self.poses
            .iter()
            .map(|pose| geometry.grid_point(pose.position()))
            .collect()
    }
}

/// The total length, in metres, of the steps whose middle lies in an unknown cell.
pub(super) fn length_in_unknown_space(costmap: &Costmap, poses: &[Pose]) -> f64 {
    let mut length_m = 0.0;
    for step in poses.windows(2) {
        let from = step[0].position();
        let to = step[1].position();
        let middle = Point::new(from.x.midpoint(to.x), from.y.midpoint(to.y));
        if costmap.cost_at(middle) == Some(UNKNOWN) {
            length_m += from.distance(to);
        }
    }
    length_m
}

/// The distance between the poses of a path for a robot with a footprint. It is one cell, but from
/// 0.05 to 0.1 m.
pub(super) fn pose_spacing_m(geometry: &Geometry) -> f64 {
    geometry.resolution().clamp(0.05, 0.1)
}

/// The length of a path in metres.
pub(super) fn path_length(poses: &[Pose]) -> f64 {
    poses.windows(2).fold(0.0, |length_m, step| {
        length_m + step[0].position().distance(step[1].position())
    })
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "found a path of {:.2} m to {}",
            self.length,
            self.last_pose().position()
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
