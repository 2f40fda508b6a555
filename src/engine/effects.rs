//! What the parts of the engine may change: the costmap's update queue and what users are told.

use std::fmt::Display;
use std::sync::Arc;

use super::context::Context;
use super::costmap_updater::CostmapUpdate;
use super::status::diagnostics::Diagnostics;
use super::update_queue::UpdateQueue;
use crate::grid::Point;
use crate::params::Params;
use crate::planner::Blocker;

/// When the costmap grows to include new points, it keeps at most this many earlier ones.
const MAX_EARLIER_OUTSIDE_POINTS: usize = 8;

pub(crate) struct Effects {
    pub updates: UpdateQueue,
    pub diagnostics: Diagnostics,
    /// What was in the way of the last search. It is shown in RViz.
    pub blocker: Option<Blocker>,
    /// The points outside the map that the costmap was last asked to include.
    outside_points: Vec<Point>,
}

impl Effects {
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            updates: UpdateQueue::new(params),
            diagnostics: Diagnostics::default(),
            blocker: None,
            outside_points: Vec::new(),
        }
    }

    /// Queues an update of the costmap. If the queue has to drop a message, the user is told.
    pub fn post(&mut self, update: CostmapUpdate, context: &Context) {
        let dropped = self.updates.post(update, context.now.moment());
        let layer_config = context.params.layer_config();
        let topic = match dropped.as_deref() {
            Some(CostmapUpdate::Observation(message)) => {
                layer_config.sources[message.source].topic.clone()
            }
            Some(CostmapUpdate::Patch { layer, .. }) => layer_config.maps[*layer].updates_topic(),
            // Any other update is fully replaced by the newer one, so nothing is lost.
            _ => return,
        };
        let cause = "messages come faster than the costmap takes them, so the oldest is dropped";
        self.reject_message(&topic, cause, context);
    }

    /// Queues an update that every later plan must include.
    pub fn post_and_commit(&mut self, update: CostmapUpdate, context: &Context) {
        self.post(update, context);
        self.updates.commit();
    }

    /// With `allow_outside_map`, makes the costmap grow until it includes these points.
    pub fn grow_to_include(&mut self, points: impl IntoIterator<Item = Point>, context: &Context) {
        if !context.params.area().allow_outside_map {
            return;
        }
        let Some(snapshot) = &context.snapshot else {
            return;
        };
        let new_points: Vec<Point> = points
            .into_iter()
            .filter(|point| (point.x + point.y).is_finite())
            .filter(|&point| snapshot.costmap.cost_at(point).is_none())
            .filter(|point| !self.outside_points.contains(point))
            .collect();
        if new_points.is_empty() {
            return;
        }
        let earlier_count = self.outside_points.len();
        self.outside_points
            .drain(..earlier_count.saturating_sub(MAX_EARLIER_OUTSIDE_POINTS));
        self.outside_points.extend(new_points);
        let update = CostmapUpdate::GrowToInclude(self.outside_points.clone());
        self.post_and_commit(update, context);
    }

    /// Logs that a message on `topic` was ignored, and why.
    pub fn reject_message(&mut self, topic: &str, cause: impl Display, context: &Context) {
        self.diagnostics.reject_message(context.now, topic, cause);
    }
}
