//! Settings that have been checked, with the files that they name read.

use std::sync::Arc;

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

    /// One error for each enabled layer that is not supported. The node must not plan without such
    /// a layer, because it could be the one that sees a cliff or a person.
    pub(crate) fn unsupported_layer_errors(&self) -> Vec<ConfigError> {
        let layers = self.params.parsed_layers().unsupported.iter();
        layers
            .map(|layer| ConfigError {
                parameter: None,
                affects_safety: true,
                cause: format!(
                    "the layer {name} has the plugin {:?}, which is not supported; correct the \
                     name, or set {name}.enabled to false to plan without the layer",
                    layer.class,
                    name = layer.name,
                ),
            })
            .collect()
    }

    /// An error if the node's costmap would have too many cells, or none. It does not concern a
    /// program with no ROS, whose costmap always has the size of its map.
    pub(crate) fn area_error(&self) -> Option<ConfigError> {
        let error = self.params.check_area().err()?;
        Some(ConfigError {
            parameter: None,
            affects_safety: true,
            cause: error.to_string(),
        })
    }

    pub(super) fn warn(&mut self, text: impl Into<String>) {
        self.notes.push((Level::Warning, text.into()));
    }
}
