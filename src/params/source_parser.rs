//! The part of the layer parser that reads the observation sources.
//!
//! A source can be declared in three ways: in a layer's own list as in Nav2, in the flat parameter
//! `observation_sources`, or by its topic alone in `scan_topics`.

use super::layer_config::{
    DataType, Frustum, Interval, LayerKind, MIN_HEIGHT_ABOVE_GROUND_M, Source, Timeout, VoxelConfig,
};
use super::layer_parser::{
    ALLOWED_HEIGHTS_M, ALLOWED_RANGES_M, ALLOWED_TIMES_S, LayerDefaults, LayerParser, MAX_VOXELS,
};
use super::plugin::{Plugin, class_name};
use super::rule::Rule;
use super::scoped_reader::ScopedReader;

const SENSOR_LAYER_CLASSES: &[&str] = &[
    "ObstacleLayer",
    "VoxelLayer",
    "SpatioTemporalVoxelLayer",
    "RangeSensorLayer",
];
const DATA_TYPE_NAMES: &[&str] = &["LaserScan", "PointCloud2", "Range"];
/// The value of `expected_update_rate` that stands for `Timeout::Automatic`.
const AUTOMATIC_TIMEOUT: f64 = -1.0;
/// The default of `scan_topics`. A robot need not have this lidar.
const DEFAULT_SCAN_TOPICS: [&str; 1] = ["scan"];
/// A voxel layer that is sized automatically has voxels at least this high.
const MIN_AUTOMATIC_VOXEL_HEIGHT_M: f64 = 0.05;

