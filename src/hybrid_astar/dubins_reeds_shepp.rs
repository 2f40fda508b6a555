//! The curves among which the shortest between two poses is: Dubins's, or Reeds and Shepp's.
//!
//! Each starts on a turning circle of the one pose and ends on one of the other. What lies between
//! has one free length, which the distance of the two circles' centres fixes. The first arc then
//! swings that middle into place, and the last makes up the heading. Crates give only the shortest
//! curve, and here the cheapest that is clear may be any of them.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::Vector2;

use super::grid_pose::GridPose;
use super::motion_primitives::{Piece, Way, way_of};
use crate::grid::normalize_angle;

const LEFT: f64 = 1.0;
const RIGHT: f64 = -1.0;
const STRAIGHT: f64 = 0.0;

/// A steering and a signed length, on circles of radius 1.
type Segment = (f64, f64);

/// Calls `found` with each curve from the origin to `to`.
pub(super) fn curves(to: &GridPose, radius: f64, may_reverse: bool, mut found: impl FnMut(Way)) {
    let length = |angle: f64| {
        if may_reverse {
            normalize_angle(angle)
        } else {
            forwards(angle)
        }
    };
    // The curves that start to the right are mirror images of those that start to the left.
    for mirror in [1.0, -1.0] {
        let piece = |(steering, length): Segment| Piece::Arc {
            run: length * radius,
            turn: length * steering * mirror,
        };
        for last in [LEFT, RIGHT] {
            let centre = to.place(Vector2::new(0.0, last * mirror * radius)) / radius;
            let apart = Vector2::new(centre.x, centre.y * mirror - 1.0);
            middles(apart.norm(), last, may_reverse, |middle| {
                let end = middle
                    .iter()
                    .fold(GridPose::ORIGIN, |pose, &(steering, run)| {
                        pose.then(
                            &Piece::Arc {
                                run,
                                turn: run * steering,
                            }
                            .end(),
                        )
                    });
                let unswung = end.place(Vector2::new(0.0, last)).coords - Vector2::y();
                let first = unswung.perp(&apart).atan2(unswung.dot(&apart));
                let mut way = way_of(&[piece((LEFT, length(first)))]);
                way[1..]
                    .iter_mut()
                    .zip(middle)
                    .for_each(|(slot, &segment)| *slot = piece(segment));
                way[1 + middle.len()] =
                    piece((last, length((to.yaw * mirror - first - end.yaw) * last)));
                found(way);
            });
        }
    }
}

/// What can lie between a left circle and a `last` one whose centres are `apart`.
fn middles(apart: f64, last: f64, may_reverse: bool, mut found: impl FnMut(&[Segment])) {
    // Where there is no such curve, its free length is not a number.
    let mut offer = |middle: &[Segment]| {
        if middle.iter().all(|(_, length)| length.is_finite()) {
            found(middle);
        }
    };
    let tangent = (apart * apart - 4.0 + 1e-12).sqrt();
    let arc = 2.0 * (apart / 4.0).asin();
    if !may_reverse {
        offer(&[(STRAIGHT, if last > 0.0 { apart } else { tangent })]);
        return offer(&[(RIGHT, if last > 0.0 { TAU - arc } else { f64::NAN })]);
    }
    for sign in [1.0, -1.0] {
        let (quarter, straight) = (sign * FRAC_PI_2, |length: f64| (STRAIGHT, sign * length));
        if last > 0.0 {
            offer(&[straight(apart)]);
            offer(&[(RIGHT, sign * arc)]);
            offer(&[(RIGHT, quarter), straight(tangent - 2.0)]);
            offer(&[straight(tangent - 2.0), (RIGHT, quarter)]);
        } else {
            let [opposed, alike] =
                [(2.0 + apart) / 4.0, (20.0 - apart * apart) / 16.0].map(|cos| sign * cos.acos());
            offer(&[straight(tangent)]);
            offer(&[(RIGHT, opposed), (LEFT, -opposed)]);
            offer(&[(RIGHT, alike), (LEFT, alike)]);
            offer(&[(RIGHT, quarter), straight(apart - 2.0)]);
            offer(&[straight(apart - 2.0), (LEFT, quarter)]);
            offer(&[(RIGHT, quarter), straight(tangent - 4.0), (LEFT, quarter)]);
        }
    }
}

/// The headings with which an arc and then a line, driven forwards, reach a point from the origin.
pub(super) fn arrivals(point: Vector2<f64>, radius: f64) -> impl Iterator<Item = f64> {
    let heading = move |side: f64| {
        let from_centre = point - Vector2::new(0.0, side * radius);
        from_centre.y.atan2(from_centre.x) + side * (radius / from_centre.norm()).asin()
    };
    [LEFT, RIGHT]
        .into_iter()
        .map(heading)
        .filter(|heading| heading.is_finite())
}

/// A rounding error below zero must not become a whole circle.
fn forwards(angle: f64) -> f64 {
    ((angle + 1e-7).rem_euclid(TAU) - 1e-7).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_curve_ends_at_its_pose_and_only_reverses_if_it_may() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..4000 {
            // Whole numbers give the cases in which circles touch or are the same.
            let mut draw = |span: f64| {
                Some(span * (2.0 * rng.f64() - 1.0))
                    .map_or(0.0, |v| if round % 4 < 2 { v } else { v.round() })
            };
            let to = GridPose::new([draw(8.0), draw(8.0)].into(), draw(2.0) * FRAC_PI_2);
            let (may_reverse, mut count) = (round % 2 == 0, 0);
            curves(&to, 2.0, may_reverse, |way| {
                let end = way
                    .iter()
                    .fold(GridPose::ORIGIN, |pose, piece| pose.then(&piece.end()));
                assert!(
                    (end.at - to.at).norm() < 1e-5 && end.turn_to(&to).abs() < 1e-6,
                    "{to:?} {way:?}"
                );
                assert!(
                    may_reverse
                        || way
                            .iter()
                            .all(|piece| matches!(piece, Piece::Arc { run: 0.0.., .. }))
                );
                count += 1;
            });
            assert!(count >= 2);
        }
    }
}
