//! Reads the maps and zones that settings name, at the start and when parameters are set.

use crate::config::{ConfigError, Level, Settings};
use crate::formats::{FileError, MapFile, read_zones};
use crate::params::{Params, Value};

const FILES: [&str; 3] = ["keepout_file", "zones_file", "map_file"];

impl Settings {
    /// At the start, a file that cannot be read is a refusal, and the rest goes on.
    #[must_use]
    pub fn with_files(mut self) -> Self {
        for name in FILES {
            if let Err(error) = self.load(name) {
                let cause = format!("{error}; {name} is not in force until it is set again");
                self.errors.push(ConfigError {
                    parameter: Some(name.into()),
                    affects_safety: name != "map_file",
                    cause,
                });
            }
        }
        self
    }

    /// A running node's next settings. A value is missing if it has a type that no parameter has.
    ///
    /// # Errors
    /// The cause, if any one of the changes is refused.
    pub fn changed(old: &Params, changes: &[(String, Option<Value>)]) -> Result<Self, String> {
        let mut new = Self::from(old.clone());
        for (name, value) in changes {
            let known = old.rule_of(name);
            let allowed = known.map_or("a value of a parameter".to_string(), |(rule, _)| {
                rule.to_string()
            });
            let value = value
                .clone()
                .ok_or_else(|| format!("{name} must be {allowed}"))?;
            new.params
                .assign(name, value)
                .map_err(|error| error.to_string())?;
            match known {
                Some((_, usage)) if !usage.live && new.params.get(name) != old.get(name) => {
                    return Err(format!("{name} can be set only when the node starts"));
                }
                // The topics and layers were made without what was refused, so that takes a restart.
                Some((_, usage)) => new
                    .given
                    .extend(usage.live.then(|| old.own_name(name).into())),
                None => new.notes.push((
                    Level::Warning,
                    format!("{name} is stored, but has no effect here"),
                )),
            }
        }
        new.params
            .check_steering()
            .map_err(|error| error.to_string())?;
        // Setting the same file again reads it again.
        FILES
            .into_iter()
            .try_for_each(|name| new.load(name))
            .map_err(|error| error.to_string())?;
        let warning = new
            .params
            .warning()
            .filter(|&warning| old.warning() != Some(warning));
        new.notes
            .extend(warning.map(|warning| (Level::Warning, warning.into())));
        Ok(new)
    }

    /// Reads the file of one of `FILES`, if that was given and names one.
    pub(crate) fn load(&mut self, name: &'static str) -> Result<(), FileError> {
        let Some(Value::Text(file)) = self.params.get(name) else {
            return Ok(());
        };
        if file.is_empty() || self.given.iter().all(|given| given != name) {
            return Ok(());
        } else if name == "zones_file" {
            return read_zones(file.as_ref()).map(|zones| self.zones = zones);
        }
        let loaded = MapFile::load(file)?;
        *(if name == "map_file" {
            &mut self.map
        } else {
            &mut self.keepout
        }) = Some(loaded.map.into());
        self.notes.extend(
            loaded
                .warnings
                .into_iter()
                .map(|warning| (Level::Warning, warning)),
        );
        Ok(())
    }
}
