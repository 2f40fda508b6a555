//! Decides whether a robot with a footprint keeps its path, or needs a search for a new one.
//!
//! The search is slow, so the kept path is tried first. It is kept only while the robot can still
//! follow it to the goal's pose.

use std::time::Duration;

use super::alternatives::easiest_to_follow;
use super::poses::starts_in_reverse;
use super::settling::{final_straight_length, with_room_to_settle};
use super::tracking::{self, PredictedEnd};
use super::trial_drive::{TrialDriver, can_be_simulated};
use super::{SEARCH_NOISE_M, early_cusp, repair};
use crate::grid::Pose;
use crate::hybrid_astar::is_cusp;
use crate::planner::failure::Explanation;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;
use crate::planner::replanning::{Candidates, GearChange, Replan, ReuseError};
use crate::planner::workspace::Workspace;

/// A robot that has not advanced along its path for this long has stalled.
const STALL_TIME: Duration = Duration::from_millis(1500);
/// The least time between two searches for a less risky path than the kept one.
const RISK_SEARCH_INTERVAL: Duration = Duration::from_millis(250);
const RISK_SEARCH_INTERVAL_AFTER_STALL: Duration = Duration::from_secs(3);
/// A robot is at the end of its path if no more than this is left.
const END_OF_PATH_M: f64 = 0.15;
/// To avoid a small miss, a robot that is driving takes a new path that costs this much more.
const MAX_EXTRA_COST_WHILE_DRIVING_M: f64 = 0.3;
/// A robot that has stalled takes one that costs this much more. The limit is low, because the
/// robot may only be waiting for a person.
const MAX_EXTRA_COST_AFTER_STALL_M: f64 = 3.0;
/// A robot that has stalled on a risky path takes one whose cost and penalties are this much less.
const MIN_GAIN_AFTER_STALL_M: f64 = 0.5;
/// The straights at the ends of two paths are equally long if they differ by less than this.
const SAME_LENGTH_TOLERANCE_M: f64 = 0.05;

pub(super) fn find_candidates(
    workspace: &mut Workspace,
    problem: &Problem,
    mut replan: Replan,
) -> Candidates {
    let driver = TrialDriver::new(problem, replan.settings);
    let state = advance_along_kept_path(workspace, problem, &mut replan);
    let followable = FollowableSearch {
        problem,
        driver: &driver,
        has_stalled: state.has_stalled,
        early_gear_change: state.early_gear_change,
    };
    let candidates = match state.remaining_path {
        Some(Ok(kept)) => compare_with_kept(workspace, &followable, &mut replan, kept),
        remaining_path => Candidates::new(followable.plan(workspace, &mut replan), remaining_path),
    };
    if matches!(candidates, Candidates::Neither(_)) {
        *replan.kept_path = None;
    }
    candidates
}

/// Searches for paths that the robot's controller can follow from here.
struct FollowableSearch<'a> {
    problem: &'a Problem<'a>,
    driver: &'a TrialDriver<'a>,
    has_stalled: bool,
    /// Set if the robot has changed gear before a cusp, so that the path up to it was dropped.
    early_gear_change: Option<GearChange>,
}

impl FollowableSearch<'_> {
    fn plan(&self, workspace: &mut Workspace, replan: &mut Replan) -> Result<Plan, Explanation> {
        let plan = (replan.search)(workspace)?;
        Ok(self.adapt_to_controller(workspace, plan))
    }

    /// Returns `None` unless the search finds a path that costs at most `cost_limit_m`.
    fn plan_within(&self, workspace: &mut Workspace, cost_limit_m: f64) -> Option<Plan> {
        let plan = workspace.plan_within(self.problem, cost_limit_m).ok()?;
        (plan.grid_cost <= cost_limit_m).then(|| self.adapt_to_controller(workspace, plan))
    }

    fn adapt_to_controller(&self, workspace: &mut Workspace, plan: Plan) -> Plan {
        let problem = self.problem;
        let Some(change) = self.early_gear_change else {
            let plan = with_room_to_settle(problem, plan, 0);
            return easiest_to_follow(workspace, problem, self.driver, plan, self.has_stalled);
        };
        let plan = early_cusp::continue_in_new_gear(workspace, problem, self.driver, plan, change);
        let first_replaceable = early_cusp::last_fixed_index(problem, &plan);
        let plan = with_room_to_settle(problem, plan, first_replaceable);
        // An alternative may lead back to the cusp, so it is only worth it to avoid an obstacle.
        if self.driver.risks(&plan).contact_penalty_m > 0.0 {
            return easiest_to_follow(workspace, problem, self.driver, plan, self.has_stalled);
        }
        plan
    }
}

