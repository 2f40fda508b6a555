//! The pieces that tracks are made of, and their poses.

use nalgebra::Vector2;

use super::grid_pose::GridPose;

/// The most that one step turns, in radians.
const MAX_TURN: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Piece {
    /// With no turn it is a line, and with no run a turn on the spot. A negative run is in reverse.
    Arc { run: f64, turn: f64 },
    /// A straight line in any direction, given in the robot's axes at its start.
    Slide { by: Vector2<f64>, turn: f64 },
}

/// The pieces from one pose to another.
pub(super) type Way = [Piece; 5];

pub(super) fn way_of(pieces: &[Piece]) -> Way {
    std::array::from_fn(|i| pieces.get(i).copied().unwrap_or(Piece::NONE))
}

impl Piece {
    pub const NONE: Self = Self::Arc {
        run: 0.0,
        turn: 0.0,
    };

    pub fn length(self) -> f64 {
        match self {
            Self::Arc { run, .. } => run.abs(),
            Self::Slide { by, .. } => by.norm(),
        }
    }

    pub fn turn(self) -> f64 {
        let (Self::Arc { turn, .. } | Self::Slide { turn, .. }) = self;
        turn
    }

    /// Whether it is no more than a rounding error.
    pub fn is_none(self) -> bool {
        self.length() < 1e-6 && self.turn().abs() < 1e-7
    }

    /// From its end back to its start.
    pub fn undone(self) -> Self {
        match self {
            Self::Arc { run, turn } => Self::Arc {
                run: -run,
                turn: -turn,
            },
            Self::Slide { by, turn } => Self::Slide {
                by: -self.end().unrotate(by),
                turn: -turn,
            },
        }
    }

    /// As seen from its start.
    pub fn end(self) -> GridPose {
        match self {
            Self::Arc { run, turn: 0.0 } => GridPose {
                at: [run, 0.0].into(),
                ..GridPose::ORIGIN
            },
            Self::Arc { run, turn } => {
                let (sin, cos) = (turn / 2.0).sin_cos();
                let at = (Vector2::new(cos, sin) * (2.0 * run * sin / turn)).into();
                GridPose {
                    at,
                    yaw: turn,
                    facing: Vector2::new(cos * cos - sin * sin, 2.0 * sin * cos),
                }
            }
            Self::Slide { by, turn } => GridPose::new(by.into(), turn),
        }
    }

    /// Goes on from the track's last pose, in equal steps of at most `spacing`.
    pub fn trace(self, spacing: f64, track: &mut Vec<GridPose>) {
        let Some(mut pose) = track.last().copied().filter(|_| !self.is_none()) else {
            return;
        };
        let steps = (self.length() / spacing)
            .max(self.turn().abs() / MAX_TURN)
            .ceil();
        let (step, shift) = match self {
            Self::Arc { run, turn } => (
                Self::Arc {
                    run: run / steps,
                    turn: turn / steps,
                },
                Vector2::zeros(),
            ),
            Self::Slide { by, turn } => (
                Self::Arc {
                    run: 0.0,
                    turn: turn / steps,
                },
                pose.rotate(by) / steps,
            ),
        };
        let step = step.end();
        track.extend((0..steps as usize).map(|_| {
            pose = pose.then(&step);
            pose.at += shift;
            pose
        }));
    }
}

/// Replaces `track` by the poses of a way, which ends at `to` but for rounding.
pub(super) fn trace(
    way: &Way,
    [from, to]: [&GridPose; 2],
    spacing: f64,
    track: &mut Vec<GridPose>,
) {
    track.clear();
    track.push(*from);
    for piece in way {
        let joint = track.len() - 1;
        piece.trace(spacing, track);
        if joint > 0
            && track
                .get(joint - 1..=joint + 1)
                .is_some_and(|three| is_needless(three, spacing))
        {
            track.remove(joint);
        }
    }
    // The poses of a last turn on the spot share one position exactly.
    let end = track[track.len() - 1].at;
    track
        .iter_mut()
        .skip(1)
        .rev()
        .take_while(|pose| pose.at == end)
        .for_each(|pose| pose.at = to.at);
    if let [_, .., last] = &mut track[..] {
        *last = *to;
    }
}

/// Controllers count in poses, so one that is a hair from the next is left out, unless it is a cusp.
fn is_needless(three: &[GridPose], spacing: f64) -> bool {
    let is_tiny = |w: &[GridPose]| {
        (w[1].at - w[0].at).norm() < spacing / 4.0 && w[0].turn_to(&w[1]).abs() < 0.05
    };
    (three[1].at - three[0].at).dot(&(three[2].at - three[1].at)) > 0.0
        && three.windows(2).any(is_tiny)
}