impl LayerParser<'_> {
    /// Adds the sources in a layer's `observation_sources`. `layer` is that layer's index.
    pub fn add_layer_sources(&mut self, layer_name: &str, layer: usize, plugin: Plugin) {
        let mut reader = self.reader(layer_name);
        let layer_heights = read_heights(&mut reader, ALLOWED_HEIGHTS_M);
        for short_name in reader.names_in_one_string("observation_sources") {
            let name = format!("{layer_name}.{short_name}");
            let mut default = self.default_source(&name, &short_name, layer);
            default.clearing = false;
            if self.nav2_sources.contains(&name) {
                default.is_from_nav2_file = true;
                default.inf_is_valid = false;
                // Real files list sensors that a robot may or may not have.
                default.is_required = false;
            }
            if plugin == Plugin::SpatioTemporal {
                default.data_type = DataType::PointCloud2;
            }
            let mut source = read_source(&mut self.reader(&name), default);
            source.heights.min = source.heights.min.max(layer_heights.min);
            source.heights.max = source.heights.max.min(layer_heights.max);
            self.add_source(source);
        }
    }

    /// Adds a source for each of the `topics` of a range layer. They have no limits of their own.
    pub fn add_range_topics(&mut self, layer_name: &str, layer: usize) {
        let mut reader = self.reader(layer_name);
        let timeout = timeout_of(reader.number("no_readings_timeout", 0.0, ALLOWED_TIMES_S));
        for topic in reader.names("topics") {
            self.add_source(Source {
                data_type: DataType::Range,
                heights: ALLOWED_HEIGHTS_M,
                marking_range: ALLOWED_RANGES_M,
                clearing_range: ALLOWED_RANGES_M,
                timeout,
                is_required: false,
                ..self.default_source(layer_name, &topic, layer)
            });
        }
    }

    /// Adds an entry of the flat `observation_sources`. Unlike a source in Nav2, it clears by
    /// default, and it gets a layer of its own that suits its type.
    pub fn add_top_level_source(&mut self, name: &str) {
        let default = self.default_source(name, name, 0);
        let mut reader = self.reader(name);
        let mut source = read_source(&mut reader, default);
        let layer_name = reader.text("layer", Rule::Name, name);
        source.layer = match self.find_sensor_layer(&layer_name) {
            Some(layer) => layer,
            None => self.add_layer_for(&source, &layer_name),
        };
        self.add_source(source);
    }

    fn add_layer_for(&mut self, source: &Source, layer_name: &str) -> usize {
        let default_class = match source.data_type {
            DataType::LaserScan => "ObstacleLayer",
            DataType::PointCloud2 => "VoxelLayer",
            DataType::Range => "RangeSensorLayer",
        };
        let rule = Rule::Class(SENSOR_LAYER_CLASSES);
        let class = self.reader(layer_name).text("plugin", rule, default_class);
        let plugin = Plugin::named(&class).unwrap_or(Plugin::Obstacle);
        let defaults = LayerDefaults {
            voxels: voxels_covering(source.heights),
            clear_on_max_reading: true,
        };
        self.add_sensor_layer(layer_name, plugin, defaults)
    }

    /// Adds the topics in `scan_topics` that no other source reads. They share one obstacle layer.
    pub fn add_scan_topics(&mut self) {
        let flat = self.flat;
        let layer_name = if flat.layers.plugins.0.is_empty() {
            "obstacle_layer"
        } else {
            "scan_topics"
        };
        for topic in &flat.sensors.scan_topics {
            let sources = &self.parsed.layer_config.sources;
            if sources.iter().any(|source| source.topic == *topic) {
                continue;
            }
            let layer = match self.find_sensor_layer(layer_name) {
                Some(layer) => layer,
                None => self.add_sensor_layer(layer_name, Plugin::Obstacle, LayerDefaults::NAV2),
            };
            self.add_source(Source {
                is_required: flat.sensors.scan_topics != DEFAULT_SCAN_TOPICS,
                ..self.default_source(layer_name, topic, layer)
            });
        }
    }

    fn find_sensor_layer(&self, name: &str) -> Option<usize> {
        let layers = &self.parsed.layer_config.layers;
        layers.iter().position(|layer| layer.name == name)
    }

    /// Adds a source, with the further parameters that it has because of its layer.
    fn add_source(&mut self, mut source: Source) {
        let layer = &self.parsed.layer_config.layers[source.layer];
        source.enabled &= layer.enabled;
        if let LayerKind::SpatioTemporal(_) = layer.kind {
            let mut reader = self.reader(&source.name);
            source.marking_range.max =
                reader.number("obstacle_range", source.marking_range.max, ALLOWED_RANGES_M);
            source.frustum = Some(read_frustum(&mut reader));
        }
        self.parsed.layer_config.sources.push(source);
    }

    /// A laser that marks and clears within the limits that the flat parameters give.
    fn default_source(&self, name: &str, topic: &str, layer: usize) -> Source {
        let flat = &self.flat.sensors;
        Source {
            name: name.into(),
            topic: topic.into(),
            data_type: DataType::LaserScan,
            sensor_frame: String::new(),
            layer,
            enabled: true,
            marking: true,
            clearing: true,
            inf_is_valid: true,
            removes_ground: false,
            is_from_nav2_file: false,
            is_required: true,
            heights: Interval::new(flat.min_obstacle_height, flat.max_obstacle_height),
            marking_range: Interval::new(flat.obstacle_min_range, flat.obstacle_max_range),
            clearing_range: Interval::new(0.0, flat.raytrace_max_range),
            persistence: 0.0,
            timeout: Timeout::Automatic,
            frustum: None,
        }
    }
}

