//! The search's cost, as an integral along any line.

use std::f64::consts::FRAC_1_SQRT_2;

use super::cost_model::CostModel;
use super::line_integral;
use crate::costmap::cost_values::{MAX_GRADED, UNKNOWN};
use crate::costmap::costmap::Costmap;
use crate::grid::{Cell, GridPoint, walk};

/// Costs are in cells of length. They are infinite for whatever touches a blocked cell, leaves the
/// map or runs against a one-way zone.
#[derive(Clone)]
pub(crate) struct LineCost<'a> {
    pub costmap: &'a Costmap,
    prices: [f64; 256],
    /// The cells inside which a line may run against the traffic, to join an exact end to the
    /// cell's centre. Nothing stands for any, since a finished path does not tell its waypoints.
    ends: Option<[Cell; 2]>,
    is_reversed: bool,
}

impl<'a> LineCost<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        let prices = std::array::from_fn(|cost| model.price(cost as u8));
        Self {
            costmap,
            prices,
            ends: None,
            is_reversed: false,
        }
    }

    /// For making a path between two points.
    pub fn between(self, ends: [GridPoint; 2]) -> Self {
        Self {
            ends: Some(ends.map(Cell::containing)),
            ..self
        }
    }

    /// For paths that are written from their ends back to their starts.
    pub fn reversed(&self) -> Self {
        Self {
            is_reversed: !self.is_reversed,
            ..self.clone()
        }
    }

    /// Whether the one-way zones allow a line on the map.
    #[inline]
    pub fn obeys_one_way(&self, from: GridPoint, to: GridPoint) -> bool {
        self.costmap.one_way().is_none_or(|one_way| {
            let cell = Cell::containing(from);
            let is_joint =
                cell == Cell::containing(to) && self.ends.is_none_or(|ends| ends.contains(&cell));
            is_joint
                || if self.is_reversed {
                    one_way.allows(to, from)
                } else {
                    one_way.allows(from, to)
                }
        })
    }

    /// Where something else decides what is allowed, a blocked cell is priced as the dearest passable one.
    #[inline]
    pub fn finite_price(&self, cell: Cell) -> f64 {
        self.prices[usize::from(self.costmap.cost(cell).min(MAX_GRADED))]
    }

    /// The cost of steps from cell to cell, with those of an escape.
    pub fn steps_cost(&self, cells: &[Cell]) -> f64 {
        self.running_cost(cells).last().unwrap_or(0.0)
    }

    /// The same, up to each cell.
    #[inline]
    pub fn running_cost(&self, cells: &[Cell]) -> impl Iterator<Item = f64> {
        let (mut total, mut last, mut last_price) =
            (0.0, cells.first().copied().unwrap_or(Cell::new(0, 0)), 0.0);
        cells.iter().map(move |&cell| {
            let half = [0.0, 0.5, FRAC_1_SQRT_2]
                [usize::from(cell.x != last.x) + usize::from(cell.y != last.y)];
            let price = self.prices[usize::from(self.costmap.cost_on_path(cell).min(MAX_GRADED))];
            (total, last, last_price) = (total + half * (price + last_price), cell, price);
            total
        })
    }

    #[inline]
    pub fn line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        if !self.is_allowed(from, to) {
            return f64::INFINITY;
        }
        line_integral::short(self.costmap, &self.prices, [from, to])
            .unwrap_or_else(|| self.long_line_cost(from, to))
    }

    /// The cost of a line, if that is at most `most`. One that all but grazes a blocked cell may be
    /// refused, unless an end lies on the edge of a cell: a path cannot choose its ends.
    pub fn shortcut(&self, from: GridPoint, to: GridPoint, most: f64) -> Option<f64> {
        let geometry = self.costmap.geometry();
        let is_on_map = geometry.covers(from) && geometry.covers(to);
        match is_on_map
            .then(|| line_integral::long(self.costmap, &self.prices, [from, to], most))?
        {
            Some(cost) => self.obeys_one_way(from, to).then_some(cost),
            None if line_integral::is_on_an_edge(from) || line_integral::is_on_an_edge(to) => {
                Some(self.line_cost(from, to)).filter(|&cost| cost <= most)
            }
            None => None,
        }
    }

    #[inline]
    fn is_allowed(&self, from: GridPoint, to: GridPoint) -> bool {
        let geometry = self.costmap.geometry();
        geometry.covers(from) && geometry.covers(to) && self.obeys_one_way(from, to)
    }

    fn long_line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        line_integral::long(self.costmap, &self.prices, [from, to], f64::MAX)
            .unwrap_or_else(|| self.walked(from, to))
    }

    /// Cell by cell, which decides the close calls.
    fn walked(&self, from: GridPoint, to: GridPoint) -> f64 {
        let mut cost = 0.0;
        let free = walk(from, to, |cell, length| {
            let price = self.prices[usize::from(self.costmap.cost(cell))];
            cost += price * length;
            price < f64::INFINITY
        });
        if free { cost } else { f64::INFINITY }
    }

    pub fn allows_unknown(&self) -> bool {
        self.prices[usize::from(UNKNOWN)] < f64::INFINITY
    }

    pub fn is_free(&self, from: GridPoint, to: GridPoint) -> bool {
        self.line_cost(from, to) < f64::INFINITY
    }

    pub fn path_cost(&self, path: &[GridPoint]) -> f64 {
        path.windows(2).map(|w| self.line_cost(w[0], w[1])).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Geometry, OccupancyMap, Pose};
    use crate::params::Params;

    #[test]
    fn a_line_costs_what_a_walk_of_its_cells_adds_up_to_even_on_edges_and_corners() {
        let (mut rng, mut params, mut free) = (fastrand::Rng::with_seed(1), Params::default(), 0);
        params.set("robot_radius", 0.06).unwrap();
        for _ in 0..40 {
            let value = |index: usize| {
                if rng.u32(..600) == 0 {
                    100
                } else {
                    -i8::from(index % 70 > 45)
                }
            };
            let map = OccupancyMap::new(
                Geometry::new(70, 70, 0.05, Pose::default()).unwrap(),
                (0..4900).map(value).collect(),
            );
            let costmap = Costmap::new(&map.unwrap(), &params);
            let line_costs = LineCost::new(&costmap, CostModel::new(&params.planner().travel));
            for _ in 0..2000 {
                let (reach, start) = ([2, 70][rng.usize(..2)], [rng.i32(0..70), rng.i32(0..70)]);
                let [from, to] = [0, reach].map(|reach| {
                    let mut along = |cell: i32| {
                        f64::from((cell + rng.i32(-reach..=reach)).clamp(0, 69))
                            + [0.0, 0.5, rng.f64()][rng.usize(..3)]
                    };
                    GridPoint::from(start.map(&mut along))
                });
                let (cost, walked) = (line_costs.line_cost(from, to), line_costs.walked(from, to));
                assert!(
                    cost.is_infinite() && walked.is_infinite() || (cost - walked).abs() < 1e-4,
                    "{from} {to}: {cost} for {walked}"
                );
                free += usize::from(cost.is_finite());
            }
        }
        assert!(free > 40_000, "{free}");
    }
}
