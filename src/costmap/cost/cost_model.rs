//! The formula that turns a cell's cost byte into the cost of travelling through the cell.

use crate::costmap::cost_values::{INSCRIBED, LETHAL, MAX_NON_OBSTACLE, UNKNOWN};
use crate::params::TravelSettings;

/// The value of `CostModel::cost_per_length` for every cost byte, indexed by the byte.
pub(super) type CostPerLengthTable = [f64; 256];

/// The settings that decide what a path costs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CostModel {
    /// The weight of the cost bytes relative to the path's length.
    cost_travel_multiplier: f64,
    /// Whether a path may cross unknown cells.
    pub allow_unknown: bool,
    /// Whether diagonal steps are allowed: true on an 8-connected grid, false on a 4-connected
    /// grid.
    pub diagonals: bool,
}

impl CostModel {
    pub fn new(travel: &TravelSettings) -> Self {
        Self {
            cost_travel_multiplier: travel.cost_travel_multiplier,
            allow_unknown: travel.allow_unknown,
            diagonals: travel.connectivity == 8,
        }
    }

    /// Whether this model is the same as `other`, or differs only in that it forbids unknown cells.
    pub fn is_at_least(self, other: Self) -> bool {
        let with_unknown_cells = Self {
            allow_unknown: true,
            ..self
        };
        self == other || with_unknown_cells == other
    }

    /// The cost of travelling a unit of length through a cell.
    ///
    /// The cost rises linearly from 1 on a free cell to `1 + cost_travel_multiplier` at
    /// `MAX_NON_OBSTACLE`, and is infinite on a blocked cell. If unknown cells are allowed, they
    /// cost as much as `MAX_NON_OBSTACLE`.
    #[inline]
    pub(super) fn cost_per_length(self, cost_byte: u8) -> f64 {
        match cost_byte {
            INSCRIBED | LETHAL => f64::INFINITY,
            UNKNOWN if !self.allow_unknown => f64::INFINITY,
            _ => {
                let graded = f64::from(cost_byte.min(MAX_NON_OBSTACLE));
                1.0 + self.cost_travel_multiplier * graded / f64::from(MAX_NON_OBSTACLE)
            }
        }
    }
}
