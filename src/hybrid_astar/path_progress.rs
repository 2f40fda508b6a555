//! How far along its path a robot is. Unlike the rest of the module, this is in metres.
//!
//! Such a path crosses and retraces itself, so the nearest pose may belong to another part of it.
//! Progress only advances, and heading counts.

use crate::grid::{Pose, normalize_angle};

/// The metres that a radian counts for.
const LEVER: f64 = 0.4;
/// The robot is taken to be past a cusp only if it is nearer to the path there by this much.
const RELUCTANCE: f64 = 0.03;
/// This near a cusp it has got there.
const AT_CUSP: f64 = 0.04;
/// Once the path has come within the first of the robot and left it by the second, the rest is for later.
const NEAR_AND_GONE: [f64; 2] = [0.5, 0.8];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PathProgress {
    pub index: usize,
}

impl PathProgress {
    /// Returns how far off the path the robot is, in which a wrong heading counts too.
    pub fn advance(&mut self, path: &[Pose], robot: Pose) -> f64 {
        let (mut least, mut reluctance) = (f64::INFINITY, 0.0);
        let first = self.index;
        for index in first..path.len() {
            let off = gap(path[index], robot) + reluctance;
            if off < least {
                (least, self.index) = (off, index);
            } else if least < NEAR_AND_GONE[0] && off > least + NEAR_AND_GONE[1] {
                break;
            }
            reluctance += if index > first && is_cusp(path, index) {
                RELUCTANCE
            } else {
                0.0
            };
        }
        if is_cusp(path, self.index + 1) && gap(path[self.index + 1], robot) < least + AT_CUSP {
            self.index += 1;
        }
        let pose = path[self.index];
        pose.position()
            .distance(robot.position())
            .max(LEVER * normalize_angle(pose.yaw - robot.yaw).abs())
    }

    pub fn is_past_last_cusp(self, path: &[Pose]) -> bool {
        !(self.index + 1..path.len()).any(|index| is_cusp(path, index))
    }

    /// Whether no more than a step is left. A robot that is askew may be level with the last step
    /// and yet look more like an earlier pose; a controller then has nothing left to drive.
    pub fn is_at_end(self, path: &[Pose], robot: Pose) -> bool {
        let rest @ [_, .., from, to] = &path[self.index..] else {
            return true;
        };
        let steps = || {
            rest.windows(2)
                .map(|w| w[0].position().distance(w[1].position()))
        };
        let is_level =
            (to.x - from.x) * (robot.x - from.x) + (to.y - from.y) * (robot.y - from.y) > 0.0;
        is_level
            && self.is_past_last_cusp(path)
            && steps().all(|step| step > 0.0)
            && steps().sum::<f64>() < NEAR_AND_GONE[0]
    }
}

fn gap(pose: Pose, robot: Pose) -> f64 {
    pose.position().distance(robot.position()) + LEVER * normalize_angle(pose.yaw - robot.yaw).abs()
}

/// As Nav2's controllers see it.
pub(crate) fn is_cusp(path: &[Pose], index: usize) -> bool {
    matches!(path.get(index.wrapping_sub(1)..), Some([a, b, c, ..]) if (b.x - a.x) * (c.x - b.x) + (b.y - a.y) * (c.y - b.y) < 0.0)
}
