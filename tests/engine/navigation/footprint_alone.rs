//! A robot that has a `footprint`, and a `motion_model` or a Nav2 plugin that is for round robots.

use astar_planner::Pose;
use astar_planner::internal::engine::{SettingsReader, StampedPose};

use super::set_zone;
use crate::fixture::{Fixture, hall};
use crate::sim::geometry::{Area, xy};

const CART: &str = "[[-0.5, -0.3], [0.5, -0.3], [0.5, 0.3], [-0.5, 0.3]]";

/// Starts from a Nav2 file with these planners. A wall begins at x = 6 m.
fn cart_under_nav2(planner_keys: &str) -> Fixture {
    let file = tempfile::NamedTempFile::new().unwrap();
    let yaml = format!(
        "planner_server: {{ros__parameters: {{{planner_keys}}}}}\n\
         global_costmap: {{global_costmap: {{ros__parameters: {{footprint: '{CART}'}}}}}}"
    );
    std::fs::write(&file, yaml).unwrap();
    let mut reader = SettingsReader::for_node(None, "planner_server");
    reader.add_assignment(&format!("nav2_params_file:={}", file.path().display()));
    Fixture::without_map(reader.finish()).with_map(&hall([Area::new([6.0, 6.2], [0.0, 4.0])]))
}

/// A path along y = 1 m from the robot to this x.
fn straight_path_to(x: f64) -> Vec<Pose> {
    let poses = (20..).map(|cells| Pose::new(0.05 * f64::from(cells), 1.0, 0.0));
    poses.take_while(|pose| pose.x <= x).collect()
}

fn is_valid(fixture: &mut Fixture, path: &[Pose]) -> bool {
    fixture.engine.blocked_ahead("map", path, f64::INFINITY) == Some(Vec::new())
}

#[test]
fn under_navfn_a_path_whose_nose_ends_in_a_wall_is_not_valid() {
    let navfn = "GridBased: {plugin: nav2_navfn_planner::NavfnPlanner}";
    let navfn_and_hybrid = format!(
        "planner_plugins: [GridBased, Hybrid], {navfn}, \
         Hybrid: {{plugin: nav2_smac_planner::SmacPlannerHybrid}}"
    );
    for planner_keys in [navfn, &navfn_and_hybrid] {
        let mut fixture = cart_under_nav2(planner_keys);
        assert!(is_valid(&mut fixture, &straight_path_to(5.4)));
        assert!(!is_valid(&mut fixture, &straight_path_to(5.6)));
    }
}

#[test]
fn a_path_is_not_valid_once_a_keepout_zone_is_laid_along_it_from_the_robot_on() {
    let mut fixture = cart_under_nav2("planner_plugins: [GridBased]");
    set_zone(
        &mut fixture,
        Area::new([0.7, 4.0], [0.7, 1.3]),
        "keepout: true",
    );
    fixture.step();
    assert!(!is_valid(&mut fixture, &straight_path_to(5.4)));
    let way_out = fixture.compute_path(5.0, 2.0).unwrap();
    assert!(is_valid(&mut fixture, &way_out.poses));
}

#[test]
fn under_round_the_path_ends_with_the_goals_heading_and_the_robot_arrives_with_any() {
    let mut fixture = Fixture::new(&hall([]), &[("footprint", CART.into())]);
    let goal = Pose::new(3.0, 1.0, 2.0);
    fixture.engine.handle_goal(StampedPose::flat("map", goal));
    fixture.step();
    let end = *fixture.paths_with_headings[0].last().unwrap();
    assert!((end.yaw - goal.yaw).abs() < 1e-9);
    fixture.robot = Some(xy(3.0, 1.0));
    fixture.run_for(0.5);
    assert_eq!(fixture.status("goal"), "reached");
}
