//! The rules for parameters: which values they accept, and when they can be set.

use std::fmt;

use super::field::Field;
use super::plugin::class_name;
use super::value::Value;

/// When a parameter can be set, and what happens if its value is refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Usage {
    /// Whether a running node accepts a new value.
    pub live: bool,
    /// Whether the robot could hit something if the default were used in place of a refused value.
    pub affects_safety: bool,
}

impl Usage {
    pub(super) const fn for_safety(self) -> Self {
        Self {
            affects_safety: true,
            ..self
        }
    }
}

/// The parameter can be set at any time.
pub(super) const LIVE: Usage = Usage {
    live: true,
    affects_safety: false,
};
/// The parameter can be set only when the node starts.
pub(super) const START_ONLY: Usage = Usage {
    live: false,
    affects_safety: false,
};

/// The values that a parameter accepts. Ranges include both of their ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    Bool,
    Number(f64, f64),
    Integer(i64, i64),
    /// One of two integers.
    Either(i64, i64),
    /// One of these words, in upper or lower case.
    Choice(&'static [&'static str]),
    /// One of these class names. A package may be written in front of it.
    Class(&'static [&'static str]),
    Polygon,
    Text,
    /// A text that is not empty, such as a topic or a frame.
    Name,
    Names,
}

impl Rule {
    /// Converts a value from a file to the parameter's type if that is possible. For example, the
    /// text `"0.3"` becomes a number. Any other value is returned as it is.
    pub fn coerce(self, value: &Value) -> Value {
        let converted = match (self, value) {
            (Self::Bool, Value::Text(text)) => parse_bool(text).map(Value::Bool),
            (Self::Number(..) | Self::Integer(..) | Self::Either(..), Value::Text(text)) => {
                text.trim().parse().ok().map(Value::Float)
            }
            (
                Self::Text | Self::Name | Self::Names,
                Value::Bool(_) | Value::Integer(_) | Value::Float(_),
            ) => Some(Value::Text(value.to_string())),
            _ => None,
        };
        converted.unwrap_or_else(|| value.clone())
    }

    /// If `value` is a number outside the allowed range, returns the nearer end of that range.
    pub fn nearest_limit(self, value: &Value) -> Option<f64> {
        let (min, max) = match self {
            Self::Number(min, max) => (min, max),
            Self::Integer(min, max) => (min as f64, max as f64),
            _ => return None,
        };
        let number = f64::from_value(value)?;
        (number < min || number > max).then(|| number.clamp(min, max))
    }

    /// Checks a value's range. Its type is checked when it is converted to the parameter's `Field`.
    pub(super) fn allows(self, value: &Value) -> bool {
        let number = f64::from_value(value).unwrap_or(f64::NAN);
        match (self, value) {
            (Self::Number(min, max), _) => (min..=max).contains(&number),
            (Self::Integer(min, max), _) => (min as f64..=max as f64).contains(&number),
            (Self::Either(a, b), _) => [a as f64, b as f64].contains(&number),
            (Self::Name, Value::Text(text)) if text.trim_matches('/').is_empty() => false,
            (Self::Class(names), Value::Text(text)) => names.contains(&class_name(text)),
            // ROS would cut a string off at a NUL character.
            (_, Value::Text(text)) => !text.contains('\0'),
            (_, Value::List(texts)) => !texts.iter().any(|text| text.contains('\0')),
            _ => true,
        }
    }
}

/// Reads a boolean as ROS does. It uses YAML 1.1, which has several words for true and false.
pub(crate) fn parse_bool(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" => Some(false),
        _ => None,
    }
}

/// The text completes the sentence "the parameter must be ...".
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(f, "true or false"),
            Self::Number(min, max) => write!(f, "a number from {min} to {max}"),
            Self::Integer(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Either(a, b) => write!(f, "{a} or {b}"),
            Self::Choice(names) => {
                let last = names.len() - 1;
                write!(f, "{} or {}", names[..last].join(", "), names[last])
            }
            Self::Class(names) => write!(f, "one of {}", names.join(", ")),
            Self::Polygon => write!(
                f,
                "\"[]\", or three or more points \"[[x, y], ...]\" within 10 m"
            ),
            Self::Text => write!(f, "a string"),
            Self::Name => write!(f, "a name"),
            Self::Names => write!(f, "a list of names"),
        }
    }
}
