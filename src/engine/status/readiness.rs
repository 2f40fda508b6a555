//! What keeps the engine from planning.

use super::diagnostic_status::DiagnosticStatus;
use crate::config::ConfigError;
use crate::config::Level;
use crate::engine::inputs::tf_buffer::FrameError;
use crate::params::ParamSpec;

/// Why there is no search now.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum NotReady {
    #[error("{0}")]
    BadSettings(String),
    #[error("waiting for a map on the topic {0}, or for map_file")]
    NoMap(String),
    #[error("{0}")]
    SensorTimeout(String),
    #[error(transparent)]
    Frame(#[from] FrameError),
}

impl NotReady {
    pub fn status(&self) -> &'static str {
        match self {
            Self::BadSettings(_) => "bad_settings",
            Self::NoMap(_) => "waiting_for_map",
            Self::SensorTimeout(_) => "sensor_timeout",
            Self::Frame(FrameError::Missing(_)) => "waiting_for_transform",
            Self::Frame(FrameError::Stale { .. }) => "stale_pose",
            Self::Frame(FrameError::Malformed(_)) => "bad_goal",
        }
    }

    /// Whether what is missing may simply not have come yet.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::NoMap(_) | Self::Frame(FrameError::Missing(_)))
    }
}

#[derive(Default)]
pub(crate) struct Readiness {
    /// Those that have not been mended.
    pub refusals: Vec<ConfigError>,
    /// Why each sensor that has missed its `expected_update_rate` has.
    pub late_sensors: Vec<String>,
    /// Why TF does not place a keepout mask that has arrived.
    pub unplaced_mask: Option<FrameError>,
}

impl Readiness {
    pub fn mend(&mut self, parameters: &[String]) {
        self.refusals.retain(|refusal| {
            refusal
                .parameter
                .as_ref()
                .is_none_or(|name| !parameters.contains(name))
        });
    }

    /// A default is never used in place of a value that bears on safety.
    pub fn settings_allow_planning(&self) -> Result<(), NotReady> {
        let explain = |refusal: &ConfigError| match &refusal.parameter {
            Some(name)
                if ParamSpec::named(name)
                    .ok()
                    .is_none_or(|spec| spec.usage.live) =>
            {
                format!("{}; there is no path until {name} is set", refusal.cause)
            }
            _ => format!(
                "{}; there is no path until the node is started with that mended",
                refusal.cause
            ),
        };
        let causes: Vec<String> = self
            .refusals
            .iter()
            .filter(|r| r.bears_on_safety)
            .map(explain)
            .collect();
        if causes.is_empty() {
            Ok(())
        } else {
            Err(NotReady::BadSettings(causes.join("; ")))
        }
    }

    /// The robot is not planned for blind, or without zones that are known to exist.
    pub fn inputs_allow_planning(&self) -> Result<(), NotReady> {
        if !self.late_sensors.is_empty() {
            return Err(NotReady::SensorTimeout(self.late_sensors.join("; ")));
        }
        self.unplaced_mask
            .clone()
            .map_or(Ok(()), |cause| Err(cause.into()))
    }

    /// Under a lifecycle manager every refusal counts, except that of a map, which a topic can replace.
    pub fn allows_configuring(&self) -> Result<(), String> {
        self.causes(|parameter| parameter != Some("map_file"))
            .map_or(Ok(()), Err)
    }

    /// The part that tells of the refusal of a parameter.
    pub fn part_for(parameter: Option<&str>) -> &'static str {
        ["map_file", "keepout_file", "zones_file"]
            .into_iter()
            .find(|&file| parameter == Some(file))
            .unwrap_or("parameters")
    }

    pub fn report_on(&self, part: &str) -> DiagnosticStatus {
        let status = if part == "parameters" {
            "refused"
        } else {
            "bad_file"
        };
        match self.causes(|parameter| Self::part_for(parameter) == part) {
            Some(causes) => DiagnosticStatus::new(Level::Error, status, causes),
            None => DiagnosticStatus::ok("what was refused has been mended"),
        }
    }

    fn causes(&self, chosen: impl Fn(Option<&str>) -> bool) -> Option<String> {
        let refusals = self
            .refusals
            .iter()
            .filter(|refusal| chosen(refusal.parameter.as_deref()));
        refusals
            .map(|refusal| refusal.cause.clone())
            .reduce(|all, next| format!("{all}; {next}"))
    }
}
