//! Starts and goals that are parallel to a long wall, with a gap of a few millimetres.

use std::f64::consts::PI;

use astar_planner::Pose;

use crate::reference::driving::{Robot, rectangle};
use crate::reference::{map_of, with};
use crate::rooms::{is_in_any, plan};

/// The wall's face is at this y, in metres.
const WALL_Y: f64 = 0.5;
/// All the robots have this half-width, in metres.
const HALF_WIDTH: f64 = 0.3;

#[test]
fn a_robot_leaves_and_reaches_a_pose_that_is_close_beside_a_long_wall() {
    let map = map_of(800, 160, |column, row| {
        is_in_any(&[[0.0, 40.0, 0.0, WALL_Y]], column, row)
    });
    let short_tailed_cart = Robot {
        corners: rectangle([-0.2, 0.8], HALF_WIDTH),
        ..Robot::cart()
    };
    let robots = [
        short_tailed_cart,
        Robot::cart(),
        Robot::car(),
        Robot::car().reversing(),
    ];
    let mut faults = Vec::new();
    for robot in robots {
        let params = with(&robot.params(), "max_planning_time", 0);
        for (gap, yaw) in [(0.002, 0.0), (0.002, PI), (0.01, 0.0), (0.03, PI)] {
            let beside_wall = Pose::new(20.0, WALL_Y + HALF_WIDTH + gap, yaw);
            let in_the_open = Pose::new(20.0, 5.0, 1.0);
            for ends in [[beside_wall, in_the_open], [in_the_open, beside_wall]] {
                let result = plan(&map, &params, ends)
                    .map_err(|error| error.to_string())
                    .and_then(|plan| robot.check(&map, &plan.poses, ends).map(|()| plan.length));
                // A path that follows the wall to its end is over 35 m long.
                if !result.as_ref().is_ok_and(|&length| length < 18.0) {
                    faults.push(format!("{robot:?}, {ends:?}: {result:?}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{} faults: {faults:#?}", faults.len());
}
