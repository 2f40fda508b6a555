//! The keys of Nav2 that are not imported, and what leaving each of them out means.

use serde_yaml::Value as Yaml;

use super::import::last_part;
use super::support::KeySupport;
use crate::config::Level;
use crate::formats::{yaml_bool, yaml_number, yaml_to_one_line};
use crate::params::ParamSpec;

const OF_ANOTHER_PLANNER: &str = "it belongs to another of Nav2's planners";

/// Keys that have no effect here, whatever their value. Each row has the last parts of their names,
/// separated by spaces, and the reason.
const NO_EFFECT: [(&str, &str); 21] = [
    (
        "update_frequency",
        "the costmap is updated with each message",
    ),
    (
        "map_vis_z",
        "the costmap is always published at the height 0",
    ),
    (
        "enable_stamped_cmd_vel",
        "it concerns only the servers that send velocities",
    ),
    (
        "mark_threshold observation_sources",
        "Nav2 reads it only under the name of a layer that has it",
    ),
    (
        "combination_method",
        "each cell gets the highest cost that any of the layers gives it",
    ),
    (
        "plan_topic goal_distance_threshold",
        "the inflation does not depend on the path",
    ),
    (
        "map_subscribe_transient_local subscribe_to_updates",
        "latched and volatile maps, and patches, are always received",
    ),
    (
        "publish_voxel_map map_save_duration introspection_mode service_introspection_mode \
         debug_visualizations",
        "this output for debugging is not offered",
    ),
    (
        "use_sim_time transform_tolerance tf_filter_tolerance track_unknown_space",
        "the node has one such setting for all its parts",
    ),
    (
        "initial_transform_timeout bond_timeout bond_connect_timeout",
        "activation waits for nothing",
    ),
    (
        "expected_planner_frequency",
        "it only makes Nav2 warn; plan times are in the diagnostics",
    ),
    ("use_maximum", "no layer ever erases another's obstacles"),
    (
        "unknown_threshold",
        "a cell is free as soon as a ray has crossed it",
    ),
    (
        "origin_z clear_after_reading",
        "the layer has no floor, and each message is used once",
    ),
    (
        "input_sensor_type inflate_cone clear_threshold",
        "the message tells the sensor's type, and just its cone is updated",
    ),
    (
        "override_lethal_cost lethal_override_cost",
        "a robot inside a zone always gets the shortest way out",
    ),
    (
        "inflation_radius cost_scaling_factor inflate_unknown inflate_around_unknown num_threads",
        "there is one inflation, that of the widest layer",
    ),
    (
        "use_astar max_cycles_factor max_iterations max_on_approach_iterations terminal_checking_interval \
         downsample_costmap downsampling_factor",
        "it tunes Nav2's search, and this one is exact",
    ),
    (
        "angle_quantization_bins analytic_expansion_ratio analytic_expansion_max_length analytic_expansion_max_cost \
         analytic_expansion_max_cost_override lookup_table_size cache_obstacle_heuristic retrospective_penalty \
         downsample_obstacle_heuristic allow_primitive_interpolation coarse_search_resolution",
        "it tunes Smac's search, and this one chooses its own resolution",
    ),
    (
        "cost_travel_multiplier rotation_penalty allow_reverse_expansion minimum_turning_radius \
         motion_model_for_search w_euc_cost w_traversal_cost",
        OF_ANOTHER_PLANNER,
    ),
    (
        "max_decel min_lookahead max_lookahead path_topic odom_topic",
        "it belongs to an option that is off",
    ),
];

/// A key of which only some values are supported.
struct PartlySupportedKey {
    /// The last part of the key's name.
    name: &'static str,
    supported_values: &'static [&'static str],
    /// How serious any other value is, and what it means for the robot.
    level: Level,
    effect: &'static str,
}

