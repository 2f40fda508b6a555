//! A keepout mask, and how its values are to be read.

use std::sync::Arc;

use super::cost_values::UNKNOWN_OCCUPANCY;
use crate::grid::OccupancyMap;

#[derive(Clone, PartialEq)]
pub(crate) struct KeepoutMask {
    /// The mask, in the global frame.
    pub mask: Arc<OccupancyMap>,
    /// If true, values below 100 are costs, as in Nav2's keepout filter. If false, the mask is read
    /// like a map, and its obstacles are the zones.
    pub is_graded: bool,
    /// If false, only the robot's centre has to stay out of the zones.
    pub is_inflated: bool,
}

impl KeepoutMask {
    /// Whether this mask gives every cell at least the cost that `other` gives it.
    pub(super) fn covers(&self, other: &Self) -> bool {
        if self.is_graded != other.is_graded
            || self.is_inflated != other.is_inflated
            || self.mask.geometry() != other.mask.geometry()
        {
            return false;
        }
        // An unknown cell is like a free one. Any other negative value counts as a zone.
        let rank = |value: i8| {
            if value == UNKNOWN_OCCUPANCY {
                0
            } else {
                value as u8
            }
        };
        // Unlike `all`, `fold` does not stop early, so the compiler can vectorise it.
        let cells = self.mask.data().iter().zip(other.mask.data());
        cells.fold(true, |all, (&own, &other)| all & (rank(own) >= rank(other)))
    }
}
