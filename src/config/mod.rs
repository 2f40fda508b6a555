//! From parameter files, flags and Nav2 files to checked settings.

mod loader;
mod messages;
mod nav2;
mod offline;
mod ros_yaml;
mod settings;
mod settings_change;

pub use loader::SettingsReader;
pub(crate) use messages::ConfigError;
pub use messages::Level;
pub(crate) use nav2::{Finding, KeySupport};
pub use settings::Settings;
