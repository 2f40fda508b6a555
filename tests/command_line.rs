//! `astar-planner`, and its parameter and query files as people really save them.

use std::path::PathBuf;
use std::process::Command;

use image::GrayImage;
use serde_json::Value as Json;

const YAML: &str = "image: map.pgm\nresolution: 0.05\norigin: [-1.0, -1.0, 0.0]\nnegate: 0\n\
                    occupied_thresh: 0.65\nfree_thresh: 0.196\n";
const PLAN: &str = "plan map.yaml --start -0.5,-0.5 --goal 1.5,-0.5,1";

/// A wall that rises from the bottom, and unknown space in the top left corner.
fn pixels() -> GrayImage {
    GrayImage::from_fn(60, 40, |x, y| match (x, y) {
        (30, 20..) => [0].into(),
        (..5, ..5) => [205].into(),
        _ => [254].into(),
    })
}

/// A folder with the clean map in it.
struct Folder(tempfile::TempDir);

struct Outcome {
    code: i32,
    objects: Vec<Json>,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("map.yaml", YAML);
        folder.write(
            "map.pgm",
            [b"P5\n60 40\n255\n", pixels().as_raw().as_slice()].concat(),
        );
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn run(&self, arguments: &str) -> Outcome {
        let mut command = Command::new(env!("CARGO_BIN_EXE_astar-planner"));
        let output = command
            .current_dir(&self.0)
            .args(arguments.split(' '))
            .arg("--json")
            .output()
            .unwrap();
        let lines = String::from_utf8(output.stdout).unwrap();
        Outcome {
            code: output.status.code().unwrap(),
            objects: lines
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    fn costs(&self, arguments: &str) -> Vec<f64> {
        let outcome = self.run(arguments);
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        outcome
            .objects
            .iter()
            .map(|object| object["grid_cost"].as_f64().unwrap())
            .collect()
    }

    fn assert_refused(&self, arguments: &str, words: &[&str]) {
        let Outcome { code, stderr, .. } = self.run(arguments);
        assert!(
            code == 2 && words.iter().all(|word| stderr.contains(word)),
            "{words:?}: {code}, {stderr}"
        );
    }
}

#[test]
fn plan_prints_the_path_or_the_cause_and_draws_it() {
    let folder = Folder::new();
    let found = &folder.run(&format!("{PLAN} --png plan.png")).objects[0];
    let fields: Vec<&String> = found.as_object().unwrap().keys().collect();
    assert_eq!(
        fields,
        [
            "status",
            "message",
            "grid_cost",
            "length",
            "poses",
            "expansions",
            "search_ms",
            "total_ms",
            "unknown_length",
            "goal_offset",
            "blocker",
            "goal_index"
        ]
    );
    assert_eq!(
        found["poses"].as_array().unwrap().last().unwrap(),
        &serde_json::json!([1.5, -0.5, 1.0])
    );
    let picture = image::open(folder.path("plan.png")).unwrap().into_rgb8();
    assert!(
        picture.pixels().any(|pixel| pixel.0 == [20, 150, 80]),
        "the start is green"
    );

    let failed = folder.run("plan map.yaml --start -0.5,-0.5 --goal 9,9");
    assert_eq!(
        (failed.code, failed.objects[0]["status"].as_str()),
        (1, Some("goal_outside_map"))
    );
}

#[test]
fn costmap_writes_the_bytes_the_same_way_up() {
    let folder = Folder::new();
    for name in ["costs.pgm", "costs.png"] {
        assert!(
            folder
                .run(&format!("costmap map.yaml --out {name}"))
                .objects[0]["inflate_ms"]
                .is_f64()
        );
        let costs = image::open(folder.path(name)).unwrap().into_luma8();
        assert_eq!(
            [(0, 0), (30, 39), (31, 39), (59, 0)].map(|at| costs[at].0[0]),
            [255, 254, 253, 0]
        );
    }
    folder.assert_refused("costmap map.yaml --out ./map.pgm", &["the map's own image"]);
}

#[test]
fn what_is_wrong_with_a_map_is_printed() {
    let folder = Folder::new();
    folder.write("map.yaml", YAML.replace("0.196", "0.25\nmode: scale"));
    let Outcome { code, stderr, .. } = folder.run(PLAN);
    assert!(
        code == 0 && stderr.starts_with("warning: map.yaml: free_thresh"),
        "{code}, {stderr}"
    );
    folder.write("map.yaml", YAML.replace("0.05", "0"));
    folder.assert_refused(PLAN, &["map.yaml", "resolution is 0"]);
}

#[test]
fn flags_win_over_parameter_files_and_mistakes_are_named() {
    let folder = Folder::new();
    let file = "\u{feff}/**:\r\n  ros__parameters:\r\n    cost_travel_multiplier: 1\r\n    tolerence: 1\r\n";
    folder.write("params.yaml", file);
    let with = |more: &str| folder.costs(&format!("{PLAN} {more}"));
    assert_eq!(
        with("--params-file params.yaml"),
        with("-p cost_travel_multiplier:=1.0")
    );
    assert_ne!(with("--params-file params.yaml"), folder.costs(PLAN));
    assert_eq!(
        with("-p cost_travel_multiplier:=2 --params-file params.yaml"),
        folder.costs(PLAN)
    );
    assert!(
        folder
            .run(&format!("{PLAN} --params-file params.yaml"))
            .stderr
            .contains("\"tolerance\"")
    );
    for value in ["2333", "-1", ".nan"] {
        folder.assert_refused(
            &format!("{PLAN} -p inflation_radius:={value}"),
            &["from 0 to 20"],
        );
    }
}

#[test]
fn a_parameter_file_that_could_be_misread_is_not() {
    let (folder, command) = (Folder::new(), format!("{PLAN} --params-file params.yaml"));
    let section = |name: &str| format!("{name}:\n  ros__parameters:\n    tolerance: 1\n");
    folder.write("params.yaml", section("/**") + "  robot_radius: 0.9\n");
    folder.assert_refused(&command, &["robot_radius must be indented"]);
    folder.write(
        "params.yaml",
        section("/r1/astar_planner") + &section("/r2/astar_planner"),
    );
    folder.assert_refused(&command, &["r1/astar_planner and r2/astar_planner"]);
    folder.write("params.yaml", section("/**") + &section("astar_planer"));
    assert!(
        folder
            .run(&command)
            .stderr
            .contains("astar_planer is left out")
    );
}

#[test]
fn a_nav2_file_gives_its_settings_under_our_own() {
    let folder = Folder::new();
    let file = include_str!("data/nav2_params.yaml");
    let namespaced = format!("robot_1:\n  {}", file.replace('\n', "\n  "));
    let repeated = format!("{file}\namcl:\n  ros__parameters:\n    alpha1: 0.1\n    alpha1: 0.2\n");
    for file in [file, &namespaced, &repeated] {
        folder.write("nav2.yaml", file);
        let notes = folder
            .run(&format!(
                "{PLAN} -p nav2_params_file:=nav2.yaml -p tolerance:=0.1"
            ))
            .stderr;
        for note in [
            "robot_radius=0.3",
            "own: tolerance",
            "no counterpart here",
            "no path while it is enabled",
        ] {
            assert!(notes.contains(note), "{note}: {notes}");
        }
    }
}

#[test]
fn an_unsupported_layer_is_refused_until_it_is_disabled() {
    let folder = Folder::new();
    folder.write("nav2.yaml", include_str!("data/nav2_params.yaml"));
    let plan = format!("{PLAN} -p nav2_params_file:=nav2.yaml");
    folder.assert_refused(&plan, &["people.plugin", "disable its layer"]);
    let disabled = folder.run(&format!("{plan} -p people.enabled:=false"));
    assert!(disabled.code < 2, "{}", disabled.stderr);
    assert_eq!(disabled.objects.len(), 1);
}

#[test]
fn query_files_as_people_save_them_give_the_same_answers() {
    let folder = Folder::new();
    let answers = |csv: &str| {
        folder.write("queries.csv", csv);
        // A cost would be the same with the start and the goal swapped.
        let Outcome {
            code,
            objects,
            stderr,
        } = folder.run("batch map.yaml queries.csv");
        assert_eq!((code, objects.len()), (0, 2), "{stderr}");
        objects
            .iter()
            .map(|object| object["poses"].clone())
            .collect::<Vec<_>>()
    };
    let clean = answers("start_x,start_y,goal_x,goal_y\n-0.5,-0.5,1.5,-0.5\n0,0.5,1,0.5\n");
    let poses = clean[0].as_array().unwrap();
    assert_eq!([&poses[0][0], &poses[poses.len() - 1][0]], [-0.5, 1.5]);
    for csv in [
        "\u{feff}Start_X;START_Y;Goal X;goal_y\r\n\r\n-0,5;-0,5;1,5;-0,5\r\n;;;\r\n0;0,5;1;0,5",
        "Monday's runs\nname, goal_x, goal_y, start_x, start_y\na, 1.5, -0.5, -0.5, -0.5\n# next, a short one\nb, 1, .5, 0, 5e-1\n",
    ] {
        assert_eq!(answers(csv), clean, "{csv}");
    }
    folder.write(
        "queries.csv",
        "start_x,start_y,goal_x,goal_y\n0,0,1,1\n#REF!,0,1,1\n",
    );
    folder.assert_refused(
        "batch map.yaml queries.csv",
        &["queries.csv", "line 3", "start_x", "#REF!"],
    );
}

#[test]
fn a_bad_query_is_named_by_the_line_that_an_editor_shows() {
    let folder = Folder::new();
    for (gap, line) in [("", "line 3:"), ("\n\n", "line 5:")] {
        for line_end in ["\n", "\r\n", "\r"] {
            let csv = format!("start_x,start_y,goal_x,goal_y\n0,0,1,1\n{gap}x,0,1,1\n");
            folder.write("queries.csv", csv.replace('\n', line_end));
            folder.assert_refused("batch map.yaml queries.csv", &[line]);
        }
    }
}

#[test]
fn batch_fails_on_a_cost_that_is_not_the_known_optimum() {
    let folder = Folder::new();
    folder.write(
        "tiny.map",
        "type octile\nheight 3\nwidth 4\nmap\n....\n.@..\n....\n",
    );
    for (length, code) in [
        ("4.41421356", 0),
        ("4.41", 0),
        ("4.410", 1),
        ("3.82842712", 1),
    ] {
        folder.write(
            "tiny.scen",
            format!("version 1\n0\ttiny.map\t4\t3\t0\t0\t3\t2\t{length}\n"),
        );
        assert_eq!(
            folder.run("batch tiny.map tiny.scen").code,
            code,
            "{length}"
        );
    }
}

#[test]
fn a_warning_about_the_keepout_file_is_printed() {
    let folder = Folder::new();
    folder.write(
        "zones.yaml",
        std::fs::read_to_string(folder.path("map.yaml"))
            .unwrap()
            .replace("0.196", "0.25\nmode: scale"),
    );
    let stderr = folder
        .run(&format!("{PLAN} -p keepout_file:=zones.yaml"))
        .stderr;
    assert!(
        stderr.contains("warning: zones.yaml: free_thresh"),
        "{stderr}"
    );
}

#[test]
fn numbers_that_nav2_takes_are_read_as_it_reads_them_with_a_warning() {
    let folder = Folder::new();
    let file = "planner_server: {ros__parameters: {bond_heartbeat_period: -1.0}}\n\
                global_costmap: {global_costmap: {ros__parameters: {lethal_cost_threshold: 254}}}";
    folder.write("nav2.yaml", file);
    let outcome = folder.run(&format!("{PLAN} -p nav2_params_file:=nav2.yaml"));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    for note in [
        "is 254, which is read as 100",
        "bond_heartbeat_period=0.0",
        "square_tolerance=true",
    ] {
        assert!(outcome.stderr.contains(note), "{note}: {}", outcome.stderr);
    }
    folder.write(
        "nav2.yaml",
        file.replace("lethal_cost_threshold", "robot_radius"),
    );
    folder.assert_refused(
        &format!("{PLAN} -p nav2_params_file:=nav2.yaml"),
        &["robot_radius must be"],
    );
}

#[test]
fn a_plan_says_how_much_of_it_is_unknown_and_may_leave_the_map() {
    let outcome =
        Folder::new().run("plan map.yaml --start 1.5,0.5 --goal 5,0.5 -p allow_outside_map:=true");
    let [unknown, offset] =
        ["unknown_length", "goal_offset"].map(|field| outcome.objects[0][field].as_f64().unwrap());
    assert!((unknown - 3.0).abs() < 0.06 && offset == 0.0, "{unknown}");
}

/// Over the wall, where every path from one side to the other goes.
const LANE: &str = "{name: lane, polygon: [[0, 0], [1, 0], [1, 1], [0, 1]], one_way: 0}";
const MATRIX: &str = "matrix map.yaml stations.csv";

#[test]
fn a_failure_has_its_blocker_in_the_json_and_the_picture() {
    let folder = Folder::new();
    folder.write(
        "zones.yaml",
        "zones: [{name: paint shop, polygon: [[0, 0], [1, 0], [1, 1], [0, 1]], keepout: true}]",
    );
    let blocker = |arguments: &str| folder.run(arguments).objects[0]["blocker"].clone();
    let zone = blocker(&format!("{PLAN} --zones zones.yaml --png plan.png"));
    assert!(
        zone["source"] == "paint shop" && zone["fits_radius"] == 0.0,
        "{zone}"
    );
    let picture = image::open(folder.path("plan.png")).unwrap().into_rgb8();
    assert!(picture.pixels().any(|pixel| pixel.0 == [225, 20, 190]));
    assert_eq!(blocker(PLAN), Json::Null);
    for (goal, source) in [
        ("9,0", "edge"),
        ("0.52,-0.5", "map"),
        ("-0.9,0.9", "unknown"),
    ] {
        let arguments = format!(
            "plan map.yaml --start 0,0.5 --goal {goal} -p tolerance:=0 -p allow_unknown:=false"
        );
        assert_eq!(blocker(&arguments)["source"], source);
    }
}

#[test]
fn zone_files_as_people_save_them_give_the_same_plan() {
    let folder = Folder::new();
    let outcome = |yaml: &str| {
        folder.write("zones.yaml", yaml);
        let back = folder.run("plan map.yaml --start 1.5,-0.5 --goal -0.5,-0.5 --zones zones.yaml");
        (
            folder.costs(&format!("{PLAN} --zones zones.yaml")),
            back.objects[0]["blocker"].clone(),
        )
    };
    let clean = outcome(&format!("zones: [{LANE}]"));
    assert!(clean.0 == folder.costs(PLAN) && clean.1["source"] == "lane");
    for yaml in [
        "\u{feff}# Site 2\r\nzones:\r\n- name: 'lane'\r\n  polygon:\r\n  - [0, 0]\r\n  - [1.0, 0]\r\n  - [1, 1e0]\r\n  - [0, 1]\r\n  one_way: 0.\r\n",
        "---\nzones:\n  - {name: lane, polygon: '[[0, 0], [0, 1], [1, 1], [1, 0], [0, 0]]', one_way: 6.283, keepout: false}",
    ] {
        assert_eq!(outcome(yaml), clean, "{yaml}");
    }
}

#[test]
fn a_bad_zone_is_named_with_the_cause() {
    let folder = Folder::new();
    for (zones, cause) in [
        (LANE.replace(", [1, 1], [0, 1]", ""), "2 corners"),
        (
            LANE.replace("[1, 1], [0, 1]", "[0, 1], [1, 1]"),
            "crosses itself",
        ),
        (LANE.replace("[1, 1]", "[1,5, 1]"), "corner 3"),
        (LANE.replace("one_way", "oneway"), "no key \"oneway\""),
        (LANE.replace("one_way: 0", "one_way: 90"), "degrees"),
        (LANE.replace("one_way: 0", "cost: 253"), "1 to 252"),
        (LANE.replace(", one_way: 0", ""), "do nothing"),
        (format!("{LANE}, {LANE}"), "twice"),
    ] {
        folder.write("zones.yaml", format!("zones: [{zones}]"));
        folder.assert_refused(
            &format!("{PLAN} --zones zones.yaml"),
            &["zones.yaml", "\"lane\"", cause],
        );
    }
    folder.write(
        "zones.yaml",
        format!("zones: [{}]", [LANE; 1001].join(", ")),
    );
    folder.assert_refused(
        &format!("{PLAN} --zones zones.yaml"),
        &["the limit is 1000"],
    );
}

#[test]
fn plan_takes_the_cheapest_of_several_goals_and_batch_can_leave_the_poses_out() {
    let folder = Folder::new();
    let found = &folder
        .run("plan map.yaml --start 0.2,-0.7 --goal 0.9,-0.7 --goal 9,9 --goal -0.8,0")
        .objects[0];
    assert!(
        found["goal_index"] == 2 && found["poses"].as_array().unwrap().last().unwrap()[0] == -0.8,
        "{found}"
    );
    folder.write(
        "queries.csv",
        "start_x,start_y,goal_x,goal_y\n0,0.5,1,0.5\n",
    );
    let answer = &folder.run("batch map.yaml queries.csv --no-poses").objects[0];
    assert!(answer["length"].is_f64() && answer.get("poses").is_none());
}

#[test]
fn a_matrix_names_its_bad_stations_computes_the_rest_and_keeps_names_as_text() {
    let folder = Folder::new();
    folder.write(
        "stations.csv",
        "name,x,y\n=A1+1,-0.5,-0.5\n007,1.5,-0.5\n\"Wall, east\",0.52,-0.5\nYard,9,9\n",
    );
    let Outcome {
        code,
        objects,
        stderr,
    } = folder.run(&format!("{MATRIX} --out costs.csv -p tolerance:=0"));
    assert!(
        code == 1 && stderr.contains("\"Wall, east\"") && stderr.contains("\"Yard\""),
        "{stderr}"
    );
    assert_eq!(
        objects[0]["names"],
        serde_json::json!(["=A1+1", "007", "Wall, east", "Yard"])
    );
    let cost = folder.costs(PLAN)[0];
    assert!((objects[0]["cost"][0][1].as_f64().unwrap() - cost).abs() < 1e-6);
    assert!(
        objects[0]["length"][0][1].as_f64().unwrap() < cost && objects[0]["length"][0][3].is_null()
    );
    let csv = std::fs::read_to_string(folder.path("costs.csv")).unwrap();
    let lines: Vec<&str> = csv.lines().take(2).collect();
    assert_eq!(
        lines,
        [
            "name,'=A1+1,007,\"Wall, east\",Yard",
            &format!("'=A1+1,0.000000,{cost:.6},,")
        ]
    );
    folder.assert_refused(
        &format!("{MATRIX} --out stations.csv"),
        &["the list of stations"],
    );
}

#[test]
fn messages_show_a_name_with_combining_marks_as_it_was_typed() {
    // Thai writes some vowels as combining marks, which Rust's `{:?}` would turn into escapes.
    let name = "คลังสินค้า";
    let folder = Folder::new();

    folder.write("stations.csv", format!("name,x,y\n{name},9,9\ndock,0,0\n"));
    let stderr = folder.run(MATRIX).stderr;
    assert!(stderr.contains(name), "{stderr}");

    folder.write(
        "stations.csv",
        format!("name,x,y\n{name},1,0\n{name},0,0\n"),
    );
    folder.assert_refused(MATRIX, &[name]);

    folder.write(
        "zones.yaml",
        format!("zones:\n  - name: {name}\n    cost: 5\n"),
    );
    folder.assert_refused(&format!("{PLAN} --zones zones.yaml"), &[name]);
}

#[test]
fn station_files_as_people_save_them_give_the_same_matrix() {
    let folder = Folder::new();
    let matrix = |csv: &str| {
        folder.write("stations.csv", csv);
        folder.run(MATRIX).objects.remove(0)
    };
    let clean = matrix("name,x,y\nSüd,-0.5,-0.5\n#2,1.5,0.5\n");
    assert_eq!(clean["names"], serde_json::json!(["Süd", "#2"]));
    for csv in [
        "\u{feff}Name;X;Y\r\nSüd;-0,5;-0,5\r\n;;\r\n#2;1,5;0,5",
        "y\tx\tnote\tname\n-.5\t-.5\t\t Süd\n0.5\t1.5\tnew\t\"#2\"\n",
    ] {
        assert_eq!(matrix(csv), clean, "{csv}");
    }
    let many: Vec<String> = (0..2001).map(|name| format!("{name},0,0")).collect();
    for (rows, cause) in [
        ("a,0,0\na,1,1", "line 2"),
        ("a,0,north", "north"),
        (",0,0", "name"),
        (&many.join("\n"), "2000"),
    ] {
        folder.write("stations.csv", format!("name,x,y\n{rows}"));
        folder.assert_refused(MATRIX, &["stations.csv", cause]);
    }
}

#[test]
fn what_would_plan_for_another_robot_or_site_gets_a_warning() {
    let folder = Folder::new();
    let tape = |right: f64| {
        format!(
            "zones: [{{name: tape, polygon: [[1, 0], [{right}, 0], [{}, 1], [1.1, 1]], cost: 200}}]",
            right + 0.1
        )
    };
    folder.write("thin.yaml", tape(1.03));
    folder.write("wide.yaml", tape(1.06));
    folder.write(
        "server.yaml",
        "planner_server: {ros__parameters: {planner_plugins: [GridBased]}}",
    );
    for (more, words) in [
        ("--zones thin.yaml", "\"tape\" is thinner than a cell"),
        ("--goal 1,0.5,90", "looks like degrees"),
        ("-p motion_model:=omni", "has no yaw"),
        ("-p GridBased.motion_model:=omni", "leave the id out"),
        ("-p minimum_turning_radius:=3", "no effect on a round robot"),
        (
            "-p nav2_params_file:=server.yaml",
            "no section global_costmap",
        ),
    ] {
        let stderr = folder.run(&format!("{PLAN} {more}")).stderr;
        assert!(stderr.contains(words), "{more}: {stderr}");
    }
    assert_eq!(folder.run(&format!("{PLAN} --zones wide.yaml")).stderr, "");
    folder.assert_refused(
        &format!("{PLAN} --zones wide.yaml -p zones_file:=thin.yaml"),
        &["one file"],
    );
    folder.write(
        "slip.yaml",
        "/**: {ros__parameters: {motion_modle: ackermann}}",
    );
    folder.assert_refused(
        &format!("{PLAN} --params-file slip.yaml"),
        &["motion_model"],
    );
}

#[test]
fn check_fails_on_a_costmap_section_that_nav2_would_not_read() {
    let folder = Folder::new();
    for section in ["global_costmap", "global_costmap/global_cosmap"] {
        let server = "planner_server: {ros__parameters: {planner_plugins: [GridBased]}}";
        folder.write(
            "nav2.yaml",
            format!("{server}\n{section}: {{ros__parameters: {{robot_radius: 0.7}}}}"),
        );
        let Outcome { code, objects, .. } = folder.run("check nav2.yaml");
        assert!(
            code == 1 && objects[0]["unsupported"][0] == section,
            "{objects:?}"
        );
    }
}

#[test]
fn a_name_that_was_meant_for_a_safety_parameter_is_refused() {
    let folder = Folder::new();
    let plan = format!("{PLAN} --params-file robot.yaml");
    let write = |values: &str| {
        folder.write(
            "robot.yaml",
            format!("/**: {{ros__parameters: {{{values}}}}}"),
        );
    };
    for (value, intended) in [
        ("radius: 0.5", "robot_radius"),
        ("min_turning_radius: 2.0", "minimum_turning_radius"),
        ("allow_unkown: false", "allow_unknown"),
        (
            "GridBased: {allow_unkown: false}",
            "GridBased.allow_unknown",
        ),
        ("zones: zones.yaml", "zones_file"),
    ] {
        write(value);
        folder.assert_refused(&plan, &[intended]);
    }
    for harmless in [
        "wheel_radius: 0.1, frequency: 30, base_frame: base_link, scan_topic: scan",
        "radius: 0.5, robot_radius: 0.2",
    ] {
        write(harmless);
        assert_eq!(folder.run(&plan).code, 0, "{harmless}");
    }
}

#[test]
fn parameters_that_are_not_names_with_values_are_refused() {
    let folder = Folder::new();
    let plan = format!("{PLAN} --params-file robot.yaml");
    let write = |line: &str| {
        folder.write(
            "robot.yaml",
            format!("/**:\n  ros__parameters:\n    {line}\n"),
        );
    };
    for line in [
        "- robot_radius: 0.9",
        "robot_radius = 0.9",
        "robot_radius:0.9",
    ] {
        write(line);
        folder.assert_refused(&plan, &["robot.yaml", "name: value"]);
    }
    write("# robot_radius: 0.9");
    assert_eq!(folder.run(&plan).code, 0);
}
