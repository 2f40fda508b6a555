//! Files: maps, queries, stations, zones, parameters and pictures.

mod error;
mod load_map;
mod map_file;
mod map_image;
mod map_yaml;
mod moving_ai;
mod nav2;
mod offline;
mod params_file;
mod picture;
mod queries;
mod query;
mod settings_change;
mod settings_reader;
mod stations;
mod table;
mod text;
mod yaml;
mod zones_file;

pub use error::FileError;
pub use map_file::MapFile;
pub(crate) use nav2::{Finding, Verdict};
#[cfg(feature = "ros")]
pub(crate) use picture::{OBSTACLE, TRAIL};
pub(crate) use picture::{Picture, save_costs};
pub use queries::read_queries;
pub use query::Query;
pub use settings_reader::SettingsReader;
pub(crate) use stations::Stations;
pub(crate) use text::{as_degrees, has_extension};
use text::{expand_home, open_text, read_text};
use yaml::{one_line, read_yaml, read_yaml_with_repeated_keys, yaml_flag, yaml_number};
use zones_file::read_zones;
