//! Replaces a new path by one that real controllers follow better, where a trial drive shows a risk.
//!
//! Each kind of risk has its own alternatives. The plan with the least sum of cost and penalties is
//! taken, so a path with no risk stays as it is, and costs no further search.

use super::early_cusp::{arc_from_start, plan_after};
use super::goal_poses::allowed_headings;
use super::poses::{after_step, cost, costed_plan, is_drivable, turn_on_the_spot};
use super::settling::{is_correction, with_room_to_settle};
use super::three_point_turn::three_point_turn;
use super::trial_drive::{Risks, TrialDriver, can_be_simulated};
use super::vehicle;
use crate::grid::Pose;
use crate::hybrid_astar::{is_cusp, is_in_reverse};
use crate::params::PlannerConfig;
use crate::planner::plan::{Plan, pose_spacing_m};
use crate::planner::problem::Problem;
use crate::planner::request::Goal;
use crate::planner::workspace::Workspace;

/// A straight of this length at the start keeps pure pursuit from turning until the robot has left
/// a tight place.
const INITIAL_STRAIGHT_LENGTH_M: f64 = 0.8;
/// The turns on the spot that may come before that straight, in radians.
const INITIAL_TURNS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 1.6, -1.6, 2.4, -2.4];
/// The lengths of the straights with which an alternative may end.
const FINAL_STRAIGHT_LENGTHS_M: [f64; 4] = [0.4, 0.7, 1.1, 1.6];
/// A search for a better ending replaces only the last part of a path, within this distance of its
/// end. That leaves room for a full circle and the longest final straight.
const MIN_ENDING_RADIUS_M: f64 = 4.0;
/// See `MIN_ENDING_RADIUS_M`.
const ENDING_RADIUS_PER_TURNING_RADIUS: f64 = 5.0;
/// A search for a better ending that needs more expansions than this hardly ever finds one. The limit
/// does not apply to a car that cannot reverse, because it has to drive a whole loop after a miss.
const MAX_EXPANSIONS_FOR_ENDING: u64 = 600;
/// A cusp is moved this far along a straight, so that a controller may change gear early.
const CUSP_EXTENSION_M: f64 = 0.25;
/// All searches for alternatives share this time, because the robot may be driving on meanwhile.
const MAX_SEARCH_TIME_S: f64 = 0.1;
/// An alternative may cross this much more unknown space than the original plan.
const MAX_EXTRA_UNKNOWN_LENGTH_M: f64 = 0.5;

/// The best of `plan` and its alternatives. They all end at the same pose.
///
/// Only a robot that has stalled gets a three-point turn. One that is driving would begin a new turn each
/// time that its goal moves, and never finish any.
pub(super) fn easiest_to_follow(
    workspace: &mut Workspace,
    problem: &Problem,
    driver: &TrialDriver,
    plan: Plan,
    has_stalled: bool,
) -> Plan {
    let mut best = BestPlan {
        problem,
        driver,
        max_unknown_length_m: plan.unknown_length + MAX_EXTRA_UNKNOWN_LENGTH_M,
        risks: driver.risks(&plan),
        plan,
    };
    if best.risks.total_penalty_m() == 0.0 {
        return best.plan;
    }
    best.offer(with_extended_cusps(problem, &best.plan));

    let mut config = problem.config.with_exact_goal();
    let deadline_s = (problem.elapsed)().as_secs_f64() + MAX_SEARCH_TIME_S;
    let max_seconds = &mut config.search.max_planning_time;
    if *max_seconds == 0.0 || *max_seconds > deadline_s {
        *max_seconds = deadline_s;
    }
    let end = best.plan.last_pose();
    let has_final_approach = problem.config.has_final_approach();
    config.path.final_approach_distance = problem.config.path.final_approach_distance;
    if best.risks.contact_penalty_m > 0.0 {
        config.keeps_extra_clearance = true;
        best.offer_search(workspace, &config, None);
    }
    if best.risks.short_leg_penalty_m > 0.0 && problem.config.steering.tightest_turn_m().is_none() {
        let mut forwards_config = config.clone();
        forwards_config.steering.allow_reverse = false;
        best.offer_search(workspace, &forwards_config, None);
    }
    for initial_straight in initial_straights(problem) {
        if !driver.touches_soon(&best.plan) {
            break;
        }
        best.offer_search(workspace, &config, Some(initial_straight));
    }
    if has_final_approach {
        return best.plan;
    }

    if best.needs_better_ending() && has_stalled && is_correction(&best.plan.poses) {
        let poses = three_point_turn(problem, problem.request.start, end);
        best.offer(poses.map(|poses| costed_plan(problem, poses, 0)));
    }
    if problem.config.steering.allow_reverse {
        config.max_expansions = Some(MAX_EXPANSIONS_FOR_ENDING);
    }
    for length_m in FINAL_STRAIGHT_LENGTHS_M {
        if !best.needs_better_ending() || allowed_headings(problem).is_none() {
            break;
        }
        for signed_length_m in in_allowed_gears(problem, length_m) {
            config.path.final_approach_distance = signed_length_m;
            best.offer_search(workspace, &config, part_before_ending(problem, &best.plan));
        }
    }
    best.plan
}

/// The poses that stay when another ending is searched for. `None` if the ending is the whole path.
fn part_before_ending(problem: &Problem, plan: &Plan) -> Option<Vec<Pose>> {
    let radius_m = problem.config.steering.tightest_turn_m().unwrap_or(0.0);
    let ending_radius_m = MIN_ENDING_RADIUS_M.max(ENDING_RADIUS_PER_TURNING_RADIUS * radius_m);
    let end = plan.last_pose().position();
    let is_far_from_end = |pose: &Pose| pose.position().distance(end) > ending_radius_m;
    let last_kept = plan.poses.iter().rposition(is_far_from_end)?;
    Some(plan.poses[..=last_kept].to_vec())
}

