//! The static layer's `footprint_clearing_enabled`: the walls of the map under the robot are free.
//!
//! That is for a robot that drives into something that is on the map, such as a pallet or a dock.
//! The walls come back when the robot has left, so a wrong pose does no lasting harm to the map.

use crate::costmap::cost_values::is_occupied;
use crate::grid::{Cell, OccupancyMap, Pose, Rect};
use crate::params::Params;

#[derive(Default)]
pub(crate) struct FootprintClearing {
    /// The cells that have been made free, each with the map's own occupancy.
    cleared: Vec<(Cell, i8)>,
}

impl FootprintClearing {
    /// Returns the cells of `map` that must be overwritten, each with its new occupancy. `robot` is
    /// `None` if nothing is to be cleared.
    pub fn update(
        &mut self,
        map: &OccupancyMap,
        robot: Option<Pose>,
        params: &Params,
    ) -> Vec<(Cell, i8)> {
        let under_robot = robot.map_or_else(Vec::new, |robot| cells_under(robot, map, params));
        let mut changes: Vec<(Cell, i8)> = self
            .cleared
            .extract_if(.., |(cell, _)| !under_robot.contains(cell))
            .collect();
        let threshold = params.costs().lethal_cost_threshold as u8;
        for cell in under_robot {
            let occupancy = map.data()[map.geometry().offset(cell)];
            if is_occupied(occupancy, threshold) {
                self.cleared.push((cell, occupancy));
                changes.push((cell, 0));
            }
        }
        changes
    }
}

/// The cells whose centres are within half a cell of the padded robot.
fn cells_under(robot: Pose, map: &OccupancyMap, params: &Params) -> Vec<Cell> {
    let geometry = map.geometry();
    let shape = params.robot_shape();
    let Some(robot_cell) = geometry.cell_at(robot.position()) else {
        return Vec::new();
    };
    let radius_cells = (shape.circumscribed_radius() / geometry.resolution()) as usize + 2;
    let robot_from_map = robot.isometry().inverse();
    let is_under_robot = |cell: &Cell| {
        let centre = geometry.world_point(cell.centre());
        let in_robot_frame = robot_from_map * nalgebra::Point2::new(centre.x, centre.y);
        shape.distance_to(in_robot_frame) <= geometry.resolution() / 2.0
    };
    let nearby = Rect::around(robot_cell, radius_cells, geometry.bounds());
    nearby.cells().filter(is_under_robot).collect()
}
