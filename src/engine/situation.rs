//! What the engine's parts share.

use std::sync::Arc;

use super::backlog::Backlog;
use super::frames::Frames;
use super::health::{Health, Hold};
use super::journal::Journal;
use super::time::{Moment, Now};
use super::world::{Change, Snapshot};
use crate::params::Params;

pub(super) struct Situation {
    pub now: Now,
    /// The newest. A snapshot has those that it was made with.
    pub params: Arc<Params>,
    pub frames: Frames,
    pub health: Health,
    pub backlog: Backlog,
    pub snapshot: Option<Snapshot>,
    /// When the oldest of the changes that are new in the snapshot arrived.
    pub news_arrived: Moment,
    pub journal: Journal,
}

impl Situation {
    pub fn new(params: Params) -> Self {
        let params = Arc::new(params);
        Self {
            now: Now::default(),
            frames: Frames::new(&params.frames),
            health: Health::default(),
            backlog: Backlog::new(params.clone()),
            snapshot: None,
            news_arrived: Moment::default(),
            journal: Journal::default(),
            params,
        }
    }

    /// The snapshot, if planning is allowed.
    pub fn ready(&self) -> Result<&Snapshot, Hold> {
        self.health.allows_planning()?;
        self.snapshot.as_ref().ok_or_else(|| self.no_map())
    }

    pub fn no_map(&self) -> Hold {
        Hold::NoMap(self.params.node.map_topic.clone())
    }

    pub fn post(&mut self, change: Change) {
        let topic = match self.backlog.post(change, self.now.moment()).as_deref() {
            Some(Change::Reading(placed)) => self.params.sensing.scan_topics[placed.source].clone(),
            Some(Change::Patch(_)) => self.patch_topic(),
            _ => return,
        };
        self.complain(&topic, "messages come faster than the costmap takes them, so the oldest is dropped");
    }

    /// Posts a change that every later plan must see.
    pub fn promise(&mut self, change: Change) {
        self.post(change);
        self.backlog.promise();
    }

    pub fn complain(&mut self, topic: &str, cause: impl std::fmt::Display) {
        self.journal.complain(self.now, topic, cause);
    }

    pub fn patch_topic(&self) -> String {
        format!("{}_updates", self.params.node.map_topic)
    }
}
