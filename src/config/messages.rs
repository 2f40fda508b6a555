//! What the user is told about settings: notes with a log level, and errors.

/// The end of each message about a layer that is not supported.
pub(super) fn unsupported_layer_effect(layer: &str) -> String {
    format!(
        "there is no path while it is enabled; to disable its layer, set {layer}.enabled to false, \
         or to keep the layer, use the Nav2 plugin"
    )
}

/// How serious a log line or a diagnostic status is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Normal operation.
    Info,
    /// Something the user should look at.
    Warning,
    /// Something has failed or was refused.
    Error,
}

/// A setting, or a whole file of them, that could not be used at the start.
#[derive(Clone, Debug)]
pub(crate) struct ConfigError {
    /// Setting this parameter resolves the error. `None` if only a restart can, as for a whole
    /// file.
    pub parameter: Option<String>,
    pub affects_safety: bool,
    pub cause: String,
}

impl ConfigError {
    pub fn is_about(&self, parameter: &str) -> bool {
        self.parameter.as_deref() == Some(parameter)
    }
}
