//! Tells whether the map keeps changing, as it does under SLAM.

use std::time::Duration;

use crate::engine::snapshot::Snapshot;
use crate::engine::time::{Moment, Now};

/// The map keeps changing if its last two changes are both more recent than this.
const MAX_AGE_OF_CHANGES: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(crate) struct MapActivity {
    /// The costmap's count of changes at the last update.
    change_count: u64,
    last_change: Option<Moment>,
    change_before_last: Option<Moment>,
}

impl MapActivity {
    /// Must be called for every new snapshot.
    pub fn update(&mut self, snapshot: &Snapshot, now: Now) {
        let change_count = snapshot.costmap.static_maps().change_count;
        if change_count != self.change_count {
            self.change_count = change_count;
            self.change_before_last = self.last_change.replace(now.moment());
        }
    }

    pub fn keeps_changing(&self, now: Now) -> bool {
        self.change_before_last
            .is_some_and(|change| now.since(change) < MAX_AGE_OF_CHANGES)
    }
}
