//! `Params`: all the parameters together, set and read by name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::checks::suggest_scoped_name;
use super::error::ParamError;
use super::layer_config::LayerConfig;
use super::layer_parser::{ParsedLayers, parse_layers};
use super::margins::GROWING_PARAMETERS;
use super::rule::{Rule, Usage};
use super::saved::SavedParams;
use super::table::{
    AreaSettings, CostSettings, FrameSettings, Groups, LandmarkSettings, NavigationSettings,
    NodeSettings, ParamSpec, PlannerConfig, RobotShape, SensorSettings,
};
use super::value::Value;

/// There is only one inflation. So under an inflation layer's name, as in
/// `inflation_layer.inflation_radius`, these keys are other names for the flat parameters.
pub(crate) const INFLATION_KEYS: [&str; 4] = [
    "inflation_radius",
    "cost_scaling_factor",
    "inflate_unknown",
    "inflate_around_unknown",
];

/// Every setting of the planner, by the names in `docs/parameters.md` and `docs/sensors.md`.
#[derive(Clone, Debug, PartialEq)]
pub struct Params {
    groups: Groups,
    /// Those of `GROWING_PARAMETERS` that were given a value, and so no longer follow the robot's
    /// size.
    given_margins: BTreeSet<&'static str>,
    /// The values that were given for scoped parameters, and for keys of a Nav2 file that have no
    /// effect here.
    scoped_values: BTreeMap<String, Value>,
    /// The sources that a Nav2 file lists, such as `obstacle_layer.scan`. They have Nav2's
    /// defaults.
    nav2_sources: BTreeSet<String>,
    /// The layers that `groups` and `scoped_values` declare. They are parsed after each change.
    parsed: Arc<ParsedLayers>,
}

impl Default for Params {
    fn default() -> Self {
        let groups = Groups::default();
        let scoped_values = BTreeMap::new();
        let nav2_sources = BTreeSet::new();
        Self {
            parsed: Arc::new(parse_layers(&groups, &scoped_values, &nav2_sources)),
            nav2_sources,
            groups,
            given_margins: BTreeSet::new(),
            scoped_values,
        }
    }
}

