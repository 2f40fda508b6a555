//! Nav2 files: `astar-planner check`, and what the node makes of them. The real robots' files are
//! in `ASTAR_PLANNER_NAV2_PARAMS`.

use std::path::Path;
use std::process::{Command, ExitCode};

use astar_planner::Value;
use astar_planner::internal::engine::{Engine, SettingsReader};
use libtest_mimic::{Arguments, Trial};
use serde_json::Value as Json;

fn main() -> ExitCode {
    let real = std::env::var_os("ASTAR_PLANNER_NAV2_PARAMS");
    let trial = |name: &str, test: Box<dyn FnOnce() + Send>| {
        Trial::test(name, || {
            test();
            Ok(())
        })
    };
    let is_missing = real.is_none();
    let trials = vec![
        trial(
            "each_key_is_taken_has_no_effect_or_is_unsupported",
            Box::new(verdicts),
        ),
        trial("a_bad_file_or_value_is_an_error", Box::new(bad_input)),
        trial(
            "each_planner_id_steers_as_its_plugin_does",
            Box::new(steering),
        ),
        trial(
            "the_exit_status_tells_whether_the_node_would_plan",
            Box::new(exit_status),
        ),
        trial(
            "keys_that_are_not_obeyed_are_called_unsupported",
            Box::new(not_obeyed),
        ),
        trial(
            "it_says_whether_the_plugin_or_the_node_suits",
            Box::new(plugin_or_node),
        ),
        trial(
            "under_our_plugin_only_the_keys_that_it_uses_are_taken",
            Box::new(keys_under_our_plugin),
        ),
        trial(
            "real_robots_files_are_supported",
            Box::new(|| real_files(real.unwrap().as_ref())),
        )
        .with_ignored_flag(is_missing),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(file: &Path) -> (i32, Json, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_astar-planner"))
        .arg("check")
        .arg(file)
        .arg("--json")
        .output()
        .unwrap();
    let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (
        output.status.code().unwrap(),
        json,
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn check_edited(from: &str, to: &str) -> (i32, Json, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        include_str!("data/nav2_params.yaml").replace(from, to),
    )
    .unwrap();
    check(file.path())
}

fn keys(json: &Json, group: &str) -> Vec<String> {
    json[group]
        .as_array()
        .unwrap()
        .iter()
        .map(|key| key.as_str().unwrap().to_string())
        .collect()
}

fn verdicts() {
    let (code, json, _) = check_edited("", "");
    assert_eq!(
        (code, keys(&json, "unsupported")),
        (1, vec!["global_costmap.people.plugin".to_string()])
    );
    assert!(
        json["reasons"]["global_costmap.people.plugin"]
            .as_str()
            .unwrap()
            .contains("no path while it is enabled")
    );
    assert_eq!(
        keys(&json, "no_effect"),
        [
            "global_costmap.people.decay",
            "global_costmap.update_frequency"
        ]
    );
    assert!(keys(&json, "taken").contains(&"global_costmap.cameras.depth.data_type".into()));

    assert_eq!(check_edited("cameras, people,", "cameras,").0, 0);
    for (from, to, key) in [
        (
            "update_frequency: 2.0",
            "unknown_cost_value: 50",
            "global_costmap.unknown_cost_value",
        ),
        (
            "{topic: points,",
            "{topic: points, obstacle_rnage: 1,",
            "global_costmap.cameras.depth.obstacle_rnage",
        ),
        (
            "SmacPlanner2D",
            "HomeMadePlanner",
            "planner_server.GridBased.plugin",
        ),
        (
            "[walls,",
            "[walls, nameless,",
            "global_costmap.nameless.plugin",
        ),
    ] {
        assert!(
            keys(&check_edited(from, to).1, "unsupported").contains(&key.into()),
            "{key}"
        );
    }
}

fn bad_input() {
    for (from, to, cause) in [
        (
            "PointCloud2",
            "Image",
            "cameras.depth.data_type must be one of",
        ),
        ("4.0", "far", "obstacle_max_range must be a number"),
        ("4.0", "far", "the plugin accepts the keys of GridBased"),
        ("[walls", "[[walls", "not valid YAML"),
    ] {
        let (code, _, stderr) = check_edited(from, to);
        assert!(code == 2 && stderr.contains(cause), "{stderr}");
    }
}

fn steering() {
    let folder = tempfile::tempdir().unwrap();
    let (file, lattice) = (
        folder.path().join("nav2.yaml"),
        folder.path().join("lattice.json"),
    );
    let text = format!(
        "planner_server:
          ros__parameters:
            planner_plugins: [GridBased, Round, Stock, Own]
            GridBased: {{plugin: 'nav2_smac_planner::SmacPlannerHybrid', motion_model_for_search: REEDS_SHEPP,
                        minimum_turning_radius: 0.8, cost_penalty: 3.0, goal_heading_mode: BIDIRECTIONAL}}
            Round: {{plugin: 'nav2_navfn_planner::NavfnPlanner'}}
            Stock: {{plugin: nav2_smac_planner/SmacPlannerLattice}}
            Own: {{plugin: nav2_smac_planner/SmacPlannerLattice, lattice_filepath: {}, rotation_penalty: 9.0}}",
        lattice.display()
    );
    std::fs::write(&file, text).unwrap();
    let (code, _, stderr) = check(&file);
    assert!(
        code == 2 && stderr.contains("Own.lattice_filepath"),
        "{stderr}"
    );

    std::fs::write(
        &lattice,
        r#"{"lattice_metadata": {"motion_model": "diff", "turning_radius": 1}}"#,
    )
    .unwrap();
    let mut reader = SettingsReader::for_node(None, "planner_server");
    reader.add_assignment(&format!("nav2_params_file:={}", file.display()));
    let params = Engine::new(reader.finish()).params();
    for (name, value) in [
        ("motion_model", Value::from("ackermann")),
        ("GridBased.allow_reverse", true.into()),
        ("GridBased.minimum_turning_radius", 0.8.into()),
        ("GridBased.cost_travel_multiplier", 3.0.into()),
        ("GridBased.reverse_penalty", 2.0.into()),
        ("GridBased.goal_heading_mode", "bidirectional".into()),
        ("Round.motion_model", "round".into()),
        ("Stock.motion_model", "ackermann".into()),
        ("Stock.minimum_turning_radius", 0.5.into()),
        ("Stock.allow_reverse", false.into()),
        ("Own.motion_model", "differential".into()),
        ("Own.rotation_penalty", 9.0.into()),
    ] {
        assert_eq!(params.get(name), Some(value), "{name}");
    }
    assert_eq!(check(&file).0, 0);
}

/// A file with these keys in the section of the costmap and under the planner id `GridBased`.
fn file_with(costmap_keys: &str, planner_keys: &str) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        "global_costmap/global_costmap: {{ros__parameters: {{{costmap_keys}}}}}
planner_server: {{ros__parameters: {{enable_stamped_cmd_vel: true, GridBased: {{{planner_keys}}}}}}}"
    );
    std::fs::write(&file, text).unwrap();
    file
}

fn exit_status() {
    let scan =
        |keys: &str| format!("obstacle_layer: {{observation_sources: scan, scan: {{{keys}}}}}");
    for (costmap_keys, would_plan) in [
        ("mark_threshold: 2".into(), true),
        ("key_of_a_later_nav2: 2".into(), true),
        ("unknown_cost_value: 50".into(), true),
        (scan("topic: ~/scan_2"), true),
        (scan("topic: $(var robot)/scan"), false),
        (scan("topic: front scan"), false),
        (scan("topic: lidars/2d"), false),
        (scan("transport_type: zlib"), false),
        ("robot_base_frame: $(var prefix)base_link".into(), false),
        (
            "rolling_window: true, width: 9000, height: 9000".into(),
            false,
        ),
    ] {
        let file = file_with(&costmap_keys, "");
        let (code, json, stderr) = check(file.path());
        assert_eq!(code == 0, would_plan, "{costmap_keys}: {json} {stderr}");

        let mut reader = SettingsReader::for_node(None, "planner_server");
        reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
        reader.add_assignment("managed:=true");
        let outcome = Engine::new(reader.finish()).change_state(1, "");
        assert_eq!(outcome.is_some(), would_plan, "{costmap_keys}");
    }
    let (_, json, _) = check(file_with("mark_threshold: 2", "").path());
    assert_eq!(keys(&json, "unsupported"), Vec::<String>::new());
}

fn not_obeyed() {
    let voxels = |keys: &str| {
        format!(
            "plugins: [voxels], voxels: {{plugin: spatio_temporal_voxel_layer/\
             SpatioTemporalVoxelLayer, observation_sources: depth, depth: {{{keys}}}}}"
        )
    };
    let asymmetric = "plugins: [margin], margin: {plugin: AsymmetricInflationLayer}";
    for (costmap_keys, unsupported) in [
        (voxels("filter: voxel, voxel_min_points: 1"), None),
        (
            voxels("voxel_min_points: 5"),
            Some("voxels.depth.voxel_min_points"),
        ),
        (voxels("filter: none"), Some("voxels.depth.filter")),
        (asymmetric.into(), Some("margin.plugin")),
    ] {
        let (_, json, _) = check(file_with(&costmap_keys, "").path());
        let expected = unsupported.map(|key| format!("global_costmap.{key}"));
        assert_eq!(keys(&json, "unsupported"), Vec::from_iter(expected));
    }
}

fn plugin_or_node() {
    let (_, own_layer, _) = check_edited("", "");
    assert_eq!(own_layer["node"]["suits"], false);
    assert_eq!(own_layer["plugin"]["GridBased"]["suits"], true);

    let verdict = |planner_keys: &str| {
        let (_, json, _) = check(file_with("", planner_keys).path());
        json["plugin"]["GridBased"].clone()
    };
    let navfn = "plugin: NavfnPlanner, tolerance: 0.5, use_astar: false";
    assert!(keys(&verdict(navfn), "add").is_empty());
    // Nothing but the line that is replaced says that this robot is a car.
    let added = keys(&verdict("plugin: SmacPlannerHybrid"), "add");
    for line in ["motion_model: \"ackermann\"", "minimum_turning_radius: 0.4"] {
        assert!(added.contains(&line.into()), "{added:?}");
    }
    assert_eq!(verdict("plugin: HomeMadePlanner")["suits"], false);
}

fn keys_under_our_plugin() {
    let planner_keys = "plugin: 'astar_planner::AStarPlanner', motion_model_for_search: DUBIN, \
                        cost_penalty: 1.5, cost_travel_multiplier: 3.0, lookup_table_size: 20.0, \
                        landmarks: 4, final_aproach_distance: 0.5";
    let (_, json, _) = check(file_with("", planner_keys).path());
    let planner_keys_in = |group| -> Vec<String> {
        let under_id = |key: &String| Some(key.strip_prefix("planner_server.GridBased.")?.into());
        keys(&json, group).iter().filter_map(under_id).collect()
    };
    assert_eq!(
        planner_keys_in("taken"),
        [
            "cost_penalty",
            "landmarks",
            "motion_model_for_search",
            "plugin"
        ]
    );
    assert_eq!(
        planner_keys_in("no_effect"),
        ["cost_travel_multiplier", "lookup_table_size"]
    );
    assert_eq!(planner_keys_in("unsupported"), ["final_aproach_distance"]);
}

fn real_files(folder: &Path) {
    let files = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|file| file.extension().is_some_and(|e| e == "yaml"))
        .collect();
    assert!(files.len() > 1);
    for file in files {
        let (code, json, stderr) = check(&file);
        let expected = i32::from(file.ends_with("cabot.yaml"));
        assert_eq!(
            code,
            expected,
            "{}: {} {stderr}",
            file.display(),
            json["unsupported"]
        );
    }
}
