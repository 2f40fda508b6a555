//! All the parameters together, set and got by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::error::ParamError;
use super::layer_config::LayerConfig;
use super::layer_parser::{Declared, declare};
use super::table::{
    AreaSettings, CostSettings, FrameSettings, Groups, LandmarkSettings, NavigationSettings,
    NodeSettings, ParamSpec, PlannerConfig, RobotShape, SensorSettings, TABLE,
};
use super::value::{Heuristic, Rule, Usage, Value};

/// Every setting of the planner, by the names in `docs/parameters.md` and `docs/sensors.md`.
#[derive(Clone, Debug, PartialEq)]
pub struct Params {
    groups: Groups,
    /// The values that were given for names with a dot, and those of a Nav2 file that nothing reads.
    given: BTreeMap<String, Value>,
    pub(crate) declared: Arc<Declared>,
}

impl Default for Params {
    fn default() -> Self {
        let (groups, given) = (Groups::default(), BTreeMap::new());
        Self {
            declared: Arc::new(declare(&groups, &given)),
            groups,
            given,
        }
    }
}

impl ParamSpec {
    pub fn named(name: &str) -> Result<&'static Self, ParamError> {
        TABLE.iter().find(|spec| spec.name == name).ok_or_else(|| {
            let likeness = |spec: &&Self| (strsim::sorensen_dice(name, spec.name) * 1e6) as u32;
            let nearest = TABLE
                .iter()
                .max_by_key(likeness)
                .map_or("", |spec| spec.name);
            ParamError::Unknown {
                name: name.into(),
                nearest: nearest.into(),
            }
        })
    }
}

