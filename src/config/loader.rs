//! Parameters from files and flags, in order of precedence.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_yaml::Value as Yaml;

use super::nav2::{self, Finding, KeySupport};
use super::ros_yaml::{self, Section, name_parts, names};
use crate::config::{ConfigError, Level, Settings};
use crate::formats::read_yaml;
use crate::params::{FilterKind, ParamError, ParamSpec, Rule, Value};

/// An unknown name within two letters of one of these is taken for a slip. No other node that
/// might share a file has parameters like them.
const SIZE_AND_ZONES: [&str; 8] = [
    "motion_model",
    "robot_radius",
    "footprint",
    "footprint_padding",
    "keepout_file",
    "zones_file",
    "nav2_params_file",
    "observation_sources",
];

/// Gathers the parameters that a program starts with, of which later ones win. A bad value is
/// left out, and its refusal kept.
pub struct SettingsReader {
    /// The node's namespace, where it is known. Otherwise a section under any namespace counts.
    namespace: Option<Vec<String>>,
    node: String,
    settings: Settings,
    misspelt: Vec<ConfigError>,
    scoped: BTreeMap<String, Pending>,
}

/// A value for a name with a dot.
struct Pending {
    yaml: Yaml,
    source: String,
    /// Whether an unknown name is an error. Nothing for a Nav2 file, whose keys are all accounted for.
    if_unknown: Option<bool>,
}

impl SettingsReader {
    /// Reads the sections that are for this node.
    pub fn for_node(namespace: Option<&str>, node: &str) -> Self {
        let namespace = namespace.map(name_parts);
        Self {
            namespace,
            node: node.into(),
            settings: Settings::default(),
            misspelt: Vec::new(),
            scoped: BTreeMap::new(),
        }
    }

