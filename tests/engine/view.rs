//! What RViz is given to draw: the status, the start, the goal, the path and the blocker.

use std::f64::consts::{FRAC_PI_2, PI};

use astar_planner::internal::engine::{FittedView, Marker, MarkerTopic, SettingsReader, Shape};
use astar_planner::{Geometry, Point, Pose};

use crate::fixture::{Fixture, barrier, hall, two_corridors};
use crate::reference::params;
use crate::sim::floor::Floor;
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::in_frame;

/// The size of the 3D view in the window of config/planner.rviz, measured in RViz.
const RVIZ_VIEW_PX: [f64; 2] = [900.0, 709.0];

fn status(fixture: &Fixture) -> String {
    fixture.engine.view().status().into()
}

fn markers(fixture: &Fixture, namespace: &str) -> Vec<Marker> {
    let mut markers = fixture.engine.view().markers(MarkerTopic::Markers);
    markers.retain(|marker| marker.namespace == namespace);
    markers
}

fn points(markers: &[Marker]) -> Vec<Point> {
    let points_of = |marker: &Marker| match &marker.shape {
        Shape::Lines { points, .. } => points.clone(),
        _ => Vec::new(),
    };
    markers.iter().flat_map(points_of).collect()
}

fn is_drawn_at(fixture: &Fixture, namespace: &str, x: f64, y: f64) -> bool {
    let points = points(&markers(fixture, namespace));
    let is_there = |point: &Point| (point.x - x).hypot(point.y - y) < 0.03;
    points.iter().any(is_there)
}

#[test]
fn the_status_says_what_is_missing_and_each_click_is_drawn_at_once() {
    let mut fixture = Fixture::without_map(params(&[]));
    fixture.step();
    assert!(status(&fixture).contains("map"), "{}", status(&fixture));

    fixture.send_map(MapMessage::of(&two_corridors()));
    fixture.send_goal(11.0, 1.0);
    fixture.step();
    assert!(status(&fixture).contains("2D Pose Estimate"));
    assert!(is_drawn_at(&fixture, "goal", 11.0, 1.0));
    assert!(markers(&fixture, "start").is_empty());

    let start = in_frame("map", xy(1.0, 1.0));
    fixture.engine.handle_initial_pose(&start);
    assert!(is_drawn_at(&fixture, "start", 1.0, 1.0));
    fixture.run_until(|fixture| !fixture.path().is_empty());
    let status = status(&fixture);
    assert!(
        status.contains("10.0") && status.contains(" ms"),
        "{status}"
    );
    assert!(is_drawn_at(&fixture, "path", 11.0, 1.0));
}

#[test]
fn a_map_file_or_a_zones_file_that_is_refused_is_named_in_the_status() {
    for assignment in ["map_file:=mistyped.yaml", "zones_file:=mistyped.yaml"] {
        let mut reader = SettingsReader::for_node(None, "astar_planner");
        reader.add_assignment(assignment);
        let mut fixture = Fixture::without_map(reader.finish().with_files());
        fixture.run_for(0.5);
        let status = status(&fixture);
        assert!(status.contains("mistyped.yaml"), "{status}");
    }
}

#[test]
fn each_failure_has_its_reason_in_the_status_and_its_label_at_the_blocker() {
    let wall = |y: [f64; 2]| Area::new([6.0, 6.15], y);
    let thick_wall = hall([Area::new([5.0, 7.0], [3.0, 5.0])]);
    let narrow_door = hall([wall([0.0, 3.0]), wall([3.35, 8.0])]);
    let sealed = hall([wall([0.0, 8.0])]);
    let cases: [(&Floor, [f64; 2], &str, &str); 5] = [
        (
            &thick_wall,
            [6.0, 4.0],
            "the goal is in a wall",
            "in a wall",
        ),
        (&sealed, [6.08, 4.0], "the goal is in a wall", "in a wall"),
        (&sealed, [9.0, 4.0], "shut by a wall", "shut by a wall"),
        (&narrow_door, [9.0, 4.0], "too narrow", "gap of 0.40 m"),
        (&sealed, [15.0, 4.0], "outside the map", "the map ends here"),
    ];
    for (floor, [x, y], reason, label) in cases {
        let mut fixture = Fixture::new(floor, &[]);
        fixture.send_goal(x, y);
        fixture.run_for(0.5);
        let status = status(&fixture);
        assert!(
            status.starts_with("No path") && status.contains(reason),
            "{status}"
        );
        assert_eq!(fixture.labels(MarkerTopic::Blocker), [label]);
        assert!(is_drawn_at(&fixture, "goal", x, y) && markers(&fixture, "path").is_empty());
    }
}

