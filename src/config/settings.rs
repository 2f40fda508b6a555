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
    /// What `map_file` holds, if it was given.
    pub(crate) map: Option<Arc<OccupancyMap>>,
    /// What `keepout_file` holds. It counts only if that was given.
    pub(crate) keepout: Option<Arc<OccupancyMap>>,
    /// The same for `zones_file`.
    pub(crate) zones: Zones,
    pub(crate) notes: Vec<(Level, String)>,
    /// Only at the start. Later, a refused change is no change.
    pub(crate) errors: Vec<ConfigError>,
    /// What the settings ask for and is not done. It is an error where the robot could hit something.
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

    /// As if `keepout_file` had been set to a file with this mask.
    #[must_use]
    pub fn with_keepout(mut self, mask: OccupancyMap) -> Self {
        self.given.push("keepout_file".into());
        Self {
            keepout: Some(Arc::new(mask)),
            ..self
        }
    }
}
