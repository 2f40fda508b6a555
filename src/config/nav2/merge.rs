//! Merges an imported Nav2 file into the settings. The node's own parameters take precedence.

use std::path::Path;

use serde_yaml::Value as Yaml;

use super::import::Import;
use super::support::{Finding, KeySupport};
use crate::config::loader::{IfUnknown, SettingsReader};
use crate::config::scoped_values::ScopedValue;
use crate::config::{Level, ros_yaml};
use crate::params::{ParamSpec, Rule};

/// The flat parameters that the node was given itself, whether or not their values were accepted.
struct OwnParameters(Vec<String>);

impl OwnParameters {
    fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|own| own == name)
    }

    fn overrides_flat(&self, name: &str) -> bool {
        // These own parameters would have no effect if the file's value were taken.
        let is_overridden_by_another = match name {
            "footprint" => self.contains("robot_radius"),
            "reverse_as_last_resort" => self.contains("allow_reverse"),
            _ => false,
        };
        self.contains(name) || is_overridden_by_another
    }

    /// A flat parameter also overrides the same key of every layer, planner id and laser.
    fn overrides_scoped(&self, name: &str, import: &Import) -> bool {
        let Some((scope, key)) = name.rsplit_once('.') else {
            return false;
        };
        let is_nested_layer = import
            .costmap
            .values
            .contains_key(&format!("{scope}.plugin"));
        let is_layer_or_planner_id = !scope.contains('.') || is_nested_layer;
        let is_laser = import.lasers.iter().any(|laser| laser.name == scope);
        // These flat lists do not replace the lists of a layer.
        let is_list = ["observation_sources", "plugins"].contains(&key);
        self.contains(key) && !is_list && (is_layer_or_planner_id || is_laser)
    }
}

impl SettingsReader {
    /// Returns `None` if `nav2_params_file` is not set, or the file cannot be read.
    pub(in crate::config) fn merge_nav2_file(&mut self) -> Option<Import> {
        let file = self.settings.params.node().nav2_params_file.clone();
        if file.is_empty() {
            return None;
        }
        let mut import = Import::read(Path::new(&file), self.namespace.as_deref())
            .inspect_err(|cause| self.refuse_source(&file, cause))
            .ok()?;
        if !import.has_costmap_section {
            self.settings.warn(format!(
                "{file}: it has no section global_costmap/global_costmap, so Nav2's defaults \
                 hold: a radius of 0.1 m, and no sensors"
            ));
        }
        self.settings.params.set_nav2_sources(import.source_names());
        let own = self.own_parameters();
        self.merge_flat_values(&file, &import, &own);
        self.merge_scoped_values(&file, &import, &own);
        for cause in &import.plugin_errors {
            self.refuse_source(&file, cause);
        }
        self.settings.notes.append(&mut import.plugin_notes);
        import.is_motion_model_overridden = own.contains("motion_model");
        if !import.is_motion_model_overridden {
            for cause in &import.lattice_errors {
                self.refuse(&file, Some("motion_model"), true, cause);
            }
        }
        Some(import)
    }

    fn own_parameters(&self) -> OwnParameters {
        let errors = self.settings.errors.iter().chain(&self.misspellings);
        let refused = errors.filter_map(|error| error.parameter.as_ref());
        OwnParameters(refused.chain(&self.settings.given).cloned().collect())
    }

    fn merge_flat_values(&mut self, file: &str, import: &Import, own: &OwnParameters) {
        let mut taken = Vec::new();
        let mut overridden = Vec::new();
        for (&name, yaml) in &import.flat {
            if own.overrides_flat(name) {
                overridden.push(name.to_string());
                continue;
            }
            let limit = ParamSpec::named(name)
                .and_then(|spec| self.clamp_nav2_number(file, name, spec.rule, yaml));
            let yaml = limit.map_or_else(|| yaml.clone(), Yaml::from);
            self.add_value(file, name, &yaml, IfUnknown::Error);
            if let Some(value) = self.settings.params.get(name) {
                taken.push(format!("{name}={value}"));
            }
        }
        self.log_list(file, "taken", &taken);
        self.log_list(file, "overruled by this node's own", &overridden);
    }

    fn merge_scoped_values(&mut self, file: &str, import: &Import, own: &OwnParameters) {
        let mut values = import.scoped.clone();
        values.retain(|name, _| !own.overrides_scoped(name, import));
        // The node's own `scan_topics` disables the file's lasers that it does not list.
        if own.contains("scan_topics") {
            let topics = &self.settings.params.sensors().scan_topics;
            for laser in &import.lasers {
                if !topics.contains(&laser.topic) {
                    values.insert(format!("{}.enabled", laser.name), false.into());
                }
            }
        }
        for (name, yaml) in values {
            self.scoped_values.entry(name).or_insert(ScopedValue {
                yaml,
                source: file.into(),
                if_unknown: IfUnknown::Store,
            });
        }
    }

    /// Nav2 accepts numbers that are outside our ranges. For most parameters, the nearer limit has
    /// the same effect or a safer one, so this warns and returns that limit. It returns `None` if
    /// the value is within range, or if it has to be refused.
    pub(in crate::config) fn clamp_nav2_number(
        &mut self,
        file: &str,
        name: &str,
        rule: Rule,
        yaml: &Yaml,
    ) -> Option<f64> {
        let given = ros_yaml::to_value_for(rule, yaml);
        let limit = rule.nearest_limit(&given)?;
        let is_safe = match name {
            "robot_radius"
            | "inflation_radius"
            | "cost_scaling_factor"
            | "minimum_turning_radius" => false,
            // A negative padding may be raised to 0, but a huge one must not be lowered.
            "footprint_padding" => limit == 0.0,
            _ => true,
        };
        if !is_safe {
            return None;
        }
        self.settings.warn(format!(
            "{file}: {name} is {given}, which is read as {limit}"
        ));
        Some(limit)
    }

    /// Logs the keys that have no effect, and records those that are not supported.
    pub(in crate::config) fn report_findings(&mut self, findings: &[Finding]) {
        let file = self.settings.params.node().nav2_params_file.clone();
        let mut without_effect = Vec::new();
        for Finding { key, support } in findings {
            match support {
                KeySupport::Taken => {}
                KeySupport::NoEffect(_) => without_effect.push(key.clone()),
                KeySupport::Unsupported(level, effect) => {
                    let text = format!("{file}: {key} is not supported: {effect}");
                    self.settings.unsupported.push((*level, text));
                }
            }
        }
        self.log_list(&file, "no counterpart here, and no effect", &without_effect);
    }

    fn log_list(&mut self, file: &str, title: &str, items: &[String]) {
        if !items.is_empty() {
            let text = format!("{file}: {title}: {}", items.join(", "));
            self.settings.notes.push((Level::Info, text));
        }
    }
}
