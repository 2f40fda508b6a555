//! The search's cost, as an integral along any line.

use crate::costmap::Costmap;
use crate::grid::{GridPoint, walk};
use crate::search::Metric;

/// Costs are in cells of length, and infinite for whatever touches a blocked cell or leaves the map.
pub(crate) struct Terrain<'a> {
    pub costmap: &'a Costmap,
    prices: [f64; 256],
}

impl<'a> Terrain<'a> {
    pub fn new(costmap: &'a Costmap, metric: Metric) -> Self {
        Self { costmap, prices: std::array::from_fn(|cost| metric.price(cost as u8)) }
    }

    pub fn line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        let geometry = self.costmap.geometry();
        let mut cost = 0.0;
        let free = geometry.covers(from)
            && geometry.covers(to)
            && walk(from, to, |cell, length| {
                let price = self.prices[usize::from(self.costmap.cost(cell))];
                cost += price * length;
                price < f64::INFINITY
            });
        if free { cost } else { f64::INFINITY }
    }

    pub fn is_free(&self, from: GridPoint, to: GridPoint) -> bool {
        self.line_cost(from, to) < f64::INFINITY
    }

    pub fn path_cost(&self, path: &[GridPoint]) -> f64 {
        path.windows(2).map(|w| self.line_cost(w[0], w[1])).sum()
    }

    /// The cost from the start to each point.
    pub fn running_cost(&self, path: &[GridPoint]) -> Vec<f64> {
        let mut total = 0.0;
        let rest = path.windows(2).map(|w| {
            total += self.line_cost(w[0], w[1]);
            total
        });
        std::iter::once(0.0).chain(rest).collect()
    }
}
