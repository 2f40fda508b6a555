//! Clouds, sonar, and layers that do not erase each other.

use astar_planner::Value;
use astar_planner::internal::engine::{
    ActionGoal, ClearRequest, ErrorCode, PointCloud, PointField, Range, Scan, SensorData, Worker,
};
use nalgebra::Vector3;

use crate::fixture::{Fixture, hall, nav2};
use crate::sim::camera::CAMERA_HEIGHT;
use crate::sim::geometry::{Area, xy};
use crate::sim::lidar::LIDAR_OFFSET;
use crate::sim::mission::{Mission, Mode, Obstacle};
use crate::sim::simulation::simulate;
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{in_frame, point_cloud, positions};

/// The middle of a cell, 1.5 m ahead of the robot.
const AHEAD: [f64; 2] = [2.525, 4.025];

fn with(values: &[(&str, Value)]) -> Fixture {
    in_the_hall(Fixture::new(&hall([]), values))
}

fn in_the_hall(mut fixture: Fixture) -> Fixture {
    fixture.robot = Some(xy(1.025, 4.025));
    fixture.step();
    fixture
}

fn with_camera(more: &[(&str, Value)]) -> Fixture {
    let camera = [
        ("observation_sources", "camera scan".into()),
        ("camera.data_type", "PointCloud2".into()),
        ("camera.min_obstacle_height", 0.05.into()),
        // Some tests send no scan.
        ("scan.expected_update_rate", 0.0.into()),
    ];
    with(&[&camera, more].concat())
}

impl Fixture {
    fn marks(&self) -> usize {
        self.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8])).len()
    }

    fn is_marked_ahead(&self) -> bool {
        !self
            .lethal_in(Area::around(AHEAD.into(), xy(0.01, 0.01)))
            .is_empty()
    }

    /// Points ahead of the robot, to its left, and above the floor.
    fn show(&mut self, source: usize, points: &[[f64; 3]]) {
        let points: Vec<_> = points
            .iter()
            .map(|&[x, y, z]| Vector3::new(x, y, z - CAMERA_HEIGHT))
            .collect();
        self.send_sensor_data(
            source,
            "camera",
            SensorData::PointCloud(point_cloud(&points)),
        );
        self.step();
    }

    /// One beam straight ahead, with its range from the robot's centre.
    fn beam(&mut self, source: usize, range: f64) {
        self.send_scan(source, [range - LIDAR_OFFSET]);
        self.step();
    }

    fn echo(&mut self, range: f32) {
        self.send_sensor_data(
            0,
            "base_link",
            SensorData::Range(Range {
                field_of_view: 0.5,
                min_range: 0.1,
                max_range: 2.0,
                range,
            }),
        );
        self.step();
    }

    /// With a start of its own, a request keeps no route.
    fn bends(&mut self) -> bool {
        let [start, goal] = [self.robot.unwrap(), xy(6.025, 4.025)].map(|at| in_frame("map", at));
        self.engine.handle_action_goal(ActionGoal {
            start: Some(start),
            goals: vec![goal],
            ..ActionGoal::default()
        });
        self.run_until(|fixture| !fixture.action_results.is_empty());
        positions(&self.action_results.remove(0).unwrap().poses)
            .iter()
            .any(|point| (point.y - 4.025).abs() > 0.2)
    }
}

#[test]
fn a_table_top_that_only_the_camera_sees_is_gone_round_and_the_floor_and_ceiling_are_not_marked() {
    for plugin in ["VoxelLayer", "ObstacleLayer", "SpatioTemporalVoxelLayer"] {
        let mut fixture = with_camera(&[("camera.plugin", plugin.into())]);
        let plane = |z: f64| {
            (0..100).flat_map(move |i| {
                (0..60).map(move |j| [1.0 + f64::from(i) / 100.0, f64::from(j - 30) / 100.0, z])
            })
        };
        fixture.show(0, &plane(0.0).chain(plane(2.2)).collect::<Vec<_>>());
        assert_eq!((fixture.marks(), fixture.bends()), (0, false), "{plugin}");
        fixture.show(0, &plane(0.0).chain(plane(0.7)).collect::<Vec<_>>());
        fixture.beam(1, f64::INFINITY);
        assert_eq!(
            (fixture.marks(), fixture.bends()),
            (21 * 13, true),
            "{plugin}"
        );
    }
}

