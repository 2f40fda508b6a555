//! A robot that forgets nothing, has no noise, and always takes the shortest way that it knows of.

use super::floor::{Xy, cell_of};
use super::mission::{MARKING_RANGE, Mission, PADDING, RADIUS};
use super::robot::{BEAMS, Placement};

/// It drives this many cells of its path in one straight line, which evens out the grid's zigzag.
const STRIDE: usize = 8;

/// How far it drives, in a world where nothing moves. It stops as near the goal as the robot may.
pub fn distance_driven(mission: &Mission) -> Option<f64> {
    let (world, mut blocked) = (
        mission.in_the_end(),
        mission.building.grown(RADIUS + PADDING),
    );
    let (mut known, mut at, mut driven) = (mission.building.clone(), mission.start, 0.0);
    let mut path: Vec<Xy> = Vec::new();
    while (at - mission.goal).norm() > 0.25 {
        for beam in (0..BEAMS).map(|index| Placement::default().beam(index)) {
            if let Some((cell, _)) = world
                .cast(at, beam, MARKING_RANGE, |_| ())
                .filter(|(cell, _)| !known.is_solid(*cell))
            {
                known.set(cell, true);
                blocked.stamp(cell, RADIUS + PADDING);
            }
        }
        if path.is_empty() || path.iter().any(|&point| blocked.is_solid(cell_of(point))) {
            path = blocked.route(at, mission.goal, 0.0)?.split_off(1);
        }
        let next = path.drain(..STRIDE.min(path.len())).next_back()?;
        (driven, at) = (driven + (next - at).norm(), next);
    }
    Some(driven + (at - mission.goal).norm() - 0.25)
}