/// What has become of the kept path since the last call.
#[derive(Default)]
struct KeptPathState {
    /// What is left of the path. `None` if there is no kept path.
    remaining_path: Option<Result<Plan, ReuseError>>,
    has_stalled: bool,
    /// Set if the robot has changed gear before a cusp, so that the path up to it was dropped.
    early_gear_change: Option<GearChange>,
}

fn advance_along_kept_path(
    workspace: &mut Workspace,
    problem: &Problem,
    replan: &mut Replan,
) -> KeptPathState {
    let Some(kept) = replan.kept_path else {
        return KeptPathState::default();
    };
    let mut early_gear_change = replan
        .gear_change
        .filter(|&change| early_cusp::skip_to_cusp(kept, change));
    let has_advanced = early_gear_change.is_some()
        || repair::passed_pose_count(&kept.plan.poses, problem.request.start) > 0;
    let mut remaining_path = repair::reuse(kept, workspace, problem, replan.settings);
    let has_stalled =
        !has_advanced && replan.kept_path_age >= kept.age_at_last_progress + STALL_TIME;

    // A client's controller that stalls just short of a cusp is taken to be done with that cusp.
    let change = early_cusp::next_gear_change_here(kept, problem.request.start);
    let has_started_moving = !kept.age_at_last_progress.is_zero();
    if has_stalled
        && has_started_moving
        && !replan.is_for_active_goal
        && early_cusp::skip_to_cusp(kept, change)
    {
        early_gear_change = Some(change);
        remaining_path = repair::reuse(kept, workspace, problem, replan.settings);
    }
    if has_advanced || early_gear_change.is_some() {
        kept.age_at_last_progress = replan.kept_path_age;
    }
    KeptPathState {
        remaining_path: Some(remaining_path),
        has_stalled,
        early_gear_change,
    }
}

/// The candidates if the kept path is still clear.
fn compare_with_kept(
    workspace: &mut Workspace,
    followable: &FollowableSearch,
    replan: &mut Replan,
    kept: Plan,
) -> Candidates {
    let predicted_end = tracking::predict(followable.problem, &kept, replan.settings);
    if predicted_end == PredictedEnd::Contact || is_stuck_at_end(followable, replan, &kept) {
        let reuse_error = Err(ReuseError::CannotBeFollowed);
        return Candidates::new(followable.plan(workspace, replan), Some(reuse_error));
    }
    let replacement =
        find_path_that_avoids_contact(workspace, followable, replan, &kept).or_else(|| {
            find_path_that_avoids_miss(workspace, followable, replan, &kept, predicted_end)
        });
    if let Some(new) = replacement {
        return Candidates::OnlyNew {
            new,
            reuse_error: Some(ReuseError::CannotBeFollowed),
        };
    }
    match find_better_path(workspace, followable, replan, &kept) {
        Some(new) => Candidates::Both { new, kept },
        None => Candidates::OnlyKept(kept),
    }
}

/// Whether Nav2 still requests paths while the robot stands at the end of its path, but not at the goal's pose.
/// Nav2's goal checker is then not satisfied, and the rest of this path cannot change that.
fn is_stuck_at_end(followable: &FollowableSearch, replan: &Replan, kept: &Plan) -> bool {
    let problem = followable.problem;
    !replan.is_for_active_goal
        && followable.has_stalled
        && kept.length <= END_OF_PATH_M
        && !tracking::is_at_end(problem, problem.request.start, kept)
}

/// A new path, if a controller that cuts corners would soon touch something on the kept path, and
/// would not on the new one.
fn find_path_that_avoids_contact(
    workspace: &mut Workspace,
    followable: &FollowableSearch,
    replan: &mut Replan,
    kept: &Plan,
) -> Option<Plan> {
    if !followable.driver.touches_soon(kept) || !claim_search_for_less_risk(followable, replan) {
        return None;
    }
    let new = followable.plan(workspace, replan).ok()?;
    (can_be_simulated(&new) && !followable.driver.touches_soon(&new)).then_some(new)
}

