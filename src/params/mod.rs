//! The parameters: their table, their typed groups, and the layers and sensors that they declare.
//!
//! There are two kinds of parameter. A *flat* parameter, such as `robot_radius`, is a row of the
//! table. A *scoped* parameter, such as `camera.topic`, has a dot in its name. It exists only once
//! its source, layer or planner id has been listed, as in Nav2.

mod checks;
mod diff;
mod error;
mod field;
mod footprint;
mod layer_config;
mod layer_parser;
mod margins;
mod params;
mod plugin;
mod robot_shape;
mod rule;
mod saved;
mod scoped_reader;
mod source_parser;
mod table;
mod value;
mod yaml_text;

pub use error::ParamError;
pub(crate) use field::{HeadingMode, Heuristic, MotionModel, names_in};
pub(crate) use footprint::{Footprint, MAX_CHECKED_CORNERS};
pub(crate) use layer_config::{
    Combination, DataType, DecayModel, Denoise, Filter, FilterKind, Frustum, Interval, Layer,
    LayerKind, MIN_HEIGHT_ABOVE_GROUND_M, RangeConfig, Source, StvlConfig, Timeout, VoxelConfig,
};
pub(crate) use layer_parser::ListedLayer;
pub(crate) use margins::GROWING_PARAMETERS;
pub(crate) use params::INFLATION_KEYS;
pub use params::Params;
pub(crate) use plugin::{Plugin, class_name};
pub(crate) use rule::{Rule, parse_bool};
pub(crate) use saved::SavedParams;
pub(crate) use table::{
    AreaSettings, CostSettings, FrameSettings, LandmarkSettings, NavigationSettings, ParamSpec,
    PlannerConfig, RobotShape, SearchSettings, SteeringSettings, TravelSettings,
};
pub use value::Value;
pub(crate) use yaml_text::parse_yaml;
