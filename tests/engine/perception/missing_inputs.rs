//! Sensors that stop or never start, and keepout masks that are late.

use astar_planner::internal::engine::{
    GraphFinding, Level, PointCloud, Range, Scan, SensorData, SettingsReader,
};

use crate::fixture::{Fixture, hall, nav2};
use crate::sim::geometry::xy;
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{in_frame, occupancy_map};

fn with_camera() -> Fixture {
    let camera = [
        ("observation_sources", "camera".into()),
        ("camera.data_type", "PointCloud2".into()),
        ("camera.topic", "camera/pionts".into()),
    ];
    Fixture::new(&hall([]), &camera)
}

fn send_clouds(fixture: &mut Fixture, gaps_s: &[f64]) {
    for &gap_s in gaps_s {
        fixture.run_for(gap_s);
        fixture.send_sensor_data(0, "camera", SensorData::PointCloud(PointCloud::default()));
        fixture.settle();
    }
}

#[test]
fn a_lidar_that_dies_stops_the_robot_until_it_returns_or_is_disabled() {
    let layers = "obstacle_layer: {observation_sources: scan}";
    for mut fixture in [
        Fixture::new(&hall([]), &[]),
        nav2(layers).with_map(&hall([])),
    ] {
        fixture.world = Some(hall([]));
        fixture.send_goal(9.0, 4.0);
        // A lidar that has once been steady need not be steady again before it counts as dead.
        for alive_s in [3.5, 0.5] {
            fixture.world = Some(hall([]));
            fixture.run_for(alive_s);
            assert!(!fixture.path().is_empty());
            fixture.world = None;
            let driven_s = fixture.run_until(|fixture| fixture.path().is_empty());
            assert!((1.9..2.2).contains(&driven_s), "{driven_s}");
            let failure = fixture.compute_path(9.0, 4.0).unwrap_err();
            assert!(failure.status == "sensor_timeout" && failure.message.contains("\"scan\""));
            // The parameter that the message names exists.
            let named = failure
                .message
                .split(' ')
                .find(|word| word.ends_with(".enabled"));
            assert!(fixture.engine.params().get(named.unwrap()).is_some());
        }
        fixture.set_param("obstacle_layer.enabled", false.into());
        fixture.run_for(0.2);
        assert!(!fixture.path().is_empty());
    }
}

#[test]
fn a_dead_sensor_stays_dead_when_the_clock_is_reset() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[0.1; 40]);
    fixture.send_goal(9.0, 4.0);
    fixture.run_until(|fixture| fixture.path().is_empty());
    fixture.paths.clear();
    fixture.ros_epoch = fixture.time - 1.0;
    fixture.run_for(3.0);
    assert!(fixture.paths.iter().all(Vec::is_empty));
}

#[test]
fn a_sensor_counts_as_steady_even_while_tf_cannot_place_it() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[0.1; 10]);
    let robot = fixture.robot.take();
    send_clouds(&mut fixture, &[0.1; 30]);
    fixture.robot = robot;
    send_clouds(&mut fixture, &[0.1; 10]);
    fixture.run_for(2.2);
    assert_eq!(
        fixture.compute_path(9.0, 4.0).unwrap_err().status,
        "sensor_timeout"
    );
}

#[test]
fn a_default_lidar_that_arrives_in_an_unknown_frame_stops_the_robot() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    let scan = Scan {
        range_max: 5.0,
        ..Scan::default()
    };
    for _ in 0..40 {
        fixture.send_sensor_data(0, "lazer", SensorData::Scan(scan.clone()));
        fixture.run_for(0.1);
    }
    assert_eq!(
        fixture.compute_path(9.0, 4.0).unwrap_err().status,
        "waiting_for_sensor"
    );
}

#[test]
fn a_sensor_stays_steady_across_a_reset_of_the_clock() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[0.1; 20]);
    fixture.ros_epoch = fixture.time - 1.0;
    send_clouds(&mut fixture, &[0.1; 20]);
    fixture.send_goal(9.0, 4.0);
    assert!(!fixture.path().is_empty());
    assert!(fixture.run_until(|fixture| fixture.path().is_empty()) < 2.2);
}

#[test]
fn a_camera_that_is_described_but_not_listed_gives_no_path() {
    for (list, is_refused) in [("", true), (", observation_sources: ''", false)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let camera = "camera: {topic: points, data_type: PointCloud2}";
        std::fs::write(
            &file,
            format!("/**: {{ros__parameters: {{{camera}{list}}}}}"),
        )
        .unwrap();
        let mut reader = SettingsReader::for_node(None, "astar_planner");
        reader.add_file(file.path());
        let mut fixture = Fixture::without_map(reader.finish()).with_map(&hall([]));
        let failure = fixture.compute_path(9.0, 4.0).err();
        assert_eq!(
            failure.is_some_and(|failure| failure.message.contains("does not list camera")),
            is_refused
        );
    }
}

