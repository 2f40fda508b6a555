//! What the engine has to say about one of its parts.

use std::time::Duration;

use crate::config::Level;
use crate::planner::{Blocker, Effort, Plan, PlanError};

#[derive(Clone, Debug)]
pub struct DiagnosticStatus {
    pub level: Level,
    /// One word, for programs to match on.
    pub status: &'static str,
    pub message: String,
    pub values: Vec<(&'static str, String)>,
}

impl DiagnosticStatus {
    pub(crate) fn new(level: Level, status: &'static str, message: impl std::fmt::Display) -> Self {
        Self {
            level,
            status,
            message: message.to_string(),
            values: Vec::new(),
        }
    }

    pub(crate) fn ok(message: impl std::fmt::Display) -> Self {
        Self::new(Level::Info, "ok", message)
    }

    pub(crate) fn of_plan(plan: &Plan, effort: Effort) -> Self {
        let report = Self::new(
            if plan.goal_offset > 0.0 {
                Level::Warning
            } else {
                Level::Info
            },
            "ok",
            plan,
        );
        report
            .with_metres([
                ("unknown_length", plan.unknown_length),
                ("goal_offset", plan.goal_offset),
            ])
            .with_effort(effort)
    }

    pub(crate) fn of_failure(error: &PlanError, blocker: Option<&Blocker>, effort: Effort) -> Self {
        let mut report = Self::new(Level::Error, error.status(), error).with_effort(effort);
        let Some(Blocker {
            place,
            source,
            fits_radius,
            ..
        }) = blocker
        else {
            return report;
        };
        report.values.push(("blocker_source", source.clone()));
        report.with_metres([
            ("blocker_x", place.x),
            ("blocker_y", place.y),
            ("fits_radius", *fits_radius),
        ])
    }

    fn with_metres<const N: usize>(mut self, values: [(&'static str, f64); N]) -> Self {
        self.values
            .extend(values.map(|(key, metres)| (key, format!("{metres:.3}"))));
        self
    }

    fn with_effort(mut self, effort: Effort) -> Self {
        self.values
            .push(("expansions", effort.expansions.to_string()));
        self.with_time("search_ms", effort.search_time)
            .with_time("total_ms", effort.total_time)
    }

    pub(crate) fn with_time(mut self, key: &'static str, time: Duration) -> Self {
        self.values
            .push((key, format!("{:.3}", time.as_secs_f64() * 1e3)));
        self
    }
}
