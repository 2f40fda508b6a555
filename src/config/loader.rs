//! Reads the parameters that a program starts with, from files and from `name:=value` assignments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::misspellings::intended_safety_parameter;
use super::nav2::{Import, Nav2Report};
use super::ros_yaml::{self, Section, matches_node, name_parts};
use super::scoped_values::ScopedValue;
use super::settings::unsupported_layers;
use super::{ConfigError, Level, Settings};
use crate::formats::read_yaml;
use crate::params::{FilterKind, ParamError, ParamSpec, Rule, parse_yaml};

/// Collects the parameters that a program starts with. A later value replaces an earlier one. A
/// bad value is left out, and its error is kept in the settings.
pub struct SettingsReader {
    /// The node's namespace. If it is `None`, a section under any namespace applies.
    pub(super) namespace: Option<Vec<String>>,
    node: String,
    pub(super) settings: Settings,
    /// Each of these becomes an error unless the correctly spelt parameter is given too.
    pub(super) misspellings: Vec<ConfigError>,
    /// Scoped values wait here, because which of them exist is known only at the end.
    pub(super) scoped_values: BTreeMap<String, ScopedValue>,
}

/// What happens to a value whose name is not a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfUnknown {
    /// For an assignment, which is certainly meant for this program.
    Error,
    /// For a parameter file, whose sections may be shared with other nodes.
    Warning,
    /// For a Nav2 file. Its keys are all stored, and are explained as `Finding`s.
    Store,
}

impl SettingsReader {
    /// A reader for the node with this name. It takes only the sections that apply to that node.
    pub fn for_node(namespace: Option<&str>, node: &str) -> Self {
        Self {
            namespace: namespace.map(name_parts),
            node: node.into(),
            settings: Settings::default(),
            misspellings: Vec::new(),
            scoped_values: BTreeMap::new(),
        }
    }

    /// Reads a ROS parameter file.
    pub fn add_file(&mut self, file: &Path) {
        let source = file.display().to_string();
        let sections = match read_yaml(file).and_then(|yaml| ros_yaml::sections(&yaml)) {
            Ok(sections) => sections,
            Err(cause) => return self.refuse_source(&source, cause),
        };
        let (ours, others): (Vec<_>, Vec<_>) = sections
            .into_iter()
            .partition(|section| self.matches_this_node(&section.node));
        if ours.is_empty() {
            self.refuse_source(&source, self.why_no_section(&others));
        }
        self.warn_of_similar_node_names(&source, &others);
        self.refuse_several_robots(&source, &ours);
        for (name, yaml) in ours.iter().flat_map(|section| &section.values) {
            self.add_value(&source, name, yaml, IfUnknown::Warning);
        }
    }

    fn why_no_section(&self, sections: &[Section]) -> String {
        let names: Vec<String> = sections.iter().map(Section::node_name).collect();
        let advice = if names.iter().any(|name| name.ends_with("planner_server")) {
            "give a Nav2 file as the parameter nav2_params_file, as in -p nav2_params_file:=FILE"
        } else {
            "name the section `/**`"
        };
        format!(
            "no section is for the node {}, only for {}; {advice}",
            self.node,
            names.join(", ")
        )
    }

    fn warn_of_similar_node_names(&mut self, source: &str, sections: &[Section]) {
        let node = &self.node;
        for name in sections.iter().filter_map(|section| section.node.last()) {
            if strsim::damerau_levenshtein(name, node) == 1 {
                self.settings.warn(format!(
                    "{source}: the section {name} is left out, since this node is {node}"
                ));
            }
        }
    }

    /// A program with no namespace matches the sections of every robot. They must not be mixed.
    fn refuse_several_robots(&mut self, source: &str, sections: &[Section]) {
        let names_with_namespace: BTreeSet<String> = sections
            .iter()
            .map(Section::node_name)
            .filter(|name| name.contains('/') && !name.contains('*'))
            .collect();
        if names_with_namespace.len() > 1 {
            let names = Vec::from_iter(names_with_namespace).join(" and ");
            self.refuse_source(
                source,
                format!("it has sections for {names}; keep only one"),
            );
        }
    }

    /// Reads `name:=value`, or `node:name:=value`.
    pub fn add_assignment(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once(":=") else {
            return self.refuse_source(&format!("-p {assignment}"), "write it as name:=value");
        };
        let (node, name) = name.rsplit_once(':').unwrap_or(("**", name));
        if self.matches_this_node(&name_parts(node)) {
            let yaml = parse_assigned_value(name, text);
            self.add_value("-p", name.trim(), &yaml, IfUnknown::Error);
        }
    }

    /// Returns the settings. If `nav2_params_file` is set, that file supplies the parameters that
    /// were not given. The map, the keepout mask and the zones are not read yet.
    pub fn finish(mut self) -> Settings {
        self.finish_import();
        self.settings
    }

    /// Like `finish`, but also tells how the Nav2 file is supported.
    pub(crate) fn finish_with_report(mut self) -> (Settings, Nav2Report) {
        let import = self.finish_import();
        let params = &self.settings.params;
        let report = import.map(|import| Nav2Report {
            findings: import.findings(params),
            plugin_switches: import.plugin_switches(params),
        });
        (self.settings, report.unwrap_or_default())
    }

