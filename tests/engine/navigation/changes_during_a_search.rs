//! A change that is acknowledged while a search runs holds for the result of that search.

use astar_planner::Pose;
use astar_planner::internal::engine::Worker;

use super::set_zone;
use crate::fixture::{Fixture, barrier, hall, two_corridors};
use crate::reference::driving::Robot;
use crate::sim::geometry::xy;
use crate::sim::virtual_node::in_frame;

/// Starts a slow search for a goal, makes the change, and returns the first path that is sent. The
/// costmap takes longer than the search.
fn first_path_after(
    mut fixture: Fixture,
    goal_x: f64,
    is_action: bool,
    change: impl FnOnce(&mut Fixture),
) -> Vec<Pose> {
    fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.8 } else { 0.5 });
    let goal = in_frame("map", xy(goal_x, fixture.robot.unwrap().y));
    if is_action {
        fixture.request(goal);
    } else {
        fixture.engine.handle_goal(goal);
    }
    fixture.run_for(0.45);
    change(&mut fixture);
    fixture.run_until(|fixture| !fixture.action_results.is_empty() || !fixture.paths.is_empty());
    match fixture.action_results.pop() {
        Some(result) => result.unwrap().poses,
        None => fixture.paths_with_headings.remove(0),
    }
}

#[test]
fn a_zone_that_is_set_during_a_search_is_obeyed_by_its_result() {
    for is_action in [false, true] {
        for rule in ["keepout: true", "one_way: 3.14"] {
            let fixture = Fixture::new(&two_corridors(), &[]);
            let add_zone = |fixture: &mut Fixture| set_zone(fixture, barrier(7.0), rule);
            let path = first_path_after(fixture, 11.0, is_action, add_zone);
            assert!(path.iter().any(|pose| pose.y > 6.0), "{rule}");
        }
    }
}

#[test]
fn a_result_does_not_reverse_if_that_was_forbidden_during_its_search() {
    for is_action in [false, true] {
        let mut fixture =
            Fixture::without_map(Robot::car().reversing().params()).with_map(&hall([]));
        fixture.robot = Some(xy(6.0, 4.0));
        fixture.step();
        let forbid = |fixture: &mut Fixture| fixture.set_param("allow_reverse", false.into());
        let path = first_path_after(fixture, 5.0, is_action, forbid);
        assert!(path.len() > 1);
        for step in path.windows(2) {
            Robot::car().check_steering(step[0], step[1]).unwrap();
        }
    }
}
