//! Checks of parameters against each other. The range of a single value is checked by its `Rule`.

mod area;
mod steering;
mod topics;
mod unknown_names;
mod warnings;

pub(super) use unknown_names::suggest_scoped_name;
