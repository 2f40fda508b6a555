//! What the parts of the engine may change: the costmap's update queue and what users are told.

use std::fmt::Display;
use std::sync::Arc;

use super::context::Context;
use super::costmap_updater::CostmapUpdate;
use super::navigation::give_way::GiveWay;
use super::navigation::sent_escapes::SentEscapes;
use super::outside_points::OutsidePoints;
use super::status::diagnostics::Diagnostics;
use super::update_queue::UpdateQueue;
use super::view::ShownRequest;
use crate::grid::Point;
use crate::params::Params;

pub(crate) struct Effects {
    pub updates: UpdateQueue,
    pub diagnostics: Diagnostics,
    /// The last request, as RViz shows it.
    pub shown: ShownRequest,
    /// Whether that request was an action's, and not the active goal.
    pub is_showing_action: bool,
    /// What the lidars have seen moving near the robot.
    pub give_way: GiveWay,
    pub sent_escapes: SentEscapes,
    outside_points: OutsidePoints,
}

impl Effects {
    pub fn new(params: Arc<Params>) -> Self {
        Self {
            updates: UpdateQueue::new(params),
            diagnostics: Diagnostics::default(),
            shown: ShownRequest::default(),
            is_showing_action: false,
            give_way: GiveWay::default(),
            sent_escapes: SentEscapes::default(),
            outside_points: OutsidePoints::default(),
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

    /// With `allow_outside_map`, makes the costmap grow until it includes these points. They stay
    /// included for as long as this is called again every few seconds.
    pub fn grow_to_include(&mut self, points: impl IntoIterator<Item = Point>, context: &Context) {
        if !context.params.area().allow_outside_map {
            return;
        }
        let Some(snapshot) = &context.snapshot else {
            return;
        };
        if let Some(points) = self.outside_points.request(points, snapshot, context.now) {
            self.post_and_commit(CostmapUpdate::GrowToInclude(points), context);
        }
    }

    /// Makes the costmap shrink if it has grown for points that are no longer needed.
    pub fn shrink_costmap(&mut self, context: &Context) {
        if let Some(points) = self.outside_points.expire(context.now) {
            self.post_and_commit(CostmapUpdate::GrowToInclude(points), context);
        }
    }

    /// Logs that a message on `topic` was ignored, and why.
    pub fn reject_message(&mut self, topic: &str, cause: impl Display, context: &Context) {
        self.diagnostics.reject_message(context.now, topic, cause);
    }
}
