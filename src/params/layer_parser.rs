//! Makes the layout from the parameters. Names and defaults are Nav2's, except where this says.

use std::collections::BTreeMap;

use super::layer_config::{
    Combination, DataType, Denoise, Filter, FilterKind, Frustum, Interval, Layer, LayerConfig,
    LayerKind, MapLayer, RangeConfig, Source, StvlConfig, VoxelConfig,
};
use super::scoped_reader::{Scope, Scoped};
use super::table::{Groups, SensorSettings, TABLE};
use super::value::{FIXED, Rule, Value};

const HEIGHTS: Interval = Interval::new(-1000.0, 1000.0);
const RANGES: Interval = Interval::new(0.0, 100.0);
const SECONDS: Interval = Interval::new(0.0, 86400.0);
const MAX_VOXELS: i64 = 64;

/// The kinds of layer and filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plugin {
    Static,
    Obstacle,
    Voxel,
    SpatioTemporal,
    RangeSensor,
    Denoise,
    Inflation,
    Keepout,
    Speed,
    Binary,
}

impl Plugin {
    /// Humble writes `package/Class`, and later distros `package::Class`.
    pub fn named(plugin: &str) -> Option<Self> {
        Some(match plugin.rsplit(['/', ':']).next()? {
            "StaticLayer" => Self::Static,
            "ObstacleLayer" => Self::Obstacle,
            "VoxelLayer" => Self::Voxel,
            "SpatioTemporalVoxelLayer" => Self::SpatioTemporal,
            "RangeSensorLayer" => Self::RangeSensor,
            "DenoiseLayer" => Self::Denoise,
            "InflationLayer" | "LegacyInflationLayer" | "AsymmetricInflationLayer" => {
                Self::Inflation
            }
            "KeepoutFilter" => Self::Keepout,
            "SpeedFilter" => Self::Speed,
            "BinaryFilter" => Self::Binary,
            _ => return None,
        })
    }

    /// The class of a layer that names none.
    pub fn usual_for(layer: &str) -> &'static str {
        match layer {
            "static_layer" => "nav2_costmap_2d::StaticLayer",
            "obstacle_layer" => "nav2_costmap_2d::ObstacleLayer",
            "inflation_layer" => "nav2_costmap_2d::InflationLayer",
            _ => "",
        }
    }
}

/// The layout, and every parameter with a dot that went into it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Declared {
    pub layer_config: LayerConfig,
    pub read: BTreeMap<String, Scoped>,
    /// Their parameters are other names for the flat ones.
    pub inflation_layers: Vec<String>,
    /// The layers whose class is not known here, with that class.
    pub unknown: Vec<(String, String)>,
}

pub(super) fn declare(flat: &Groups, given: &BTreeMap<String, Value>) -> Declared {
    let mut declaring = Declaring {
        flat,
        given,
        out: Declared::default(),
    };
    let (plugins, filters) = (&flat.layers.plugins.0, &flat.layers.filters.0);
    let usual = ["static_layer", "obstacle_layer", "inflation_layer"].map(String::from);
    for name in if plugins.is_empty() {
        &usual[..]
    } else {
        plugins
    }
    .iter()
    .chain(filters)
    {
        declaring.plugin(name);
    }
    if declaring.out.layer_config.maps.is_empty() {
        let is_required = !flat.node.map_file.is_empty();
        declaring.out.layer_config.maps.push(MapLayer {
            topic: None,
            enabled: true,
            is_required,
        });
    }
    flat.layers
        .observation_sources
        .0
        .iter()
        .for_each(|name| declaring.own_source(name));
    declaring.scan_topics();
    declaring.planner_configs();
    declaring.out
}

struct Declaring<'a> {
    flat: &'a Groups,
    given: &'a BTreeMap<String, Value>,
    out: Declared,
}

