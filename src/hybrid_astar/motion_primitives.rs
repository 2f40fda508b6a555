//! The motion primitives that paths are made of, and how they are sampled into poses.

use nalgebra::Vector2;

use super::grid_pose::GridPose;

/// The most that one step of a sampled primitive turns, in radians.
pub(crate) const MAX_TURN_PER_STEP: f64 = 0.15;
/// A primitive is a rounding error if it is shorter than this many cells and also turns less than
/// `NEGLIGIBLE_TURN`.
const NEGLIGIBLE_LENGTH: f64 = 1e-6;
/// See `NEGLIGIBLE_LENGTH`. The angle is in radians.
const NEGLIGIBLE_TURN: f64 = 1e-7;
/// A step is tiny if it is shorter than this fraction of the pose spacing and also turns less than
/// `TINY_STEP_TURN`.
const TINY_STEP_FRACTION: f64 = 0.25;
/// See `TINY_STEP_FRACTION`. The angle is in radians.
const TINY_STEP_TURN: f64 = 0.05;
/// A pose is never left out if that would make a step longer than this many pose spacings.
const MAX_MERGED_STEP_SPACINGS: f64 = 1.4;

/// The order in which a search generates poses, relative to the order in which they are driven.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TimeDirection {
    /// From the start towards the goal.
    Forward,
    /// From the goal towards the start.
    Backward,
}

impl TimeDirection {
    pub fn opposite(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
        }
    }

    /// Multiply a vector along which the search advances by this, to get the direction in which the
    /// robot drives.
    pub fn sign(self) -> f64 {
        match self {
            Self::Forward => 1.0,
            Self::Backward => -1.0,
        }
    }
}

/// `DriveState` uses this for the change of heading, and the curves use it for the steering. In
/// reverse, those two are opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TurnDirection {
    Right = -1,
    Straight = 0,
    Left = 1,
}

impl TurnDirection {
    /// The sign of the curvature: 1 to the left, -1 to the right, and 0 for a straight line.
    pub fn sign(self) -> f64 {
        f64::from(self as i8)
    }
}

/// A simple motion, given in the robot's frame at the start of the motion. `turn` is the change of
/// heading in radians, anticlockwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Primitive {
    /// A circular arc of `distance` cells. The distance is negative in reverse. An arc with no turn
    /// is a straight line, and an arc with no distance is a turn on the spot.
    Arc { distance: f64, turn: f64 },
    /// A straight line in any direction, for a robot that can move sideways.
    Slide { offset: Vector2<f64>, turn: f64 },
}

impl Primitive {
    /// The primitive that does not move the robot.
    const EMPTY: Self = Self::straight(0.0);

    pub const fn straight(distance: f64) -> Self {
        Self::Arc {
            distance,
            turn: 0.0,
        }
    }

    pub const fn turn_on_the_spot(turn: f64) -> Self {
        Self::Arc {
            distance: 0.0,
            turn,
        }
    }

    /// How far the robot's origin travels, in cells. The length is never negative.
    pub fn length(self) -> f64 {
        match self {
            Self::Arc { distance, .. } => distance.abs(),
            Self::Slide { offset, .. } => offset.norm(),
        }
    }

    pub fn turn(self) -> f64 {
        match self {
            Self::Arc { turn, .. } | Self::Slide { turn, .. } => turn,
        }
    }

    /// Whether the motion is no larger than a rounding error.
    pub fn is_negligible(self) -> bool {
        self.length() < NEGLIGIBLE_LENGTH && self.turn().abs() < NEGLIGIBLE_TURN
    }

    /// The primitive that leads from the end of this primitive back to its start.
    pub fn inverse(self) -> Self {
        match self {
            Self::Arc { distance, turn } => Self::Arc {
                distance: -distance,
                turn: -turn,
            },
            Self::Slide { offset, turn } => Self::Slide {
                offset: -self.end_pose().rotate_to_robot(offset),
                turn: -turn,
            },
        }
    }

