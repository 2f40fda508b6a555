//! One start and goal of a query file.

use crate::grid::Point;

/// One row of a query file.
#[derive(Clone, Copy, Debug)]
pub struct Query {
    /// Where from.
    pub start: Point,
    /// Where to.
    pub goal: Point,
    pub(crate) optimum: Option<Optimum>,
    pub(crate) line: usize,
}

/// A known optimal cost, as exact as it was printed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Optimum {
    pub cost: f64,
    last_digit: f64,
}

impl Optimum {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
        let last_digit = 10f64.powf(exponent.parse::<f64>().ok()? - decimals as f64);
        Some(Self { cost: finite(text)?, last_digit })
    }

    pub fn matches(self, cost: f64) -> bool {
        (cost - self.cost).abs() <= 1e-4 * self.cost + self.last_digit / 2.0
    }
}

pub(super) fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}