fn read_source(reader: &mut ScopedReader, default: Source) -> Source {
    let mut read_range = |key: &str, default_m| reader.number(key, default_m, ALLOWED_RANGES_M);
    let marking_range = Interval {
        min: read_range("obstacle_min_range", default.marking_range.min),
        max: read_range("obstacle_max_range", default.marking_range.max),
    };
    let clearing_range = Interval {
        min: read_range("raytrace_min_range", default.clearing_range.min),
        max: read_range("raytrace_max_range", default.clearing_range.max),
    };
    let data_type = read_data_type(reader, default.data_type);
    let removes_ground =
        data_type == DataType::PointCloud2 && !reader.is_given("min_obstacle_height");
    let mut default_heights = default.heights;
    // With a Nav2 file, the flat limit is that of its first laser, and is not meant for a cloud.
    if removes_ground
        && (default.is_from_nav2_file || default_heights.min < MIN_HEIGHT_ABOVE_GROUND_M)
    {
        default_heights.min = MIN_HEIGHT_ABOVE_GROUND_M;
    }
    let allowed_timeouts_s = Interval::new(AUTOMATIC_TIMEOUT, ALLOWED_TIMES_S.max);
    let timeout_s = reader.number(
        "expected_update_rate",
        AUTOMATIC_TIMEOUT,
        allowed_timeouts_s,
    );
    Source {
        marking_range,
        clearing_range,
        heights: read_heights(reader, default_heights),
        data_type,
        removes_ground,
        is_required: default.is_required && data_type != DataType::Range,
        topic: reader.text("topic", Rule::Name, &default.topic),
        sensor_frame: reader.text("sensor_frame", Rule::Text, ""),
        enabled: reader.bool("enabled", true),
        marking: reader.bool("marking", true),
        clearing: reader.bool("clearing", default.clearing),
        inf_is_valid: reader.bool("inf_is_valid", default.inf_is_valid),
        persistence: reader.number("observation_persistence", 0.0, ALLOWED_TIMES_S),
        timeout: timeout_of(timeout_s),
        ..default
    }
}

fn timeout_of(seconds: f64) -> Timeout {
    if seconds < 0.0 {
        Timeout::Automatic
    } else if seconds > 0.0 {
        Timeout::Seconds(seconds)
    } else {
        Timeout::Never
    }
}

fn read_heights(reader: &mut ScopedReader, default: Interval) -> Interval {
    Interval {
        min: reader.number("min_obstacle_height", default.min, ALLOWED_HEIGHTS_M),
        max: reader.number("max_obstacle_height", default.max, ALLOWED_HEIGHTS_M),
    }
}

fn read_data_type(reader: &mut ScopedReader, default: DataType) -> DataType {
    let default_name = format!("{default:?}");
    let name = reader.text("data_type", Rule::Class(DATA_TYPE_NAMES), &default_name);
    match class_name(&name) {
        "PointCloud2" => DataType::PointCloud2,
        "Range" => DataType::Range,
        _ => DataType::LaserScan,
    }
}

fn read_frustum(reader: &mut ScopedReader) -> Frustum {
    let allowed_distances_m = Interval::new(0.0, 1000.0);
    Frustum {
        is_lidar: reader.count("model_type", 0, 1) == 1,
        distances: Interval {
            min: reader.number("min_z", 0.0, allowed_distances_m),
            max: reader.number("max_z", 10.0, allowed_distances_m),
        },
        horizontal_angle: reader.number("horizontal_fov_angle", 1.04, Interval::new(0.0, 7.0)),
        vertical_angle: reader.number("vertical_fov_angle", 0.7, Interval::new(0.0, 3.1)),
        vertical_padding: reader.number("vertical_fov_padding", 0.0, ALLOWED_RANGES_M),
        decay_acceleration: reader.number("decay_acceleration", 0.0, Interval::new(0.0, 1e6)),
    }
}

/// The finest column of voxels that covers these heights.
fn voxels_covering(heights: Interval) -> VoxelConfig {
    let span_m = heights.max - heights.min;
    let max_voxels = MAX_VOXELS as f64;
    let z_resolution = (span_m / (max_voxels - 1.0)).max(MIN_AUTOMATIC_VOXEL_HEIGHT_M);
    VoxelConfig {
        origin_z: heights.min,
        z_resolution,
        z_voxels: (span_m / z_resolution + 1.0).clamp(1.0, max_voxels) as usize,
        mark_threshold: 0,
    }
}
