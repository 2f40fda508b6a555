//! What the costmap covers, and how it reads a map.

use astar_planner::internal::Patch;
use astar_planner::internal::engine::{ActionGoal, StampedPose, TransformStamped};
use astar_planner::{Pose, Value};

use crate::fixture::{Fixture, barrier, hall, nav2, takes_long_corridor, two_corridors};
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{in_frame, occupancy_map, positions};

#[test]
fn a_rolling_window_needs_no_map_and_keeps_its_marks_as_it_moves() {
    let file = "rolling_window: true, width: 10, height: 10, track_unknown_space: true, robot_radius: 0.22, \
                plugins: [obstacle_layer, inflation_layer], obstacle_layer: {observation_sources: scan, scan: {clearing: true, inf_is_valid: true}}";
    let own = crate::reference::params(&[
        ("rolling_window", true.into()),
        ("width", 10.into()),
        ("height", 10.into()),
    ]);
    for mut fixture in [nav2(file), Fixture::without_map(own)] {
        let post = Area::new([4.0, 4.2], [3.7, 4.3]);
        assert_eq!(
            fixture.compute_path(6.0, 4.0).unwrap_err().status,
            "tf_error"
        );
        (fixture.robot, fixture.world) = (Some(xy(2.0, 4.0)), Some(hall([post])));
        fixture.run_for(0.2);
        assert_eq!(
            fixture.compute_path(8.0, 4.0).unwrap_err().status,
            "goal_outside_map"
        );
        (fixture.robot, fixture.world) = (Some(xy(3.2, 4.0)), None);
        fixture.step();
        let plan = fixture.compute_path(8.0, 4.0).unwrap();
        assert!(
            positions(&plan.poses)
                .iter()
                .all(|&point| post.distance(point) > 0.1)
        );
        assert!(
            (2.5..plan.length - 0.8).contains(&plan.unknown_length),
            "{plan}"
        );
    }
}

#[test]
fn a_rolling_window_shows_the_part_of_a_map_that_it_covers() {
    let mut fixture = nav2("rolling_window: true, width: 6, height: 6, resolution: 0.05")
        .with_map(&two_corridors());
    for x in [1.0, 7.013] {
        fixture.robot = Some(xy(x, 1.0));
        fixture.step();
        assert_eq!(
            fixture
                .engine
                .snapshot()
                .unwrap()
                .costmap
                .geometry()
                .width(),
            120
        );
        assert_eq!(
            fixture
                .lethal_in(Area::new([x + 1.0, x + 2.0], [1.0, 2.9]))
                .len(),
            20 * 20
        );
    }
}

#[test]
fn with_no_static_layer_and_no_rolling_the_rectangle_stays_put() {
    let mut fixture = nav2("plugins: [inflation_layer], width: 20, height: 10, origin_x: -10.0");
    fixture.robot = Some(xy(-9.0, 1.0));
    assert_eq!(
        (
            fixture.compute_path(9.0, 9.0).is_ok(),
            fixture.compute_path(11.0, 9.0).is_ok()
        ),
        (true, false)
    );
}

#[test]
fn a_map_in_another_frame_is_placed_by_tf_and_keeps_its_patches_when_that_moves() {
    let mut fixture = Fixture::without_map(astar_planner::Params::default());
    fixture
        .engine
        .handle_map(0, "site", occupancy_map(MapMessage::of(&two_corridors())));
    fixture.run_for(1.0);
    assert!(fixture.errors()[0].contains("\"site\""));
    for (x, is_patched) in [(20.0, false), (30.0, true)] {
        let pose = StampedPose::flat("map", Pose::new(x, 0.0, std::f64::consts::FRAC_PI_2));
        fixture.engine.handle_transform(&TransformStamped {
            child: "site".into(),
            pose,
            is_static: true,
        });
        fixture.robot = Some(xy(x - 1.0, 1.0));
        fixture.run_for(0.6);
        assert_eq!(
            fixture.compute_path(x - 1.0, 11.0).unwrap().length > 15.0,
            is_patched
        );
        fixture.engine.handle_map_update(
            0,
            "site",
            Patch {
                corner: [140, 0],
                size: [2, 40],
                data: vec![100; 80],
            },
        );
    }
}

