//! The Dubins curves (forwards only) and Reeds-Shepp curves (with reversing) between two poses.
//!
//! Existing crates return only the shortest curve. This module lists all the candidates for the
//! shortest, because any of them may be the cheapest curve that is free of collisions.
//!
//! Each curve starts with an arc on a turning circle of the first pose, and ends with an arc on a
//! turning circle of the second pose. The segments between these arcs have one free length, which
//! follows from the distance between the centres of the two circles. The length of the first arc
//! then rotates the middle segments into place, and the length of the last arc gives the final
//! heading.

use std::f64::consts::{FRAC_PI_2, TAU};

use nalgebra::Vector2;

use super::grid_pose::GridPose;
use super::motion_primitives::TurnDirection::{self, Left, Right, Straight};
use super::motion_primitives::{Curve, Primitive, curve_of};
use crate::grid::normalize_angle;

/// Added under a square root, so that rounding does not lose the tangent of two circles that touch.
const TANGENT_TOLERANCE: f64 = 1e-12;
/// An angle that is at most this far below zero is a rounding error, and not almost a full circle.
const ANGLE_TOLERANCE: f64 = 1e-7;
/// Between centres that are closer than this many turning radii, the direction is a rounding error.
const SAME_CENTRE_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CurveFamily {
    /// The curves for a robot that drives only forwards.
    Dubins,
    /// The curves for a robot that may reverse.
    ReedsShepp,
}

impl CurveFamily {
    /// The signed length of an arc of radius 1 that covers `angle`, up to full circles.
    fn arc_length(self, angle: f64) -> f64 {
        match self {
            Self::Dubins => ((angle + ANGLE_TOLERANCE).rem_euclid(TAU) - ANGLE_TOLERANCE).max(0.0),
            Self::ReedsShepp => normalize_angle(angle),
        }
    }
}

/// An arc or a straight line of a curve whose turning radius is 1.
#[derive(Clone, Copy)]
struct UnitSegment {
    /// The side to which the robot steers.
    steering: TurnDirection,
    /// The length is negative in reverse.
    length: f64,
}

fn segment(steering: TurnDirection, length: f64) -> UnitSegment {
    UnitSegment { steering, length }
}

/// Calls `visit` with each curve from `GridPose::ORIGIN` to `goal`. Curves that are longer than
/// `max_length` cells may be left out. For that, a length in reverse counts `reverse_weight` times.
pub(super) fn for_each_curve(
    goal: &GridPose,
    turning_radius: f64,
    family: CurveFamily,
    max_length: f64,
    reverse_weight: f64,
    mut visit: impl FnMut(Curve),
) {
    // Every curve is constructed with a first arc to the left. A curve that starts to the right is
    // the mirror image, in the x axis, of such a curve to the mirrored goal.
    for first_steering in [Left, Right] {
        let mirror = first_steering.sign();
        let weighted_length = |segment: &UnitSegment| {
            if segment.length < 0.0 {
                -segment.length * reverse_weight
            } else {
                segment.length
            }
        };
        let primitive_of = |segment: UnitSegment| Primitive::Arc {
            distance: segment.length * turning_radius,
            turn: segment.length * segment.steering.sign() * mirror,
        };
        for last_steering in [Left, Right] {
            let last_sign = last_steering.sign();
            let goal_to_centre = Vector2::new(0.0, last_sign * mirror * turning_radius);
            let last_centre = goal.transform_point(goal_to_centre) / turning_radius;
            // The centre of the first circle is (0, 1).
            let between_centres = Vector2::new(last_centre.x, last_centre.y * mirror - 1.0);

            for_each_middle(between_centres.norm(), last_steering, family, |middle| {
                // The first and the last arc must make up the turn that the middle lacks. This
                // bound on the length saves the trigonometry for most curves.
                let middle_length: f64 = middle.iter().map(weighted_length).sum();
                let middle_turn: f64 = middle
                    .iter()
                    .map(|segment| segment.length * segment.steering.sign())
                    .sum();
                let missing_turn = normalize_angle(goal.yaw * mirror - middle_turn).abs();
                if (middle_length + missing_turn) * turning_radius > max_length {
                    return;
                }

                // Without a first arc, the middle segments would put the last circle here.
                let middle_end = end_pose(middle);
                let unrotated_centre = middle_end.transform_point(Vector2::new(0.0, last_sign));
                let unrotated = unrotated_centre.coords - Vector2::y();
                // If the two circles coincide, the last arc alone leads to the goal.
                let first_angle = if between_centres.norm() < SAME_CENTRE_TOLERANCE {
                    0.0
                } else {
                    f64::atan2(
                        unrotated.perp(&between_centres),
                        unrotated.dot(&between_centres),
                    )
                };
                let last_angle = (goal.yaw * mirror - first_angle - middle_end.yaw) * last_sign;

                let first_arc = segment(Left, family.arc_length(first_angle));
                let last_arc = segment(last_steering, family.arc_length(last_angle));
                let mut curve = curve_of(&[primitive_of(first_arc)]);
                for (primitive, &middle_segment) in curve[1..].iter_mut().zip(middle) {
                    *primitive = primitive_of(middle_segment);
                }
                curve[1 + middle.len()] = primitive_of(last_arc);
                visit(curve);
            });
        }
    }
}

