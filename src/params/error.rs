//! Why a parameter was refused.

use super::value::Value;

/// Why a parameter was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ParamError {
    /// No parameter has this name.
    #[error("there is no parameter {name:?}; the nearest name is {nearest:?}")]
    #[non_exhaustive]
    Unknown {
        /// The name that was given.
        name: String,
        /// The real name that is most like it.
        nearest: String,
    },
    /// The value has the wrong type or is out of range.
    #[error("{name} must be {allowed}, not {value}")]
    #[non_exhaustive]
    Invalid {
        /// The parameter.
        name: String,
        /// What it accepts, in words.
        allowed: String,
        /// What was given.
        value: Value,
    },
    /// The value is in range, but does not suit another parameter, such as `motion_model`.
    #[error("{name} {cause}")]
    #[non_exhaustive]
    Unfit {
        /// The parameter.
        name: &'static str,
        /// What is wrong with it.
        cause: String,
    },
}