#[test]
fn several_static_layers_are_waited_for_and_erase_nothing_of_each_other() {
    let layers = "plugins: [static_layer, second], second: {plugin: 'nav2_costmap_2d::StaticLayer', map_topic: pallets}";
    let mut fixture = nav2(layers).with_map(&two_corridors());
    assert!(
        fixture
            .compute_path(11.0, 1.0)
            .unwrap_err()
            .message
            .contains("pallets")
    );
    fixture.engine.handle_map(
        1,
        "map",
        occupancy_map(MapMessage {
            origin: xy(0.013, 0.0),
            ..MapMessage::of(&Floor::filled(xy(9.0, 8.0), false).with([barrier(7.0)]))
        }),
    );
    for enabled in [true, false] {
        fixture.set_param("second.enabled", enabled.into());
        assert_eq!(
            takes_long_corridor(&positions(&fixture.compute_path(11.0, 1.0).unwrap().poses)),
            enabled
        );
    }
}

#[test]
fn with_allow_outside_map_a_goal_beyond_the_edge_is_reached_through_unknown_space() {
    let mut map = hall([]);
    map.fill(Area::new([11.0, 12.0], [0.5, 1.5]), false);
    let mut fixture = Fixture::new(&map, &[]);
    assert_eq!(
        fixture.compute_path(15.0, 1.0).unwrap_err().status,
        "goal_outside_map"
    );
    fixture.set_param("allow_outside_map", true.into());
    for beyond in [3.0, 30.0] {
        let plan = fixture.compute_path(12.0 + beyond, 1.0).unwrap();
        assert!(
            (plan.unknown_length - beyond).abs() < 0.06 && plan.goal_offset == 0.0,
            "{plan}"
        );
    }
    fixture.send_goal(12.0, -20.0);
    fixture.step();
    assert_eq!(fixture.path().last(), Some(&xy(12.0, -20.0)));
    for far in [1e7, 1e300, f64::NAN] {
        assert_eq!(
            fixture.compute_path(far, far).unwrap_err().status,
            "goal_outside_map"
        );
    }
}

#[test]
fn each_option_for_grey_and_unknown_cells_gives_nav2s_cost() {
    // A grey cell, an unknown one 0.4 m from a wall, and a free one beside a lone unknown one.
    let cases: [(&str, Value, [u8; 3]); 4] = [
        ("trinary_costmap", true.into(), [0, 255, 0]),
        ("trinary_costmap", false.into(), [127, 255, 0]),
        ("inflate_unknown", true.into(), [0, 151, 0]),
        ("inflate_around_unknown", true.into(), [0, 254, 253]),
    ];
    for (name, value, expected) in cases {
        let mut fixture = Fixture::new(
            &hall([]),
            &[("lethal_cost_threshold", 100.into()), (name, value)],
        );
        let mut grid = MapMessage::of(&hall([]));
        [(100, 50), (9, -1), (150, -1)]
            .into_iter()
            .for_each(|(x, value)| grid.data[80 * 240 + x] = value);
        fixture.send_map(grid);
        fixture.step();
        assert_eq!(
            [100, 9, 151].map(|x| fixture
                .engine
                .snapshot()
                .unwrap()
                .costmap
                .rows()
                .nth(80)
                .unwrap()[x]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn each_planner_id_has_settings_of_its_own() {
    let mut fixture = Fixture::new(
        &two_corridors(),
        &[
            ("planner_plugins", "GridBased Loose".into()),
            ("Loose.tolerance", 1.into()),
        ],
    );
    let ask = |fixture: &mut Fixture, id: &str| {
        fixture.engine.handle_action_goal(ActionGoal {
            goals: vec![in_frame("map", xy(6.0, 2.3))],
            planner_id: id.into(),
            start: None,
        });
        fixture.settle();
        fixture.action_results.remove(0).is_ok()
    };
    assert_eq!(
        ["", "GridBased", "Loose"].map(|id| ask(&mut fixture, id)),
        [false, false, true]
    );
    fixture.set_param("GridBased.tolerance", 1.into());
    fixture.set_param("Loose.tolerance", 0.into());
    assert_eq!(
        ["", "GridBased", "Loose"].map(|id| ask(&mut fixture, id)),
        [true, true, false]
    );
}
