//! The search's cost, as an integral along any line.

use super::price::CostModel;
use crate::costmap::bytes::{MAX_GRADED, UNKNOWN};
use crate::costmap::costs::Costmap;
use crate::grid::{Cell, GridPoint, TOUCH, walk};

/// Costs are in cells of length. They are infinite for whatever touches a blocked cell, leaves the
/// map or runs against a one-way zone.
#[derive(Clone)]
pub(crate) struct Terrain<'a> {
    pub costmap: &'a Costmap,
    prices: [f64; 256],
    /// The cells inside which a line may run against the traffic, to join an exact end to the
    /// cell's centre. Nothing stands for any, since a finished path does not tell its waypoints.
    ends: Option<[Cell; 2]>,
    is_reversed: bool,
}

impl<'a> Terrain<'a> {
    pub fn new(costmap: &'a Costmap, model: CostModel) -> Self {
        let prices = std::array::from_fn(|cost| model.price(cost as u8));
        Self { costmap, prices, ends: None, is_reversed: false }
    }

    /// For making a path between two points.
    pub fn between(self, ends: [GridPoint; 2]) -> Self {
        Self { ends: Some(ends.map(Cell::containing)), ..self }
    }

    /// For paths that are written from their ends back to their starts.
    pub fn reversed(&self) -> Self {
        Self { is_reversed: !self.is_reversed, ..self.clone() }
    }

    /// Whether the one-way zones allow a line on the map.
    #[inline]
    pub fn goes_with_traffic(&self, from: GridPoint, to: GridPoint) -> bool {
        self.costmap.one_way().is_none_or(|one_way| {
            let cell = Cell::containing(from);
            let is_joint = cell == Cell::containing(to) && self.ends.is_none_or(|ends| ends.contains(&cell));
            is_joint || if self.is_reversed { one_way.allows(to, from) } else { one_way.allows(from, to) }
        })
    }

    /// Where something else decides what is allowed, a blocked cell is priced as the dearest passable one.
    #[inline]
    pub fn finite_price(&self, cell: Cell) -> f64 {
        self.prices[usize::from(self.costmap.cost(cell).min(MAX_GRADED))]
    }

    /// The cost of steps from cell to cell, with those of an escape.
    pub fn steps_cost(&self, cells: &[Cell]) -> f64 {
        let price = |cell| self.finite_price(cell);
        let step = |w: &[Cell]| {
            (w[0].squared_distance(w[1]) as f64).sqrt() * f64::midpoint(price(w[0]), price(w[1]))
        };
        cells.windows(2).map(step).fold(0.0, |sum, step| sum + step)
    }

    pub fn line_cost(&self, from: GridPoint, to: GridPoint) -> f64 {
        let geometry = self.costmap.geometry();
        if !(geometry.covers(from) && geometry.covers(to) && self.goes_with_traffic(from, to)) {
            return f64::INFINITY;
        }
        if let Some(price) = self.even_price(from, to) {
            return price * (to - from).norm();
        }
        let mut cost = 0.0;
        let free = walk(from, to, |cell, length| {
            let price = self.prices[usize::from(self.costmap.cost(cell))];
            cost += price * length;
            price < f64::INFINITY
        });
        if free { cost } else { f64::INFINITY }
    }

    /// Most segments stay within 2 × 2 cells of one price, and need no walk.
    fn even_price(&self, from: GridPoint, to: GridPoint) -> Option<f64> {
        let padded_span = |a: f64, b: f64| {
            let (low, high) = if a < b { (a, b) } else { (b, a) };
            [low + (1.0 - TOUCH), high + (1.0 + TOUCH)].map(|index| index as i32 as usize)
        };
        let ([left, right], [bottom, top]) = (padded_span(from.x, to.x), padded_span(from.y, to.y));
        let at = |x: usize, y: usize| self.costmap.padded()[y * self.costmap.stride() + x];
        let cost = at(left, bottom);
        let is_even = (right - left).max(top - bottom) <= 1
            && [at(right, bottom), at(left, top), at(right, top)] == [cost; 3];
        Some(self.prices[usize::from(cost)]).filter(|price| is_even && *price < f64::INFINITY)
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
