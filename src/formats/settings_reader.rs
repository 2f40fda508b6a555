//! Parameters from files and flags, in order of precedence.

use std::collections::BTreeSet;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::params_file::{self, Section, name_parts, names};
use super::{nav2_params, read_yaml};
use crate::engine::{Level, Refusal, Settings};
use crate::params::{ParamError, Rule, Spec, TABLE};

/// Gathers the parameters that a program starts with, of which later ones win. A bad value is
/// left out, and its refusal kept.
pub struct SettingsReader {
    /// The node's namespace, where it is known. Otherwise a section under any namespace counts.
    namespace: Option<Vec<String>>,
    node: String,
    settings: Settings,
    /// Unknown names that are a slip away from that of a parameter which bears on safety.
    misspelt: Vec<Refusal>,
}

impl SettingsReader {
    /// Reads the sections that are for this node.
    pub fn for_node(namespace: Option<&str>, node: &str) -> Self {
        let namespace = namespace.map(name_parts);
        Self { namespace, node: node.into(), settings: Settings::default(), misspelt: Vec::new() }
    }

    /// Reads a ROS parameter file.
    pub fn add_file(&mut self, file: &Path) {
        let source = file.display().to_string();
        let sections = match read_yaml(file).and_then(|yaml| params_file::sections(&yaml)) {
            Ok(sections) => sections,
            Err(cause) => return self.refuse_file(&source, cause),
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
            self.refuse_file(&source, cause);
        }
        self.check_names(&source, &ours, &others);
        for (name, yaml) in ours.iter().flat_map(|section| &section.values) {
            self.add(&source, name, yaml, false);
        }
    }

    fn check_names(&mut self, source: &str, ours: &[Section], others: &[Section]) {
        for name in others.iter().filter_map(|section| section.node.last()) {
            if strsim::damerau_levenshtein(name, &self.node) == 1 {
                let note =
                    format!("{source}: the section {name} is left out, since this node is {}", self.node);
                self.warn(note);
            }
        }
        let has_namespace = |name: &String| name.contains('/') && !name.contains('*');
        let robots: BTreeSet<String> = ours.iter().map(|s| s.node.join("/")).filter(has_namespace).collect();
        if robots.len() > 1 {
            let names = Vec::from_iter(robots).join(" and ");
            self.refuse_file(source, format!("it has sections for {names}; keep only one"));
        }
    }

    /// Reads `name:=value`, or `node:name:=value`.
    pub fn add_assignment(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once(":=") else {
            return self.refuse_file(&format!("-p {assignment}"), "write it as name:=value");
        };
        let (node, name) = name.rsplit_once(':').unwrap_or(("**", name));
        let is_plain_text = Spec::named(name).is_ok_and(|spec| matches!(spec.rule, Rule::Text | Rule::Name))
            && !text.starts_with(['"', '\'']);
        let yaml =
            serde_yaml::from_str(text).ok().filter(|_| !is_plain_text).unwrap_or_else(|| Yaml::from(text));
        if self.is_named(&name_parts(node)) {
            self.add("-p", name.trim(), &yaml, true);
        }
    }

    /// The parameters, over those of `nav2_params_file` if it is set. No map file is read yet.
    pub fn finish(mut self) -> Settings {
        let file = self.settings.params.node.nav2_params_file.clone();
        if !file.is_empty() {
            match nav2_params::read(Path::new(&file), self.namespace.as_deref()) {
                Ok(import) => self.add_nav2(&file, import),
                Err(cause) => self.refuse_file(&file, cause),
            }
        }
        let Settings { params, given, notes, refusals, .. } = &mut self.settings;
        refusals.extend(
            self.misspelt.into_iter().filter(|slip| !given.iter().any(|&name| slip.parameter == Some(name))),
        );
        notes.extend(params.warning().map(|warning| (Level::Warning, warning.into())));
        self.settings
    }

    fn add_nav2(&mut self, file: &str, import: nav2_params::Import) {
        let refused = self.settings.refusals.iter().filter_map(|refusal| refusal.parameter);
        let own: Vec<&str> = refused.chain(self.settings.given.iter().copied()).collect();
        // A radius of our own would count for nothing beside Nav2's footprint.
        let is_set = |name: &str| own.contains(&name) || name == "footprint" && own.contains(&"robot_radius");
        let (overruled, taken): (Vec<_>, Vec<_>) =
            import.values.into_iter().partition(|(name, _)| is_set(name));
        let misspelt = self.misspelt.iter().filter_map(|slip| slip.parameter).collect::<Vec<_>>();
        for (name, yaml) in taken.iter().filter(|(name, _)| !misspelt.contains(name)) {
            self.add(file, name, yaml, true);
        }
        let with_value =
            |(name, _): &(&str, Yaml)| Some(format!("{name}={}", self.settings.params.get(name)?));
        let lists = [
            ("taken", taken.iter().filter_map(with_value).collect::<Vec<_>>()),
            ("overruled by this node's own", overruled.iter().map(|(name, _)| (*name).to_string()).collect()),
            ("no counterpart here", import.unused),
        ];
        for (title, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            self.settings.notes.push((Level::Info, format!("{file}: {title}: {}", names.join(", "))));
        }
        for warning in import.warnings {
            self.warn(format!("{file}: {warning}"));
        }
    }

    /// A file's section may be shared with other nodes, so there an unknown name is no error.
    fn add(&mut self, source: &str, name: &str, yaml: &Yaml, must_be_known: bool) {
        let Settings { params, given, refusals, .. } = &mut self.settings;
        let refusal = |spec: Option<&Spec>, error: &ParamError| Refusal {
            parameter: spec.map(|spec| spec.name),
            bears_on_safety: spec.is_some_and(|spec| spec.usage.bears_on_safety),
            cause: format!("{source}: {error}"),
        };
        match Spec::named(name) {
            Ok(spec) => {
                refusals.retain(|earlier| earlier.parameter != Some(spec.name));
                match params.set(name, params_file::to_value(spec, yaml)) {
                    Ok(()) => given.push(spec.name),
                    Err(error) => refusals.push(refusal(Some(spec), &error)),
                }
            }
            Err(unknown) => {
                let is_meant =
                    |spec: &&Spec| strsim::damerau_levenshtein(&name.to_lowercase(), spec.name) <= 2;
                let meant = TABLE.iter().filter(|spec| spec.usage.bears_on_safety).find(is_meant);
                self.misspelt.extend(meant.map(|spec| refusal(Some(spec), &unknown)));
                if must_be_known && meant.is_none() {
                    refusals.push(refusal(None, &unknown));
                } else {
                    self.warn(format!("{source}: {unknown}"));
                }
            }
        }
    }

    /// What it holds is not known, so it may hold the robot's size.
    fn refuse_file(&mut self, file: &str, cause: impl std::fmt::Display) {
        let cause = format!("{file}: {cause}");
        self.settings.refusals.push(Refusal { parameter: None, bears_on_safety: true, cause });
    }

    fn warn(&mut self, text: String) {
        self.settings.notes.push((Level::Warning, text));
    }

    fn is_named(&self, pattern: &[String]) -> bool {
        let node = std::slice::from_ref(&self.node);
        match &self.namespace {
            Some(namespace) => pattern == node || names(pattern, &[namespace, node].concat()),
            None => names(&pattern[pattern.len().saturating_sub(1)..], node),
        }
    }
}