    /// The pose at the end of the motion, relative to the pose at its start.
    pub fn end_pose(self) -> GridPose {
        match self {
            Self::Arc {
                distance,
                turn: 0.0,
            } => GridPose {
                at: [distance, 0.0].into(),
                ..GridPose::ORIGIN
            },
            Self::Arc { distance, turn } => {
                // The chord of an arc points at half of the arc's turn.
                let (sin, cos) = (turn / 2.0).sin_cos();
                let chord_length = 2.0 * distance * sin / turn;
                GridPose {
                    at: (Vector2::new(cos, sin) * chord_length).into(),
                    yaw: turn,
                    heading_vector: Vector2::new(cos * cos - sin * sin, 2.0 * sin * cos),
                }
            }
            Self::Slide { offset, turn } => GridPose::new(offset.into(), turn),
        }
    }

    /// The number of steps of at most `pose_spacing` cells into which the primitive is sampled.
    pub fn step_count(self, pose_spacing: f64) -> f64 {
        (self.length() / pose_spacing)
            .max(self.turn().abs() / MAX_TURN_PER_STEP)
            .ceil()
    }

    /// Continues `path` from its last pose by this primitive, in equal steps of at most
    /// `pose_spacing` cells. An empty path stays empty.
    pub fn append_poses(self, pose_spacing: f64, path: &mut Vec<GridPose>) {
        let Some(mut pose) = path.last().copied() else {
            return;
        };
        if self.is_negligible() {
            return;
        }
        let step_count = self.step_count(pose_spacing);
        // Each step is an arc in the robot's frame, followed by a shift in the grid's frame.
        let (arc, shift) = match self {
            Self::Arc { distance, turn } => {
                let arc = Self::Arc {
                    distance: distance / step_count,
                    turn: turn / step_count,
                };
                (arc, Vector2::zeros())
            }
            Self::Slide { offset, turn } => {
                let arc = Self::turn_on_the_spot(turn / step_count);
                (arc, pose.rotate_to_grid(offset) / step_count)
            }
        };
        let arc_end = arc.end_pose();
        path.extend((0..step_count as usize).map(|_| {
            pose = pose.compose(&arc_end);
            pose.at += shift;
            pose
        }));
    }
}

/// The primitives that lead from one pose to another. A Reeds-Shepp curve needs up to five. A curve
/// with fewer is filled up with empty primitives.
pub(super) type Curve = [Primitive; 5];

pub(super) fn curve_of(primitives: &[Primitive]) -> Curve {
    std::array::from_fn(|index| primitives.get(index).copied().unwrap_or(Primitive::EMPTY))
}

/// Replaces the contents of `path` by the poses along `curve`, which starts at `from`. The curve
/// must end at `to`, apart from rounding errors.
pub(super) fn sample_curve(
    curve: &Curve,
    from: &GridPose,
    to: &GridPose,
    pose_spacing: f64,
    path: &mut Vec<GridPose>,
) {
    path.clear();
    path.push(*from);
    for primitive in curve {
        // The index of the pose that this primitive shares with the previous one.
        let joint = path.len() - 1;
        primitive.append_poses(pose_spacing, path);
        if joint > 0
            && let Some([before, pose, after]) = path.get(joint - 1..=joint + 1)
            && is_redundant(before, pose, after, pose_spacing)
        {
            path.remove(joint);
        }
    }
    snap_end(path, to);
}

/// Whether `pose` should be left out because it is very near to one of its neighbours. Controllers
/// measure along a path by counting poses, so tiny steps mislead them. A cusp is always kept.
fn is_redundant(before: &GridPose, pose: &GridPose, after: &GridPose, pose_spacing: f64) -> bool {
    let is_tiny_step = |from: &GridPose, to: &GridPose| {
        (to.at - from.at).norm() < pose_spacing * TINY_STEP_FRACTION
            && from.turn_to(to).abs() < TINY_STEP_TURN
    };
    let keeps_direction = (pose.at - before.at).dot(&(after.at - pose.at)) > 0.0;
    let stays_short = (after.at - before.at).norm() <= pose_spacing * MAX_MERGED_STEP_SPACINGS;
    keeps_direction && stays_short && (is_tiny_step(before, pose) || is_tiny_step(pose, after))
}

/// Removes the rounding error at the end of `path`, so that its last pose is exactly `to`. The
/// first pose never changes.
fn snap_end(path: &mut [GridPose], to: &GridPose) {
    // All the poses of a final turn on the spot must keep exactly the same position.
    let end_position = path[path.len() - 1].at;
    for pose in path[1..].iter_mut().rev() {
        if pose.at != end_position {
            break;
        }
        pose.at = to.at;
    }
    if let [_, .., last] = path {
        *last = *to;
    }
}
