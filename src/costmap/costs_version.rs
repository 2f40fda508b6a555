//! Tells which costmaps cost at least as much as which, so that landmark tables outlive a change.

use std::sync::atomic::{AtomicU64, Ordering};

/// Names the costs of a map without its sensor marks. Every costmap with this id costs at least as
/// much as those everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CostsVersion {
    /// Within a line, costs only ever rise.
    line: u64,
    rises: u64,
}

impl CostsVersion {
    pub(super) fn fresh() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self {
            line: NEXT.fetch_add(1, Ordering::Relaxed),
            rises: 0,
        }
    }

    /// For the costs after a change.
    pub(super) fn next(self, has_only_risen: bool) -> Self {
        if has_only_risen {
            Self {
                rises: self.rises + 1,
                ..self
            }
        } else {
            Self::fresh()
        }
    }

    pub fn is_at_least(self, other: Self) -> bool {
        self.line == other.line && self.rises >= other.rises
    }
}
