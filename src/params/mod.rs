//! Parameters: one table, read into small typed groups, and the layers and sensors that it declares.

mod diff;
mod error;
mod footprint;
mod layer_config;
mod layer_parser;
mod params;
mod robot_shape;
mod scoped_reader;
mod steering;
mod table;
mod value;

pub use error::ParamError;
pub(crate) use footprint::Footprint;
pub(crate) use layer_config::{
    Combination, DataType, Denoise, FilterKind, Frustum, Layer, LayerKind, RangeConfig, Source,
    StvlConfig, VoxelConfig,
};
pub(crate) use layer_parser::Plugin;
pub(crate) use params::INFLATION_KEYS;
pub use params::Params;
pub(crate) use table::{
    AreaSettings, CostSettings, FrameSettings, LandmarkSettings, NavigationSettings, ParamSpec,
    PlannerConfig, RobotShape, SearchSettings, SteeringSettings, TravelSettings,
};
pub use value::Value;
pub(crate) use value::{HeadingMode, Heuristic, MotionModel, Rule, parse_flag};
