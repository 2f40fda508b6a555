//! Tells from a Nav2 file whether the robot's controller can follow a path in reverse.

use serde_yaml::Value as Yaml;

use super::node_section::NodeSection;
use crate::config::ros_yaml::Section;
use crate::formats::{yaml_bool, yaml_number};
use crate::params::class_name;

const DEFAULT_CONTROLLER_ID: &str = "FollowPath";
const DEFAULT_CONTROLLER_CLASS: &str = "DWBLocalPlanner";

/// False if the file has no controller, or one that is not known here.
pub(super) fn controller_can_reverse(sections: &[Section], namespace: Option<&[String]>) -> bool {
    let server = NodeSection::find(sections, namespace, "controller_server").unwrap_or_default();
    let smoother = NodeSection::find(sections, namespace, "velocity_smoother").unwrap_or_default();
    let min_velocity = smoother.values.get("min_velocity");
    let min_smoothed_speed = min_velocity.and_then(|velocity| yaml_number(velocity.get(0)?));
    if min_smoothed_speed.is_some_and(|speed| speed >= 0.0) {
        return false;
    }
    plugin_can_reverse(&server, controller_id(&server))
}

/// The id that Nav2's behaviour trees ask for if it is listed, and otherwise the first id.
fn controller_id(server: &NodeSection) -> &str {
    let listed = server.values.get("controller_plugins");
    let ids = listed.and_then(Yaml::as_sequence).into_iter().flatten();
    ids.filter_map(Yaml::as_str)
        .min_by_key(|&id| id != DEFAULT_CONTROLLER_ID)
        .unwrap_or(DEFAULT_CONTROLLER_ID)
}

/// `scope` is the name that the plugin's keys start with. Each default is the plugin's own.
fn plugin_can_reverse(server: &NodeSection, scope: &str) -> bool {
    let value = |key: &str| server.values.get(&format!("{scope}.{key}"));
    let number = |key: &str, default: f64| value(key).and_then(yaml_number).unwrap_or(default);
    let is_true = |key: &str| value(key).and_then(yaml_bool).unwrap_or(false);

    // A rotation shim wraps another controller, whose keys are either nested or beside its own.
    if value("primary_controller.plugin").is_some() {
        return plugin_can_reverse(server, &format!("{scope}.primary_controller"));
    }
    let plugin = value("primary_controller").or(value("plugin"));
    let class = plugin.and_then(Yaml::as_str).map(class_name);
    match class.unwrap_or(DEFAULT_CONTROLLER_CLASS) {
        "DWBLocalPlanner" => number("min_vel_x", 0.0) < 0.0,
        "MPPIController" => number("vx_min", -0.35) < 0.0,
        "RegulatedPurePursuitController" => is_true("allow_reversing"),
        "GracefulController" => is_true("allow_backward"),
        _ => false,
    }
}
