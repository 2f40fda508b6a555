//! The classes of Nav2's costmap layers and filters that this planner provides.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Plugin {
    Static,
    Obstacle,
    Voxel,
    SpatioTemporal,
    RangeSensor,
    Denoise,
    Inflation,
    Container,
    Keepout,
    Speed,
    Binary,
}

impl Plugin {
    /// `None` if the class is not supported.
    pub fn named(plugin: &str) -> Option<Self> {
        Some(match class_name(plugin) {
            "StaticLayer" => Self::Static,
            "ObstacleLayer" => Self::Obstacle,
            "VoxelLayer" => Self::Voxel,
            "SpatioTemporalVoxelLayer" => Self::SpatioTemporal,
            "RangeSensorLayer" => Self::RangeSensor,
            "DenoiseLayer" => Self::Denoise,
            "InflationLayer" | "LegacyInflationLayer" | "AsymmetricInflationLayer" => {
                Self::Inflation
            }
            "PluginContainerLayer" => Self::Container,
            "KeepoutFilter" => Self::Keepout,
            "SpeedFilter" => Self::Speed,
            "BinaryFilter" => Self::Binary,
            _ => return None,
        })
    }

    /// The class of a layer that has no `plugin` parameter. Only Nav2's three default layers have
    /// one. For any other name it is empty.
    pub fn default_class(layer: &str) -> &'static str {
        match layer {
            "static_layer" => "nav2_costmap_2d::StaticLayer",
            "obstacle_layer" => "nav2_costmap_2d::ObstacleLayer",
            "inflation_layer" => "nav2_costmap_2d::InflationLayer",
            _ => "",
        }
    }
}

/// Removes the package from `package/Class`, as Humble writes it, or from `package::Class`.
pub(crate) fn class_name(plugin: &str) -> &str {
    plugin.rsplit(['/', ':']).next().unwrap_or(plugin)
}
