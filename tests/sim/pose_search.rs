//! A plain best-first search over poses, which tells whether the cart or the car can drive to a goal.
//!
//! It keeps a margin and steers less tightly than the planner may. So where it finds a way, the
//! planner must find one too. It may miss a way that is very tight.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::TAU;

use super::chassis::Chassis;
use super::floor::Floor;
use super::geometry::{CELL, SimPose, cell_of, direction};
use super::mission::{Mission, RADIUS};
use crate::reference::driving::angle_between;

/// The search keeps this many metres between the robot's padding and every obstacle.
const MARGIN: f64 = 0.08;
const HEADINGS: usize = 24;
const TURN_PER_STEP: f64 = TAU / HEADINGS as f64;
/// With this step, in metres, the tightest curve has a radius of 0.84 m.
const STEP_LENGTH: f64 = 0.22;
/// One pose is kept for each heading in a square with a side of this many cells.
const CELLS_PER_BIN: i32 = 3;
/// A pose that is this near to the goal, in metres and radians, has reached it.
const XY_TOLERANCE: f64 = 0.15;
const YAW_TOLERANCE: f64 = 0.15;

/// Whether the mission's robot can drive from `start` to the goal's pose among the solid cells.
pub fn can_drive_to_goal(mission: &Mission, world: &Floor, start: SimPose) -> bool {
    let blocked = world.inflated(RADIUS + mission.padding() + MARGIN + CELL / 2.0);
    let axis = mission.chassis.points_on_axis();
    let fits = |pose: SimPose| {
        let forwards = direction(pose.yaw);
        axis.iter()
            .all(|&along| !blocked.is_solid(cell_of(pose.position + forwards * along)))
    };
    let distance_to_goal = |pose: SimPose| (pose.position - mission.goal).norm();
    let is_at_goal = |pose: SimPose| {
        distance_to_goal(pose) <= mission.tolerance().max(XY_TOLERANCE)
            && angle_between(pose.yaw, mission.goal_yaw).abs() <= YAW_TOLERANCE
    };

    let motions = motions(mission);
    let mut visited = Visited::new(world);
    let mut poses = vec![start];
    let mut open = BinaryHeap::from([Reverse((0, 0))]);
    while let Some(Reverse((_, index))) = open.pop() {
        let pose: SimPose = poses[index];
        if is_at_goal(pose) {
            return true;
        }
        for &Motion { distance, angle } in &motions {
            let next = pose.moved(distance, angle);
            if fits(next) && visited.insert(next) {
                let priority = (distance_to_goal(next) / CELL) as u32;
                open.push(Reverse((priority, poses.len())));
                poses.push(next);
            }
        }
    }
    false
}

/// One step of the search, in metres and radians. A negative distance is driven in reverse.
#[derive(Clone, Copy)]
struct Motion {
    distance: f64,
    angle: f64,
}

fn motions(mission: &Mission) -> Vec<Motion> {
    let mut distances = vec![STEP_LENGTH];
    if mission.may_reverse {
        distances.push(-STEP_LENGTH);
    }
    if mission.chassis != Chassis::Car {
        distances.push(0.0);
    }
    let mut motions = Vec::new();
    for distance in distances {
        for angle in [0.0, TURN_PER_STEP, -TURN_PER_STEP] {
            motions.push(Motion { distance, angle });
        }
    }
    motions
}

/// The bins of position and heading that the search has reached.
struct Visited {
    bins_per_row: usize,
    is_visited: Vec<bool>,
}

impl Visited {
    fn new(world: &Floor) -> Self {
        let bins_per_row = (world.width / CELLS_PER_BIN + 1) as usize;
        let rows = (world.height / CELLS_PER_BIN + 1) as usize;
        Self {
            bins_per_row,
            is_visited: vec![false; bins_per_row * rows * HEADINGS],
        }
    }

    /// Returns true if the pose is the first in its bin. The pose must lie inside the building.
    fn insert(&mut self, pose: SimPose) -> bool {
        let (x, y) = cell_of(pose.position);
        let square =
            (y / CELLS_PER_BIN) as usize * self.bins_per_row + (x / CELLS_PER_BIN) as usize;
        let heading = (pose.yaw.rem_euclid(TAU) / TURN_PER_STEP) as usize % HEADINGS;
        !std::mem::replace(&mut self.is_visited[square * HEADINGS + heading], true)
    }
}
