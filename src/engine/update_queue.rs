//! The changes that the newest snapshot does not show yet, and the job that takes them in.

use std::sync::Arc;
use std::time::Duration;

use super::costmap_updater::{CostmapUpdate, CostmapUpdater, GridId};
use super::snapshot::{Revision, Snapshot};
use super::time::{Moment, Now};
use crate::block_astar::Stopwatch;
use crate::costmap::StaticCosts;
use crate::grid::Rect;
use crate::params::Params;

/// How long the robot may drive on without regard to a change, while the costmap catches up and a
/// new path is sought. With a tick on top, it is stopped well within 0.2 s.
pub(crate) const MAX_COSTMAP_LAG: Duration = Duration::from_millis(100);
const MAX_READINGS_OF_A_SOURCE: usize = 16;
/// Two or three of a camera's clouds, so that a slow computer works on fresh ones.
const MAX_BYTES_OF_A_SOURCE: usize = 16 << 20;
const MAX_OF_A_KIND: usize = 1024;

#[derive(Clone)]
pub(crate) struct Entry {
    pub change: Arc<CostmapUpdate>,
    arrived: Moment,
    pub revision: Revision,
}

pub(crate) struct UpdateQueue {
    /// Away while its job runs.
    world: Option<Box<CostmapUpdater>>,
    in_job: Vec<Entry>,
    waiting: Vec<Entry>,
    posted: Revision,
    /// The last change that someone was told is done, and so that every later plan must see.
    pub committed: Revision,
    pub applied: Revision,
}

impl UpdateQueue {
    pub fn new(params: Arc<Params>) -> Self {
        let [posted, committed, applied] = [Revision::default(); 3];
        let world = Some(Box::new(CostmapUpdater::new(params)));
        Self {
            world,
            in_job: Vec::new(),
            waiting: Vec::new(),
            posted,
            committed,
            applied,
        }
    }

    /// The queue is bounded. When the world falls behind, this returns the older change of the
    /// same kind that had to go.
    pub fn post(&mut self, change: CostmapUpdate, arrived: Moment) -> Option<Arc<CostmapUpdate>> {
        let has_patch = || {
            self.waiting
                .iter()
                .any(|entry| matches!(*entry.change, CostmapUpdate::Patch { .. }))
        };
        let limit = match &change {
            // A patch needs the map that came before it.
            CostmapUpdate::Grid {
                id: GridId::Map(_), ..
            } if has_patch() => 4,
            CostmapUpdate::Observation(placed) => (MAX_BYTES_OF_A_SOURCE
                / placed.reading.bytes().max(1))
            .clamp(1, MAX_READINGS_OF_A_SOURCE),
            CostmapUpdate::Patch { .. } | CostmapUpdate::ClearMarks { .. } => MAX_OF_A_KIND,
            _ => 1,
        };
        let grid_id = |update: &CostmapUpdate| match *update {
            CostmapUpdate::Grid { id, .. } => Some(id),
            CostmapUpdate::RemoveMask(source) => Some(GridId::Mask(source)),
            _ => None,
        };
        let is_alike = |entry: &Entry| match (&*entry.change, &change) {
            (old, new) if grid_id(new).is_some() => grid_id(old) == grid_id(new),
            (CostmapUpdate::Observation(old), CostmapUpdate::Observation(new)) => {
                old.source == new.source
            }
            (old, new) => std::mem::discriminant(old) == std::mem::discriminant(new),
        };
        let is_full = self.waiting.iter().filter(|entry| is_alike(entry)).count() >= limit;
        let dropped = self
            .waiting
            .iter()
            .position(is_alike)
            .filter(|_| is_full)
            .map(|i| self.waiting.remove(i));
        self.posted.0 += 1;
        // What replaces a change is as overdue as that was.
        let arrived = dropped.as_ref().map_or(arrived, |dropped| dropped.arrived);
        self.waiting.push(Entry {
            change: Arc::new(change),
            arrived,
            revision: self.posted,
        });
        dropped.map(|entry| entry.change)
    }