#[test]
fn every_layout_of_a_cloud_gives_what_the_plain_one_does() {
    let seen = [
        Vector3::new(1.5, 0.0, 0.0),
        Vector3::new(1.0, 0.5, 0.2),
        Vector3::new(2.0, -0.4, -0.1),
    ];
    let marks_of = |cloud: PointCloud| {
        let mut fixture = with_camera(&[]);
        fixture.send_sensor_data(0, "camera", SensorData::PointCloud(cloud));
        fixture.step();
        assert_eq!(fixture.errors(), [""; 0]);
        fixture.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8]))
    };
    let plain = marks_of(point_cloud(&seen));
    assert_eq!((plain.len(), marks_of(PointCloud::default()).len()), (3, 0));
    for (is_bigendian, size) in [(false, 4), (true, 4), (false, 8), (true, 8)] {
        // Two padded rows of two padded points, one of which is NaN.
        let (mut data, fields) = (
            vec![0xff; 2 * 90],
            [("rgb", 0), ("z", 5), ("x", 14), ("y", 29)],
        );
        for (at, point) in [0, 40, 130].into_iter().zip(seen) {
            for (offset, value) in [(14, -point.y), (29, -point.z), (5, point.x)] {
                let mut bytes = if size == 4 {
                    (value as f32).to_le_bytes().to_vec()
                } else {
                    value.to_le_bytes().to_vec()
                };
                is_bigendian.then(|| bytes.reverse());
                data[at + offset..][..size].copy_from_slice(&bytes);
            }
        }
        let fields = fields
            .map(|(name, offset)| PointField {
                name: name.into(),
                offset,
                datatype: 6 + size as u8 / 4,
            })
            .into();
        assert_eq!(
            marks_of(PointCloud {
                width: 2,
                height: 2,
                fields,
                is_bigendian,
                point_step: 40,
                row_step: 90,
                data
            }),
            plain
        );
    }
}

#[test]
fn a_low_box_outlasts_a_lidar_in_another_layer_or_above_it_but_not_in_a_flat_one() {
    let shared = |plugin: &str| {
        vec![
            ("camera.plugin", plugin.into()),
            ("scan.layer", "camera".into()),
        ]
    };
    for (values, stays) in [
        (Vec::new(), true),
        (shared("VoxelLayer"), true),
        (shared("ObstacleLayer"), false),
    ] {
        let mut fixture = with_camera(&values);
        fixture.show(0, &[[1.5, 0.0, 0.1]]);
        fixture.beam(1, f64::INFINITY);
        assert!(fixture.is_marked_ahead(), "the camera still sees it");
        fixture.show(0, &[]);
        fixture.beam(1, f64::INFINITY);
        assert_eq!(fixture.is_marked_ahead(), stays, "{values:?}");
    }
}

#[test]
fn a_mark_out_of_sight_is_cleared_by_the_robots_body_but_not_by_its_padding() {
    for plugin in ["VoxelLayer", "ObstacleLayer"] {
        let mut fixture = with_camera(&[
            ("camera.plugin", plugin.into()),
            ("robot_radius", 0.2.into()),
            ("footprint_padding", 0.15.into()),
        ]);
        fixture.show(0, &[[1.5, 0.0, 0.1]]);
        for (distance, stays) in [(0.3, true), (0.22, true), (0.18, false)] {
            fixture.robot = Some(xy(AHEAD[0], AHEAD[1] - distance));
            fixture.step();
            fixture.show(0, &[]);
            assert_eq!(fixture.is_marked_ahead(), stays, "{plugin} at {distance} m");
        }
    }
}

