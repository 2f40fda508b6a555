//! What becomes of each key of a Nav2 file.

use serde_yaml::Value as Yaml;

use super::import::Import;
use super::planners::{SUPPORTED, class};
use crate::config::Level;
use crate::formats::{one_line, yaml_flag, yaml_number};
use crate::params::Params;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum KeySupport {
    Taken,
    NoEffect(&'static str),
    /// With what that means for the robot. It is an error if the robot could hit something.
    Unsupported(Level, String),
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    /// With `planner_server.` or `global_costmap.` before it.
    pub key: String,
    pub verdict: KeySupport,
}

/// The keys that change nothing here, whatever their value, by the last part of their name.
const NO_EFFECT: [(&str, &str); 18] = [
    (
        "update_frequency",
        "the costmap is updated with each message",
    ),
    (
        "always_send_full_costmap map_vis_z",
        "each listener gets the whole costmap unless it takes patches",
    ),
    (
        "map_subscribe_transient_local subscribe_to_updates",
        "latched and volatile maps, and patches, are always heard",
    ),
    (
        "publish_voxel_map map_save_duration introspection_mode debug_visualizations",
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
        "filter voxel_min_points",
        "clouds are always thinned, and every point within the heights marks",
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
         downsample_costmap downsampling_factor motion_model_for_search w_euc_cost w_traversal_cost",
        "it tunes Nav2's search, and this one is exact",
    ),
    (
        "angle_quantization_bins analytic_expansion_ratio analytic_expansion_max_length analytic_expansion_max_cost \
         analytic_expansion_max_cost_override lookup_table_size cache_obstacle_heuristic retrospective_penalty \
         downsample_obstacle_heuristic allow_primitive_interpolation coarse_search_resolution",
        "it tunes Smac's search, and this one chooses its own resolution",
    ),
    (
        "cost_travel_multiplier rotation_penalty allow_reverse_expansion minimum_turning_radius",
        "it belongs to another of Smac's planners",
    ),
    (
        "max_decel min_lookahead max_lookahead path_topic odom_topic restore_cleared_footprint",
        "it belongs to an option that is off",
    ),
];

/// The keys that are fine at one value, and what any other means for the robot.
const ONLY_AS: [(&str, &str, Level, &str); 11] = [
    (
        "use_quadratic_cost_penalty",
        "false",
        Level::Warning,
        "costs count linearly, so paths keep farther from obstacles",
    ),
    (
        "unknown_cost_value",
        "255",
        Level::Warning,
        "only -1 is read as unknown; other values are free or obstacles",
    ),
    (
        "inscribed_obstacle_cost_value",
        "99",
        Level::Warning,
        "this value in a map is read like any other",
    ),
    (
        "footprint_clearing_enabled",
        "false",
        Level::Warning,
        "the map's walls stay under the robot, which gets a way out of them",
    ),
    (
        "mapping_mode",
        "false",
        Level::Warning,
        "voxels go on decaying, and no map is saved",
    ),
    (
        "allow_partial_planning",
        "false",
        Level::Warning,
        "a request through poses fails if any leg does",
    ),
    (
        "autostart_node",
        "false",
        Level::Warning,
        "the node waits for a lifecycle manager",
    ),
    (
        "enable_path_lookahead",
        "false",
        Level::Error,
        "the speed limit starts at the zone's edge, with no braking before it",
    ),
    (
        "custom_inscribed_radius",
        "-1",
        Level::Error,
        "the footprint's own inscribed radius is kept clear",
    ),
    (
        "subscribe_to_stamped_footprint",
        "false",
        Level::Error,
        "a stamped footprint is not heard, so the robot keeps its first outline",
    ),
    (
        "transport_type",
        "\"raw\"",
        Level::Error,
        "only uncompressed clouds are heard. THE ROBOT WILL PLAN BLIND to the others",
    ),
];

impl Import {
    /// `params` are those that the file has gone into.
    pub fn findings(&self, params: &Params) -> Vec<Finding> {
        let of_server = self
            .server
            .values
            .iter()
            .map(|(key, value)| ("planner_server", key, self.of_server(key, value, params)));
        let of_costmap = self
            .costmap
            .values
            .iter()
            .map(|(key, value)| ("global_costmap", key, self.of_costmap(key, value, params)));
        let mut findings: Vec<_> = of_server
            .chain(of_costmap)
            .map(|(node, key, verdict)| Finding {
                key: format!("{node}.{key}"),
                verdict,
            })
            .collect();
        for (layer, _) in params
            .declared
            .unknown
            .iter()
            .filter(|(_, plugin)| plugin.is_empty())
        {
            let verdict = KeySupport::Unsupported(
                Level::Error,
                "the layer is listed, but names no plugin. THE ROBOT WILL PLAN BLIND to it".into(),
            );
            findings.push(Finding {
                key: format!("global_costmap.{layer}.plugin"),
                verdict,
            });
        }
        let unread = "the section must be global_costmap/global_costmap, in this namespace. THE ROBOT'S SIZE \
                      AND SENSORS in it are not read";
        findings.extend(self.strays.iter().map(|key| Finding {
            key: key.clone(),
            verdict: KeySupport::Unsupported(Level::Error, unread.into()),
        }));
        findings
    }

    fn of_server(&self, key: &str, value: &Yaml, params: &Params) -> KeySupport {
        let Some((id, rest)) = key
            .split_once('.')
            .filter(|_| !self.server.taken.contains(key))
        else {
            return if self.server.taken.contains(key) {
                KeySupport::Taken
            } else {
                by_name(key, value)
            };
        };
        let plugin = self.server.text(&format!("{id}.plugin"), "NavfnPlanner");
        let is_like_ours = SUPPORTED.contains(&class(&plugin));
        match rest {
            _ if params
                .layer_config()
                .planner_configs
                .iter()
                .all(|(listed, _)| listed != id) =>
            {
                KeySupport::NoEffect("planner_plugins does not list this id")
            }
            "plugin" if is_like_ours => KeySupport::Taken,
            "plugin" => KeySupport::Unsupported(
                Level::Error,
                format!(
                    "in place of {plugin}, paths are for a round robot that can turn on the spot"
                ),
            ),
            _ if !is_like_ours => {
                KeySupport::NoEffect("it belongs to a plugin that is not supported")
            }
            _ if rest.starts_with("smoother.") => {
                KeySupport::NoEffect("smoothing here has no settings but `smooth`")
            }
            _ => by_name(rest, value),
        }
    }

    fn of_costmap(&self, key: &str, value: &Yaml, params: &Params) -> KeySupport {
        let declared = &params.declared;
        let is_read = |owner: &str| declared.read.contains_key(&format!("{owner}.enabled"));
        let (layer, owner) = (
            key.split_once('.').map(|(layer, _)| layer),
            key.rsplit_once('.').map(|(owner, _)| owner),
        );
        match declared
            .unknown
            .iter()
            .find(|(name, _)| Some(name.as_str()) == layer)
        {
            Some((name, plugin)) if key == format!("{name}.plugin") => KeySupport::Unsupported(
                Level::Error,
                format!("there is no such layer as {plugin} here. THE ROBOT WILL PLAN BLIND to it"),
            ),
            Some(_) => KeySupport::NoEffect("it belongs to a layer that is not supported"),
            None if self.costmap.taken.contains(key) || declared.read.contains_key(key) => {
                KeySupport::Taken
            }
            None if layer.is_some_and(|layer| !is_read(layer)) => {
                KeySupport::NoEffect("neither plugins nor filters lists this layer")
            }
            None if owner.is_some_and(|owner| !is_read(owner)) => {
                KeySupport::NoEffect("observation_sources does not list this source")
            }
            None if layer.is_some_and(|layer| {
                params.get(&format!("{layer}.enabled")) == Some(false.into())
            }) =>
            {
                KeySupport::NoEffect("its layer is not enabled")
            }
            None => by_name(key, value),
        }
    }
}

fn by_name(key: &str, value: &Yaml) -> KeySupport {
    let name = key.rsplit('.').next().unwrap_or(key);
    if let Some((_, reason)) = NO_EFFECT
        .iter()
        .find(|(names, _)| names.split_whitespace().any(|known| known == name))
    {
        return KeySupport::NoEffect(reason);
    }
    let text = yaml_flag(value)
        .map(|flag| flag.to_string())
        .or(yaml_number(value).map(|number| number.to_string()))
        .unwrap_or_else(|| one_line(value));
    match ONLY_AS.iter().find(|(known, ..)| *known == name) {
        Some((_, usual, ..)) if text == *usual => {
            KeySupport::NoEffect("this is what is done anyway")
        }
        Some(&(.., level, effect)) => KeySupport::Unsupported(level, effect.into()),
        None => KeySupport::Unsupported(
            Level::Warning,
            "this key is not known here, so whatever it asks for is not done".into(),
        ),
    }
}
