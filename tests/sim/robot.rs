//! A robot that follows its path by where it believes it is, and its lidar.

use std::f64::consts::TAU;

use astar_planner::Pose;
use astar_planner::internal::Follower;
use fastrand::Rng;
use nalgebra::Vector3;

use super::chassis::Chassis;
use super::floor::{Cell, Xy, heading, xy};
use super::mission::{RADIUS, SPEED, STEP};
use super::scene::{PERSON_RADIUS, Scene, hit_on_person};
use crate::reference::driving::turn;

pub const BEAMS: usize = 360;
pub const LIDAR_RANGE: f64 = 5.0;
/// How far ahead of the centre the lidar is.
pub const LIDAR_OFFSET: f64 = 0.08;
const LOOKAHEAD: f64 = 0.25;
/// The steps of a full turn.
const LOOKING_ROUND: u32 = 70;
const BACKING_OFF: u32 = 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub at: Xy,
    pub yaw: f64,
}

impl From<Pose> for Placement {
    fn from(pose: Pose) -> Self {
        Self {
            at: xy(pose.x, pose.y),
            yaw: pose.yaw,
        }
    }
}

impl Placement {
    pub fn pose(self) -> Pose {
        Pose::new(self.at.x, self.at.y, self.yaw)
    }

    pub fn lidar(self) -> Xy {
        self.at + heading(self.yaw) * LIDAR_OFFSET
    }

    pub fn beam(self, index: usize) -> Xy {
        heading(self.yaw + TAU * index as f64 / BEAMS as f64)
    }
}

/// A beam's range, and the cell that it hit unless that was a person or nothing.
pub type Beam = (f64, Option<Cell>);

pub struct Robot {
    pub truth: Placement,
    /// A lasting error of localisation.
    pub jump: Placement,
    jitter: Option<Placement>,
    /// The path that it was last given.
    pub path: Vec<Placement>,
    chassis: Chassis,
    follower: Follower,
    pub driven: f64,
    /// The steps that are left of backing off from a bump and looking round.
    recoil: u32,
    /// The speed and the spin at which a robot with a shape backs off.
    way_back: [f64; 2],
    rng: Rng,
}

/// Bell-shaped, and never beyond three times `sigma`.
fn noise(rng: &mut Rng, sigma: f64) -> f64 {
    (rng.f64() + rng.f64() + rng.f64() - 1.5) * 2.0 * sigma
}

impl Robot {
    pub fn new(at: Xy, chassis: Chassis, jitters: bool, mut rng: Rng) -> Self {
        let (truth, jitter) = (
            Placement {
                at,
                yaw: rng.f64() * TAU,
            },
            jitters.then(Placement::default),
        );
        let (path, follower) = Default::default();
        Self {
            truth,
            jump: Placement::default(),
            jitter,
            path,
            chassis,
            follower,
            driven: 0.0,
            recoil: 0,
            way_back: [0.0; 2],
            rng,
        }
    }

    pub fn follow(&mut self, path: &[Pose]) {
        self.path = path.iter().map(|&pose| pose.into()).collect();
        self.follower.follow(path.to_vec());
    }

