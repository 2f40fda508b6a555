//! Recognises an unknown name that was probably meant for a parameter that affects safety.
//!
//! Most unknown names are harmless, because several nodes may share a parameter file. But if the
//! user meant to set the robot's size, planning with the default size would be dangerous.

/// A misspelling differs from the right name by at most this many edits.
const MAX_EDITS: usize = 2;

/// Each parameter, with the other names that people give it. None of these names may resemble a
/// parameter of another common node, such as `wheel_radius` or AMCL's `scan_topic`.
const SAFETY_NAMES: [(&str, &[&str]); 13] = [
    ("robot_radius", &["radius", "robot_size", "robot_diameter"]),
    ("footprint", &["robot_footprint"]),
    ("footprint_padding", &["padding", "robot_padding"]),
    ("motion_model", &[]),
    (
        "minimum_turning_radius",
        &["min_turning_radius", "min_turn_radius", "turning_radius"],
    ),
    ("allow_reverse", &[]),
    ("keepout_file", &["keepout"]),
    ("zones_file", &["zones"]),
    ("nav2_params_file", &[]),
    ("observation_sources", &[]),
    ("allow_unknown", &["allow_unknown_space"]),
    ("track_unknown_space", &["track_unknown"]),
    ("inflate_around_unknown", &[]),
];

/// The parameter that `unknown_name` was probably meant to be, if that affects safety.
pub(super) fn intended_safety_parameter(unknown_name: &str) -> Option<&'static str> {
    let lowercase = unknown_name.to_lowercase();
    for (parameter, other_names) in SAFETY_NAMES {
        let is_misspelt = strsim::damerau_levenshtein(&lowercase, parameter) <= MAX_EDITS;
        if is_misspelt || other_names.contains(&lowercase.as_str()) {
            return Some(parameter);
        }
    }
    None
}