    /// Makes every later plan wait for what has been posted.
    pub fn promise(&mut self) {
        self.committed = self.posted;
    }

    /// The changes that have had their time to reach the snapshot, and have not.
    pub fn overdue(&self, now: Now) -> impl Iterator<Item = &Entry> {
        self.in_job
            .iter()
            .chain(&self.waiting)
            .filter(move |entry| now.since(entry.arrived) >= MAX_COSTMAP_LAG)
    }

    /// The revision that a plan which is asked for now must be made on.
    pub fn needed(&self, now: Now) -> Revision {
        self.overdue(now)
            .map(|entry| entry.revision)
            .fold(self.committed, Revision::max)
    }

    pub fn next_job(&mut self, is_pursuing: bool) -> Option<WorldJob> {
        let world = self.world.take_if(|_| !self.waiting.is_empty())?;
        self.in_job = std::mem::take(&mut self.waiting);
        Some(WorldJob {
            world,
            entries: self.in_job.clone(),
            is_pursuing,
        })
    }

    /// Takes the world back. Returns when the oldest of the job's changes arrived.
    pub fn finish(&mut self, world: Box<CostmapUpdater>) -> Moment {
        self.world = Some(world);
        self.applied = self
            .in_job
            .last()
            .map_or(self.applied, |entry| entry.revision);
        self.in_job
            .drain(..)
            .map(|entry| entry.arrived)
            .min()
            .unwrap_or_default()
    }

    /// Nothing while the world is away.
    pub fn static_costs(&self) -> Option<StaticCosts> {
        self.world.as_ref()?.static_costs()
    }
}

pub(crate) struct WorldJob {
    world: Box<CostmapUpdater>,
    entries: Vec<Entry>,
    is_pursuing: bool,
}

pub(crate) struct WorldUpdate {
    pub world: Box<CostmapUpdater>,
    pub snapshot: Option<(Snapshot, Option<Rect>)>,
    pub took: Duration,
}

impl WorldJob {
    pub fn run(self, elapsed: Stopwatch) -> WorldUpdate {
        let Self {
            mut world,
            entries,
            is_pursuing,
        } = self;
        entries
            .into_iter()
            .for_each(|entry| world.apply(entry.revision, &entry.change, is_pursuing));
        WorldUpdate {
            snapshot: world.snapshot(),
            world,
            took: elapsed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::costmap::MaskSource;

    #[test]
    fn the_newest_of_a_kind_replaces_the_older_and_is_as_overdue() {
        let at = |millis| Now {
            steady: Duration::from_millis(millis),
            ..Now::default()
        };
        let mut updates = UpdateQueue::new(Arc::default());
        assert!(
            updates
                .post(CostmapUpdate::RemoveMask(MaskSource::File), at(0).moment())
                .is_none()
        );
        assert!(
            updates
                .post(
                    CostmapUpdate::RemoveMask(MaskSource::Topic),
                    at(90).moment()
                )
                .is_none()
        );
        assert!(
            updates
                .post(CostmapUpdate::RemoveMask(MaskSource::File), at(90).moment())
                .is_some()
        );
        assert_eq!(
            (updates.overdue(at(100)).count(), updates.needed(at(100))),
            (1, Revision(3))
        );
        assert_eq!(updates.needed(at(99)), Revision(0));
    }

    #[test]
    fn a_promise_is_kept_when_the_job_that_holds_it_comes_back() {
        let mut updates = UpdateQueue::new(Arc::default());
        updates.post(CostmapUpdate::ForgetMarks { age_s: 1.0 }, Moment::default());
        let first = updates.next_job(false).unwrap();
        updates.post(CostmapUpdate::clear_all_marks(), Moment::default());
        updates.promise();
        assert!(updates.next_job(false).is_none(), "the world is away");
        updates.finish(first.run(&Duration::default).world);
        assert!(updates.applied < updates.committed);
        let second = updates.next_job(false).unwrap();
        updates.finish(second.run(&Duration::default).world);
        assert_eq!(updates.applied, updates.committed);
    }
}