const PARTLY_SUPPORTED_KEYS: [PartlySupportedKey; 13] = [
    PartlySupportedKey {
        name: "use_quadratic_cost_penalty",
        supported_values: &["false"],
        level: Level::Warning,
        effect: "costs count linearly, so paths keep farther from obstacles",
    },
    PartlySupportedKey {
        name: "unknown_cost_value",
        supported_values: &["255"],
        level: Level::Warning,
        effect: "only -1 is read as unknown; other values are free or obstacles",
    },
    PartlySupportedKey {
        name: "inscribed_obstacle_cost_value",
        supported_values: &["99"],
        level: Level::Warning,
        effect: "this value in a map is read like any other",
    },
    PartlySupportedKey {
        name: "restore_cleared_footprint",
        supported_values: &["true"],
        level: Level::Warning,
        effect: "walls that were cleared under the robot come back when it has left",
    },
    PartlySupportedKey {
        name: "voxel_min_points",
        supported_values: &["0", "1"],
        level: Level::Warning,
        effect: "every point marks, so the noise of a sensor may block a way",
    },
    PartlySupportedKey {
        name: "filter",
        supported_values: &["\"passthrough\"", "\"voxel\""],
        level: Level::Warning,
        effect: "points outside the source's height limits are still dropped",
    },
    PartlySupportedKey {
        name: "mapping_mode",
        supported_values: &["false"],
        level: Level::Warning,
        effect: "voxels go on decaying, and no map is saved",
    },
    PartlySupportedKey {
        name: "allow_partial_planning",
        supported_values: &["false"],
        level: Level::Warning,
        effect: "a request through poses fails if any leg does",
    },
    PartlySupportedKey {
        name: "autostart_node",
        supported_values: &["false"],
        level: Level::Warning,
        effect: "the node waits for a lifecycle manager",
    },
    PartlySupportedKey {
        name: "enable_path_lookahead",
        supported_values: &["false"],
        level: Level::Error,
        effect: "the speed limit starts at the zone's edge, with no braking before it",
    },
    PartlySupportedKey {
        name: "custom_inscribed_radius",
        supported_values: &["-1"],
        level: Level::Error,
        effect: "the footprint's own inscribed radius is kept clear",
    },
    PartlySupportedKey {
        name: "subscribe_to_stamped_footprint",
        supported_values: &["false"],
        level: Level::Error,
        effect: "a stamped footprint is not received, so the robot keeps its first footprint",
    },
    PartlySupportedKey {
        name: "transport_type",
        supported_values: &["\"raw\""],
        level: Level::Error,
        effect: "only uncompressed clouds are received. THE ROBOT WILL PLAN BLIND to the others",
    },
];

/// Looks up a key under a planner id that is not imported. `None` if the key is not known.
pub(super) fn planner_key_support(key: &str, value: &Yaml) -> Option<KeySupport> {
    if key.starts_with("smoother.") {
        let reason = "smoothing here has no settings but `smooth`";
        return Some(KeySupport::NoEffect(reason));
    }
    known_key_support(key, value)
}

/// Looks up a key that is not imported by the last part of its name. `None` if it is not known.
pub(super) fn known_key_support(key: &str, value: &Yaml) -> Option<KeySupport> {
    let name = last_part(key);
    for (names, reason) in NO_EFFECT {
        if names.split_whitespace().any(|known| known == name) {
            return Some(KeySupport::NoEffect(reason));
        }
    }
    let known = PARTLY_SUPPORTED_KEYS
        .iter()
        .find(|known| known.name == name)?;
    let is_supported = known.supported_values.contains(&&*normalised_text(value));
    Some(if is_supported {
        KeySupport::NoEffect("this is what is done anyway")
    } else if known.level == Level::Error {
        let text = format!("{}; to plan anyway, remove the key", known.effect);
        KeySupport::Unsupported(known.level, text)
    } else {
        KeySupport::Unsupported(known.level, known.effect.into())
    })
}

/// Whether a running node may accept this value for a key that it has no parameter for. That is so
/// if the key would have no effect under any of Nav2's planners.
pub(in crate::config) fn has_no_effect(key: &str, value: &Yaml) -> bool {
    let support = planner_key_support(key, value);
    let is_own_name = ParamSpec::named(last_part(key)).is_some();
    !is_own_name
        && matches!(support, Some(KeySupport::NoEffect(reason)) if reason != OF_ANOTHER_PLANNER)
}

/// What is said of a key that is neither imported nor known.
pub(super) fn unknown_key_support() -> KeySupport {
    let effect = "this key is not known here, so whatever it asks for is not done";
    KeySupport::Unsupported(Level::Warning, effect.into())
}

/// Writes equal values in the same way. For example, `False` and `no` both become `false`.
fn normalised_text(value: &Yaml) -> String {
    if let Some(boolean) = yaml_bool(value) {
        boolean.to_string()
    } else if let Some(number) = yaml_number(value) {
        number.to_string()
    } else {
        yaml_to_one_line(value)
    }
}
