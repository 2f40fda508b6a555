//! The settings of the Nav2 planner plugin, from the parameters under its planner id.
//!
//! Those may be our own parameters, or keys that one of Nav2's planners has left there. Nav2's keys
//! are imported as the node imports them from a file, and our own then override the result. That
//! happens only at the start. A later change sets exactly the parameters that it names.

use std::collections::BTreeSet;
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

/// Nav2's planners have these keys too, and accept any number for them. So at the start, a number
/// that is out of our range is not refused, but replaced by the nearest one that is allowed.
const KEYS_SHARED_WITH_NAV2: [&str; 7] = [
    "tolerance",
    "cost_travel_multiplier",
    "max_planning_time",
    "reverse_penalty",
    "non_straight_penalty",
    "change_penalty",
    "rotation_penalty",
];
/// The keys of Nav2's that are imported under another name, each with our parameter for it.
const RENAMED_KEYS: [(&str, &str); 8] = [
    ("motion_model_for_search", "motion_model and allow_reverse"),
    (
        "lattice_filepath",
        "motion_model and minimum_turning_radius",
    ),
    ("allow_reverse_expansion", "allow_reverse"),
    ("smooth_path", "smooth"),
    ("how_many_corners", "connectivity"),
    ("cost_penalty", "cost_travel_multiplier"),
    ("w_traversal_cost", "cost_travel_multiplier"),
    ("w_euc_cost", "cost_travel_multiplier"),
];
/// Files for one of Smac's planners often keep a key of another, which Nav2 then ignores. Each of
/// these names is also one of ours, and is listed with the key that supersedes it.
const SUPERSEDED_KEYS: [(&str, &str); 2] = [
    ("cost_travel_multiplier", "cost_penalty"),
    ("minimum_turning_radius", "lattice_filepath"),
];
/// Under a planner id these would have no effect, and the robot could be larger than is planned for.
const SIZE_KEYS: [&str; 3] = ["robot_radius", "footprint", "footprint_padding"];

/// Checked settings, with the files that they name read.
#[derive(Clone)]
pub struct PluginSettings {
    id: String,
    given: PlannerKeys,
    /// Those of the keys given at the start that have an effect.
    pub(super) used_keys: BTreeSet<String>,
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
        let mut reader = SettingsReader::for_node(None, "planner_server");
        reader.settings.params = self.params.clone();
        // Only the files of parameters that count as given are read.
        reader.settings.given = vec!["keepout_file".into(), "zones_file".into()];
        for (key, yaml) in &changes {
            let is_same_nav2_key =
                plugin_parameter(key).is_none() && self.given.get(key) == Some(yaml);
            if key != "plugin" && !is_same_nav2_key {
                reader.change_planner_key(&self.id, key, yaml);
            }
        }
        let mut given = self.given.clone();
        given.extend(changes);
        Self::from_reader(&self.id, given, self.used_keys.clone(), reader).map(Some)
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
        let used_keys = reader.add_planner_keys(id, &given);
        Self::from_reader(id, given, used_keys, reader)
    }

    fn from_reader(
        id: &str,
        given: PlannerKeys,
        used_keys: BTreeSet<String>,
        reader: SettingsReader,
    ) -> Result<Self, String> {
        let mut settings = reader.finish();
        if let Some(causes) = settings.error_causes() {
            return Err(causes);
        }
        settings
            .load_keepout_and_zones()
            .map_err(|error| format!("{id}: {error}"))?;
        Ok(Self {
            id: id.into(),
            given,
            used_keys,
            params: settings.params,
            keepout: settings.keepout,
            zones: settings.zones,
            notes: settings.notes,
        })
    }
}

impl SettingsReader {
    /// Returns the keys that have an effect.
    fn add_planner_keys(&mut self, id: &str, keys: &PlannerKeys) -> BTreeSet<String> {
        let replaced = replaced_planner(keys);
        let mut server = NodeSection::default();
        for (key, yaml) in keys {
            server.values.insert(format!("{id}.{key}"), yaml.clone());
        }
        let class = replaced.unwrap_or_default();
        server.values.insert(format!("{id}.plugin"), class.into());
        if replaced.is_some() {
            let text = format!(
                "{id}: the keys are read as those of {class}, with its defaults for missing ones"
            );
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
        // None of Nav2's planners has `motion_model`, so beside it our other names are meant too.
        let is_own_section = keys.contains_key("motion_model");
        let superseding_key = |key: &str| {
            let (_, other) = SUPERSEDED_KEYS.into_iter().find(|&(name, _)| name == key)?;
            (!is_own_section && keys.contains_key(other) && was_imported(other)).then_some(other)
        };
        let mut used_keys = BTreeSet::new();
        for (key, yaml) in keys {
            if let Some(other) = superseding_key(key) {
                self.settings.warn(format!(
                    "{id}: as in Nav2, {key} is ignored beside {other}; to use it, set motion_model \
                     too"
                ));
            } else if was_imported(key) {
                used_keys.insert(key.clone());
            } else if key != "plugin" {
                self.add_planner_key(id, key, yaml);
                used_keys.extend(plugin_parameter(key).map(|_| key.clone()));
            }
        }
        // Only keys that the user wrote count as given. Otherwise an imported default would hide the
        // error for a misspelling of its name.
        self.settings.given.retain(|name| keys.contains_key(name));
        used_keys
    }

    /// A key that is imported under another name is refused. Accepting it would change parameters
    /// of ours that the server would go on showing with their old values.
    fn change_planner_key(&mut self, id: &str, key: &str, yaml: &Yaml) {
        match RENAMED_KEYS.into_iter().find(|&(name, _)| name == key) {
            Some((_, own_names)) => {
                let cause = format!("{key} is read only at the start; set {own_names} instead");
                self.refuse(id, None, true, cause);
            }
            None if plugin_parameter(key).is_some() => {
                self.add_value(id, key, yaml, IfUnknown::Error);
            }
            None => self.report_other_planner_key(id, key, yaml),
        }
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
            _ if ParamSpec::named(key).is_some() => self.settings.warn(format!(
                "{id}: {key} is a parameter of the node, and has no effect on the plugin"
            )),
            Some(KeySupport::Taken | KeySupport::NoEffect(_)) => {}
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
