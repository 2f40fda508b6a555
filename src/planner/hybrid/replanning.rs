//! Decides whether a robot with a footprint that is on its way needs a search, and for what.
//!
//! The search is slow, so the kept path is tried first. It is kept only while the robot can still
//! follow it to the goal's pose.

use std::time::Duration;

use super::poses::{cost, plan_from_poses, starts_in_reverse};
use super::settling::{final_straight_length, is_correction, leave_room_to_settle};
use super::shuffle::shuffle;
use super::tracking::{self, PredictedEnd};
use super::{SEARCH_NOISE_M, early_cusp, repair, vehicle};
use crate::grid::Pose;
use crate::hybrid_astar::is_cusp;
use crate::planner::plan::Plan;
use crate::planner::problem::Problem;
use crate::planner::replanning::{Candidates, GearChange, Replan, ReuseError};
use crate::planner::workspace::Workspace;

/// A robot that has not advanced along its path for this long has stalled.
const STALL_TIME: Duration = Duration::from_millis(1500);
/// A robot is at the end of its path if no more than this is left.
const END_OF_PATH_M: f64 = 0.15;
/// To avoid a small miss, a robot that is driving takes a new path that costs this much more.
const MAX_EXTRA_COST_WHILE_DRIVING_M: f64 = 0.3;
/// A robot that has stalled takes one that costs this much more. The limit is low, because the
/// robot may only be waiting for a person.
const MAX_EXTRA_COST_AFTER_STALL_M: f64 = 3.0;
/// The straights at the ends of two paths are equally long if they differ by less than this.
const SAME_LENGTH_TOLERANCE_M: f64 = 0.05;

pub(super) fn find_candidates(
    workspace: &mut Workspace,
    problem: &Problem,
    mut replan: Replan,
) -> Candidates {
    let advance = advance_along_kept_path(workspace, problem, &mut replan);
    let mut candidates = match advance.rest {
        Some(Ok(kept)) => {
            compare_with_kept(workspace, problem, &mut replan, kept, advance.has_stalled)
        }
        rest => Candidates::new((replan.search)(workspace), rest),
    };
    match &mut candidates {
        Candidates::Both { new, .. } | Candidates::OnlyNew { new, .. } => {
            let mut first_replaceable = 0;
            if let Some(change) = advance.early_gear_change {
                *new = early_cusp::continue_in_new_gear(workspace, problem, new.clone(), change);
                first_replaceable = early_cusp::last_fixed_index(problem, new);
            }
            // Only a robot that stands gets a shuffle. One that is driving would begin a new shuffle
            // each time that its goal moves, and never finish any.
            let may_shuffle = advance.has_stalled && first_replaceable == 0;
            match may_shuffle.then(|| as_shuffle(problem, new)).flatten() {
                Some(plan) => *new = plan,
                None => settle(problem, new, first_replaceable),
            }
        }
        Candidates::OnlyKept(_) => {}
        Candidates::Neither(_) => *replan.kept_path = None,
    }
    candidates
}

/// What has become of the kept path since the last call.
#[derive(Default)]
struct KeptPathState {
    /// What is left of the path. `None` if there is no kept path.
    rest: Option<Result<Plan, ReuseError>>,
    has_stalled: bool,
    /// The change of gear for which a cusp has just been left out.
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
    let old_first_pose = kept.plan.poses[0];
    let mut early_gear_change = replan
        .gear_change
        .filter(|&change| early_cusp::skip_to_cusp(kept, change));
    let mut rest = repair::reuse(kept, workspace, problem, replan.settings);
    let has_stalled = kept.plan.poses[0] == old_first_pose
        && replan.kept_path_age >= kept.age_at_last_progress + STALL_TIME;

    // A client's controller that stalls just short of a cusp is taken to be done with that cusp.
    let change = early_cusp::next_gear_change_here(kept, problem.request.start);
    let has_set_off = !kept.age_at_last_progress.is_zero();
    if has_stalled
        && has_set_off
        && !replan.is_for_active_goal
        && early_cusp::skip_to_cusp(kept, change)
    {
        early_gear_change = Some(change);
        rest = repair::reuse(kept, workspace, problem, replan.settings);
    }
    if kept.plan.poses[0] != old_first_pose {
        kept.age_at_last_progress = replan.kept_path_age;
    }
    KeptPathState {
        rest: Some(rest),
        has_stalled,
        early_gear_change,
    }
}

