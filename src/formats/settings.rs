//! Parameters from files and flags, in order of precedence.

use std::collections::BTreeSet;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::params_file::{self, Section, name_parts, names};
use super::{nav2_params, read_yaml};
use crate::params::{Params, Rule, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Info,
    Warning,
    Error,
}

/// Gathers parameters, of which later ones win, and what there is to say about them.
/// A bad value is left out.
pub(crate) struct Settings {
    /// The node's namespace, where it is known. Otherwise a section under any namespace counts.
    namespace: Option<Vec<String>>,
    node: String,
    params: Params,
    given: Vec<&'static Spec>,
    notes: Vec<(Level, String)>,
}

impl Settings {
    pub fn for_node(namespace: Option<&str>, node: &str) -> Self {
        let namespace = namespace.map(name_parts);
        Self { namespace, node: node.into(), params: Params::default(), given: Vec::new(), notes: Vec::new() }
    }

    pub fn add_file(&mut self, file: &Path) {
        let source = file.display().to_string();
        let sections = match read_yaml(file).and_then(|yaml| params_file::sections(&yaml)) {
            Ok(sections) => sections,
            Err(cause) => return self.notes.push((Level::Error, format!("{source}: {cause}"))),
        };
        let (ours, others): (Vec<_>, Vec<_>) =
            sections.into_iter().partition(|section| self.is_named(&section.node));
        if ours.is_empty() {
            let found: Vec<String> = others.iter().map(|section| section.node.join("/")).collect();
            let hint = if found.iter().any(|name| name.ends_with("planner_server")) {
                "give a Nav2 file as nav2_params_file"
            } else {
                "name the section `/**`"
            };
            let cause =
                format!("no section is for the node {}, only for {}; {hint}", self.node, found.join(", "));
            self.notes.push((Level::Error, format!("{source}: {cause}")));
        }
        self.check_names(&source, &ours, &others);
        for (name, yaml) in ours.iter().flat_map(|section| &section.values) {
            self.add(&source, name, yaml, Level::Warning);
        }
    }

    fn check_names(&mut self, source: &str, ours: &[Section], others: &[Section]) {
        for name in others.iter().filter_map(|section| section.node.last()) {
            if strsim::damerau_levenshtein(name, &self.node) == 1 {
                let note =
                    format!("{source}: the section {name} is left out, since this node is {}", self.node);
                self.notes.push((Level::Warning, note));
            }
        }
        let has_namespace = |name: &String| name.contains('/') && !name.contains('*');
        let robots: BTreeSet<String> = ours.iter().map(|s| s.node.join("/")).filter(has_namespace).collect();
        if robots.len() > 1 {
            let names = Vec::from_iter(robots).join(" and ");
            self.notes.push((Level::Error, format!("{source}: it has sections for {names}; keep only one")));
        }
    }

    /// Reads `name:=value`, or `node:name:=value`.
    pub fn add_assignment(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once(":=") else {
            return self.notes.push((Level::Error, format!("-p {assignment}: write it as name:=value")));
        };
        let (node, name) = name.rsplit_once(':').unwrap_or(("**", name));
        let is_plain_text = Spec::named(name).is_ok_and(|spec| matches!(spec.rule, Rule::Text | Rule::Name))
            && !text.starts_with(['"', '\'']);
        let yaml =
            serde_yaml::from_str(text).ok().filter(|_| !is_plain_text).unwrap_or_else(|| Yaml::from(text));
        if self.is_named(&name_parts(node)) {
            self.add("-p", name.trim(), &yaml, Level::Error);
        }
    }

    /// The parameters, over those of `nav2_params_file` if it is set.
    pub fn finish(mut self) -> (Params, Vec<(Level, String)>) {
        let file = self.params.nav2_params_file.clone();
        if !file.is_empty() {
            match nav2_params::read(Path::new(&file), self.namespace.as_deref()) {
                Ok(import) => self.add_nav2(&file, import),
                Err(cause) => self.notes.push((Level::Error, format!("{file}: {cause}"))),
            }
        }
        self.notes.extend(self.params.warning().map(|warning| (Level::Warning, warning.into())));
        (self.params, self.notes)
    }

    fn add_nav2(&mut self, file: &str, import: nav2_params::Import) {
        let own: Vec<&str> = self.given.iter().map(|spec| spec.name).collect();
        // A radius of our own would count for nothing beside Nav2's footprint.
        let is_set = |name: &str| own.contains(&name) || name == "footprint" && own.contains(&"robot_radius");
        let (overruled, taken): (Vec<_>, Vec<_>) =
            import.values.into_iter().partition(|(name, _)| is_set(name));
        for (name, yaml) in &taken {
            self.add(file, name, yaml, Level::Error);
        }
        let with_value = |(name, _): &(&str, Yaml)| Some(format!("{name}={}", self.params.get(name)?));
        let lists = [
            ("taken", taken.iter().filter_map(with_value).collect::<Vec<_>>()),
            ("overruled by this node's own", overruled.iter().map(|(name, _)| (*name).to_string()).collect()),
            ("no counterpart here", import.unused),
        ];
        for (title, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            self.notes.push((Level::Info, format!("{file}: {title}: {}", names.join(", "))));
        }
        self.notes.extend(
            import.warnings.into_iter().map(|warning| (Level::Warning, format!("{file}: {warning}"))),
        );
    }

    fn add(&mut self, source: &str, name: &str, yaml: &Yaml, if_unknown: Level) {
        match Spec::named(name).map(|spec| (spec, self.params.set(name, params_file::to_value(spec, yaml)))) {
            Ok((spec, Ok(()))) => self.given.push(spec),
            Ok((_, Err(refusal))) => self.notes.push((Level::Error, format!("{source}: {refusal}"))),
            Err(unknown) => self.notes.push((if_unknown, format!("{source}: {unknown}"))),
        }
    }

    fn is_named(&self, pattern: &[String]) -> bool {
        let node = std::slice::from_ref(&self.node);
        match &self.namespace {
            Some(namespace) => pattern == node || names(pattern, &[namespace, node].concat()),
            None => names(&pattern[pattern.len().saturating_sub(1)..], node),
        }
    }
}
