//! Formats the result of a plan, as JSON or as a sentence.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{Plan, PlanError, Planner};

/// `planner` must be the planner that has just produced `result`.
pub(super) fn result_json(
    result: &Result<Plan, PlanError>,
    planner: &Planner,
    include_poses: bool,
) -> Value {
    let (status, message) = match result {
        Ok(plan) => ("ok", plan.to_string()),
        Err(error) => (error.status(), error.to_string()),
    };
    let plan = result.as_ref().ok();
    let poses: Vec<[f64; 3]> = match plan {
        Some(plan) if include_poses => plan
            .poses
            .iter()
            .map(|pose| [pose.x, pose.y, pose.yaw])
            .collect(),
        _ => Vec::new(),
    };
    let blocker = planner.blocker().map(|blocker| {
        json!({
            "x": blocker.place.x,
            "y": blocker.place.y,
            "source": blocker.source,
            "fits_radius": blocker.fits_radius,
        })
    });
    let effort = planner.effort();
    let mut object = json!({
        "status": status,
        "message": message,
        "grid_cost": plan.map(|plan| plan.grid_cost),
        "length": plan.map(|plan| plan.length),
        "poses": poses,
        "expansions": effort.expansions,
        "search_ms": milliseconds(effort.search_time),
        "total_ms": milliseconds(effort.total_time),
        "unknown_length": plan.map(|plan| plan.unknown_length),
        "goal_offset": plan.map(|plan| plan.goal_offset),
        "blocker": blocker,
    });
    if !include_poses && let Some(fields) = object.as_object_mut() {
        fields.shift_remove("poses");
    }
    object
}

/// `planner` must be the planner that has just produced `result`.
pub(super) fn result_sentence(result: &Result<Plan, PlanError>, planner: &Planner) -> String {
    match result {
        Ok(plan) => format!(
            "ok: {plan} (cost {:.6}, {} poses, {:.2} ms)",
            plan.grid_cost,
            plan.poses.len(),
            milliseconds(planner.effort().total_time)
        ),
        Err(error) => format!("{}: {error}", error.status()),
    }
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
