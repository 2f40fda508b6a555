//! The space that an observation could not see, because it lies behind a hit.
//!
//! A cell at the edge of an obstacle is partly free, so some rays cross it. If they cleared it, the
//! side of an obstacle would be erased whenever it is seen at a shallow angle. The robot would then
//! turn back to a passage that it had found blocked. So a cell is cleared only if no ray that
//! points at it, or just beside it, ends in front of it.

use std::f32::consts::{PI, TAU};

use nalgebra::Vector2;

/// The circle around the sensor is divided into this many sectors.
pub(super) const SECTORS: usize = 720;
/// This margin of 1° covers errors in the sensor's heading, and the gap between two beams.
pub(super) const ANGULAR_MARGIN: f32 = TAU / 360.0;

#[derive(Clone)]
pub(crate) struct Occlusion {
    /// For each sector, the distance from the sensor beyond which it is hidden.
    hidden_from: Vec<f32>,
}

impl Occlusion {
    /// Nothing is hidden at first.
    pub fn new() -> Self {
        Self {
            hidden_from: vec![f32::INFINITY; SECTORS],
        }
    }

    /// Hides everything behind a hit, starting `margin_m` in front of it.
    pub fn add_hit(&mut self, hit: Vector2<f32>, margin_m: f32) {
        let hidden_from = &mut self.hidden_from[sector_of(hit)];
        *hidden_from = hidden_from.min(hit.norm() - margin_m);
    }

    /// Whether a point, or anything up to `radius` to its left or right, is hidden.
    pub fn hides(&self, point: Vector2<f32>, radius: f32) -> bool {
        let distance = point.norm();
        sectors_around(point, radius / distance + ANGULAR_MARGIN)
            .any(|sector| self.hidden_from[sector] <= distance)
    }
}

/// The sectors that are within `half_angle` radians of a point's bearing.
pub(super) fn sectors_around(point: Vector2<f32>, half_angle: f32) -> impl Iterator<Item = usize> {
    let bearing = point.y.atan2(point.x);
    let half_angle = half_angle.min(PI);
    (unwrapped_sector(bearing - half_angle)..=unwrapped_sector(bearing + half_angle))
        .map(|sector| sector % SECTORS)
}

pub(super) fn sector_of(ray: Vector2<f32>) -> usize {
    unwrapped_sector(ray.y.atan2(ray.x)) % SECTORS
}

/// Counts sectors from the bearing -2π, without wrapping around after a full turn.
fn unwrapped_sector(bearing: f32) -> usize {
    ((bearing + TAU) * (SECTORS as f32 / TAU)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hit_hides_what_is_behind_it_and_just_beside_that_at_any_bearing() {
        for bearing in [0.0, 1.0, PI, -PI, -0.001] {
            let point = |ahead, left| nalgebra::Rotation2::new(bearing) * Vector2::new(ahead, left);
            let mut occlusion = Occlusion::new();
            occlusion.add_hit(point(2.0, 0.0), 0.1);
            for (ahead, left, is_hidden) in [
                (1.85, 0.0, false),
                (1.95, 0.0, true),
                (2.5, 0.06, true),
                (2.5, -0.06, true),
                (2.5, 0.15, false),
                (-2.5, 0.0, false),
            ] {
                let result = occlusion.hides(point(ahead, left), 0.05);
                assert_eq!(result, is_hidden, "({ahead}, {left}) at {bearing}");
            }
        }
    }
}
