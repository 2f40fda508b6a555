//! Checks and applies the values of scoped parameters, such as `camera.topic`.
//!
//! This is the last step of loading, because which scoped parameters exist is known only after all
//! the lists of layers and sources have been read.

use serde_yaml::Value as Yaml;

use super::loader::{IfUnknown, SettingsReader};
use super::misspellings::intended_safety_parameter;
use super::ros_yaml::to_value;
use crate::params::{ParamError, Params, Value};

/// A value that was given for a name with a dot.
pub(super) struct ScopedValue {
    pub yaml: Yaml,
    /// Where the value came from, for messages.
    pub source: String,
    pub if_unknown: IfUnknown,
}

impl SettingsReader {
    pub(super) fn apply_scoped_values(&mut self) {
        let given = std::mem::take(&mut self.scoped_values);
        // Storing all the values in a copy shows which names exist and which values are allowed.
        let mut trial = self.settings.params.clone();
        trial.store_scoped(
            given
                .iter()
                .map(|(name, value)| (name.clone(), to_value(&value.yaml))),
        );
        let mut to_store = Vec::new();
        for (name, value) in given {
            if let Some(value) = self.check_scoped_value(&name, &value, &trial) {
                to_store.push((name, value));
            }
        }
        self.settings.params.store_scoped(to_store);

        if let Err(error @ ParamError::Unfit { name, .. }) = self.settings.params.check_steering() {
            self.refuse("the robot's shape", Some(name), true, error);
        }
    }

    /// Reports what is wrong with a value, if anything. Returns the value if it should be stored.
    fn check_scoped_value(
        &mut self,
        name: &str,
        given: &ScopedValue,
        trial: &Params,
    ) -> Option<Value> {
        let is_from_nav2_file = given.if_unknown == IfUnknown::Store;
        let Some((rule, usage)) = trial.rule_of(name) else {
            if is_from_nav2_file {
                return Some(to_value(&given.yaml));
            }
            self.report_unknown_scoped_name(name, given, trial);
            return None;
        };
        let canonical_name = trial.canonical_name(name);
        if !canonical_name.contains('.') {
            // The name stands for a flat parameter. From a Nav2 file, the import has already taken
            // every flat parameter that Nav2 has, so any other is ignored, as Nav2 would ignore it.
            if !is_from_nav2_file {
                self.add_value(&given.source, canonical_name, &given.yaml, given.if_unknown);
            }
            return None;
        }
        if is_from_nav2_file
            && let Some(limit) = self.clamp_nav2_number(&given.source, name, rule, &given.yaml)
        {
            return Some(Value::Float(limit));
        }
        if let Some(error) = trial.scoped_value_error(name) {
            self.refuse(&given.source, Some(name), usage.affects_safety, error);
        }
        Some(to_value(&given.yaml))
    }

    /// A sensor that is described but not listed would be blind. That is an error unless
    /// `observation_sources` is given, in which case it may have been left out on purpose.
    fn report_unlisted_source(&mut self, sensor: &str, given: &ScopedValue) {
        let cause = format!(
            "{}: {sensor}.data_type is given, but the sensor is not used, because \
             observation_sources does not list {sensor}",
            given.source
        );
        self.refuse_unless_given("observation_sources", cause);
    }

    fn report_unknown_scoped_name(&mut self, name: &str, given: &ScopedValue, trial: &Params) {
        let error = trial.unknown_name_error(name);
        let (scope, key) = name.rsplit_once('.').unwrap_or_default();
        if key == "data_type" && !scope.contains('.') {
            return self.report_unlisted_source(scope, given);
        }
        // A misspelt parameter of a sensor could leave that sensor blind.
        let layer_config = trial.layer_config();
        let is_for_sensor = layer_config
            .sources
            .iter()
            .any(|source| source.name == scope);
        let is_for_planner_id = layer_config
            .planner_configs
            .iter()
            .any(|(id, _)| id == scope);
        let affects_safety =
            is_for_sensor || (is_for_planner_id && intended_safety_parameter(key).is_some());
        if affects_safety || given.if_unknown == IfUnknown::Error {
            self.refuse(&given.source, None, affects_safety, error);
        } else {
            self.settings.warn(format!("{}: {error}", given.source));
        }
    }
}
