//! Makes the `LayerConfig` from the parameters. This is the only code that interprets layers.
//!
//! Names and defaults are Nav2's, unless a comment says otherwise. This file reads the layers, the
//! filters and the planner ids. `source_parser` reads the observation sources.

use std::collections::{BTreeMap, BTreeSet};

use super::layer_config::{
    Combination, DecayModel, Denoise, Filter, FilterKind, Interval, Layer, LayerConfig, LayerKind,
    MapLayer, RangeConfig, StvlConfig, VoxelConfig,
};
use super::plugin::Plugin;
use super::rule::{Rule, START_ONLY};
use super::scoped_reader::{ScopedParam, ScopedReader};
use super::table::{Groups, TABLE};
use super::value::Value;

pub(super) const ALLOWED_HEIGHTS_M: Interval = Interval::new(-1000.0, 1000.0);
pub(super) const ALLOWED_RANGES_M: Interval = Interval::new(0.0, 100.0);
pub(super) const ALLOWED_TIMES_S: Interval = Interval::new(0.0, 86400.0);
const ALLOWED_VOXEL_SIZES_M: Interval = Interval::new(0.001, 1000.0);
/// A column of voxels is stored as the bits of a `u64`.
pub(super) const MAX_VOXELS: usize = 64;
/// The layers that are used when `plugins` is empty.
const DEFAULT_LAYERS: [&str; 3] = ["static_layer", "obstacle_layer", "inflation_layer"];
const DEFAULT_PLANNER_PLUGIN: &str = "GridBased";

/// Everything that the parser found.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ParsedLayers {
    pub layer_config: LayerConfig,
    /// The entries of `plugins` and `filters` whose class is supported, in their order.
    pub listed: Vec<ListedLayer>,
    /// The enabled entries whose class is not supported.
    pub unsupported: Vec<UnsupportedLayer>,
    /// Every scoped parameter that exists, by its full name.
    pub scoped_params: BTreeMap<String, ScopedParam>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ListedLayer {
    pub name: String,
    /// The value of its `plugin` parameter.
    pub class: String,
    pub plugin: Plugin,
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnsupportedLayer {
    pub name: String,
    /// This is empty if the layer has no `plugin` parameter.
    pub class: String,
}

impl ParsedLayers {
    pub fn inflation_layers(&self) -> impl Iterator<Item = &ListedLayer> {
        self.listed
            .iter()
            .filter(|layer| layer.plugin == Plugin::Inflation)
    }
}

/// `given` holds the values that were given for scoped parameters. `nav2_sources` holds the full
/// names of the sources that a Nav2 file lists.
pub(super) fn parse_layers(
    flat: &Groups,
    given: &BTreeMap<String, Value>,
    nav2_sources: &BTreeSet<String>,
) -> ParsedLayers {
    let mut parser = LayerParser {
        flat,
        nav2_sources,
        given,
        parsed: ParsedLayers::default(),
    };
    if flat.layers.plugins.0.is_empty() {
        for name in DEFAULT_LAYERS {
            parser.add_listed_layer(name, true);
        }
    }
    for name in flat.layers.plugins.0.iter().chain(&flat.layers.filters.0) {
        parser.add_listed_layer(name, true);
    }
    parser.add_map_file_layer();
    parser.decide_inflation();
    for name in &flat.layers.observation_sources.0 {
        parser.add_top_level_source(name);
    }
    parser.add_scan_topics();
    parser.add_planner_configs();
    parser.parsed
}

pub(super) struct LayerParser<'a> {
    pub flat: &'a Groups,
    pub nav2_sources: &'a BTreeSet<String>,
    given: &'a BTreeMap<String, Value>,
    pub parsed: ParsedLayers,
}

/// The defaults of a sensor layer that depend on how the layer was declared.
#[derive(Clone, Copy)]
pub(super) struct LayerDefaults {
    pub voxels: VoxelConfig,
    pub clear_on_max_reading: bool,
}

impl LayerDefaults {
    pub const NAV2: Self = Self {
        voxels: VoxelConfig {
            origin_z: 0.0,
            z_resolution: 0.2,
            z_voxels: 10,
            mark_threshold: 0,
        },
        clear_on_max_reading: false,
    };
}

