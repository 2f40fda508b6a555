//! Parameters: one table, read into small typed groups.

mod access;
mod body;
mod footprint;
mod table;
mod value;

pub use access::ParamError;
pub use table::Params;
pub(crate) use table::{
    Body, CostSettings, FrameSettings, Profile, PursuitSettings, SearchSettings, SensorSettings, Spec, TABLE,
    TableSettings, TravelSettings,
};
pub use value::Value;
pub(crate) use value::{Heuristic, Rule};
