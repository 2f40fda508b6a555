//! What RViz shows of the planner: the start, the goal, the path, the zones, what is in the way, and
//! one sentence of status. No decision depends on it.
//!
//! `Engine::view` only copies a few values. The markers are made from that copy by whoever publishes
//! them, without the engine's lock.

mod markers;
mod scale;
mod shapes;
mod status;

use std::sync::Arc;

pub use self::markers::{Marker, MarkerTopic, Shape};
pub use self::scale::FittedView;
use self::status::Status;
use super::engine::Engine;
use crate::costmap::Zones;
use crate::grid::{Geometry, Pose};
use crate::params::RobotShape;
use crate::planner::{Blocker, Goal, path_checker_for};

/// What the engine remembers only in order to show it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ShownRequest {
    /// The start of an action that does not begin at the robot.
    pub start: Option<Pose>,
    pub goal: Option<Goal>,
    /// The path that was last sent. It is empty after a stop or a failure.
    pub path: Arc<[Pose]>,
    /// What was in the way of the last search.
    pub blocker: Option<Blocker>,
}

/// Everything that is drawn at one moment. Equal views have equal markers.
#[derive(Clone, PartialEq)]
pub struct View {
    request: ShownRequest,
    robot: Option<Pose>,
    has_robot_in_tf: bool,
    robot_shape: RobotShape,
    /// Whether the poses of a path have the heading of the robot's body.
    has_headings: bool,
    zones: Zones,
    status: Status,
    /// `None` until there is a costmap.
    geometry: Option<Geometry>,
    /// Whether the map comes from a file, to which the launch file has fitted RViz's view.
    is_fitted_to_map: bool,
}

impl Engine {
    /// Notes the active goal, and the paths that are about to be sent.
    pub(super) fn update_shown_request(&mut self) {
        let shown = &mut self.effects.shown;
        if self.active_goal.has_goal() {
            self.effects.is_showing_action = false;
            shown.start = None;
            shown.goal = self.active_goal.goal();
        }
        if self.active_goal.awaits_first_result() {
            shown.path = Arc::default();
            shown.blocker = None;
        }
        if let Some(path) = self.active_goal.paths_to_publish.last() {
            shown.path = path[..].into();
        } else if self.effects.is_showing_action
            && let Some((_, result)) = self.actions.results_to_send.last()
        {
            let poses = result.as_ref().map(|plan| &plan.poses[..]);
            shown.path = poses.unwrap_or_default().into();
        }
    }

    /// What RViz should show now.
    pub fn view(&self) -> View {
        let params = &self.context.params;
        let snapshot = self.context.snapshot.as_ref();
        let config = snapshot.map_or(params.planner(), |snapshot| snapshot.usual_config());
        View {
            request: self.effects.shown.clone(),
            robot: self.context.tf_buffer.robot().ok(),
            has_robot_in_tf: self.context.tf_buffer.gives_robot_pose(),
            robot_shape: params.robot_shape().clone(),
            has_headings: path_checker_for(config, params.robot_shape()).uses_heading(),
            zones: self.zones.clone(),
            status: Status::of(self),
            geometry: snapshot.map(|snapshot| *snapshot.costmap.geometry()),
            is_fitted_to_map: !params.node().map_file.is_empty(),
        }
    }
}

impl View {
    /// Whether no transform gives the robot's pose. TF may then not have the global frame at all.
    pub fn lacks_robot(&self) -> bool {
        !self.has_robot_in_tf
    }

    /// The sentence of the namespace `status`.
    pub fn status(&self) -> &str {
        &self.status.sentence
    }
}