#[test]
fn a_path_in_reverse_has_another_colour_than_the_same_path_forwards() {
    let colour_of_path = |yaw: f64| {
        let car = [
            (
                "footprint",
                "[[-0.2,-0.2],[0.5,-0.2],[0.5,0.2],[-0.2,0.2]]".into(),
            ),
            ("motion_model", "ackermann".into()),
            ("minimum_turning_radius", 3.0.into()),
            ("allow_reverse", true.into()),
        ];
        let mut fixture = Fixture::without_map(params(&car));
        fixture.send_map(MapMessage::of(&hall([])));
        let pose_at = |x: f64| {
            let mut pose = in_frame("map", xy(x, 4.0));
            pose.orientation = *nalgebra::UnitQuaternion::from_euler_angles(0.0, 0.0, yaw);
            pose
        };
        fixture.engine.handle_initial_pose(&pose_at(3.0));
        fixture.engine.handle_goal(pose_at(6.0));
        fixture.run_until(|fixture| !fixture.path().is_empty());
        markers(&fixture, "path")[0].colour
    };
    assert_ne!(colour_of_path(0.0), colour_of_path(PI));
}

#[test]
fn a_goal_that_is_moved_is_drawn_at_both_places() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    fixture.send_goal(6.0, 1.8);
    fixture.run_until(|fixture| !fixture.path().is_empty());
    let end = *fixture.path().last().unwrap();
    assert!(end.y < 1.7, "{end}");
    assert!(is_drawn_at(&fixture, "goal", 6.0, 1.8) && is_drawn_at(&fixture, "goal", end.x, end.y));
}

#[test]
fn the_fitted_view_shows_all_of_a_map_and_fills_most_of_the_window() {
    for (width, height, yaw) in [
        (604, 307, 0.0),
        (1006, 1674, 0.0),
        (16, 12, 0.0),
        (4000, 100, FRAC_PI_2),
        (900, 500, 0.6),
    ] {
        let geometry = Geometry::new(width, height, 0.05, Pose::new(-15.0, 25.0, yaw)).unwrap();
        let view = FittedView::of(&geometry);
        let (sin, cos) = f64::sin_cos(yaw);
        let mut largest_fraction: f64 = 0.0;
        for (column, row) in [(0, 0), (width, 0), (0, height), (width, height)] {
            let along = column as f64 * 0.05;
            let across = row as f64 * 0.05;
            let x = -15.0 + along * cos - across * sin - view.centre.x;
            let y = 25.0 + along * sin + across * cos - view.centre.y;
            for (offset_m, size_px) in [x, y].into_iter().zip(RVIZ_VIEW_PX) {
                let fraction = offset_m.abs() * view.pixels_per_metre / (size_px / 2.0);
                largest_fraction = largest_fraction.max(fraction);
            }
        }
        assert!((0.9..1.0).contains(&largest_fraction), "{largest_fraction}");
    }
}

#[test]
fn a_change_of_route_is_logged_with_its_cause_for_a_goal_and_for_an_action() {
    for is_action in [false, true] {
        let mut fixture = Fixture::new(&two_corridors(), &[]);
        if !is_action {
            fixture.send_goal(11.0, 1.0);
        }
        for second in 0..8 {
            if is_action {
                let _ = fixture.compute_path(11.0, 1.0);
            }
            if second == 1 {
                fixture.world = Some(two_corridors().with([barrier(2.5)]));
            }
            fixture.run_for(1.0);
        }
        let lines = fixture.log.iter().map(|(.., line)| line);
        let routes: Vec<&String> = lines.filter(|line| line.starts_with("route: ")).collect();
        let [route] = routes[..] else {
            panic!("{:#?}", fixture.log);
        };
        assert!(
            route.contains("blocked at (2.")
                && route.contains("scan")
                && route.contains("m longer"),
            "{route}"
        );
    }
}

#[test]
fn with_a_large_map_from_a_topic_the_status_is_near_enough_to_the_robot_for_the_first_view() {
    let fixture = Fixture::new(&Floor::filled(xy(80.0, 80.0), false), &[]);
    let Shape::Rectangle { centre, size_m } = markers(&fixture, "status")[0].shape else {
        panic!("the status has no background");
    };
    let farthest_px = (centre.y.abs() + size_m[1] / 2.0) * FittedView::default().pixels_per_metre;
    assert!(farthest_px < RVIZ_VIEW_PX[1] / 2.0, "{farthest_px}");
}

#[test]
fn a_goal_outside_the_map_is_logged_once_with_its_headings() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    for x in [11.0, 20.0] {
        fixture.send_goal(x, 1.0);
        fixture.run_for(1.0);
    }
    let errors = fixture.errors();
    assert!(
        errors.len() == 1 && errors[0].contains("0.000 rad at the goal"),
        "{errors:#?}"
    );
}
