//! Programs and files written for version 0.1 keep working.
//!
//! A change that needs an edit here breaks users, so it needs an upgrade step in CHANGELOG.md.
//! The files in `data/v1` and `data/v2` are never edited. A release may add items,
//! parameters and JSON fields, reword a message, and smooth a path a little differently.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use astar_planner::{
    Costmap, Effort, FileError, Geometry, MapError, MapFile, OccupancyMap, ParamError, Params,
    Plan, PlanError, Planner, Point, Pose, Request, Value,
};
use serde_json::{Value as Json, json};

const START: Pose = Pose::new(-0.4, 0.1, 0.5);
const GOAL: Point = Point::new(2.6, 0.1);
const PLAN: &str = "plan map.yaml --start -0.4,0.1,0.5 --goal 2.6,0.1,1";
/// The costs from the start to the goal: below the wall, and above it when a zone closes that way.
const COST: f64 = 3.724_494_947;
const KEEPOUT_COST: f64 = 5.431_601_728;
/// The costmap's sixth row from the top, which crosses the wall.
const WALL_ROW: [u8; 16] = [0, 0, 0, 0, 0, 52, 112, 237, 254, 237, 112, 52, 0, 0, 0, 0];

fn data() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/v1")
}

fn load(name: &str) -> OccupancyMap {
    MapFile::load(data().join(name)).unwrap().map
}

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-6,
        "{actual} is not {expected}"
    );
}

macro_rules! assert_traits {
    ($($type:ty),+: $($bounds:tt)+) => {{
        fn check<T: $($bounds)+ + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
        $(check::<$type>();)+
    }};
}