    /// Completes the settings. Returns the Nav2 file, if one has been merged into them.
    fn finish_import(&mut self) -> Option<Import> {
        let import = self.merge_nav2_file();
        self.apply_scoped_values();
        if let Some(import) = &import {
            self.report_findings(&import.findings(&self.settings.params));
        } else if self.settings.params.node().nav2_params_file.is_empty() {
            self.settings.unsupported = unsupported_layers(&self.settings.params);
        }
        self.explain_keepout_filter();
        self.refuse_misspellings();
        self.warn_of_likely_mistakes();
        import
    }

    fn explain_keepout_filter(&mut self) {
        let params = &self.settings.params;
        let mut filters = params.layer_config().filters.iter();
        if !filters.any(|filter| filter.enabled && filter.kind == FilterKind::Keepout) {
            return;
        }
        let inflation = if params.costs().inflate_keepout {
            "inflated"
        } else {
            "not inflated, so only the robot's centre stays out"
        };
        let text = format!(
            "a keepout filter's mask is graded, and its zones are {inflation}; keepout_file stays \
             inflated walls"
        );
        self.settings.notes.push((Level::Info, text));
    }

    fn refuse_misspellings(&mut self) {
        for error in self.misspellings.drain(..) {
            if !self.settings.given.iter().any(|name| error.is_about(name)) {
                self.settings.errors.push(error);
            }
        }
    }

    fn warn_of_likely_mistakes(&mut self) {
        for warning in self.settings.params.warnings() {
            self.settings.warn(warning);
        }
        let params = &self.settings.params;
        if params.planner_config(Some("GridBased")) != params.planner() {
            self.settings.warn(
                "a setting under a planner id holds only for Nav2's actions; for goal_pose, the \
                 command line and Python, leave the id out",
            );
        }
    }

    /// `source` names where the value came from, for messages.
    pub(super) fn add_value(
        &mut self,
        source: &str,
        name: &str,
        yaml: &Yaml,
        if_unknown: IfUnknown,
    ) {
        if let Some(spec) = ParamSpec::named(name) {
            self.add_flat_value(source, spec, yaml);
        } else if name.contains('.') {
            let value = ScopedValue {
                yaml: yaml.clone(),
                source: source.into(),
                if_unknown,
            };
            self.scoped_values.insert(name.into(), value);
        } else {
            self.report_unknown_name(source, name, if_unknown);
        }
    }

    fn add_flat_value(&mut self, source: &str, spec: &ParamSpec, yaml: &Yaml) {
        // A later value also replaces the error of an earlier one.
        self.settings
            .errors
            .retain(|earlier| !earlier.is_about(spec.name));
        let value = ros_yaml::to_value_for(spec.rule, yaml);
        match self.settings.params.assign(spec.name, value) {
            Ok(()) => self.settings.given.push(spec.name.into()),
            Err(error) => self.refuse(source, Some(spec.name), spec.usage.affects_safety, error),
        }
    }

    pub(super) fn report_unknown_name(&mut self, source: &str, name: &str, if_unknown: IfUnknown) {
        if let Some(intended) = intended_safety_parameter(name) {
            let error = ParamError::Unknown {
                name: name.into(),
                nearest: intended.into(),
            };
            return self.refuse_unless_given(intended, format!("{source}: {error}"));
        }
        let error = self.settings.params.unknown_name_error(name);
        if if_unknown == IfUnknown::Error {
            self.refuse(source, None, false, error);
        } else {
            self.settings.warn(format!("{source}: {error}"));
        }
    }

    /// Logs a warning, which also becomes an error that affects safety unless `parameter` is given.
    pub(super) fn refuse_unless_given(&mut self, parameter: &str, cause: String) {
        self.misspellings.push(ConfigError {
            parameter: Some(parameter.into()),
            affects_safety: true,
            cause: cause.clone(),
        });
        self.settings.warn(cause);
    }

    /// Records an error. Setting `parameter` resolves it. Without one, only a restart does.
    pub(super) fn refuse(
        &mut self,
        source: &str,
        parameter: Option<&str>,
        affects_safety: bool,
        cause: impl Display,
    ) {
        self.settings.errors.push(ConfigError {
            parameter: parameter.map(String::from),
            affects_safety,
            cause: format!("{source}: {cause}"),
        });
    }

    /// Records that a whole file or assignment cannot be read. That affects safety, because it may
    /// have held the robot's size.
    pub(super) fn refuse_source(&mut self, source: &str, cause: impl Display) {
        self.refuse(source, None, true, cause);
    }

    /// `pattern` is the name of a section, split at its slashes.
    fn matches_this_node(&self, pattern: &[String]) -> bool {
        let node = std::slice::from_ref(&self.node);
        if let Some(namespace) = &self.namespace {
            return pattern == node || matches_node(pattern, &[namespace, node].concat());
        }
        pattern
            .last()
            .is_some_and(|last| matches_node(std::slice::from_ref(last), node))
    }
}

/// The value of an assignment is YAML. The exception is a parameter that holds text, such as a file
/// name. Its value is taken as it was typed, unless it is in quotes.
pub(super) fn parse_assigned_value(name: &str, text: &str) -> Yaml {
    let holds_text =
        ParamSpec::named(name).is_some_and(|spec| matches!(spec.rule, Rule::Text | Rule::Name));
    if holds_text && !text.starts_with(['"', '\'']) {
        return text.into();
    }
    parse_yaml(text).unwrap_or_else(|_| text.into())
}
