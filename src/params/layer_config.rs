//! The sensors, layers, filters and planner ids that the parameters declare.

use super::table::PlannerConfig;

/// The least and the greatest value that a quantity may have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    pub const fn new(min: f64, max: f64) -> Self {
        Self { min, max }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LayerConfig {
    /// The first gives the costmap its grid. It is there even if no layer lists it, for `map_file`.
    pub maps: Vec<MapLayer>,
    pub layers: Vec<Layer>,
    pub sources: Vec<Source>,
    pub filters: Vec<Filter>,
    pub denoise: Option<Denoise>,
    pub inflation_is_off: bool,
    /// By planner id. The first answers an empty id.
    pub planner_configs: Vec<(String, PlannerConfig)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapLayer {
    /// Nothing if no layer lists it.
    pub topic: Option<String>,
    pub enabled: bool,
    /// Whether planning waits for it.
    pub is_required: bool,
}

impl MapLayer {
    /// The topic on which patches to this map arrive.
    pub fn updates_topic(&self) -> String {
        format!("{}_updates", self.topic.as_deref().unwrap_or_default())
    }
}

/// Marks that no other layer's sensors can clear.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub name: String,
    pub kind: LayerKind,
    pub enabled: bool,
    pub combination: Combination,
    pub clears_footprint: bool,
    pub is_denoised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LayerKind {
    Obstacle,
    Voxel(VoxelConfig),
    SpatioTemporal(StvlConfig),
    Range(RangeConfig),
}

/// Nav2's `combination_method`, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combination {
    /// Rays also erase the map's walls.
    Overwrite,
    /// Rays make unknown cells free.
    Maximum,
    /// Unknown cells stay so, even under a mark.
    KeepUnknown,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VoxelConfig {
    pub origin_z: f64,
    pub z_resolution: f64,
    pub z_voxels: usize,
    /// A cell is lethal with more marked voxels than this.
    pub mark_threshold: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StvlConfig {
    pub voxel_size: f64,
    pub lifetime: f64,
    /// 0 is linear, 1 exponential, and any other does not decay.
    pub model: i64,
    /// A cell is lethal with at least this many voxels, and at least one.
    pub mark_threshold: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RangeConfig {
    /// The distance at which trust in a reading has halved.
    pub phi: f64,
    pub mark_threshold: f64,
    pub clear_on_max_reading: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DataType {
    LaserScan,
    PointCloud2,
    Range,
}

/// One sensor's topic. Each pair of limits is the least and the greatest, in metres.
#[derive(Clone, Debug, PartialEq)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a parameter of its own"
)]
pub(crate) struct Source {
    /// What its parameters' names start with.
    pub name: String,
    pub topic: String,
    pub data_type: DataType,
    /// Where its rays start. Empty is the frame of each message.
    pub sensor_frame: String,
    /// An index into the layers.
    pub layer: usize,
    pub enabled: bool,
    pub marking: bool,
    pub clearing: bool,
    pub inf_is_valid: bool,
    pub heights: Interval,
    pub marking_range: Interval,
    pub clearing_range: Interval,
    /// Seconds for which no ray clears what it has marked.
    pub persistence: f64,
    /// Seconds between readings, beyond which planning stops. 0 is no limit.
    pub expected_period: f64,
    /// Only in a decaying layer.
    pub frustum: Option<Frustum>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frustum {
    /// A lidar turns about its z axis. A camera looks along it.
    pub is_lidar: bool,
    pub distances: Interval,
    pub horizontal_angle: f64,
    pub vertical_angle: f64,
    pub vertical_padding: f64,
    pub decay_acceleration: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Denoise {
    pub minimal_group_size: usize,
    pub diagonals: bool,
    pub covers_map: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    pub name: String,
    pub kind: FilterKind,
    pub enabled: bool,
    pub info_topic: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum FilterKind {
    Keepout,
    Speed {
        topic: String,
    },
    Binary {
        topic: String,
        default_state: bool,
        flip_threshold: f64,
    },
}

impl LayerConfig {
    pub fn config(&self, planner_id: &str) -> Option<&PlannerConfig> {
        let chosen = self
            .planner_configs
            .iter()
            .find(|(id, _)| id == planner_id || planner_id.is_empty());
        chosen
            .or(self
                .planner_configs
                .first()
                .filter(|_| planner_id == "GridBased"))
            .map(|(_, config)| config)
    }
}
