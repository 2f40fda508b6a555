//! Translates a Nav2 file into our parameters. What the file leaves out gets Nav2's default.
//!
//! Layers, sources and filters keep their names. The costmap's own keys, the limits of the first
//! laser and the settings of the first planner become flat parameters.

use std::collections::BTreeMap;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::controller::controller_can_reverse;
use super::import_layers::ASYMMETRIC_INFLATION_RADIUS_M;
use super::node_section::NodeSection;
use super::planners::{OWN_PLUGIN, import_planner, plugin_of};
use super::plugin_settings::PluginSettings;
use crate::config::Level;
use crate::config::ros_yaml::{self, Section};
use crate::formats::{read_yaml_with_repeated_keys, yaml_number};
use crate::params::{GROWING_PARAMETERS, ParamSpec, Params, class_name};

pub(crate) struct Import {
    pub(super) flat: BTreeMap<&'static str, Yaml>,
    /// The scoped parameters, and the keys that have no counterpart here.
    pub(super) scoped: BTreeMap<String, Yaml>,
    pub(super) lasers: Vec<Laser>,
    /// Why lattice files could not be read. Such an error leaves the motion model unknown.
    pub(super) lattice_errors: Vec<String>,
    /// Why the keys of a planner id that has our own plugin were refused, and warnings about them.
    pub(super) plugin_errors: Vec<String>,
    pub(super) plugin_notes: Vec<(Level, String)>,
    /// Whether the node has a `motion_model` of its own. The merge sets this.
    pub(super) is_motion_model_overridden: bool,
    pub(super) has_costmap_section: bool,
    /// If the costmap's section is missing, these sections were probably meant to be it.
    pub(super) misnamed_sections: Vec<String>,
    pub(super) server: NodeSection,
    pub(super) costmap: NodeSection,
}

/// An observation source of the type `LaserScan`.
pub(super) struct Laser {
    pub name: String,
    pub topic: String,
}

impl Import {
    pub(super) fn read(file: &Path, namespace: Option<&[String]>) -> Result<Self, String> {
        let sections = ros_yaml::sections(&read_yaml_with_repeated_keys(file)?)?;
        let server = NodeSection::find(&sections, namespace, "planner_server");
        let costmap = NodeSection::find(&sections, namespace, "global_costmap/global_costmap");
        if server.is_none() && costmap.is_none() {
            let cause = "it has no planner_server or global_costmap section for this namespace";
            return Err(cause.into());
        }
        let mut import = Self {
            flat: BTreeMap::new(),
            scoped: BTreeMap::new(),
            lasers: Vec::new(),
            lattice_errors: Vec::new(),
            plugin_errors: Vec::new(),
            plugin_notes: Vec::new(),
            is_motion_model_overridden: false,
            has_costmap_section: costmap.is_some(),
            misnamed_sections: Vec::new(),
            server: server.unwrap_or_default(),
            costmap: costmap.unwrap_or_default(),
        };
        if !import.has_costmap_section {
            import.misnamed_sections = sections_named_like_costmap(&sections);
        }
        import.import_server_keys();
        if controller_can_reverse(&sections, namespace) {
            import.flat.insert("reverse_as_last_resort", true.into());
        }
        import.import_planners();
        import.replace_launch_placeholders();
        import.import_costmap_keys();
        import.import_layers();
        import.let_margins_grow();
        import.keep_remaining_keys();
        Ok(import)
    }

    fn import_server_keys(&mut self) {
        let defaults = [
            ("action_server_result_timeout", 10.0),
            ("bond_heartbeat_period", 0.1),
            ("costmap_update_timeout", 1.0),
        ];
        for (name, default) in defaults {
            self.flat.insert(name, self.server.take(name, default));
        }
        let use_sim_time = self.server.take("use_sim_time", Yaml::Null);
        if !use_sim_time.is_null() {
            self.flat.insert("use_sim_time", use_sim_time);
        }
        // Nav2 plans from a pose of any age, and its behaviour trees cannot recover from a TF
        // error.
        self.flat.insert("max_pose_age", 0.0.into());
    }

    /// The settings of the default planner id become flat parameters, and those of the others
    /// become scoped ones.
    fn import_planners(&mut self) {
        let listed = self.server.take("planner_plugins", "GridBased");
        self.flat.insert("planner_plugins", listed);
        let params = self.trial_params(&["planner_plugins"]);
        for (index, (id, _)) in params.layer_config().planner_configs.iter().enumerate() {
            let settings = if class_name(&plugin_of(&self.server, id)) == OWN_PLUGIN {
                self.import_own_plugin(id)
            } else {
                import_planner(&mut self.server, id, &mut self.lattice_errors)
            };
            if index == 0 {
                self.flat.extend(settings);
            } else {
                for (key, value) in settings {
                    self.scoped.insert(format!("{id}.{key}"), value);
                }
            }
        }
    }