#[test]
fn a_reset_of_the_clock_with_no_pose_after_it_does_not_delay_the_stop() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[0.1; 40]);
    fixture.send_goal(9.0, 4.0);
    fixture.run_for(1.85);
    assert!(!fixture.path().is_empty());
    fixture.ros_epoch = fixture.time;
    fixture.robot = None;
    assert!(fixture.run_until(|fixture| fixture.path().is_empty()) < 0.27);
}

#[test]
fn a_goal_in_an_unknown_frame_does_not_delay_the_stop() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[0.1; 40]);
    fixture.send_goal(9.0, 4.0);
    fixture.run_for(1.85);
    assert!(!fixture.path().is_empty());
    let goal = in_frame("nowhere", xy(9.0, 4.0));
    fixture.engine.handle_goal(goal);
    assert!(fixture.run_until(|fixture| fixture.path().is_empty()) < 0.27);
}

#[test]
fn a_late_transform_for_the_last_cloud_does_not_delay_the_stop() {
    let mut fixture = with_camera();
    fixture.send_goal(9.0, 4.0);
    send_clouds(&mut fixture, &[0.1; 40]);
    let position = fixture.robot.take();
    send_clouds(&mut fixture, &[0.1]);
    fixture.run_for(0.2);
    fixture.robot = position;
    assert!(!fixture.path().is_empty());
    assert!(fixture.run_until(|fixture| fixture.path().is_empty()) < 1.95);
}

#[test]
fn a_slow_sensor_may_miss_five_periods() {
    let mut fixture = with_camera();
    send_clouds(&mut fixture, &[1.0; 5]);
    fixture.send_goal(9.0, 4.0);
    assert!((4.9..5.2).contains(&fixture.run_until(|fixture| fixture.path().is_empty())));
}

#[test]
fn a_sensor_that_publishes_on_events_may_be_silent() {
    let mut irregular = with_camera();
    send_clouds(&mut irregular, &[0.1, 0.1, 0.1, 20.0, 0.1, 7.0, 30.0, 0.1]);
    let mut declared = with_camera();
    declared.set_param("camera.expected_update_rate", 0.0.into());
    declared.step();
    assert!(declared.compute_path(9.0, 4.0).is_ok());
    send_clouds(&mut declared, &[0.1; 50]);
    for mut fixture in [irregular, declared] {
        fixture.run_for(200.0);
        assert!(fixture.compute_path(9.0, 4.0).is_ok());
    }
}

#[test]
fn a_declared_sensor_must_be_heard_before_there_is_a_path() {
    let lidars = Fixture::new(&hall([]), &[("scan_topics", "front".into())]);
    for (mut fixture, topic) in [(with_camera(), "camera/pionts"), (lidars, "front")] {
        let failure = fixture.compute_path(9.0, 4.0).unwrap_err();
        assert!(failure.status == "waiting_for_sensor" && failure.message.contains(topic));
        fixture.send_goal(9.0, 4.0);
        assert!(fixture.path().is_empty());
        send_clouds(&mut fixture, &[0.1]);
        assert!(!fixture.path().is_empty());
    }
}

#[test]
fn a_clicked_start_needs_no_sensor() {
    let mut fixture =
        Fixture::without_map(crate::reference::params(&[("scan_topics", "front".into())]));
    fixture.send_map(MapMessage::of(&hall([])));
    fixture
        .engine
        .handle_initial_pose(&in_frame("map", xy(1.0, 1.0)));
    fixture.run_for(5.0);
    assert!(fixture.compute_path(9.0, 4.0).is_ok());
    assert_eq!(fixture.status("sensor front"), "idle");
}

#[test]
fn a_click_is_not_the_pose_of_a_robot_whose_scans_arrive() {
    let mut fixture = Fixture::without_map(crate::reference::params(&[]));
    fixture.send_map(MapMessage::of(&hall([])));
    fixture.send_scan(0, [2.0; 360]);
    fixture
        .engine
        .handle_initial_pose(&in_frame("map", xy(1.0, 1.0)));
    fixture.send_goal(9.0, 4.0);
    fixture.run_for(2.0);
    let robot = &fixture.diagnostics["robot"];
    assert!(robot.status == "waiting_for_transform" && robot.message.contains("namespace_tf"));
    assert!(fixture.path().is_empty());
}

