//! Corrects a car's pose near its goal with a small three-point turn: three arcs with a cusp between
//! each two. Two arcs would not do, because they cannot change the heading alone.
//!
//! Pure pursuit drives a single arc exactly, whatever its lookahead distance. On any other short leg
//! it steers straight for the end, and arrives with its heading error mirrored instead of corrected.

use super::poses::{after_step, is_drivable};
use super::vehicle;
use crate::grid::{Pose, normalize_angle};
use crate::planner::plan::pose_spacing_m;
use crate::planner::problem::Problem;

/// The lengths to try for the first arc, in the order of preference. The second is twice as long.
const FIRST_ARC_LENGTHS_M: [f64; 6] = [0.4, -0.4, 0.3, -0.3, 0.6, -0.6];
/// The curvatures to try for the first arc, as fractions of the tightest turn's.
const FIRST_ARC_STEERING: [f64; 7] = [0.0, 0.3, -0.3, 0.6, -0.6, 0.9, -0.9];
/// A controller cannot drive a shorter last arc than this precisely.
const MIN_LAST_ARC_LENGTH_M: f64 = 0.2;
/// This many bisections find an arc's curvature to within a rounding error.
const BISECTIONS: usize = 50;

/// A circular arc from a pose.
#[derive(Clone, Copy)]
struct Arc {
    /// The length of its chord, which is negative in reverse.
    length_m: f64,
    /// Its turn for each metre of that length.
    curvature: f64,
}

/// The first three-point turn from `start` to `end` that the car can drive. `None` if there is none.
pub(super) fn three_point_turn(problem: &Problem, start: Pose, end: Pose) -> Option<Vec<Pose>> {
    let steering = &problem.config.steering;
    let max_curvature = 1.0 / steering.tightest_turn_m()?;
    if !steering.allow_reverse {
        return None;
    }
    let vehicle = vehicle(problem);
    let spacing_m = pose_spacing_m(problem.costmap.geometry());
    let mut first_arcs = FIRST_ARC_LENGTHS_M.into_iter().flat_map(|length_m| {
        FIRST_ARC_STEERING.map(|fraction| Arc {
            length_m,
            curvature: fraction * max_curvature,
        })
    });
    first_arcs.find_map(|first| {
        let first_cusp = after_step(start, first.length_m, first.curvature);
        let [second, third] = two_arcs(first_cusp, end, -2.0 * first.length_m, max_curvature)?;
        let mut poses = vec![start];
        for arc in [first, second, third] {
            append_arc(&mut poses, arc, spacing_m);
        }
        // The last pose differs from the end only by a rounding error.
        poses.pop();
        poses.push(end);
        is_drivable(problem, &vehicle, &poses).then_some(poses)
    })
}

/// The arc of `first_length_m` from `start`, and the arc in the other gear that leads on to `end`.
fn two_arcs(start: Pose, end: Pose, first_length_m: f64, max_curvature: f64) -> Option<[Arc; 2]> {
    // One arc joins two poses if the line between them has the mean of their headings.
    let chord_from = |cusp: Pose| {
        let turn = normalize_angle(end.yaw - cusp.yaw);
        let (sin, cos) = (cusp.yaw + turn / 2.0).sin_cos();
        let along_m = (end.x - cusp.x) * cos + (end.y - cusp.y) * sin;
        let beside_m = (end.y - cusp.y) * cos - (end.x - cusp.x) * sin;
        (turn, along_m, beside_m)
    };
    let cusp_for = |curvature: f64| after_step(start, first_length_m, curvature);
    let misses_to_left = |curvature: f64| {
        let (_, _, beside_m) = chord_from(cusp_for(curvature));
        beside_m > 0.0
    };
    let mut low = -max_curvature;
    let mut high = max_curvature;
    if misses_to_left(low) == misses_to_left(high) {
        return None;
    }
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if misses_to_left(middle) == misses_to_left(low) {
            low = middle;
        } else {
            high = middle;
        }
    }

    let (turn, along_m, _) = chord_from(cusp_for(low));
    let second = Arc {
        length_m: along_m,
        curvature: turn / along_m,
    };
    let first = Arc {
        length_m: first_length_m,
        curvature: low,
    };
    let is_usable = second.length_m * first_length_m < 0.0
        && second.length_m.abs() >= MIN_LAST_ARC_LENGTH_M
        && second.curvature.abs() <= max_curvature;
    is_usable.then_some([first, second])
}

/// Adds the poses along an arc from the last of `poses`.
fn append_arc(poses: &mut Vec<Pose>, arc: Arc, spacing_m: f64) {
    let from = poses[poses.len() - 1];
    let turn = arc.curvature * arc.length_m;
    let step_count = (arc.length_m.abs() / spacing_m).ceil() as u32;
    for step in 1..=step_count {
        let fraction = f64::from(step) / f64::from(step_count);
        // On a circle, a chord is proportional to the sine of half of its turn.
        let mut chord_m = fraction * arc.length_m;
        if turn != 0.0 {
            chord_m = arc.length_m * (fraction * turn / 2.0).sin() / (turn / 2.0).sin();
        }
        poses.push(after_step(from, chord_m, fraction * turn / chord_m));
    }
}
