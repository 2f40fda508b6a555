//! Our parameters from the `planner_server` and `global_costmap` sections of a `nav2_params.yaml`.
//! What the file leaves out gets Nav2's default, not ours.

use std::collections::BTreeMap;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::params_file::{self, Section, name_parts, names};
use super::{read_yaml_with_repeated_keys, yaml_flag, yaml_number};
use crate::params::{Rule, Spec};

#[derive(Default)]
pub(super) struct Import {
    pub values: BTreeMap<&'static str, Yaml>,
    pub unused: Vec<String>,
    pub warnings: Vec<String>,
}

/// The parameters of one Nav2 node. Each is taken out as it is read, which leaves the unused ones.
struct Node(BTreeMap<String, Yaml>);

impl Node {
    /// Nav2's launch files put the namespace in front of a section that has none.
    fn find(sections: &[Section], namespace: Option<&[String]>, name: &str) -> Option<Self> {
        let name = name_parts(name);
        let applies = |section: &&Section| match namespace {
            Some(namespace) => section.node == name || names(&section.node, &[namespace, &name].concat()),
            None => section.node.ends_with(&name) || names(&section.node, &name),
        };
        let mut ours = sections.iter().filter(applies).peekable();
        ours.peek()?;
        Some(Self(ours.flat_map(|section| section.values.clone()).collect()))
    }

    fn take(&mut self, key: &str, default: impl Into<Yaml>) -> Yaml {
        self.0.remove(key).unwrap_or_else(|| default.into())
    }

    fn text(&mut self, key: &str, default: &str) -> String {
        self.take(key, default).as_str().unwrap_or(default).into()
    }

    fn flag(&mut self, key: &str, default: bool) -> bool {
        yaml_flag(&self.take(key, default)).unwrap_or(default)
    }

    /// A list, or names with spaces between them.
    fn list(&mut self, key: &str, default: &str) -> Vec<String> {
        let yaml = self.take(key, default);
        let items = yaml.as_sequence().map_or(std::slice::from_ref(&yaml), Vec::as_slice);
        items.iter().filter_map(Yaml::as_str).flat_map(str::split_whitespace).map(String::from).collect()
    }
}

pub(super) fn read(file: &Path, namespace: Option<&[String]>) -> Result<Import, String> {
    let sections = params_file::sections(&read_yaml_with_repeated_keys(file)?)?;
    let node_names = ["planner_server", "global_costmap/global_costmap"];
    let nodes = node_names.map(|name| Node::find(&sections, namespace, name));
    if nodes.iter().all(Option::is_none) {
        return Err("it has no planner_server or global_costmap section for this namespace".into());
    }
    let [mut server, mut costmap] = nodes.map(|node| node.unwrap_or(Node(BTreeMap::new())));
    let mut import = Import::default();
    import.planner_server(&mut server);
    import.costmap(&mut costmap);
    import.clamp();
    for (node, name) in [(server, "planner_server"), (costmap, "global_costmap")] {
        import.unused.extend(node.0.keys().map(|key| format!("{name}.{key}")));
    }
    Ok(import)
}