#[test]
fn the_default_lidar_and_a_nav2_files_sensors_are_optional_but_their_absence_is_a_warning() {
    let layers = "obstacle_layer: {observation_sources: scan}";
    for mut fixture in [
        Fixture::new(&hall([]), &[]),
        nav2(layers).with_map(&hall([])),
    ] {
        fixture.run_for(3.0);
        assert!(fixture.compute_path(9.0, 4.0).is_ok() && fixture.engine.is_missing_a_sensor());
        assert_eq!(fixture.diagnostics["sensor scan"].level, Level::Warning);
        let finding = GraphFinding::OtherTopics(vec!["/scan_filtered".into()]);
        fixture.engine.handle_graph_finding(0, Some(finding));
        fixture.run_for(0.5);
        let (_, level, text) = fixture.log.last().unwrap();
        assert!(*level == Level::Warning && text.contains("/scan_filtered, so"));
    }
}

#[test]
fn a_sensor_that_our_own_file_adds_to_a_nav2_files_layers_must_be_heard() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let yaml = "global_costmap: {global_costmap: {ros__parameters: \
                {obstacle_layer: {observation_sources: scan}}}}";
    std::fs::write(&file, yaml).unwrap();
    for own_values in [
        &["obstacle_layer.observation_sources:=scan rear"][..],
        &[
            "plugins:=[static_layer, obstacle_layer, extra]",
            "extra.plugin:=ObstacleLayer",
            "extra.observation_sources:=rear",
        ],
    ] {
        let mut reader = SettingsReader::for_node(None, "planner_server");
        reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
        for assignment in own_values {
            reader.add_assignment(assignment);
        }
        let mut fixture = Fixture::without_map(reader.finish()).with_map(&hall([]));
        let failure = fixture.compute_path(9.0, 4.0).unwrap_err();
        assert!(failure.status == "waiting_for_sensor" && failure.message.contains("\"rear\""));

        // The Nav2 file's own lidar stays optional.
        fixture.send_scan(1, [f64::INFINITY; 8]);
        fixture.step();
        fixture.compute_path(9.0, 4.0).unwrap();
    }
}

#[test]
fn a_layer_of_sonars_times_out_only_when_all_of_them_are_silent() {
    let layers = "plugins: [static_layer, sonars], sonars: {topics: [left, right], \
                  plugin: 'nav2_costmap_2d::RangeSensorLayer', no_readings_timeout: 3.0}";
    let mut fixture = nav2(layers).with_map(&hall([]));
    let range = Range {
        field_of_view: 0.3,
        min_range: 0.1,
        max_range: 2.0,
        range: 2.0,
    };
    fixture.send_sensor_data(1, "base_link", SensorData::Range(range));
    assert!(fixture.compute_path(9.0, 4.0).is_ok());
    fixture.run_for(3.2);
    assert_eq!(
        fixture.compute_path(9.0, 4.0).unwrap_err().status,
        "sensor_timeout"
    );
}

fn with_keepout_filter(enabled: &str) -> Fixture {
    let filter = format!(
        "filters: [zones], zones: {{plugin: 'nav2_costmap_2d::KeepoutFilter', \
         filter_info_topic: info, enabled: {enabled}}}"
    );
    nav2(&filter).with_map(&hall([]))
}

#[test]
fn a_keepout_filter_gives_no_path_until_its_mask_has_arrived() {
    let mut fixture = with_keepout_filter("true");
    assert_eq!(
        fixture.compute_path(9.0, 4.0).unwrap_err().status,
        "waiting_for_mask"
    );
    let mask = occupancy_map(MapMessage::of(&hall([])));
    fixture
        .engine
        .handle_mask("keepout_filter_mask", "map", mask);
    assert!(fixture.compute_path(9.0, 4.0).is_ok());
    assert!(with_keepout_filter("false").compute_path(9.0, 4.0).is_ok());
}

#[test]
fn a_keepout_filter_with_a_launch_placeholder_waits_only_if_its_info_has_a_publisher() {
    let mut fixture = with_keepout_filter("KEEPOUT_ZONE_ENABLED");
    assert!(fixture.compute_path(9.0, 4.0).is_ok());
    assert_eq!(fixture.engine.filters_without_info_publisher(), [0]);
    fixture.engine.handle_filter_info_publisher(0);
    assert_eq!(
        fixture.compute_path(9.0, 4.0).unwrap_err().status,
        "waiting_for_mask"
    );
}
