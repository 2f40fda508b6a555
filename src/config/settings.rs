//! Settings that have been checked, with the files that they name read.

use std::sync::Arc;

use super::messages::unsupported_layer_effect;
use super::{ConfigError, Level};
use crate::costmap::Zones;
use crate::grid::OccupancyMap;
use crate::params::Params;

/// A whole set of parameters, ready for the engine to take at once.
#[derive(Default)]
pub struct Settings {
    pub(crate) params: Params,
    /// The parameters that were given a value, whether or not it is a new one.
    pub(crate) given: Vec<String>,
    /// The map in `map_file`, if that was given.
    pub(crate) map: Option<Arc<OccupancyMap>>,
    /// The mask in `keepout_file`. If that was given as empty, `None` removes the old mask.
    pub(crate) keepout: Option<Arc<OccupancyMap>>,
    /// The zones in `zones_file`. They replace the old zones only if that was given.
    pub(crate) zones: Zones,
    /// Lines for the log.
    pub(crate) notes: Vec<(Level, String)>,
    /// The values that were refused at the start. A running node refuses a bad change as a whole,
    /// so its settings have none.
    pub(crate) errors: Vec<ConfigError>,
    /// What the settings ask for that is not supported. The level is `Error` if the robot could hit
    /// something as a result.
    pub(crate) unsupported: Vec<(Level, String)>,
}

impl From<Params> for Settings {
    fn from(params: Params) -> Self {
        Self {
            unsupported: unsupported_layers(&params),
            params,
            ..Self::default()
        }
    }
}

impl Settings {
    pub(crate) fn was_given(&self, parameter: &str) -> bool {
        self.given.iter().any(|name| name == parameter)
    }

    /// The causes of all the errors in one line. `None` if there are none.
    pub(crate) fn error_causes(&self) -> Option<String> {
        let causes: Vec<&str> = self.errors.iter().map(|error| &*error.cause).collect();
        (!causes.is_empty()).then(|| causes.join("; "))
    }

    /// Why the node must not plan, although it has accepted each single value.
    ///
    /// - Something that bears on safety is not supported, such as a layer that may see a cliff.
    /// - The costmap would have a size that is not allowed.
    /// - ROS would not accept the name of a topic or a frame.
    pub(crate) fn node_errors(&self) -> Vec<ConfigError> {
        let unsafe_omissions = self
            .unsupported
            .iter()
            .filter(|(level, _)| *level == Level::Error)
            .map(|(_, text)| text.clone());
        let area_error = self.params.check_area().err();
        unsafe_omissions
            .chain(area_error.map(|error| error.to_string()))
            .chain(self.params.topic_or_frame_error())
            .map(|cause| ConfigError {
                parameter: None,
                affects_safety: true,
                cause,
            })
            .collect()
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.notes.push((Level::Warning, text.into()));
    }
}

/// An entry of `Settings::unsupported` for each enabled layer that is not supported.
pub(super) fn unsupported_layers(params: &Params) -> Vec<(Level, String)> {
    let layers = params.parsed_layers().unsupported.iter();
    layers
        .map(|layer| {
            let text = format!(
                "{}.plugin is {:?}, which is not supported, so {}",
                layer.name,
                layer.class,
                unsupported_layer_effect(&layer.name)
            );
            (Level::Error, text)
        })
        .collect()
}
