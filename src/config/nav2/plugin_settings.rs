//! The settings of the Nav2 planner plugin, from the parameters under its planner id.
//!
//! Those may be our own parameters, or keys that one of Nav2's planners has left there. Nav2's keys
//! are imported as the node imports them from a file, and our own then override the result.

use std::sync::Arc;

use serde_yaml::Value as Yaml;

use super::known_keys::planner_key_support;
use super::node_section::NodeSection;
use super::planners::import_planner;
use super::replaced_planner::{PlannerKeys, replaced_planner};
use super::support::KeySupport;
use crate::config::loader::{IfUnknown, SettingsReader};
use crate::config::{Level, ros_yaml};
use crate::costmap::Zones;
use crate::grid::OccupancyMap;
use crate::params::{ParamSpec, Params, Value};

/// Nav2's planners have these keys too, and accept any number for them. So a number that is out of
/// our range is not refused, but replaced by the nearest one that is allowed.
const KEYS_SHARED_WITH_NAV2: [&str; 7] = [
    "tolerance",
    "cost_travel_multiplier",
    "max_planning_time",
    "reverse_penalty",
    "non_straight_penalty",
    "change_penalty",
    "rotation_penalty",
];
/// Under a planner id these would have no effect, and the robot could be larger than is planned for.
const SIZE_KEYS: [&str; 3] = ["robot_radius", "footprint", "footprint_padding"];

/// Checked settings, with the files that they name read.
#[derive(Clone)]
pub struct PluginSettings {
    id: String,
    given: PlannerKeys,
    /// The robot's size is not among them, because it comes from Nav2's costmap.
    pub(crate) params: Params,
    pub(crate) keepout: Option<Arc<OccupancyMap>>,
    pub(crate) zones: Zones,
    /// Lines for the log.
    pub(crate) notes: Vec<(Level, String)>,
}

/// A parameter that the plugin declares on the planner server.
pub struct Declaration {
    /// The name, with the planner id in front.
    pub name: String,
    /// The value that is in force.
    pub value: Value,
    /// The text for `ros2 param describe`.
    pub description: &'static str,
}

impl PluginSettings {
    /// Reads the parameters of the planner server whose names begin with `id` and a dot. Of two
    /// values for one name, the later one holds.
    ///
    /// # Errors
    /// The causes, if any value is refused or a file cannot be read.
    pub fn read(id: &str, parameters: &[(String, Value)]) -> Result<Self, String> {
        Self::from_keys(id, keys_under(id, parameters))
    }

    /// The settings after some parameters of the server have been set. `None` if none of them is
    /// under the planner id. The files are read again.
    ///
    /// # Errors
    /// The causes, if any of the changes is refused.
    pub fn changed(&self, parameters: &[(String, Value)]) -> Result<Option<Self>, String> {
        let changes = keys_under(&self.id, parameters);
        if changes.is_empty() {
            return Ok(None);
        }
        let mut given = self.given.clone();
        given.extend(changes);
        let mut new = Self::from_keys(&self.id, given)?;
        new.notes.retain(|(level, _)| *level != Level::Info);
        Ok(Some(new))
    }

    /// All of our own parameters, and the other keys that were given.
    pub fn declarations(&self) -> Vec<Declaration> {
        let own = ParamSpec::of_plugin()
            .filter_map(|spec| Some((spec.name, self.params.get(spec.name)?, spec.description)));
        let others = self
            .given
            .iter()
            .filter(|(key, _)| plugin_parameter(key).is_none())
            .map(|(key, yaml)| (key.as_str(), ros_yaml::to_value(yaml), ""));
        own.chain(others)
            .map(|(key, value, description)| Declaration {
                name: format!("{}.{key}", self.id),
                value,
                description,
            })
            .collect()
    }

