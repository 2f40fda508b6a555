//! Reads the `planner_server` and `global_costmap` sections of a `nav2_params.yaml`.

mod controller;
mod import;
mod import_layers;
mod known_keys;
mod merge;
mod node_section;
mod planners;
mod plugin_settings;
mod plugin_switch;
mod replaced_planner;
mod support;

pub(super) use import::Import;
pub(super) use known_keys::has_no_effect;
pub use plugin_settings::{Declaration, PluginSettings};
pub(crate) use plugin_switch::PluginSwitch;
pub(crate) use support::{Finding, KeySupport, Nav2Report};
