//! Joins two poses of a car by one arc or straight line that misses by only a few millimetres.
//!
//! The length of the shortest Dubins curve is not continuous. If a goal lies a millimetre inside
//! the turning circle, or just ahead and a millimetre to the side, the exact curve has a full
//! circle in it. No controller is that precise, so such an error is spread evenly along a single
//! arc instead.

use std::f64::consts::{PI, TAU};

use super::goal_poses::allowed_headings;
use super::poses::{cost, costed_plan, is_drivable};
use super::{Budget, plan_over_poses, vehicle};
use crate::grid::{Point, Pose, normalize_angle};
use crate::hybrid_astar::{MAX_TURN_PER_STEP, Vehicle};
use crate::planner::failure::Cause;
use crate::planner::plan::{Plan, pose_spacing_m};
use crate::planner::problem::Problem;
use crate::planner::workspace::Workspace;

/// Over the whole arc, the robot may have to move sideways by this distance.
const MAX_SIDEWAYS_ERROR_M: f64 = 0.01;
/// The direction of travel may differ from the robot's heading by this many radians.
const MAX_SLIP_ANGLE: f64 = 0.09;
/// The arc's radius may be as small as this fraction of `minimum_turning_radius`.
const MIN_RADIUS_FRACTION: f64 = 0.99;
/// An exact path is preferred unless it costs this much more than the arc.
const MAX_COST_OF_EXACTNESS_M: f64 = 0.05;
/// An arc that turns by less than this many radians is a straight line.
const STRAIGHT_TOLERANCE: f64 = 1e-9;

/// Searches over poses, but returns a single arc to the goal if the search finds nothing as cheap.
/// The request must have passed `check_request`.
pub(super) fn plan_or_take_arc(
    workspace: &mut Workspace,
    problem: &Problem,
    cost_limit_m: f64,
) -> Result<Plan, Cause> {
    let arc = plan_along_arc(problem).filter(|arc| arc.grid_cost < cost_limit_m);
    let Some(arc) = arc else {
        return plan_over_poses(workspace, problem, Budget::with_cost_limit(cost_limit_m));
    };
    let budget = Budget::with_cost_limit(arc.grid_cost + MAX_COST_OF_EXACTNESS_M);
    match plan_over_poses(workspace, problem, budget) {
        Err(cause) if !cause.is_cancelled() => Ok(arc),
        result => result,
    }
}

fn plan_along_arc(problem: &Problem) -> Option<Plan> {
    let request = &problem.request;
    let goal_yaws: Vec<Option<f64>> = match allowed_headings(problem) {
        Some(yaws) => yaws.into_iter().map(Some).collect(),
        None => vec![None],
    };
    let arcs: Vec<Vec<Pose>> = goal_yaws
        .into_iter()
        .flat_map(|yaw| arcs_between(problem, request.start, request.goal, yaw))
        .collect();
    if arcs.is_empty() {
        return None;
    }
    let vehicle = vehicle(problem);
    let poses = cheapest_drivable(problem, &vehicle, arcs)?;
    Some(costed_plan(problem, poses, 0))
}

/// The poses along a clear arc from `from` to `to`, if there is one.
pub(super) fn connect_by_arc(
    problem: &Problem,
    vehicle: &Vehicle,
    from: Pose,
    to: Pose,
) -> Option<Vec<Pose>> {
    let arcs = arcs_between(problem, from, to.position(), Some(to.yaw));
    cheapest_drivable(problem, vehicle, arcs)
}

fn cheapest_drivable(
    problem: &Problem,
    vehicle: &Vehicle,
    arcs: Vec<Vec<Pose>>,
) -> Option<Vec<Pose>> {
    arcs.into_iter()
        .filter(|arc| is_drivable(problem, vehicle, arc))
        .min_by(|a, b| cost(problem, vehicle, a).total_cmp(&cost(problem, vehicle, b)))
}

