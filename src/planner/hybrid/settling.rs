//! Ends the path that a car is to drive with a straight, on which its controller can settle.
//!
//! The cheapest path usually ends on the tightest arc. A controller that cuts corners then arrives
//! with the wrong heading, and a car cannot turn on the spot to correct that. Unlike a final
//! approach, this straight is left out where it is blocked or costs too much.

use super::goal_poses::allowed_headings;
use super::poses::{ROUNDING_ERROR, cost, costed_plan, is_drivable};
use super::repair::replace_stretch;
use super::vehicle;
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{self, GridPose, Vehicle, is_cusp};
use crate::planner::plan::{Plan, length_in_unknown_space, path_length, pose_spacing_m};
use crate::planner::problem::Problem;

/// The lengths to try, longest first. A controller settles within one or two lookahead distances.
const STRAIGHT_LENGTHS_M: [f64; 4] = [1.5, 1.0, 0.6, 0.3];
/// The straight may make a path cost this much more.
const MAX_EXTRA_COST_M: f64 = 0.25;
/// A manoeuvre that begins within this distance of its goal is a correction.
const MAX_CORRECTION_DISTANCE_M: f64 = 0.5;
/// A correction is useless unless it is driven precisely, so its straight may cost this much.
const MAX_EXTRA_COST_OF_CORRECTION_M: f64 = 4.0;
/// The curve to the straight leaves the path one of these numbers of poses before its end.
const REPLACED_POSE_COUNTS: [usize; 4] = [20, 40, 80, 160];
/// A controller cannot drive a shorter distance than this between two stops.
const MIN_DISTANCE_BETWEEN_CUSPS_M: f64 = 0.15;

/// The same plan, with room for a car's controller to settle before the goal. The escape stays as
/// it is, and so do the poses up to the index `first_replaceable`.
pub(super) fn with_room_to_settle(
    problem: &Problem,
    mut plan: Plan,
    first_replaceable: usize,
) -> Plan {
    let first_replaceable = first_replaceable.max(plan.escape_len);
    if leave_room_to_settle(problem, &mut plan.poses, first_replaceable) {
        return costed_plan(problem, plan.poses, plan.escape_len);
    }
    plan
}

/// Gives the path the longest straight that is worth its cost, and returns true if that has changed
/// the path. The poses up to the index `first_replaceable` stay.
pub(super) fn leave_room_to_settle(
    problem: &Problem,
    path: &mut Vec<Pose>,
    first_replaceable: usize,
) -> bool {
    let config = problem.config;
    if config.steering.tightest_turn_m().is_none()
        || !config.path.smooth
        || config.has_final_approach()
        || allowed_headings(problem).is_none()
    {
        return false;
    }
    let max_extra_cost_m = if is_correction(path) {
        MAX_EXTRA_COST_OF_CORRECTION_M
    } else {
        MAX_EXTRA_COST_M
    };
    let search = EndingSearch {
        problem,
        vehicle: vehicle(problem),
        path,
        first_replaceable,
        max_extra_cost_m,
    };
    let present_length_m = final_straight_length(path);
    let ending = STRAIGHT_LENGTHS_M
        .into_iter()
        .take_while(|&length_m| present_length_m < length_m.min(path_length(path)))
        .find_map(|length_m| search.cheapest_ending(length_m));
    let Some(ending) = ending else {
        return false;
    };
    replace_stretch(path, ending.first, path.len() - 1, ending.poses);
    true
}

/// Whether a path takes the robot away from a goal that it is already near to, and back.
pub(super) fn is_correction(path: &[Pose]) -> bool {
    let distance_m = path[0].position().distance(path[path.len() - 1].position());
    let has_cusp = (0..path.len()).any(|index| is_cusp(path, index));
    let is_loop = path_length(path) > 2.0 * MAX_CORRECTION_DISTANCE_M;
    distance_m <= MAX_CORRECTION_DISTANCE_M && (has_cusp || is_loop)
}

/// The length of the straight with which a path ends already.
pub(super) fn final_straight_length(path: &[Pose]) -> f64 {
    let end_yaw = path[path.len() - 1].yaw;
    let mut first = path.len() - 1;
    while first > 0
        && !is_cusp(path, first)
        && normalize_angle(path[first - 1].yaw - end_yaw).abs() < ROUNDING_ERROR
    {
        first -= 1;
    }
    path_length(&path[first..])
}

