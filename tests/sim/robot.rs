//! A differential drive that follows its path by where it believes it is, and its lidar.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use super::floor::{Cell, Xy, heading, nearest, xy};
use super::mission::{RADIUS, SPEED, STEP};
use super::scene::{PERSON_RADIUS, Scene};

pub const BEAMS: usize = 360;
pub const LIDAR_RANGE: f64 = 5.0;
/// How far ahead of the centre the lidar is.
pub const LIDAR_OFFSET: f64 = 0.08;
const LOOKAHEAD: f64 = 0.25;

#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub at: Xy,
    pub yaw: f64,
}

impl Placement {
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
    pub path: Vec<Xy>,
    pub driven: f64,
    rng: Rng,
}

/// Bell-shaped, and never beyond three times `sigma`.
fn noise(rng: &mut Rng, sigma: f64) -> f64 {
    (rng.f64() + rng.f64() + rng.f64() - 1.5) * 2.0 * sigma
}

impl Robot {
    pub fn new(at: Xy, jitters: bool, mut rng: Rng) -> Self {
        let (truth, jitter) = (Placement { at, yaw: rng.f64() * TAU }, jitters.then(Placement::default));
        Self { truth, jump: Placement::default(), jitter, path: Vec::new(), driven: 0.0, rng }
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
            && self.path[nearest(&self.path, here).0..].iter().all(|point| (point - here).norm() <= metres)
    }

    /// Returns the fixed cell that it has run into, if any. It cannot push through one, and it
    /// halts for people by itself.
    pub fn drive(&mut self, scene: &Scene) -> Option<Cell> {
        let (belief, rng) = (self.belief(), &mut self.rng);
        if let Some(jitter) = &mut self.jitter {
            jitter.at = (jitter.at * 0.9 + xy(noise(rng, 0.007), noise(rng, 0.007))).cap_magnitude(0.03);
            jitter.yaw = (jitter.yaw * 0.9 + noise(rng, 0.002)).clamp(-0.01, 0.01);
        }
        let ahead = &self.path[nearest(&self.path, belief.at).0..];
        let aim =
            ahead.iter().find(|&point| (point - belief.at).norm() >= LOOKAHEAD).or(ahead.last())? - belief.at;
        let bearing = (aim.y.atan2(aim.x) - belief.yaw + PI).rem_euclid(TAU) - PI;
        if aim.norm() < 0.05 {
            return None;
        }
        let speed = SPEED * (aim.norm() / LOOKAHEAD).min(1.0) * (1.0 - bearing.abs() / 0.6).max(0.0);
        let (here, stride) = (self.truth.at, speed * STEP * (1.0 + noise(rng, 0.05)));
        self.truth.yaw += ((5.0 * bearing).clamp(-2.0, 2.0) + noise(rng, 0.1)) * STEP;
        let next = here + heading(self.truth.yaw) * stride;
        let nears =
            |person: Xy| (next - person).norm() < (here - person).norm().min(RADIUS + PERSON_RADIUS + 0.05);
        if let Some((cell, _)) = scene.floor.contact(next, RADIUS) {
            return Some(cell);
        } else if !scene.people().any(nears) {
            (self.truth.at, self.driven) = (next, self.driven + stride);
        }
        None
    }

    pub fn scan(&mut self, scene: &Scene) -> Vec<Beam> {
        let (eye, people) = (self.truth.lidar(), scene.people().collect::<Vec<_>>());
        let beam = |index| {
            let way = self.truth.beam(index);
            let fixed = scene.floor.cast(eye, way, LIDAR_RANGE, |_| ());
            let mut hit = fixed.map_or((f64::INFINITY, None), |(cell, range)| (range, Some(cell)));
            for person in &people {
                let (along, across) = (way.dot(&(person - eye)), way.perp(&(person - eye)));
                let range = along - (PERSON_RADIUS.powi(2) - across.powi(2)).sqrt();
                if range > 0.0 && range < hit.0.min(LIDAR_RANGE) {
                    hit = (range, None);
                }
            }
            (hit.0 + noise(&mut self.rng, 0.01), hit.1)
        };
        (0..BEAMS).map(beam).collect()
    }
}
