//! The parameters that a Nav2 file gives to one node, and a record of which have been imported.

use std::collections::{BTreeMap, BTreeSet};

use serde_yaml::Value as Yaml;

use crate::config::ros_yaml::{Section, matches_node, name_parts};

#[derive(Clone, Default)]
pub(super) struct NodeSection {
    pub values: BTreeMap<String, Yaml>,
    /// The keys that `take` has been called for.
    pub taken: BTreeSet<String>,
}

impl NodeSection {
    /// Merges all the sections that apply to the node `name`. `None` if there are none.
    pub fn find(sections: &[Section], namespace: Option<&[String]>, name: &str) -> Option<Self> {
        let name = name_parts(name);
        let applies = |section: &&Section| match namespace {
            // Nav2's launch files put the namespace in front of a section that has none.
            Some(namespace) => {
                section.node == name || matches_node(&section.node, &[namespace, &name].concat())
            }
            None => section.node.ends_with(&name) || matches_node(&section.node, &name),
        };
        let mut merged: Option<Self> = None;
        for section in sections.iter().filter(applies) {
            let values = &mut merged.get_or_insert_default().values;
            values.extend(section.values.clone());
        }
        merged
    }

    /// Returns a key's value, or else the default, and records that the key has been imported.
    pub fn take(&mut self, key: &str, default: impl Into<Yaml>) -> Yaml {
        self.taken.insert(key.into());
        match self.values.get(key) {
            Some(value) => value.clone(),
            None => default.into(),
        }
    }

    /// Returns a key's text, or else the default, without recording the key as imported.
    pub fn text(&self, key: &str, default: &str) -> String {
        let text = self.values.get(key).and_then(Yaml::as_str);
        text.unwrap_or(default).into()
    }

    /// The keys that begin with `scope` and a dot, without that beginning.
    pub fn keys_under(&self, scope: &str) -> BTreeMap<String, Yaml> {
        let prefix = format!("{scope}.");
        let values = self.values.iter();
        values
            .filter_map(|(key, yaml)| Some((key.strip_prefix(&prefix)?.into(), yaml.clone())))
            .collect()
    }

    pub fn not_taken(&self) -> impl Iterator<Item = (&String, &Yaml)> {
        self.values
            .iter()
            .filter(|(key, _)| !self.taken.contains(*key))
    }
}
