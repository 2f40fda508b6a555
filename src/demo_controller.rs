//! A small controller for paths with cusps and turns on the spot, for the examples and the
//! simulator. It is in metres, and does not look for obstacles.

use nalgebra::Vector2;

use crate::grid::{Pose, normalize_angle};
use crate::hybrid_astar::is_cusp;

const TOP_SPEED: f64 = 0.6;
const CRAWL: f64 = 0.12;
const TOP_SPIN: f64 = 1.2;
/// A leg has been driven when this many metres or radians are left.
const CLOSE_ENOUGH: f64 = 0.015;
/// Curvature for each metre to the side of the path, and each radian off its heading.
const GAINS: [f64; 2] = [12.0, 7.0];

/// It drives one leg after another. A leg is in one gear, or on the spot.
#[derive(Default)]
pub struct Follower {
    path: Vec<Pose>,
    step: usize,
}

impl Follower {
    /// An empty path stops the robot.
    pub fn follow(&mut self, path: Vec<Pose>) {
        *self = Self { path, step: 0 };
    }

    /// The number of the step that the robot is on.
    pub fn step(&self) -> usize {
        self.step
    }

    /// The speed and the rate of turn, in metres and radians a second. A robot that cannot turn on
    /// the spot turns no tighter than `min_radius`.
    pub fn command(&mut self, robot: Pose, min_radius: f64) -> [f64; 2] {
        while let Some(&[from, to]) = self.path.get(self.step..).and_then(<[Pose]>::first_chunk) {
            let (along, turn) = (
                Vector2::new(to.x - from.x, to.y - from.y),
                normalize_angle(to.yaw - from.yaw),
            );
            let (stop, beyond) = self.rest_of_leg();
            let slack = if stop == self.step + 1 {
                CLOSE_ENOUGH
            } else {
                0.0
            };
            let to_end = Vector2::new(to.x - robot.x, to.y - robot.y);
            let left = along
                .try_normalize(0.0)
                .map_or(normalize_angle(to.yaw - robot.yaw) * turn.signum(), |way| {
                    way.dot(&to_end)
                });
            if left <= slack {
                self.step += 1;
                continue;
            } else if along == Vector2::zeros() {
                return [
                    0.0,
                    (3.0 * (left + beyond)).clamp(0.2, TOP_SPIN).copysign(turn),
                ];
            }
            // Rear-wheel feedback: the path's own curvature, less what the errors call for.
            let (length, facing) = (along.norm(), Vector2::new(to.yaw.cos(), to.yaw.sin()));
            let gear = along.dot(&facing).signum();
            let yaw_error = normalize_angle(robot.yaw - to.yaw + turn * (left / length).min(1.0));
            let aside = (gear * to_end.perp(&along) / length).clamp(-0.4, 0.4);
            if min_radius == 0.0 && yaw_error.abs() > 0.8 {
                return [0.0, -TOP_SPIN.copysign(yaw_error)];
            }
            let most = 1.0 / min_radius.max(0.1);
            let curvature = (gear * turn / length - GAINS[0] * aside - GAINS[1] * gear * yaw_error)
                .clamp(-most, most);
            let speed = gear
                * (1.5 * (left + beyond))
                    .clamp(CRAWL, TOP_SPEED)
                    .min(TOP_SPIN / curvature.abs());
            return [speed, speed * curvature];
        }
        [0.0; 2]
    }

    /// The pose at which the robot must next stand, and the metres or radians to it after this step.
    fn rest_of_leg(&self) -> (usize, f64) {
        let path = &self.path;
        let length = |step: usize| path[step].position().distance(path[step + 1].position());
        let is_stop = |&index: &usize| {
            is_cusp(path, index) || (length(index) == 0.0) != (length(self.step) == 0.0)
        };
        let stop = (self.step + 1..path.len() - 1)
            .find(is_stop)
            .unwrap_or(path.len() - 1);
        let size = |step: usize| {
            if length(step) > 0.0 {
                length(step)
            } else {
                normalize_angle(path[step + 1].yaw - path[step].yaw).abs()
            }
        };
        (stop, (self.step + 1..stop).map(size).sum())
    }
}
