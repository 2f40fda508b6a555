//! The rules for the paths that the robot is given, and for when it must be stopped.

use astar_planner::Pose;

use super::knowledge::Sighting;
use super::{Fault, Judge, NO_PATH_STATUSES, REACTION_TIME, Verdict};
use crate::sim::geometry::{Area, CELL, SimPose};
use crate::sim::mission::{MARKING_RANGE, RADIUS};
use crate::sim::robot::Robot;

/// These are the defaults of the parameters with the same names.
const TRANSFORM_TOLERANCE: f64 = 0.3;
const MAX_POSE_AGE: f64 = 2.0;
const MAX_ESCAPE_DISTANCE: f64 = 0.5;
/// Rounding a hit and a pose to cells changes their distance by at most this many metres.
const ROUNDING: f64 = 1.5 * CELL;

/// A path, and the index of its first pose that the robot has not passed.
#[derive(Clone, Copy)]
struct PathAhead<'a> {
    poses: &'a [SimPose],
    first_index: usize,
}

impl<'a> PathAhead<'a> {
    fn whole(robot: &'a Robot) -> Self {
        Self {
            poses: &robot.path,
            first_index: 0,
        }
    }

    fn of(robot: &'a Robot) -> Self {
        Self {
            poses: &robot.path,
            first_index: robot.next_pose_index(),
        }
    }

    /// Whether a pose ahead has less than `min_clearance` metres, and is not part of the path's own
    /// escape. The escape is the poses from the start of the path that may be in blocked cells, for
    /// at most `max_escape_length` metres, and for as long as they come no nearer to the obstacle.
    fn is_blocked(
        self,
        clearance: impl Fn(SimPose) -> f64,
        min_clearance: f64,
        max_escape_length: f64,
    ) -> bool {
        let is_blocked_from = |index: usize| {
            let mut ahead = self.poses.iter().skip(index);
            ahead.any(|&pose| clearance(pose) < min_clearance)
        };
        if !is_blocked_from(self.first_index) {
            return false;
        }
        let escape_clearances = clearance(self.poses[0]) - ROUNDING..min_clearance + 2.0 * ROUNDING;
        let mut length = 0.0;
        let mut previous = self.poses[0].position;
        let escape = self.poses.iter().take_while(|&&pose| {
            length += (pose.position - previous).norm();
            previous = pose.position;
            length <= max_escape_length && escape_clearances.contains(&clearance(pose))
        });
        is_blocked_from(self.first_index.max(escape.count()))
    }
}