impl Params {
    /// Sets one parameter. A whole number will do for a real one. A name with a dot, such as
    /// `camera.topic`, exists once its source, layer or planner id has been listed.
    ///
    /// # Errors
    /// If the name is unknown or the value is not allowed. The old value then stays.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ParamError> {
        let mut new = self.clone();
        new.assign(name, value.into())?;
        new.check_steering()?;
        *self = new;
        Ok(())
    }

    /// Whether each planner id's motion model can plan for the robot. Several values that are set
    /// together need to agree only in the end.
    pub(crate) fn check_steering(&self) -> Result<(), ParamError> {
        let planner_configs = self
            .layer_config()
            .planner_configs
            .iter()
            .map(|(_, config)| config);
        planner_configs
            .chain([&self.groups.config])
            .try_for_each(|config| config.steering.check(&self.groups.robot_shape))
    }

    /// Sets one parameter, with no regard to the others.
    pub(crate) fn assign(&mut self, name: &str, value: Value) -> Result<(), ParamError> {
        let name = self.own_name(name);
        match ParamSpec::named(name) {
            Ok(spec)
                if spec.rule.allows(&value) && (spec.set)(&mut self.groups, &value).is_some() =>
            {
                self.set_scoped([])
            }
            Ok(spec) => {
                return Err(ParamError::Invalid {
                    name: spec.name.into(),
                    allowed: spec.rule.to_string(),
                    value,
                });
            }
            Err(unknown) if self.get(name).is_none() => {
                return Err(self.nearest_scoped(name).unwrap_or(unknown));
            }
            Err(_) => {
                let mut new = self.clone();
                new.set_scoped([(name.into(), value)]);
                new.refusal_of(name).map_or(Ok(()), Err)?;
                *self = new;
            }
        }
        Ok(())
    }

    /// The value of one parameter, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<Value> {
        let groups = TABLE
            .iter()
            .find(|spec| spec.name == self.own_name(name))
            .map(|spec| (spec.get)(&self.groups));
        groups.or_else(|| {
            self.declared
                .read
                .get(name)
                .map(|read| &read.value)
                .or(self.given.get(name))
                .cloned()
        })
    }

    /// Stores values unchecked. One that is not allowed leaves the default in force.
    pub(crate) fn set_scoped(&mut self, values: impl IntoIterator<Item = (String, Value)>) {
        self.given.extend(values);
        self.declared = Arc::new(declare(&self.groups, &self.given));
    }

    /// Why the value that is stored under a name with a dot is not in force.
    pub(crate) fn refusal_of(&self, name: &str) -> Option<ParamError> {
        let read = self.declared.read.get(name)?;
        let value = read.refused.clone()?;
        Some(ParamError::Invalid {
            name: name.into(),
            allowed: read.rule.to_string(),
            value,
        })
    }

    pub(crate) fn nearest_scoped(&self, name: &str) -> Option<ParamError> {
        let known = self.declared.read.keys().filter(|_| name.contains('.'));
        let nearest = known
            .min_by_key(|known| strsim::damerau_levenshtein(name, known))?
            .clone();
        Some(ParamError::Unknown {
            name: name.into(),
            nearest,
        })
    }

    /// An inflation layer's parameters are the flat ones.
    pub(crate) fn own_name<'a>(&self, name: &'a str) -> &'a str {
        match name.split_once('.') {
            Some((layer, key))
                if INFLATION_KEYS.contains(&key)
                    && self.declared.inflation_layers.iter().any(|l| l == layer) =>
            {
                key
            }
            _ => name,
        }
    }

    /// Nothing for a name that is unknown, or that nothing reads.
    pub(crate) fn rule_of(&self, name: &str) -> Option<(Rule, Usage)> {
        let groups = TABLE
            .iter()
            .find(|spec| spec.name == self.own_name(name))
            .map(|spec| (spec.rule, spec.usage));
        groups.or_else(|| {
            self.declared
                .read
                .get(name)
                .map(|read| (read.rule, read.usage))
        })
    }

    /// The names that the planner's node lists, or those of the costmap's, as Nav2 divides them.
    #[cfg(feature = "ros")]
    pub(crate) fn names(&self, of_costmap: bool) -> Vec<String> {
        let is_of_planner = |name: &str| {
            self.layer_config()
                .planner_configs
                .iter()
                .any(|(id, _)| name.split('.').next() == Some(id))
        };
        let layers = self.declared.inflation_layers.iter();
        let inflation = layers.flat_map(|layer| INFLATION_KEYS.map(|key| format!("{layer}.{key}")));
        let scoped: std::collections::BTreeSet<_> = self
            .declared
            .read
            .keys()
            .chain(self.given.keys())
            .cloned()
            .chain(inflation)
            .collect();
        let groups = TABLE
            .iter()
            .filter(|spec| !of_costmap || spec.is_of_costmap())
            .map(|spec| spec.name.to_string());
        // With only the flat ones in use, the planner's list stays as short as its example file.
        let is_listed = |name: &String| {
            if of_costmap {
                !is_of_planner(name)
            } else {
                !self.given.is_empty()
            }
        };
        groups.chain(scoped.into_iter().filter(is_listed)).collect()
    }

    pub(crate) fn layer_config(&self) -> &LayerConfig {
        &self.declared.layer_config
    }

    /// With the inflation layer's `enabled` taken in. The robot's own radius is kept clear regardless.
    pub(crate) fn cost_settings(&self) -> CostSettings {
        let inflation_radius = if self.layer_config().inflation_is_off {
            0.0
        } else {
            self.groups.costs.inflation_radius
        };
        CostSettings {
            inflation_radius,
            ..self.groups.costs.clone()
        }
    }

    /// What is allowed but probably not meant.
    pub(crate) fn warning(&self) -> Option<&'static str> {
        if self.groups.config.search.heuristic == Heuristic::Manhattan
            && self.groups.config.travel.connectivity == 8
        {
            Some(
                "the manhattan heuristic overestimates with 8 neighbours, so paths may not be \
                 optimal; use euclidean or octile, or set connectivity to 4",
            )
        } else if self.groups.config.steering.motion_model != super::value::MotionModel::Round {
            None
        } else if self.groups.config.steering.minimum_turning_radius
            > Self::default()
                .groups
                .config
                .steering
                .minimum_turning_radius
        {
            Some(
                "minimum_turning_radius has no effect on a round robot; set motion_model to ackermann",
            )
        } else if self.groups.robot_shape.is_off_centre() {
            Some(
                "footprint does not contain the robot's origin, so it has no true inscribed circle",
            )
        } else if self.groups.robot_shape.is_far_from_round() {
            Some(
                "footprint is far from round, but only its inscribed circle is planned for, so its corners \
                 may hit things; set motion_model to differential, omni or ackermann",
            )
        } else {
            None
        }
    }
}

/// The groups of parameters. A function that reads one group takes that group, not all of them.
impl Params {
    /// The robot's radius, footprint and padding.
    pub(crate) fn robot_shape(&self) -> &RobotShape {
        &self.groups.robot_shape
    }

    /// How occupancy becomes costs. See also `cost_settings`.
    pub(crate) fn costs(&self) -> &CostSettings {
        &self.groups.costs
    }

    /// The settings of a plan that names no planner id.
    pub(crate) fn planner(&self) -> &PlannerConfig {
        &self.groups.config
    }

    /// The size of the landmark tables.
    pub(crate) fn landmarks(&self) -> &LandmarkSettings {
        &self.groups.tables
    }

    /// When a path is kept, and when a goal is reached.
    pub(crate) fn navigation(&self) -> &NavigationSettings {
        &self.groups.pursuit
    }

    /// The names of TF frames, and how long to wait for them.
    pub(crate) fn frames(&self) -> &FrameSettings {
        &self.groups.frames
    }

    /// The default limits of sensors, and the lifetime of their marks.
    pub(crate) fn sensors(&self) -> &SensorSettings {
        &self.groups.sensing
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

pub(crate) const INFLATION_KEYS: [&str; 4] = [
    "inflation_radius",
    "cost_scaling_factor",
    "inflate_unknown",
    "inflate_around_unknown",
];