#[test]
fn in_a_voxel_layer_a_ray_clears_at_its_own_height_alone() {
    let mut fixture = with_camera(&[]);
    fixture.show(0, &[[1.5, 0.0, 0.125], [1.5, 0.0, 0.475]]);
    // Through the upper voxel, and then through the lower one to the floor.
    for (end, stays) in [([2.8, 0.0, 0.49], true), ([2.077, 0.0, 0.0], false)] {
        fixture.show(0, &[end]);
        assert_eq!(fixture.is_marked_ahead(), stays);
    }
}

#[test]
fn a_voxel_layer_obeys_its_column_and_its_threshold() {
    let mut fixture = with_camera(&[
        ("camera.z_voxels", 10.into()),
        ("camera.mark_threshold", 1.into()),
    ]);
    fixture.show(0, &[[1.5, 0.0, 0.1], [1.5, 0.0, 0.11], [1.5, 0.0, 0.9]]);
    assert!(!fixture.is_marked_ahead());
    fixture.show(0, &[[1.5, 0.0, 0.3]]);
    assert!(fixture.is_marked_ahead());
}

#[test]
fn a_decaying_voxel_lasts_its_time_and_less_where_the_camera_looks() {
    let mut fixture = with_camera(&[
        ("camera.plugin", "SpatioTemporalVoxelLayer".into()),
        ("camera.voxel_decay", 10.into()),
        ("camera.decay_acceleration", 15.into()),
    ]);
    fixture.show(0, &[[1.5, 0.0, 0.4], [0.0, 1.5, 0.4]]);
    let lasted = [1, 0].map(|left| {
        fixture.run_until(|fixture| {
            fixture.show(0, &[]);
            fixture.marks() == left
        })
    });
    // 10 - t = 15 t³ / 6 at t = 1.5.
    assert!(
        (lasted[0] - 1.5).abs() < 0.15 && (lasted[0] + lasted[1] - 10.0).abs() < 0.15,
        "{lasted:?}"
    );
}

#[test]
fn glass_that_a_sonar_reports_is_gone_round_until_a_maximum_reading() {
    let layer = "plugins: [static_layer, sonar, inflation_layer], robot_radius: 0.22, \
                 sonar: {plugin: 'nav2_costmap_2d::RangeSensorLayer', topics: [/sonar]}";
    let own = with(&[
        ("observation_sources", "sonar".into()),
        ("sonar.data_type", "Range".into()),
    ]);
    for (mut fixture, readings_to_clear) in [
        (own, 1..2),
        (in_the_hall(nav2(layer).with_map(&hall([]))), 2..12),
    ] {
        fixture.echo(0.8);
        assert!(fixture.bends());
        (0..5).for_each(|_| fixture.echo(0.8));
        let arc = fixture.lethal_in(Area::new([0.2, 11.8], [0.2, 7.8]));
        assert!(
            arc.len() > 3
                && arc
                    .iter()
                    .all(|at| ((at - xy(1.025, 4.025)).norm() - 0.8).abs() < 0.05
                        && (at.y - 4.025).abs() < 0.23)
        );
        let count = (1..20).find(|_| {
            fixture.echo(2.0);
            fixture.marks() == 0
        });
        assert!(
            count.is_some_and(|count| readings_to_clear.contains(&count)) && !fixture.bends(),
            "{count:?}"
        );
    }
}

#[test]
fn a_fixed_ranger_marks_at_its_one_range() {
    let mut fixture = with(&[
        ("observation_sources", "ir".into()),
        ("ir.data_type", "Range".into()),
    ]);
    for (range, is_marked) in [(f32::NEG_INFINITY, true), (f32::INFINITY, false)] {
        fixture.send_sensor_data(
            0,
            "base_link",
            SensorData::Range(Range {
                field_of_view: 0.1,
                min_range: 1.5,
                max_range: 1.5,
                range,
            }),
        );
        fixture.step();
        assert_eq!(fixture.is_marked_ahead(), is_marked);
    }
}

