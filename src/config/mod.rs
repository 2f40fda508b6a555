//! Turns parameter files, command-line assignments and Nav2 files into checked settings.

mod loader;
mod map_and_zone_files;
mod messages;
mod misspellings;
mod nav2;
mod offline;
mod ros_yaml;
mod scoped_values;
mod settings;
mod settings_change;

pub use loader::SettingsReader;
pub(crate) use messages::ConfigError;
pub use messages::Level;
pub use nav2::{Declaration, PluginSettings};
pub(crate) use nav2::{Finding, KeySupport, Nav2Report, PluginSwitch};
pub use settings::Settings;
