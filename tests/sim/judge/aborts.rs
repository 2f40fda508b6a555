//! The rules for the behaviour tree's failures. The tree may abort only if none of its tries could
//! have succeeded.

use std::collections::VecDeque;
use std::ops::Range;

use super::silence::MAX_SILENCE;
use super::{Fault, Judge, NO_PATH_STATUSES, Verdict};
use crate::sim::geometry::{Area, SimPose};
use crate::sim::mission::{Event, Trouble};
use crate::sim::robot::Robot;
use crate::sim::scene::Scene;

/// Every status with which an action may fail in a mission.
const ALLOWED_FAILURES: [&str; 7] = [
    "no_valid_path",
    "goal_occupied",
    "start_occupied",
    "start_outside_map",
    "tf_error",
    "timeout",
    "sensor_timeout",
];
/// The engine's picture of the world may be this many seconds old. That covers the period of a
/// sensor, the delay of TF, and a slow update of the costmap.
const INPUT_DELAY: f64 = 0.6;
/// The world is recorded at intervals of this many seconds, and the records are kept this long.
const RECORD_PERIOD: f64 = 0.2;
const RECORD_HISTORY: f64 = 10.0;
/// The robot is about to touch something if its body would come within `TOUCHING_MARGIN` metres of
/// it on the next `TOUCHING_LOOKAHEAD` metres of its path. The margin allows for the grid's cells.
const TOUCHING_LOOKAHEAD: f64 = 0.6;
const TOUCHING_MARGIN: f64 = 0.1;

#[derive(Default)]
pub struct TreeHistory {
    recent_worlds: VecDeque<World>,
    /// The tries of the running tree that failed although the engine had all its inputs.
    failed_tries: Vec<FailedTry>,
}

/// The true world at one time.
#[derive(Clone)]
struct World {
    time: f64,
    robot: SimPose,
    /// The obstacles, the people and the other robot.
    occupied_areas: Vec<Area>,
    /// This is recorded only with `Trouble::SlowSearches`, and is otherwise false.
    is_robot_about_to_touch: bool,
}

struct FailedTry {
    time: f64,
    cause: &'static str,
    /// The states of the world that the engine may have planned in.
    worlds: Vec<World>,
}

impl Judge<'_> {
    /// Records the world, so that it can be told later whether the way was shut at this time.
    pub fn note_world(&mut self, time: f64, scene: &Scene, robot: &Robot) {
        let worlds = &mut self.tree.recent_worlds;
        if worlds
            .back()
            .is_some_and(|last| time - last.time < RECORD_PERIOD - 1e-6)
        {
            return;
        }
        let mut occupied_areas = scene.occupied_areas(robot.true_pose.position);
        occupied_areas.extend(self.zones.iter().map(|(_, zone)| *zone));
        worlds.retain(|old| old.time > time - RECORD_HISTORY);
        worlds.push_back(World {
            time,
            robot: robot.true_pose,
            occupied_areas,
            is_robot_about_to_touch: self.mission.has(Trouble::SlowSearches)
                && is_about_to_touch(scene, robot),
        });
    }

    /// A request of the tree has failed with this status.
    pub fn check_refusal(&mut self, time: f64, status: &str) -> Verdict {
        if !ALLOWED_FAILURES.contains(&status) {
            return Fault::WrongStatus.because(format!("the tree was told {status}"));
        }
        if NO_PATH_STATUSES.contains(&status) {
            self.note_no_path(time);
        }
        Ok(())
    }

    pub fn note_failed_try(&mut self, time: f64, began_at: f64, cause: &'static str) {
        let during = began_at - INPUT_DELAY..time;
        if self.was_pose_missing(&during)
            || self.was_sensor_dead(&during)
            || self.had_to_stop_robot(&during)
        {
            return;
        }
        // During a short dropout, the engine still has the last scan from before it.
        let last_scan_at = self.lidar.last_message_at.unwrap_or(0.0);
        let earliest = began_at.min(last_scan_at) - INPUT_DELAY;
        let worlds = self.tree.recent_worlds.iter();
        let worlds = worlds.filter(|world| world.time >= earliest);
        self.tree.failed_tries.push(FailedTry {
            time,
            cause,
            worlds: worlds.cloned().collect(),
        });
    }

    /// The tries that have failed so far have no part in the coming abort.
    pub fn forget_failed_tries(&mut self) {
        self.tree.failed_tries.clear();
    }

    /// The tree has aborted. At each of its tries, the way must have been shut.
    pub fn check_abort(&mut self) -> Verdict {
        let mission = self.mission;
        let was_open = |world: &World| {
            let floor = mission.building.with(world.occupied_areas.iter().copied());
            mission.has_clear_way(&floor, world.robot)
        };
        for failed in std::mem::take(&mut self.tree.failed_tries) {
            if failed.worlds.iter().all(was_open) {
                return Fault::NeedlessAbort.because(format!(
                    "the tree aborted, and the way was open when a try ended with {} at {:.2} s",
                    failed.cause, failed.time
                ));
            }
        }
        self.aborts += 1;
        Ok(())
    }

    /// Whether TF did not have the goal's frame, or the robot's true pose, at some of these times.
    fn was_pose_missing(&self, during: &Range<f64>) -> bool {
        let mission = self.mission;
        let mut gaps = mission.tf_dropouts.iter().chain(&mission.bad_goals);
        let is_clock_reset = |(time, event): &(f64, Event)| {
            matches!(event, Event::ClockReset { .. }) && during.contains(time)
        };
        gaps.any(|gap| overlap(gap, during))
            || mission.events.iter().any(is_clock_reset)
            || self.jump_corrected_at > during.start
    }

    /// Whether the robot was about to touch something, while searches had to wait for the
    /// processor. A failed try is then the planner's only way to stop the robot in time.
    fn had_to_stop_robot(&self, during: &Range<f64>) -> bool {
        let mut worlds = self.tree.recent_worlds.iter();
        worlds.any(|world| world.time >= during.start && world.is_robot_about_to_touch)
    }

    /// Whether a sensor had been silent for so long that the engine must not give a path.
    fn was_sensor_dead(&self, during: &Range<f64>) -> bool {
        let mission = self.mission;
        let outages = mission.outage.iter().map(|outage| &outage.during);
        mission
            .sensor_dropouts
            .iter()
            .chain(outages)
            .any(|silence| {
                let overdue = silence.start + MAX_SILENCE - INPUT_DELAY..silence.end;
                !overdue.is_empty() && overlap(&overdue, during)
            })
    }
}

fn is_about_to_touch(scene: &Scene, robot: &Robot) -> bool {
    let here = robot.true_pose.position;
    robot.path[robot.path_index()..]
        .iter()
        .take_while(|pose| (pose.position - here).norm() <= TOUCHING_LOOKAHEAD)
        .any(|&pose| scene.touched_at(here, pose, TOUCHING_MARGIN).is_some())
}

fn overlap(first: &Range<f64>, second: &Range<f64>) -> bool {
    first.start <= second.end && second.start <= first.end
}
