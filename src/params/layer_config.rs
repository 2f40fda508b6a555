//! The sensors, layers, filters and planner ids that the parameters declare.

use super::table::PlannerConfig;

/// Where the ground is removed from a cloud, a hit must be this far above it to be an obstacle.
pub(crate) const MIN_HEIGHT_ABOVE_GROUND_M: f64 = 0.06;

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
    /// The static layers. The first gives the costmap its grid. There is always at least one.
    pub maps: Vec<MapLayer>,
    /// The layers that hold the marks of sensors.
    pub layers: Vec<Layer>,
    pub sources: Vec<Source>,
    pub filters: Vec<Filter>,
    pub denoise: Option<Denoise>,
    pub inflation_is_off: bool,
    /// Each planner id with its settings. The first is used for a request with an empty id.
    pub planner_configs: Vec<(String, PlannerConfig)>,
}

/// A static layer, which holds one map.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapLayer {
    /// `None` if `plugins` lists no static layer. The map can then come only from `map_file`.
    pub topic: Option<String>,
    pub enabled: bool,
    /// Whether planning waits for this map.
    pub is_required: bool,
    /// Whether the walls under the robot are free.
    pub clears_footprint: bool,
}

impl MapLayer {
    /// The topic on which patches to this map arrive.
    pub fn updates_topic(&self) -> String {
        format!("{}_updates", self.topic.as_deref().unwrap_or_default())
    }
}

/// A layer that holds the marks of sensors. Only its own sources can clear them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub name: String,
    pub kind: LayerKind,
    pub enabled: bool,
    pub combination: Combination,
    /// Whether marks under the robot are cleared.
    pub clears_footprint: bool,
    /// Whether a denoise layer is listed after this one.
    pub is_denoised: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum LayerKind {
    Obstacle,
    Voxel(VoxelConfig),
    SpatioTemporal(StvlConfig),
    Range(RangeConfig),
}

/// Nav2's `combination_method`. The variants are its values 0, 1 and 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Combination {
    /// Rays also erase the map's walls.
    Overwrite,
    /// Rays make unknown cells free.
    Maximum,
    /// Unknown cells stay unknown, even where a sensor marks them.
    KeepUnknown,
}

impl Combination {
    /// Whether rays change more of the map with this method than with `other`.
    pub fn clears_more_than(self, other: Self) -> bool {
        (self as u8) < other as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VoxelConfig {
    pub origin_z: f64,
    pub z_resolution: f64,
    pub z_voxels: usize,
    /// A cell is lethal if its column has more marked voxels than this.
    pub mark_threshold: usize,
}

/// The settings of a spatio-temporal voxel layer (STVL).
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct StvlConfig {
    pub voxel_size: f64,
    /// The parameter `voxel_decay`, in seconds.
    pub lifetime: f64,
    pub decay_model: DecayModel,
    /// A cell is lethal if its column has at least this many voxels. 0 has the same effect as 1.
    pub mark_threshold: usize,
}

/// How the voxels of an STVL lose their remaining lifetime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DecayModel {
    Linear,
    Exponential,
    /// Voxels do not decay with time.
    Persistent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RangeConfig {
    /// At this distance in metres, a reading has half its weight.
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

/// An observation source: one sensor's topic, and its limits in metres.
#[derive(Clone, Debug, PartialEq)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "each is a parameter of its own"
)]
pub(crate) struct Source {
    /// The scope of its parameters, such as `obstacle_layer.scan`.
    pub name: String,
    pub topic: String,
    pub data_type: DataType,
    /// The frame in which its rays start. If this is empty, each message's own frame is used.
    pub sensor_frame: String,
    /// The index of its layer in `LayerConfig::layers`.
    pub layer: usize,
    pub enabled: bool,
    pub marking: bool,
    pub clearing: bool,
    pub inf_is_valid: bool,
    /// Whether it is a cloud whose ground is found and left out.
    pub removes_ground: bool,
    /// A Nav2 file's heights count from the map's zero, and its readings of 0 never clear.
    pub is_from_nav2_file: bool,
    /// Whether a robot whose pose comes from TF gets no path until this source has been heard.
    pub is_required: bool,
    pub heights: Interval,
    pub marking_range: Interval,
    pub clearing_range: Interval,
    /// For this many seconds after it has made a mark, no ray clears that mark.
    pub persistence: f64,
    pub timeout: Timeout,
    /// Only a source of a spatio-temporal voxel layer has a frustum.
    pub frustum: Option<Frustum>,
}

/// How long a source may be silent before planning stops. It is set by `expected_update_rate`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Timeout {
    /// The limit follows from the rate at which the source has been publishing.
    Automatic,
    Seconds(f64),
    Never,
}

/// A sensor's field of view. Voxels inside it decay faster unless they are seen again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frustum {
    /// A lidar turns around its z axis, while a camera looks along its z axis.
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
    /// Whether cells that touch only at a corner belong to the same group.
    pub diagonals: bool,
    /// Whether a static layer is listed before the denoise layer, so that the map is denoised too.
    pub covers_map: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Filter {
    pub name: String,
    pub kind: FilterKind,
    pub enabled: bool,
    pub info_topic: String,
    /// An optional keepout filter waits for its mask only if its info topic has a publisher.
    pub is_optional: bool,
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
    /// The maps are cleared after they have been merged. So all the static layers must ask for it,
    /// or the walls of one that does not would be cleared too.
    pub fn clears_map_under_robot(&self) -> bool {
        let mut enabled = self.maps.iter().filter(|map| map.enabled).peekable();
        enabled.peek().is_some() && enabled.all(|map| map.clears_footprint)
    }

    /// The settings for a planner id, or `None` if it is not listed. The first listed id also
    /// answers an empty id, and `GridBased`, which Nav2's default behaviour trees ask for.
    pub fn config(&self, planner_id: &str) -> Option<&PlannerConfig> {
        let configs = &self.planner_configs;
        let index = match configs.iter().position(|(id, _)| id == planner_id) {
            Some(index) => index,
            None if planner_id.is_empty() || planner_id == "GridBased" => 0,
            None => return None,
        };
        configs.get(index).map(|(_, config)| config)
    }
}
