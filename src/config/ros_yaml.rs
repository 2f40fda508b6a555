//! Reads ROS parameter files. This does not use r2r, which silently drops nested sections and
//! sections with wildcards.

use std::collections::BTreeMap;

use serde_yaml::Value as Yaml;

use crate::formats::yaml_to_one_line;
use crate::params::{Rule, Value};

/// The parameters under one `ros__parameters` key.
pub(super) struct Section {
    /// The node's full name, split at its slashes. A part may be the wildcard `*` or `**`.
    pub node: Vec<String>,
    /// Nested keys are joined with dots, as in ROS.
    pub values: BTreeMap<String, Yaml>,
}

impl Section {
    pub fn node_name(&self) -> String {
        self.node.join("/")
    }
}

/// All the sections of a file. It is an error if there are none.
pub(super) fn sections(yaml: &Yaml) -> Result<Vec<Section>, String> {
    let mut sections = Vec::new();
    collect_sections(yaml, &[], &mut sections)?;
    if sections.is_empty() {
        return Err(
            "it has no section of the form `/**:`, then `ros__parameters:`, then the parameters"
                .into(),
        );
    }
    Ok(sections)
}

/// The keys and values of a mapping. Anything that is not a mapping has none.
fn entries(yaml: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    yaml.as_mapping()
        .into_iter()
        .flatten()
        .map(|(key, value)| (to_text(key), value))
}

fn collect_sections(
    yaml: &Yaml,
    node: &[String],
    sections: &mut Vec<Section>,
) -> Result<(), String> {
    for (key, value) in entries(yaml) {
        if key == "ros__parameters" {
            if !value.is_mapping() && !value.is_null() {
                return Err(format!(
                    "under {}, `ros__parameters:` must be followed by lines of the form `name: \
                     value`, with a space after the colon and no dash in front",
                    node.join("/")
                ));
            }
            let mut values = BTreeMap::new();
            flatten(value, "", &mut values);
            sections.push(Section {
                node: node.to_vec(),
                values,
            });
        } else if value.is_mapping() || value.is_null() {
            collect_sections(value, &[node, &name_parts(&key)].concat(), sections)?;
        } else {
            return Err(format!(
                "{key} must be indented under a node's name and then `ros__parameters:`"
            ));
        }
    }
    Ok(())
}

fn flatten(yaml: &Yaml, prefix: &str, values: &mut BTreeMap<String, Yaml>) {
    for (key, value) in entries(yaml) {
        if value.is_mapping() {
            flatten(value, &format!("{prefix}{key}."), values);
        } else {
            values.insert(format!("{prefix}{key}"), value.clone());
        }
    }
}

/// Splits a name such as `/robot1/planner` at its slashes.
pub(super) fn name_parts(name: &str) -> Vec<String> {
    name.split('/')
        .filter(|part| !part.is_empty())
        .map(String::from)
        .collect()
}

/// Whether a section's name matches a node's full name. The wildcard `*` matches one part of the
/// name, and `**` matches any number of parts.
pub(super) fn matches_node(pattern: &[String], node: &[String]) -> bool {
    // `matched[i]` tells whether the pattern so far matches the first `i` parts of the name.
    let mut matched: Vec<bool> = (0..=node.len()).map(|i| i == 0).collect();
    for part in pattern {
        let matches_with_part = |i: usize| match part.as_str() {
            "**" => matched[..=i].contains(&true),
            part => i > 0 && matched[i - 1] && (part == "*" || part == node[i - 1]),
        };
        matched = (0..=node.len()).map(matches_with_part).collect();
    }
    matched[node.len()]
}

/// Converts YAML to the value of a parameter whose type is not known.
pub(super) fn to_value(yaml: &Yaml) -> Value {
    match yaml {
        Yaml::Null => Value::Text(String::new()),
        Yaml::Bool(value) => Value::Bool(*value),
        Yaml::Number(number) => match number.as_i64() {
            Some(integer) => Value::Integer(integer),
            None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Yaml::Sequence(items) => Value::List(items.iter().map(to_text).collect()),
        _ => Value::Text(to_text(yaml)),
    }
}

/// The inverse of `to_value`.
pub(super) fn to_yaml(value: &Value) -> Yaml {
    match value {
        Value::Bool(value) => (*value).into(),
        Value::Integer(value) => (*value).into(),
        Value::Float(value) => (*value).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(texts) => texts.clone().into(),
    }
}

/// Converts YAML to the type that `rule` asks for, if that is possible.
pub(super) fn to_value_for(rule: Rule, yaml: &Yaml) -> Value {
    // A footprint is a string, but people also write it as a list without the quotes.
    if rule == Rule::Polygon && yaml.is_sequence() {
        return Value::Text(to_text(yaml));
    }
    rule.coerce(&to_value(yaml))
}

fn to_text(yaml: &Yaml) -> String {
    match yaml.as_str() {
        Some(text) => text.into(),
        None => yaml_to_one_line(yaml),
    }
}
