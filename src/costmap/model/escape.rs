//! What a robot that stands on a blocked cell may do to get out.
//!
//! An escape is short. It may leave a wall but never enter one, never enters unknown space that
//! is forbidden, and never moves closer to an obstacle.

use super::graph::STEPS;
use super::terrain::Terrain;
use crate::costmap::bytes::{LETHAL, UNKNOWN};
use crate::grid::{Cell, GridPoint, Rect, walk};

pub(crate) struct EscapeRule<'a> {
    terrain: &'a Terrain<'a>,
    /// The longest escape, in cells.
    pub max_length: f64,
    /// The edges of the obstacles that an escape can meet.
    outline: Vec<Cell>,
}

impl<'a> EscapeRule<'a> {
    pub fn new(terrain: &'a Terrain<'a>, start: Cell, max_metres: f64) -> Self {
        let (costmap, geometry) = (terrain.costmap, terrain.costmap.geometry());
        let in_cells = |metres: f64| metres / geometry.resolution() + 1e-6;
        let reach = in_cells(max_metres + costmap.robot_radius()).ceil() as usize + 2;
        let lethal = |cell: Cell| costmap.cost(cell) == LETHAL;
        let outline = (Rect::of(start).grown(reach, geometry.bounds()).cells())
            .filter(|&cell| lethal(cell) && !STEPS.iter().all(|&(dx, dy)| lethal(cell.shifted(dx, dy))))
            .collect();
        Self { terrain, max_length: in_cells(max_metres), outline }
    }

    pub fn is_wall(&self, cell: Cell) -> bool {
        self.terrain.costmap.cost(cell) == LETHAL
    }

    /// Says to which cells an escape may go on from `here`, which is not in a wall.
    pub fn moves_from(&self, here: Cell) -> impl Fn(Cell) -> bool {
        let clearance = |cell: Cell| self.outline.iter().map(|edge| edge.squared_distance(cell)).min();
        let is_forbidden_unknown = |cell: Cell| {
            self.terrain.costmap.cost(cell) == UNKNOWN && !self.terrain.is_free(cell.centre(), cell.centre())
        };
        let (least, in_unknown) = (clearance(here), is_forbidden_unknown(here));
        move |next| {
            !self.is_wall(next) && (in_unknown || !is_forbidden_unknown(next)) && clearance(next) >= least
        }
    }

    /// Whether a path on the map, from blocked cells to its first free point, is an escape.
    pub fn allows(&self, path: &[GridPoint]) -> bool {
        let mut in_wall = self.is_wall(Cell::containing(path[0]));
        let mut stays_out = |w: &[GridPoint]| {
            walk(w[0], w[1], |cell, length| {
                in_wall &= self.is_wall(cell) || length == 0.0;
                in_wall || !self.is_wall(cell)
            })
        };
        let moves_away = |w: &[GridPoint]| {
            let [here, next] = [w[0], w[1]].map(Cell::containing);
            self.is_wall(here) || self.moves_from(here)(next)
        };
        // The limit runs between cell centres, and the robot may stand off its own.
        path.windows(2).map(|w| (w[1] - w[0]).norm()).sum::<f64>() <= self.max_length + 1.0
            && path.windows(2).all(|w| stays_out(w) && moves_away(w))
    }
}
