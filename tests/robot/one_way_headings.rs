//! A car whose start or goal faces against the traffic of a one-way zone.

use std::f64::consts::PI;

use astar_planner::{Planner, Pose};

use crate::reference::driving::{Robot, request};
use crate::reference::zones::{Zone, site};
use crate::rooms::{hall, rooms_in_rock};

#[test]
fn the_zone_is_named_when_the_start_or_the_goal_faces_against_it() {
    let params = Robot::car().params();
    let lane = Zone::aisle([3.0, 7.0], [2.5, 5.5], 0.0);
    let costmap = site(&hall(&[]), &params, &[lane]).costmap();
    let outside = Pose::new(8.0, 1.5, 0.0);
    for ends in [
        [Pose::new(5.0, 4.0, PI), outside],
        [Pose::new(5.0, 4.0, 2.0), outside],
        // The car is just outside the lane, and has no room to turn away from it.
        [Pose::new(7.3, 4.0, PI), outside],
        [Pose::new(1.5, 1.5, 0.0), Pose::new(5.0, 4.0, PI)],
    ] {
        let mut planner = Planner::default();
        let error = planner.plan(&costmap, &params, &request(ends)).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.status(), "no_valid_path");
        assert!(
            message.contains("one-way zone \"zone 0\"") && !message.contains("tight"),
            "{message}"
        );
        assert_eq!(planner.blocker().unwrap().source, "zone 0");
    }
}

#[test]
fn a_zone_is_not_blamed_for_a_dead_end_that_is_too_tight_anyway() {
    let params = Robot::car().params();
    let map = rooms_in_rock(&[[0.5, 5.0, 0.5, 7.5], [5.0, 9.0, 3.55, 4.45]]);
    let lane = Zone::aisle([5.0, 6.0], [3.0, 5.0], 0.0);
    let costmap = site(&map, &params, &[lane]).costmap();
    let ends = [Pose::new(2.0, 2.0, 0.0), Pose::new(8.0, 4.0, PI)];
    let error = Planner::default().plan(&costmap, &params, &request(ends));
    let message = error.unwrap_err().to_string();
    assert!(message.contains("too tight"), "{message}");
}
