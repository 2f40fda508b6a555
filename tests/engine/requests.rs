//! Requests, as Nav2's actions make them.

use std::cell::Cell;
use std::time::Duration;

use astar_planner::internal::engine::{ActionGoal, ErrorCode, Output, Worker};

use crate::fixture::{Fixture, barrier, hall, two_corridors};
use crate::sim::geometry::xy;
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
            crate::fixture::takes_long_corridor(&positions(
                &fixture.compute_path(11.0, 1.0).unwrap().poses
            )),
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
