//! Reads the scoped parameters, which are those with a dot in their name, such as `camera.topic`.
//!
//! Which scoped parameters exist depends on the values of others, so they cannot be listed in a
//! table. Instead, the layer parser gives the rule and the default of each one as it reads it. The
//! reader records them, and that record is the list of the scoped parameters that exist.

use std::collections::BTreeMap;

use super::field::{Field, names_in};
use super::layer_config::Interval;
use super::rule::{LIVE, Rule, START_ONLY, Usage};
use super::value::Value;

/// A scoped parameter that exists.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ScopedParam {
    pub rule: Rule,
    pub usage: Usage,
    /// The value that is used. It is the default if none was given, or the given one was refused.
    pub value: Value,
    /// The value that was given, if it is not allowed.
    pub refused_value: Option<Value>,
}

/// Reads the parameters of one source, layer or planner id.
pub(super) struct ScopedReader<'a> {
    /// The part of their names before the last dot.
    pub scope: &'a str,
    pub given: &'a BTreeMap<String, Value>,
    pub record: &'a mut BTreeMap<String, ScopedParam>,
}

impl ScopedReader<'_> {
    /// Reads one parameter. `normalise` returns a given value in the form in which it is reported,
    /// or `None` if it has the wrong type.
    pub fn value(
        &mut self,
        key: &str,
        rule: Rule,
        usage: Usage,
        default: Value,
        normalise: impl Fn(&Value) -> Option<Value>,
    ) -> Value {
        let name = format!("{}.{key}", self.scope);
        let mut param = ScopedParam {
            rule,
            usage,
            value: default,
            refused_value: None,
        };
        if let Some(given) = self.given.get(&name) {
            let given = rule.coerce(given);
            match normalise(&given) {
                Some(value) if rule.allows(&given) => param.value = value,
                _ => param.refused_value = Some(given),
            }
        }
        let value = param.value.clone();
        self.record.insert(name, param);
        value
    }

    pub fn is_given(&self, key: &str) -> bool {
        self.given.contains_key(&format!("{}.{key}", self.scope))
    }

    pub fn typed<T: Field>(&mut self, key: &str, rule: Rule, usage: Usage, default: T) -> T {
        let normalise = |value: &Value| T::from_value(value).map(|typed| typed.to_value());
        let value = self.value(key, rule, usage, default.to_value(), normalise);
        T::from_value(&value).unwrap_or(default)
    }

    pub fn bool(&mut self, key: &str, default: bool) -> bool {
        self.typed(key, Rule::Bool, LIVE.for_safety(), default)
    }

    pub fn number(&mut self, key: &str, default: f64, allowed: Interval) -> f64 {
        let rule = Rule::Number(allowed.min, allowed.max);
        self.typed(key, rule, LIVE.for_safety(), default)
    }

    pub fn integer(&mut self, key: &str, default: i64, min: i64, max: i64) -> i64 {
        self.typed(key, Rule::Integer(min, max), LIVE.for_safety(), default)
    }

    /// Reads an integer from 0 to `max`.
    pub fn count(&mut self, key: &str, default: usize, max: usize) -> usize {
        self.integer(key, default as i64, 0, max as i64) as usize
    }

    /// Reads a name, a topic or a class. These can be set only when the node starts.
    pub fn text(&mut self, key: &str, rule: Rule, default: &str) -> String {
        self.typed(key, rule, START_ONLY.for_safety(), default.to_string())
    }

    /// Reads a list of names.
    pub fn names(&mut self, key: &str) -> Vec<String> {
        self.typed(key, Rule::Names, START_ONLY.for_safety(), Vec::new())
    }

    /// Reads a list of names that Nav2 reports as one string, with spaces between them.
    pub fn names_in_one_string(&mut self, key: &str) -> Vec<String> {
        let normalise = |value: &Value| Some(Value::Text(Vec::from_value(value)?.join(" ")));
        let value = self.value(
            key,
            Rule::Names,
            START_ONLY.for_safety(),
            "".into(),
            normalise,
        );
        names_in(&value)
    }
}