/// The straights with which a path may begin. A robot that can turn on the spot may turn first.
fn initial_straights(problem: &Problem) -> Vec<Vec<Pose>> {
    let mut initial_straights: Vec<Vec<Pose>> =
        in_allowed_gears(problem, INITIAL_STRAIGHT_LENGTH_M)
            .into_iter()
            .map(|length_m| arc_from_start(problem, length_m, 0.0))
            .collect();
    if problem.config.steering.tightest_turn_m().is_none() {
        for turn in INITIAL_TURNS {
            let mut poses = vec![problem.request.start];
            turn_on_the_spot(&mut poses, turn);
            let after_turn = problem.between(poses[poses.len() - 1], problem.request.goal());
            poses.extend(&arc_from_start(&after_turn, INITIAL_STRAIGHT_LENGTH_M, 0.0)[1..]);
            initial_straights.push(poses);
        }
    }
    initial_straights
}

/// A length forwards, and also as a negative length if the robot may reverse.
fn in_allowed_gears(problem: &Problem, length_m: f64) -> Vec<f64> {
    if problem.config.steering.allow_reverse {
        vec![length_m, -length_m]
    } else {
        vec![length_m]
    }
}

/// The best plan so far.
struct BestPlan<'a> {
    problem: &'a Problem<'a>,
    driver: &'a TrialDriver<'a>,
    max_unknown_length_m: f64,
    plan: Plan,
    risks: Risks,
}

impl BestPlan<'_> {
    fn needs_better_ending(&self) -> bool {
        self.risks.goal_miss_penalty_m > 0.0
            || (self.risks.short_leg_penalty_m > 0.0 && is_correction(&self.plan.poses))
    }

    /// Takes `plan` if its cost and its penalties add up to less than those of the best.
    fn offer(&mut self, plan: Option<Plan>) {
        let best_total_m = self.plan.grid_cost + self.risks.total_penalty_m();
        let is_worth_a_trial = |plan: &Plan| {
            plan.grid_cost < best_total_m
                && plan.unknown_length <= self.max_unknown_length_m
                && can_be_simulated(plan)
        };
        let Some(plan) = plan.filter(is_worth_a_trial) else {
            return;
        };
        let risks = self.driver.risks(&plan);
        if plan.grid_cost + risks.total_penalty_m() < best_total_m {
            self.plan = plan;
            self.risks = risks;
        }
    }

    /// Searches with `config` for a path to the end of the best plan, and offers it. The path begins
    /// with the poses of `beginning`, if those are given.
    fn offer_search(
        &mut self,
        workspace: &mut Workspace,
        config: &PlannerConfig,
        beginning: Option<Vec<Pose>>,
    ) {
        let end = self.plan.last_pose();
        // A final approach always ends with the goal's heading, whatever the other settings say.
        let needs_heading = allowed_headings(self.problem).is_some()
            || (self.problem.config.has_final_approach() && self.problem.request.heading.is_some());
        let goal = Goal {
            point: end.position(),
            heading: needs_heading.then_some(end.yaw),
        };
        let problem = &Problem {
            config,
            ..self.problem.between(self.problem.request.start, goal)
        };
        // With a cost limit, a search that finds nothing better soon gives up.
        let best_cost_m = cost(problem, &vehicle(problem), &self.plan.poses);
        let cost_limit_m = best_cost_m + self.risks.total_penalty_m();
        let found = match beginning {
            None => workspace.plan_within(problem, cost_limit_m).ok(),
            Some(poses) => plan_after(workspace, problem, poses, cost_limit_m),
        };
        // A path that ends with a straight may start beside the robot, on that straight. Only a user
        // who has asked for a final approach expects that.
        let has_usable_start = |plan: &Plan| {
            plan.poses[0] == self.problem.request.start || self.problem.config.has_final_approach()
        };
        let Some(found) = found.filter(|plan| {
            plan.escape_len == 0 && plan.goal_offset == 0.0 && has_usable_start(plan)
        }) else {
            return;
        };
        let plan = with_room_to_settle(self.problem, costed_plan(self.problem, found.poses, 0), 0);
        let extended = with_extended_cusps(self.problem, &plan);
        self.offer(Some(plan));
        self.offer(extended);
    }
}

/// The same plan, in which the robot drives straight on past each cusp and then back to it. A cusp
/// with no room for that stays as it is. Returns `None` if no cusp has changed.
fn with_extended_cusps(problem: &Problem, plan: &Plan) -> Option<Plan> {
    let vehicle = vehicle(problem);
    let step_count = (CUSP_EXTENSION_M / pose_spacing_m(problem.costmap.geometry())).ceil() as u32;
    let step_m = CUSP_EXTENSION_M / f64::from(step_count);
    let mut poses = Vec::new();
    for (index, &pose) in plan.poses.iter().enumerate() {
        poses.push(pose);
        if !is_cusp(&plan.poses, index) {
            continue;
        }
        let arrives_in_reverse = is_in_reverse(plan.poses[index - 1], pose);
        let signed_step_m = if arrives_in_reverse { -step_m } else { step_m };
        let there_and_back: Vec<Pose> = (0..=step_count)
            .chain((0..step_count).rev())
            .map(|steps| after_step(pose, f64::from(steps) * signed_step_m, 0.0))
            .collect();
        if is_drivable(problem, &vehicle, &there_and_back) {
            poses.extend(&there_and_back[1..]);
        }
    }
    (poses.len() > plan.poses.len()).then(|| costed_plan(problem, poses, 0))
}