    /// Returns the settings of a planner id that has our own plugin, read as that plugin reads them.
    /// Those that the node has only once, such as `zones_file`, become flat parameters.
    fn import_own_plugin(&mut self, id: &str) -> BTreeMap<&'static str, Yaml> {
        let keys = self.server.keys_under(id);
        let mut settings = BTreeMap::new();
        let mut plugin = match PluginSettings::from_keys(id, keys.clone()) {
            Ok(plugin) => plugin,
            Err(cause) => {
                self.plugin_errors.push(cause);
                // The error covers the whole section, so its keys are not reported one by one.
                let names = keys.keys().map(|key| format!("{id}.{key}"));
                self.server.taken.extend(names);
                return settings;
            }
        };
        self.plugin_notes.append(&mut plugin.notes);
        for key in &plugin.used_keys {
            self.server.taken.insert(format!("{id}.{key}"));
        }
        for spec in ParamSpec::of_plugin() {
            let value = plugin.params.get(spec.name);
            let yaml = value.as_ref().map(ros_yaml::to_yaml).unwrap_or_default();
            if spec.name == "reverse_as_last_resort" && !keys.contains_key(spec.name) {
                // The node takes this from the controller's section, which the plugin cannot see.
                continue;
            }
            if spec.is_per_planner_id() {
                settings.insert(spec.name, yaml);
            } else if keys.contains_key(spec.name) {
                self.flat.insert(spec.name, yaml);
            }
        }
        settings
    }

    /// Default parameters with these imported flat values set, so that the layer parser can be
    /// asked what they declare. A value that is refused here is reported when the import is merged.
    pub(super) fn trial_params(&self, names: &[&str]) -> Params {
        let mut params = Params::default();
        for &name in names {
            if let Some((rule, _)) = params.rule_of(name) {
                let _ = params.assign(name, ros_yaml::to_value_for(rule, &self.flat[name]));
            }
        }
        params
    }

    /// Nav2's launch files replace two kinds of placeholder. `<robot_namespace>/` becomes the
    /// namespace, which is what ROS does to a relative name anyway. A word such as
    /// `KEEPOUT_ZONE_ENABLED` becomes a launch argument, which is taken to be true. The
    /// argument may really be false, so a keepout filter that is enabled in this way is optional.
    fn replace_launch_placeholders(&mut self) {
        let mut filters_with_placeholder = Vec::new();
        for (key, value) in &mut self.costmap.values {
            let Some(text) = value.as_str() else { continue };
            if let Some((_, relative_name)) = text.split_once("<robot_namespace>/") {
                *value = relative_name.to_string().into();
            } else if last_part(key) == "enabled" && text.ends_with("_ENABLED") {
                *value = true.into();
                filters_with_placeholder.extend(key.strip_suffix(".enabled").map(String::from));
            }
        }
        for filter in filters_with_placeholder {
            self.scoped
                .insert(format!("{filter}.optional"), true.into());
        }
    }

    fn import_costmap_keys(&mut self) {
        let default_plugins = "static_layer obstacle_layer inflation_layer";
        let defaults: [(&str, Yaml); 20] = [
            ("global_frame", "map".into()),
            ("robot_base_frame", "base_link".into()),
            ("footprint", "[]".into()),
            ("robot_radius", 0.1.into()),
            ("footprint_padding", 0.01.into()),
            ("transform_tolerance", 0.3.into()),
            ("lethal_cost_threshold", 100.into()),
            ("track_unknown_space", false.into()),
            ("trinary_costmap", true.into()),
            ("publish_frequency", 1.0.into()),
            ("always_send_full_costmap", false.into()),
            ("map_topic", "map".into()),
            ("rolling_window", false.into()),
            ("width", 5.into()),
            ("height", 5.into()),
            ("resolution", 0.1.into()),
            ("origin_x", 0.into()),
            ("origin_y", 0.into()),
            ("plugins", default_plugins.into()),
            ("filters", "".into()),
        ];
        for (name, default) in defaults {
            self.flat.insert(name, self.costmap.take(name, default));
        }
        // In Nav2, a mark stays until a beam or a service clears it.
        self.flat.insert("obstacle_lifetime", 0.0.into());
    }

    /// Removes the defaults that were imported for the margins that the file gives nowhere. Those
    /// margins then follow the robot's size, even if that is overridden or changed later.
    fn let_margins_grow(&mut self) {
        for name in GROWING_PARAMETERS {
            let mut taken_keys = self.costmap.taken.iter();
            let is_given = taken_keys
                .any(|key| last_part(key) == name && self.costmap.values.contains_key(key));
            // `inflation_radius` is 0 if the file lists no inflation layer.
            let value = self.flat.get(name).and_then(yaml_number);
            let is_off = value == Some(0.0);
            let is_asymmetric_layer_default =
                name == "inflation_radius" && value == Some(ASYMMETRIC_INFLATION_RADIUS_M);
            if !is_given && !is_off && !is_asymmetric_layer_default {
                self.flat.remove(name);
                self.scoped.retain(|key, _| last_part(key) != name);
            }
        }
    }

    /// The other keys of the costmap keep their names, and the layer parser reads those that it
    /// knows. The planners' `plugin` keys are kept too, so that `ros2 param get` can show them.
    fn keep_remaining_keys(&mut self) {
        for (key, value) in self.server.not_taken() {
            if last_part(key) == "plugin" {
                self.scoped.insert(key.clone(), value.clone());
            }
        }
        for (key, value) in self.costmap.not_taken() {
            if !self.flat.contains_key(key.as_str()) {
                self.scoped.insert(key.clone(), value.clone());
            }
        }
    }
}

/// The part of a key after its last dot.
pub(super) fn last_part(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or(key)
}

fn sections_named_like_costmap(sections: &[Section]) -> Vec<String> {
    let is_similar = |part: &String| strsim::damerau_levenshtein(part, "global_costmap") <= 2;
    sections
        .iter()
        .filter(|section| section.node.iter().any(is_similar))
        .map(Section::node_name)
        .collect()
}
