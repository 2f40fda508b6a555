//! The updates that wait for the costmap, and the job that applies them.

use std::sync::Arc;
use std::time::Duration;

use super::costmap_updater::{CostmapUpdate, CostmapUpdater, GridId};
use super::snapshot::{Revision, Snapshot};
use super::time::{Moment, Now};
use crate::block_astar::Stopwatch;
use crate::costmap::StaticCosts;
use crate::grid::Rect;
use crate::params::Params;

/// How long the robot may drive on after an update has arrived, while the costmap catches up and a
/// new path is planned. Together with one poll period, this stops the robot well within 0.2 s.
pub(crate) const MAX_COSTMAP_LAG: Duration = Duration::from_millis(100);
const MAX_MESSAGES_PER_SOURCE: usize = 16;
/// This holds two or three clouds of a depth camera, so that a slow computer works on recent ones.
const MAX_BYTES_PER_SOURCE: usize = 16 << 20;
const MAX_PATCHES_OR_MARK_CHANGES: usize = 1024;
/// A patch needs the map that came before it, so older maps are kept while patches are waiting.
const MAX_MAPS_WITH_PATCHES: usize = 4;

#[derive(Clone)]
pub(crate) struct QueuedUpdate {
    pub update: Arc<CostmapUpdate>,
    pub revision: Revision,
    arrived: Moment,
}

pub(crate) struct UpdateQueue {
    /// `None` while a job owns the updater.
    updater: Option<Box<CostmapUpdater>>,
    /// The updates that the running job is applying.
    in_job: Vec<QueuedUpdate>,
    waiting: Vec<QueuedUpdate>,
    /// The revision of the last update that was posted.
    posted: Revision,
    /// The last update that every later plan must include, for example because a service has
    /// already replied that it is done.
    pub committed: Revision,
    /// The last update that is in the newest snapshot.
    pub applied: Revision,
}

impl UpdateQueue {
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            updater: Some(Box::new(CostmapUpdater::new(params))),
            in_job: Vec::new(),
            waiting: Vec::new(),
            posted: Revision::default(),
            committed: Revision::default(),
            applied: Revision::default(),
        }
    }

    /// Adds an update. If too many of its kind are waiting, the oldest is dropped and returned.
    pub fn post(&mut self, update: CostmapUpdate, arrived: Moment) -> Option<Arc<CostmapUpdate>> {
        let dropped = self.drop_oldest_if_full(&update);
        self.posted.0 += 1;
        self.waiting.push(QueuedUpdate {
            update: Arc::new(update),
            revision: self.posted,
            // An update that replaces another is overdue as soon as that one would have been.
            arrived: dropped.as_ref().map_or(arrived, |dropped| dropped.arrived),
        });
        dropped.map(|dropped| dropped.update)
    }

    fn drop_oldest_if_full(&mut self, new: &CostmapUpdate) -> Option<QueuedUpdate> {
        let is_like_new = |queued: &QueuedUpdate| is_same_kind(&queued.update, new);
        let count = self.waiting.iter().filter(|&old| is_like_new(old)).count();
        if count < self.max_waiting(new) {
            return None;
        }
        let oldest = self.waiting.iter().position(is_like_new)?;
        Some(self.waiting.remove(oldest))
    }

    /// How many updates of this kind may wait at the same time.
    fn max_waiting(&self, update: &CostmapUpdate) -> usize {
        let is_patch =
            |queued: &QueuedUpdate| matches!(*queued.update, CostmapUpdate::Patch { .. });
        match update {
            CostmapUpdate::Grid {
                id: GridId::Map(_), ..
            } if self.waiting.iter().any(is_patch) => MAX_MAPS_WITH_PATCHES,
            CostmapUpdate::Observation(located) => {
                let bytes = located.message.size_bytes().max(1);
                (MAX_BYTES_PER_SOURCE / bytes).clamp(1, MAX_MESSAGES_PER_SOURCE)
            }
            CostmapUpdate::Patch { .. }
            | CostmapUpdate::ClearMarks { .. }
            | CostmapUpdate::MoveMarksWithRobot(_) => MAX_PATCHES_OR_MARK_CHANGES,
            _ => 1,
        }
    }

    /// Makes every later plan wait for the updates that have been posted so far.
    pub fn commit(&mut self) {
        self.committed = self.posted;
    }

    /// The updates that arrived at least `MAX_COSTMAP_LAG` ago and are not in the snapshot yet.
    pub fn overdue(&self, now: Now) -> impl Iterator<Item = &QueuedUpdate> {
        self.in_job
            .iter()
            .chain(&self.waiting)
            .filter(move |queued| now.since(queued.arrived) >= MAX_COSTMAP_LAG)
    }

    /// The revision that the snapshot must reach before an action that arrives now is planned.
    pub fn required_revision(&self, now: Now) -> Revision {
        self.overdue(now)
            .map(|queued| queued.revision)
            .fold(self.committed, Revision::max)
    }

    /// A job for all the waiting updates. `None` if there are none, or if a job is running.
    pub fn start_job(&mut self, is_navigating: bool) -> Option<CostmapJob> {
        if self.waiting.is_empty() {
            return None;
        }
        let updater = self.updater.take()?;
        self.in_job = std::mem::take(&mut self.waiting);
        Some(CostmapJob {
            updater,
            updates: self.in_job.clone(),
            is_navigating,
        })
    }

    /// Takes the updater back from its job. Returns when the oldest of the job's updates arrived.
    pub fn finish_job(&mut self, updater: Box<CostmapUpdater>) -> Moment {
        self.updater = Some(updater);
        if let Some(last) = self.in_job.last() {
            self.applied = last.revision;
        }
        let arrivals = self.in_job.drain(..).map(|queued| queued.arrived);
        arrivals.min().unwrap_or_default()
    }

    /// The costs without sensor marks. `None` while a job owns the updater, or there is no map.
    pub fn static_costs(&self) -> Option<StaticCosts> {
        self.updater.as_ref()?.static_costs()
    }
}