#[test]
fn no_echo_given_as_range_max_marks_nothing() {
    let mut fixture = with(&[]);
    let scan = Scan {
        angle_min: 0.0,
        angle_increment: 0.1,
        range_min: 0.1,
        range_max: 2.0,
        ranges: vec![2.0; 63],
    };
    fixture.send_sensor_data(0, "laser", SensorData::Scan(scan));
    fixture.step();
    assert_eq!((fixture.marks(), fixture.status("sensor scan")), (0, "ok"));
}

#[test]
fn each_source_marks_and_clears_as_it_is_set_to() {
    // A setting, whether a hit then marks, and whether a later miss clears.
    let cases: [(&str, Value, bool, bool); 9] = [
        ("enabled", true.into(), true, true),
        ("inf_is_valid", false.into(), true, false),
        ("clearing", false.into(), true, false),
        ("raytrace_min_range", 1.6.into(), true, false),
        ("raytrace_max_range", 1.2.into(), true, false),
        ("observation_persistence", 5.0.into(), true, false),
        ("marking", false.into(), false, true),
        ("obstacle_min_range", 1.6.into(), false, true),
        ("min_obstacle_height", 0.3.into(), false, false),
    ];
    for (key, value, marks, clears) in cases {
        let name = format!("own.{key}");
        let mut fixture = with(&[
            ("observation_sources", "own other".into()),
            ("other.layer", "own".into()),
            (&name, value),
        ]);
        fixture.beam(0, 1.5);
        assert_eq!(fixture.is_marked_ahead(), marks, "{key}");
        if !marks {
            fixture.beam(1, 1.5);
            fixture.beam(1, f64::NAN);
        }
        fixture.beam(0, f64::INFINITY);
        assert_eq!(fixture.is_marked_ahead(), !clears, "{key}");
    }
}

#[test]
fn rays_start_at_the_sensor_frame_of_a_cloud_that_is_given_in_another() {
    let values = [
        ("camera.sensor_frame", "laser".into()),
        ("camera.obstacle_max_range", 1.45.into()),
    ];
    let mut fixture = with_camera(&values);
    fixture.show(0, &[[1.5, 0.0, 0.2]]);
    assert!(
        fixture.is_marked_ahead(),
        "it is 1.42 m from the laser, and 1.52 m from the camera"
    );
}

#[test]
fn a_source_that_is_misspelt_or_dies_stops_planning_and_is_named() {
    let mut fixture = with_camera(&[
        ("camera.topic", "/pionts".into()),
        ("camera.expected_update_rate", 0.5.into()),
    ]);
    let failure = fixture.compute_path(6.0, 4.0).unwrap_err();
    assert!(
        (failure.code, failure.status) == (ErrorCode::Timeout, "sensor_timeout")
            && failure.message.contains("/pionts")
    );
    fixture.send_goal(6.0, 4.0);
    assert!(fixture.path().is_empty());
    fixture.show(0, &[]);
    assert!(!fixture.path().is_empty());
    assert!((0.4..0.6).contains(&fixture.run_until(|fixture| fixture.path().is_empty())));
    fixture.set_param("camera.enabled", false.into());
    fixture.step();
    assert!(!fixture.path().is_empty());
}

#[test]
fn a_plan_straight_after_a_clearing_goes_round_what_was_last_seen() {
    for plugin in ["VoxelLayer", "ObstacleLayer", "SpatioTemporalVoxelLayer"] {
        let mut fixture = with_camera(&[("camera.plugin", plugin.into())]);
        fixture.show(0, &[[0.0, 2.4, 0.6]]);
        fixture.show(0, &[[1.5, 0.0, 0.4]]);
        fixture.engine.clear(&ClearRequest::Everything);
        assert_eq!((fixture.bends(), fixture.marks()), (true, 1), "{plugin}");
    }
}

