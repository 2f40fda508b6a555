//! ROS parameter files. They are read here and not through r2r, which drops nested and wildcard
//! sections without a word.

use std::collections::BTreeMap;

use serde_yaml::Value as Yaml;

use crate::formats::one_line;
use crate::params::{Rule, Value};

/// The parameters under one `ros__parameters` key.
pub(super) struct Section {
    /// The parts of the node's full name, which may be `*` or `**`.
    pub node: Vec<String>,
    /// Nested keys are joined with dots, as in ROS.
    pub values: BTreeMap<String, Yaml>,
}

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

fn entries(yaml: &Yaml) -> impl Iterator<Item = (String, &Yaml)> {
    let name = |key: &Yaml| key.as_str().map_or_else(|| one_line(key), String::from);
    yaml.as_mapping()
        .into_iter()
        .flatten()
        .map(move |(key, value)| (name(key), value))
}

fn collect_sections(
    yaml: &Yaml,
    node: &[String],
    sections: &mut Vec<Section>,
) -> Result<(), String> {
    for (key, value) in entries(yaml) {
        if key == "ros__parameters" {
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

pub(super) fn name_parts(name: &str) -> Vec<String> {
    name.split('/')
        .filter(|part| !part.is_empty())
        .map(String::from)
        .collect()
}

/// Whether a section's name, with its wildcards, stands for a node's full name.
pub(super) fn names(pattern: &[String], node: &[String]) -> bool {
    // `matched[i]` says whether the pattern so far stands for the first `i` parts.
    let mut matched: Vec<bool> = (0..=node.len()).map(|i| i == 0).collect();
    for part in pattern {
        let next = |i: usize| match part.as_str() {
            "**" => matched[..=i].contains(&true),
            part => i > 0 && matched[i - 1] && (part == "*" || part == node[i - 1]),
        };
        matched = (0..=node.len()).map(next).collect();
    }
    matched[node.len()]
}

/// Reads YAML as the type that a parameter has, where that is known and it can be that.
pub(super) fn to_value(rule: Option<Rule>, yaml: &Yaml) -> Value {
    let text = |yaml: &Yaml| yaml.as_str().map_or_else(|| one_line(yaml), String::from);
    let value = match yaml {
        Yaml::Null => Value::Text(String::new()),
        Yaml::Bool(flag) => Value::Bool(*flag),
        Yaml::Number(number) => number.as_i64().map_or(
            Value::Float(number.as_f64().unwrap_or(f64::NAN)),
            Value::Integer,
        ),
        Yaml::Sequence(items) if rule != Some(Rule::Polygon) => {
            Value::List(items.iter().map(text).collect())
        }
        _ => Value::Text(text(yaml)),
    };
    rule.map_or_else(|| value.clone(), |rule| rule.coerce(&value))
}
