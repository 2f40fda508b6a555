//! Where `tolerance` may move a goal.

use astar_planner::{Costmap, OccupancyMap, Params, Planner, Point, Pose, Request};

use crate::reference::driving::rectangle;
use crate::reference::{params, with};
use crate::rooms::{Area, hall, plan};

/// A hall with a closed room from x = 5.05 m and y = 3 m, whose walls are one cell thick. The room's
/// left wall has a slit of `slit_m` above y = 4.2 m.
fn hall_with_room(width_m: f64, slit_m: f64) -> OccupancyMap {
    let right = 5.05 + width_m;
    let walls: [Area; 5] = [
        [5.0, 5.05, 3.0, 4.2],
        [5.0, 5.05, 4.2 + slit_m, 5.0],
        [right, right + 0.05, 3.0, 5.0],
        [5.0, right + 0.05, 2.95, 3.0],
        [5.0, right + 0.05, 5.0, 5.05],
    ];
    hall(&walls)
}

fn small_robots() -> Vec<Params> {
    let disc = params(&[("robot_radius", 0.105.into())]);
    let square = format!("{:?}", rectangle([-0.1, 0.1], 0.1));
    let square = params(&[("footprint", square.as_str().into())]);
    let as_navfn = with(&with(&disc, "tolerance", 0.5), "square_tolerance", true);
    vec![
        with(&square, "motion_model", "omni"),
        square,
        as_navfn,
        disc,
    ]
}

const START: Pose = Pose::new(2.0, 4.0, 0.0);
const JUST_BEHIND_THE_WALL: Pose = Pose::new(5.08, 4.0, 0.0);

#[test]
fn a_goal_is_not_moved_through_a_wall_out_of_a_room() {
    for params in small_robots() {
        for slit_m in [0.0, 0.1] {
            let map = hall_with_room(2.0, slit_m);
            let error = plan(&map, &params, [START, JUST_BEHIND_THE_WALL]).unwrap_err();
            assert_eq!(error.status(), "no_valid_path", "{error}");
        }
    }
}

#[test]
fn a_goal_is_moved_out_of_a_wall_or_out_of_a_hollow_that_is_too_small_for_the_robot() {
    let in_the_wall = Pose::new(5.02, 4.0, 0.0);
    for params in small_robots() {
        for (width_m, goal) in [(2.0, in_the_wall), (0.1, JUST_BEHIND_THE_WALL)] {
            let plan = plan(&hall_with_room(width_m, 0.0), &params, [START, goal]).unwrap();
            assert!(plan.goal_offset > 0.0 && plan.poses.last().unwrap().x < 5.0);
        }
    }
}

#[test]
fn a_goal_behind_a_wall_is_not_the_cheapest_of_several() {
    for params in small_robots() {
        let costmap = Costmap::new(&hall_with_room(2.0, 0.0), &params);
        let request = Request::new(START, JUST_BEHIND_THE_WALL.position());
        let others = [Point::new(9.0, 7.0).into()];
        let choice = Planner::default().plan_to_cheapest(&costmap, &params, &request, &others);
        assert_eq!(choice.unwrap().0, 1);
    }
}