/// The candidates if the kept path is still clear.
fn compare_with_kept(
    workspace: &mut Workspace,
    problem: &Problem,
    replan: &mut Replan,
    kept: Plan,
    has_stalled: bool,
) -> Candidates {
    let predicted_end = tracking::predict(problem, &kept, replan.settings);
    if predicted_end == PredictedEnd::Contact {
        let reuse_error = Err(ReuseError::TooFarFromPath);
        return Candidates::new((replan.search)(workspace), Some(reuse_error));
    }
    if let Some(new) = find_path_that_avoids_miss(
        workspace,
        problem,
        replan,
        &kept,
        predicted_end,
        has_stalled,
    ) {
        return Candidates::OnlyNew {
            new,
            reuse_error: Some(ReuseError::TooFarFromPath),
        };
    }
    match find_better_path(workspace, problem, replan, &kept) {
        Some(new) => Candidates::Both { new, kept },
        None => Candidates::OnlyKept(kept),
    }
}

/// A new path from the robot's pose, if the robot would miss the goal's pose on the kept path, and
/// the new one is worth its cost.
fn find_path_that_avoids_miss(
    workspace: &mut Workspace,
    problem: &Problem,
    replan: &mut Replan,
    kept: &Plan,
    predicted_end: PredictedEnd,
    has_stalled: bool,
) -> Option<Plan> {
    let robot = problem.request.start;
    if predicted_end == PredictedEnd::LargeMiss {
        return (replan.search)(workspace).ok();
    }
    if replan.is_for_active_goal {
        return None;
    }
    // If Nav2 still asks while the robot stands at the end, its goal checker is not satisfied.
    if has_stalled && kept.length <= END_OF_PATH_M && !tracking::is_at_end(problem, robot, kept) {
        return (replan.search)(workspace).ok();
    }
    let is_car = problem.config.steering.tightest_turn_m().is_some();
    let may_miss = predicted_end == PredictedEnd::SmallMiss;
    if has_stalled && is_car && (may_miss || tracking::is_off_path(robot, kept)) {
        return plan_within_cost(
            workspace,
            problem,
            kept.grid_cost + MAX_EXTRA_COST_AFTER_STALL_M,
        );
    }
    if may_miss {
        let cost_limit_m = kept.grid_cost + MAX_EXTRA_COST_WHILE_DRIVING_M;
        let mut new = plan_within_cost(workspace, problem, cost_limit_m)?;
        settle(problem, &mut new, 0);
        return is_as_easy_to_follow(&new.poses, &kept.poses).then_some(new);
    }
    None
}

fn plan_within_cost(
    workspace: &mut Workspace,
    problem: &Problem,
    cost_limit_m: f64,
) -> Option<Plan> {
    let plan = workspace.plan_within(problem, cost_limit_m).ok()?;
    (plan.grid_cost <= cost_limit_m).then_some(plan)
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
    problem: &Problem,
    replan: &mut Replan,
    kept: &Plan,
) -> Option<Plan> {
    if !replan.wants_better_path {
        return None;
    }
    // A path that ends nearer to the goal, or keeps to mapped space, is better even if it costs
    // more.
    if kept.goal_offset > 0.0 || problem.config.prefers_mapped_route_to(kept.unknown_length) {
        return (replan.search)(workspace).ok();
    }
    // Only a cheaper path is of interest. With that cost limit, the search soon gives up.
    let cost_limit_m = kept.grid_cost * (1.0 - replan.settings.replan_margin) - SEARCH_NOISE_M;
    workspace.plan_within(problem, cost_limit_m).ok()
}

/// The plan of a shuffle between the same poses. `None` unless `plan` only corrects a car's pose near
/// its goal, and there is room for a shuffle.
fn as_shuffle(problem: &Problem, plan: &Plan) -> Option<Plan> {
    if plan.escape_len > 0 || problem.config.has_final_approach() || !is_correction(&plan.poses) {
        return None;
    }
    let poses = shuffle(problem, plan.poses[0], plan.last_pose())?;
    Some(Plan {
        grid_cost: cost(problem, &vehicle(problem), &poses),
        ..plan_from_poses(problem, poses)
    })
}

/// Gives a car's controller room to settle before the goal. The escape stays as it is, and so do
/// the poses up to the index `first_replaceable`.
fn settle(problem: &Problem, plan: &mut Plan, first_replaceable: usize) {
    if leave_room_to_settle(
        problem,
        &mut plan.poses,
        first_replaceable.max(plan.escape_len),
    ) {
        let poses = std::mem::take(&mut plan.poses);
        *plan = Plan {
            grid_cost: cost(problem, &vehicle(problem), &poses[plan.escape_len..]),
            escape_len: plan.escape_len,
            ..plan_from_poses(problem, poses)
        };
    }
}