    pub(super) fn from_keys(id: &str, given: PlannerKeys) -> Result<Self, String> {
        let mut reader = SettingsReader::for_node(None, "planner_server");
        reader.add_planner_keys(id, &given);
        let settings = reader.finish().with_files();
        if let Some(causes) = settings.error_causes() {
            return Err(causes);
        }
        Ok(Self {
            id: id.into(),
            given,
            params: settings.params,
            keepout: settings.keepout,
            zones: settings.zones,
            notes: settings.notes,
        })
    }
}

impl SettingsReader {
    fn add_planner_keys(&mut self, id: &str, keys: &PlannerKeys) {
        let replaced = replaced_planner(keys);
        let mut server = NodeSection::default();
        for (key, yaml) in keys {
            server.values.insert(format!("{id}.{key}"), yaml.clone());
        }
        let class = replaced.unwrap_or_default();
        server.values.insert(format!("{id}.plugin"), class.into());
        if replaced.is_some() {
            let text = format!("{id}: the keys that {class} has left are read with its defaults");
            self.settings.notes.push((Level::Info, text));
        }

        let mut lattice_errors = Vec::new();
        for (name, yaml) in import_planner(&mut server, id, &mut lattice_errors) {
            self.add_planner_key(id, name, &yaml);
        }
        for cause in lattice_errors {
            self.refuse(id, Some("motion_model"), true, cause);
        }
        let was_imported = |key: &str| server.taken.contains(&format!("{id}.{key}"));
        // Files for one of Smac's planners often keep a key of another, which must stay unused.
        let is_left_over = |key: &str| match key {
            "cost_travel_multiplier" => {
                keys.contains_key("cost_penalty") && was_imported("cost_penalty")
            }
            "minimum_turning_radius" => {
                was_imported("lattice_filepath") && !keys.contains_key("motion_model")
            }
            _ => key == "plugin",
        };
        for (key, yaml) in keys {
            if !was_imported(key) && !is_left_over(key) {
                self.add_planner_key(id, key, yaml);
            }
        }
        // An imported default must not excuse a misspelling of its name.
        self.settings.given.retain(|name| keys.contains_key(name));
    }

    fn add_planner_key(&mut self, id: &str, key: &str, yaml: &Yaml) {
        let Some(spec) = plugin_parameter(key) else {
            return self.report_other_planner_key(id, key, yaml);
        };
        let mut yaml = yaml.clone();
        if KEYS_SHARED_WITH_NAV2.contains(&key)
            && let Some(limit) = self.clamp_nav2_number(id, key, spec.rule, &yaml)
        {
            yaml = limit.into();
        }
        self.add_value(id, key, &yaml, IfUnknown::Error);
    }

    /// Reports a key that is neither a parameter of the plugin nor imported.
    fn report_other_planner_key(&mut self, id: &str, key: &str, yaml: &Yaml) {
        if SIZE_KEYS.contains(&key) {
            let cause = format!("{key} has no effect here; set it on the global costmap instead");
            return self.refuse(id, None, true, cause);
        }
        match planner_key_support(key, yaml) {
            Some(KeySupport::Unsupported(_, effect)) => {
                self.settings
                    .warn(format!("{id}: {key} is not supported: {effect}"));
            }
            Some(KeySupport::Taken | KeySupport::NoEffect(_)) => {}
            None if ParamSpec::named(key).is_some() => self.settings.warn(format!(
                "{id}: {key} is a parameter of the node, and has no effect on the plugin"
            )),
            None => self.report_unknown_name(id, key, IfUnknown::Warning),
        }
    }
}

fn plugin_parameter(key: &str) -> Option<&'static ParamSpec> {
    ParamSpec::of_plugin().find(|spec| spec.name == key)
}

fn keys_under(id: &str, parameters: &[(String, Value)]) -> PlannerKeys {
    let prefix = format!("{id}.");
    let own = parameters.iter().filter_map(|(name, value)| {
        let key = name.strip_prefix(&prefix)?;
        Some((key.to_string(), ros_yaml::to_yaml(value)))
    });
    own.collect()
}
