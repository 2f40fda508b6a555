//! Where an observation could not see.
//!
//! A cell at an obstacle's edge is partly free, so some ray crosses it. If that cleared it, a face
//! would be shaved off whenever it is seen edge on, and the robot would turn back to a way that it
//! had found blocked. So a cell is clear only if no ray that was aimed at it, or beside it, fell short.

use std::f32::consts::{PI, TAU};

use nalgebra::Vector2;

pub(super) const SECTORS: usize = 720;
/// For errors in the sensor's heading, and the gap between two beams.
const ANGULAR_MARGIN: f32 = TAU / 360.0;

#[derive(Clone)]
pub(crate) struct Occlusion {
    /// The distance at which the shadow begins, by bearing.
    begins: Vec<f32>,
}

impl Occlusion {
    /// Each hit is seen from above, and its shadow begins the given distance before it.
    pub fn cast_by(hits: impl Iterator<Item = (Vector2<f32>, f32)>) -> Self {
        let mut begins = vec![f32::INFINITY; SECTORS];
        for (hit, early_by) in hits {
            let begin = &mut begins[sector_of(hit)];
            *begin = begin.min(hit.norm() - early_by);
        }
        Self { begins }
    }

    /// Whether a shadow falls within `radius` to either side of a place.
    pub fn touch(&self, place: Vector2<f32>, radius: f32) -> bool {
        let (bearing, distance) = (place.y.atan2(place.x), place.norm());
        let inscribed_radius = (radius / distance + ANGULAR_MARGIN).min(PI);
        (sector(bearing - inscribed_radius)..=sector(bearing + inscribed_radius))
            .any(|i| self.begins[i % SECTORS] <= distance)
    }
}

pub(super) fn sector_of(ray: Vector2<f32>) -> usize {
    sector(ray.y.atan2(ray.x)) % SECTORS
}

/// It grows with the bearing, from one turn back on.
fn sector(bearing: f32) -> usize {
    ((bearing + TAU) * (SECTORS as f32 / TAU)) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shadow_falls_behind_a_hit_and_just_beside_it_at_any_bearing() {
        for bearing in [0.0, 1.0, PI, -PI, -0.001] {
            let at = |range: f32, aside: f32| {
                nalgebra::Rotation2::new(bearing) * Vector2::new(range, aside)
            };
            let shadows = Occlusion::cast_by([(at(2.0, 0.0), 0.1)].into_iter());
            let touched = [
                (1.85, 0.0),
                (1.95, 0.0),
                (2.5, 0.06),
                (2.5, -0.06),
                (2.5, 0.15),
                (-2.5, 0.0),
            ]
            .map(|(range, aside)| shadows.touch(at(range, aside), 0.05));
            assert_eq!(
                touched,
                [false, true, true, true, false, false],
                "at {bearing}"
            );
        }
    }
}