impl Declaring<'_> {
    fn scope<'a>(&'a mut self, name: &'a str) -> Scope<'a> {
        Scope {
            name,
            given: self.given,
            read: &mut self.out.read,
        }
    }

    /// An entry of `plugins` or `filters`.
    fn plugin(&mut self, name: &str) {
        let flat = self.flat;
        let mut scope = self.scope(name);
        let (class, enabled) = (
            scope.text("plugin", Rule::Text, Plugin::usual_for(name)),
            scope.flag("enabled", true),
        );
        match Plugin::named(&class) {
            None if enabled => self.out.unknown.push((name.into(), class)),
            None => {}
            Some(Plugin::Static) => {
                let own = scope.text("map_topic", Rule::Text, "");
                let topic = Some(if own.is_empty() {
                    flat.node.map_topic.clone()
                } else {
                    own
                });
                let is_required = !(flat.area.rolling_window && flat.layers.plugins.0.is_empty());
                self.out.layer_config.maps.push(MapLayer {
                    topic,
                    enabled,
                    is_required,
                });
            }
            Some(Plugin::Inflation) => {
                let others_are_off =
                    self.out.inflation_layers.is_empty() || self.out.layer_config.inflation_is_off;
                self.out.layer_config.inflation_is_off = others_are_off && !enabled;
                self.out.inflation_layers.push(name.into());
            }
            Some(Plugin::Denoise) => {
                let minimal_group_size = scope.whole("minimal_group_size", 2, [0, 50]) as usize;
                let diagonals =
                    scope.get("group_connectivity_type", Rule::Either(4, 8), FIXED, 8usize) == 8;
                let layer_config = &mut self.out.layer_config;
                if enabled && minimal_group_size > 1 {
                    layer_config.denoise = Some(Denoise {
                        minimal_group_size,
                        diagonals,
                        covers_map: !layer_config.maps.is_empty(),
                    });
                    layer_config
                        .layers
                        .iter_mut()
                        .for_each(|layer| layer.is_denoised = true);
                }
            }
            Some(plugin @ (Plugin::Keepout | Plugin::Speed | Plugin::Binary)) => {
                let (info_topic, kind) = (
                    scope.text("filter_info_topic", Rule::Text, ""),
                    filter_kind(plugin, &mut scope),
                );
                self.out.layer_config.filters.push(Filter {
                    name: name.into(),
                    kind,
                    enabled,
                    info_topic,
                });
            }
            Some(plugin) => self.listed_layer(name, plugin),
        }
    }

    /// A layer that lists its sources, as in a Nav2 file.
    fn listed_layer(&mut self, name: &str, plugin: Plugin) {
        let usual_column = VoxelConfig {
            origin_z: 0.0,
            z_resolution: 0.2,
            z_voxels: 10,
            mark_threshold: 0,
        };
        let layer = self.layer(name, plugin, usual_column, false);
        let (mut scope, sensing) = (
            Scope {
                name,
                given: self.given,
                read: &mut self.out.read,
            },
            &self.flat.sensing,
        );
        if plugin == Plugin::RangeSensor {
            let expected_period = scope.number("no_readings_timeout", 0.0, SECONDS);
            for topic in scope.get(
                "topics",
                Rule::Names,
                FIXED.for_safety(),
                Vec::<String>::new(),
            ) {
                let plain = Source::plain(name, &topic, layer, sensing);
                let (heights, [marking_range, clearing_range]) = (HEIGHTS, [RANGES; 2]);
                let data_type = DataType::Range;
                self.add(Source {
                    data_type,
                    heights,
                    marking_range,
                    clearing_range,
                    expected_period,
                    ..plain
                });
            }
            return;
        }
        let [low, high] = [
            ("min_obstacle_height", HEIGHTS.min),
            ("max_obstacle_height", HEIGHTS.max),
        ]
        .map(|(key, default)| scope.number(key, default, HEIGHTS));
        let names = scope.get(
            "observation_sources",
            Rule::Names,
            FIXED.for_safety(),
            Vec::<String>::new(),
        );
        // Nav2 has them in one string.
        scope
            .read
            .entry(format!("{name}.observation_sources"))
            .and_modify(|read| read.value = names.join(" ").as_str().into());
        for own in &names {
            let is_decaying = plugin == Plugin::SpatioTemporal;
            let data_type = if is_decaying {
                DataType::PointCloud2
            } else {
                DataType::LaserScan
            };
            let usual = Source {
                data_type,
                clearing: false,
                ..Source::plain(&format!("{name}.{own}"), own, layer, sensing)
            };
            let source = self.source(usual);
            self.add(Source {
                heights: Interval::new(source.heights.min.max(low), source.heights.max.min(high)),
                ..source
            });
        }
    }

    /// An entry of `observation_sources`. It clears by default, in a layer that suits its type.
    fn own_source(&mut self, name: &str) {
        let source = self.source(Source::plain(name, name, 0, &self.flat.sensing));
        let layer_name = self.scope(name).text("layer", Rule::Name, name);
        let known = self
            .out
            .layer_config
            .layers
            .iter()
            .position(|layer| layer.name == layer_name);
        let layer = known.unwrap_or_else(|| {
            const SENSING: &[&str] = &[
                "ObstacleLayer",
                "VoxelLayer",
                "SpatioTemporalVoxelLayer",
                "RangeSensorLayer",
            ];
            let usual = SENSING[[0, 1, 3][source.data_type as usize]];
            let class = self
                .scope(&layer_name)
                .text("plugin", Rule::OneOf(SENSING), usual);
            let origin_z = source.heights.min;
            let top = source.heights.max;
            let most = MAX_VOXELS as f64;
            let z_resolution = ((top - origin_z) / (most - 1.0)).max(0.05);
            let z_voxels = ((top - origin_z) / z_resolution + 1.0).clamp(1.0, most) as usize;
            let column = VoxelConfig {
                origin_z,
                z_resolution,
                z_voxels,
                mark_threshold: 0,
            };
            self.layer(
                &layer_name,
                Plugin::named(&class).unwrap_or(Plugin::Obstacle),
                column,
                true,
            )
        });
        self.add(Source { layer, ..source });
    }

    /// Those that no declared source reads share one flat layer.
    fn scan_topics(&mut self) {
        let name = if self.flat.layers.plugins.0.is_empty() {
            "obstacle_layer"
        } else {
            "scan_topics"
        };
        for topic in &self.flat.sensing.scan_topics {
            if self
                .out
                .layer_config
                .sources
                .iter()
                .all(|source| source.topic != *topic)
            {
                let known = self
                    .out
                    .layer_config
                    .layers
                    .iter()
                    .position(|layer| layer.name == name);
                let no_column = VoxelConfig {
                    origin_z: 0.0,
                    z_resolution: 1.0,
                    z_voxels: 1,
                    mark_threshold: 0,
                };
                let layer =
                    known.unwrap_or_else(|| self.layer(name, Plugin::Obstacle, no_column, false));
                self.add(Source::plain(name, topic, layer, &self.flat.sensing));
            }
        }
    }

    fn layer(
        &mut self,
        name: &str,
        plugin: Plugin,
        usual: VoxelConfig,
        clears_on_max: bool,
    ) -> usize {
        let mut scope = self.scope(name);
        let kind = match plugin {
            Plugin::Voxel => LayerKind::Voxel(VoxelConfig {
                origin_z: scope.number("origin_z", usual.origin_z, HEIGHTS),
                z_resolution: scope.number(
                    "z_resolution",
                    usual.z_resolution,
                    Interval::new(0.001, 1000.0),
                ),
                z_voxels: scope.whole("z_voxels", usual.z_voxels as i64, [1, MAX_VOXELS]) as usize,
                mark_threshold: scope.whole("mark_threshold", 0, [0, MAX_VOXELS]) as usize,
            }),
            Plugin::SpatioTemporal => LayerKind::SpatioTemporal(StvlConfig {
                voxel_size: scope.number("voxel_size", 0.05, Interval::new(0.001, 1000.0)),
                lifetime: scope.number("voxel_decay", -1.0, Interval::new(-1.0, SECONDS.max)),
                model: scope.whole("decay_model", 0, [-1, 2]),
                mark_threshold: scope.whole("mark_threshold", 0, [0, 1000]) as usize,
            }),
            Plugin::RangeSensor => LayerKind::Range(RangeConfig {
                phi: scope.number("phi", 1.2, RANGES),
                mark_threshold: scope.number("mark_threshold", 0.8, Interval::new(0.5, 1.0)),
                clear_on_max_reading: scope.flag("clear_on_max_reading", clears_on_max),
            }),
            _ => LayerKind::Obstacle,
        };
        let methods = [
            Combination::Overwrite,
            Combination::Maximum,
            Combination::KeepUnknown,
        ];
        let is_decaying = plugin == Plugin::SpatioTemporal;
        let layer = Layer {
            name: name.into(),
            kind,
            enabled: scope.flag("enabled", true),
            combination: methods[scope.whole("combination_method", 1, [0, 2]) as usize],
            clears_footprint: scope.flag(
                if is_decaying {
                    "update_footprint_enabled"
                } else {
                    "footprint_clearing_enabled"
                },
                true,
            ),
            is_denoised: false,
        };
        self.out.layer_config.layers.push(layer);
        self.out.layer_config.layers.len() - 1
    }

    fn source(&mut self, usual: Source) -> Source {
        const TYPES: [DataType; 3] = [DataType::LaserScan, DataType::PointCloud2, DataType::Range];
        const TYPE_NAMES: &[&str] = &["LaserScan", "PointCloud2", "Range"];
        let mut scope = self.scope(&usual.name);
        let data_type = scope.text(
            "data_type",
            Rule::OneOf(TYPE_NAMES),
            TYPE_NAMES[usual.data_type as usize],
        );
        let mut limits = |[min_key, max_key]: [&str; 2], usual: Interval, allowed| Interval {
            min: scope.number(min_key, usual.min, allowed),
            max: scope.number(max_key, usual.max, allowed),
        };
        Source {
            heights: limits(
                ["min_obstacle_height", "max_obstacle_height"],
                usual.heights,
                HEIGHTS,
            ),
            marking_range: limits(
                ["obstacle_min_range", "obstacle_max_range"],
                usual.marking_range,
                RANGES,
            ),
            clearing_range: limits(
                ["raytrace_min_range", "raytrace_max_range"],
                usual.clearing_range,
                RANGES,
            ),
            data_type: TYPES[TYPE_NAMES
                .iter()
                .position(|name| data_type.ends_with(name))
                .unwrap_or(0)],
            topic: scope.text("topic", Rule::Name, &usual.topic),
            sensor_frame: scope.text("sensor_frame", Rule::Text, ""),
            enabled: scope.flag("enabled", true),
            marking: scope.flag("marking", true),
            clearing: scope.flag("clearing", usual.clearing),
            inf_is_valid: scope.flag("inf_is_valid", true),
            persistence: scope.number("observation_persistence", 0.0, SECONDS),
            expected_period: scope.number("expected_update_rate", 0.0, SECONDS),
            ..usual
        }
    }

    /// Adds what the source's layer asks of it.
    fn add(&mut self, mut source: Source) {
        let Layer { enabled, kind, .. } = self.out.layer_config.layers[source.layer];
        source.enabled &= enabled;
        if let LayerKind::SpatioTemporal(_) = kind {
            let mut scope = self.scope(&source.name);
            source.marking_range.max =
                scope.number("obstacle_range", source.marking_range.max, RANGES);
            source.frustum = Some(Frustum {
                is_lidar: scope.whole("model_type", 0, [0, 1]) == 1,
                distances: Interval::new(
                    scope.number("min_z", 0.0, Interval::new(0.0, 1000.0)),
                    scope.number("max_z", 10.0, Interval::new(0.0, 1000.0)),
                ),
                horizontal_angle: scope.number(
                    "horizontal_fov_angle",
                    1.04,
                    Interval::new(0.0, 7.0),
                ),
                vertical_angle: scope.number("vertical_fov_angle", 0.7, Interval::new(0.0, 3.1)),
                vertical_padding: scope.number("vertical_fov_padding", 0.0, RANGES),
                decay_acceleration: scope.number(
                    "decay_acceleration",
                    0.0,
                    Interval::new(0.0, 1e6),
                ),
            });
        }
        self.out.layer_config.sources.push(source);
    }

    /// Each planner id has every setting of a plan under its own name, over the flat one.
    fn planner_configs(&mut self) {
        let mut ids = self.flat.node.planner_plugins.clone();
        ids.extend(ids.is_empty().then(|| "GridBased".into()));
        ids.sort_by_key(|id| id != "GridBased");
        for id in ids {
            let (mut scope, mut own) = (
                Scope {
                    name: &id,
                    given: self.given,
                    read: &mut self.out.read,
                },
                self.flat.clone(),
            );
            for spec in TABLE.iter().filter(|spec| spec.is_of_profile()) {
                let fits = |value: &Value| (spec.set)(&mut self.flat.clone(), value).is_some();
                let value = scope.value(spec.name, spec.rule, spec.usage, (spec.get)(&own), fits);
                (spec.set)(&mut own, &value);
                scope
                    .read
                    .entry(format!("{id}.{}", spec.name))
                    .and_modify(|read| read.value = (spec.get)(&own));
            }
            self.out.layer_config.planner_configs.push((id, own.config));
        }
    }
}

