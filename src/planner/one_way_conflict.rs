//! Finds the one-way zone that is to blame when the robot's heading goes against its traffic.
//!
//! The search for a `Blocker` moves a circle, which has no heading. So it gets through where a car
//! faces against a lane, and where a final approach runs against one.

use super::blocker::Blocker;
use super::plan::pose_spacing_m;
use super::problem::Problem;
use super::workspace::Workspace;
use crate::costmap::Costmap;
use crate::grid::{Cell, GridPoint, Pose, Rect, walk};

/// The zone that keeps the footprint from being steered past the point `at`. `None` unless a
/// one-way zone is near that point, and a search that ignores such zones finds a path.
pub(super) fn at_tight_place(problem: &Problem, at: GridPoint) -> Option<Blocker> {
    let costmap = problem.costmap;
    if !is_near_one_way_zone(problem, at) {
        return None;
    }
    let without_zones = Problem {
        costmap: &costmap.without_one_way_zones(),
        ..*problem
    };
    let plan = Workspace::default().plan(&without_zones).ok()?;
    let place = costmap.geometry().world_point(at);
    plan.poses
        .windows(2)
        .filter_map(|step| zone_against(costmap, step[0], step[1]))
        .min_by(|a, b| a.place.distance(place).total_cmp(&b.place.distance(place)))
}

/// The zone that forbids the step of the final approach that leads to the pose `at`.
pub(super) fn on_final_approach(problem: &Problem, at: Pose) -> Option<Blocker> {
    let geometry = problem.costmap.geometry();
    let step_m = pose_spacing_m(geometry).max(geometry.resolution());
    let signed_step_m = step_m.copysign(problem.config.path.final_approach_distance);
    let before = at.compose(Pose::new(-signed_step_m, 0.0, 0.0));
    zone_against(problem.costmap, before, at)
}

/// Whether a one-way zone lies within the room that the robot needs to turn around at a point.
fn is_near_one_way_zone(problem: &Problem, at: GridPoint) -> bool {
    let costmap = problem.costmap;
    let geometry = costmap.geometry();
    let Some(one_way) = costmap.one_way() else {
        return false;
    };
    let turning_radius_m = problem.config.steering.tightest_turn_m().unwrap_or(0.0);
    let room_m = 2.0 * (turning_radius_m + costmap.robot_shape().circumscribed_radius());
    let room_cells = (room_m / geometry.resolution()).ceil() as usize;
    Rect::around(Cell::containing(at), room_cells, geometry.bounds())
        .cells()
        .any(|cell| one_way.zone_set(costmap.index(cell)).is_some())
}

/// A one-way zone that forbids the step between two poses.
fn zone_against(costmap: &Costmap, from: Pose, to: Pose) -> Option<Blocker> {
    let geometry = costmap.geometry();
    let one_way = costmap.one_way()?;
    let from = geometry.grid_point(from.position());
    let to = geometry.grid_point(to.position());
    if !geometry.covers(from) || !geometry.covers(to) || one_way.allows(from, to) {
        return None;
    }
    let mut conflict = None;
    walk(from, to, |cell, _| {
        conflict = one_way
            .forbidding_zone(cell, to - from)
            .map(|zone| (zone, cell));
        conflict.is_none()
    });
    let (zone_index, cell) = conflict?;
    let source = costmap.zones()[zone_index].name.clone();
    let place = geometry.world_point(cell.centre());
    let description = format!("it would drive against the one-way zone \"{source}\" at {place}");
    Some(Blocker::of_one_way_zone(source, place, description))
}
