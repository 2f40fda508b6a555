//! What the engine's parts share.

use std::sync::Arc;

use super::costmap_updater::CostmapUpdate;
use super::inputs::tf_buffer::TfBuffer;
use super::snapshot::Snapshot;
use super::status::diagnostics::Diagnostics;
use super::status::readiness::{NotReady, Readiness};
use super::time::{Moment, Now};
use super::update_queue::UpdateQueue;
use crate::grid::Point;
use crate::params::Params;
use crate::planner::Blocker;

pub(crate) struct Context {
    pub now: Now,
    /// The newest. A snapshot has those that it was made with.
    pub params: Arc<Params>,
    pub frames: TfBuffer,
    pub health: Readiness,
    pub updates: UpdateQueue,
    pub snapshot: Option<Snapshot>,
    /// When the oldest of the changes that are new in the snapshot arrived.
    pub news_arrived: Moment,
    pub journal: Diagnostics,
    /// What was in the way of the last search.
    pub blocker: Option<Blocker>,
    /// The places beyond the map that the costmap was last asked to reach.
    beyond: Vec<Point>,
}

impl Context {
    pub fn new(params: Params) -> Self {
        let params = Arc::new(params);
        Self {
            now: Now::default(),
            frames: TfBuffer::new(params.frames()),
            health: Readiness::default(),
            updates: UpdateQueue::new(params.clone()),
            snapshot: None,
            news_arrived: Moment::default(),
            journal: Diagnostics::default(),
            blocker: None,
            beyond: Vec::new(),
            params,
        }
    }

    /// The snapshot, if planning is allowed.
    pub fn ready(&self) -> Result<&Snapshot, NotReady> {
        self.health.settings_allow_planning()?;
        let snapshot = self.snapshot.as_ref().ok_or_else(|| self.no_map())?;
        self.health.inputs_allow_planning().map(|()| snapshot)
    }

    pub fn no_map(&self) -> NotReady {
        let required = self
            .params
            .layer_config()
            .maps
            .iter()
            .filter(|map| map.enabled && map.is_required);
        let topics: Vec<String> = required
            .filter_map(|map| Some(format!("{:?}", map.topic.as_ref()?)))
            .collect();
        match self.frames.robot() {
            // A rolling window is centred on it.
            Err(no_robot) if topics.is_empty() => no_robot.into(),
            _ => NotReady::NoMap(topics.join(" and ")),
        }
    }

    /// With `allow_outside_map`, has the costmap grow to reach the places.
    pub fn cover(&mut self, places: impl IntoIterator<Item = Point>) {
        const REMEMBERED: usize = 8;
        let Some(snapshot) = self
            .snapshot
            .as_ref()
            .filter(|_| self.params.area().allow_outside_map)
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
            self.beyond
                .drain(..self.beyond.len().saturating_sub(REMEMBERED));
            self.beyond.extend(new);
            self.promise(CostmapUpdate::GrowToInclude(self.beyond.clone()));
        }
    }

    pub fn post(&mut self, change: CostmapUpdate) {
        let layer_config = self.params.layer_config();
        let topic = match self.updates.post(change, self.now.moment()).as_deref() {
            Some(CostmapUpdate::Observation(placed)) => {
                layer_config.sources[placed.source].topic.clone()
            }
            Some(CostmapUpdate::Patch { layer, .. }) => {
                format!(
                    "{}_updates",
                    layer_config.maps[*layer]
                        .topic
                        .as_deref()
                        .unwrap_or_default()
                )
            }
            _ => return,
        };
        self.reject_message(
            &topic,
            "messages come faster than the costmap takes them, so the oldest is dropped",
        );
    }

    /// Posts a change that every later plan must see.
    pub fn promise(&mut self, change: CostmapUpdate) {
        self.post(change);
        self.updates.promise();
    }

    pub fn reject_message(&mut self, topic: &str, cause: impl std::fmt::Display) {
        self.journal.reject_message(self.now, topic, cause);
    }
}
