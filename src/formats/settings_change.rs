//! Reads the maps that settings name, at the start and when parameters are set.

use super::{FileError, MapFile};
use crate::engine::{Level, Refusal, Settings};
use crate::params::{Params, Spec, Value};

const FILES: [&str; 2] = ["keepout_file", "map_file"];

impl Settings {
    /// At the start, a file that cannot be read is a refusal, and the rest goes on.
    #[must_use]
    pub fn with_files(mut self) -> Self {
        for name in FILES {
            if let Err(error) = self.load(name) {
                let cause = format!("{error}; {name} is not in force until it is set again");
                self.refusals.push(Refusal {
                    parameter: Some(name),
                    bears_on_safety: name != "map_file",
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
            let spec = Spec::named(name).map_err(|error| error.to_string())?;
            let value = value.clone().ok_or_else(|| format!("{name} must be {}", spec.rule))?;
            new.params.set(name, value).map_err(|error| error.to_string())?;
            if !spec.usage.live && new.params.get(name) != old.get(name) {
                return Err(format!("{name} can be set only when the node starts"));
            }
            new.given.push(spec.name);
        }
        // Setting the same file again reads it again.
        FILES.into_iter().try_for_each(|name| new.load(name)).map_err(|error| error.to_string())?;
        let warning = new.params.warning().filter(|&warning| old.warning() != Some(warning));
        new.notes.extend(warning.map(|warning| (Level::Warning, warning.into())));
        Ok(new)
    }

    /// Reads the file of `map_file` or `keepout_file`, if that was given and names one.
    pub(crate) fn load(&mut self, name: &'static str) -> Result<(), FileError> {
        let (file, map) = match name {
            "map_file" => (&self.params.node.map_file, &mut self.map),
            _ => (&self.params.node.keepout_file, &mut self.keepout),
        };
        if self.given.contains(&name) && !file.is_empty() {
            let loaded = MapFile::load(file)?;
            *map = Some(loaded.map);
            self.notes.extend(loaded.warnings.into_iter().map(|warning| (Level::Warning, warning)));
        }
        Ok(())
    }
}
