//! The rules for how a mission ends: the robot arrives in time, or rightly gives up.

use std::f64::consts::SQRT_2;

use super::{Fault, Judge, Verdict};
use crate::reference::driving::angle_between;
use crate::sim::geometry::{Area, Xy, centre};
use crate::sim::mission::{Mode, Trouble};
use crate::sim::robot::Robot;

/// These are the defaults of the parameters with the same names.
const XY_GOAL_TOLERANCE: f64 = 0.25;
const YAW_GOAL_TOLERANCE: f64 = 0.25;
const OBSTACLE_LIFETIME: f64 = 30.0;
/// A robot must have arrived, or have been told that there is no path, within this many times the
/// time of the reference robot.
const TIME_LIMIT_FACTOR: f64 = 5.0;
/// A robot that has no path drives back to look again, less and less often. It must have come to
/// rest after this many seconds.
const MAX_TIME_TO_GIVE_UP: f64 = 1500.0;
/// A tree can drive between two shut ways for ever, because it clears the costmap after each
/// failure. It counts as having given up when it has been told this often that there is no path.
const MAX_TREE_FAILURES: usize = 14;

impl Judge<'_> {
    /// A robot that reports arrival must really be at the goal, apart from an injected pose error.
    pub fn check_arrival(&self, robot: &Robot) -> Verdict {
        let mission = self.mission;
        let mut tolerance = mission.tolerance();
        // A person or a robot can stand on the goal, and marks from a wrong pose can cover it. The
        // planner then moves the goal by up to its `tolerance`.
        let troubles = [Trouble::People, Trouble::SecondRobot, Trouble::PoseJumps];
        if troubles.into_iter().any(|trouble| mission.has(trouble)) {
            tolerance = tolerance.max(mission.setup.goal_tolerance());
        }
        let pose_error = robot.pose_error.position.norm();
        let distance = (robot.true_pose.position - mission.goal).norm()
            - pose_error.max(self.last_pose_error.norm());
        // A square tolerance reaches √2 times as far at its corners.
        if distance > tolerance * SQRT_2 + XY_GOAL_TOLERANCE + 0.1 {
            return Fault::FalseArrival
                .because(format!("the robot arrived {distance:.2} m from the goal"));
        }
        let angle =
            angle_between(robot.true_pose.yaw, mission.goal_yaw).abs() - robot.pose_error.yaw.abs();
        if mission.needs_goal_heading() && angle > YAW_GOAL_TOLERANCE + 0.15 {
            return Fault::FalseArrival.because(format!(
                "the robot arrived {angle:.2} rad off the goal's heading"
            ));
        }
        Ok(())
    }

    /// Checks a robot that has neither arrived nor given up by this time.
    pub fn check_time_limit(&self, time: f64, robot: &Robot) -> Verdict {
        let reference_time = self.reference_time;
        if time <= TIME_LIMIT_FACTOR * reference_time {
            return Ok(());
        }
        let problem = if self.is_goal_reachable(robot) {
            "the goal is reachable, but the robot has not arrived"
        } else if self.no_path_answers == 0 {
            "the goal is unreachable, but the planner has not said so"
        } else if time > MAX_TIME_TO_GIVE_UP {
            "the goal is unreachable, but the robot has not given up"
        } else {
            return Ok(());
        };
        Fault::TooSlow.because(format!(
            "{problem}; the reference robot needs {reference_time:.0} s"
        ))
    }

    /// Whether the robot has given up on its goal. With an active goal, it drives back less and
    /// less often, and has given up once it has stood for twice `obstacle_lifetime`.
    pub fn has_given_up(&self, time: f64) -> bool {
        let mission = self.mission;
        if mission.mode != Mode::ActiveGoal {
            return self.no_path_answers >= MAX_TREE_FAILURES;
        }
        let standing_time = self
            .seconds_without_path(time)
            .min(time - mission.settled_at());
        let lifetime = mission.number("obstacle_lifetime", OBSTACLE_LIFETIME);
        standing_time >= 2.0 * lifetime.max(5.0)
    }

    /// For how many seconds the robot has been standing because its active goal has no path.
    pub fn seconds_without_path(&self, time: f64) -> f64 {
        self.standing_since.map_or(0.0, |since| time - since)
    }

    /// Whether the goal is reachable once the world has settled. The robot may by then be on the
    /// wrong side of a door that has shut, or in a place that it cannot leave without reversing.
    pub fn is_goal_reachable(&self, robot: &Robot) -> bool {
        let mission = self.mission;
        let world = mission.final_floor();
        if mission.has_clear_way(&world, robot.true_pose) {
            return true;
        }
        // The cart that has no `allow_reverse` needs room to turn round.
        let can_leave_any_place = !mission.chassis.has_footprint() || mission.may_reverse;
        if !can_leave_any_place || !mission.has_clear_way(&world, mission.start_pose()) {
            return false;
        }
        // The robot may be standing in a narrow place. Then it is enough that it is not shut in.
        let position = robot.true_pose.position;
        let mut any_passages = world.inflated(mission.clearly_shut_radius());
        any_passages.fill(Area::square_around(position, 0.3), false);
        mission.has_path(&any_passages, position)
    }

    /// After a ride in the lift, the costmap must have no obstacle where only the other floor has
    /// a wall. `is_lethal` looks a point up in the costmap.
    pub fn check_marks_after_lift(&self, is_lethal: impl Fn(Xy) -> bool) -> Verdict {
        let mission = self.mission;
        let Some(other_floor) = &mission.other_floor else {
            return Ok(());
        };
        // Noise can put a true mark a few cells from its obstacle.
        let may_be_marked = mission.floor_with_all_obstacles().inflated(0.2);
        for cell in mission.building.cells() {
            let point = centre(cell);
            if other_floor.is_solid(cell) && !may_be_marked.is_solid(cell) && is_lethal(point) {
                return Fault::MarksOfOtherFloor.because(format!(
                    "a wall of the other floor is still marked at ({:.2}, {:.2})",
                    point.x, point.y
                ));
            }
        }
        Ok(())
    }
}
