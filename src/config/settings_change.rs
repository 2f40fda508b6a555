//! Checks a change of parameters on a running node. The change is taken whole or not at all.

use super::loader::parse_assigned_value;
use super::map_and_zone_files::FILE_PARAMETERS;
use super::nav2::has_no_effect;
use super::{Settings, ros_yaml};
use crate::params::{Params, Value};

impl Settings {
    /// The settings after some parameters have been set. A value is `None` if it came with a ROS
    /// type that no parameter has. A file that is set is read again, even if its name is the same.
    ///
    /// # Errors
    /// The cause, if any one of the changes is refused.
    pub fn changed(old: &Params, changes: &[(String, Option<Value>)]) -> Result<Self, String> {
        let mut new = Self::from(old.clone());
        for (name, value) in changes {
            new.apply_change(old, name, value.clone())?;
        }
        new.params
            .check_steering()
            .and_then(|()| new.params.check_area())
            .map_err(|error| error.to_string())?;
        for parameter in FILE_PARAMETERS {
            new.load_file(parameter)
                .map_err(|error| error.to_string())?;
        }
        let old_warnings = old.warnings();
        for warning in new.params.warnings() {
            if !old_warnings.contains(&warning) {
                new.warn(warning);
            }
        }
        Ok(new)
    }

    /// Like `changed`, for assignments of the form `name:=value`.
    pub(crate) fn with_assignments(old: &Params, assignments: &[String]) -> Result<Self, String> {
        let mut changes = Vec::new();
        for assignment in assignments {
            let Some((name, text)) = assignment.split_once(":=") else {
                return Err(format!("write {assignment} as name:=value"));
            };
            let name = name.trim();
            let Some((rule, _)) = old.rule_of(name) else {
                return Err(old.unknown_name_error(name).to_string());
            };
            let value = ros_yaml::to_value_for(rule, &parse_assigned_value(name, text));
            changes.push((name.to_string(), Some(value)));
        }
        Self::changed(old, &changes)
    }

    fn apply_change(
        &mut self,
        old: &Params,
        name: &str,
        value: Option<Value>,
    ) -> Result<(), String> {
        let rule_and_usage = old.rule_of(name);
        let Some(value) = value else {
            return Err(match rule_and_usage {
                Some((rule, _)) => format!("{name} must be {rule}"),
                None => format!("{name} must be a value of a parameter"),
            });
        };
        if old.get(name).is_none() && is_nav2_key_without_effect(old, name, &value) {
            self.params.store_scoped([(name.into(), value)]);
        } else {
            self.params
                .assign(name, value)
                .map_err(|error| error.to_string())?;
        }
        match rule_and_usage {
            Some((_, usage)) if usage.live => self.given.push(old.canonical_name(name).into()),
            Some(_) if self.params.get(name) != old.get(name) => {
                return Err(format!("{name} can be set only when the node starts"));
            }
            // A start-only parameter may be set to the value that it has. That does not count as
            // giving it, because an error in such a parameter can be resolved only by a restart.
            Some(_) => {}
            None => self.warn(format!("{name} is stored, but has no effect here")),
        }
        Ok(())
    }
}

/// Whether Nav2 would have a parameter of this name, which changes nothing here. Its planner id or
/// its layer must exist, so that a misspelt one is still refused.
fn is_nav2_key_without_effect(params: &Params, name: &str, value: &Value) -> bool {
    let value = ros_yaml::to_yaml(value);
    let mut planner_ids = params.layer_config().planner_configs.iter();
    if let Some((id, key)) = name.split_once('.')
        && planner_ids.any(|(listed, _)| listed == id)
    {
        return has_no_effect(key, &value);
    }
    // Every layer and source that is listed has the parameter `enabled`.
    let scope_exists = name
        .rsplit_once('.')
        .is_none_or(|(scope, _)| params.rule_of(&format!("{scope}.enabled")).is_some());
    scope_exists && has_no_effect(name, &value)
}
