//! Parameters: one table, read into small typed groups, and the layers and sensors that it declares.

mod access;
mod body;
mod declare;
mod error;
mod footprint;
mod layout;
mod scope;
mod steering;
mod table;
mod value;

pub(crate) use access::INFLATION_KEYS;
pub use access::Params;
pub(crate) use declare::Plugin;
pub use error::ParamError;
pub(crate) use footprint::Footprint;
pub(crate) use layout::{
    Column, Combination, Cones, DataType, Decay, Denoise, FilterKind, Frustum, Layer, LayerKind, Source,
};
pub(crate) use table::{
    AreaSettings, Body, CostSettings, FrameSettings, Profile, PursuitSettings, SearchSettings, Spec,
    TableSettings, TravelSettings,
};
pub use value::Value;
pub(crate) use value::{HeadingMode, Heuristic, MotionModel, Rule, parse_flag};
