//! Reads the map, the keepout mask and the zones that the settings name.

use std::sync::Arc;

use super::{ConfigError, Settings};
use crate::formats::{FileError, MapFile, read_zones};
use crate::grid::OccupancyMap;
use crate::params::Value;

/// The parameters that name a file.
pub(super) const FILE_PARAMETERS: [&str; 3] = ["keepout_file", "zones_file", "map_file"];

impl Settings {
    /// Reads the files for a node that is starting. A file that cannot be read is recorded as an
    /// error, and the others are still read.
    #[must_use]
    pub fn with_files(mut self) -> Self {
        for name in FILE_PARAMETERS {
            if let Err(error) = self.load_file(name) {
                self.errors.push(ConfigError {
                    parameter: Some(name.into()),
                    affects_safety: name != "map_file",
                    cause: format!("{error}; {name} is not in force until it is set again"),
                });
            }
        }
        self
    }

    /// Reads `keepout_file` and `zones_file`, for a program that gets its map in another way.
    pub(crate) fn load_keepout_and_zones(&mut self) -> Result<(), FileError> {
        self.load_file("keepout_file")?;
        self.load_file("zones_file")
    }

    /// Reads the file of one of `FILE_PARAMETERS`, if that parameter was given and is not empty.
    pub(super) fn load_file(&mut self, parameter: &str) -> Result<(), FileError> {
        let Some(Value::Text(file)) = self.params.get(parameter) else {
            return Ok(());
        };
        if file.is_empty() || !self.was_given(parameter) {
            return Ok(());
        }
        match parameter {
            "zones_file" => self.zones = read_zones(file.as_ref())?,
            "keepout_file" => self.keepout = Some(self.load_map(&file)?),
            _ => self.map = Some(self.load_map(&file)?),
        }
        Ok(())
    }

    fn load_map(&mut self, file: &str) -> Result<Arc<OccupancyMap>, FileError> {
        let loaded = MapFile::load(file)?;
        for warning in loaded.warnings {
            self.warn(warning);
        }
        Ok(Arc::new(loaded.map))
    }
}
