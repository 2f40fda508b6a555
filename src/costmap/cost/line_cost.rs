//! The cost of travelling along a straight line at any angle.
//!
//! The cost of a line is the integral of the cost per length along it. For a step between the
//! centres of two neighbouring cells, this is the cost that the grid search uses, so a smoothed
//! path and a cell path can be compared. The fast methods in `line_integral` are tried first. If
//! they cannot tell whether the line touches a blocked cell, the line is traced cell by cell.

use std::f64::consts::FRAC_1_SQRT_2;

use super::cost_model::{CostModel, CostPerLengthTable};
use super::line_integral;
use crate::costmap::cost_values::{MAX_NON_OBSTACLE, UNKNOWN};
use crate::costmap::costmap::Costmap;
use crate::grid::{Cell, GridPoint, walk};

/// Half the length of a step in cells, indexed by the number of coordinates that the step changes:
/// none, one (a straight step) or two (a diagonal step).
const HALF_STEP_LENGTHS: [f64; 3] = [0.0, 0.5, FRAC_1_SQRT_2];

/// Computes the costs of lines and paths on one costmap.
///
/// Costs are in cells: a line through free space costs its length. The cost is infinite for a line
/// that touches a blocked cell, leaves the map, or runs against a one-way zone.
#[derive(Clone)]
pub(crate) struct LineCost<'a> {
    pub costmap: &'a Costmap,
    cost_per_length: CostPerLengthTable,
    /// The cells of the path's start and end. A line that stays inside one of these cells may run
    /// against a one-way zone, so that it can connect the exact start or end to the cell's centre.
    /// `None` gives this exemption to every cell, because a finished path does not record which of
    /// its points were waypoints.
    end_cells: Option<[Cell; 2]>,
    /// Whether a line from A to B stands for the robot driving from B to A.
    is_reversed: bool,
}