/// Whether a search for a less risky path than the kept one is due. If so, it is recorded as made.
/// In a tight place every path is risky, and the search would otherwise be repeated on every call.
fn claim_search_for_less_risk(followable: &FollowableSearch, replan: &mut Replan) -> bool {
    let age = replan.kept_path_age;
    let Some(kept) = replan.kept_path else {
        return false;
    };
    let interval = if followable.has_stalled {
        RISK_SEARCH_INTERVAL_AFTER_STALL
    } else {
        RISK_SEARCH_INTERVAL
    };
    let last_age = kept.age_at_last_risk_search;
    let is_due = last_age.is_none_or(|last_age| age >= last_age + interval);
    if is_due {
        kept.age_at_last_risk_search = Some(age);
    }
    is_due
}

/// A new path from the robot's pose, if the robot would miss the goal's pose on the kept path, and
/// the new one is worth its cost.
fn find_path_that_avoids_miss(
    workspace: &mut Workspace,
    followable: &FollowableSearch,
    replan: &mut Replan,
    kept: &Plan,
    predicted_end: PredictedEnd,
) -> Option<Plan> {
    let problem = followable.problem;
    let has_stalled = followable.has_stalled;
    let robot = problem.request.start;
    // A robot that is beside its path may be cutting a corner, and still be on its way to the goal.
    if predicted_end == PredictedEnd::LargeMiss && (has_stalled || !followable.driver.arrives(kept))
    {
        return followable.plan(workspace, replan).ok();
    }
    // The robot may have stalled because its controller cannot drive this path.
    if has_stalled
        && followable.driver.risks(kept).total_penalty_m() > 0.0
        && claim_search_for_less_risk(followable, replan)
        && let Ok(new) = followable.plan(workspace, replan)
        && can_be_simulated(&new)
        && followable.driver.penalised_cost_m(&new) + MIN_GAIN_AFTER_STALL_M
            < followable.driver.penalised_cost_m(kept)
    {
        return Some(new);
    }
    if replan.is_for_active_goal {
        return None;
    }
    let is_car = problem.config.steering.tightest_turn_m().is_some();
    let may_miss = predicted_end == PredictedEnd::SmallMiss;
    if has_stalled && is_car && (may_miss || tracking::is_off_path(robot, kept)) {
        return followable.plan_within(workspace, kept.grid_cost + MAX_EXTRA_COST_AFTER_STALL_M);
    }
    if may_miss {
        let cost_limit_m = kept.grid_cost + MAX_EXTRA_COST_WHILE_DRIVING_M;
        let new = followable.plan_within(workspace, cost_limit_m)?;
        let is_no_riskier = followable.driver.risks(&new).total_penalty_m()
            <= followable.driver.risks(kept).total_penalty_m();
        return (is_no_riskier && is_as_easy_to_follow(&new.poses, &kept.poses)).then_some(new);
    }
    None
}

/// Whether a new path starts in the same gear as the kept one, has no more cusps, and ends with a
/// straight that is as long.
fn is_as_easy_to_follow(new: &[Pose], kept: &[Pose]) -> bool {
    let cusp_count = |path: &[Pose]| {
        (0..path.len())
            .filter(|&index| is_cusp(path, index))
            .count()
    };
    starts_in_reverse(new) == starts_in_reverse(kept)
        && cusp_count(new) <= cusp_count(kept)
        && final_straight_length(new) + SAME_LENGTH_TOLERANCE_M >= final_straight_length(kept)
}

/// A new path that may be better than the kept one, if one is wanted now.
fn find_better_path(
    workspace: &mut Workspace,
    followable: &FollowableSearch,
    replan: &mut Replan,
    kept: &Plan,
) -> Option<Plan> {
    if !replan.wants_better_path {
        return None;
    }
    // A path that ends nearer to the goal, or keeps to mapped space, is better even if it costs
    // more.
    let config = followable.problem.config;
    if kept.goal_offset > 0.0 || config.prefers_mapped_route_to(kept.unknown_length) {
        return followable.plan(workspace, replan).ok();
    }
    // Only a cheaper path is of interest. With that cost limit, the search soon gives up.
    let cost_limit_m = kept.grid_cost * (1.0 - replan.settings.replan_margin) - SEARCH_NOISE_M;
    let new = followable.plan_within(workspace, cost_limit_m)?;
    (followable.driver.penalised_cost_m(&new) < followable.driver.penalised_cost_m(kept))
        .then_some(new)
}
