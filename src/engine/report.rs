//! What the engine has to say about one of its parts.

use std::time::Duration;

use crate::planner::{Effort, Plan, PlanError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Info,
    Warning,
    Error,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub level: Level,
    /// One word, for programs to match on.
    pub status: &'static str,
    pub message: String,
    pub values: Vec<(&'static str, String)>,
}

impl Report {
    pub(super) fn new(level: Level, status: &'static str, message: impl std::fmt::Display) -> Self {
        Self { level, status, message: message.to_string(), values: Vec::new() }
    }

    pub(super) fn ok(message: impl std::fmt::Display) -> Self {
        Self::new(Level::Info, "ok", message)
    }

    pub(super) fn of_plan(outcome: Result<&Plan, &PlanError>, effort: Effort) -> Self {
        let mut report = match outcome {
            Ok(plan) if plan.goal_offset > 0.0 => Self::new(Level::Warning, "ok", plan),
            Ok(plan) => Self::ok(plan),
            Err(error) => Self::new(Level::Error, error.status(), error),
        };
        report.values.push(("expansions", effort.expansions.to_string()));
        let lengths = outcome
            .iter()
            .flat_map(|plan| [("unknown_length", plan.unknown_length), ("goal_offset", plan.goal_offset)]);
        report.values.extend(lengths.map(|(key, metres)| (key, format!("{metres:.3}"))));
        report.with_time("search_ms", effort.search_time).with_time("total_ms", effort.total_time)
    }

    pub(super) fn with_time(mut self, key: &'static str, time: Duration) -> Self {
        self.values.push((key, format!("{:.3}", time.as_secs_f64() * 1e3)));
        self
    }
}
