//! `astar-planner replay`, on an incident of the first version of the format.
//!
//! The file in `data/incident_v1` is never edited. Its robot stands before a door that the map shows
//! as 0.8 m wide, and that the lidar sees narrowed to 0.4 m.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value as Json;

const INCIDENT: &str = "tests/data/incident_v1/narrow_door.tar.gz";

fn replay(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_astar-planner"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .arg("replay")
        .args(arguments)
        .output()
        .unwrap()
}

fn json(output: &Output) -> Json {
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn the_first_format_replays_to_its_recorded_failure() {
    let output = replay(&[INCIDENT, "--json"]);
    let result = json(&output);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(result["status"], "no_valid_path");
    assert_eq!(result["blocker"]["source"], "scan");
    assert_eq!(result["difference"], Json::Null);
}

#[test]
fn a_smaller_robot_gets_through_and_the_difference_is_reported() {
    let output = replay(&[INCIDENT, "-p", "robot_radius:=0.1"]);
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert!(
        text.starts_with("ok: ") && text.contains("differs from the recorded result"),
        "{text}"
    );
    assert_eq!(replay(&[INCIDENT, "-p", "robot_radius:=0.6"]).stderr, b"");
}

#[test]
fn a_picture_is_drawn_but_never_over_the_incident() {
    let folder = tempfile::tempdir().unwrap();
    let picture = folder.path().join("picture.png");
    replay(&[INCIDENT, "--png", picture.to_str().unwrap()]);
    assert!(image::open(&picture).unwrap().width() > 240);

    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join(INCIDENT);
    std::fs::copy(&original, &picture).unwrap();
    let copy = picture.to_str().unwrap();
    assert_eq!(replay(&[copy, "--png", copy]).status.code(), Some(2));
    assert!(std::fs::read(picture).unwrap() == std::fs::read(original).unwrap());
}

#[test]
fn bad_input_gets_its_cause_and_exit_status_2() {
    for (arguments, cause) in [
        (&["Cargo.toml"][..], "not an incident"),
        (&["tests"], "this is a folder"),
        (&[INCIDENT, "-p", "robot_radius:=-1"], "robot_radius"),
        (
            &[INCIDENT, "-p", "map_file:=tests/data/v1/map.yaml"],
            "its own map",
        ),
    ] {
        let output = replay(arguments);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(message.contains(cause), "{message}");
    }
}
