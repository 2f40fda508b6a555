//! Our parameters from a Nav2 file. What the file leaves out gets Nav2's default, not ours.
//!
//! Layers, sources and filters keep their names. What is common to the costmap, the first laser's
//! limits and the first planner's settings become the flat parameters.

use std::collections::BTreeMap;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::planners;
use super::section::Node;
use crate::config::ros_yaml;
use crate::formats::{read_yaml_with_repeated_keys, yaml_flag, yaml_number};
use crate::params::{INFLATION_KEYS, Plugin};

/// The limits that a source may leave to the flat parameters, with Nav2's defaults. Its
/// `max_obstacle_height` of 0 would leave a source blind.
const LIMITS: [(&str, f64); 5] = [
    ("obstacle_min_range", 0.0),
    ("obstacle_max_range", 2.5),
    ("raytrace_max_range", 3.0),
    ("min_obstacle_height", 0.0),
    ("max_obstacle_height", 2.0),
];

pub(crate) struct Import {
    pub flat: BTreeMap<&'static str, Yaml>,
    /// Those with a dot, and those that have no counterpart here.
    pub scoped: BTreeMap<String, Yaml>,
    /// The name of each laser source, and its topic.
    pub lasers: Vec<(String, String)>,
    /// Why each of these could not be read, which leaves the motion model unknown.
    pub unread_lattices: Vec<String>,
    pub lacks_costmap: bool,
    /// Then, the sections that were probably meant for it.
    pub(super) strays: Vec<String>,
    pub(super) server: Node,
    pub(super) costmap: Node,
}

pub(crate) fn read(file: &Path, namespace: Option<&[String]>) -> Result<Import, String> {
    let sections = ros_yaml::sections(&read_yaml_with_repeated_keys(file)?)?;
    let nodes = ["planner_server", "global_costmap/global_costmap"]
        .map(|name| Node::find(&sections, namespace, name));
    if nodes.iter().all(Option::is_none) {
        return Err("it has no planner_server or global_costmap section for this namespace".into());
    }
    let lacks_costmap = nodes[1].is_none();
    let is_stray = |node: &&Vec<String>| {
        lacks_costmap
            && node
                .iter()
                .any(|part| strsim::damerau_levenshtein(part, "global_costmap") <= 2)
    };
    let strays = sections
        .iter()
        .map(|section| &section.node)
        .filter(is_stray)
        .map(|node| node.join("/"))
        .collect();
    let [server, costmap] = nodes.map(Option::unwrap_or_default);
    let mut import = Import {
        flat: BTreeMap::new(),
        scoped: BTreeMap::new(),
        lasers: Vec::new(),
        unread_lattices: Vec::new(),
        lacks_costmap,
        strays,
        server,
        costmap,
    };
    import.planner_server();
    import.costmap();
    Ok(import)
}

impl Import {
    fn planner_server(&mut self) {
        let defaults = [
            ("action_server_result_timeout", 10.0),
            ("bond_heartbeat_period", 0.1),
            ("costmap_update_timeout", 1.0),
        ];
        self.flat
            .extend(defaults.map(|(name, default)| (name, self.server.take(name, default))));
        let sim_time = self.server.take("use_sim_time", Yaml::Null);
        self.flat
            .extend((!sim_time.is_null()).then_some(("use_sim_time", sim_time)));
        // Nav2 plans from a pose of any age, and its trees do not recover from a TF error.
        self.flat.insert("max_pose_age", 0.0.into());
        let ids = self.server.list("planner_plugins", "GridBased");
        self.flat.insert(
            "planner_plugins",
            self.server.take("planner_plugins", "GridBased"),
        );
        let first = ids
            .iter()
            .find(|id| *id == "GridBased")
            .or(ids.first())
            .map_or("GridBased", String::as_str);
        self.flat.extend(planners::config(
            &mut self.server,
            first,
            &mut self.unread_lattices,
        ));
        for id in ids.iter().filter(|id| *id != first) {
            let config = planners::config(&mut self.server, id, &mut self.unread_lattices);
            self.scoped.extend(
                config
                    .into_iter()
                    .map(|(key, value)| (format!("{id}.{key}"), value)),
            );
        }
        let plugins = self
            .server
            .untaken()
            .filter(|(key, _)| key.rsplit('.').next() == Some("plugin"));
        self.scoped
            .extend(plugins.map(|(key, value)| (key.clone(), value.clone())));
    }

