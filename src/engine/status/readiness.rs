//! The conditions under which the engine must not plan.

use super::diagnostic_status::DiagnosticStatus;
use super::diagnostics::Diagnostics;
use crate::config::{ConfigError, Level};
use crate::engine::inputs::tf_buffer::FrameError;
use crate::params::ParamSpec;

/// Why the engine cannot plan now.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NotReady {
    #[error("{0}")]
    BadSettings(String),
    #[error("waiting for a map on the topic {0}, or for map_file")]
    NoMap(String),
    #[error("{0}")]
    SensorTimeout(String),
    #[error("{0}")]
    SensorNeverHeard(String),
    #[error("{0}")]
    NoKeepoutMask(String),
    #[error(transparent)]
    Frame(#[from] FrameError),
}

impl NotReady {
    /// The status word for the diagnostics.
    pub fn status(&self) -> &'static str {
        match self {
            Self::BadSettings(_) => "bad_settings",
            Self::NoMap(_) => "waiting_for_map",
            Self::SensorTimeout(_) => "sensor_timeout",
            Self::SensorNeverHeard(_) => "waiting_for_sensor",
            Self::NoKeepoutMask(_) => "waiting_for_mask",
            Self::Frame(FrameError::Missing(_)) => "waiting_for_transform",
            Self::Frame(FrameError::Stale { .. }) => "stale_pose",
            Self::Frame(FrameError::Malformed(_)) => "bad_goal",
        }
    }

    pub fn to_status(&self, level: Level) -> DiagnosticStatus {
        DiagnosticStatus::new(level, self.status(), self)
    }

    /// Whether the cause may be only that a message has not arrived yet.
    pub fn may_arrive_soon(&self) -> bool {
        matches!(
            self,
            Self::NoMap(_)
                | Self::SensorNeverHeard(_)
                | Self::NoKeepoutMask(_)
                | Self::Frame(FrameError::Missing(_))
        )
    }
}

#[derive(Default)]
pub(crate) struct Readiness {
    /// The errors in the settings that the node started with, until they are resolved.
    pub config_errors: Vec<ConfigError>,
    /// The sensors and the keepout masks that the engine cannot plan without.
    pub missing_inputs: Vec<NotReady>,
}

impl Readiness {
    /// Removes the errors of the parameters that have now been set, and reports those that remain.
    pub fn resolve_errors(&mut self, parameters: &[String], diagnostics: &mut Diagnostics) {
        let names: Vec<&str> = self.config_errors.iter().map(status_name).collect();
        self.config_errors
            .retain(|error| !parameters.iter().any(|name| error.is_about(name)));
        for name in names {
            diagnostics.set(name, self.errors_status(name));
        }
        if let Err(reason) = self.check_settings() {
            diagnostics.set_and_log_change("planning", reason.to_status(Level::Error));
        }
    }

    /// If a value that affects safety was refused, the engine does not plan with its default.
    pub fn check_settings(&self) -> Result<(), NotReady> {
        let causes: Vec<String> = self
            .config_errors
            .iter()
            .filter(|error| error.affects_safety)
            .map(cause_and_remedy)
            .collect();
        if causes.is_empty() {
            Ok(())
        } else {
            Err(NotReady::BadSettings(causes.join("; ")))
        }
    }

    /// The first of the `missing_inputs`, if there is one.
    pub fn check_inputs(&self) -> Result<(), NotReady> {
        self.missing_inputs.first().cloned().map_or(Ok(()), Err)
    }

    /// Any error in the settings fails the lifecycle's `configure` transition. The exception is
    /// `map_file`, because a map can still come from the topic.
    pub fn check_configure_transition(&self) -> Result<(), String> {
        match self.joined_causes(|error| !error.is_about("map_file")) {
            Some(causes) => Err(causes),
            None => Ok(()),
        }
    }

    /// The diagnostic status for the errors that are reported under `name`.
    fn errors_status(&self, name: &str) -> DiagnosticStatus {
        match self.joined_causes(|error| status_name(error) == name) {
            Some(causes) if name == "parameters" => {
                DiagnosticStatus::new(Level::Error, "refused", causes)
            }
            Some(causes) => DiagnosticStatus::new(Level::Error, "bad_file", causes),
            None => DiagnosticStatus::ok("what was refused has been corrected"),
        }
    }

    /// The causes of the chosen errors as one text. `None` if no error is chosen.
    fn joined_causes(&self, is_chosen: impl Fn(&ConfigError) -> bool) -> Option<String> {
        let causes: Vec<&str> = self
            .config_errors
            .iter()
            .filter(|error| is_chosen(error))
            .map(|error| error.cause.as_str())
            .collect();
        (!causes.is_empty()).then(|| causes.join("; "))
    }
}

/// The name of the diagnostic status under which an error is reported.
fn status_name(error: &ConfigError) -> &'static str {
    ["map_file", "keepout_file", "zones_file"]
        .into_iter()
        .find(|file| error.is_about(file))
        .unwrap_or("parameters")
}

fn cause_and_remedy(error: &ConfigError) -> String {
    let cause = &error.cause;
    let needs_restart = |name: &str| ParamSpec::named(name).is_some_and(|spec| !spec.usage.live);
    match &error.parameter {
        Some(name) if !needs_restart(name) => {
            format!("{cause}; there is no path until {name} is set")
        }
        _ => format!("{cause}; there is no path until the node is started with that corrected"),
    }
}
