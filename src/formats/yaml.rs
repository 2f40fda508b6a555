//! Reads YAML files, and accepts the spellings of numbers and booleans that ROS accepts.

use std::path::Path;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_yaml::Value as Yaml;

use super::text::{expand_home, read_text};
use crate::params::{parse_bool, parse_yaml};

/// The size of the largest YAML file that is read: 1 MiB.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// An error message quotes at most this many characters of the line that is wrong.
const MAX_QUOTED_CHARACTERS: usize = 80;

/// Reads a YAML file whose top level is a mapping. A repeated key is an error.
pub(crate) fn read_yaml(file: &Path) -> Result<Yaml, String> {
    read_mapping(file, parse_yaml)
}

/// Like `read_yaml`, but a key may be repeated, and its last value is used. Nav2's launch files
/// read parameter files in this way, because they use `PyYAML`.
pub(crate) fn read_yaml_with_repeated_keys(file: &Path) -> Result<Yaml, String> {
    read_mapping(file, |text| {
        serde_yaml::to_value(parse_yaml::<WithRepeatedKeys>(text)?)
    })
}

/// An `IndexMap` keeps the last value of a repeated key, where a YAML mapping gives an error.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum WithRepeatedKeys {
    Mapping(IndexMap<Yaml, WithRepeatedKeys>),
    Other(Yaml),
}

/// Reads a file with `parse`, resolves its merge keys (`<<`), and checks that it is a mapping.
fn read_mapping(
    file: &Path,
    parse: fn(&str) -> Result<Yaml, serde_yaml::Error>,
) -> Result<Yaml, String> {
    let text = read_text(&expand_home(file), MAX_FILE_BYTES)?;
    let mut yaml = parse(&text).map_err(|error| describe_syntax_error(&error, &text))?;
    yaml.apply_merge().map_err(|error| error.to_string())?;
    if yaml.is_mapping() {
        Ok(yaml)
    } else {
        Err("expected YAML lines of the form `key: value`".into())
    }
}

/// The message quotes the line with escapes, so that a tab or an unusual space in it can be seen.
fn describe_syntax_error(error: &serde_yaml::Error, text: &str) -> String {
    let Some(location) = error.location() else {
        return format!("not valid YAML: {error}");
    };
    let line = text
        .lines()
        .nth(location.line().saturating_sub(1))
        .unwrap_or_default();
    let quoted: String = line.chars().take(MAX_QUOTED_CHARACTERS).collect();
    format!("not valid YAML: {error}; the line is {quoted:?}")
}

/// Formats a YAML value on one line, for use in a message.
pub(crate) fn yaml_to_one_line(yaml: &Yaml) -> String {
    match yaml.as_f64() {
        Some(number) => number.to_string(),
        None => serde_json::to_string(yaml).unwrap_or_default(),
    }
}

/// Reads a number, which may be in quotes. `None` if the value is not a number.
pub(crate) fn yaml_number(yaml: &Yaml) -> Option<f64> {
    yaml.as_f64().or_else(|| yaml.as_str()?.trim().parse().ok())
}

/// Reads a boolean, which may be in quotes or be a YAML 1.1 word such as `yes` or `off`. `None` if
/// the value is not a boolean.
pub(crate) fn yaml_bool(yaml: &Yaml) -> Option<bool> {
    yaml.as_bool().or_else(|| parse_bool(yaml.as_str()?))
}