impl Judge<'_> {
    /// Checks a path that has been published, at the moment when the robot has got it. What blocks
    /// it is checked at every step instead, by `check_stop_rule`.
    pub fn check_published_path(&self, time: f64, path: &[Pose], robot: &Robot) -> Verdict {
        self.check_steering(path)?;
        self.check_zones(PathAhead::whole(robot), time)
    }

    /// Checks the answer to the behaviour tree's request, when the robot has got it.
    pub fn check_answer(&mut self, requested_at: f64, path: &[Pose], robot: &Robot) -> Verdict {
        self.path_confirmed_at = requested_at;
        self.check_steering(path)?;
        self.check_zones(PathAhead::whole(robot), requested_at)?;
        self.check_sensors_are_heard(requested_at)?;
        self.check_not_blocked(PathAhead::whole(robot), requested_at)
    }

    /// Checks the robot's path when `is_path_valid` has said that it is valid.
    pub fn check_validation(&mut self, time: f64, robot: &Robot) -> Verdict {
        self.path_confirmed_at = time;
        self.check_path_ahead(time, robot)
    }

    /// The robot must not keep a published path that it should no longer drive. `status` is the
    /// goal's diagnostic status.
    pub fn check_stop_rule(&mut self, time: f64, robot: &Robot, status: &str) -> Verdict {
        if robot.path.is_empty() && NO_PATH_STATUSES.contains(&status) {
            self.standing_since.get_or_insert(time);
            self.note_no_path(time);
        } else {
            self.standing_since = None;
        }
        if robot.path.is_empty() {
            return Ok(());
        }
        for span in &self.mission.bad_goals {
            if (span.start + TRANSFORM_TOLERANCE + REACTION_TIME..span.end).contains(&time) {
                return Fault::MissedStop.because("the robot drives on, but its goal is unusable");
            }
        }
        if time - self.last_pose_time > MAX_POSE_AGE + REACTION_TIME {
            return Fault::MissedStop.because("the robot drives on, but its pose is stale");
        }
        self.check_path_ahead(time, robot)
    }

    fn check_path_ahead(&self, time: f64, robot: &Robot) -> Verdict {
        self.check_zones(PathAhead::of(robot), time - REACTION_TIME)?;
        self.check_sensors_are_heard(time)?;
        self.check_not_blocked(PathAhead::of(robot), time)
    }

    /// A robot with a footprint must be able to steer along every step of its path.
    fn check_steering(&self, path: &[Pose]) -> Verdict {
        if !self.mission.chassis.has_footprint() {
            return Ok(());
        }
        let mut robot = self.mission.chassis.reference_robot();
        robot.may_reverse = self.mission.may_reverse;
        for step in path.windows(2) {
            if let Err(fault) = robot.check_steering(step[0], step[1]) {
                return Fault::UndrivablePath.because(format!("the step {step:?} {fault}"));
            }
        }
        Ok(())
    }

    fn check_sensors_are_heard(&self, time: f64) -> Verdict {
        for (name, watch) in [("lidar", &self.lidar), ("camera", &self.camera)] {
            if watch.was_overdue_by(time - REACTION_TIME) {
                return Fault::DroveBlind.because(format!("the robot's {name} is silent"));
            }
        }
        Ok(())
    }

    /// The path must keep clear of the zones that the engine had accepted by `time`.
    fn check_zones(&self, path: PathAhead, time: f64) -> Verdict {
        let body_radius = self.mission.chassis.inscribed_radius();
        // The zone itself is rounded to cells too.
        let min_clearance = self.mission.padding() - ROUNDING - CELL;
        let crosses = |zone: &Area| {
            let clearance = |pose: SimPose| zone.distance(pose.position) - body_radius;
            path.is_blocked(clearance, min_clearance, f64::INFINITY)
        };
        for (accepted_at, zone) in &self.zones {
            if *accepted_at <= time && crosses(zone) {
                return Fault::PathThroughZone.because(format!(
                    "the path crosses the zone that was set at {accepted_at:.2} s"
                ));
            }
        }
        Ok(())
    }

    /// The path must not be blocked by anything that the engine has had time to react to.
    fn check_not_blocked(&self, path: PathAhead, time: f64) -> Verdict {
        let known_by = time - REACTION_TIME;
        let clearance_from_walls = |pose: SimPose| {
            let is_in_wall = self.knowledge.was_mapped_by(known_by, pose.position);
            if is_in_wall { -RADIUS } else { f64::INFINITY }
        };
        if path.is_blocked(clearance_from_walls, 0.0, MAX_ESCAPE_DISTANCE) {
            return Fault::BlockedPath.because("the path crosses a wall of the map");
        }
        match self.seen_blocked_since(path, known_by) {
            Some(since) => Fault::BlockedPath.because(format!(
                "the sensors have seen the path blocked since {since:.2} s"
            )),
            None => Ok(()),
        }
    }

    /// If a sensor's last sighting by `time` blocks the path, and so do all its later ones, this
    /// returns the time of that sighting.
    fn seen_blocked_since(&self, path: PathAhead, time: f64) -> Option<f64> {
        let sensors = self.knowledge.sightings();
        let newest_times = sensors.map(|sightings| sightings.back().map(|last| last.time));
        let newest_of_all = newest_times.into_iter().flatten().fold(0.0, f64::max);
        for (sightings, newest) in sensors.into_iter().zip(newest_times) {
            // In a shared layer, another sensor may rightly have cleared what a silent one saw.
            let is_silent = newest.is_none_or(|newest| newest <= newest_of_all - 1.0);
            if !is_silent
                && let Some(first) = sightings.iter().rposition(|old| old.time <= time)
                && sightings.range(first..).all(|seen| self.blocks(seen, path))
            {
                return Some(sightings[first].time);
            }
        }
        None
    }

    fn blocks(&self, sighting: &Sighting, path: PathAhead) -> bool {
        let chassis = self.mission.chassis;
        let min_clearance = self.mission.padding() - ROUNDING;
        // A hit that is farther than this from a pose makes no difference to it.
        let reach = chassis.circumscribed_radius() + min_clearance + 2.0 * ROUNDING;
        let clearance = |pose: SimPose| {
            if (pose.position - sighting.robot).norm() > MARKING_RANGE + 2.0 * reach {
                return f64::INFINITY;
            }
            let hits = sighting.hits.iter().copied();
            hits.filter(|hit| (hit - pose.position).norm_squared() < reach * reach)
                .map(chassis.distance_from(pose))
                .fold(f64::INFINITY, f64::min)
        };
        path.is_blocked(clearance, min_clearance, MAX_ESCAPE_DISTANCE + ROUNDING)
    }
}
