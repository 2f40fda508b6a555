//! Tells for each key of a Nav2 file whether it is imported, has no effect, or is not supported.

use serde_yaml::Value as Yaml;

use super::import::Import;
use super::import_layers::is_asymmetric;
use super::known_keys::{known_key_support, planner_key_support, unknown_key_support};
use super::planners::{SUPPORTED_PLANNERS, plugin_of};
use super::plugin_switch::PluginSwitch;
use crate::config::Level;
use crate::config::messages::unsupported_layer_effect;
use crate::params::{ListedLayer, Params, class_name};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum KeySupport {
    /// The key is imported.
    Taken,
    /// The key changes nothing here, for this reason.
    NoEffect(&'static str),
    /// The text says what this means for the robot. The level is `Error` if it could hit something,
    /// and there is then no path.
    Unsupported(Level, String),
}

/// What `astar-planner check` says of a file.
#[derive(Default)]
pub(crate) struct Nav2Report {
    pub findings: Vec<Finding>,
    pub plugin_switches: Vec<PluginSwitch>,
}

/// How one key of the file is supported.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// The key's name, with `planner_server.` or `global_costmap.` in front.
    pub key: String,
    pub support: KeySupport,
}

impl Import {
    /// `params` must be the parameters into which this file has been merged.
    pub fn findings(&self, params: &Params) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut add = |key: String, support| findings.push(Finding { key, support });
        for (key, value) in &self.server.values {
            let support = self.server_key_support(key, value, params);
            add(format!("planner_server.{key}"), support);
        }
        for (key, value) in &self.costmap.values {
            let support = self.costmap_key_support(key, value, params);
            add(format!("global_costmap.{key}"), support);
        }
        for layer in &params.parsed_layers().unsupported {
            if layer.class.is_empty() {
                let effect = format!(
                    "the layer is listed, but names no plugin, so {}",
                    unsupported_layer_effect(&layer.name)
                );
                add(
                    format!("global_costmap.{}.plugin", layer.name),
                    error(effect),
                );
            }
        }
        for section in &self.misnamed_sections {
            let effect = "the section must be global_costmap/global_costmap, in this namespace. \
                          THE ROBOT'S SIZE AND SENSORS in it are not read";
            add(section.clone(), error(effect));
        }
        findings
    }

    fn server_key_support(&self, key: &str, value: &Yaml, params: &Params) -> KeySupport {
        if self.server.taken.contains(key) {
            return KeySupport::Taken;
        }
        let Some((id, planner_key)) = key.split_once('.') else {
            return known_key_support(key, value).unwrap_or_else(unknown_key_support);
        };
        let planner_configs = &params.layer_config().planner_configs;
        if !planner_configs.iter().any(|(listed, _)| listed == id) {
            return KeySupport::NoEffect("planner_plugins does not list this id");
        }
        let plugin = plugin_of(&self.server, id);
        let is_supported = SUPPORTED_PLANNERS.contains(&class_name(&plugin));
        match planner_key {
            "plugin" if is_supported => KeySupport::Taken,
            "plugin" if self.is_motion_model_overridden => KeySupport::Unsupported(
                Level::Warning,
                format!("the settings of {plugin} cannot be read"),
            ),
            "plugin" => error(format!(
                "the settings of {plugin} cannot be read, so it is not known how the robot steers; \
                 remove the key if it turns on the spot, or set motion_model among this \
                 planner's own parameters"
            )),
            _ if !is_supported => {
                KeySupport::NoEffect("it belongs to a plugin that is not supported")
            }
            _ => planner_key_support(planner_key, value).unwrap_or_else(unknown_key_support),
        }
    }

    fn costmap_key_support(&self, key: &str, value: &Yaml, params: &Params) -> KeySupport {
        let parsed = params.parsed_layers();
        let key_within = |layer: &str| key.strip_prefix(layer)?.strip_prefix('.');
        for layer in &parsed.unsupported {
            let Some(layer_key) = key_within(&layer.name) else {
                continue;
            };
            if layer_key != "plugin" {
                return KeySupport::NoEffect("it belongs to a layer that is not supported");
            }
            let class = &layer.class;
            return error(format!(
                "there is no such layer as {class} here, so {}",
                unsupported_layer_effect(&layer.name)
            ));
        }
        let is_asymmetric_class = |layer: &ListedLayer| {
            layer.enabled && is_asymmetric(layer) && key_within(&layer.name) == Some("plugin")
        };
        if parsed.listed.iter().any(is_asymmetric_class) {
            let effect =
                "obstacles are inflated equally on both sides, so the robot keeps to neither";
            return KeySupport::Unsupported(Level::Warning, effect.into());
        }
        if self.costmap.taken.contains(key) || parsed.scoped_params.contains_key(key) {
            return KeySupport::Taken;
        }
        match reason_scope_is_unused(key, params) {
            Some(reason) => KeySupport::NoEffect(reason),
            None => known_key_support(key, value).unwrap_or_else(unknown_key_support),
        }
    }
}

/// Why the layer or the source that a key belongs to is not in use, if that is so.
fn reason_scope_is_unused(key: &str, params: &Params) -> Option<&'static str> {
    let (layer, _) = key.split_once('.')?;
    let (scope, _) = key.rsplit_once('.')?;
    // Every layer and source that is listed has the parameter `enabled`.
    let enabled_param = |scope: &str| {
        let scoped_params = &params.parsed_layers().scoped_params;
        scoped_params.get(&format!("{scope}.enabled"))
    };
    let Some(layer_enabled) = enabled_param(layer) else {
        return Some("neither plugins nor filters lists this layer");
    };
    if enabled_param(scope).is_none() {
        Some("its layer lists no such source or layer")
    } else if layer_enabled.value == false.into() {
        Some("its layer is not enabled")
    } else {
        None
    }
}

fn error(effect: impl Into<String>) -> KeySupport {
    KeySupport::Unsupported(Level::Error, effect.into())
}