/// The arc forwards and the arc in reverse, where the robot can steer them. They have not been
/// checked against the map. A robot that can turn on the spot needs none.
fn arcs_between(problem: &Problem, from: Pose, to: Point, end_yaw: Option<f64>) -> Vec<Vec<Pose>> {
    let steering = &problem.config.steering;
    let Some(min_radius_m) = steering.tightest_turn_m() else {
        return Vec::new();
    };
    let mut travel_directions = vec![from.yaw];
    if steering.allow_reverse {
        travel_directions.push(from.yaw + PI);
    }
    travel_directions
        .into_iter()
        .map(|direction| Arc::new(from, direction, to, end_yaw))
        .filter(|arc| arc.can_be_steered(min_radius_m))
        .map(|arc| arc.poses(pose_spacing_m(problem.costmap.geometry())))
        .collect()
}

/// A circular arc between two positions, along which the yaw changes evenly.
struct Arc {
    from: Pose,
    to: Pose,
    /// The length of the straight line between the two ends.
    chord_m: f64,
    /// The direction of that line, in the map's frame.
    chord_direction: f64,
    /// The change of heading, in radians. It may be more than half a turn.
    turn: f64,
    /// The angle between the arc and the direction in which the wheels roll, in radians.
    slip_angle: f64,
}

impl Arc {
    /// `travel_direction` is the direction in which the wheels roll at `from`. Without an
    /// `end_yaw`, the arc has no slip.
    fn new(from: Pose, travel_direction: f64, to: Point, end_yaw: Option<f64>) -> Self {
        let chord_direction = (to.y - from.y).atan2(to.x - from.x);
        // The chord of an arc points at half of the arc's turn.
        let turn_without_slip = 2.0 * normalize_angle(chord_direction - travel_direction);
        let yaw_without_slip = normalize_angle(from.yaw + turn_without_slip);
        let end_yaw = end_yaw.unwrap_or(yaw_without_slip);
        let yaw_error = normalize_angle(end_yaw - yaw_without_slip);
        Self {
            from,
            to: Pose::new(to.x, to.y, end_yaw),
            chord_m: from.position().distance(to),
            chord_direction,
            turn: turn_without_slip + yaw_error,
            slip_angle: yaw_error.abs() / 2.0,
        }
    }

    fn length_m(&self) -> f64 {
        if self.turn.abs() < STRAIGHT_TOLERANCE {
            return self.chord_m;
        }
        let half_turn = self.turn / 2.0;
        self.chord_m * (half_turn / half_turn.sin()).abs()
    }

    /// An arc that is longer than the turning circle is left to the search, which needs no loop to
    /// correct a small error over such a distance.
    fn can_be_steered(&self, min_radius_m: f64) -> bool {
        let length_m = self.length_m();
        self.chord_m > 0.0
            && self.turn.abs() < TAU
            && length_m <= TAU * min_radius_m
            && length_m >= MIN_RADIUS_FRACTION * min_radius_m * self.turn.abs()
            && self.slip_angle <= MAX_SLIP_ANGLE
            && self.slip_angle * length_m <= MAX_SIDEWAYS_ERROR_M
    }

    fn poses(&self, spacing_m: f64) -> Vec<Pose> {
        let step_count = (self.length_m() / spacing_m)
            .max(self.turn.abs() / MAX_TURN_PER_STEP)
            .ceil() as u32;
        let mut poses = vec![self.from];
        for step in 1..step_count {
            poses.push(self.pose_at(f64::from(step) / f64::from(step_count)));
        }
        poses.push(self.to);
        poses
    }

    /// The pose after this fraction of the arc.
    fn pose_at(&self, fraction: f64) -> Pose {
        let turn = fraction * self.turn;
        let distance_m = if self.turn.abs() < STRAIGHT_TOLERANCE {
            fraction * self.chord_m
        } else {
            self.chord_m * (turn / 2.0).sin() / (self.turn / 2.0).sin()
        };
        let (sin, cos) = (self.chord_direction - (self.turn - turn) / 2.0).sin_cos();
        Pose::new(
            self.from.x + distance_m * cos,
            self.from.y + distance_m * sin,
            normalize_angle(self.from.yaw + turn),
        )
    }
}