    fn costmap(&mut self) {
        // Nav2's launch files replace these placeholders: by the namespace, as ROS does for a
        // relative name, and by a flag, which counts as on.
        for (key, value) in &mut self.costmap.values {
            if let Some((_, relative)) = value
                .as_str()
                .and_then(|text| text.split_once("<robot_namespace>/"))
            {
                *value = relative.to_string().into();
            } else if key.rsplit('.').next() == Some("enabled")
                && value
                    .as_str()
                    .is_some_and(|text| text.ends_with("_ENABLED"))
            {
                *value = true.into();
            }
        }
        let defaults: [(&str, Yaml); 19] = [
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
            ("map_topic", "map".into()),
            ("rolling_window", false.into()),
            ("width", 5.into()),
            ("height", 5.into()),
            ("resolution", 0.1.into()),
            ("origin_x", 0.into()),
            ("origin_y", 0.into()),
            (
                "plugins",
                "static_layer obstacle_layer inflation_layer".into(),
            ),
            ("filters", "".into()),
        ];
        self.flat
            .extend(defaults.map(|(name, default)| (name, self.costmap.take(name, default))));
        // Nav2's marks stay until a beam or a service clears them.
        self.flat.insert("obstacle_lifetime", 0.0.into());

        let names = [
            ("plugins", "static_layer obstacle_layer inflation_layer"),
            ("filters", ""),
        ]
        .map(|(key, usual)| self.costmap.list(key, usual));
        let plugin_of = |name: &String| {
            Plugin::named(
                &self
                    .costmap
                    .text(&format!("{name}.plugin"), Plugin::usual_for(name)),
            )
        };
        let layers: Vec<(String, Plugin)> = names
            .iter()
            .flatten()
            .filter_map(|name| Some((name.clone(), plugin_of(name)?)))
            .collect();
        self.map_topic(&layers);
        self.inflation(&layers);
        self.sources(&layers);
        let rest = self
            .costmap
            .untaken()
            .filter(|(key, _)| !self.flat.contains_key(key.as_str()));
        self.scoped
            .extend(rest.map(|(key, value)| (key.clone(), value.clone())));
    }

    fn is_enabled(&self, name: &str) -> bool {
        self.costmap
            .values
            .get(&format!("{name}.enabled"))
            .and_then(yaml_flag)
            .unwrap_or(true)
    }

    fn map_topic(&mut self, layers: &[(String, Plugin)]) {
        let common = self.flat["map_topic"].clone();
        for (number, (name, _)) in layers
            .iter()
            .filter(|(_, plugin)| *plugin == Plugin::Static)
            .enumerate()
        {
            let key = format!("{name}.map_topic");
            let topic = Some(self.costmap.take(&key, ""))
                .filter(|own| own != "")
                .unwrap_or_else(|| common.clone());
            if number == 0 {
                self.flat.insert("map_topic", topic)
            } else {
                self.scoped.insert(key, topic)
            };
        }
    }

    /// There is one inflation, that of the widest layer.
    fn inflation(&mut self, layers: &[(String, Plugin)]) {
        let radius = |name: &str| {
            self.costmap
                .values
                .get(&format!("{name}.inflation_radius"))
                .and_then(yaml_number)
                .unwrap_or(0.55)
        };
        let inflating = layers
            .iter()
            .filter(|(_, plugin)| *plugin == Plugin::Inflation)
            .map(|(name, _)| name);
        let widest =
            inflating.max_by_key(|name| (self.is_enabled(name), (radius(name) * 1e3) as i64));
        self.flat.insert("inflation_radius", 0.0.into());
        for (key, default) in INFLATION_KEYS.into_iter().zip([
            0.55.into(),
            10.0.into(),
            false.into(),
            Yaml::from(false),
        ]) {
            self.flat.extend(
                widest.map(|name| (key, self.costmap.take(&format!("{name}.{key}"), default))),
            );
        }
        let mut after_keepout = layers
            .iter()
            .skip_while(|(_, plugin)| *plugin != Plugin::Keepout)
            .peekable();
        let is_inflated = after_keepout.peek().is_none()
            || after_keepout
                .any(|(name, plugin)| *plugin == Plugin::Inflation && self.is_enabled(name));
        self.flat.insert("inflate_keepout", is_inflated.into());
    }

    fn sources(&mut self, layers: &[(String, Plugin)]) {
        let mut scan_topics: Vec<String> = Vec::new();
        for (layer, plugin) in layers {
            let is_decaying = match plugin {
                Plugin::Obstacle | Plugin::Voxel => false,
                Plugin::SpatioTemporal => true,
                _ => continue,
            };
            for (key, default) in LIMITS[3..].iter().filter(|_| !is_decaying) {
                let key = format!("{layer}.{key}");
                self.scoped
                    .insert(key.clone(), self.costmap.take(&key, *default));
            }
            for source in self
                .costmap
                .list(&format!("{layer}.observation_sources"), "")
            {
                let name = format!("{layer}.{source}");
                let usual_type = if is_decaying {
                    "PointCloud2"
                } else {
                    "LaserScan"
                };
                let is_laser =
                    self.costmap.text(&format!("{name}.data_type"), usual_type) == "LaserScan";
                let is_marking = self
                    .costmap
                    .values
                    .get(&format!("{name}.marking"))
                    .and_then(yaml_flag)
                    .unwrap_or(true);
                let (topic, leads) = (
                    self.costmap.text(&format!("{name}.topic"), &source),
                    is_laser && is_marking && self.is_enabled(layer),
                );
                for (limit, default) in LIMITS {
                    let default = if is_decaying && limit == "max_obstacle_height" {
                        3.0
                    } else {
                        default
                    };
                    let value = self.costmap.take(&format!("{name}.{limit}"), default);
                    if leads && scan_topics.is_empty() {
                        self.flat.insert(limit, value);
                    } else if !(is_laser
                        && self
                            .flat
                            .get(limit)
                            .is_some_and(|flat| yaml_number(flat) == yaml_number(&value)))
                    {
                        self.scoped.insert(format!("{name}.{limit}"), value);
                    }
                }
                scan_topics.extend((leads && !scan_topics.contains(&topic)).then(|| topic.clone()));
                self.lasers.extend(is_laser.then_some((name, topic)));
            }
        }
        self.flat.insert("scan_topics", scan_topics.into());
    }
}