/// The compiler makes these checks.
const _: fn() = || {
    assert_traits!(Point: Copy + Debug + Default + PartialEq + Display);
    assert_traits!(Pose: Copy + Debug + Default + PartialEq);
    assert_traits!(Geometry: Copy + Debug + PartialEq);
    assert_traits!(Effort: Copy + Debug + Default);
    assert_traits!(Request<'static>: Copy + Debug);
    assert_traits!(Costmap, MapFile: Clone + Debug);
    assert_traits!(OccupancyMap: Clone + Debug + PartialEq);
    assert_traits!(Params: Clone + Debug + Default + PartialEq);
    assert_traits!(Plan, Value: Clone + Debug + PartialEq + Display);
    assert_traits!(MapError, ParamError, PlanError: Clone + PartialEq + Error);
    assert_traits!(FileError: Clone + Error);
    assert_traits!(Planner: Default);
};

#[test]
fn maps_are_made_from_their_parts() {
    const POSITION: Point = START.position();
    // Patterns with no `..`: programs build these two from their fields.
    let (Point { x, y }, Pose { x: _, y: _, yaw }) = (POSITION, START);
    assert_eq!(
        (Point { x, y }, Pose { x, y, yaw }),
        (Point::new(-0.4, 0.1), START)
    );
    assert_eq!(
        (Point::default(), Pose::default()),
        (Point::new(0.0, 0.0), Pose::new(0.0, 0.0, 0.0))
    );
    assert_eq!(GOAL.to_string(), "(2.600, 0.100)");

    let geometry = Geometry::new(3_usize, 2_usize, 0.25_f32, START).unwrap();
    let parts: (usize, usize, f64, Pose) = (
        geometry.width(),
        geometry.height(),
        geometry.resolution(),
        geometry.origin(),
    );
    assert_eq!(parts, (3, 2, 0.25, START));
    let map = OccupancyMap::new(geometry, vec![0_i8, 100, -1, 0, 0, 50]).unwrap();
    let parts: (&Geometry, &[i8]) = (map.geometry(), map.data());
    assert_eq!(parts, (&geometry, &[0, 100, -1, 0, 0, 50][..]));

    assert_eq!(
        Geometry::new(0, 2, 0.25, START),
        Err(MapError::Size(0_usize, 2_usize))
    );
    assert!(Geometry::new(1 << 14, 1 << 14, 0.25, START).is_ok());
    assert_eq!(
        Geometry::new(3, 2, 0.0, START),
        Err(MapError::Resolution(0.0_f32))
    );
    assert_eq!(
        Geometry::new(3, 2, 0.25, Pose::new(f64::NAN, 0.0, 0.0)),
        Err(MapError::Origin)
    );
    assert_eq!(
        OccupancyMap::new(geometry, vec![0]),
        Err(MapError::DataLength(1_usize, 6_usize))
    );
    assert!(
        MapError::PatchOutside(3_usize, 2_usize)
            .to_string()
            .contains("3 x 2")
    );
}

#[test]
fn map_files_give_their_costs() {
    let MapFile { map, warnings, .. } = MapFile::load(data().join("map.yaml")).unwrap();
    assert_eq!(warnings, Vec::<String>::new());
    assert_eq!(
        map.geometry(),
        &Geometry::new(16, 12, 0.25, Pose::new(-1.0, -1.0, 0.0)).unwrap()
    );
    let costmap = Costmap::new(&map, &Params::default());
    assert_eq!(costmap.geometry(), map.geometry());
    let from_top: Vec<&[u8]> = costmap.rows().rev().collect();
    assert_eq!(
        (from_top.len(), from_top[0][0], from_top[5]),
        (12, 255, &WALL_ROW[..])
    );

    assert_eq!(
        load("tiny.map").data(),
        [0, 0, 0, 0, 0, 100, 0, 0, 0, 0, 0, 0]
    );
    let error: FileError = MapFile::load("gone.yaml").unwrap_err();
    assert!(error.to_string().starts_with("gone.yaml: "));
}

#[test]
fn the_library_plans() {
    let (map, params, go_on) = (load("map.yaml"), Params::default(), AtomicBool::new(false));
    let (costmap, mut planner) = (Costmap::new(&map, &params), Planner::default());
    let request: Request<'_> = Request::new(START, GOAL)
        .heading(None)
        .heading(Some(2.0))
        .heading(1.0);
    let plan: Plan = planner
        .plan(&costmap, &params, &request.cancel_on(&go_on))
        .unwrap();
    assert!(plan.to_string().contains("(2.600, 0.100)"));
    let Plan {
        poses,
        grid_cost,
        length,
        goal_offset,
        escape_len,
        ..
    } = plan;
    let poses: Vec<Pose> = poses;
    assert_eq!(
        (poses[0].position(), poses[poses.len() - 1]),
        (START.position(), Pose::new(2.6, 0.1, 1.0))
    );
    assert_near(grid_cost, COST);
    assert!((length - 3.3535_f64).abs() < 0.1, "{length}");
    assert_eq!((goal_offset, escape_len), (0.0_f64, 0_usize));

    let Effort {
        expansions,
        search_time,
        total_time,
        ..
    } = planner.effort();
    assert!(expansions > 0_u64 && Duration::ZERO < search_time && search_time <= total_time);

    let () = planner.prepare(&costmap, &params);
    assert_near(
        planner.plan(&costmap, &params, &request).unwrap().grid_cost,
        COST,
    );
    let in_wall = Request::new(START, Point::new(1.05, 0.625));
    assert_near(
        planner
            .plan(&costmap, &params, &in_wall)
            .unwrap()
            .goal_offset,
        0.175,
    );
    let zoned = Costmap::with_keepout(&map, &load("keepout.yaml"), &params);
    assert_near(
        planner.plan(&zoned, &params, &request).unwrap().grid_cost,
        KEEPOUT_COST,
    );
}

#[test]
fn each_failure_has_its_variant_and_status() {
    // A wall 2 m thick, between rooms that are large enough for a search to check its limits.
    let cells = (0..400 * 400)
        .map(|i| {
            if (180..220).contains(&(i % 400)) {
                100
            } else {
                0
            }
        })
        .collect();
    let map = OccupancyMap::new(
        Geometry::new(400, 400, 0.05, Pose::default()).unwrap(),
        cells,
    )
    .unwrap();
    let (params, mut hurried, stop) = (Params::default(), Params::default(), AtomicBool::new(true));
    hurried.set("max_planning_time", 1e-9).unwrap();
    let costmap = Costmap::new(&map, &params);
    let request = |from, to| Request::new(Pose::new(from, 10.0, 0.0), Point::new(to, 10.0));
    let failure = |params, request| {
        Planner::default()
            .plan(&costmap, params, &request)
            .unwrap_err()
    };

    for (error, variant, status) in [
        (
            failure(&params, request(-1.0, 1.0)),
            PlanError::StartOutsideMap as fn(String) -> _,
            "start_outside_map",
        ),
        (
            failure(&params, request(1.0, 21.0)),
            PlanError::GoalOutsideMap,
            "goal_outside_map",
        ),
        (
            failure(&params, request(10.0, 1.0)),
            PlanError::StartOccupied,
            "start_occupied",
        ),
        (
            failure(&params, request(1.0, 10.0)),
            PlanError::GoalOccupied,
            "goal_occupied",
        ),
        (
            failure(&params, request(1.0, 19.0)),
            PlanError::NoValidPath,
            "no_valid_path",
        ),
        (
            failure(&hurried, request(1.0, 19.0)),
            PlanError::Timeout,
            "timeout",
        ),
        (
            failure(&params, request(1.0, 19.0).cancel_on(&stop)),
            |_| PlanError::Cancelled,
            "cancelled",
        ),
    ] {
        let word: &'static str = error.status();
        assert_eq!((&error, word), (&variant(error.to_string()), status));
    }
}

/// Each parameter, its default, and another value that it accepts.
fn parameters() -> [(&'static str, Value, Value); 42] {
    fn row<T: Into<Value>>(name: &str, default: T, other: T) -> (&str, Value, Value) {
        (name, default.into(), other.into())
    }
    let names = |name: &str| vec![name.to_string()];
    [
        row("robot_radius", 0.22, 10.0),
        row(
            "footprint",
            "[]",
            "[[0.5, 0.5], [-0.5, 0.5], [-0.5, -0.5], [0.5, -0.5]]",
        ),
        row("footprint_padding", 0.01, 10.0),
        row("inflation_radius", 0.55, 20.0),
        row("cost_scaling_factor", 3.0, 100.0),
        row("lethal_cost_threshold", 65, 100),
        row("track_unknown_space", true, false),
        row("cost_travel_multiplier", 2.0, 100.0),
        row("allow_unknown", true, false),
        row("connectivity", 8, 4),
        row("heuristic", "euclidean", "octile"),
        // The one default that may change. The released one is still taken.
        row("landmarks", 16, 32),
        row("landmark_memory_mb", 256, 65536),
        row("tolerance", 0.25, 100.0),
        row("max_escape_distance", 0.5, 10.0),
        row("max_planning_time", 2.0, 3600.0),
        row("smooth", true, false),
        row("use_final_approach_orientation", false, true),
        row("replan_margin", 0.05, 1.0),
        row("max_path_deviation", 0.5, 100.0),
        row("xy_goal_tolerance", 0.25, 100.0),
        row("transform_tolerance", 0.3, 60.0),
        row("max_pose_age", 2.0, 3600.0),
        row("obstacle_min_range", 0.0, 100.0),
        row("obstacle_max_range", 2.5, 100.0),
        row("raytrace_max_range", 3.0, 100.0),
        row("min_obstacle_height", 0.0, -1000.0),
        row("max_obstacle_height", 2.0, 1000.0),
        row("obstacle_lifetime", 30.0, 86400.0),
        row("publish_frequency", 2.0, 10.0),
        row("map_file", "", "map.yaml"),
        row("keepout_file", "", "keepout.yaml"),
        row("global_frame", "map", "world"),
        row("robot_base_frame", "base_link", "base_footprint"),
        row("map_topic", "map", "floor"),
        row("scan_topics", names("scan"), names("front")),
        row("use_sim_time", false, true),
        row("managed", false, true),
        row("nav2_params_file", "", "nav2_params.yaml"),
        row("planner_plugins", names("GridBased"), names("Other")),
        row("action_server_result_timeout", 10.0, 3600.0),
        row("bond_heartbeat_period", 0.1, 60.0),
    ]
}

#[test]
fn every_parameter_has_its_name_type_and_default() {
    for (name, default, other) in parameters() {
        let mut params = Params::default();
        assert_eq!(params.get(name).as_ref(), Some(&default), "{name}");
        for value in [other, default] {
            assert_eq!(params.set(name, value.clone()), Ok(()));
            assert_eq!(params.get(name), Some(value), "{name}");
        }
    }
}

#[test]
fn values_are_converted_printed_and_refused() {
    for (converted, value, text) in [
        (Value::from(true), Value::Bool(true), "true"),
        (Value::from(2_i32), Value::Integer(2_i64), "2"),
        (Value::from(2.0_f64), Value::Float(2.0_f64), "2.0"),
        (Value::from("a"), Value::Text(String::from("a")), "\"a\""),
        (
            Value::from(vec![String::from("a")]),
            Value::List(vec![String::from("a")]),
            "[\"a\"]",
        ),
    ] {
        assert_eq!((converted.to_string().as_str(), converted), (text, value));
    }

    let mut params = Params::default();
    params.set("heuristic", "manhattan").unwrap();
    params.set("tolerance", 1).unwrap();
    let Err(ParamError::Invalid {
        name,
        allowed,
        value,
        ..
    }) = params.set("tolerance", -1.0)
    else {
        panic!()
    };
    let fields: (String, String, Value) = (name, allowed, value);
    assert!(
        fields.0 == "tolerance" && fields.1.contains("from 0") && fields.2 == Value::Float(-1.0)
    );
    assert_eq!(params.get("tolerance"), Some(Value::Float(1.0)));

    let Err(ParamError::Unknown { name, nearest, .. }) = params.set("tolerence", 1) else {
        panic!()
    };
    let fields: (String, String) = (name, nearest);
    assert_eq!(fields, ("tolerence".into(), "tolerance".into()));
    assert_eq!(params.get("tolerence"), None);
}

/// Runs a command in `data/v1`, with `out` as its last argument. Returns standard output and error.
#[track_caller]
fn run(arguments: &str, out: Option<&Path>, code: i32) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_astar-planner"));
    let output = command
        .current_dir(data())
        .args(arguments.split_whitespace())
        .args(out)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(code), "{arguments}: {output:?}");
    (
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[track_caller]
fn objects(arguments: &str, code: i32) -> Vec<Json> {
    let (lines, _) = run(&format!("{arguments} --json"), None, code);
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn plan_prints_its_fields_and_exits_with_its_status() {
    let found = &objects(PLAN, 0)[0];
    assert_eq!(found["status"], "ok");
    assert_eq!(
        found["poses"].as_array().unwrap().last(),
        Some(&json!([2.6, 0.1, 1.0]))
    );
    assert!(found["message"].is_string() && found["expansions"].is_u64());
    assert!(
        ["grid_cost", "length", "search_ms", "total_ms"]
            .iter()
            .all(|field| found[field].is_f64())
    );
    assert!(run(PLAN, None, 0).0.starts_with("ok: "));

    let failed = &objects("plan map.yaml --start 0,0 --goal 9,9", 1)[0];
    assert_eq!(
        (&failed["status"], &failed["poses"]),
        (&json!("goal_outside_map"), &json!([]))
    );
    assert_eq!(
        [failed.get("grid_cost"), failed.get("length")],
        [Some(&Json::Null); 2]
    );
    assert!(
        run(&format!("{PLAN} -p tolerance:=-1"), None, 2)
            .1
            .contains("tolerance")
    );
}

#[test]
fn parameter_files_and_flags_give_their_costs() {
    for (flags, cost) in [
        ("", COST),
        (
            "--params-file planner.yaml --params-file planner.yaml",
            COST,
        ),
        (
            "--param connectivity:=4 --params-file planner.yaml",
            4.603_174_603,
        ),
        (
            "-p smooth:=false -p keepout_file:=keepout.yaml",
            KEEPOUT_COST,
        ),
        ("-p nav2_params_file:=nav2_params.yaml", 3.498_538_959),
    ] {
        assert_near(
            objects(&format!("{PLAN} {flags}"), 0)[0]["grid_cost"]
                .as_f64()
                .unwrap(),
            cost,
        );
    }
    // A name that is no longer known would only be warned of.
    assert_eq!(
        run(&format!("{PLAN} --params-file planner.yaml"), None, 0).1,
        ""
    );
}

/// The expected costs are those that version 0.1.0 gave. That version covered only the centres of
/// cells with a keepout zone, so it was given the outline of the cells that the zone overlaps.
#[test]
fn the_files_of_format_2_give_their_costs() {
    for (flags, cost) in [
        ("--params-file ../v2/planner.yaml", COST),
        ("--zones ../v2/zones.yaml", 4.873_405),
    ] {
        let command = format!("{PLAN} {flags}");
        assert_near(objects(&command, 0)[0]["grid_cost"].as_f64().unwrap(), cost);
        let (_, warnings) = run(&command, None, 0);
        assert_eq!(warnings, "", "{flags}");
    }

    // This file has a footprint. Hybrid A* is not exact, so a later search may do a little better.
    let command = format!("{PLAN} --params-file ../v2/sensors.yaml");
    let ratio = objects(&command, 0)[0]["grid_cost"].as_f64().unwrap() / 3.907_073;
    assert!((0.97..=1.000_001).contains(&ratio), "{ratio}");
    assert_eq!(run(&command, None, 0).1, "");

    let params = Params::load(data().join("../v2/sensors.yaml")).unwrap();
    assert_eq!(params.get("camera.topic"), Some("camera/points".into()));
    assert_eq!(params.get("camera.min_obstacle_height"), Some(0.05.into()));
    assert_eq!(params.get("sonar.data_type"), Some("Range".into()));

    let (matrix, _) = run(
        "matrix map.yaml ../v2/stations.csv --zones ../v2/zones.yaml",
        None,
        0,
    );
    let expected = "name,dock,shelf\ndock,0.000000,4.873422\nshelf,5.929618,0.000000\n";
    assert_eq!(matrix, expected);
}

#[test]
fn batch_answers_query_files() {
    for (files, costs) in [
        ("map.yaml queries.csv", &[COST, 4.456_728][..]),
        ("tiny.map tiny.map.scen", &[4.414_214]),
    ] {
        let command = format!(
            "batch {files} --params-file planner.yaml -p landmarks:=4 --param smooth:=true"
        );
        let answers = objects(&command, 0);
        assert_eq!(answers.len(), costs.len());
        for (answer, &cost) in answers.iter().zip(costs) {
            assert_near(answer["grid_cost"].as_f64().unwrap(), cost);
        }
        assert!(run(&command, None, 0).1.contains("1 at the known optimum"));
    }
    run("batch map.yaml queries.csv -p connectivity:=4", None, 1);
}

#[test]
fn pictures_are_written() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["costs.pgm", "costs.png"].map(|name| folder.path().join(name)) {
        let command = "costmap map.yaml --params-file planner.yaml -p smooth:=true --param landmarks:=0 --json --out";
        let times: Json = serde_json::from_str(&run(command, Some(&file), 0).0).unwrap();
        assert!(times["load_ms"].is_f64() && times["inflate_ms"].is_f64());
        assert_eq!(
            image::open(file).unwrap().into_luma8().chunks(16).nth(5),
            Some(&WALL_ROW[..])
        );
    }
    let file = folder.path().join("plan.png");
    run(&format!("{PLAN} --png"), Some(&file), 0);
    assert!(image::open(file).unwrap().width() >= 16);
}

#[test]
fn help_and_the_version_are_printed() {
    for flag in ["--version", "-V"] {
        assert_eq!(
            run(flag, None, 0).0.trim(),
            concat!("astar-planner ", env!("CARGO_PKG_VERSION"))
        );
    }
    for arguments in [
        "--help",
        "-h",
        "help",
        "help plan",
        "plan --help",
        "batch -h",
        "costmap --help",
    ] {
        assert!(
            run(arguments, None, 0).0.contains("Usage: astar-planner"),
            "{arguments}"
        );
    }
}