#[test]
fn beams_change_unknown_cells_and_walls_as_the_combination_method_has_it() {
    for (method, expected) in [(0, [0, 0, 254]), (1, [0, 254, 254]), (2, [255, 254, 255])] {
        let flat = [
            ("robot_radius", 0.into()),
            ("footprint_padding", 0.into()),
            ("inflation_radius", 0.into()),
        ];
        let mut fixture = with(
            &[
                &flat[..],
                &[
                    ("obstacle_layer.combination_method", method.into()),
                    ("landmarks", 2.into()),
                ],
            ]
            .concat(),
        );
        let mut grid = MapMessage::of(&hall([Area::around(xy(2.025, 4.025), xy(0.05, 0.05))]));
        grid.data[80 * 240..][30..38].fill(-1);
        grid.data[80 * 240 + 50] = -1;
        fixture.send_map(grid);
        fixture.run_for(2.0);
        let costs = |fixture: &Fixture| {
            [32, 40, 50].map(|x| {
                fixture
                    .engine
                    .snapshot()
                    .unwrap()
                    .costmap
                    .rows()
                    .nth(80)
                    .unwrap()[x]
            })
        };
        fixture.beam(0, 1.5);
        assert_eq!(costs(&fixture), expected);
        fixture.engine.clear(&ClearRequest::Everything);
        fixture.run_for(3.0);
        assert_eq!(costs(&fixture), expected, "the last scan is taken in again");
        if method == 1 {
            assert!(
                (fixture.compute_path(1.975, 4.025).unwrap().grid_cost - 0.95).abs() < 1e-3,
                "the tables allow for it"
            );
        }
        fixture.engine.clear(&ClearRequest::Everything);
        fixture.step();
        assert_eq!(costs(&fixture), [255, 254, 255]);
    }
}

#[test]
fn a_denoise_layer_drops_specks_of_the_layers_before_it() {
    let laser = "{plugin: 'nav2_costmap_2d::ObstacleLayer', observation_sources: scan}";
    let layers = format!(
        "plugins: [static_layer, before, denoise, after], before: {laser}, after: {laser}, \
         denoise: {{plugin: 'nav2_costmap_2d::DenoiseLayer'}}"
    );
    let mut fixture = in_the_hall(
        nav2(&layers).with_map(&hall([Area::around(xy(6.025, 6.025), xy(0.05, 0.05))])),
    );
    fixture.beam(0, 1.5);
    assert_eq!(fixture.marks(), 0);
    fixture.beam(0, 1.55);
    assert_eq!(fixture.marks(), 2);
    fixture.beam(1, 1.0);
    assert_eq!(fixture.marks(), 3);
    fixture.set_param("denoise.enabled", false.into());
    fixture.set_param("after.enabled", false.into());
    fixture.step();
    assert_eq!(
        fixture.marks(),
        3,
        "the map's speck is back, and the last layer's mark has gone"
    );
}

#[test]
fn sensors_that_outrun_the_costmap_lose_their_oldest_messages_and_that_is_said() {
    let mut fixture = with(&[]);
    fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 2.0 } else { 0.0 });
    (0..39).for_each(|_| fixture.beam(0, f64::INFINITY));
    fixture.beam(0, 1.5);
    assert!(fixture.errors()[0].contains("the oldest is dropped"));
    assert!(fixture.run_until(|fixture| fixture.is_marked_ahead()) < 2.5);
}

#[test]
fn a_robot_gets_round_a_low_box_and_an_overhang_that_its_lidar_misses() {
    for (shares_a_layer, heights) in [
        (false, Obstacle::LOW),
        (true, Obstacle::LOW),
        (true, Obstacle::OVERHANGING),
    ] {
        let mut mission = Mission::plain(Mode::ActiveGoal, hall([]), xy(1.0, 4.0), xy(6.0, 4.0));
        mission.obstacles.push(Obstacle {
            area: Area::new([4.6, 5.2], [3.5, 4.5]),
            heights,
            during: 0.0..f64::INFINITY,
        });
        mission.add_camera(shares_a_layer);
        let run = simulate(&mission);
        assert_eq!(
            (&run.verdict, run.arrived, run.excused_contacts().len()),
            (&Ok(()), true, 0)
        );
        assert!(
            run.robot.distance_driven < 7.0,
            "{}",
            run.robot.distance_driven
        );
    }
}
