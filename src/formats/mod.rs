//! Reads and writes files: maps, queries, stations, zones and pictures.
//!
//! The `config` module reads parameter files, with the text and YAML helpers of this module.

mod cost_image;
mod csv_table;
mod error;
mod map_file;
mod map_image;
mod moving_ai;
mod picture;
mod queries;
mod stations;
mod text;
mod yaml;
mod zone_list;
mod zones;

pub(crate) use cost_image::{RowOrder, save_costs};
pub use error::FileError;
pub use map_file::MapFile;
pub(crate) use picture::{Picture, PlaceKind};
pub use queries::{Query, read_queries};
pub(crate) use stations::{StationList, TripValue};
pub(crate) use text::{degrees_warning, has_extension};
pub(crate) use text::{expand_home, open_text, read_text};
pub(crate) use yaml::{
    read_yaml, read_yaml_with_repeated_keys, yaml_bool, yaml_number, yaml_to_one_line,
};
pub use zone_list::ZoneError;
pub(crate) use zone_list::check_zones;
#[cfg(feature = "python")]
pub(crate) use zones::parse_zone_list;
pub(crate) use zones::{parse_zones, read_zones};