    /// The number of the pose on its path that it has got to.
    pub fn progress(&self) -> usize {
        if self.chassis.has_shape() {
            return self.follower.step();
        }
        let (here, poses) = (self.belief().at, self.path.iter());
        let gaps = poses
            .map(|pose| (pose.at - here).norm_squared())
            .enumerate();
        gaps.min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |(index, _)| index)
    }

    pub fn belief(&self) -> Placement {
        let jitter = self.jitter.unwrap_or_default();
        Placement {
            at: self.truth.at + self.jump.at + jitter.at,
            yaw: self.truth.yaw + self.jump.yaw + jitter.yaw,
        }
    }

    pub fn is_within(&self, metres: f64) -> bool {
        let here = self.belief().at;
        !self.path.is_empty()
            && self.path[self.progress()..]
                .iter()
                .all(|pose| (pose.at - here).norm() <= metres)
    }

    /// As Nav2's goal checker has it.
    pub fn is_at_the_end(&self) -> bool {
        let is_aligned = |end: &Placement| turn(end.yaw, self.belief().yaw).abs() <= 0.25;
        self.is_within(0.25)
            && (!self.chassis.has_shape() || self.path.last().is_some_and(is_aligned))
    }

    /// Returns the fixed cell that it has run into, if any. It halts for people by itself.
    pub fn drive(&mut self, scene: &Scene) -> Option<Cell> {
        let (belief, rng) = (self.belief(), &mut self.rng);
        if let Some(jitter) = &mut self.jitter {
            jitter.at =
                (jitter.at * 0.9 + xy(noise(rng, 0.007), noise(rng, 0.007))).cap_magnitude(0.03);
            jitter.yaw = (jitter.yaw * 0.9 + noise(rng, 0.002)).clamp(-0.01, 0.01);
        }
        if self.chassis.has_shape() {
            self.steer(scene, belief)
        } else {
            self.pursue(scene, belief)
        }
    }

    /// After a bump it backs off a little, as the disc does, or it could never see what it has hit.
    fn steer(&mut self, scene: &Scene, belief: Placement) -> Option<Cell> {
        let [speed, spin] = if self.recoil > 0 {
            self.way_back
        } else {
            self.follower
                .command(belief.pose(), self.chassis.turning_radius())
        };
        let [stride, swing] =
            [speed, spin].map(|rate| rate * STEP * (1.0 + noise(&mut self.rng, 0.05)));
        let (here, chassis) = (self.truth, self.chassis);
        let next = Placement {
            at: here.at + heading(here.yaw + swing / 2.0) * stride,
            yaw: here.yaw + swing,
        };
        let nears = |person: Xy| {
            chassis.gap(next, person) < chassis.gap(here, person).min(PERSON_RADIUS + 0.05)
        };
        let contact = (speed != 0.0 || spin != 0.0).then(|| chassis.contact(&scene.floor, next))?;
        if contact.is_none() && !scene.people().any(nears) {
            (self.truth, self.driven) = (next, self.driven + stride.abs());
        }
        if self.recoil > 0 {
            self.recoil -= 1;
            return None;
        } else if contact.is_some() {
            let scale = -0.3 / speed.abs().max(0.5 * spin.abs());
            (self.recoil, self.way_back) = (BACKING_OFF, [speed * scale, spin * scale]);
        }
        contact
    }

    /// After a bump it backs off and looks round, as a robot with a bumper does.
    fn pursue(&mut self, scene: &Scene, belief: Placement) -> Option<Cell> {
        if self.recoil > 0 {
            self.recoil -= 1;
            let back = self.truth.at - heading(self.truth.yaw) * 0.015;
            if self.recoil < LOOKING_ROUND {
                self.truth.yaw += TAU / f64::from(LOOKING_ROUND);
            } else if scene.floor.contact(back, RADIUS).is_none() {
                (self.truth.at, self.driven) = (back, self.driven + 0.015);
            }
            return None;
        }
        let (ahead, rng) = (&self.path[self.progress()..], &mut self.rng);
        let aim = ahead
            .iter()
            .find(|pose| (pose.at - belief.at).norm() >= LOOKAHEAD)
            .or(ahead.last())?
            .at
            - belief.at;
        let bearing = turn(belief.yaw, aim.y.atan2(aim.x));
        if aim.norm() < 0.05 {
            return None;
        }
        let speed =
            SPEED * (aim.norm() / LOOKAHEAD).min(1.0) * (1.0 - bearing.abs() / 0.6).max(0.0);
        let (here, stride) = (self.truth.at, speed * STEP * (1.0 + noise(rng, 0.05)));
        self.truth.yaw += ((5.0 * bearing).clamp(-2.0, 2.0) + noise(rng, 0.1)) * STEP;
        let next = here + heading(self.truth.yaw) * stride;
        let nears = |person: Xy| {
            (next - person).norm() < (here - person).norm().min(RADIUS + PERSON_RADIUS + 0.05)
        };
        if let Some((cell, _)) = scene.floor.contact(next, RADIUS) {
            self.recoil = LOOKING_ROUND + 30;
            return Some(cell);
        } else if !scene.people().any(nears) {
            (self.truth.at, self.driven) = (next, self.driven + stride);
        }
        None
    }

    pub fn depth_image(&mut self, scene: &Scene) -> Vec<Vector3<f64>> {
        let points = super::camera::look(scene, self.truth).into_iter();
        points
            .map(|point| point * (1.0 + noise(&mut self.rng, 0.004)))
            .collect()
    }

    pub fn scan(&mut self, scene: &Scene) -> Vec<Beam> {
        let (eye, people) = (self.truth.lidar(), scene.people().collect::<Vec<_>>());
        let beam = |index| {
            let way = self.truth.beam(index);
            let fixed = scene.at_lidar_height.cast(eye, way, LIDAR_RANGE, |_| ());
            let mut hit = fixed.map_or((f64::INFINITY, None), |(cell, range)| (range, Some(cell)));
            for range in people
                .iter()
                .filter_map(|&person| hit_on_person(eye, way, person))
            {
                hit = if range < hit.0.min(LIDAR_RANGE) {
                    (range, None)
                } else {
                    hit
                };
            }
            (hit.0 + noise(&mut self.rng, 0.01), hit.1)
        };
        (0..BEAMS).map(beam).collect()
    }
}
