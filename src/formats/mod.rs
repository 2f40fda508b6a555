//! Files: maps, queries, stations, zones, parameters and pictures.

mod csv_table;
mod error;
mod load_map;
mod map_file;
mod map_image;
mod map_yaml;
mod moving_ai;
mod picture;
mod queries;
mod query;
mod stations;
mod text;
mod yaml;
mod zones;

pub use error::FileError;
pub use map_file::MapFile;
#[cfg(feature = "ros")]
pub(crate) use picture::{OBSTACLE, TRAIL};
pub(crate) use picture::{Picture, save_costs};
pub use queries::read_queries;
pub use query::Query;
pub(crate) use stations::Stations;
pub(crate) use text::{as_degrees, has_extension};
pub(crate) use text::{expand_home, open_text, read_text};
pub(crate) use yaml::{one_line, read_yaml, read_yaml_with_repeated_keys, yaml_flag, yaml_number};
pub(crate) use zones::read_zones;
