//! Setting and getting parameters by name.

use super::table::{Params, Spec, TABLE};
use super::value::{Heuristic, Value};

/// Why a parameter was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParamError {
    /// No parameter has this name.
    #[error("there is no parameter {name:?}; the nearest name is \"{nearest}\"")]
    #[non_exhaustive]
    Unknown {
        /// The name that was given.
        name: String,
        /// The real name that is most like it.
        nearest: &'static str,
    },
    /// The value has the wrong type or is out of range.
    #[error("{name} must be {allowed}, not {value}")]
    #[non_exhaustive]
    Invalid {
        /// The parameter.
        name: &'static str,
        /// What it accepts, in words.
        allowed: String,
        /// What was given.
        value: Value,
    },
}

impl Spec {
    pub fn named(name: &str) -> Result<&'static Self, ParamError> {
        TABLE.iter().find(|spec| spec.name == name).ok_or_else(|| {
            let likeness = |spec: &&Self| (strsim::sorensen_dice(name, spec.name) * 1e6) as u32;
            let nearest = TABLE.iter().max_by_key(likeness).map_or("", |spec| spec.name);
            ParamError::Unknown { name: name.into(), nearest }
        })
    }
}

impl Params {
    /// Sets one parameter. A whole number will do for a real one.
    ///
    /// # Errors
    /// If the name is unknown or the value is not allowed. The old value then stays.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<(), ParamError> {
        let (spec, value) = (Spec::named(name)?, value.into());
        if spec.rule.allows(&value) && (spec.set)(self, &value).is_some() {
            return Ok(());
        }
        Err(ParamError::Invalid { name: spec.name, allowed: spec.rule.to_string(), value })
    }

    /// The value of one parameter, if there is one of that name.
    pub fn get(&self, name: &str) -> Option<Value> {
        Spec::named(name).ok().map(|spec| (spec.get)(self))
    }

    /// What is allowed but probably not meant.
    pub(crate) fn warning(&self) -> Option<&'static str> {
        if self.profile.search.heuristic == Heuristic::Manhattan && self.profile.travel.connectivity == 8 {
            Some(
                "the manhattan heuristic overestimates with 8 neighbours, so paths may not be \
                 optimal; use euclidean or octile, or set connectivity to 4",
            )
        } else if self.body.is_off_centre() {
            Some("footprint does not contain the robot's origin, so it has no true inscribed circle")
        } else {
            None
        }
    }
}
