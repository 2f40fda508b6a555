//! Tracks how far a robot with a footprint has driven along its path. Unlike the rest of the
//! module, this file works in the map's frame, in metres.
//!
//! A path with cusps can cross and retrace itself, so the pose nearest to the robot may belong to
//! another part of the path. Therefore progress only moves forwards, and headings are compared too.

use crate::grid::{Point, Pose, normalize_angle};

/// A heading error of one radian counts as this many metres.
const YAW_WEIGHT: f64 = 0.4;
/// The robot is taken to be past a cusp only if a pose after the cusp matches better by this many
/// metres.
const CUSP_HYSTERESIS: f64 = 0.03;
/// The robot has reached a cusp if the cusp's pose error is less than this above the best match's.
const CUSP_TOLERANCE_M: f64 = 0.04;
/// A pose with an error under this distance is a good match for the robot.
const GOOD_MATCH_M: f64 = 0.5;
/// After a good match, the search ends at a pose whose error is greater by this distance. Where the
/// path comes near the robot again, that part is to be driven later.
const SEARCH_END_MARGIN_M: f64 = 0.8;
/// `is_at_end` checks whether the robot is beside the last step only if less path than this is
/// left.
const NEAR_END_M: f64 = 0.5;
/// A change of gear within this distance of the next cusp counts as reaching that cusp.
const MAX_CUSP_SHORTFALL_M: f64 = 0.4;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PathProgress {
    /// The index of the path's pose that the robot has reached.
    pub index: usize,
}

impl PathProgress {
    /// Moves `index` forwards to the pose that best matches `robot`.
    ///
    /// Returns the robot's deviation from that pose in metres: the distance or the weighted heading
    /// error, whichever is greater.
    pub fn advance(&mut self, path: &[Pose], robot: Pose) -> f64 {
        let first = self.index;
        let mut least_error = f64::INFINITY;
        let mut cusp_penalty = 0.0;
        for index in first..path.len() {
            let error = pose_error(path[index], robot) + cusp_penalty;
            if error < least_error {
                least_error = error;
                self.index = index;
            } else if least_error < GOOD_MATCH_M && error > least_error + SEARCH_END_MARGIN_M {
                break;
            }
            if index > first && is_cusp(path, index) {
                cusp_penalty += CUSP_HYSTERESIS;
            }
        }
        let next = self.index + 1;
        if is_cusp(path, next) && pose_error(path[next], robot) < least_error + CUSP_TOLERANCE_M {
            self.index = next;
        }
        let pose = path[self.index];
        let distance = pose.position().distance(robot.position());
        distance.max(weighted_yaw_error(pose, robot))
    }

    /// The index of the next cusp, if the robot has made that cusp's change of gear near it, at
    /// `place`.
    pub fn cusp_taken_at(
        self,
        path: &[Pose],
        place: Point,
        is_into_reverse: bool,
    ) -> Option<usize> {
        let cusp = (self.index + 1..path.len()).find(|&index| is_cusp(path, index))?;
        let is_near = path[cusp].position().distance(place) <= MAX_CUSP_SHORTFALL_M;
        let is_same_change = is_in_reverse(path[cusp], path[cusp + 1]) == is_into_reverse;
        (is_near && is_same_change).then_some(cusp)
    }

    pub fn is_past_last_cusp(self, path: &[Pose]) -> bool {
        !(self.index + 1..path.len()).any(|index| is_cusp(path, index))
    }

    /// Whether at most one step of the path is left to drive.
    ///
    /// A robot with a heading error may be beside the last step, and yet match an earlier pose
    /// best. That robot is at the end too, because its controller has nothing left to drive.
    pub fn is_at_end(self, path: &[Pose], robot: Pose) -> bool {
        let remaining = &path[self.index..];
        let [_, .., from, to] = remaining else {
            return true;
        };
        let has_entered_last_step =
            (to.x - from.x) * (robot.x - from.x) + (to.y - from.y) * (robot.y - from.y) > 0.0;
        let step_lengths = || {
            remaining
                .windows(2)
                .map(|step| step[0].position().distance(step[1].position()))
        };
        // A step of length 0 is a turn on the spot, which the robot still has to make.
        has_entered_last_step
            && self.is_past_last_cusp(path)
            && step_lengths().all(|length| length > 0.0)
            && step_lengths().sum::<f64>() < NEAR_END_M
    }
}

/// How badly `pose` matches the robot, in metres: the distance plus the weighted heading error.
fn pose_error(pose: Pose, robot: Pose) -> f64 {
    pose.position().distance(robot.position()) + weighted_yaw_error(pose, robot)
}

fn weighted_yaw_error(pose: Pose, robot: Pose) -> f64 {
    YAW_WEIGHT * normalize_angle(pose.yaw - robot.yaw).abs()
}

/// Whether the step between two poses moves the robot against its heading.
pub(crate) fn is_in_reverse(from: Pose, to: Pose) -> bool {
    (to.x - from.x) * to.yaw.cos() + (to.y - from.y) * to.yaw.sin() < 0.0
}

/// Whether `path[index]` is a cusp by the test that Nav2's controllers use: the steps before and
/// after the pose have a negative dot product. Returns false at and beyond the ends of the path.
pub(crate) fn is_cusp(path: &[Pose], index: usize) -> bool {
    if index == 0 {
        return false;
    }
    let Some([before, pose, after, ..]) = path.get(index - 1..) else {
        return false;
    };
    (pose.x - before.x) * (after.x - pose.x) + (pose.y - before.y) * (after.y - pose.y) < 0.0
}
