//! The one sentence that tells a user of RViz what the planner is waiting for, what it has done, or
//! why there is no path.

use std::fmt::Display;

use crate::config::Level;
use crate::engine::engine::Engine;
use crate::engine::inputs::tf_buffer::FrameError;

/// A longer sentence is cut off. The log has all of it.
const MAX_CHARACTERS: usize = 330;

#[derive(Clone, PartialEq)]
pub(super) struct Status {
    pub level: Level,
    pub sentence: String,
}

impl Status {
    pub fn of(engine: &Engine) -> Self {
        Self::why_no_planning(engine).unwrap_or_else(|| Self::of_last_request(engine))
    }

    /// Makes a sentence of a clause from the log.
    fn new(level: Level, text: impl Display) -> Self {
        let text = text.to_string();
        let mut characters = text.chars();
        let first = characters.next().map(|first| first.to_ascii_uppercase());
        let mut sentence: String = first
            .into_iter()
            .chain(characters.by_ref().take(MAX_CHARACTERS))
            .collect();
        sentence += if characters.next().is_some() {
            "..."
        } else {
            "."
        };
        Self { level, sentence }
    }

    /// What the engine lacks, if it lacks anything.
    fn why_no_planning(engine: &Engine) -> Option<Self> {
        let context = &engine.context;
        if let Err(reason) = context.readiness.check_settings() {
            let text = format!("the planner cannot start: {reason}");
            return Some(Self::new(Level::Error, text));
        }
        let mut errors = context.readiness.config_errors.iter();
        if context.snapshot.is_none()
            && let Some(error) = errors.find(|error| error.is_about("map_file"))
        {
            let text = format!("there is no map: {}", error.cause);
            return Some(Self::new(Level::Error, text));
        }
        if let Err(reason) = context.ready_snapshot() {
            return Some(Self::new(Level::Warning, reason));
        }
        if !engine.is_active() {
            let text = "waiting for Nav2's lifecycle manager to activate the planner";
            return Some(Self::new(Level::Warning, text));
        }
        if engine.effects.shown.start.is_some() {
            return None;
        }
        let text = match context.tf_buffer.robot().err()? {
            FrameError::Missing(_) if context.tf_buffer.would_use_initial_pose() => {
                "waiting for the robot's pose; with no robot, set a start with 2D Pose Estimate"
                    .to_string()
            }
            error => format!("waiting for the robot's pose: {error}"),
        };
        Some(Self::new(Level::Warning, text))
    }

    fn of_last_request(engine: &Engine) -> Self {
        if engine.active_goal.awaits_first_result() {
            return Self::new(Level::Info, "searching for a path");
        }
        let diagnostics = &engine.effects.diagnostics;
        let is_for_action = engine.effects.is_showing_action && !engine.active_goal.has_goal();
        let last = diagnostics.get(if is_for_action { "actions" } else { "goal" });
        let Some(last) = last.filter(|last| last.status != "idle") else {
            return Self::new(Level::Info, "ready for a goal");
        };
        match (&last.summary, last.status) {
            (Some(summary), _) => Self::new(last.level, summary),
            (None, "reached") if last.level == Level::Info => {
                Self::new(last.level, "the robot has reached its goal")
            }
            (None, "cancelled") => Self::new(last.level, "the goal was cancelled"),
            (None, _) => Self::new(last.level, &last.message),
        }
    }
}
