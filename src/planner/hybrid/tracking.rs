//! Predicts whether a car can still follow its path to the goal's pose.
//!
//! A car needs distance to correct an error, and on an arc at its tightest radius it can correct
//! errors to one side only. So a small error near the goal or at a cusp may never go away. The
//! prediction simulates the rest of the drive from the robot's real pose.

use super::goal_poses::allowed_headings;
use super::poses::{after_step, to_grid_poses};
use super::repair::is_within_goal_tolerance;
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{CollisionChecker, is_in_reverse};
use crate::params::NavigationSettings;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;

/// With more path left than this many turning radii, a car has room to correct its errors.
const HORIZON_IN_RADII: f64 = 4.0;
/// The horizon is never shorter than this.
const MIN_HORIZON_M: f64 = 3.0;
/// A car is taken to steer this much more sharply than its paths do, since `minimum_turning_radius`
/// is meant to leave its controller a reserve.
pub(super) const CURVATURE_RESERVE: f64 = 1.1;
/// The simulated controller is critically damped. Its errors decay at this rate for each turning
/// radius that it drives.
const DECAY_PER_RADIUS: f64 = 2.0;
/// An error of less than this many metres and radians may be the noise of localisation, so a
/// collision that follows from it is ignored.
const NOISE_M: f64 = 0.05;
const NOISE_RADIANS: f64 = 0.1;

/// How the drive along a path will end. A better end compares as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PredictedEnd {
    /// The robot gets to the cell and the heading of the path's end, or it is too early to tell.
    Arrives,
    /// It ends within `xy_goal_tolerance` and `yaw_goal_tolerance`.
    SmallMiss,
    /// It ends outside those tolerances.
    LargeMiss,
    /// It touches something on the way.
    Contact,
}

/// `kept` begins at the pose that the robot has reached. A robot that can turn on the spot can
/// always correct its errors.
pub(super) fn predict(
    problem: &Problem,
    kept: &Plan,
    settings: &NavigationSettings,
) -> PredictedEnd {
    let Some(radius_m) = problem.config.steering.tightest_turn_m() else {
        return PredictedEnd::Arrives;
    };
    if kept.escape_len > 0 || kept.length > MIN_HORIZON_M.max(HORIZON_IN_RADII * radius_m) {
        return PredictedEnd::Arrives;
    }
    let end_with = |decay_per_m: f64| {
        let controller = Controller {
            decay_per_m,
            max_curvature: CURVATURE_RESERVE / radius_m,
        };
        let track = controller.follow(&kept.poses, problem.request.start);
        let end = track[track.len() - 1];
        if is_off_path(problem.request.start, kept) && touches_something(problem, &track) {
            PredictedEnd::Contact
        } else if is_at_end(problem, end, kept) {
            PredictedEnd::Arrives
        } else if is_within_goal_tolerance(end, kept.last_pose(), problem, settings) {
            PredictedEnd::SmallMiss
        } else {
            PredictedEnd::LargeMiss
        }
    };
    // Near the end, it is better to accept a lateral error than to turn towards the path.
    end_with(DECAY_PER_RADIUS / radius_m).min(end_with(0.0))
}

/// Whether a pose is in the cell of the path's end, and has its heading if that is needed.
pub(super) fn is_at_end(problem: &Problem, pose: Pose, plan: &Plan) -> bool {
    let end = plan.last_pose();
    problem.is_same_place(pose.position(), end.position())
        && (problem.is_same_heading(pose.yaw, end.yaw) || allowed_headings(problem).is_none())
}

/// Whether the robot is beside its path, or turned from it, by more than noise can explain.
pub(super) fn is_off_path(robot: Pose, kept: &Plan) -> bool {
    let error = relative_to(kept.poses[0], robot);
    error.y.abs() > NOISE_M || error.yaw.abs() > NOISE_RADIANS
}

/// The padding is there to be used up by a controller's errors, so this checks the bare footprint.
fn touches_something(problem: &Problem, track: &[Pose]) -> bool {
    let costmap = problem.costmap;
    let checker = CollisionChecker::new(costmap, &problem.config.travel).without_padding();
    let poses = to_grid_poses(problem, track);
    !poses.iter().all(|pose| costmap.geometry().covers(pose.at)) || !checker.is_clear(&poses)
}

/// Steers with the path's own curvature, corrected for the lateral error and the heading error.
struct Controller {
    /// How quickly errors decay with the distance that is driven. With 0, nothing is corrected.
    decay_per_m: f64,
    /// The sharpest curve that it can steer, in 1/m.
    max_curvature: f64,
}

impl Controller {
    /// The robot's poses, from its present one until it is level with the end of the path.
    fn follow(&self, path: &[Pose], mut robot: Pose) -> Vec<Pose> {
        let mut track = vec![robot];
        for step in path.windows(2) {
            let from = step[0];
            let to = step[1];
            let gear = if is_in_reverse(from, to) { -1.0 } else { 1.0 };
            // These two distances are negative in reverse.
            let step_m = gear * from.position().distance(to.position());
            let left_m = -relative_to(to, robot).x;
            if step_m == 0.0 || left_m * gear <= 0.0 {
                continue;
            }
            let path_curvature = normalize_angle(to.yaw - from.yaw) / step_m;
            let error = relative_to(from, robot);
            let yaw_error = error.yaw - path_curvature * error.x;
            let correction =
                self.decay_per_m * (self.decay_per_m * error.y + 2.0 * gear * yaw_error);
            let curvature =
                (path_curvature - correction).clamp(-self.max_curvature, self.max_curvature);
            robot = after_step(robot, left_m, curvature);
            track.push(robot);
        }
        track
    }
}

/// `pose` in the frame of `origin`.
fn relative_to(origin: Pose, pose: Pose) -> Pose {
    Pose::from_isometry(&origin.isometry().inv_mul(&pose.isometry()))
}