/// The pose that `segments` lead to from `GridPose::ORIGIN`.
fn end_pose(segments: &[UnitSegment]) -> GridPose {
    let mut pose = GridPose::ORIGIN;
    for segment in segments {
        let arc = Primitive::Arc {
            distance: segment.length,
            turn: segment.length * segment.steering.sign(),
        };
        pose = pose.compose(&arc.end_pose());
    }
    pose
}

/// Calls `visit` with each sequence of segments that can lie between a first arc to the left and a
/// last arc to the side `last_steering`. Both circles have radius 1, and their centres are
/// `centre_distance` apart.
///
/// The comments name each whole curve as Reeds and Shepp do: L is an arc to the left, R an arc to
/// the right, and S a straight line.
fn for_each_middle(
    centre_distance: f64,
    last_steering: TurnDirection,
    family: CurveFamily,
    mut visit: impl FnMut(&[UnitSegment]),
) {
    // Where a type of curve does not exist, the formula for its free length gives NaN.
    let mut offer = |middle: &[UnitSegment]| {
        if middle.iter().all(|segment| segment.length.is_finite()) {
            visit(middle);
        }
    };
    let squared_distance = centre_distance * centre_distance;
    // The length of a common tangent that passes between the two circles.
    let inner_tangent = (squared_distance - 4.0 + TANGENT_TOLERANCE).sqrt();
    // The shorter arc between the two points at which a third circle touches the two circles.
    let joining_arc = 2.0 * (centre_distance / 4.0).asin();

    if family == CurveFamily::Dubins {
        if last_steering == Left {
            // LSL and LRL.
            offer(&[segment(Straight, centre_distance)]);
            offer(&[segment(Right, TAU - joining_arc)]);
        } else {
            // LSR.
            offer(&[segment(Straight, inner_tangent)]);
        }
        return;
    }

    // Each Reeds-Shepp curve has a second form, with forwards and reverse exchanged in the middle.
    for sign in [1.0, -1.0] {
        let straight = |length: f64| segment(Straight, sign * length);
        let quarter_left = segment(Left, sign * FRAC_PI_2);
        let quarter_right = segment(Right, sign * FRAC_PI_2);
        if last_steering == Left {
            // LSL, LRL, LRSL and LSRL.
            offer(&[straight(centre_distance)]);
            offer(&[segment(Right, sign * joining_arc)]);
            offer(&[quarter_right, straight(inner_tangent - 2.0)]);
            offer(&[straight(inner_tangent - 2.0), quarter_right]);
        } else {
            // LSR.
            offer(&[straight(inner_tangent)]);
            // LRLR, with a cusp between the two equally long middle arcs.
            let arc = sign * ((2.0 + centre_distance) / 4.0).acos();
            offer(&[segment(Right, arc), segment(Left, -arc)]);
            // LRLR, with no cusp between them.
            let arc = sign * ((20.0 - squared_distance) / 16.0).acos();
            offer(&[segment(Right, arc), segment(Left, arc)]);
            // LRSR, LSLR and LRSLR.
            offer(&[quarter_right, straight(centre_distance - 2.0)]);
            offer(&[straight(centre_distance - 2.0), quarter_left]);
            offer(&[quarter_right, straight(inner_tangent - 4.0), quarter_left]);
        }
    }
}