impl Params {
    /// Sets one parameter. An integer is accepted for a real number. A name with a dot, such as
    /// `camera.topic`, exists once its source, layer or planner id has been listed.
    ///
    /// # Errors
    /// If the name is unknown or the value is not allowed. The old value then stays.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ParamError> {
        let mut new = self.clone();
        new.assign(name, value.into())?;
        match new.check_steering() {
            // A program may set `motion_model` first, and the turning radius next. Every plan fails
            // with `bad_settings` until it has done so.
            Err(ParamError::Unfit { name: unfit, .. })
                if unfit == "minimum_turning_radius" && !name.ends_with(unfit) => {}
            result => result?,
        }
        *self = new;
        Ok(())
    }

    /// The value of one parameter, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<Value> {
        if let Some(spec) = ParamSpec::named(self.canonical_name(name)) {
            return Some((spec.get)(&self.groups));
        }
        match self.parsed.scoped_params.get(name) {
            Some(param) => Some(param.value.clone()),
            None => self.scoped_values.get(name).cloned(),
        }
    }

    /// Checks that the motion model of each planner id can plan for the robot. When several values
    /// are set together, this is called once after the last.
    pub(crate) fn check_steering(&self) -> Result<(), ParamError> {
        for (_, config) in &self.layer_config().planner_configs {
            config.steering.check(self.robot_shape())?;
        }
        self.planner().steering.check(self.robot_shape())
    }

    /// Sets one parameter without checking that it suits the others.
    pub(crate) fn assign(&mut self, name: &str, value: Value) -> Result<(), ParamError> {
        let name = self.canonical_name(name);
        match ParamSpec::named(name) {
            Some(spec) => self.assign_flat(spec, value),
            None if self.get(name).is_some() => self.assign_scoped(name, value),
            None => Err(self.unknown_name_error(name)),
        }
    }

    fn assign_flat(&mut self, spec: &ParamSpec, value: Value) -> Result<(), ParamError> {
        if !spec.rule.allows(&value) || (spec.set)(&mut self.groups, &value).is_none() {
            return Err(ParamError::Invalid {
                name: spec.name.into(),
                allowed: spec.rule.to_string(),
                value,
            });
        }
        if GROWING_PARAMETERS.contains(&spec.name) {
            self.given_margins.insert(spec.name);
        }
        self.groups.grow_defaults(&self.given_margins);
        self.parse_layers();
        Ok(())
    }

    fn assign_scoped(&mut self, name: &str, value: Value) -> Result<(), ParamError> {
        let mut new = self.clone();
        new.store_scoped([(name.into(), value)]);
        if let Some(error) = new.scoped_value_error(name) {
            return Err(error);
        }
        *self = new;
        Ok(())
    }

    /// Stores scoped values without checking them. For a value that is not allowed, the default is
    /// used, and `scoped_value_error` tells why.
    pub(crate) fn store_scoped(&mut self, values: impl IntoIterator<Item = (String, Value)>) {
        self.scoped_values.extend(values);
        self.parse_layers();
    }

    /// Records the full names of the sources that a Nav2 file lists.
    pub(crate) fn set_nav2_sources(&mut self, names: BTreeSet<String>) {
        self.nav2_sources = names;
        self.parse_layers();
    }

    fn parse_layers(&mut self) {
        self.parsed = Arc::new(parse_layers(
            &self.groups,
            &self.scoped_values,
            &self.nav2_sources,
        ));
    }

    /// The error for a scoped parameter whose stored value is not allowed.
    pub(crate) fn scoped_value_error(&self, name: &str) -> Option<ParamError> {
        let param = self.parsed.scoped_params.get(name)?;
        Some(ParamError::Invalid {
            name: name.into(),
            allowed: param.rule.to_string(),
            value: param.refused_value.clone()?,
        })
    }

    /// The error for a name that does not exist. It suggests the name that was probably meant.
    pub(crate) fn unknown_name_error(&self, name: &str) -> ParamError {
        let nearest = match name.rsplit_once('.') {
            Some((scope, key)) => suggest_scoped_name(&self.parsed, scope, key),
            None => ParamSpec::most_similar_name(name),
        };
        ParamError::Unknown {
            name: name.into(),
            nearest: nearest.into(),
        }
    }

    /// Turns a name such as `inflation_layer.inflation_radius` into the flat name that it stands
    /// for. Any other name is returned as it is.
    pub(crate) fn canonical_name<'a>(&self, name: &'a str) -> &'a str {
        if let Some((layer, key)) = name.rsplit_once('.')
            && INFLATION_KEYS.contains(&key)
            && self
                .parsed
                .inflation_layers()
                .any(|listed| listed.name == layer)
        {
            return key;
        }
        name
    }

    /// `None` for a name that is unknown, or that is stored but has no effect.
    pub(crate) fn rule_of(&self, name: &str) -> Option<(Rule, Usage)> {
        if let Some(spec) = ParamSpec::named(self.canonical_name(name)) {
            return Some((spec.rule, spec.usage));
        }
        let param = self.parsed.scoped_params.get(name)?;
        Some((param.rule, param.usage))
    }

    /// The result of parsing the layers. Most callers need only its `layer_config`.
    pub(crate) fn parsed_layers(&self) -> &ParsedLayers {
        &self.parsed
    }

    pub(crate) fn layer_config(&self) -> &LayerConfig {
        &self.parsed.layer_config
    }

    /// The cost settings, with an `inflation_radius` of 0 if the inflation layer is disabled. The
    /// robot's inscribed radius is kept clear of obstacles in any case.
    pub(crate) fn effective_costs(&self) -> CostSettings {
        let mut costs = self.groups.costs.clone();
        if self.layer_config().inflation_is_off {
            costs.inflation_radius = 0.0;
        }
        costs
    }
}