fn filter_kind(plugin: Plugin, scope: &mut Scope) -> FilterKind {
    match plugin {
        Plugin::Speed => FilterKind::Speed {
            topic: scope.text("speed_limit_topic", Rule::Name, "speed_limit"),
        },
        Plugin::Binary => FilterKind::Binary {
            topic: scope.text("binary_state_topic", Rule::Name, "binary_state"),
            default_state: scope.flag("default_state", false),
            flip_threshold: scope.number("flip_threshold", 50.0, Interval::new(-1e9, 1e9)),
        },
        _ => FilterKind::Keepout,
    }
}

impl Source {
    /// A laser that marks and clears within the flat parameters' limits.
    fn plain(name: &str, topic: &str, layer: usize, flat: &SensorSettings) -> Self {
        Self {
            name: name.into(),
            topic: topic.into(),
            data_type: DataType::LaserScan,
            sensor_frame: String::new(),
            layer,
            enabled: true,
            marking: true,
            clearing: true,
            inf_is_valid: true,
            heights: Interval::new(flat.min_obstacle_height, flat.max_obstacle_height),
            marking_range: Interval::new(flat.obstacle_min_range, flat.obstacle_max_range),
            clearing_range: Interval::new(0.0, flat.raytrace_max_range),
            persistence: 0.0,
            expected_period: 0.0,
            frustum: None,
        }
    }
}
