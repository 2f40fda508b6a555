//! Files: maps, queries, parameters and pictures.

mod map_image;
mod map_yaml;
mod moving_ai;
mod nav2_params;
mod params_file;
mod picture;
mod queries;
mod settings;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

#[cfg(feature = "ros")]
pub(crate) use picture::{OBSTACLE, TRAIL};
pub(crate) use picture::{Picture, save_costs};
pub use queries::{Query, read_queries};
pub(crate) use settings::{Level, Settings};

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::grid::OccupancyMap;

const MAX_YAML_BYTES: u64 = 1 << 20;

/// A file could not be used. It displays as the file's name, the field and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct FileError {
    file: PathBuf,
    cause: String,
}

impl FileError {
    pub(crate) fn new(file: &Path, cause: impl std::fmt::Display) -> Self {
        Self { file: file.into(), cause: cause.to_string() }
    }
}

/// A map read from a file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapFile {
    /// The map.
    pub map: OccupancyMap,
    /// What is allowed but probably not meant.
    pub warnings: Vec<String>,
    /// A Moving AI map has none. It counts rows from the top, and is meant for a point robot.
    pub(crate) image: Option<PathBuf>,
}

impl MapFile {
    /// Reads a `map_server` YAML file and its image, or a Moving AI `.map`.
    ///
    /// # Errors
    /// If a file is missing or malformed, or the map has more than 2^28 cells.
    pub fn load(file: impl AsRef<Path>) -> Result<Self, FileError> {
        let file = &expand_home(file.as_ref());
        if has_extension(file, &["map"]) {
            moving_ai::read_map(file)
        } else if has_extension(file, &["pgm", "png", "bmp"]) {
            Err("this is an image; give the map's YAML file, which names it".into())
        } else {
            map_yaml::read(file)
        }
        .map_err(|cause| FileError::new(file, cause))
    }
}

/// The shell leaves the `~` in `map:=~/map.yaml` alone.
fn expand_home(file: &Path) -> PathBuf {
    match (file.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => file.into(),
    }
}

fn has_extension(file: &Path, extensions: &[&str]) -> bool {
    file.extension().is_some_and(|actual| extensions.iter().any(|wanted| actual.eq_ignore_ascii_case(wanted)))
}

fn open_text(file: &Path) -> std::io::Result<impl Read + use<>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true).build(File::open(file)?))
}

fn read_text(file: &Path, max_bytes: u64) -> Result<String, String> {
    let too_large = || format!("the file is larger than the limit of {} MiB", max_bytes >> 20);
    if file.metadata().is_ok_and(|metadata| metadata.len() > max_bytes) {
        return Err(too_large());
    }
    // A pipe has no size to ask for.
    let mut text = String::new();
    open_text(file)
        .and_then(|file| file.take(max_bytes + 1).read_to_string(&mut text))
        .map_err(|e| e.to_string())?;
    if text.len() as u64 > max_bytes { Err(too_large()) } else { Ok(text) }
}

fn read_yaml(file: &Path) -> Result<serde_yaml::Value, String> {
    parse_yaml(file, |text| serde_yaml::from_str(text))
}

/// Nav2's launch files read with `PyYAML`, in which a key's last value wins, as it does in JSON.
fn read_yaml_with_repeated_keys(file: &Path) -> Result<serde_yaml::Value, String> {
    parse_yaml(file, |text| serde_yaml::to_value(serde_yaml::from_str::<serde_json::Value>(text)?))
}

fn parse_yaml(
    file: &Path,
    parse: fn(&str) -> Result<serde_yaml::Value, serde_yaml::Error>,
) -> Result<serde_yaml::Value, String> {
    let text = read_text(&expand_home(file), MAX_YAML_BYTES)?;
    let mut yaml = parse(&text).map_err(|error| {
        // Quoting the line shows a tab or an odd space in it.
        let line = error.location().and_then(|at| text.lines().nth(at.line().saturating_sub(1)));
        let line: String = line.unwrap_or_default().chars().take(80).collect();
        format!("not valid YAML: {error}; the line is {line:?}")
    })?;
    yaml.apply_merge().map_err(|e| e.to_string())?;
    if yaml.is_mapping() { Ok(yaml) } else { Err("expected YAML lines of the form `key: value`".into()) }
}

/// A YAML value on one line, for a message.
fn one_line(yaml: &serde_yaml::Value) -> String {
    match yaml.as_f64() {
        Some(number) => number.to_string(),
        None => serde_json::to_string(yaml).unwrap_or_default(),
    }
}

/// A number, whether or not it is in quotes.
fn yaml_number(yaml: &serde_yaml::Value) -> Option<f64> {
    yaml.as_f64().or_else(|| yaml.as_str()?.trim().parse().ok())
}

/// ROS reads YAML 1.1, which has more words for true and false.
fn yaml_flag(yaml: &serde_yaml::Value) -> Option<bool> {
    yaml.as_bool().or_else(|| match yaml.as_str()?.to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" => Some(false),
        _ => None,
    })
}
