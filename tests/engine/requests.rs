//! Requests, as Nav2's actions make them.

use std::cell::Cell;
use std::time::Duration;

use astar_planner::internal::engine::{ActionGoal, ErrorCode, Output};

use crate::bench::{Bench, barrier, hall, two_corridors};
use crate::sim::floor::xy;
use crate::sim::rig::{in_frame, points};
use crate::sim::slam::Grid;

#[test]
fn all_the_legs_of_a_request_share_one_deadline() {
    for (legs, expected) in [(1, None), (20, Some(ErrorCode::Timeout))] {
        let mut bench = Bench::new(&hall([]), &[]);
        let goals = (0..legs)
            .map(|leg| in_frame("map", xy(2.0 + f64::from(leg % 2), 2.0)))
            .collect();
        bench.engine.handle_action_goal(ActionGoal {
            goals,
            ..ActionGoal::default()
        });
        // Every look at the stopwatch finds a tenth of a second gone.
        let elapsed = Cell::new(Duration::ZERO);
        for output in bench.engine.poll() {
            if let Output::Run(job) = output {
                bench.engine.handle_job_result(
                    job.run(&|| elapsed.replace(elapsed.get() + Duration::from_millis(100))),
                );
            }
        }
        bench.settle();
        assert_eq!(
            bench.answers[0].as_ref().err().map(|failure| failure.code),
            expected
        );
        assert!(elapsed.get() < Duration::from_secs(3));
    }
}

#[test]
fn a_request_waits_for_a_change_that_is_overdue_but_not_for_a_fresh_one() {
    for (age, sees_it) in [(0.0, false), (0.15, true)] {
        let mut bench = Bench::new(&two_corridors(), &[]);
        bench.delay = Box::new(|_| 0.5);
        bench.map(Grid::of(&two_corridors().with([barrier(7.0)])));
        bench.pass(age);
        assert_eq!(
            crate::bench::goes_round(&points(&bench.ask(11.0, 1.0).unwrap().poses)),
            sees_it
        );
    }
}

#[test]
fn a_withdrawn_request_gets_no_answer_and_deactivation_answers_the_rest() {
    let mut bench = Bench::new(&hall([]), &[("managed", true.into())]);
    bench.delay = Box::new(|_| 0.5);
    let query = ActionGoal {
        goals: vec![in_frame("map", xy(5.0, 5.0))],
        ..ActionGoal::default()
    };
    let tickets = [(); 3].map(|()| bench.engine.handle_action_goal(query.clone()));
    bench.step();
    bench.engine.cancel_action_goal(tickets[0]);
    assert!(bench.engine.change_state(0, "deactivate").is_some());
    bench.pass(3.0);
    let statuses: Vec<_> = bench
        .answers
        .iter()
        .map(|answer| answer.as_ref().unwrap_err().status)
        .collect();
    assert_eq!(statuses, ["deactivated"; 2]);
}
