//! Formats the result of a plan, as JSON or as a sentence.

use std::time::Duration;

use serde_json::{Value, json};

use crate::engine::Outcome;
use crate::{Blocker, Effort, Plan, PlanError, Planner};

/// The result of one plan, with all that is printed about it.
pub(super) struct Report<'a> {
    status: &'static str,
    message: String,
    plan: Option<&'a Plan>,
    blocker: Option<&'a Blocker>,
    effort: Effort,
}

impl<'a> Report<'a> {
    /// `planner` must be the planner that has just produced `result`.
    pub fn new(result: &'a Result<Plan, PlanError>, planner: &'a Planner) -> Self {
        let (status, message) = match result {
            Ok(plan) => ("ok", plan.to_string()),
            Err(error) => (error.status(), error.to_string()),
        };
        Self {
            status,
            message,
            plan: result.as_ref().ok(),
            blocker: planner.blocker(),
            effort: planner.effort(),
        }
    }

    pub fn of_outcome(outcome: &'a Outcome, effort: Effort) -> Self {
        Self {
            status: outcome.status(),
            message: outcome.message(),
            plan: outcome.plan(),
            blocker: outcome.blocker(),
            effort,
        }
    }

    pub fn json(&self, include_poses: bool) -> Value {
        let plan = self.plan;
        let poses: Vec<[f64; 3]> = match plan {
            Some(plan) if include_poses => plan
                .poses
                .iter()
                .map(|pose| [pose.x, pose.y, pose.yaw])
                .collect(),
            _ => Vec::new(),
        };
        let blocker = self.blocker.map(|blocker| {
            json!({
                "x": blocker.place.x,
                "y": blocker.place.y,
                "source": blocker.source,
                "fits_radius": blocker.fits_radius,
            })
        });
        let effort = self.effort;
        let mut object = json!({
            "status": self.status,
            "message": self.message,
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

    pub fn sentence(&self) -> String {
        let sentence = format!("{}: {}", self.status, self.message);
        let Some(plan) = self.plan else {
            return sentence;
        };
        format!(
            "{sentence} (cost {:.6}, {} poses, {:.2} ms)",
            plan.grid_cost,
            plan.poses.len(),
            milliseconds(self.effort.total_time)
        )
    }
}

pub(super) fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
