//! The bounded queue of changes to the costmap.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use r2r::map_msgs::msg::OccupancyGridUpdate;
use tokio::sync::watch;

use crate::costmap::Scan;
use crate::grid::{OccupancyMap, Point};
use crate::ros::lock;

const MAX_SCANS: usize = 32;
const MAX_PATCHES: usize = 1024;

pub enum Update {
    Map(OccupancyMap),
    /// A map to publish as well.
    MapFile(OccupancyMap),
    Patch(OccupancyGridUpdate),
    Keepout(Option<OccupancyMap>),
    Scan(Scan),
    /// Removes the marks at the chosen places.
    Clear(Box<dyn Fn(Point) -> bool + Send>),
    Params,
}

impl Update {
    pub fn clear_all() -> Self {
        Self::Clear(Box::new(|_| true))
    }

    /// Whether someone was told "done" for it, so that the next plan must see it.
    pub(super) fn is_promised(&self) -> bool {
        matches!(self, Self::MapFile(_) | Self::Clear(_) | Self::Params)
    }
}

#[derive(Default)]
pub struct Mailbox {
    queue: Mutex<Vec<Update>>,
    posted: Condvar,
    /// How many promises have been made, and how many kept.
    promises: watch::Sender<(usize, usize)>,
}

impl Mailbox {
    /// Never waits. When the costmap falls behind, what is newer replaces what is older.
    pub fn post(&self, update: Update) {
        let mut queue = lock(&self.queue);
        self.promises.send_modify(|(made, _)| *made += usize::from(update.is_promised()));
        let limit = match update {
            // A patch needs the map that came before it.
            Update::Map(_) if queue.iter().any(|queued| matches!(queued, Update::Patch(_))) => 4,
            Update::Map(_) | Update::Keepout(_) => 1,
            Update::Scan(_) => MAX_SCANS,
            Update::Patch(_) => MAX_PATCHES,
            _ => usize::MAX,
        };
        let is_alike = |queued: &Update| std::mem::discriminant(queued) == std::mem::discriminant(&update);
        if queue.iter().filter(|queued| is_alike(queued)).count() >= limit {
            let oldest = queue.iter().position(is_alike);
            oldest.map(|index| queue.remove(index));
        }
        queue.push(update);
        self.posted.notify_one();
    }

    /// Waits until the costmap shows the changes promised so far. New maps and scans are not waited for.
    pub async fn settled(&self) {
        let (made, _) = *self.promises.borrow();
        let _ = self.promises.subscribe().wait_for(|&(_, kept)| kept >= made).await;
    }

    pub(super) fn take(&self, patience: Duration) -> Vec<Update> {
        let waited = self.posted.wait_timeout_while(lock(&self.queue), patience, |queue| queue.is_empty());
        std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    pub(super) fn kept_promises(&self, count: usize) {
        self.promises.send_modify(|(_, kept)| *kept += count);
    }
}