impl LayerParser<'_> {
    pub fn reader<'a>(&'a mut self, scope: &'a str) -> ScopedReader<'a> {
        ScopedReader {
            scope,
            given: self.given,
            record: &mut self.parsed.scoped_params,
        }
    }

    /// Adds an entry of `plugins` or `filters`, or of the `plugins` of a container layer. A layer
    /// in a container that is disabled is disabled too.
    fn add_listed_layer(&mut self, name: &str, is_container_enabled: bool) {
        let mut reader = self.reader(name);
        let class = reader.text("plugin", Rule::Text, Plugin::default_class(name));
        let enabled = reader.bool("enabled", true) && is_container_enabled;
        let Some(plugin) = Plugin::named(&class) else {
            if enabled {
                let name = name.into();
                self.parsed
                    .unsupported
                    .push(UnsupportedLayer { name, class });
            }
            return;
        };
        self.parsed.listed.push(ListedLayer {
            name: name.into(),
            class,
            plugin,
            enabled,
        });
        match plugin {
            Plugin::Container => self.add_container_layer(name, enabled),
            Plugin::Static => self.add_static_layer(name, enabled),
            Plugin::Denoise => self.add_denoise_layer(name, enabled),
            Plugin::Keepout | Plugin::Speed | Plugin::Binary => {
                self.add_filter(name, plugin, enabled);
            }
            Plugin::Obstacle | Plugin::Voxel | Plugin::SpatioTemporal => {
                let layer = self.add_sensor_layer(name, plugin, LayerDefaults::NAV2);
                self.parsed.layer_config.layers[layer].enabled &= enabled;
                self.add_layer_sources(name, layer, plugin);
            }
            Plugin::RangeSensor => {
                let layer = self.add_sensor_layer(name, plugin, LayerDefaults::NAV2);
                self.parsed.layer_config.layers[layer].enabled &= enabled;
                self.add_range_topics(name, layer);
            }
            // Its parameters are other names for the flat ones.
            Plugin::Inflation => {}
        }
    }

    /// The layers in a container are added as if they were listed in its place. Their names begin
    /// with the container's, as in `container.static_layer`.
    fn add_container_layer(&mut self, name: &str, enabled: bool) {
        let mut added = BTreeSet::new();
        for short_name in self.reader(name).names("plugins") {
            if added.insert(short_name.clone()) {
                self.add_listed_layer(&format!("{name}.{short_name}"), enabled);
            }
        }
    }

    fn add_static_layer(&mut self, name: &str, enabled: bool) {
        let mut reader = self.reader(name);
        let clears_footprint = reader.bool("footprint_clearing_enabled", false);
        let mut topic = reader.text("map_topic", Rule::Text, "");
        if topic.is_empty() {
            topic.clone_from(&self.flat.node.map_topic);
        }
        // A rolling window needs no map, unless the user has listed a static layer.
        let is_optional = self.flat.area.rolling_window && self.flat.layers.plugins.0.is_empty();
        self.parsed.layer_config.maps.push(MapLayer {
            topic: Some(topic),
            enabled,
            is_required: !is_optional,
            clears_footprint,
        });
    }

    /// Even if no static layer is listed, `map_file` needs one to go into.
    fn add_map_file_layer(&mut self) {
        if self.parsed.layer_config.maps.is_empty() {
            self.parsed.layer_config.maps.push(MapLayer {
                topic: None,
                enabled: true,
                is_required: !self.flat.node.map_file.is_empty(),
                clears_footprint: false,
            });
        }
    }

    /// Inflation is off if inflation layers are listed and all of them are disabled.
    fn decide_inflation(&mut self) {
        let has_layer = self.parsed.inflation_layers().next().is_some();
        let has_enabled_layer = self.parsed.inflation_layers().any(|layer| layer.enabled);
        self.parsed.layer_config.inflation_is_off = has_layer && !has_enabled_layer;
    }

    /// As in Nav2, a denoise layer acts on the layers that are listed before it. In a container,
    /// it acts only on the layers of that container.
    fn add_denoise_layer(&mut self, name: &str, enabled: bool) {
        let mut reader = self.reader(name);
        let minimal_group_size = reader.count("minimal_group_size", 2, 50);
        let connectivity: usize =
            reader.typed("group_connectivity_type", Rule::Either(4, 8), START_ONLY, 8);
        if !enabled || minimal_group_size <= 1 {
            return;
        }
        let container = name.rfind('.').map_or("", |dot| &name[..=dot]);
        let is_outside = |layer: &ListedLayer| {
            layer.plugin == Plugin::Static && !layer.name.starts_with(container)
        };
        let has_map_outside = self.parsed.listed.iter().any(is_outside);
        let config = &mut self.parsed.layer_config;
        config.denoise = Some(Denoise {
            minimal_group_size,
            diagonals: connectivity == 8,
            covers_map: !config.maps.is_empty() && !has_map_outside,
        });
        for layer in &mut config.layers {
            layer.is_denoised |= layer.name.starts_with(container);
        }
    }

    fn add_filter(&mut self, name: &str, plugin: Plugin, enabled: bool) {
        let node = &self.flat.node;
        let is_under_nav2 = node.managed || !node.nav2_params_file.is_empty();
        // Nav2 publishes the state from the costmap's node, which has a namespace of its own.
        let state_topic = |topic: String| {
            if is_under_nav2 && !topic.starts_with(['/', '~']) {
                format!("global_costmap/{topic}")
            } else {
                topic
            }
        };
        let mut reader = self.reader(name);
        let info_topic = reader.text("filter_info_topic", Rule::Text, "");
        let is_optional = reader.bool("optional", false);
        let kind = match plugin {
            Plugin::Speed => FilterKind::Speed {
                topic: reader.text("speed_limit_topic", Rule::Name, "speed_limit"),
            },
            Plugin::Binary => FilterKind::Binary {
                topic: state_topic(reader.text("binary_state_topic", Rule::Name, "binary_state")),
                default_state: reader.bool("default_state", false),
                flip_threshold: reader.number("flip_threshold", 50.0, Interval::new(-1e9, 1e9)),
            },
            _ => FilterKind::Keepout,
        };
        self.parsed.layer_config.filters.push(Filter {
            name: name.into(),
            kind,
            enabled,
            info_topic,
            is_optional,
        });
    }

    /// Adds a layer that holds the marks of sensors. Returns its index.
    pub fn add_sensor_layer(
        &mut self,
        name: &str,
        plugin: Plugin,
        defaults: LayerDefaults,
    ) -> usize {
        let mut reader = self.reader(name);
        let kind = match plugin {
            Plugin::Voxel => LayerKind::Voxel(read_voxel_config(&mut reader, defaults.voxels)),
            Plugin::SpatioTemporal => LayerKind::SpatioTemporal(read_stvl_config(&mut reader)),
            Plugin::RangeSensor => LayerKind::Range(RangeConfig {
                phi: reader.number("phi", 1.2, ALLOWED_RANGES_M),
                mark_threshold: reader.number("mark_threshold", 0.8, Interval::new(0.5, 1.0)),
                clear_on_max_reading: reader
                    .bool("clear_on_max_reading", defaults.clear_on_max_reading),
            }),
            _ => LayerKind::Obstacle,
        };
        let combination = match reader.count("combination_method", 1, 2) {
            0 => Combination::Overwrite,
            1 => Combination::Maximum,
            _ => Combination::KeepUnknown,
        };
        let footprint_clearing_key = match plugin {
            Plugin::SpatioTemporal => "update_footprint_enabled",
            _ => "footprint_clearing_enabled",
        };
        let layer = Layer {
            name: name.into(),
            kind,
            enabled: reader.bool("enabled", true),
            combination,
            clears_footprint: reader.bool(footprint_clearing_key, true),
            is_denoised: false,
        };
        let layers = &mut self.parsed.layer_config.layers;
        layers.push(layer);
        layers.len() - 1
    }

    /// Each planner id can override any setting of a plan, as in `GridBased.tolerance`.
    fn add_planner_configs(&mut self) {
        let mut ids = self.flat.node.planner_plugins.clone();
        if ids.is_empty() {
            ids.push(DEFAULT_PLANNER_PLUGIN.into());
        }
        // The default id goes first, because the first id answers requests that name none.
        ids.sort_by_key(|id| id != DEFAULT_PLANNER_PLUGIN);
        let flat = self.flat;
        for id in ids {
            let mut groups = flat.clone();
            let mut reader = self.reader(&id);
            for spec in TABLE.iter().filter(|spec| spec.is_per_planner_id()) {
                let normalise = |value: &Value| {
                    let mut trial = flat.clone();
                    (spec.set)(&mut trial, value)?;
                    Some((spec.get)(&trial))
                };
                let default = (spec.get)(flat);
                let value = reader.value(spec.name, spec.rule, spec.usage, default, normalise);
                (spec.set)(&mut groups, &value);
            }
            let configs = &mut self.parsed.layer_config.planner_configs;
            configs.push((id, groups.planner));
        }
    }
}

