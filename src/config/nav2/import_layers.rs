//! Imports the settings that Nav2 keeps in layers and that are flat parameters here.
//!
//! It also gives the sources Nav2's defaults where ours differ. Which layers and sources a file has
//! is not worked out here: the layer parser is asked.

use std::collections::BTreeSet;

use serde_yaml::Value as Yaml;

use super::import::{Import, Laser};
use crate::config::ros_yaml::to_value;
use crate::formats::yaml_number;
use crate::params::{
    DataType, INFLATION_KEYS, Layer, LayerKind, ListedLayer, Plugin, Source, class_name, names_in,
};

const NAV2_INFLATION_RADIUS_M: f64 = 0.55;
const NAV2_COST_SCALING_FACTOR: f64 = 10.0;
/// The defaults of Nav2's `AsymmetricInflationLayer`. It has one scaling factor for each side.
pub(super) const ASYMMETRIC_INFLATION_RADIUS_M: f64 = 2.0;
const ASYMMETRIC_COST_SCALING_FACTOR: f64 = 4.0;
const NAV2_MAX_HEIGHT_M: f64 = 2.0;
const STVL_MAX_HEIGHT_M: f64 = 3.0;

impl Import {
    pub(super) fn import_layers(&mut self) {
        // Nav2 has no `scan_topics`, so its default must not add a source.
        self.flat.insert("scan_topics", Yaml::Sequence(Vec::new()));
        let mut params = self.trial_params(&["plugins", "filters", "scan_topics"]);
        let values = self.costmap.values.iter();
        params.store_scoped(values.map(|(key, yaml)| (key.clone(), to_value(yaml))));

        let listed = &params.parsed_layers().listed;
        self.import_map_topics(listed);
        self.import_inflation(listed);
        self.import_keepout_inflation(listed);
        let config = params.layer_config();
        for layer in &config.layers {
            self.import_layer_heights(layer);
        }
        let mut scan_topics = Vec::new();
        for source in &config.sources {
            self.import_source(source, &config.layers[source.layer], &mut scan_topics);
        }
        self.flat.insert("scan_topics", scan_topics.into());
    }

