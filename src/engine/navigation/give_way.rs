//! Stops the robot while something moves just ahead of it.
//!
//! A path goes round the place where an obstacle was last seen. Two robots that meet would both
//! swerve, perhaps to the same side, until they touch. So each stops, and waits for a time that
//! depends on the direction in which it sees the other. Those directions are opposite, so one robot
//! sets off well before the other, and goes round a robot that stands still.

use std::f64::consts::TAU;

use nalgebra::Point2;

use crate::engine::time::{Moment, Now};
use crate::grid::{Point, Pose};
use crate::params::RobotShape;

/// The robot gives way to what moves near this many metres of its path.
const LOOKAHEAD_M: f64 = 0.6;
/// Something is near the path if it is within this many metres of the padded footprint there.
const SIDE_DISTANCE_M: f64 = 0.35;
/// A moving hit counts only if the path takes the robot at least this many metres nearer to it. So
/// a person who follows the robot does not stop it.
const MIN_APPROACH_M: f64 = 0.03;
/// A moving hit counts for this many seconds after its scan.
const HIT_LIFETIME_S: f64 = 0.3;
/// The shortest and the longest wait after the last motion, in seconds. The times for opposite
/// directions differ by half of this range.
const MIN_WAIT_S: f64 = 0.3;
const MAX_WAIT_S: f64 = 4.3;

#[derive(Default)]
pub(crate) struct GiveWay {
    /// The recent hits on moving things, each with the time of its scan.
    moving_hits: Vec<(Moment, Point)>,
    /// `None` if nothing has moved in the robot's way yet.
    wait: Option<Wait>,
}

struct Wait {
    since: Moment,
    duration_s: f64,
}

impl GiveWay {
    /// Takes the hits of a scan that are on something moving, in the global frame.
    pub fn add_moving_hits(&mut self, hits: Vec<Point>, now: Now) {
        self.drop_old_hits(now);
        let hits = hits.into_iter().map(|hit| (now.moment(), hit));
        self.moving_hits.extend(hits);
    }

    /// Whether the robot must stand still instead of driving along `path_ahead`.
    pub fn must_wait(
        &mut self,
        robot: Pose,
        path_ahead: &[Pose],
        shape: &RobotShape,
        now: Now,
    ) -> bool {
        self.drop_old_hits(now);
        let mut hits = self.moving_hits.iter();
        let in_the_way = hits.rfind(|(_, hit)| is_in_the_way(*hit, robot, path_ahead, shape));
        if let Some(&(since, hit)) = in_the_way {
            let bearing = (hit.y - robot.y).atan2(hit.x - robot.x).rem_euclid(TAU);
            let duration_s = MIN_WAIT_S + (MAX_WAIT_S - MIN_WAIT_S) * bearing / TAU;
            self.wait = Some(Wait { since, duration_s });
        }
        let is_waiting = |wait: &Wait| now.seconds_since(wait.since) < wait.duration_s;
        self.wait.as_ref().is_some_and(is_waiting)
    }

    fn drop_old_hits(&mut self, now: Now) {
        self.moving_hits
            .retain(|&(seen_at, _)| now.seconds_since(seen_at) < HIT_LIFETIME_S);
    }
}

fn is_in_the_way(hit: Point, robot: Pose, path_ahead: &[Pose], shape: &RobotShape) -> bool {
    let distance_at = |pose: &Pose| {
        let in_robot_frame = pose.isometry().inverse() * Point2::new(hit.x, hit.y);
        shape.distance_to(in_robot_frame)
    };
    let max_distance_m = SIDE_DISTANCE_M.min(distance_at(&robot) - MIN_APPROACH_M);
    path_ahead
        .iter()
        .take_while(|pose| pose.position().distance(robot.position()) <= LOOKAHEAD_M)
        .any(|pose| distance_at(pose) < max_distance_m)
}