/// The poses that can replace those of a path from the index `first` on.
struct Ending {
    first: usize,
    poses: Vec<Pose>,
    extra_cost_m: f64,
}

struct EndingSearch<'a> {
    problem: &'a Problem<'a>,
    vehicle: Vehicle<'a>,
    path: &'a [Pose],
    first_replaceable: usize,
    max_extra_cost_m: f64,
}

impl EndingSearch<'_> {
    /// The cheapest ending with a straight of this length, forwards or in reverse.
    fn cheapest_ending(&self, length_m: f64) -> Option<Ending> {
        let mut signed_lengths_m = vec![length_m];
        if self.problem.config.steering.allow_reverse {
            signed_lengths_m.push(-length_m);
        }
        let mut firsts = REPLACED_POSE_COUNTS
            .map(|count| {
                self.path
                    .len()
                    .saturating_sub(count)
                    .max(self.first_replaceable)
            })
            .to_vec();
        firsts.dedup();

        let mut endings = Vec::new();
        for signed_length_m in signed_lengths_m {
            let straight = self.straight(signed_length_m);
            if is_drivable(self.problem, &self.vehicle, &straight) {
                endings.extend(
                    firsts
                        .iter()
                        .filter_map(|&first| self.ending(first, &straight)),
                );
            }
        }
        endings
            .into_iter()
            .min_by(|a, b| a.extra_cost_m.total_cmp(&b.extra_cost_m))
    }

    /// The poses of a straight to the end of the path. Its length is negative in reverse.
    fn straight(&self, signed_length_m: f64) -> Vec<Pose> {
        let end = self.path[self.path.len() - 1];
        let spacing_m = pose_spacing_m(self.problem.costmap.geometry());
        let step_count = (signed_length_m.abs() / spacing_m).ceil() as u32;
        let step_m = signed_length_m / f64::from(step_count);
        let (sin, cos) = end.yaw.sin_cos();
        (0..=step_count)
            .rev()
            .map(|steps_left| f64::from(steps_left) * step_m)
            .map(|left_m| Pose::new(end.x - left_m * cos, end.y - left_m * sin, end.yaw))
            .collect()
    }

    /// The ending that leaves the path at the pose `first`, and joins `straight` by a curve.
    fn ending(&self, first: usize, straight: &[Pose]) -> Option<Ending> {
        let geometry = self.problem.costmap.geometry();
        let cost_of = |poses: &[Pose]| cost(self.problem, &self.vehicle, poses);
        // The step before `first` is included, so that a cusp at the joint is paid for.
        let lead_in = &self.path[first.saturating_sub(1).max(self.first_replaceable)..first];
        let old_cost_m = cost_of(&self.path[first - lead_in.len()..]);
        let cost_limit_m = old_cost_m + self.max_extra_cost_m - cost_of(straight);

        let from = GridPose::of(self.path[first], geometry);
        let to = GridPose::of(straight[0], geometry);
        let cost_limit_cells = cost_limit_m / geometry.resolution();
        let curve =
            hybrid_astar::connect(&self.vehicle, [&from, &to], [None; 2], cost_limit_cells)?;
        let mut poses: Vec<Pose> = curve
            .path
            .iter()
            .map(|pose| pose.in_world(geometry))
            .collect();
        poses[0] = self.path[first];
        poses.extend(&straight[1..]);

        let with_lead_in = [lead_in, &poses].concat();
        let extra_cost_m = cost_of(&with_lead_in) - old_cost_m;
        let unknown_length_of = |poses| length_in_unknown_space(self.problem.costmap, poses);
        let is_acceptable = extra_cost_m <= self.max_extra_cost_m
            && !has_cusps_too_close(&poses)
            && unknown_length_of(&poses) <= unknown_length_of(&self.path[first..]);
        is_acceptable.then_some(Ending {
            first,
            poses,
            extra_cost_m,
        })
    }
}

/// Whether a cusp comes too soon after the start or after another cusp.
fn has_cusps_too_close(path: &[Pose]) -> bool {
    let mut last_stop = 0;
    for cusp in (0..path.len()).filter(|&index| is_cusp(path, index)) {
        if path_length(&path[last_stop..=cusp]) < MIN_DISTANCE_BETWEEN_CUSPS_M {
            return true;
        }
        last_stop = cusp;
    }
    false
}
