//! An ideal robot to compare with. It is round, has no noise, forgets nothing, and always drives the
//! shortest path that it knows of.

use super::floor::Floor;
use super::geometry::{SimPose, Xy, cell_of};
use super::lidar::{BEAMS, LIDAR_RANGE, beam_direction};
use super::mission::{MARKING_RANGE, Mission, PADDING, RADIUS, SPEED, Trouble};

/// The robot drives this many cells of its path as one straight line, to even out the grid's
/// zigzag.
const CELLS_PER_MOVE: usize = 8;
/// It stops this far from the goal, as the real robot may.
const GOAL_TOLERANCE: f64 = 0.25;

/// How far the robot drives in the mission's final world, in metres. `None` if it finds no path.
pub fn distance_driven(mission: &Mission) -> Option<f64> {
    let trip = drive(mission, RADIUS + PADDING);
    trip.has_arrived.then_some(trip.distance)
}

/// The seconds until the robot has arrived, or knows that there is no path. It waits for the
/// world's last change before it sets off, and takes only the passages that are clearly open.
pub fn time_needed(mission: &Mission) -> f64 {
    let trip = drive(mission, mission.clearly_open_radius());
    // With a lucky view, it may know at once that there is no path. That takes a real robot longer.
    let distance = trip.distance.max((mission.goal - mission.start).norm());
    mission.settled_at() + distance / SPEED
}

struct Trip {
    /// The distance driven, in metres.
    distance: f64,
    has_arrived: bool,
}

/// The robot keeps its centre `radius` metres away from the obstacles that it has seen.
fn drive(mission: &Mission, radius: f64) -> Trip {
    let world = mission.final_floor();
    let mut known = mission.building.clone();
    let mut sight_range = MARKING_RANGE;
    // Under SLAM it has no map either, and maps as far as its lidar reaches.
    if mission.has(Trouble::Slam) {
        known = Floor::filled(known.size(), false);
        sight_range = LIDAR_RANGE;
    }
    let mut inflated = known.inflated(radius);
    let mut position = mission.start;
    let mut distance = 0.0;
    let mut path: Vec<Xy> = Vec::new();
    let tolerance = GOAL_TOLERANCE + mission.tolerance();
    while (position - mission.goal).norm() > tolerance {
        for beam in 0..BEAMS {
            let direction = beam_direction(SimPose::default(), beam);
            if let Some(hit) = world.cast_ray(position, direction, sight_range)
                && !known.is_solid(hit.cell)
            {
                known.set(hit.cell, true);
                inflated.fill_disc(hit.cell, radius);
            }
        }
        if mission.has(Trouble::Slam) {
            open_the_edge(&mut inflated);
        }
        if path.is_empty() || path.iter().any(|&point| inflated.is_solid(cell_of(point))) {
            let new_path = inflated.shortest_path(position, mission.goal, mission.tolerance());
            // The first point is the cell that the robot is in.
            path = new_path.into_iter().flatten().skip(1).collect();
        }
        let Some(next) = path.drain(..CELLS_PER_MOVE.min(path.len())).next_back() else {
            return Trip {
                distance,
                has_arrived: false,
            };
        };
        distance += (next - position).norm();
        position = next;
    }
    Trip {
        distance: distance + (position - mission.goal).norm() - tolerance,
        has_arrived: true,
    }
}

/// A SLAM map has unknown space around the building. So until a robot has seen an outer wall, there
/// may be a way through it and round the outside. The floor's outermost cells stand for that space.
fn open_the_edge(floor: &mut Floor) {
    for x in 0..floor.width {
        floor.set((x, 0), false);
        floor.set((x, floor.height - 1), false);
    }
    for y in 0..floor.height {
        floor.set((0, y), false);
        floor.set((floor.width - 1, y), false);
    }
}
