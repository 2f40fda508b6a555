//! What the engine's parts share.

use std::sync::Arc;

use super::backlog::Backlog;
use super::frames::Frames;
use super::health::{Health, Hold};
use super::journal::Journal;
use super::time::{Moment, Now};
use super::world::{Change, Snapshot};
use crate::grid::Point;
use crate::params::Params;
use crate::planner::Blocker;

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
    /// What was in the way of the last search.
    pub blocker: Option<Blocker>,
    /// The places beyond the map that the costmap was last asked to reach.
    beyond: Vec<Point>,
}

impl Situation {
    pub fn new(params: Params) -> Self {
        let params = Arc::new(params);
        Self {
            now: Now::default(),
            frames: Frames::new(&params.flat.frames),
            health: Health::default(),
            backlog: Backlog::new(params.clone()),
            snapshot: None,
            news_arrived: Moment::default(),
            journal: Journal::default(),
            blocker: None,
            beyond: Vec::new(),
            params,
        }
    }

    /// The snapshot, if planning is allowed.
    pub fn ready(&self) -> Result<&Snapshot, Hold> {
        self.health.settings_allow_planning()?;
        let snapshot = self.snapshot.as_ref().ok_or_else(|| self.no_map())?;
        self.health.inputs_allow_planning().map(|()| snapshot)
    }

    pub fn no_map(&self) -> Hold {
        let required = self.params.layout().maps.iter().filter(|map| map.enabled && map.is_required);
        let topics: Vec<String> =
            required.filter_map(|map| Some(format!("{:?}", map.topic.as_ref()?))).collect();
        match self.frames.robot() {
            // A rolling window is centred on it.
            Err(no_robot) if topics.is_empty() => no_robot.into(),
            _ => Hold::NoMap(topics.join(" and ")),
        }
    }

    /// With `allow_outside_map`, has the costmap grow to reach the places.
    pub fn cover(&mut self, places: impl IntoIterator<Item = Point>) {
        const REMEMBERED: usize = 8;
        let Some(snapshot) = self.snapshot.as_ref().filter(|_| self.params.flat.area.allow_outside_map)
        else {
            return;
        };
        let is_new = |place: &Point| {
            (place.x + place.y).is_finite()
                && snapshot.costmap.cost_at(*place).is_none()
                && !self.beyond.contains(place)
        };
        let new: Vec<Point> = places.into_iter().filter(is_new).collect();
        if !new.is_empty() {
            self.beyond.drain(..self.beyond.len().saturating_sub(REMEMBERED));
            self.beyond.extend(new);
            self.promise(Change::Cover(self.beyond.clone()));
        }
    }

    pub fn post(&mut self, change: Change) {
        let layout = self.params.layout();
        let topic = match self.backlog.post(change, self.now.moment()).as_deref() {
            Some(Change::Reading(placed)) => layout.sources[placed.source].topic.clone(),
            Some(Change::Patch(layer, _)) => {
                format!("{}_updates", layout.maps[*layer].topic.as_deref().unwrap_or_default())
            }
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
}
