//! Judges a path by a *trial drive*: a simulation of a controller that cuts corners.
//!
//! The search proves only that the path itself is clear and ends at the goal. A real controller may
//! still brush a door frame, or arrive with the wrong heading. Each such risk gets a penalty, in
//! metres of path, so that it can be weighed against a detour.

use super::goal_poses::allowed_headings;
use super::poses::to_grid_poses;
use super::pure_pursuit::PurePursuit;
use super::settling::is_correction;
use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::{CollisionChecker, GridPose};
use crate::params::NavigationSettings;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;

/// The penalty if the robot's body touches something.
const CONTACT_PENALTY_M: f64 = 10.0;
/// A body that comes this near to an obstacle could touch it through noise.
const MIN_CLEARANCE_M: f64 = 0.04;
const LOW_CLEARANCE_PENALTY_M: f64 = 2.0;
/// Nav2's MPPI changes gear about this far before a cusp.
const EARLY_CUSP_SHORTFALL_M: f64 = 0.2;
/// Pure pursuit does not slow down for a cusp, so the robot rolls past it while it brakes. This is
/// the braking distance from 0.5 m/s at 1 m/s².
const CUSP_OVERSHOOT_M: f64 = 0.125;
/// A controller hardly drives a shorter leg than this.
const MIN_LEG_LENGTH_M: f64 = 0.3;
const SHORT_LEG_PENALTY_M: f64 = 1.5;
/// The robot should end within this fraction of `xy_goal_tolerance` and `yaw_goal_tolerance`.
const TOLERANCE_FRACTION: f64 = 0.6;
/// A manoeuvre that begins near its goal suggests a tight goal checker. The robot should then end
/// within these errors. The simulation is too coarse to judge smaller ones.
const CORRECTION_TOLERANCE_M: f64 = 0.04;
const CORRECTION_TOLERANCE_RADIANS: f64 = 0.04;
/// The penalty for missing the goal's pose is about the length of the manoeuvre that follows.
const MISS_PENALTY_M: f64 = 2.0;
/// The same for a car that cannot reverse, or whose manoeuvre begins near its goal.
const COSTLY_MISS_PENALTY_M: f64 = 8.0;
/// Errors that exceed the allowed ones by more than this many times are all equally bad.
const MAX_COUNTED_EXCESS: f64 = 6.0;
/// How far a kept path is driven, each time that it is checked.
const KEPT_PATH_HORIZON_M: f64 = 1.5;
/// In a step of a path that slides, the direction of travel is this far from the robot's axis.
const MIN_SLIDE_ANGLE: f64 = 0.3;

/// What can go wrong on a path. Each value is a penalty in metres.
#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_field_names, reason = "the names carry their unit")]
pub(super) struct Risks {
    /// For touching something, or nearly so.
    pub contact_penalty_m: f64,
    /// For a leg that is too short to drive.
    pub short_leg_penalty_m: f64,
    /// For missing the goal's pose.
    pub goal_miss_penalty_m: f64,
}

impl Risks {
    pub fn total_penalty_m(self) -> f64 {
        self.contact_penalty_m + self.short_leg_penalty_m + self.goal_miss_penalty_m
    }
}

/// Makes trial drives from the robot's present pose.
pub(super) struct TrialDriver<'a> {
    problem: &'a Problem<'a>,
    settings: &'a NavigationSettings,
    robot: GridPose,
    /// The checker for the robot's body without its padding.
    body: CollisionChecker<'a>,
    /// The checker for the body with a margin of `MIN_CLEARANCE_M`.
    body_with_margin: CollisionChecker<'a>,
}

impl<'a> TrialDriver<'a> {
    pub fn new(problem: &'a Problem<'a>, settings: &'a NavigationSettings) -> Self {
        let costmap = problem.costmap;
        let travel = &problem.config.travel;
        let margin_m = MIN_CLEARANCE_M - costmap.robot_shape().footprint_padding;
        Self {
            problem,
            settings,
            robot: GridPose::of(problem.request.start, costmap.geometry()),
            body: CollisionChecker::new(costmap, travel).without_padding(),
            body_with_margin: CollisionChecker::with_margin(costmap, travel, margin_m),
        }
    }

    /// Drives the whole plan with a robot that stops at each cusp, one that changes gear early, and
    /// one that rolls past each cusp.
    pub fn risks(&self, plan: &Plan) -> Risks {
        let mut risks = Risks::default();
        if !can_be_simulated(plan) {
            return risks;
        }
        let is_correction = is_correction(&plan.poses);
        let controller = self.controller_for(plan);
        let drive =
            |cusp_shortfall_m| controller.simulate(self.robot, cusp_shortfall_m, f64::INFINITY);
        let trajectory = drive(0.0);
        risks.contact_penalty_m = self.contact_penalty_m(&trajectory);
        risks.goal_miss_penalty_m = self.goal_miss_penalty_m(plan, &trajectory, is_correction);

        let shortest_leg_m = controller.shortest_leg_to_cusp_m();
        if shortest_leg_m.is_finite() {
            // Each of these two drives is less likely than the first, and counts half.
            let trajectory = drive(EARLY_CUSP_SHORTFALL_M);
            risks.contact_penalty_m += self.contact_penalty_m(&trajectory) / 2.0;
            risks.goal_miss_penalty_m +=
                self.goal_miss_penalty_m(plan, &trajectory, is_correction) / 2.0;
            let trajectory = drive(-CUSP_OVERSHOOT_M);
            risks.contact_penalty_m += self.contact_penalty_m(&trajectory) / 2.0;
        }
        if shortest_leg_m < MIN_LEG_LENGTH_M {
            risks.short_leg_penalty_m = SHORT_LEG_PENALTY_M;
        }
        risks
    }

