//! What the engine can be told and asked.

use std::sync::Arc;
use std::time::Duration;

use super::costmap_updater::{CostmapUpdate, GridId, Region};
use super::engine::{Engine, Output};
use super::inputs::costmap_filters::FilterInfo;
use super::inputs::sensor_msgs::SensorMessage;
use super::inputs::tf_buffer::{StampedPose, TransformStamped};
use super::lifecycle::{State, Transition};
use super::navigation::action_queue::{ActionGoal, RequestId};
use super::snapshot::{Revision, Snapshot};
use super::status::diagnostic_status::DiagnosticStatus;
use crate::config::Level;
use crate::grid::{OccupancyMap, Patch, Point, Pose};
use crate::params::Params;
use crate::planner::path_checker_for;

/// Which marks to clear. A square is given by its side in metres.
pub enum ClearRequest {
    Everything,
    AroundRobot(f64),
    ExceptAroundRobot(f64),
    Around(StampedPose, f64),
}

/// Messages.
impl Engine {
    pub fn handle_transform(&mut self, link: &TransformStamped) {
        if let Err(cause) = self.context.frames.add(link) {
            self.reject_message(if link.is_static { "/tf_static" } else { "/tf" }, cause);
        }
    }

    /// `layer` is the static layer's index. `frame` is the message's, and empty stands for the global one.
    pub fn handle_map(&mut self, layer: usize, frame: &str, map: impl Into<Arc<OccupancyMap>>) {
        let topic = self.context.params.layer_config().maps[layer]
            .topic
            .clone()
            .unwrap_or_default();
        self.grids.receive(
            GridId::Map(layer),
            &topic,
            (frame, map.into()),
            &mut self.context,
        );
    }

    pub fn handle_map_update(&mut self, layer: usize, frame: &str, patch: Patch) {
        if self
            .grids
            .is_frame_of(GridId::Map(layer), frame, &self.context)
        {
            return self.context.post(CostmapUpdate::Patch { layer, patch });
        }
        let topic = self.context.params.layer_config().maps[layer]
            .topic
            .clone()
            .unwrap_or_default();
        self.reject_message(
            &format!("{topic}_updates"),
            format!("header.frame_id is {frame:?}, which is not the map's frame"),
        );
    }

    pub fn handle_mask(&mut self, topic: &str, frame: &str, mask: OccupancyMap) {
        self.filters
            .set_mask(topic, frame, mask, &mut self.grids, &mut self.context);
    }

    /// `filter` is the index among the declared filters.
    pub fn handle_filter_info(&mut self, filter: usize, info: FilterInfo) {
        self.outputs.extend(
            self.filters
                .set_info(filter, info, &mut self.grids, &mut self.context)
                .map(Output::SubscribeToMask),
        );
    }

    /// The sources that have never been heard, whose topics may have another type.
    pub fn sources_never_received(&self) -> Vec<usize> {
        (0..self.sensors.len())
            .filter(|&source| self.sensors[source].is_unheard(&self.context.params))
            .collect()
    }

    /// The types that a source's topic has besides the one that it should.
    pub fn handle_wrong_types(&mut self, source: usize, types: &[String]) {
        if !types.is_empty() {
            self.sensors[source].note_types(types, &mut self.context);
        }
    }

    /// `source` is the index among the declared sources.
    pub fn handle_sensor_message(&mut self, source: usize, reading: SensorMessage) {
        self.sensors[source].receive(reading, &mut self.context);
    }

    pub fn handle_goal(&mut self, goal: StampedPose) {
        // After the last stop, nothing would watch the path.
        if self.is_active() {
            self.pursuit.set_goal(goal, &self.context);
        }
    }

    /// Stands in for the robot while nothing has been heard on `/tf`.
    pub fn handle_initial_pose(&mut self, pose: &StampedPose) {
        let frames = &mut self.context.frames;
        match frames.locate(pose) {
            Ok(start) if (start.point.x + start.point.y).is_finite() => {
                frames.initial_pose = Some(start.pose());
                if let Err(cause) = frames.robot() {
                    self.log(
                        Level::Warning,
                        format!("initialpose is not used once /tf is heard, and {cause}"),
                    );
                }
            }
            Ok(_) => self.reject_message("initialpose", "pose.position is not finite"),
            Err(cause) => self.reject_message("initialpose", cause),
        }
    }

    /// Says that a message on `topic` was ignored, and why.
    pub fn reject_message(&mut self, topic: &str, cause: impl std::fmt::Display) {
        self.context.reject_message(topic, cause);
    }

    pub fn log(&mut self, level: Level, text: impl std::fmt::Display) {
        self.context.journal.say(level, text);
    }
}

/// Services and actions.
impl Engine {
    /// Stops the robot. True if it had a goal.
    pub fn cancel_goal(&mut self) -> bool {
        self.pursuit.cancel(&mut self.context)
    }

    /// Stops the robot if it has a goal, which nothing would watch from now on.
    pub fn shut_down(&mut self) {
        if self.pursuit.has_goal() {
            self.cancel_goal();
        }
        self.state = State::Finalized;
    }

