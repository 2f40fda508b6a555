//! Paths that lead a robot away from a wall that it stands very close to.
//!
//! When a robot turns away from a wall, its tail first swings towards the wall. With a gap of a few
//! millimetres, every turning primitive therefore collides. A gentle arc does not, but it stays in
//! the same bins as a straight line for so long that the search would discard it. So such a path
//! is built here: a spiral that at each step takes the tightest arc that is clear. The same spiral,
//! driven the other way, arrives beside a wall.

use super::grid_pose::GridPose;
use super::motion_model::Vehicle;
use super::motion_primitives::{Primitive, TimeDirection};

/// The gentlest arc has the turning radius, doubled this many times.
const MAX_RADIUS_DOUBLINGS: u32 = 12;
/// A spiral that is not as tight as the turning radius after this many steps is given up.
const MAX_SPIRAL_STEPS: usize = 240;
/// Where no spiral is clear, the robot drives straight on for this many steps and tries again.
const STRAIGHT_STEPS: f64 = 8.0;
/// The most places along that straight line at which spirals are tried.
const MAX_ATTEMPTS: usize = 16;
/// The signs of the curvature of a turn to the left and to the right.
const SIDES: [f64; 2] = [1.0, -1.0];

/// The paths from `root` to poses at which the robot can make its tightest turn, for a tree with
/// this `direction`. There is at most one for each gear and each side, and none where the robot
/// can make that turn at `root`.
///
/// `step_length` is the length of the tree's fine primitives, in cells.
pub(super) fn departures(
    vehicle: &Vehicle,
    root: &GridPose,
    direction: TimeDirection,
    step_length: f64,
) -> Vec<Vec<GridPose>> {
    if vehicle.checker.is_in_open_space(root) {
        return Vec::new();
    }
    let gear_signs: &[f64] = if vehicle.capabilities.can_reverse {
        &[1.0, -1.0]
    } else {
        &[1.0]
    };
    let mut paths = Vec::new();
    for gear_sign in gear_signs {
        let builder = DepartureBuilder {
            vehicle,
            direction,
            step: gear_sign * direction.sign() * step_length,
        };
        paths.extend(
            SIDES
                .into_iter()
                .filter_map(|side| builder.build(root, side)),
        );
    }
    paths
}

struct DepartureBuilder<'a> {
    vehicle: &'a Vehicle<'a>,
    direction: TimeDirection,
    /// The length of a step in cells. It is negative if the path grows against the heading.
    step: f64,
}

impl DepartureBuilder<'_> {
    /// The path that turns to one `side`. Returns `None` if there is none, or if none is needed.
    fn build(&self, root: &GridPose, side: f64) -> Option<Vec<GridPose>> {
        let mut path = vec![*root];
        if self.try_to_extend(&mut path, self.arc(side, 0)) {
            return None;
        }
        for _ in 0..MAX_ATTEMPTS {
            let pose = path[path.len() - 1];
            if let Some(spiral) = self.spiral(&pose, side) {
                path.extend(&spiral[1..]);
                return Some(path);
            }
            if !self.try_to_extend(&mut path, Primitive::straight(STRAIGHT_STEPS * self.step)) {
                break;
            }
        }
        None
    }

    /// The poses of a spiral to one `side`, up to the end of its first step with the turning radius.
    fn spiral(&self, from: &GridPose, side: f64) -> Option<Vec<GridPose>> {
        let mut path = vec![*from];
        for _ in 0..MAX_SPIRAL_STEPS {
            let doublings = (0..=MAX_RADIUS_DOUBLINGS)
                .find(|&doublings| self.try_to_extend(&mut path, self.arc(side, doublings)))?;
            if doublings == 0 {
                return Some(path);
            }
        }
        None
    }

    /// One step along an arc whose radius is the turning radius, doubled `doublings` times.
    fn arc(&self, side: f64, doublings: u32) -> Primitive {
        let radius = self.vehicle.capabilities.turning_radius * f64::from(1 << doublings);
        Primitive::Arc {
            distance: self.step,
            turn: side * self.step / radius,
        }
    }

    /// Continues `path` by `primitive` and returns true, if the robot may drive that.
    fn try_to_extend(&self, path: &mut Vec<GridPose>, primitive: Primitive) -> bool {
        let checker = &self.vehicle.checker;
        let old_length = path.len();
        primitive.append_poses(self.vehicle.pose_spacing, path);
        let new_part = &path[old_length - 1..];
        let is_allowed =
            checker.is_clear(new_part) && checker.obeys_one_way(new_part, self.direction);
        if !is_allowed {
            path.truncate(old_length);
        }
        is_allowed
    }
}
