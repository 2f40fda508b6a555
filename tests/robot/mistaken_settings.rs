//! The message for a mistaken setting must point to the right remedy.

use astar_planner::{ParamError, Params};

use crate::reference::{command_line, params};
use crate::rooms::load_params;

#[test]
fn a_turning_radius_under_round_gets_a_warning_however_small_it_is() {
    for (radius_m, is_warned_of) in [(0.0, false), (0.1, true), (0.35, true), (1.0, true)] {
        let output = command_line(env!("CARGO_BIN_EXE_astar-planner"))
            .args(["plan", "config/sim/warehouse.yaml"])
            .args(["--start", "4,7.2,0", "--goal", "5,7.2"])
            .args(["-p", &format!("minimum_turning_radius:={radius_m}")])
            .output()
            .unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(stderr.contains("ackermann"), is_warned_of, "{radius_m}");
    }
}

#[test]
fn the_name_that_is_suggested_never_belongs_to_an_unrelated_layer_or_sensor() {
    let mut params = params(&[
        ("observation_sources", "camera".into()),
        ("obstacle_layer.observation_sources", "rear".into()),
    ]);
    for (unknown, expected) in [
        ("scan.enabled", "scan_topics"),
        ("rear.enabled", "obstacle_layer.rear.enabled"),
        ("camera.enable", "camera.enabled"),
        ("camrea.enabled", "camera.enabled"),
        ("obstacle.enabled", "obstacle_layer.enabled"),
        ("sonar.enabled", "observation_sources"),
        ("sonar_layer.enabled", "plugins"),
        ("keepout_filter.enabled", "filters"),
        ("Smac.tolerance", "planner_plugins"),
    ] {
        let Err(ParamError::Unknown { nearest, .. }) = params.set(unknown, false) else {
            panic!("{unknown} is known");
        };
        assert_eq!(nearest, expected, "{unknown}");
    }
}

#[test]
fn a_crossed_footprint_is_not_blamed_on_the_motion_model() {
    let crossed = "[[0.5, 0.3], [-0.5, -0.3], [0.5, -0.3], [-0.6, 0.3]]";
    let error = Params::default().set("footprint", crossed).unwrap_err();
    let message = error.to_string();
    assert!(
        message.contains("list the corners in order") && !message.contains("motion_model"),
        "{message}"
    );
}

#[test]
fn only_an_unsupported_layer_is_answered_with_the_advice_to_disable_it() {
    let error_for = |nav2_yaml: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, nav2_yaml).unwrap();
        load_params(&format!("nav2_params_file: {}", file.path().display())).unwrap_err()
    };
    for (nav2_yaml, advice) in [
        (
            "planner_server: {ros__parameters: {GridBased: {plugin: acme::Planner}}}",
            "set motion_model",
        ),
        (
            "{planner_server: {ros__parameters: {}}, global_costmap: {ros__parameters: {a: 1}}}",
            "must be global_costmap/global_costmap",
        ),
        (
            "global_costmap: {global_costmap: {ros__parameters: {custom_inscribed_radius: 1}}}",
            "remove the key",
        ),
    ] {
        let error = error_for(nav2_yaml);
        assert!(
            error.contains(advice) && !error.contains("disable"),
            "{error}"
        );
    }
}