    /// Every later plan is made without the marks, except for what live sensors last saw.
    /// False if TF does not place the region.
    pub fn clear(&mut self, clearing: &ClearRequest) -> bool {
        let frames = &self.context.frames;
        let region = match *clearing {
            ClearRequest::Everything => Ok(Region::Everywhere),
            ClearRequest::AroundRobot(side) => frames.robot().map(|at| Region::InsideSquare {
                centre: at.position(),
                side_m: side,
            }),
            ClearRequest::ExceptAroundRobot(side) => {
                frames.robot().map(|at| Region::OutsideSquare {
                    centre: at.position(),
                    side_m: side,
                })
            }
            ClearRequest::Around(ref pose, side) => {
                frames.locate(pose).map(|at| Region::InsideSquare {
                    centre: at.point,
                    side_m: side,
                })
            }
        };
        let live = (0..self.sensors.len())
            .filter(|&source| self.sensors[source].is_live(self.context.now));
        match region {
            Ok(region) => self.context.promise(CostmapUpdate::ClearMarks {
                region,
                live_sources: live.collect(),
            }),
            Err(ref cause) => self.reject_message(
                "a clear service",
                format!("TF does not place its region: {cause}"),
            ),
        }
        region.is_ok()
    }

    /// The answer comes as an output, unless the request is withdrawn.
    pub fn handle_action_goal(&mut self, query: ActionGoal) -> RequestId {
        let request_id = self.requests.add(query, &self.context);
        if !self.is_active() {
            self.requests.deactivate(&mut self.context);
        }
        request_id
    }

    pub fn cancel_action_goal(&mut self, request_id: RequestId) {
        self.requests.withdraw(request_id);
    }

    /// The blocked poses of a path, from the one nearest the robot on for `lookahead` metres.
    /// Nothing if the path cannot be checked.
    pub fn blocked_ahead(
        &mut self,
        frame: &str,
        path: &[Pose],
        lookahead: f64,
    ) -> Option<Vec<usize>> {
        self.requests.prolong_pursuit(self.context.now);
        let (snapshot, frames) = (self.context.ready().ok()?, &self.context.frames);
        let frame = Pose::flattened(&frames.map_from(frame, Duration::ZERO).ok()?);
        let path: Vec<Pose> = path.iter().map(|&pose| frame.compose(pose)).collect();

        let robot = frames.robot().unwrap_or(*path.first()?);
        let config = snapshot.config(Some(""));
        let checker = path_checker_for(config);
        let (first, mut to_go) = (checker.locate(&path, robot, 0).index, lookahead);
        let is_in_sight = |step: &&[Pose]| {
            to_go -= step[0].position().distance(step[1].position());
            to_go >= 0.0 || to_go.is_nan()
        };
        let ahead = first..=first + path[first..].windows(2).take_while(is_in_sight).count();
        Some(
            checker
                .blocked_poses(&snapshot.costmap, config, &path, f64::INFINITY)
                .into_iter()
                .filter(|index| ahead.contains(index))
                .collect(),
        )
    }

    /// The cost byte at a pose, or the greatest under the robot's padded outline there. Nothing if
    /// the pose cannot be placed, or the point is off the map.
    pub fn cost_at(&self, pose: &StampedPose, use_footprint: bool) -> Option<u8> {
        let (snapshot, pose) = (
            self.context.snapshot.as_ref()?,
            self.context.frames.locate(pose).ok()?.pose(),
        );
        if !use_footprint {
            return snapshot.costmap.cost_at(pose.position());
        }
        let corners = snapshot
            .params
            .robot_shape()
            .padded_outline()
            .into_iter()
            .map(|corner| pose.isometry() * corner);
        Some(
            snapshot
                .costmap
                .cost_of_outline(&corners.map(|at| Point::new(at.x, at.y)).collect::<Vec<_>>()),
        )
    }

    /// Takes the transition with that label or, if it is empty, that id. Nothing if it is refused.
    pub fn change_state(&mut self, id: u8, label: &str) -> Option<&'static Transition> {
        let is_wanted = |t: &&Transition| {
            if label.is_empty() {
                t.id == id
            } else {
                t.label == label
            }
        };
        let Some(transition) = self.state.transitions().find(is_wanted) else {
            self.log(
                Level::Warning,
                format!(
                    "there is no transition {id} {label:?} from {}",
                    self.state.label()
                ),
            );
            return None;
        };
        match transition.through {
            State::Configuring => {
                let allowed = self.context.health.allows_configuring();
                allowed
                    .inspect_err(|cause| {
                        self.log(Level::Error, format!("cannot configure: {cause}"))
                    })
                    .ok()?;
            }
            // The map stays, because a latched one would not be sent again.
            State::CleaningUp => self.context.promise(CostmapUpdate::clear_all_marks()),
            _ => self.requests.deactivate(&mut self.context),
        }
        self.state = transition.to;
        self.context
            .journal
            .announce("lifecycle", DiagnosticStatus::ok(self.state.label()));
        Some(transition)
    }
}

/// What can be read.
impl Engine {
    pub fn params(&self) -> Arc<Params> {
        self.context.params.clone()
    }

    pub fn snapshot(&self) -> Option<&Snapshot> {
        self.context.snapshot.as_ref()
    }

    /// Once an update has reached this revision, all that was acknowledged so far is in force.
    pub fn committed_revision(&self) -> Revision {
        self.context.updates.committed
    }

    /// The robot's pose, and when it was there.
    pub fn robot(&self) -> Option<(Pose, Duration)> {
        self.context.frames.timed_robot().ok()
    }

    /// A node that is not managed is always active.
    pub fn state(&self) -> State {
        self.state
    }

    pub fn is_active(&self) -> bool {
        self.state == State::Active
    }
}
