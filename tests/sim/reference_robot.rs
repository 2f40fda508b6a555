//! An ideal robot to compare with. It has no noise, forgets nothing, and always drives the shortest
//! path that it knows of.

use super::geometry::{SimPose, Xy, cell_of};
use super::lidar::{BEAMS, beam_direction};
use super::mission::{MARKING_RANGE, Mission, PADDING, RADIUS};

/// The robot drives this many cells of its path as one straight line, to even out the grid's
/// zigzag.
const CELLS_PER_MOVE: usize = 8;
/// It stops this far from the goal, as the real robot may.
const GOAL_TOLERANCE: f64 = 0.25;

/// How far the robot drives in the mission's final world. `None` if it finds no path.
pub fn distance_driven(mission: &Mission) -> Option<f64> {
    let world = mission.final_floor();
    let mut known = mission.building.clone();
    let mut inflated = known.inflated(RADIUS + PADDING);
    let mut position = mission.start;
    let mut distance = 0.0;
    let mut path: Vec<Xy> = Vec::new();
    while (position - mission.goal).norm() > GOAL_TOLERANCE {
        for beam in 0..BEAMS {
            let direction = beam_direction(SimPose::default(), beam);
            if let Some(hit) = world.cast_ray(position, direction, MARKING_RANGE)
                && !known.is_solid(hit.cell)
            {
                known.set(hit.cell, true);
                inflated.fill_disc(hit.cell, RADIUS + PADDING);
            }
        }
        if path.is_empty() || path.iter().any(|&point| inflated.is_solid(cell_of(point))) {
            path = inflated.shortest_path(position, mission.goal, 0.0)?;
            // The first point is the cell that the robot is in.
            path.remove(0);
        }
        let next = path.drain(..CELLS_PER_MOVE.min(path.len())).next_back()?;
        distance += (next - position).norm();
        position = next;
    }
    Some(distance + (position - mission.goal).norm() - GOAL_TOLERANCE)
}