fn read_voxel_config(reader: &mut ScopedReader, default: VoxelConfig) -> VoxelConfig {
    let z_voxels = reader.integer("z_voxels", default.z_voxels as i64, 1, MAX_VOXELS as i64);
    VoxelConfig {
        origin_z: reader.number("origin_z", default.origin_z, ALLOWED_HEIGHTS_M),
        z_resolution: reader.number("z_resolution", default.z_resolution, ALLOWED_VOXEL_SIZES_M),
        z_voxels: z_voxels as usize,
        mark_threshold: reader.count("mark_threshold", default.mark_threshold, MAX_VOXELS),
    }
}

fn read_stvl_config(reader: &mut ScopedReader) -> StvlConfig {
    let allowed_decays_s = Interval::new(-1.0, ALLOWED_TIMES_S.max);
    StvlConfig {
        voxel_size: reader.number("voxel_size", 0.05, ALLOWED_VOXEL_SIZES_M),
        lifetime: reader.number("voxel_decay", -1.0, allowed_decays_s),
        decay_model: match reader.integer("decay_model", 0, -1, 2) {
            0 => DecayModel::Linear,
            1 => DecayModel::Exponential,
            _ => DecayModel::Persistent,
        },
        mark_threshold: reader.count("mark_threshold", 0, 1000),
    }
}
