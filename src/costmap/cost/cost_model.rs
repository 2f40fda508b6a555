//! The price of a cell.

use crate::costmap::cost_values::{INSCRIBED, LETHAL, MAX_GRADED, UNKNOWN};
use crate::params::TravelSettings;

/// The settings that decide what a path costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CostModel {
    multiplier: f64,
    allow_unknown: bool,
    pub diagonals: bool,
}

impl CostModel {
    pub fn new(travel: &TravelSettings) -> Self {
        Self {
            multiplier: travel.cost_travel_multiplier,
            allow_unknown: travel.allow_unknown,
            diagonals: travel.connectivity == 8,
        }
    }

    /// The cost of a unit of length on a cell, or infinity where it is blocked.
    #[inline]
    pub(super) fn price(self, cost: u8) -> f64 {
        match cost {
            INSCRIBED | LETHAL => f64::INFINITY,
            UNKNOWN if !self.allow_unknown => f64::INFINITY,
            _ => 1.0 + self.multiplier * f64::from(cost.min(MAX_GRADED)) / f64::from(MAX_GRADED),
        }
    }
}
