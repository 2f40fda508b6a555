//! The goals of Nav2's actions.

use std::cell::Cell;
use std::time::Duration;

use astar_planner::internal::engine::{ActionGoal, ActionResult, ErrorCode, Output, Worker};

use crate::fixture::{Fixture, barrier, hall, takes_long_corridor, two_corridors};
use crate::sim::geometry::{Area, xy};
use crate::sim::slam::MapMessage;
use crate::sim::virtual_node::{in_frame, positions};

#[test]
fn all_the_legs_of_a_request_share_one_deadline() {
    for (legs, expected) in [(1, None), (20, Some(ErrorCode::Timeout))] {
        let mut fixture = Fixture::new(&hall([]), &[]);
        let goals = (0..legs)
            .map(|leg| in_frame("map", xy(2.0 + f64::from(leg % 2), 2.0)))
            .collect();
        fixture.engine.handle_action_goal(ActionGoal {
            goals,
            ..ActionGoal::default()
        });
        // Every look at the stopwatch finds a tenth of a second gone.
        let elapsed = Cell::new(Duration::ZERO);
        for output in fixture.engine.poll() {
            if let Output::Run(job) = output {
                fixture.engine.handle_job_result(
                    job.run(&|| elapsed.replace(elapsed.get() + Duration::from_millis(100))),
                );
            }
        }
        fixture.settle();
        assert_eq!(
            fixture.action_results[0]
                .as_ref()
                .err()
                .map(|failure| failure.code),
            expected
        );
        assert!(elapsed.get() < Duration::from_secs(3));
    }
}

#[test]
fn a_request_waits_for_a_change_that_is_overdue_but_not_for_a_fresh_one() {
    for (age, sees_it) in [(0.0, false), (0.15, true)] {
        let mut fixture = Fixture::new(&two_corridors(), &[]);
        fixture.job_duration = Box::new(|worker| if worker == Worker::Costmap { 0.5 } else { 0.0 });
        fixture.send_map(MapMessage::of(&two_corridors().with([barrier(7.0)])));
        fixture.run_for(age);
        assert_eq!(
            takes_long_corridor(&positions(&fixture.compute_path(11.0, 1.0).unwrap().poses)),
            sees_it
        );
    }
}

#[test]
fn a_withdrawn_request_gets_no_answer_and_deactivation_answers_the_rest() {
    let mut fixture = Fixture::new(&hall([]), &[("managed", true.into())]);
    fixture.job_duration = Box::new(|_| 0.5);
    let query = ActionGoal {
        goals: vec![in_frame("map", xy(5.0, 5.0))],
        ..ActionGoal::default()
    };
    let tickets = [(); 3].map(|()| fixture.engine.handle_action_goal(query.clone()));
    fixture.step();
    fixture.engine.cancel_action_goal(tickets[0]);
    assert!(fixture.engine.change_state(0, "deactivate").is_some());
    fixture.run_for(3.0);
    let statuses: Vec<_> = fixture
        .action_results
        .iter()
        .map(|answer| answer.as_ref().unwrap_err().status)
        .collect();
    assert_eq!(statuses, ["deactivated"; 2]);
}

/// Starts an action for a path along the short corridor. Its search takes half a second.
fn start_slow_search(fixture: &mut Fixture) {
    fixture.job_duration = Box::new(|worker| if worker == Worker::Action { 0.5 } else { 0.0 });
    fixture.request(in_frame("map", xy(11.0, 1.0)));
    fixture.step();
}

fn wait_for_result(fixture: &mut Fixture) -> ActionResult {
    fixture.run_until(|fixture| !fixture.action_results.is_empty());
    fixture.action_results.remove(0)
}

#[test]
fn a_path_that_is_blocked_during_its_search_is_planned_again() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    start_slow_search(&mut fixture);
    fixture.send_map(MapMessage::of(&two_corridors().with([barrier(7.0)])));
    let plan = wait_for_result(&mut fixture).unwrap();
    assert!(takes_long_corridor(&positions(&plan.poses)));
}

#[test]
fn a_path_is_planned_again_if_the_planners_settings_change_during_its_search() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    start_slow_search(&mut fixture);
    fixture.set_param("smooth", false.into());
    let first = wait_for_result(&mut fixture).unwrap();

    let mut fresh = Fixture::new(&two_corridors(), &[("smooth", false.into())]);
    assert_eq!(first.poses, fresh.compute_path(11.0, 1.0).unwrap().poses);
}

#[test]
fn an_action_times_out_if_every_path_is_blocked_before_its_search_ends() {
    let mut fixture = Fixture::new(&two_corridors(), &[]);
    start_slow_search(&mut fixture);
    let long_corridor = Area::new([7.0, 7.4], [6.1, 8.0]);
    for closed in [barrier(7.0), long_corridor, barrier(7.0)] {
        assert!(fixture.action_results.is_empty());
        fixture.send_map(MapMessage::of(&two_corridors().with([closed])));
        fixture.run_for(0.5);
    }
    let error = wait_for_result(&mut fixture).unwrap_err();
    assert_eq!(error.code, ErrorCode::Timeout);
}

#[test]
fn no_path_is_sent_if_a_sensor_times_out_during_the_search() {
    let values = [
        ("observation_sources", "scan".into()),
        ("scan.expected_update_rate", 0.2.into()),
    ];
    let mut fixture = Fixture::new(&two_corridors(), &values);
    fixture.world = Some(two_corridors());
    fixture.run_for(0.5);
    start_slow_search(&mut fixture);
    fixture.world = None;
    let error = wait_for_result(&mut fixture).unwrap_err();
    assert_eq!(error.status, "sensor_timeout");
}
