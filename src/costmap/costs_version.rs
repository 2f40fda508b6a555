//! Version numbers that tell whether one costmap costs at least as much as another in every cell.
//!
//! Landmark tables stay admissible as long as no cost falls. With these versions, that is known
//! without comparing any cells.

use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CostsVersion {
    /// A new epoch begins whenever a cost may have fallen.
    epoch: u64,
    /// How many times costs have risen in this epoch.
    increases: u64,
}

impl CostsVersion {
    /// A version that cannot be compared with any earlier one.
    pub(super) fn new_epoch() -> Self {
        static NEXT_EPOCH: AtomicU64 = AtomicU64::new(0);
        Self {
            epoch: NEXT_EPOCH.fetch_add(1, Ordering::Relaxed),
            increases: 0,
        }
    }

    /// The version after a change of the costs.
    pub(super) fn next(self, costs_have_only_risen: bool) -> Self {
        if costs_have_only_risen {
            Self {
                increases: self.increases + 1,
                ..self
            }
        } else {
            Self::new_epoch()
        }
    }

    /// Whether the costs of this version are known to be nowhere lower than those of `other`.
    pub fn is_at_least(self, other: Self) -> bool {
        self.epoch == other.epoch && self.increases >= other.increases
    }
}