/// Saving and restoring, for incidents.
impl Params {
    pub(crate) fn to_saved(&self) -> SavedParams {
        let mut values = self.scoped_values.clone();
        for spec in super::table::TABLE {
            values.insert(spec.name.into(), (spec.get)(&self.groups));
        }
        let growing = GROWING_PARAMETERS
            .into_iter()
            .filter(|name| !self.given_margins.contains(name));
        SavedParams {
            values,
            growing: growing.map(String::from).collect(),
            nav2_sources: self.nav2_sources.clone(),
        }
    }

    /// A parameter that has no saved value gets its default.
    pub(crate) fn from_saved(saved: SavedParams) -> Result<Self, ParamError> {
        let mut params = Self::default();
        let mut scoped_values = Vec::new();
        for (name, value) in saved.values {
            match ParamSpec::named(&name) {
                Some(_) if saved.growing.contains(&name) => {}
                Some(spec) => params.assign_flat(spec, value)?,
                None => scoped_values.push((name, value)),
            }
        }
        params.store_scoped(scoped_values);
        params.set_nav2_sources(saved.nav2_sources);
        Ok(params)
    }
}

/// The names for the `list_parameters` service.
#[cfg(feature = "ros")]
impl Params {
    /// The names on the planner's own node. While no scoped value has been given, only the flat
    /// names are listed, so that `ros2 param dump` stays short.
    pub(crate) fn planner_node_names(&self) -> Vec<String> {
        let table = super::table::TABLE.iter();
        let mut names: Vec<String> = table.map(|spec| spec.name.into()).collect();
        if !self.scoped_values.is_empty() {
            names.extend(self.scoped_names());
        }
        names
    }

    /// The names that Nav2 has on the node of the global costmap.
    pub(crate) fn costmap_node_names(&self) -> Vec<String> {
        let planner_configs = &self.layer_config().planner_configs;
        let is_under_planner_id = |name: &str| {
            let scope = name.split('.').next();
            planner_configs.iter().any(|(id, _)| scope == Some(id))
        };
        let flat = super::table::TABLE
            .iter()
            .filter(|spec| spec.is_on_costmap_node())
            .map(|spec| spec.name.to_string());
        let scoped = self
            .scoped_names()
            .filter(|name| !is_under_planner_id(name));
        flat.chain(scoped).collect()
    }

    /// Every scoped name, in alphabetical order.
    fn scoped_names(&self) -> impl Iterator<Item = String> {
        let mut names = BTreeSet::new();
        names.extend(self.parsed.scoped_params.keys().cloned());
        names.extend(self.scoped_values.keys().cloned());
        for layer in self.parsed.inflation_layers() {
            names.extend(INFLATION_KEYS.map(|key| format!("{}.{key}", layer.name)));
        }
        names.into_iter()
    }
}

/// The groups of parameters. A function that reads one group takes that group, not all of them.
impl Params {
    /// The robot's radius, footprint and padding.
    pub(crate) fn robot_shape(&self) -> &RobotShape {
        &self.groups.robot_shape
    }

    /// How occupancy becomes costs. See also `effective_costs`.
    pub(crate) fn costs(&self) -> &CostSettings {
        &self.groups.costs
    }

    /// The settings of a plan that names no planner id.
    pub(crate) fn planner(&self) -> &PlannerConfig {
        &self.groups.planner
    }

    /// The size of the landmark tables.
    pub(crate) fn landmarks(&self) -> &LandmarkSettings {
        &self.groups.landmarks
    }

    /// When a path is kept, and when a goal is reached.
    pub(crate) fn navigation(&self) -> &NavigationSettings {
        &self.groups.navigation
    }

    /// The names of TF frames, and how long to wait for them.
    pub(crate) fn frames(&self) -> &FrameSettings {
        &self.groups.frames
    }

    /// The default limits of sensors, and the lifetime of their marks.
    pub(crate) fn sensors(&self) -> &SensorSettings {
        &self.groups.sensors
    }

    /// What the costmap covers.
    pub(crate) fn area(&self) -> &AreaSettings {
        &self.groups.area
    }

    /// The node's files and topics, and its place in Nav2.
    pub(crate) fn node(&self) -> &NodeSettings {
        &self.groups.node
    }
}