impl Import {
    /// Takes parameters that have the same name on both sides.
    fn copy<T: Into<Yaml>>(
        &mut self,
        node: &mut Node,
        prefix: &str,
        defaults: impl IntoIterator<Item = (&'static str, T)>,
    ) {
        for (name, default) in defaults {
            self.values.insert(name, node.take(&format!("{prefix}{name}"), default));
        }
    }

    fn planner_server(&mut self, server: &mut Node) {
        self.copy(server, "", [("action_server_result_timeout", 10.0), ("bond_heartbeat_period", 0.1)]);
        self.values.extend(server.0.remove("use_sim_time").map(|value| ("use_sim_time", value)));
        // Nav2 plans from a pose of any age, and its trees do not recover from a TF error.
        self.values.insert("max_pose_age", 0.0.into());
        let ids = server.list("planner_plugins", "GridBased");
        let id = ids.iter().find(|id| *id == "GridBased").or(ids.first()).map_or("GridBased", String::as_str);
        let (prefix, plugin) = (format!("{id}."), server.text(&format!("{id}.plugin"), "NavfnPlanner"));
        self.copy(server, &prefix, [("allow_unknown", true), ("use_final_approach_orientation", false)]);
        match class(&plugin) {
            "NavfnPlanner" => {
                self.copy(server, &prefix, [("tolerance", 0.5)]);
                self.values.insert("square_tolerance", true.into());
            }
            "SmacPlanner2D" => {
                self.copy(
                    server,
                    &prefix,
                    [("tolerance", 0.125), ("cost_travel_multiplier", 1.0), ("max_planning_time", 2.0)],
                );
            }
            "ThetaStarPlanner" => {
                self.values.insert("connectivity", server.take(&format!("{id}.how_many_corners"), 8));
                self.values.insert("tolerance", 0.0.into());
            }
            _ => {
                self.copy(server, &prefix, [("tolerance", 0.25)]);
                self.warnings.push(format!(
                    "{id} is {plugin}, but this planner plans for a round robot that can turn on the spot"
                ));
            }
        }
        if ids.len() > 1 {
            self.warnings.push(format!("every planner id is answered with the settings of {id}"));
        }
        self.values.insert("planner_plugins", ids.into());
    }

    fn costmap(&mut self, costmap: &mut Node) {
        self.copy(
            costmap,
            "",
            [("global_frame", "map"), ("robot_base_frame", "base_link"), ("footprint", "[]")],
        );
        self.copy(
            costmap,
            "",
            [("robot_radius", 0.1), ("footprint_padding", 0.01), ("transform_tolerance", 0.3)],
        );
        self.copy(costmap, "", [("lethal_cost_threshold", 100)]);
        self.copy(costmap, "", [("track_unknown_space", false)]);
        self.copy(costmap, "", [("publish_frequency", 1.0)]);
        self.values.insert("map_topic", topic(&costmap.text("map_topic", "map")).into());
        // Nav2's marks stay until a beam or a service clears them.
        self.values.insert("obstacle_lifetime", 0.0.into());
        self.values.insert("inflation_radius", 0.0.into());

        let mut layers = costmap.list("plugins", "static_layer obstacle_layer inflation_layer");
        layers.extend(costmap.list("filters", ""));
        let (mut scan_topics, mut has_map) = (Vec::new(), false);
        for layer in layers {
            let usual = match layer.as_str() {
                "static_layer" => "StaticLayer",
                "obstacle_layer" => "ObstacleLayer",
                "inflation_layer" => "InflationLayer",
                _ => "no plugin",
            };
            let plugin = costmap.text(&format!("{layer}.plugin"), usual);
            // Lyrical's launch files replace a placeholder here, which counts as on.
            if !costmap.flag(&format!("{layer}.enabled"), true) {
                continue;
            }
            match class(&plugin) {
                "StaticLayer" if !has_map => {
                    has_map = true;
                    let own = costmap.text(&format!("{layer}.map_topic"), "");
                    self.values.extend((!own.is_empty()).then(|| ("map_topic", topic(&own).into())));
                }
                "InflationLayer" | "LegacyInflationLayer" | "AsymmetricInflationLayer" => {
                    self.copy(costmap, &format!("{layer}."), [("inflation_radius", 0.55), ("cost_scaling_factor", 10.0)]);
                }
                "ObstacleLayer" | "VoxelLayer" => self.scan_sources(costmap, &layer, &mut scan_topics),
                "KeepoutFilter" => self.warnings.push(format!(
                    "{layer}: the mask is read from keepout_filter_mask; remap that topic if yours has another name"
                )),
                // It limits the controller's speed and adds no cost.
                "SpeedFilter" => {}
                _ => self.blind_to(&format!("the layer {layer} ({plugin})")),
            }
        }
        self.values.insert("scan_topics", scan_topics.into());
        if costmap.flag("rolling_window", false) || !has_map {
            self.warnings
                .push("this planner needs a map and covers just that, with no rolling window".into());
        }
    }

    fn scan_sources(&mut self, costmap: &mut Node, layer: &str, topics: &mut Vec<String>) {
        for source in costmap.list(&format!("{layer}.observation_sources"), "") {
            let key = |name: &str| format!("{layer}.{source}.{name}");
            let kind = costmap.text(&key("data_type"), "LaserScan");
            if kind != "LaserScan" {
                self.blind_to(&format!("the source {source} ({kind}) of {layer}"));
                continue;
            }
            if !costmap.flag(&key("marking"), true) {
                continue;
            }
            // One set of limits serves every sensor: the first source's.
            if topics.is_empty() {
                let ranges =
                    [("obstacle_min_range", 0.0), ("obstacle_max_range", 2.5), ("raytrace_max_range", 3.0)];
                self.copy(costmap, &key(""), ranges);
                self.copy(costmap, &key(""), [("min_obstacle_height", 0.0), ("max_obstacle_height", 2.0)]);
            }
            let topic = topic(&costmap.text(&key("topic"), &source));
            if !topics.contains(&topic) {
                topics.push(topic);
            }
        }
    }

    /// Nav2 takes any number. Past our range the nearest end does the same, or what is safer.
    /// That does not hold for the robot's size and its inflation, which are left to be refused.
    fn clamp(&mut self) {
        for (&name, value) in &mut self.values {
            let (min, max) = match (name, Spec::named(name).map(|spec| spec.rule)) {
                ("robot_radius" | "inflation_radius" | "cost_scaling_factor", _) => continue,
                ("footprint_padding", _) => (0.0, f64::INFINITY),
                (_, Ok(Rule::Between(min, max))) => (min, max),
                (_, Ok(Rule::Whole(min, max))) => (min as f64, max as f64),
                _ => continue,
            };
            if let Some(number) = yaml_number(value).filter(|&number| number < min || number > max) {
                *value = number.clamp(min, max).into();
                self.warnings
                    .push(format!("{name} is {number}, which is read as {}", number.clamp(min, max)));
            }
        }
    }

    fn blind_to(&mut self, what: &str) {
        self.warnings.push(format!("NOT SUPPORTED: {what}. THE ROBOT WILL PLAN BLIND TO IT"));
    }
}

/// Humble writes `package/Class`, and later distros `package::Class`.
fn class(plugin: &str) -> &str {
    plugin.rsplit(['/', ':']).next().unwrap_or(plugin)
}

/// Nav2's launch files replace this placeholder by the namespace, as ROS does for a relative name.
fn topic(name: &str) -> String {
    name.split_once("<robot_namespace>/").map_or(name, |(_, relative)| relative).into()
}
