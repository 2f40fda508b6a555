//! YAML, as ROS reads it.

use std::path::Path;

use super::text::{expand_home, read_text};

const MAX_YAML_BYTES: u64 = 1 << 20;

pub(crate) fn read_yaml(file: &Path) -> Result<serde_yaml::Value, String> {
    parse_yaml(file, |text| serde_yaml::from_str(text))
}

/// Nav2's launch files read with `PyYAML`, in which a key's last value wins, as it does in JSON.
pub(crate) fn read_yaml_with_repeated_keys(file: &Path) -> Result<serde_yaml::Value, String> {
    parse_yaml(file, |text| {
        serde_yaml::to_value(serde_yaml::from_str::<serde_json::Value>(text)?)
    })
}

fn parse_yaml(
    file: &Path,
    parse: fn(&str) -> Result<serde_yaml::Value, serde_yaml::Error>,
) -> Result<serde_yaml::Value, String> {
    let text = read_text(&expand_home(file), MAX_YAML_BYTES)?;
    let mut yaml = parse(&text).map_err(|error| {
        // Quoting the line shows a tab or an odd space in it.
        let line = error
            .location()
            .and_then(|at| text.lines().nth(at.line().saturating_sub(1)));
        let line: String = line.unwrap_or_default().chars().take(80).collect();
        format!("not valid YAML: {error}; the line is {line:?}")
    })?;
    yaml.apply_merge().map_err(|e| e.to_string())?;
    if yaml.is_mapping() {
        Ok(yaml)
    } else {
        Err("expected YAML lines of the form `key: value`".into())
    }
}

/// A YAML value on one line, for a message.
pub(crate) fn one_line(yaml: &serde_yaml::Value) -> String {
    match yaml.as_f64() {
        Some(number) => number.to_string(),
        None => serde_json::to_string(yaml).unwrap_or_default(),
    }
}

/// A number, whether or not it is in quotes.
pub(crate) fn yaml_number(yaml: &serde_yaml::Value) -> Option<f64> {
    yaml.as_f64().or_else(|| yaml.as_str()?.trim().parse().ok())
}

pub(crate) fn yaml_flag(yaml: &serde_yaml::Value) -> Option<bool> {
    yaml.as_bool()
        .or_else(|| crate::params::parse_flag(yaml.as_str()?))
}
