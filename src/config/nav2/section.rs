//! The parameters of one Nav2 node, and which of them have been taken.

use std::collections::{BTreeMap, BTreeSet};

use serde_yaml::Value as Yaml;

use crate::config::ros_yaml::{Section, name_parts, names};

#[derive(Default)]
pub(super) struct Node {
    pub values: BTreeMap<String, Yaml>,
    pub taken: BTreeSet<String>,
}

impl Node {
    /// Nav2's launch files put the namespace in front of a section that has none.
    pub fn find(sections: &[Section], namespace: Option<&[String]>, name: &str) -> Option<Self> {
        let name = name_parts(name);
        let applies = |section: &&Section| match namespace {
            Some(namespace) => {
                section.node == name || names(&section.node, &[namespace, &name].concat())
            }
            None => section.node.ends_with(&name) || names(&section.node, &name),
        };
        let mut ours = sections.iter().filter(applies).peekable();
        ours.peek()?;
        Some(Self {
            values: ours.flat_map(|section| section.values.clone()).collect(),
            ..Self::default()
        })
    }

    pub fn take(&mut self, key: &str, default: impl Into<Yaml>) -> Yaml {
        self.taken.insert(key.into());
        self.values
            .get(key)
            .cloned()
            .unwrap_or_else(|| default.into())
    }

    pub fn text(&self, key: &str, default: &str) -> String {
        self.values
            .get(key)
            .and_then(Yaml::as_str)
            .unwrap_or(default)
            .into()
    }

    /// A list, or names with spaces between them.
    pub fn list(&self, key: &str, default: &str) -> Vec<String> {
        let yaml = self
            .values
            .get(key)
            .cloned()
            .unwrap_or_else(|| default.into());
        let items = yaml
            .as_sequence()
            .map_or(std::slice::from_ref(&yaml), Vec::as_slice);
        items
            .iter()
            .filter_map(Yaml::as_str)
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect()
    }

    pub fn untaken(&self) -> impl Iterator<Item = (&String, &Yaml)> {
        self.values
            .iter()
            .filter(|(key, _)| !self.taken.contains(*key))
    }
}