/// The headings with which the robot arrives at `point`, if it drives forwards from
/// `GridPose::ORIGIN` along one arc and then one straight line. There is one heading for each
/// turning circle that does not contain the point.
pub(super) fn arrival_headings(
    point: Vector2<f64>,
    turning_radius: f64,
) -> impl Iterator<Item = f64> {
    let heading = move |steering: TurnDirection| {
        let from_centre = point - Vector2::new(0.0, steering.sign() * turning_radius);
        let bearing = from_centre.y.atan2(from_centre.x);
        bearing + steering.sign() * (turning_radius / from_centre.norm()).asin()
    };
    [Left, Right]
        .into_iter()
        .map(heading)
        .filter(|heading| heading.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    const TURNING_RADIUS: f64 = 2.0;

    #[test]
    fn every_curve_ends_at_the_goal_and_dubins_curves_never_reverse() {
        let mut rng = fastrand::Rng::with_seed(1);
        for case in 0..4000 {
            // Whole numbers give the special cases in which turning circles touch or coincide.
            let uses_whole_numbers = case % 4 >= 2;
            let mut draw = |max_magnitude: f64| {
                let value = max_magnitude * (2.0 * rng.f64() - 1.0);
                if uses_whole_numbers {
                    value.round()
                } else {
                    value
                }
            };
            let goal = GridPose::new([draw(8.0), draw(8.0)].into(), draw(2.0) * FRAC_PI_2);
            let family = if case % 2 == 0 {
                CurveFamily::ReedsShepp
            } else {
                CurveFamily::Dubins
            };

            let mut curve_count = 0;
            for_each_curve(&goal, TURNING_RADIUS, family, f64::INFINITY, 1.0, |curve| {
                assert_ends_at(&curve, &goal);
                if family == CurveFamily::Dubins {
                    assert!(curve.iter().all(is_forward_arc));
                }
                curve_count += 1;
            });
            assert!(curve_count >= 2);
        }
    }

    #[test]
    fn no_curve_within_the_greatest_length_is_left_out() {
        const REVERSE_WEIGHT: f64 = 2.0;
        let weighted_length = |primitive: &Primitive| match *primitive {
            Primitive::Arc { distance, .. } => distance.max(-distance * REVERSE_WEIGHT),
            Primitive::Slide { .. } => unreachable!("a curve has only arcs"),
        };
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..1000 {
            let mut draw = |max_magnitude: f64| max_magnitude * (2.0 * rng.f64() - 1.0);
            let goal = GridPose::new([draw(8.0), draw(8.0)].into(), draw(2.0) * FRAC_PI_2);
            let max_length = 20.0 + draw(15.0);
            let count_short_curves = |limit: f64| {
                let mut count = 0;
                let visit = |curve: Curve| {
                    let length: f64 = curve.iter().map(weighted_length).sum();
                    count += usize::from(length <= max_length);
                };
                let family = CurveFamily::ReedsShepp;
                for_each_curve(&goal, TURNING_RADIUS, family, limit, REVERSE_WEIGHT, visit);
                count
            };
            assert_eq!(
                count_short_curves(max_length),
                count_short_curves(f64::INFINITY),
                "{goal:?}"
            );
        }
    }

    fn assert_ends_at(curve: &Curve, goal: &GridPose) {
        let mut end = GridPose::ORIGIN;
        for primitive in curve {
            end = end.compose(&primitive.end_pose());
        }
        assert!(
            (end.at - goal.at).norm() < 1e-5 && end.turn_to(goal).abs() < 1e-6,
            "{goal:?} {curve:?}"
        );
    }

    fn is_forward_arc(primitive: &Primitive) -> bool {
        matches!(primitive, Primitive::Arc { distance, .. } if *distance >= 0.0)
    }
}
