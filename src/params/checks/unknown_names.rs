//! Suggests what to set in place of a scoped name that does not exist.
//!
//! The suggestion must not be a parameter of some other layer or sensor. A user who wants to turn
//! off a lidar with `scan.enabled`, and is told of `static_layer.enabled`, would remove the walls.

use strsim::damerau_levenshtein;

use crate::params::layer_parser::ParsedLayers;
use crate::params::table::ParamSpec;

/// A misspelt scope may have one edit for this many of its letters, up to `MAX_EDITS`.
const LETTERS_PER_EDIT: usize = 4;
const MAX_EDITS: usize = 2;

/// The most similar name in the scope that was probably meant. If there is no such scope, it is
/// the name of the list that would have to declare it.
pub(in crate::params) fn suggest_scoped_name<'a>(
    parsed: &'a ParsedLayers,
    scope: &str,
    key: &str,
) -> &'a str {
    let candidates = parsed.scoped_params.keys().filter_map(|name| {
        let (known_scope, known_key) = name.rsplit_once('.')?;
        let distances = (
            scope_distance(scope, known_scope)?,
            damerau_levenshtein(key, known_key),
        );
        Some((distances, name.as_str()))
    });
    match candidates.min() {
        Some((_, name)) => name,
        None => parameter_that_declares_scope(parsed, scope, key),
    }
}

/// How many edits turn `scope` into `known`, or `None` if the two are unrelated. To leave out a
/// source's layer, or the ending `_layer`, counts as one edit.
fn scope_distance(scope: &str, known: &str) -> Option<usize> {
    let distance = damerau_levenshtein(scope, known);
    if distance <= MAX_EDITS.min(scope.len() / LETTERS_PER_EDIT) {
        return Some(distance);
    }
    let is_abbreviation =
        known.rsplit('.').next() == Some(scope) || known.strip_suffix("_layer") == Some(scope);
    is_abbreviation.then_some(1)
}

fn parameter_that_declares_scope(parsed: &ParsedLayers, scope: &str, key: &str) -> &'static str {
    let mut sources = parsed.layer_config.sources.iter();
    if sources.any(|source| source.topic == scope && source.name != scope) {
        "scan_topics"
    } else if ParamSpec::named(key).is_some_and(ParamSpec::is_per_planner_id) {
        "planner_plugins"
    } else if scope.ends_with("filter") {
        "filters"
    } else if key == "plugin" || scope.ends_with("layer") {
        "plugins"
    } else {
        "observation_sources"
    }
}
