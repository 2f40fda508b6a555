//! All parameters as plain values, from which the same `Params` can be made again.

use std::collections::{BTreeMap, BTreeSet};

use super::value::Value;

pub(crate) struct SavedParams {
    /// The value of every flat parameter, and of each scoped one that was given a value.
    pub values: BTreeMap<String, Value>,
    /// The parameters that were not given a value, and whose default grows with the robot.
    pub growing: BTreeSet<String>,
    /// The sensors that a Nav2 file lists. They have Nav2's defaults.
    pub nav2_sources: BTreeSet<String>,
}