/// Whether two updates are of the same kind, and for the same grid or the same sensor.
fn is_same_kind(old: &CostmapUpdate, new: &CostmapUpdate) -> bool {
    if let Some(id) = grid_id(new) {
        return grid_id(old) == Some(id);
    }
    match (old, new) {
        (CostmapUpdate::Observation(old), CostmapUpdate::Observation(new)) => {
            old.source == new.source
        }
        _ => std::mem::discriminant(old) == std::mem::discriminant(new),
    }
}

/// The grid that an update replaces or removes.
fn grid_id(update: &CostmapUpdate) -> Option<GridId> {
    match *update {
        CostmapUpdate::Grid { id, .. } => Some(id),
        CostmapUpdate::RemoveMask(source) => Some(GridId::Mask(source)),
        _ => None,
    }
}

/// The job that applies updates to the costmap and makes a snapshot of the result.
pub(crate) struct CostmapJob {
    updater: Box<CostmapUpdater>,
    updates: Vec<QueuedUpdate>,
    is_navigating: bool,
}

pub(crate) struct CostmapResult {
    pub updater: Box<CostmapUpdater>,
    /// `None` while a required map is missing.
    pub snapshot: Option<Snapshot>,
    /// The area in which the costs differ from those of the last snapshot.
    pub changed_area: Option<Rect>,
    pub duration: Duration,
}

impl CostmapJob {
    pub fn run(mut self, elapsed: Stopwatch) -> CostmapResult {
        for queued in self.updates {
            self.updater
                .apply(queued.revision, &queued.update, self.is_navigating);
        }
        let (snapshot, changed_area) = self.updater.snapshot().unzip();
        CostmapResult {
            updater: self.updater,
            snapshot,
            changed_area: changed_area.flatten(),
            duration: elapsed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::costmap::MaskSource;

    fn at(millis: u64) -> Now {
        Now {
            steady: Duration::from_millis(millis),
            ..Now::default()
        }
    }

    #[test]
    fn a_newer_update_replaces_an_older_one_and_keeps_its_arrival_time() {
        let mut updates = UpdateQueue::new(Arc::default());
        let mut drops_an_update = |source, millis| {
            let update = CostmapUpdate::RemoveMask(source);
            updates.post(update, at(millis).moment()).is_some()
        };
        assert!(!drops_an_update(MaskSource::File, 0));
        assert!(!drops_an_update(MaskSource::Topic, 90));
        assert!(drops_an_update(MaskSource::File, 90));
        assert_eq!(updates.overdue(at(100)).count(), 1);
        assert_eq!(updates.required_revision(at(100)), Revision(3));
        assert_eq!(updates.required_revision(at(99)), Revision(0));
    }

    #[test]
    fn an_update_that_is_committed_during_a_job_is_applied_by_the_next_job() {
        let mut updates = UpdateQueue::new(Arc::default());
        updates.post(CostmapUpdate::ForgetMarks { age_s: 1.0 }, Moment::default());
        let first = updates.start_job(false).unwrap();
        updates.post(CostmapUpdate::clear_all_marks(), Moment::default());
        updates.commit();
        assert!(updates.start_job(false).is_none(), "a job is running");
        updates.finish_job(first.run(&Duration::default).updater);
        assert!(updates.applied < updates.committed);
        let second = updates.start_job(false).unwrap();
        updates.finish_job(second.run(&Duration::default).updater);
        assert_eq!(updates.applied, updates.committed);
    }
}
