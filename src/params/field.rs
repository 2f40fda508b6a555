//! The Rust types that parameters are stored as, and their conversion from and to a `Value`.

use std::fmt;

use super::footprint::Footprint;
use super::rule::Rule;
use super::value::Value;

/// A type that a field of `Params` can have.
pub(super) trait Field: Sized {
    /// `None` if the value cannot be converted to this type.
    fn from_value(value: &Value) -> Option<Self>;
    fn to_value(&self) -> Value;
}

impl Field for bool {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Bool(value) = value {
            Some(*value)
        } else {
            None
        }
    }

    fn to_value(&self) -> Value {
        Value::Bool(*self)
    }
}

impl Field for f64 {
    fn from_value(value: &Value) -> Option<Self> {
        match *value {
            Value::Float(value) => Some(value),
            Value::Integer(value) => Some(value as f64),
            _ => None,
        }
    }

    fn to_value(&self) -> Value {
        Value::Float(*self)
    }
}

impl Field for usize {
    fn from_value(value: &Value) -> Option<Self> {
        f64::from_value(value)
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as usize)
    }

    fn to_value(&self) -> Value {
        Value::Integer(*self as i64)
    }
}

impl Field for i64 {
    fn from_value(value: &Value) -> Option<Self> {
        f64::from_value(value)
            .filter(|number| number.fract() == 0.0)
            .map(|number| number as i64)
    }

    fn to_value(&self) -> Value {
        Value::Integer(*self)
    }
}

impl Field for String {
    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Text(text) = value {
            Some(text.clone())
        } else {
            None
        }
    }

    fn to_value(&self) -> Value {
        Value::Text(self.clone())
    }
}

/// The names in a list, or in a text that has spaces between them. Any other value has none.
pub(crate) fn names_in(value: &Value) -> Vec<String> {
    Vec::from_value(value).unwrap_or_default()
}

impl Field for Vec<String> {
    fn from_value(value: &Value) -> Option<Self> {
        // ROS cannot express an empty list, so `[""]` and `""` stand for it.
        let names = match value {
            Value::List(names) => names.as_slice(),
            Value::Text(names) => std::slice::from_ref(names),
            _ => return None,
        };
        Some(
            names
                .iter()
                .flat_map(|names| names.split_whitespace())
                .map(String::from)
                .collect(),
        )
    }

    fn to_value(&self) -> Value {
        Value::List(self.clone())
    }
}

/// A list of names that is empty by default. When it is empty it is reported as `""`, because a
/// ROS parameter file cannot hold an empty list.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct NameList(pub Vec<String>);

impl Field for NameList {
    fn from_value(value: &Value) -> Option<Self> {
        Vec::from_value(value).map(Self)
    }

    fn to_value(&self) -> Value {
        if self.0.is_empty() {
            "".into()
        } else {
            self.0.to_value()
        }
    }
}

impl Field for Footprint {
    fn from_value(value: &Value) -> Option<Self> {
        Self::parse(&String::from_value(value)?)
    }

    fn to_value(&self) -> Value {
        Value::Text(self.to_string())
    }
}

/// Defines an enum whose variants are set by their names, in upper or lower case.
macro_rules! choice {
    ($type:ident { $($variant:ident = $name:literal),* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $type {
            $($variant),*
        }

        impl $type {
            pub const RULE: Rule = Rule::Choice(&[$($name),*]);
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name),* })
            }
        }

        impl Field for $type {
            fn from_value(value: &Value) -> Option<Self> {
                let name = String::from_value(value)?.to_lowercase();
                [$(Self::$variant),*].into_iter().find(|kind| kind.to_string() == name)
            }

            fn to_value(&self) -> Value {
                Value::Text(self.to_string())
            }
        }
    };
}

choice!(Heuristic { Euclidean = "euclidean", Octile = "octile", Manhattan = "manhattan" });
choice!(MotionModel { Round = "round", Differential = "differential", Omni = "omni", Ackermann = "ackermann" });
choice!(HeadingMode { Default = "default", Bidirectional = "bidirectional", AllDirection = "all_direction" });
