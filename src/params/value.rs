//! Parameter values, and the rules that they must meet.

use std::fmt;

use super::footprint::Footprint;

/// A parameter's value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// True or false.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
    /// A string.
    Text(String),
    /// A list of strings.
    List(Vec<String>),
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Bool, i32 => Integer, f64 => Float, &str => Text, Vec<String> => List);

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => write!(f, "{value:?}"),
            Self::List(value) => write!(f, "{value:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Usage {
    /// Whether a running node accepts a new value.
    pub live: bool,
    /// Whether the default, in place of a refused value, could lead the robot into something.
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

pub(super) const LIVE: Usage = Usage {
    live: true,
    affects_safety: false,
};
pub(super) const FIXED: Usage = Usage {
    live: false,
    affects_safety: false,
};

/// What a parameter accepts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rule {
    Flag,
    Between(f64, f64),
    Whole(i64, i64),
    Either(i64, i64),
    Choice(&'static [&'static str]),
    /// One of these classes, whatever package is written before it.
    OneOf(&'static [&'static str]),
    Polygon,
    Text,
    Name,
    Names,
}

impl Rule {
    /// Reads a value from a file as the type that the parameter has, where it can be that.
    pub fn coerce(self, value: &Value) -> Value {
        match (self, value) {
            (Self::Flag, Value::Text(text)) => parse_flag(text).map(Value::Bool),
            (Self::Between(..) | Self::Whole(..) | Self::Either(..), Value::Text(text)) => {
                text.trim().parse().ok().map(Value::Float)
            }
            (
                Self::Text | Self::Name | Self::Names,
                Value::Bool(_) | Value::Integer(_) | Value::Float(_),
            ) => Some(Value::Text(value.to_string())),
            _ => None,
        }
        .unwrap_or_else(|| value.clone())
    }

    /// The nearest number that is allowed, if the value is a number past the range.
    pub fn nearest_to(self, value: &Value) -> Option<f64> {
        let (min, max) = match self {
            Self::Between(min, max) => (min, max),
            Self::Whole(min, max) => (min as f64, max as f64),
            _ => return None,
        };
        f64::from_value(value)
            .filter(|&number| number < min || number > max)
            .map(|number| number.clamp(min, max))
    }

    /// Checks the range. The field's own type checks the rest.
    pub(super) fn allows(self, value: &Value) -> bool {
        let number = f64::from_value(value).unwrap_or(f64::NAN);
        match (self, value) {
            (Self::Between(min, max), _) => (min..=max).contains(&number),
            (Self::Whole(min, max), _) => (min as f64..=max as f64).contains(&number),
            (Self::Either(a, b), _) => [a as f64, b as f64].contains(&number),
            (Self::Name, Value::Text(text)) if text.trim_matches('/').is_empty() => false,
            (Self::OneOf(names), Value::Text(text)) => text
                .rsplit(['/', ':'])
                .next()
                .is_some_and(|class| names.contains(&class)),
            // ROS strings end at a NUL.
            (_, Value::Text(text)) => !text.contains('\0'),
            (_, Value::List(texts)) => !texts.iter().any(|text| text.contains('\0')),
            _ => true,
        }
    }
}

/// ROS reads YAML 1.1, which has more words for true and false.
pub(crate) fn parse_flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" => Some(false),
        _ => None,
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => write!(f, "true or false"),
            Self::Between(min, max) => write!(f, "a number from {min} to {max}"),
            Self::Whole(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Either(a, b) => write!(f, "{a} or {b}"),
            Self::Choice(names) => {
                write!(
                    f,
                    "{} or {}",
                    names[..names.len() - 1].join(", "),
                    names[names.len() - 1]
                )
            }
            Self::OneOf(names) => write!(f, "one of {}", names.join(", ")),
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

/// A type that a field of `Params` can have.
pub(super) trait Field: Sized {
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

/// A list of names that is usually empty, which a ROS file can only give as `""`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Words(pub Vec<String>);

impl Field for Words {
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

/// Makes an enum whose values are given by name, in any case.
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