    /// The plan's cost together with its penalties.
    pub fn penalised_cost_m(&self, plan: &Plan) -> f64 {
        plan.grid_cost + self.risks(plan).total_penalty_m()
    }

    /// Whether the robot's body would touch something on the next part of the plan.
    pub fn touches_soon(&self, plan: &Plan) -> bool {
        can_be_simulated(plan)
            && !self.is_clear(&self.body, &self.trajectory(plan, KEPT_PATH_HORIZON_M))
    }

    /// Whether pure pursuit would take the robot to the plan's end within the goal's tolerances.
    pub fn arrives(&self, plan: &Plan) -> bool {
        let trajectory = self.trajectory(plan, f64::INFINITY);
        self.goal_miss_penalty_m(plan, &trajectory, false) == 0.0
    }

    fn controller_for(&self, plan: &Plan) -> PurePursuit {
        PurePursuit::new(
            &to_grid_poses(self.problem, &plan.poses),
            self.problem.config.steering.tightest_turn_m(),
            self.problem.costmap.geometry().resolution(),
        )
    }

    /// The drive of a robot that stops at each cusp.
    fn trajectory(&self, plan: &Plan, max_distance_m: f64) -> Vec<GridPose> {
        self.controller_for(plan)
            .simulate(self.robot, 0.0, max_distance_m)
    }

    fn contact_penalty_m(&self, trajectory: &[GridPose]) -> f64 {
        // Low clearance at the start and at the goal is ignored, because no path can avoid it.
        let has_margin = |pose: &GridPose| self.is_clear(&self.body_with_margin, &[*pose]);
        let first = trajectory.iter().position(has_margin).unwrap_or(0);
        let last = trajectory.iter().rposition(has_margin).unwrap_or(first);
        let middle = &trajectory[first..=last];
        let middle_has_margin = self.is_clear(&self.body_with_margin, middle);

        let is_body_clear = |part: &[GridPose]| self.is_clear(&self.body, part);
        let touches_nothing = is_body_clear(&trajectory[..=first])
            && is_body_clear(&trajectory[last..])
            && (middle_has_margin || is_body_clear(middle));
        if !touches_nothing {
            CONTACT_PENALTY_M
        } else if !middle_has_margin {
            LOW_CLEARANCE_PENALTY_M
        } else {
            0.0
        }
    }

    fn is_clear(&self, checker: &CollisionChecker, poses: &[GridPose]) -> bool {
        let geometry = self.problem.costmap.geometry();
        poses.iter().all(|pose| geometry.covers(pose.at)) && checker.is_clear(poses)
    }

    /// The penalty grows from 0 at the allowed errors to its full value at twice those errors.
    fn goal_miss_penalty_m(
        &self,
        plan: &Plan,
        trajectory: &[GridPose],
        is_correction: bool,
    ) -> f64 {
        let steering = &self.problem.config.steering;
        if steering.tightest_turn_m().is_none() {
            return 0.0;
        }
        let mut allowed_m = TOLERANCE_FRACTION * self.settings.xy_goal_tolerance;
        let mut allowed_radians = TOLERANCE_FRACTION * self.settings.yaw_goal_tolerance;
        if is_correction || allowed_m < CORRECTION_TOLERANCE_M {
            allowed_m = CORRECTION_TOLERANCE_M;
        }
        if is_correction || allowed_radians < CORRECTION_TOLERANCE_RADIANS {
            allowed_radians = CORRECTION_TOLERANCE_RADIANS;
        }
        let end = trajectory[trajectory.len() - 1].in_world(self.problem.costmap.geometry());
        let goal = plan.last_pose();
        let mut relative_error = end.position().distance(goal.position()) / allowed_m;
        if allowed_headings(self.problem).is_some() {
            let yaw_error = normalize_angle(end.yaw - goal.yaw).abs();
            relative_error = relative_error.max(yaw_error / allowed_radians);
        }
        let full_penalty_m = if is_correction || !steering.allow_reverse {
            COSTLY_MISS_PENALTY_M
        } else {
            MISS_PENALTY_M
        };
        // With the last term, a smaller error scores better even beyond the full penalty.
        let excess = (relative_error - 1.0).max(0.0);
        full_penalty_m * excess.min(1.0) + excess.min(MAX_COUNTED_EXCESS)
    }
}

/// False if the path moves sideways, which pure pursuit cannot do, or starts in collision.
pub(super) fn can_be_simulated(plan: &Plan) -> bool {
    let slides = |step: &[Pose]| {
        let (sin, cos) = step[1].yaw.sin_cos();
        let sideways_m = (step[1].y - step[0].y) * cos - (step[1].x - step[0].x) * sin;
        sideways_m.abs() > MIN_SLIDE_ANGLE.sin() * step[0].position().distance(step[1].position())
    };
    plan.escape_len == 0 && plan.poses.len() > 1 && !plan.poses.windows(2).any(slides)
}
