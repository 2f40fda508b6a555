//! What the node makes of the things that real Nav2 files and navigators bring.

use astar_planner::Value;
use astar_planner::internal::engine::{Settings, StampedPose};

use crate::fixture::{Fixture, barrier, hall, nav2, nav2_file, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::virtual_node::{in_frame, positions};

const CONTAINER: &str = "plugins: [both], both: {plugin: 'nav2_costmap_2d::PluginContainerLayer', \
    plugins: [map, lidar, margin], map: {plugin: 'nav2_costmap_2d::StaticLayer'}, \
    lidar: {plugin: 'nav2_costmap_2d::ObstacleLayer', observation_sources: scan, \
            scan: {data_type: LaserScan}}, \
    margin: {plugin: 'nav2_costmap_2d::InflationLayer', inflation_radius: 0.9}}";

fn with_planner(keys: &str) -> Fixture {
    nav2_file(&format!(
        "planner_server: {{ros__parameters: {{GridBased: {{{keys}}}}}}}"
    ))
}

fn value_of(fixture: &Fixture, name: &str) -> Value {
    fixture.engine.params().get(name).unwrap()
}

#[test]
fn the_layers_in_a_container_are_served() {
    let mut fixture = nav2(CONTAINER).with_map(&two_corridors());
    assert_eq!(value_of(&fixture, "inflation_radius"), 0.9.into());
    assert!(fixture.compute_path(6.0, 4.0).is_err(), "that is in a wall");
    fixture.world = Some(two_corridors().with([barrier(2.2)]));
    fixture.run_for(1.0);
    let plan = fixture.compute_path(11.0, 1.0).unwrap();
    assert!(takes_long_corridor(&positions(&plan.poses)));

    fixture.set_param("both.margin.inflation_radius", 0.6.into());
    assert_eq!(value_of(&fixture, "inflation_radius"), 0.6.into());
    fixture.set_param("both.enabled", false.into());
    assert!(fixture.compute_path(4.0, 4.0).is_ok());
}

#[test]
fn an_unsupported_layer_in_a_container_gives_no_path_and_names_the_plugin() {
    let keys = CONTAINER.replace("ObstacleLayer", "CliffLayer");
    let error = nav2(&keys).with_map(&hall([])).compute_path(5.0, 1.0);
    let message = error.unwrap_err().message;
    assert!(message.contains("both.lidar") && message.contains("use the Nav2 plugin"));
}

#[test]
fn a_stamped_goal_in_the_robots_frame_stays_where_it_was_when_it_is_sent_again() {
    let mut fixture = Fixture::new(&hall([]), &[]);
    let goal = StampedPose {
        stamp: fixture.stamp(),
        ..in_frame("base_link", xy(6.0, 0.0))
    };
    for second in 0..40 {
        fixture.robot = Some(xy(1.0 + 0.1 * f64::from(second), 1.0));
        fixture.run_for(1.0);
        fixture.request(goal.clone());
        fixture.run_until(|fixture| !fixture.action_results.is_empty());
        let plan = fixture.action_results.remove(0).unwrap();
        assert_eq!(positions(&plan.poses).last(), Some(&xy(7.0, 1.0)));
    }
}

#[test]
fn an_infinite_range_is_read_as_the_longest_one() {
    let keys = "obstacle_layer: {observation_sources: scan, scan: {data_type: LaserScan, \
                obstacle_max_range: .inf, raytrace_max_range: .inf, min_obstacle_height: -.inf}}";
    let mut fixture = nav2(keys).with_map(&hall([]));
    assert_eq!(value_of(&fixture, "obstacle_max_range"), 100.0.into());
    assert!(fixture.compute_path(5.0, 1.0).is_ok());
}

#[test]
fn smac_hybrid_with_no_turning_radius_turns_within_a_cell() {
    let keys = "plugin: 'nav2_smac_planner::SmacPlannerHybrid', minimum_turning_radius: 0";
    let mut fixture = with_planner(keys).with_map(&hall([]));
    assert!(fixture.compute_path(1.0, 5.0).unwrap().length < 4.5);
}

#[test]
fn a_robot_on_a_mapped_pallet_gets_a_path_if_the_static_layer_clears_its_footprint() {
    let pallet = Area::square_around(xy(1.0, 1.0), 0.8);
    let start_on_pallet = |is_enabled: bool| {
        let keys = format!(
            "footprint: '[[0.5, 0.5], [0.5, -0.5], [-0.5, -0.5], [-0.5, 0.5]]', \
             static_layer: {{footprint_clearing_enabled: {is_enabled}}}"
        );
        let mut fixture = nav2(&keys).with_map(&hall([pallet]));
        (fixture.compute_path(9.0, 4.0), fixture)
    };
    let (result, _) = start_on_pallet(false);
    assert_eq!(result.unwrap_err().status, "start_occupied");

    let (result, mut fixture) = start_on_pallet(true);
    assert!(result.is_ok());
    assert!(fixture.lethal_in(pallet).is_empty());
    fixture.robot = Some(xy(5.0, 4.0));
    fixture.run_for(0.5);
    assert_eq!(fixture.lethal_in(pallet).len(), pallet.cells().count());
}

#[test]
fn theta_stars_weights_set_how_much_costs_count() {
    let plugin = "plugin: 'nav2_theta_star_planner::ThetaStarPlanner'";
    for (weights, multiplier) in [("", 2.0), ("w_traversal_cost: 12, w_euc_cost: 2", 6.0)] {
        let fixture = with_planner(&format!("{plugin}, {weights}"));
        assert_eq!(
            value_of(&fixture, "cost_travel_multiplier"),
            multiplier.into()
        );
    }
}

#[test]
fn an_asymmetric_inflation_layer_has_its_own_defaults() {
    let layer = "plugins: [margin], margin: {plugin: 'nav2_costmap_2d::AsymmetricInflationLayer'";
    for (keys, factor) in [("", 4.0), ("cost_scaling_factor_left: 7", 7.0)] {
        let fixture = nav2(&format!("{layer}, {keys}}}"));
        assert_eq!(value_of(&fixture, "inflation_radius"), 2.0.into());
        assert_eq!(value_of(&fixture, "cost_scaling_factor"), factor.into());
    }
}

#[test]
fn a_file_that_names_our_plugin_gives_the_node_the_same_settings() {
    let fixture = with_planner(
        "plugin: 'astar_planner::AStarPlanner', motion_model_for_search: REEDS_SHEPP, \
         final_approach_distance: 0.7, replan_margin: 0.2",
    );
    for (name, value) in [
        ("GridBased.motion_model", Value::from("ackermann")),
        ("GridBased.final_approach_distance", 0.7.into()),
        ("replan_margin", 0.2.into()),
    ] {
        assert_eq!(value_of(&fixture, name), value);
    }
    assert!(fixture.errors().is_empty(), "{:?}", fixture.errors());
}

#[test]
fn our_plugins_section_may_forbid_the_reversing_that_the_controller_allows() {
    for (keys, may_reverse) in [("", true), ("reverse_as_last_resort: false", false)] {
        let fixture = nav2_file(&format!(
            "planner_server: {{ros__parameters: {{GridBased: {{plugin: AStarPlanner, {keys}}}}}}}\n\
             controller_server: {{ros__parameters: {{FollowPath: {{plugin: MPPIController, \
             vx_min: -0.3}}}}}}"
        ));
        assert_eq!(
            value_of(&fixture, "reverse_as_last_resort"),
            may_reverse.into()
        );
    }
}

#[test]
fn a_key_of_nav2s_that_has_no_effect_can_be_set() {
    let params = nav2("").engine.params();
    let is_accepted = |name: &str, value: Value| {
        Settings::changed(&params, &[(name.into(), Some(value))]).is_ok()
    };
    assert!(is_accepted("GridBased.use_astar", true.into()));
    assert!(is_accepted("GridBased.smoother.w_data", 0.1.into()));
    assert!(is_accepted("expected_planner_frequency", 5.0.into()));
    assert!(is_accepted(
        "static_layer.subscribe_to_updates",
        true.into()
    ));

    assert!(!is_accepted("GridBase.use_astar", true.into()));
    assert!(!is_accepted("static_layer.inflation_radius", 1.0.into()));
    // These would change what Nav2 does.
    assert!(!is_accepted(
        "GridBased.motion_model_for_search",
        "DUBIN".into()
    ));
    assert!(!is_accepted(
        "GridBased.use_quadratic_cost_penalty",
        true.into()
    ));
}
