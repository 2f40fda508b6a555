//! The parameters under the plugin's planner id: our own, and those that Nav2's planners left.

use std::collections::BTreeMap;

use astar_planner::Value;
use astar_planner::internal::engine::{Level, PluginPlanner, PluginSettings};

use super::server::{settings, under_id};

#[track_caller]
fn assert_reads_as(keys: &[(&str, Value)], expected: &[(&str, Value)]) {
    let declared = declared_values(&settings(keys).unwrap());
    for (key, value) in expected {
        assert_eq!(&declared[&format!("GridBased.{key}")], value, "{key}");
    }
}

fn declared_values(settings: &PluginSettings) -> BTreeMap<String, Value> {
    let declarations = settings.declarations().into_iter();
    declarations.map(|own| (own.name, own.value)).collect()
}

fn warnings(keys: &[(&str, Value)]) -> Vec<String> {
    let lines = PluginPlanner::new(settings(keys).unwrap()).take_log_lines();
    let warnings = lines.into_iter().filter(|(level, _)| *level != Level::Info);
    warnings.map(|(_, text)| text).collect()
}

#[test]
fn the_keys_of_a_grid_planner_are_read_with_its_defaults() {
    assert_reads_as(
        &[("use_astar", false.into()), ("allow_unknown", true.into())],
        &[
            ("tolerance", 0.5.into()),
            ("square_tolerance", true.into()),
            ("prefer_mapped_routes", false.into()),
            ("use_astar", false.into()),
        ],
    );
    assert_reads_as(
        &[
            ("how_many_corners", 4.into()),
            ("w_traversal_cost", 5.into()),
        ],
        &[
            ("connectivity", 4.into()),
            ("cost_travel_multiplier", 5.0.into()),
        ],
    );
    assert_reads_as(
        &[
            ("motion_model_for_search", "MOORE".into()),
            ("minimum_turning_radius", 0.4.into()),
        ],
        &[
            ("motion_model", "round".into()),
            ("tolerance", 0.125.into()),
        ],
    );
}

#[test]
fn smac_hybrids_keys_select_ackermann() {
    let reeds_shepp = [
        ("motion_model_for_search", "REEDS_SHEPP".into()),
        ("cost_penalty", 1.3.into()),
        ("cost_travel_multiplier", 2.0.into()),
        ("smooth_path", false.into()),
    ];
    let expected = [
        ("motion_model", "ackermann".into()),
        ("allow_reverse", true.into()),
        ("minimum_turning_radius", 0.4.into()),
        ("cost_travel_multiplier", 1.3.into()),
        ("smooth", false.into()),
    ];
    assert_reads_as(&reeds_shepp, &expected);
    // Smac's default is DUBIN, so a file need not name it.
    assert_reads_as(
        &[
            ("minimum_turning_radius", 1.into()),
            ("use_astar", true.into()),
        ],
        &[
            ("motion_model", "ackermann".into()),
            ("allow_reverse", false.into()),
        ],
    );
}

#[test]
fn a_lattice_file_selects_its_model() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = Value::from(file.path().to_str().unwrap());
    let keys = [
        ("lattice_filepath", path),
        ("minimum_turning_radius", 0.4.into()),
    ];
    let error = settings(&keys).err().unwrap();
    assert!(error.contains("GridBased.lattice_filepath"), "{error}");

    let json = r#"{"lattice_metadata": {"motion_model": "ackermann", "turning_radius": 1}}"#;
    std::fs::write(&file, json).unwrap();
    let expected = [
        ("motion_model", "ackermann".into()),
        ("minimum_turning_radius", 1.0.into()),
    ];
    assert_reads_as(&keys, &expected);
    assert!(warnings(&keys)[0].contains("minimum_turning_radius is ignored"));
}

#[test]
fn our_own_keys_override_what_nav2s_imply() {
    let keys = [
        ("motion_model_for_search", "DUBIN".into()),
        ("motion_model", "differential".into()),
        ("allow_reverse", true.into()),
        ("landmarks", 3.into()),
    ];
    assert_reads_as(&keys, &keys);
}

