//! What a robot that stands on a blocked cell may do to get out.
//!
//! An escape is short. It may leave a wall but never enter one, never enters unknown space that
//! is forbidden, and never moves closer to an obstacle. Inside a keepout zone it may be of any
//! length, and keeps its distance from what is really there. It never enters the zone again.

use super::line_cost::LineCost;
use crate::costmap::cost_values::{LETHAL, UNKNOWN};
use crate::costmap::costmap::UnderZone;
use crate::grid::{Cell, GridPoint, Rect, walk};

pub(crate) struct EscapeRule<'a> {
    line_costs: &'a LineCost<'a>,
    /// The longest escape outside a zone, in cells.
    pub max_length: f64,
    /// How far from a blocked cell the obstacle that blocks it can be, in cells.
    reach: usize,
}

impl<'a> EscapeRule<'a> {
    pub fn new(line_costs: &'a LineCost<'a>, start: Cell, max_metres: f64) -> Self {
        let (costmap, geometry) = (line_costs.costmap, line_costs.costmap.geometry());
        let radius = costmap.robot_radius() / geometry.resolution();
        let mut rule = Self {
            line_costs,
            max_length: max_metres / geometry.resolution() + 1e-6,
            reach: radius as usize + 2,
        };
        if rule.window(start).any(|cell| rule.is_in_zone(cell)) {
            // A zone's own margin is no deeper a trap than the zone.
            rule.max_length += radius + 1.0;
        }
        rule
    }

    fn window(&self, cell: Cell) -> impl Iterator<Item = Cell> + use<> {
        Rect::around(
            cell,
            self.reach,
            self.line_costs.costmap.geometry().bounds(),
        )
        .cells()
    }

    /// Whether a keepout zone, and nothing else, makes the cell lethal.
    pub fn is_in_zone(&self, cell: Cell) -> bool {
        self.line_costs.costmap.is_only_zone(cell)
    }

    pub fn is_occupied(&self, cell: Cell) -> bool {
        self.line_costs.costmap.cost(cell) == LETHAL && !self.is_in_zone(cell)
    }

    /// Says to which cells an escape may go on from `here`, which is not in a wall.
    pub fn moves_from(&self, here: Cell) -> impl Fn(Cell) -> bool {
        let (costmap, in_zone) = (self.line_costs.costmap, self.is_in_zone(here));
        // The squared distance to the nearest obstacle, up to where more makes no difference.
        let enough = if in_zone {
            (costmap.robot_radius() / costmap.geometry().resolution()).powi(2) as i64 + 1
        } else {
            (self.reach as i64).pow(2)
        };
        let is_obstacle =
            move |cell| costmap.cost(cell) == LETHAL && !(in_zone && self.is_in_zone(cell));
        let clearance = move |from: Cell| {
            self.window(from)
                .filter(|&cell| is_obstacle(cell))
                .map(|cell| cell.squared_distance(from))
                .fold(enough, i64::min)
        };
        let is_forbidden_unknown = |cell: Cell| {
            !self.line_costs.allows_unknown()
                && (costmap.cost(cell) == UNKNOWN
                    || costmap.under_zone(cell) == Some(UnderZone::Unknown))
        };
        let (least, in_unknown) = (clearance(here), is_forbidden_unknown(here));
        move |next| {
            !is_obstacle(next)
                && (in_unknown || !is_forbidden_unknown(next))
                && clearance(next) >= least
        }
    }

    /// Whether a path on the map, from blocked cells to its first free point, is an escape that
    /// runs at most `max_keepout_cells` cells through a zone.
    pub fn allows(&self, path: &[GridPoint], max_keepout_cells: f64) -> bool {
        let mut in_wall = self.is_occupied(Cell::containing(path[0]));
        let mut stays_out = |w: &[GridPoint]| {
            walk(w[0], w[1], |cell, length| {
                in_wall &= self.is_occupied(cell) || length == 0.0;
                in_wall || !self.is_occupied(cell)
            })
        };
        let moves_away = |w: &[GridPoint]| {
            let [here, next] = [w[0], w[1]].map(Cell::containing);
            self.is_occupied(here) || self.moves_from(here)(next)
        };
        let length = |in_zone: bool| {
            let steps = path
                .windows(2)
                .filter(|w| self.is_in_zone(Cell::containing(w[0])) == in_zone);
            steps.map(|w| (w[1] - w[0]).norm()).sum::<f64>()
        };
        // The limit runs between cell centres, and the robot may stand off its own.
        length(false) <= self.max_length + 1.0
            && length(true) <= max_keepout_cells
            && path.windows(2).all(|w| stays_out(w) && moves_away(w))
    }
}
