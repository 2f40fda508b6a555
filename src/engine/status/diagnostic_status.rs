//! One status on `/diagnostics`, such as that of the goal, the map or a sensor.

use std::time::Duration;

use crate::config::Level;
use crate::grid::Pose;
use crate::planner::{Effort, Explanation, Goal, Plan};

#[derive(Clone, Debug)]
pub struct DiagnosticStatus {
    pub level: Level,
    /// One word, for programs to match on.
    pub status: &'static str,
    pub message: String,
    pub values: Vec<(&'static str, String)>,
    /// A shorter message for RViz, if there is one.
    pub(crate) summary: Option<String>,
}

impl DiagnosticStatus {
    pub(crate) fn new(level: Level, status: &'static str, message: impl std::fmt::Display) -> Self {
        Self {
            level,
            status,
            message: message.to_string(),
            values: Vec::new(),
            summary: None,
        }
    }

    pub(crate) fn ok(message: impl std::fmt::Display) -> Self {
        Self::new(Level::Info, "ok", message)
    }

    /// A path that ends short of its goal is a warning. If the path is a kept one, `effort` is that of
    /// checking it, and `planning_time` that of the search that found it.
    pub(crate) fn of_plan(plan: &Plan, effort: Effort, planning_time: Duration) -> Self {
        let level = if plan.goal_offset > 0.0 {
            Level::Warning
        } else {
            Level::Info
        };
        let milliseconds = planning_time.as_secs_f64() * 1e3;
        let mut summary = format!(
            "a path of {:.1} m, planned in {milliseconds:.1} ms",
            plan.length
        );
        if plan.goal_offset > 0.0 {
            let offset_m = plan.goal_offset;
            summary = format!(
                "{summary}; it ends {offset_m:.2} m from the goal, which is blocked or unreachable"
            );
        }
        Self::new(level, "ok", plan)
            .with_summary(summary)
            .with_metres("unknown_length", plan.unknown_length)
            .with_metres("goal_offset", plan.goal_offset)
            .with_effort(effort)
    }

    /// The error names the two places. With the headings, a user can repeat the request.
    pub(crate) fn of_failure(
        explanation: &Explanation,
        start: Pose,
        goal: Goal,
        effort: Effort,
    ) -> Self {
        let error = &explanation.error;
        let goal_heading = goal
            .heading
            .map_or("free".into(), |yaw| format!("{yaw:.3} rad"));
        let message = format!(
            "{error}; the heading is {:.3} rad at the start, and {goal_heading} at the goal",
            start.yaw
        );
        let status = Self::new(Level::Error, error.status(), message)
            .with_summary(explanation.summary())
            .with_effort(effort);
        let Some(blocker) = &explanation.blocker else {
            return status;
        };
        status
            .with_value("blocker_source", blocker.source.clone())
            .with_metres("blocker_x", blocker.place.x)
            .with_metres("blocker_y", blocker.place.y)
            .with_metres("fits_radius", blocker.fits_radius)
    }

    fn with_summary(self, summary: String) -> Self {
        Self {
            summary: Some(summary),
            ..self
        }
    }

    fn with_effort(self, effort: Effort) -> Self {
        self.with_value("expansions", effort.expansions.to_string())
            .with_milliseconds("search_ms", effort.search_time)
            .with_milliseconds("total_ms", effort.total_time)
    }

    fn with_metres(self, key: &'static str, metres: f64) -> Self {
        self.with_value(key, format!("{metres:.3}"))
    }

    pub(crate) fn with_milliseconds(self, key: &'static str, time: Duration) -> Self {
        self.with_value(key, format!("{:.3}", time.as_secs_f64() * 1e3))
    }

    fn with_value(mut self, key: &'static str, value: String) -> Self {
        self.values.push((key, value));
        self
    }
}