impl<'a> LineCost<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        Self {
            costmap,
            cost_per_length: std::array::from_fn(|cost_byte| {
                model.cost_per_length(cost_byte as u8)
            }),
            end_cells: None,
            is_reversed: false,
        }
    }

    /// The line costs for building a path between the two points `ends`. Only the cells of these
    /// two points keep the exemption from one-way zones that is described at `end_cells`.
    pub fn between(self, ends: [GridPoint; 2]) -> Self {
        Self {
            end_cells: Some(ends.map(Cell::containing)),
            ..self
        }
    }

    /// The line costs for a path whose points are listed from its end back to its start.
    pub fn reversed(&self) -> Self {
        Self {
            is_reversed: !self.is_reversed,
            ..self.clone()
        }
    }

    /// The cost of the line from `from` to `to`. It is infinite if the line is not allowed.
    #[inline]
    pub fn line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        if !(self.is_on_map(from, to) && self.obeys_one_way(from, to)) {
            return f64::INFINITY;
        }
        line_integral::short_line(self.costmap, &self.cost_per_length, from, to)
            .unwrap_or_else(|| self.long_line_cost(from, to))
    }

    /// The cost of a line, or `None` if the line is not allowed or costs more than `cost_limit`.
    ///
    /// This is faster than `line_cost`, but may also return `None` for a line that passes extremely
    /// close to a blocked cell. A line with an end on the edge of a cell is never refused for that
    /// reason, because the start and the goal of a path cannot be moved.
    pub fn cost_within_limit(
        &self,
        from: GridPoint,
        to: GridPoint,
        cost_limit: f64,
    ) -> Option<f64> {
        if !self.is_on_map(from, to) {
            return None;
        }
        let fast_cost =
            line_integral::long_line(self.costmap, &self.cost_per_length, from, to, cost_limit);
        if fast_cost.is_some() {
            return if self.obeys_one_way(from, to) {
                fast_cost
            } else {
                None
            };
        }
        if line_integral::is_on_cell_edge(from) || line_integral::is_on_cell_edge(to) {
            let cost = self.line_cost(from, to);
            if cost <= cost_limit {
                return Some(cost);
            }
        }
        None
    }

    /// Whether the line from `from` to `to` is allowed, which means that its cost is finite.
    pub fn is_free(&self, from: GridPoint, to: GridPoint) -> bool {
        self.line_cost(from, to) < f64::INFINITY
    }

    /// The total cost of the lines between consecutive points of `path`.
    pub fn path_cost(&self, path: &[GridPoint]) -> f64 {
        path.windows(2)
            .map(|segment| self.line_cost(segment[0], segment[1]))
            .sum()
    }

    /// The total cost of a path of neighbouring cells. The path may include an escape: a blocked
    /// cell costs as much as the most expensive passable cell.
    pub fn steps_cost(&self, cells: &[Cell]) -> f64 {
        self.cumulative_costs(cells).last().unwrap_or(0.0)
    }

    /// For each of `cells`, the `steps_cost` of the path from the first cell to that cell.
    #[inline]
    pub fn cumulative_costs(&self, cells: &[Cell]) -> impl Iterator<Item = f64> {
        let mut total = 0.0;
        let mut previous_cell = cells.first().copied().unwrap_or(Cell::new(0, 0));
        let mut previous_cost_per_length = 0.0;
        cells.iter().map(move |&cell| {
            let changed_coordinates =
                usize::from(cell.x != previous_cell.x) + usize::from(cell.y != previous_cell.y);
            let half_length = HALF_STEP_LENGTHS[changed_coordinates];
            let cost_per_length = self.capped_cost_per_length(self.costmap.cost_on_path(cell));
            total += half_length * (cost_per_length + previous_cost_per_length);
            previous_cell = cell;
            previous_cost_per_length = cost_per_length;
            total
        })
    }

    /// The cost per length in `cell`, where a blocked cell costs as much as the most expensive
    /// passable cell. This is for callers that check for collisions by other means.
    #[inline]
    pub fn finite_price(&self, cell: Cell) -> f64 {
        self.capped_cost_per_length(self.costmap.cost_on_path(cell))
    }

    /// Whether the one-way zones allow a line. Both ends of the line must be on the map.
    #[inline]
    pub fn obeys_one_way(&self, from: GridPoint, to: GridPoint) -> bool {
        let Some(one_way) = self.costmap.one_way() else {
            return true;
        };
        let cell = Cell::containing(from);
        let is_exempt = cell == Cell::containing(to)
            && self
                .end_cells
                .is_none_or(|end_cells| end_cells.contains(&cell));
        if is_exempt {
            true
        } else if self.is_reversed {
            one_way.allows(to, from)
        } else {
            one_way.allows(from, to)
        }
    }

    /// Whether a path may cross unknown cells.
    pub(super) fn allows_unknown(&self) -> bool {
        self.cost_per_length[usize::from(UNKNOWN)] < f64::INFINITY
    }

    /// The cost per length for `cost_byte`, with every byte above `MAX_NON_OBSTACLE` lowered to
    /// that value.
    #[inline]
    fn capped_cost_per_length(&self, cost_byte: u8) -> f64 {
        self.cost_per_length[usize::from(cost_byte.min(MAX_NON_OBSTACLE))]
    }

    /// Whether both ends of a line are on the map.
    #[inline]
    fn is_on_map(&self, from: GridPoint, to: GridPoint) -> bool {
        let geometry = self.costmap.geometry();
        geometry.covers(from) && geometry.covers(to)
    }

    /// The cost of a line of any length on the map, ignoring one-way zones.
    fn long_line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        line_integral::long_line(self.costmap, &self.cost_per_length, from, to, f64::MAX)
            .unwrap_or_else(|| self.raytraced_cost(from, to))
    }

    /// The cost of a line on the map, added up cell by cell and ignoring one-way zones. This slow
    /// method decides whether a line that passes very close to a blocked cell touches that cell.
    fn raytraced_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        let mut cost = 0.0;
        let is_free = walk(from, to, |cell, length| {
            let cost_per_length = self.cost_per_length[usize::from(self.costmap.cost(cell))];
            cost += cost_per_length * length;
            cost_per_length < f64::INFINITY
        });
        if is_free { cost } else { f64::INFINITY }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::grid::{Geometry, OccupancyMap, Pose};
    use crate::params::Params;

    /// The width and height of the test maps.
    const MAP_SIZE_CELLS: i32 = 70;

    /// A map that is free on the left and unknown on the right, with a few scattered obstacles.
    fn random_map(rng: &mut Rng) -> OccupancyMap {
        const LAST_FREE_COLUMN: usize = 45;
        const CELLS_PER_OBSTACLE: u32 = 600;
        let size = MAP_SIZE_CELLS as usize;
        let occupancy = |index: usize| {
            if rng.u32(..CELLS_PER_OBSTACLE) == 0 {
                100
            } else if index % size > LAST_FREE_COLUMN {
                -1
            } else {
                0
            }
        };
        let geometry = Geometry::new(size, size, 0.05, Pose::default()).unwrap();
        OccupancyMap::new(geometry, (0..size * size).map(occupancy).collect()).unwrap()
    }

    /// A point on the map, in a cell that is at most `max_offset` columns and rows away from
    /// `cell`. Each coordinate is on the edge of its cell, at the centre, or anywhere in the cell.
    fn random_point_near(rng: &mut Rng, cell: Cell, max_offset: i32) -> GridPoint {
        let mut coordinate_near = |index: i32| {
            let index = (index + rng.i32(-max_offset..=max_offset)).clamp(0, MAP_SIZE_CELLS - 1);
            let offsets_in_cell = [0.0, 0.5, rng.f64()];
            f64::from(index) + offsets_in_cell[rng.usize(..3)]
        };
        GridPoint::new(coordinate_near(cell.x), coordinate_near(cell.y))
    }

    #[test]
    fn line_cost_equals_the_raytraced_cost_even_on_cell_edges_and_corners() {
        let mut rng = Rng::with_seed(1);
        let mut params = Params::default();
        params.set("robot_radius", 0.06).unwrap();
        let mut free_lines = 0;
        for _ in 0..40 {
            let costmap = Costmap::new(&random_map(&mut rng), &params);
            let line_costs = LineCost::new(&costmap, CostModel::new(&params.planner().travel));
            for _ in 0..2000 {
                // Short and long lines are integrated by different code, so both are drawn.
                let max_offset = [2, MAP_SIZE_CELLS][rng.usize(..2)];
                let start = Cell::new(rng.i32(0..MAP_SIZE_CELLS), rng.i32(0..MAP_SIZE_CELLS));
                let from = random_point_near(&mut rng, start, 0);
                let to = random_point_near(&mut rng, start, max_offset);

                let cost = line_costs.line_cost(from, to);
                let expected = line_costs.raytraced_cost(from, to);
                let both_blocked = cost.is_infinite() && expected.is_infinite();
                assert!(
                    both_blocked || (cost - expected).abs() < 1e-4,
                    "{from} {to}: {cost} for {expected}"
                );
                free_lines += usize::from(cost.is_finite());
            }
        }
        // The comparison would prove little if most of the 80,000 lines were blocked.
        assert!(free_lines > 40_000, "{free_lines}");
    }
}