    /// The full names of the sources in the file's layers, even in those that `plugins` leaves out.
    pub(super) fn source_names(&self) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        for (key, yaml) in &self.costmap.values {
            if let Some(layer) = key.strip_suffix(".observation_sources") {
                let sources = names_in(&to_value(yaml));
                names.extend(sources.iter().map(|source| format!("{layer}.{source}")));
            }
        }
        names
    }

    /// The topic of the first static layer becomes the flat `map_topic`.
    fn import_map_topics(&mut self, layers: &[ListedLayer]) {
        let costmap_topic = self.flat["map_topic"].clone();
        let static_layers = layers.iter().filter(|layer| layer.plugin == Plugin::Static);
        for (index, layer) in static_layers.enumerate() {
            let key = format!("{}.map_topic", layer.name);
            let mut topic = self.costmap.take(&key, "");
            if topic == "" {
                topic = costmap_topic.clone();
            }
            if index == 0 {
                self.flat.insert("map_topic", topic);
            } else {
                self.scoped.insert(key, topic);
            }
        }
    }

    /// There is only one inflation here. It gets the settings of the widest enabled layer.
    fn import_inflation(&mut self, layers: &[ListedLayer]) {
        let radius_mm = |layer: &ListedLayer| {
            let key = format!("{}.inflation_radius", layer.name);
            let radius_m = self.costmap.values.get(&key).and_then(yaml_number);
            (radius_m.unwrap_or(default_radius_m(layer)) * 1e3) as i64
        };
        let widest = layers
            .iter()
            .filter(|layer| layer.plugin == Plugin::Inflation)
            .max_by_key(|layer| (layer.enabled, radius_mm(layer)));
        let Some(widest) = widest else {
            self.flat.insert("inflation_radius", 0.0.into());
            return;
        };
        for key in INFLATION_KEYS {
            let default: Yaml = match key {
                "inflation_radius" => default_radius_m(widest).into(),
                "cost_scaling_factor" if is_asymmetric(widest) => {
                    self.take_steeper_scaling_factor(&widest.name).into()
                }
                "cost_scaling_factor" => NAV2_COST_SCALING_FACTOR.into(),
                _ => false.into(),
            };
            let value = self
                .costmap
                .take(&format!("{}.{key}", widest.name), default);
            self.flat.insert(key, value);
        }
    }

    /// An asymmetric layer inflates with the steeper of its two factors wherever no path is near.
    fn take_steeper_scaling_factor(&mut self, layer: &str) -> f64 {
        let [left, right] = ["left", "right"].map(|side| {
            let key = format!("{layer}.cost_scaling_factor_{side}");
            let factor = self.costmap.take(&key, Yaml::Null);
            yaml_number(&factor).unwrap_or(ASYMMETRIC_COST_SCALING_FACTOR)
        });
        left.max(right)
    }

    /// Nav2 inflates a keepout filter's zones only if an inflation layer is listed after it.
    fn import_keepout_inflation(&mut self, layers: &[ListedLayer]) {
        let inflates = |layer: &ListedLayer| layer.plugin == Plugin::Inflation && layer.enabled;
        let is_inflated = layers
            .iter()
            .position(|layer| layer.plugin == Plugin::Keepout)
            .is_none_or(|keepout| layers[keepout..].iter().any(inflates));
        self.flat.insert("inflate_keepout", is_inflated.into());
    }

    /// In Nav2, obstacle layers and voxel layers have default height limits of their own.
    fn import_layer_heights(&mut self, layer: &Layer) {
        if !matches!(layer.kind, LayerKind::Obstacle | LayerKind::Voxel(_)) {
            return;
        }
        for (key, default) in [
            ("min_obstacle_height", 0.0),
            ("max_obstacle_height", NAV2_MAX_HEIGHT_M),
        ] {
            let key = format!("{}.{key}", layer.name);
            let value = self.costmap.take(&key, default);
            self.scoped.insert(key, value);
        }
    }

    /// The limits of the first laser that marks become the flat parameters, so that users can
    /// change them by their short names. Other lasers use those too, where they have the same.
    fn import_source(&mut self, source: &Source, layer: &Layer, scan_topics: &mut Vec<String>) {
        let default_max_height_m = match layer.kind {
            LayerKind::Range(_) => return,
            LayerKind::SpatioTemporal(_) => STVL_MAX_HEIGHT_M,
            // Nav2's default for a source is 0, which would leave it blind. The layer's is used.
            LayerKind::Obstacle | LayerKind::Voxel(_) => NAV2_MAX_HEIGHT_M,
        };
        let robot = self.trial_params(&["robot_radius", "footprint", "footprint_padding"]);
        let limits = [
            ("obstacle_min_range", 0.0),
            ("obstacle_max_range", robot.sensors().obstacle_max_range),
            ("raytrace_max_range", robot.sensors().raytrace_max_range),
            ("min_obstacle_height", 0.0),
            ("max_obstacle_height", default_max_height_m),
        ];
        let is_laser = source.data_type == DataType::LaserScan;
        let is_marking_laser = is_laser && source.marking && layer.enabled;
        for (limit, default) in limits {
            let key = format!("{}.{limit}", source.name);
            // A cloud has its ground removed only if it has no lower limit.
            if limit == "min_obstacle_height" && source.removes_ground {
                continue;
            }
            let value = self.costmap.take(&key, default);
            let equals_flat = |flat: &Yaml| yaml_number(flat) == yaml_number(&value);
            if is_marking_laser && scan_topics.is_empty() {
                self.flat.insert(limit, value);
            } else if !is_laser || !self.flat.get(limit).is_some_and(equals_flat) {
                self.scoped.insert(key, value);
            }
        }
        if is_marking_laser && !scan_topics.contains(&source.topic) {
            scan_topics.push(source.topic.clone());
        }
        if is_laser {
            self.lasers.push(Laser {
                name: source.name.clone(),
                topic: source.topic.clone(),
            });
        }
    }
}

pub(super) fn is_asymmetric(layer: &ListedLayer) -> bool {
    class_name(&layer.class) == "AsymmetricInflationLayer"
}

fn default_radius_m(inflation_layer: &ListedLayer) -> f64 {
    if is_asymmetric(inflation_layer) {
        ASYMMETRIC_INFLATION_RADIUS_M
    } else {
        NAV2_INFLATION_RADIUS_M
    }
}