#[test]
fn a_key_of_nav2s_is_never_refused() {
    let keys = [
        ("motion_model_for_search", "DUBIN".into()),
        ("minimum_turning_radius", 0.into()),
        ("max_iterations", (-1).into()),
        ("smoother.w_smooth", 0.3.into()),
        ("angle_quantization_bins", 72.into()),
        ("goal_heading_mode", "ALL_DIRECTION".into()),
    ];
    assert_eq!(warnings(&keys), Vec::<String>::new());
    for (key, value, warning) in [
        ("max_planning_time", Value::from(-1), "read as 0"),
        ("use_quadratic_cost_penalty", true.into(), "not supported"),
        ("key_of_a_later_nav2", 1.into(), "no parameter"),
        ("incident_dir", "here".into(), "a parameter of the node"),
        ("inflation_radius", 1.into(), "a parameter of the node"),
    ] {
        assert!(warnings(&[(key, value)])[0].contains(warning), "{key}");
    }
}

#[test]
fn a_value_that_is_refused_gives_its_cause() {
    for (key, value, cause) in [
        (
            "tolerance",
            Value::from("wide"),
            "tolerance must be a number",
        ),
        ("max_escape_distance", 50.into(), "from 0 to 10"),
        ("motion_model", "ackermann".into(), "minimum_turning_radius"),
        ("min_turning_radius", 1.into(), "\"minimum_turning_radius\""),
        ("allow_unkown", false.into(), "\"allow_unknown\""),
        ("robot_radius", 0.5.into(), "on the global costmap"),
        ("zones_file", "missing.yaml".into(), "missing.yaml"),
    ] {
        let keys = [(key, value)];
        let at_start = settings(&keys).err().unwrap();
        let running = settings(&[]).unwrap();
        let later = running.changed(&under_id(&keys)).err().unwrap();
        assert!(at_start.contains(cause) && later == at_start, "{at_start}");
        // The old value stays in force.
        assert!(!later.contains("not in force"), "{later}");
    }
}

#[test]
fn a_change_to_a_number_that_is_out_of_range_is_refused() {
    let running = settings(&[("use_astar", false.into())]).unwrap();
    for key in ["tolerance", "max_planning_time", "reverse_penalty"] {
        let change = running.changed(&under_id(&[(key, (-1).into())]));
        assert!(change.err().unwrap().contains(key));
    }
}

#[test]
fn a_change_sets_only_the_parameter_that_it_names() {
    let navfn = [("use_astar", false.into())];
    let hybrid = [
        ("minimum_turning_radius", 1.0.into()),
        ("cost_penalty", 2.0.into()),
    ];
    for (keys, (key, value)) in [
        (&navfn[..], ("minimum_turning_radius", Value::from(0.3))),
        (&navfn, ("allow_unknown", true.into())),
        (&navfn, ("use_astar", true.into())),
        (&hybrid, ("cost_travel_multiplier", 7.0.into())),
    ] {
        let old = settings(keys).unwrap();
        let new = old.changed(&under_id(&[(key, value.clone())]));
        let new = new.unwrap().unwrap();
        let mut expected = declared_values(&old);
        expected.insert(format!("GridBased.{key}"), value);
        assert_eq!(declared_values(&new), expected);

        // After a cleanup, the server still has all that was declared.
        let parameters: Vec<_> = expected.clone().into_iter().collect();
        let configured_again = PluginSettings::read("GridBased", &parameters).unwrap();
        assert_eq!(declared_values(&configured_again), expected);
    }
}

#[test]
fn a_change_cannot_make_a_car_turn_on_the_spot_or_reverse_unseen() {
    let car = [("motion_model_for_search", "DUBIN".into())];
    let change = |key, value: Value| settings(&car).unwrap().changed(&under_id(&[(key, value)]));
    assert!(change("minimum_turning_radius", 0.into()).is_err());
    let refusal = change("motion_model_for_search", "REEDS_SHEPP".into());
    assert!(refusal.err().unwrap().contains("allow_reverse instead"));
    assert!(change("motion_model_for_search", "DUBIN".into()).is_ok());
}

#[test]
fn the_parameters_of_other_ids_are_not_ours() {
    let other = [("GridBased2.tolerance".to_string(), Value::from("wide"))];
    let settings = PluginSettings::read("GridBased", &other).unwrap();
    assert!(settings.changed(&other).unwrap().is_none());
}
