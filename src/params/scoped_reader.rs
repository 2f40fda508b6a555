//! Reads the parameters whose names have a dot, such as `camera.topic`.
//!
//! Which of these exist depends on what the others declare. So each is defined where it is read,
//! and the reading leaves a list of them all.

use std::collections::BTreeMap;

use super::layer_config::Interval;
use super::value::{Field, LIVE, Rule, Usage, Value};

/// A parameter that was read.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scoped {
    pub rule: Rule,
    pub usage: Usage,
    /// The one in force.
    pub value: Value,
    /// What was given in its place, if that is not allowed.
    pub refused: Option<Value>,
}

pub(super) struct Scope<'a> {
    pub name: &'a str,
    pub given: &'a BTreeMap<String, Value>,
    pub read: &'a mut BTreeMap<String, Scoped>,
}

impl Scope<'_> {
    pub fn value(
        &mut self,
        key: &str,
        rule: Rule,
        usage: Usage,
        default: Value,
        fits: impl Fn(&Value) -> bool,
    ) -> Value {
        let name = format!("{}.{key}", self.name);
        let given = self.given.get(&name).map(|value| rule.coerce(value));
        let (value, refused) = match given {
            Some(value) if rule.allows(&value) && fits(&value) => (value, None),
            refused => (default, refused),
        };
        self.read.insert(
            name,
            Scoped {
                rule,
                usage,
                value: value.clone(),
                refused,
            },
        );
        value
    }

    pub fn get<T: Field>(&mut self, key: &str, rule: Rule, usage: Usage, default: T) -> T {
        let value = self.value(key, rule, usage, default.to_value(), |value| {
            T::from_value(value).is_some()
        });
        let typed = T::from_value(&value).unwrap_or(default);
        // A whole number that was given for a real one is listed as a real one.
        self.read
            .entry(format!("{}.{key}", self.name))
            .and_modify(|read| read.value = typed.to_value());
        typed
    }

    pub fn flag(&mut self, key: &str, default: bool) -> bool {
        self.get(key, Rule::Flag, LIVE.for_safety(), default)
    }

    pub fn number(&mut self, key: &str, default: f64, Interval { min, max }: Interval) -> f64 {
        self.get(key, Rule::Between(min, max), LIVE.for_safety(), default)
    }

    pub fn whole(&mut self, key: &str, default: i64, [min, max]: [i64; 2]) -> i64 {
        self.get(key, Rule::Whole(min, max), LIVE.for_safety(), default)
    }

    /// Names, topics and types are fixed at the start.
    pub fn text(&mut self, key: &str, rule: Rule, default: &str) -> String {
        self.get(
            key,
            rule,
            super::value::FIXED.for_safety(),
            default.to_string(),
        )
    }
}