    /// Reads a ROS parameter file.
    pub fn add_file(&mut self, file: &Path) {
        let source = file.display().to_string();
        let sections = match read_yaml(file).and_then(|yaml| ros_yaml::sections(&yaml)) {
            Ok(sections) => sections,
            Err(cause) => return self.refuse_file(&source, cause),
        };
        let (ours, others): (Vec<_>, Vec<_>) = sections
            .into_iter()
            .partition(|section| self.is_named(&section.node));
        if ours.is_empty() {
            let found: Vec<String> = others
                .iter()
                .map(|section| section.node.join("/"))
                .collect();
            let hint = if found.iter().any(|name| name.ends_with("planner_server")) {
                "give a Nav2 file as nav2_params_file"
            } else {
                "name the section `/**`"
            };
            let cause = format!(
                "no section is for the node {}, only for {}; {hint}",
                self.node,
                found.join(", ")
            );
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
                let note = format!(
                    "{source}: the section {name} is left out, since this node is {}",
                    self.node
                );
                self.warn(note);
            }
        }
        let has_namespace = |name: &String| name.contains('/') && !name.contains('*');
        let robots: BTreeSet<String> = ours
            .iter()
            .map(|s| s.node.join("/"))
            .filter(has_namespace)
            .collect();
        if robots.len() > 1 {
            let names = Vec::from_iter(robots).join(" and ");
            self.refuse_file(
                source,
                format!("it has sections for {names}; keep only one"),
            );
        }
    }

    /// Reads `name:=value`, or `node:name:=value`.
    pub fn add_assignment(&mut self, assignment: &str) {
        let Some((name, text)) = assignment.split_once(":=") else {
            return self.refuse_file(&format!("-p {assignment}"), "write it as name:=value");
        };
        let (node, name) = name.rsplit_once(':').unwrap_or(("**", name));
        let is_plain_text = ParamSpec::named(name)
            .is_ok_and(|spec| matches!(spec.rule, Rule::Text | Rule::Name))
            && !text.starts_with(['"', '\'']);
        let yaml = serde_yaml::from_str(text)
            .ok()
            .filter(|_| !is_plain_text)
            .unwrap_or_else(|| Yaml::from(text));
        if self.is_named(&name_parts(node)) {
            self.add("-p", name.trim(), &yaml, true);
        }
    }

    /// The parameters, over those of `nav2_params_file` if it is set. No map file is read yet.
    pub fn finish(self) -> Settings {
        self.finish_with_findings().0
    }

    /// Also says what became of each key of the Nav2 file.
    pub(crate) fn finish_with_findings(mut self) -> (Settings, Vec<Finding>) {
        let file = self.settings.params.node().nav2_params_file.clone();
        let import =
            (!file.is_empty()).then(|| nav2::read(Path::new(&file), self.namespace.as_deref()));
        let import = import.and_then(|import| {
            import
                .inspect_err(|cause| self.refuse_file(&file, cause))
                .ok()
        });
        import
            .iter()
            .for_each(|import| self.add_nav2(&file, import));
        self.add_scoped();
        let findings = import
            .map(|import| import.findings(&self.settings.params))
            .unwrap_or_default();
        self.tell_of(&file, &findings);

        let Settings {
            params,
            given,
            notes,
            errors,
            ..
        } = &mut self.settings;
        errors.extend(self.misspelt.into_iter().filter(|slip| {
            slip.parameter
                .as_ref()
                .is_none_or(|name| !given.contains(name))
        }));
        notes.extend(
            params
                .warning()
                .map(|warning| (Level::Warning, warning.into())),
        );
        if params
            .layer_config()
            .config("GridBased")
            .is_some_and(|own| *own != *params.planner())
        {
            let text = "a setting under a planner id holds only for Nav2's actions; for goal_pose, the \
                        command line and Python, leave the id out";
            notes.push((Level::Warning, text.into()));
        }
        (self.settings, findings)
    }

    fn add_nav2(&mut self, file: &str, import: &nav2::Import) {
        let refused = self
            .settings
            .errors
            .iter()
            .chain(&self.misspelt)
            .filter_map(|refusal| refusal.parameter.as_ref());
        let own: Vec<String> = refused.chain(&self.settings.given).cloned().collect();
        let is_own = |name: &str| own.iter().any(|own| own == name);
        if import.lacks_costmap {
            self.settings.notes.push((Level::Warning, format!(
                "{file}: it has no section global_costmap/global_costmap, so Nav2's defaults hold: a radius of 0.1 m, and no sensors"
            )));
        }
        let mut lists = [
            ("taken", Vec::new()),
            ("overruled by this node's own", Vec::new()),
        ];
        for (&name, yaml) in &import.flat {
            // A radius of our own would count for nothing beside Nav2's footprint.
            if is_own(name) || name == "footprint" && is_own("robot_radius") {
                lists[1].1.push(name.to_string());
            } else {
                let yaml = ParamSpec::named(name)
                    .ok()
                    .and_then(|spec| self.clamped(file, name, spec.rule, yaml))
                    .map_or(yaml.clone(), Yaml::from);
                self.add(file, name, &yaml, true);
                lists[0].1.extend(
                    self.settings
                        .params
                        .get(name)
                        .map(|value| format!("{name}={value}")),
                );
            }
        }
        for cause in import
            .unread_lattices
            .iter()
            .filter(|_| !is_own("motion_model"))
        {
            let (parameter, cause) = (Some("motion_model".into()), format!("{file}: {cause}"));
            self.settings.errors.push(ConfigError {
                parameter,
                affects_safety: true,
                cause,
            });
        }
        for (title, names) in lists.into_iter().filter(|(_, names)| !names.is_empty()) {
            self.settings.notes.push((
                Level::Info,
                format!("{file}: {title}: {}", names.join(", ")),
            ));
        }

        // A flat parameter of our own holds for every laser and planner id, as `scan_topics` does for the lasers.
        let is_overruled = |name: &str| {
            name.rsplit_once('.').is_some_and(|(owner, key)| {
                is_own(key)
                    && key != "observation_sources"
                    && (owner.split('.').count() == 1
                        || import.lasers.iter().any(|(laser, _)| laser == owner))
            })
        };
        let topics = &self.settings.params.sensors().scan_topics;
        let unlisted = import
            .lasers
            .iter()
            .filter(|(_, topic)| is_own("scan_topics") && !topics.contains(topic));
        let values = import
            .scoped
            .iter()
            .filter(|(name, _)| !is_overruled(name))
            .map(|(name, yaml)| (name.clone(), yaml.clone()));
        let values: BTreeMap<_, _> = values
            .chain(unlisted.map(|(laser, _)| (format!("{laser}.enabled"), false.into())))
            .collect();
        for (name, yaml) in values {
            self.scoped.entry(name).or_insert(Pending {
                yaml,
                source: file.into(),
                if_unknown: None,
            });
        }
    }

    /// Nav2 takes any number. Past our range the nearest end does the same, or what is safer.
    /// That does not hold for the robot's size and its inflation, which are left to be refused.
    fn clamped(&mut self, file: &str, name: &str, rule: Rule, yaml: &Yaml) -> Option<f64> {
        let given = ros_yaml::to_value(Some(rule), yaml);
        let nearest = rule.nearest_to(&given).filter(|&nearest| match name {
            "robot_radius"
            | "inflation_radius"
            | "cost_scaling_factor"
            | "minimum_turning_radius" => false,
            "footprint_padding" => nearest == 0.0,
            _ => true,
        })?;
        self.warn(format!(
            "{file}: {name} is {given}, which is read as {nearest}"
        ));
        Some(nearest)
    }

    /// Which names with a dot exist is known only once all the lists have been read.
    fn add_scoped(&mut self) {
        let scoped = std::mem::take(&mut self.scoped);
        let mut trial = self.settings.params.clone();
        trial.set_scoped(
            scoped
                .iter()
                .map(|(name, pending)| (name.clone(), ros_yaml::to_value(None, &pending.yaml))),
        );
        let mut values = Vec::new();
        for (
            name,
            Pending {
                yaml,
                source,
                if_unknown,
            },
        ) in scoped
        {
            match (trial.rule_of(&name), if_unknown) {
                // Our own flat parameters have no place in a Nav2 file.
                (Some(_), None) if trial.own_name(&name) != name || !name.contains('.') => {}
                (Some(_), Some(must_be_known)) if trial.own_name(&name) != name => {
                    self.add(&source, trial.own_name(&name), &yaml, must_be_known)
                }
                (Some((rule, usage)), _) => {
                    let clamped = if_unknown
                        .is_none()
                        .then(|| self.clamped(&source, &name, rule, &yaml))
                        .flatten();
                    if let Some(error) = trial.refusal_of(&name).filter(|_| clamped.is_none()) {
                        self.refuse(&source, Some(&name), usage.affects_safety, &error);
                    }
                    values.push((
                        name,
                        clamped.map_or_else(|| ros_yaml::to_value(None, &yaml), Value::Float),
                    ));
                }
                (None, None) => values.push((name, ros_yaml::to_value(None, &yaml))),
                (None, Some(must_be_known)) => {
                    let Some(unknown) = trial.nearest_scoped(&name) else {
                        continue;
                    };
                    // A slip in a sensor's parameter could leave it blind.
                    let is_of_sensor = trial.layer_config().sources.iter().any(|sensor| {
                        name.rsplit_once('.')
                            .is_some_and(|(owner, _)| owner == sensor.name)
                    });
                    if must_be_known || is_of_sensor {
                        self.refuse(&source, None, is_of_sensor, &unknown)
                    } else {
                        self.warn(format!("{source}: {unknown}"))
                    }
                }
            }
        }
        self.settings.params.set_scoped(values);
        if let Err(error @ ParamError::Unfit { name, .. }) = &self.settings.params.check_steering()
        {
            self.refuse("the robot's shape", Some(name), true, error);
        }
    }

    fn tell_of(&mut self, file: &str, findings: &[Finding]) {
        let Settings {
            params,
            notes,
            unsupported,
            ..
        } = &mut self.settings;
        let idle = findings
            .iter()
            .filter(|finding| matches!(finding.verdict, KeySupport::NoEffect(_)));
        let idle = idle
            .map(|finding| finding.key.clone())
            .reduce(|all, key| format!("{all}, {key}"));
        notes.extend(idle.map(|keys| {
            (
                Level::Info,
                format!("{file}: no counterpart here, and no effect: {keys}"),
            )
        }));
        for Finding { key, verdict } in findings {
            if let KeySupport::Unsupported(level, effect) = verdict {
                unsupported.push((*level, format!("{file}: {key} is not supported: {effect}")));
            }
        }
        for (layer, plugin) in params.declared.unknown.iter().filter(|_| file.is_empty()) {
            unsupported.push((
                Level::Error,
                format!(
                    "{layer}.plugin is {plugin:?}, which is not supported. THE ROBOT WILL PLAN BLIND to it"
                ),
            ));
        }
        if params
            .layer_config()
            .filters
            .iter()
            .any(|filter| filter.enabled && filter.kind == FilterKind::Keepout)
        {
            let zones = if params.costs().inflate_keepout {
                "inflated"
            } else {
                "not inflated, so only the robot's centre stays out"
            };
            notes.push((Level::Info, format!("a keepout filter's mask is graded, and its zones are {zones}; keepout_file stays inflated walls")));
        }
    }

    /// A file's section may be shared with other nodes, so there an unknown name is no error.
    fn add(&mut self, source: &str, name: &str, yaml: &Yaml, must_be_known: bool) {
        match ParamSpec::named(name) {
            Ok(spec) => {
                self.settings
                    .errors
                    .retain(|earlier| earlier.parameter.as_deref() != Some(name));
                match self
                    .settings
                    .params
                    .assign(name, ros_yaml::to_value(Some(spec.rule), yaml))
                {
                    Ok(()) => self.settings.given.push(name.into()),
                    Err(error) => {
                        self.refuse(source, Some(name), spec.usage.affects_safety, &error)
                    }
                }
            }
            Err(_) if name.contains('.') => {
                self.scoped.insert(
                    name.into(),
                    Pending {
                        yaml: yaml.clone(),
                        source: source.into(),
                        if_unknown: Some(must_be_known),
                    },
                );
            }
            Err(unknown) => {
                let is_meant =
                    |own: &&str| strsim::damerau_levenshtein(&name.to_lowercase(), own) <= 2;
                let meant = SIZE_AND_ZONES.into_iter().find(is_meant);
                let cause = format!("{source}: {unknown}");
                self.misspelt.extend(meant.map(|name| ConfigError {
                    parameter: Some(name.into()),
                    affects_safety: true,
                    cause: cause.clone(),
                }));
                if must_be_known && meant.is_none() {
                    self.refuse(source, None, false, &unknown)
                } else {
                    self.warn(cause)
                }
            }
        }
    }

    fn refuse(
        &mut self,
        source: &str,
        parameter: Option<&str>,
        affects_safety: bool,
        error: &ParamError,
    ) {
        let (parameter, cause) = (parameter.map(String::from), format!("{source}: {error}"));
        self.settings.errors.push(ConfigError {
            parameter,
            affects_safety,
            cause,
        });
    }

    /// What it holds is not known, so it may hold the robot's size.
    fn refuse_file(&mut self, file: &str, cause: impl std::fmt::Display) {
        let cause = format!("{file}: {cause}");
        self.settings.errors.push(ConfigError {
            parameter: None,
            affects_safety: true,
            cause,
        });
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
