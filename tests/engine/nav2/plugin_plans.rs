//! The plugin keeps what the node's paths have: exact ends, escapes, the footprint, path keeping,
//! zones and the blocker's sentence.

use astar_planner::internal::engine::ErrorCode;
use astar_planner::{Plan, Pose};

use super::server::{Server, circle, polygon};
use crate::fixture::{barrier, hall, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::virtual_node::positions;

const START: [f64; 2] = [1.0, 1.0];
const GOAL: [f64; 2] = [11.0, 1.0];
const CART: [[f64; 2]; 4] = [[0.5, 0.3], [0.5, -0.3], [-0.5, -0.3], [-0.5, 0.3]];

fn is_long(plan: &Plan) -> bool {
    takes_long_corridor(&positions(&plan.poses))
}

#[test]
fn a_path_leads_out_of_the_inflation_and_has_exact_ends() {
    let plan = Server::new(hall([]), &[])
        .navigate([0.213, 1.007], [9.011, 3.042])
        .unwrap();
    assert!(plan.escape_len > 0);
    assert_eq!(positions(&plan.poses)[0], xy(0.213, 1.007));
    assert_eq!(plan.poses.last(), Some(&Pose::new(9.011, 3.042, 0.0)));
}

#[test]
fn a_failure_names_the_layer_that_is_in_the_way_and_lets_the_tree_recover() {
    let mut server = Server::new(hall([Area::new([5.0, 6.0], [1.9, 8.0])]), &[]);
    server.marks.push(barrier(5.3));
    let error = server.navigate(START, GOAL).unwrap_err();
    assert_eq!(error.code, ErrorCode::NoValidPath);
    assert!(error.message.contains("lidar_layer"), "{error}");
    let under_mark = server.navigate(START, [5.5, 1.0]).unwrap_err();
    assert_eq!(
        (under_mark.status, under_mark.code),
        ("goal_occupied", ErrorCode::NoValidPath)
    );
    server.marks.clear();
    server.navigate(START, GOAL).unwrap();
}

#[test]
fn a_footprint_that_changes_is_followed() {
    // A corridor of 0.7 m that turns a right angle.
    let walls = [
        Area::new([2.0, 5.0], [1.35, 8.0]),
        Area::new([2.0, 12.0], [0.0, 0.65]),
        Area::new([5.7, 12.0], [0.0, 6.0]),
    ];
    let mut server = Server::new(hall(walls), &[]);
    let goal = [9.0, 7.0];
    for (footprint, fits) in [
        (circle(0.22), true),
        (polygon(CART), false),
        (circle(0.25), true),
        (circle(0.45), false),
    ] {
        server.footprint = footprint;
        assert_eq!(server.navigate(START, goal).is_ok(), fits);
    }
}

#[test]
fn nav2s_polygon_for_a_radius_is_planned_for_as_a_circle() {
    let mut server = Server::new(hall([]), &[]);
    // A path for a footprint would begin with the start's heading, which is 0.
    let plan = server.navigate(START, [1.0, 5.0]).unwrap();
    assert!(plan.poses[0].yaw > 1.5);
}

#[test]
fn a_footprint_that_cannot_be_planned_for_gives_no_path_until_it_is_replaced() {
    let mut server = Server::new(hall([]), &[]);
    let crossed = [CART[0], CART[2], CART[1], CART[3]];
    let not_a_number = [[f64::NAN, 0.0], CART[1], CART[2]];
    for corners in [&crossed[..], &not_a_number, &CART[..2], &[]] {
        server.footprint = polygon(corners.iter().copied());
        let error = server.navigate(START, GOAL).unwrap_err();
        assert_eq!(error.status, "bad_settings");
        assert!(
            error.message.contains("global costmap's footprint"),
            "{error}"
        );
    }
    server.footprint = polygon(CART);
    server.navigate(START, GOAL).unwrap();
}

#[test]
fn the_robot_keeps_its_side_of_a_post_and_another_clients_request_does_not_change_that() {
    let post = Area::square_around(xy(6.0, 4.0), 1.0);
    let mut server = Server::new(hall([post]), &[]);
    let goal = [11.0, 4.0];
    let passes_above = |plan: Plan| plan.poses.iter().any(|pose| pose.y > 4.6);
    assert!(passes_above(server.navigate([1.0, 4.15], goal).unwrap()));

    assert!(!passes_above(server.plan([4.0, 2.0], goal).unwrap()));
    assert!(passes_above(server.navigate([1.1, 3.85], goal).unwrap()));
    let mut fresh = Server::new(hall([post]), &[]);
    assert!(!passes_above(fresh.navigate([1.1, 3.85], goal).unwrap()));
}

#[test]
fn a_mark_on_the_kept_path_gives_a_new_one_and_a_line_in_the_log() {
    let mut server = Server::new(two_corridors(), &[]);
    assert!(!is_long(&server.navigate(START, GOAL).unwrap()));
    server.marks.push(barrier(5.0));
    assert!(is_long(&server.navigate(START, GOAL).unwrap()));
    let log = server.planner.take_log_lines();
    assert!(log[0].1.contains("by lidar_layer"), "{log:?}");

    server.marks.clear();
    server.wait(5.0);
    assert!(!is_long(&server.navigate(START, GOAL).unwrap()));
}

#[test]
fn a_goal_is_moved_through_a_mark_but_not_through_a_wall() {
    // The goal is in a closed room, which the robot would fit into.
    let partition = Area::new([9.0, 9.1], [0.0, 8.0]);
    let behind = [9.2, 4.0];
    let mut server = Server::new(hall([]), &[("tolerance", 1.0.into())]);
    server.marks.push(partition);
    assert!(server.plan(START, behind).unwrap().goal_offset > 0.0);

    // SLAM adds the marks to the map, which changes no cost.
    server.walls.fill(partition, true);
    assert!(server.plan(START, behind).is_err());

    // In a rolling window, the plugin cannot tell the two apart.
    server.is_rolling = true;
    assert!(server.plan(START, behind).is_err());
}

#[test]
fn a_mapped_route_is_preferred_unless_the_map_keeps_changing() {
    let mut server = Server::new(two_corridors(), &[]);
    server.unknown = vec![Area::new([5.0, 7.0], [0.0, 1.9])];
    assert!(is_long(&server.plan(START, GOAL).unwrap()));
    for x in [3.0, 4.0] {
        server
            .walls
            .fill(Area::square_around(xy(x, 7.8), 0.2), true);
        server.plan(START, GOAL).unwrap();
    }
    assert!(!is_long(&server.plan(START, GOAL).unwrap()));
}

#[test]
fn unknown_cells_that_the_inflation_hides_stay_forbidden_to_a_footprint() {
    let mut server = Server::new(hall([]), &[("allow_unknown", false.into())]);
    server.footprint = polygon(CART);
    server.set("tolerance", 0);
    let nose_near_wall = [11.3, 4.0];
    server.plan(START, nose_near_wall).unwrap();
    server.unknown = vec![Area::new([11.7, 11.9], [3.0, 5.0])];
    assert!(server.plan(START, nose_near_wall).is_err());
    server.unknown.clear();
    server.plan(START, nose_near_wall).unwrap();
}

#[test]
fn zones_are_obeyed_and_named_and_can_be_changed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("zones.yaml");
    let mut server = Server::new(two_corridors(), &[]);
    let mut plan_with_zone = |top: f64, kind: &str| {
        let polygon = format!("[[5, 0], [6, 0], [6, {top}], [5, {top}]]");
        let text = format!("zones: [{{name: dock, polygon: {polygon}, {kind}}}]");
        std::fs::write(&file, text).unwrap();
        server.set("zones_file", file.to_str().unwrap());
        server.navigate(START, GOAL)
    };
    assert!(is_long(&plan_with_zone(2.0, "keepout: true").unwrap()));
    let error = plan_with_zone(8.0, "keepout: true").unwrap_err();
    assert!(
        error.message.contains("the keepout zone \"dock\""),
        "{error}"
    );
    assert!(!is_long(&plan_with_zone(2.0, "one_way: 0").unwrap()));
    assert!(is_long(&plan_with_zone(2.0, "one_way: 3.14").unwrap()));

    // A keepout zone is inflated like a wall, so the path does not graze it.
    let beside = plan_with_zone(0.9, "keepout: true");
    server.wait(5.0);
    assert!(beside.is_ok());
    let zone = Area::new([5.0, 6.0], [0.0, 0.9]);
    let poses = positions(&server.plan(START, GOAL).unwrap().poses);
    assert!(poses.iter().all(|&point| zone.distance(point) > 0.35));
}

#[test]
fn a_car_turns_no_tighter_than_smacs_keys_say() {
    let keys = [
        ("motion_model_for_search", "DUBIN".into()),
        ("minimum_turning_radius", 1.5.into()),
    ];
    let mut server = Server::new(hall([]), &keys);
    server.footprint = polygon(CART);
    // The goal is behind the car, so the car must drive a full circle.
    let plan = server.navigate([6.0, 2.0], [5.0, 2.0]).unwrap();
    assert!(plan.length > 1.5 * std::f64::consts::TAU);
}
