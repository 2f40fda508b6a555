//! The engine's inputs from topics.

use std::fmt::Display;
use std::sync::Arc;

use super::costmap_updater::{CostmapUpdate, GridId};
use super::engine::{Engine, Output};
use super::inputs::costmap_filters::FilterInfo;
use super::inputs::map_frames::StampedGrid;
use super::inputs::observation_buffer::GraphFinding;
use super::inputs::sensor_msgs::SensorMessage;
use super::inputs::stamped_pose::{StampedPose, TransformStamped};
use crate::config::Level;
use crate::grid::{OccupancyMap, Patch};

impl Engine {
    pub fn handle_transform(&mut self, transform: &TransformStamped) {
        let context = &mut self.context;
        if let Err(cause) = context
            .jumps
            .add_transform(transform, &mut context.tf_buffer)
        {
            let topic = if transform.is_static {
                "/tf_static"
            } else {
                "/tf"
            };
            self.reject_message(topic, cause);
        }
    }

    /// `layer` is the index of the static layer. An empty `frame` means the global frame.
    pub fn handle_map(&mut self, layer: usize, frame: &str, map: impl Into<Arc<OccupancyMap>>) {
        let topic = &self.context.params.layer_config().maps[layer].topic;
        let map = StampedGrid::new(topic.as_deref().unwrap_or_default(), frame, map.into());
        self.map_frames
            .receive(GridId::Map(layer), map, &self.context, &mut self.effects);
    }

    /// Takes an `OccupancyGridUpdate` for the static layer with this index.
    pub fn handle_map_update(&mut self, layer: usize, frame: &str, patch: Patch) {
        let context = &self.context;
        if self
            .map_frames
            .has_frame(GridId::Map(layer), frame, context)
        {
            self.effects
                .post(CostmapUpdate::Patch { layer, patch }, context);
        } else {
            let topic = context.params.layer_config().maps[layer].updates_topic();
            let cause = format!("header.frame_id is {frame:?}, which is not the map's frame");
            self.reject_message(&topic, cause);
        }
    }

    /// Takes the mask of a costmap filter.
    pub fn handle_mask(&mut self, topic: &str, frame: &str, mask: OccupancyMap) {
        let mask = StampedGrid::new(topic, frame, Arc::new(mask));
        self.filters
            .set_mask(mask, &mut self.map_frames, &self.context, &mut self.effects);
    }

    /// `filter` is the filter's index among the declared filters.
    pub fn handle_filter_info(&mut self, filter: usize, info: FilterInfo) {
        let new_topic = self.filters.set_info(
            filter,
            info,
            &mut self.map_frames,
            &self.context,
            &mut self.effects,
        );
        self.outputs.extend(new_topic.map(Output::SubscribeToMask));
    }

    /// `source` is the source's index among the declared observation sources.
    pub fn handle_sensor_message(&mut self, source: usize, message: SensorMessage) {
        self.context.tf_buffer.has_received_sensor_message = true;
        self.sensors[source].receive(message, &self.context, &mut self.effects);
    }

    /// The enabled sources on which no message has ever arrived. The caller should look for the
    /// cause in the ROS graph, and pass what it finds to `handle_graph_finding`.
    pub fn sources_never_received(&self) -> Vec<usize> {
        (0..self.sensors.len())
            .filter(|&source| self.sensors[source].awaits_first_message(&self.context.params))
            .collect()
    }

    /// Whether a source has never been heard, although the robot has been running for a while. The
    /// caller should then also look for other topics of that source's type.
    pub fn is_missing_a_sensor(&self) -> bool {
        self.sensors
            .iter()
            .any(|sensor| sensor.is_overdue(&self.context))
    }

    /// `None` means that the graph shows nothing that explains why the source is not heard.
    pub fn handle_graph_finding(&mut self, source: usize, finding: Option<GraphFinding>) {
        self.sensors[source].set_graph_finding(finding);
    }

    /// The keepout filters that wait for their mask only if their info topic has a publisher. The
    /// caller should look for one, and call `handle_filter_info_publisher` if there is one.
    pub fn filters_without_info_publisher(&self) -> Vec<usize> {
        self.filters.without_info_publisher(&self.context.params)
    }

    pub fn handle_filter_info_publisher(&mut self, filter: usize) {
        self.filters.handle_info_publisher(filter);
    }

    /// Takes a message on `goal_pose`. A node that is not active ignores it, because it would not
    /// monitor the path.
    pub fn handle_goal(&mut self, goal: StampedPose) {
        if self.is_active() {
            self.active_goal.set_goal(goal, &self.context);
        }
    }

    /// Takes a message on `initialpose`. It serves as the robot's pose until a message arrives on
    /// `/tf` or from a sensor.
    pub fn handle_initial_pose(&mut self, pose: &StampedPose) {
        let tf_buffer = &mut self.context.tf_buffer;
        match tf_buffer.to_global(pose) {
            Ok(start) if (start.point.x + start.point.y).is_finite() => {
                tf_buffer.initial_pose = Some(start.pose());
                if let Err(cause) = tf_buffer.robot() {
                    let text = format!(
                        "initialpose is not used because a robot is running, but TF gives no pose \
                         for it: {cause}"
                    );
                    self.log(Level::Warning, text);
                }
            }
            Ok(_) => self.reject_message("initialpose", "pose.position is not finite"),
            Err(cause) => self.reject_message("initialpose", cause),
        }
    }

    /// Logs that a message on `topic` was ignored, and why.
    pub fn reject_message(&mut self, topic: &str, cause: impl Display) {
        self.effects.reject_message(topic, cause, &self.context);
    }

    pub fn log(&mut self, level: Level, text: impl Display) {
        self.effects.diagnostics.log(level, text);
    }
}
